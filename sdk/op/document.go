package op

import (
	"bytes"
	"encoding/json/jsontext"
)

// JSON is a document whose shape a manifest or a source declares: a configuration, or an event's data.
type JSON = jsontext.Value

// NestsTooDeep reports whether JSON has more than MaxNesting levels.
func NestsTooDeep(data []byte) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxNesting {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(data))
	for decoder.StackDepth() <= MaxNesting {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
