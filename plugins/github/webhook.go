package github

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"mime"
	"net/http"
	"net/url"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

func (c connector) receive(ctx context.Context, in op.HTTPRequest) (received extension.Received, _ error) {
	if !signed(in, c.Secrets["webhook"]) {
		return extension.Refuse(http.StatusUnauthorized, "the signature is missing or wrong"), nil
	}
	name, delivery := in.Headers.Get("X-GitHub-Event"), in.Headers.Get("X-GitHub-Delivery")
	if name == "" || delivery == "" {
		return extension.Refuse(http.StatusBadRequest, "X-GitHub-Event or X-GitHub-Delivery is missing"), nil
	}
	if eventType, _ := taken(name); eventType == "" && name != "status" {
		return ignore("Maia has no event of this kind"), nil
	}
	p, err := wire.Unmarshal[payload](document(in))
	if err != nil {
		return extension.Refuse(http.StatusBadRequest, "the payload is not GitHub's JSON"), nil
	}
	r, err := c.repository(cmp.Or(p.Repository.FullName, "none"))
	if err != nil {
		return ignore("the repository is not configured"), nil
	}
	translated, ignored, err := r.translate(ctx, name, delivery, p)
	if received.Events = []op.NewEvent{translated}; ignored != "" {
		received = ignore(ignored)
	}
	received.Poll = r.stir(name, p)
	return received, err
}

func ignore(reason string) extension.Received {
	return extension.Refuse(http.StatusOK, "ignored: "+reason)
}

func signed(in op.HTTPRequest, secret string) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(in.Body)
	return secret != "" && hmac.Equal([]byte(in.Headers.Get("X-Hub-Signature-256")), fmt.Appendf(nil, "sha256=%x", mac.Sum(nil)))
}

func document(in op.HTTPRequest) []byte {
	if kind, _, _ := mime.ParseMediaType(in.Headers.Get("Content-Type")); kind != "application/x-www-form-urlencoded" {
		return in.Body
	}
	form, _ := url.ParseQuery(string(in.Body)) // what does not parse has no payload
	return []byte(form.Get("payload"))
}
