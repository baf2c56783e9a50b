package secret

import (
	"encoding/json/jsontext"
	"slices"
	"strings"
	"sync"

	"github.com/maiaos/maia/sdk/op"
)

// Mask hides the secret values that a Node knows in any text that it is about to store.
type Mask struct {
	mu     sync.RWMutex
	values []string
	// unseen are secrets in an OS store whose values have not come by yet.
	unseen []fingerprint
}

// Add makes values known.
func (m *Mask) Add(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range values { // text is also masked while it is inside JSON
		if quoted, err := jsontext.AppendQuote(nil, value); err == nil {
			values = append(slices.Clip(values), string(quoted[1:len(quoted)-1]))
		}
	}
	for _, value := range values {
		if len(value) >= op.MinSecretBytes && !slices.Contains(m.values, value) {
			m.values = append(m.values, value)
			m.unseen = slices.DeleteFunc(m.unseen, func(f fingerprint) bool { return f.matches(value) })
		}
	}
	slices.SortFunc(m.values, func(a, b string) int { return len(b) - len(a) }) // one may be the start of another
}

// Apply returns the text with each of them replaced.
func (m *Mask) Apply(text string) string {
	if found := m.recognise(text); len(found) > 0 {
		m.Add(found...)
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, value := range m.values {
		text = strings.ReplaceAll(text, value, op.Masked)
	}
	return text
}

func (m *Mask) watchFor(f fingerprint) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if f.Length >= op.MinSecretBytes {
		m.unseen = append(m.unseen, f)
	}
}

func (m *Mask) recognise(text string) (values []string) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, f := range m.unseen {
		if value, found := f.find(text); found {
			values = append(values, strings.Clone(value)) // or it would keep all of the text alive
		}
	}
	return values
}
