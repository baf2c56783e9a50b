package cli

import (
	"context"
	"io"
	"os"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

type blobInput struct {
	File string `json:"file" cli:"arg" jsonschema:"a PNG, JPEG, GIF or WebP image"`
}

func blobCommand() *Command {
	return command[op.Blob](*op.BlobPut.Spec, func(ctx context.Context, inv *invocation, in blobInput) error {
		blob, err := inv.upload(ctx, in.File, inv.commandID)
		if err != nil {
			return err
		}
		return show(inv, blob, func(s *screen.Screen, blob op.Blob) { s.Line(screen.Plain.Of(blob.Digest)) })
	})
}

func (inv *invocation) uploadAll(ctx context.Context, paths []string) (digests []string, err error) {
	for _, path := range paths {
		blob, err := inv.upload(ctx, path, "")
		if err != nil {
			return nil, err
		}
		digests = append(digests, blob.Digest)
	}
	return digests, nil
}

func (inv *invocation) upload(ctx context.Context, path, commandID string) (blob op.Blob, err error) {
	var in op.BlobPutInput
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		in.Data, err = io.ReadAll(io.LimitReader(file, op.MaxImageBytes+1))
	}
	if err != nil {
		return blob, op.Errorf(op.NotFound, "the image cannot be read: %v", err).Next("give the path of an image file")
	}
	if blob, err = call(ctx, inv, op.BlobPut, in, commandID); op.Is(err, op.Invalid) || op.Is(err, op.TooLarge) {
		return blob, op.AsError(err).Within("%s", path)
	}
	return blob, err
}
