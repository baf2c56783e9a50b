package secret

import (
	"encoding/json"
	"os"

	"github.com/maiaos/maia/host/durable"
)

// record is the file that a home keeps for a secret in an OS store.
type record struct {
	Fingerprint fingerprint `json:"fingerprint"`
	// Origin is where a keyring's record was written. It tells a copied home from the one that owns the entry.
	Origin string `json:"origin,omitzero"`
	// Sealed is what systemd-creds made of the secret.
	Sealed string `json:"sealed,omitzero"`
}

func (r record) write(path string) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return durable.WriteFile(path, text)
}

func readRecord(path string) (r record, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	return r, err
}

// recorded is the part that the OS stores share.
type recorded struct{}

func (recorded) teach(mask *Mask, path string) error {
	r, err := readRecord(path)
	if err == nil {
		mask.watchFor(r.Fingerprint)
	}
	return err
}
