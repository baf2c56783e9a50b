package secret

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
)

// sieveShift keeps 16 bits of the rolling hash: enough to skip nearly all text, and next to nothing about the secret.
const sieveShift = 48

// fingerprint recognises a secret in text, without holding it.
type fingerprint struct {
	Length int    `json:"length"`
	Salt   string `json:"salt"`
	Sieve  uint64 `json:"sieve"`
	Digest []byte `json:"digest"`
}

func fingerprintOf(value string) fingerprint {
	f := fingerprint{Length: len(value), Salt: rand.Text()}
	hash, _ := roll(value, f.base())
	f.Sieve, f.Digest = hash>>sieveShift, f.digest(value)
	return f
}

func (f fingerprint) digest(value string) []byte {
	sum := sha256.Sum256([]byte(f.Salt + value))
	return sum[:]
}

func (f fingerprint) matches(value string) bool { return bytes.Equal(f.digest(value), f.Digest) }

// base follows from the salt, so no text can be made to pass the sieve at every byte.
func (f fingerprint) base() uint64 { return binary.BigEndian.Uint64(f.digest("")) | 1 }

// roll returns the Rabin-Karp hash of a window, and the weight that its first byte has in it.
func roll(window string, base uint64) (hash, weight uint64) {
	weight = 1
	for i := range len(window) {
		hash, weight = (hash+uint64(window[i]))*base, weight*base
	}
	return hash, weight
}

// find returns the secret if the text holds it.
func (f fingerprint) find(text string) (value string, found bool) {
	if len(text) < f.Length {
		return "", false
	}
	base := f.base()
	hash, weight := roll(text[:f.Length], base)
	for start, end := 0, f.Length; ; start, end = start+1, end+1 {
		if hash>>sieveShift == f.Sieve && f.matches(text[start:end]) {
			return text[start:end], true
		}
		if end == len(text) {
			return "", false
		}
		hash = (hash - uint64(text[start])*weight + uint64(text[end])) * base
	}
}
