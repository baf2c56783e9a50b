package store

import (
	"database/sql"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"time"
)

type scanner[Stored any] func(Stored) error

func (scan scanner[Stored]) Scan(value any) error {
	if value == nil {
		return nil
	}
	stored, ok := value.(Stored)
	if !ok {
		return fmt.Errorf("a column holds %T, not %T", value, stored)
	}
	return scan(stored)
}

// Time reads a column of Unix milliseconds. Zero stays the zero time.
func Time(into *time.Time) sql.Scanner {
	return scanner[int64](func(millis int64) error {
		if millis != 0 {
			*into = time.UnixMilli(millis).UTC()
		}
		return nil
	})
}

// JSON reads a column that Encode wrote. NULL leaves the value as it is.
func JSON[T any](into *T) sql.Scanner {
	return scanner[[]byte](func(data []byte) error { return json.Unmarshal(data, into) })
}

// Encode returns the JSON of one of Maia's own message types, which always have one.
func Encode[T any](message T) []byte {
	data, err := json.Marshal(message, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return data
}

// Decode reads what Encode wrote. A failure sticks to the transaction, as a SQLite error does.
func (tx *Tx) Decode(data []byte, into any) {
	if err := json.Unmarshal(data, into); err != nil && tx.err == nil {
		tx.err = err
	}
}
