// Webhook is a connector for JSON webhooks that are signed with HMAC-SHA256.
package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

type config struct {
	SignatureHeader string `json:"signature_header"`
	SignaturePrefix string `json:"signature_prefix"`
	Encoding        string `json:"encoding"`
	IDField         string `json:"id_field"`
}

func main() { extension.Serve(extension.Receive(receive)) }

func receive(_ context.Context, self extension.Self[config], request op.HTTPRequest) (extension.Received, error) {
	if request.Method != "POST" { //nolint:usestdlibvars // net/http would double the module's size
		return extension.Refuse(405, "send a POST"), nil
	}
	if !signed(self, request) {
		return extension.Refuse(401, "the signature is missing or wrong"), nil
	}
	data := op.JSON(request.Body)
	if !data.IsValid() {
		return extension.Refuse(400, "the body is not JSON"), nil
	}
	// The ID comes from what is signed. A header is not, so with one anybody could replay a delivery as a new event.
	id := fmt.Sprintf("%x", sha256.Sum256(data))
	if field := self.Config.IDField; field != "" {
		members, _ := wire.Unmarshal[map[string]op.JSON](data) // what is no object has no field
		if id = strings.Trim(string(members[field]), `"`); id == "" || id == "null" {
			return extension.Refuse(400, "the body has no "+field), nil
		}
	}
	return extension.Received{Events: []op.NewEvent{{Type: "webhook.received", ID: id, Data: data}}}, nil
}

func signed(self extension.Self[config], request op.HTTPRequest) bool {
	decode := hex.DecodeString
	if self.Config.Encoding == "base64" {
		decode = base64.StdEncoding.DecodeString
	}
	given, err := decode(strings.TrimPrefix(request.Headers.Get(self.Config.SignatureHeader), self.Config.SignaturePrefix))
	mac := hmac.New(sha256.New, []byte(self.Secrets["signing"]))
	mac.Write(request.Body)
	return err == nil && hmac.Equal(given, mac.Sum(nil))
}
