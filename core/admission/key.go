package admission

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
)

// Key is the home's secret for digests. A keyed digest proves an input without letting anyone guess it.
type Key []byte

// Digest binds a list of parts. The first names the purpose, so that one kind of digest never passes for another.
func (k Key) Digest(parts ...string) []byte {
	mac := hmac.New(sha256.New, k)
	for _, part := range parts {
		mac.Write(binary.AppendUvarint(nil, uint64(len(part))))
		mac.Write([]byte(part))
	}
	return mac.Sum(nil)
}
