package agentio

import (
	"encoding/base64"
	"os"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// EncodeImage returns an image in base64.
func EncodeImage(image executor.Image) (string, error) {
	content, err := os.ReadFile(image.Path)
	if err != nil {
		return "", &op.Failure{Reason: op.LaunchFailed, Message: "an image cannot be read: " + err.Error(), Hint: "attach it again"}
	}
	return base64.StdEncoding.EncodeToString(content), nil
}
