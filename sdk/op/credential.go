package op

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// CockpitActor is the browser cockpit's name in receipts.
const CockpitActor = "cockpit"

// CoordinatorToken derives the coordinator's credential from the operator's. It cannot be turned back.
func CoordinatorToken(operatorToken string) string { return derive(operatorToken, string(Coordinator)) }

// CockpitToken does the same for the browser cockpit.
func CockpitToken(operatorToken string) string { return derive(operatorToken, CockpitActor) }

func derive(operatorToken, purpose string) string {
	mac := hmac.New(sha256.New, []byte(operatorToken))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}
