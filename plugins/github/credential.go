package github

import (
	"cmp"
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// renewBefore leaves a token the time for a slow push.
const renewBefore = 15 * time.Minute

type installationToken struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

// token is the operator's, or one of the App's that reaches this repository alone.
func (r repository) token(ctx context.Context) (string, error) {
	key, given := r.Secrets["app_key"], r.Secrets["token"]
	switch {
	case given != "" && key == "":
		return given, nil
	case key == "" || r.Config.AppID == "":
		return "", op.Errorf(op.Unavailable, "it has neither a token, nor an App's ID and key").
			Next("run `maia extension configure %s --secret token`, or the same with `--set app_id=ID --secret app_key < KEY.pem`", r.Name)
	}
	r.mu.Lock()
	known := r.tokens[r.fullName]
	r.mu.Unlock()
	if time.Until(known.ExpiresAt) > renewBefore {
		return known.Token, nil
	}
	minted, err := r.mintToken(ctx, key)
	if err != nil {
		return "", op.AsError(err).Within("the App got no token for %s", r.fullName)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tokens[r.fullName] = minted
	return minted.Token, nil
}

// forgetToken reports whether there was one to forget.
func (r repository) forgetToken() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, known := r.tokens[r.fullName]
	delete(r.tokens, r.fullName)
	return known
}

func (r repository) mintToken(ctx context.Context, key string) (minted installationToken, _ error) {
	proof, err := signAs(r.Config.AppID, key, time.Now())
	if err != nil {
		return minted, err
	}
	installation, err := r.send(ctx, op.HTTPRequest{URL: r.url("/installation")}, "Bearer "+proof)
	if err != nil {
		return minted, err
	}
	response, err := untilAnswered(ctx, func() (answer, error) { // a second token does no harm
		return r.send(ctx, op.HTTPRequest{
			Method: http.MethodPost, URL: fmt.Sprintf("%s/app/installations/%d/access_tokens", r.apiURL(), gjson.GetBytes(installation.Body, "id").Int()),
			Body: fmt.Appendf(nil, `{"repositories":[%q]}`, path.Base(r.fullName)),
		}, "Bearer "+proof)
	})
	if err != nil {
		return minted, err
	}
	return wire.Unmarshal[installationToken](response.Body)
}

// signAs returns the App's JSON Web Token. It starts a minute ago, since the clocks may differ.
func signAs(app, key string, now time.Time) (string, error) {
	block, _ := pem.Decode([]byte(key))
	private, err := x509.ParsePKCS1PrivateKey(cmp.Or(block, &pem.Block{}).Bytes)
	if err != nil {
		return "", op.Errorf(op.Invalid, "app_key is not an RSA PRIVATE KEY in PEM").Next("pipe in the whole .pem file, as GitHub gave it")
	}
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"iss":%q,"iat":%d,"exp":%d}`, strings.TrimSpace(app), now.Unix()-60, now.Unix()+480)
	text := encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(text))
	signature, err := rsa.SignPKCS1v15(nil, private, crypto.SHA256, digest[:])
	return text + "." + encode(signature), err
}

// transfer calls a push or a pull with the repository's address and credential. Both are safe to repeat.
func transfer[Out any](ctx context.Context, r repository, call func(op.Remote) (Out, error)) (out Out, err error) {
	const tries = 3
	for try := range tries {
		info, unread := get[repositoryInfo](ctx, r, "")
		token, missing := r.token(ctx)
		if err := cmp.Or(unread, missing); err != nil {
			return out, err
		}
		out, err = call(op.Remote{URL: info.CloneURL, Authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))})
		if !op.Is(err, op.Unavailable) || try == tries-1 || pause(ctx, 500*time.Millisecond<<try) != nil {
			break
		}
	}
	return out, err
}
