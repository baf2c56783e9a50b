package op

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// CoordinatorToken derives the coordinator's credential from the operator's. It cannot be turned back.
func CoordinatorToken(operatorToken string) string {
	mac := hmac.New(sha256.New, []byte(operatorToken))
	mac.Write([]byte(Coordinator))
	return hex.EncodeToString(mac.Sum(nil))
}
