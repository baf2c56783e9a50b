package notify

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

const (
	minKeyBytes = 24
	longestWait = time.Hour
)

// webhook posts messages with the headers of the Standard Webhooks specification.
type webhook struct {
	url    string
	format format
	key    []byte
}

func (w *webhook) setKey(secret string) (err error) {
	if secret == "" && w.format == jsonFormat {
		return errors.New("the format json needs the secret signing, which slack, ntfy and text do not")
	}
	w.key, err = base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(secret), "whsec_"))
	if secret != "" && (err != nil || len(w.key) < minKeyBytes) {
		return fmt.Errorf("the secret signing is not whsec_ and at least %d bytes in base64", minKeyBytes)
	}
	return nil
}

func (w webhook) post(ctx context.Context, m message) error {
	headers, body, err := w.format.render(m)
	if err != nil {
		return err
	}
	sent := strconv.FormatInt(time.Now().Unix(), 10)
	headers["webhook-id"], headers["webhook-timestamp"] = m.ID, sent
	if len(w.key) > 0 {
		mac := hmac.New(sha256.New, w.key)
		fmt.Fprintf(mac, "%s.%s.%s", m.ID, sent, body)
		headers["webhook-signature"] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	answer, err := extension.Call(ctx, op.HTTPFetch, op.HTTPRequest{Method: http.MethodPost, URL: w.url, Headers: headers, Body: body})
	if err != nil || answer.Status/100 == 2 {
		return blame(err)
	}
	passing := answer.Status >= 500 || answer.Status == http.StatusTooManyRequests || answer.Status == http.StatusRequestTimeout
	return &refusal{why: fmt.Sprintf("the target answered %d", answer.Status), permanent: !passing, wait: retryAfter(answer.Headers.Get("Retry-After"), time.Now())}
}

// retryAfter reads seconds or a date. Anything else asks for no wait.
func retryAfter(header string, now time.Time) (wait time.Duration) {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		wait = date.Sub(now)
	}
	return min(max(wait, 0), longestWait)
}
