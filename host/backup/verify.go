package backup

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"os"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/checkpoint"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/secret"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

var errSealedMeanwhile = errors.New("a checkpoint was written meanwhile")

// Verify checks a home's whole journal, and its content. It needs no Node, and changes nothing.
func Verify(ctx context.Context, dir home.Dir) (op.Verification, error) {
	h := layout.Home{Dir: dir}
	if _, err := os.Stat(h.Database()); err != nil {
		return op.Verification{}, op.Errorf(op.NotFound, "%s has no journal yet", dir).Next("start with `maia run`")
	}
	keys, err := secret.JournalKeys(ctx, h)
	if err != nil {
		return op.Verification{}, err
	}
	for {
		before, _ := os.ReadFile(h.Checkpoints()) // a missing file has no checkpoint, which Parse says
		verdict, err := store.Inspect(ctx, h.Database(), func(tx *store.Tx) (verdict op.Verification, _ error) {
			// This first read fixes the view. The checkpoints must be those of the same moment.
			checkpoint.Current(tx)
			if now, _ := os.ReadFile(h.Checkpoints()); !bytes.Equal(now, before) {
				return verdict, errSealedMeanwhile
			}
			series, err := checkpoint.Parse(before, checkpoint.SigningKey(keys.Signing).Public().(ed25519.PublicKey))
			if err != nil {
				return verdict, op.Errorf(op.Conflict, "%s: %v", h.Checkpoints(), err).Next("put the file back, or start a new one with `maia backup restore`")
			}
			verdict = series.Verify(tx, series.Last().Floors)
			verdict.Content = session.VerifyContent(tx, []byte(keys.Digest))
			return verdict, nil
		})
		if !errors.Is(err, errSealedMeanwhile) {
			return verdict, err
		}
	}
}
