package secret

import (
	"slices"
	"strings"
	"sync"

	"github.com/maiaos/maia/sdk/op"
)

// Mask hides the secret values that a Node knows in any text that it is about to store.
type Mask struct {
	mu     sync.RWMutex
	values []string
}

// Add makes values known.
func (m *Mask) Add(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range values {
		if len(value) >= op.MinSecretBytes && !slices.Contains(m.values, value) {
			m.values = append(m.values, value)
		}
	}
	slices.SortFunc(m.values, func(a, b string) int { return len(b) - len(a) }) // one may be the start of another
}

// Apply returns the text with each of them replaced.
func (m *Mask) Apply(text string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, value := range m.values {
		text = strings.ReplaceAll(text, value, op.Masked)
	}
	return text
}
