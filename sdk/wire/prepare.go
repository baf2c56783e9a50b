package wire

import (
	"encoding/json/v2"
	"reflect"
)

// Prepare has package json study a message's types now, which takes it longer than decoding a page of them.
// A short-lived program can do that on another core while it waits for the message.
func Prepare(message reflect.Type) {
	seen := map[reflect.Type]bool{}
	for queue := []reflect.Type{message}; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if seen[t] {
			continue
		}
		switch seen[t] = true; t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			queue = append(queue, t.Elem())
		case reflect.Struct:
			_ = json.Unmarshal([]byte("{}"), reflect.New(t).Interface()) // some, such as a time, are no object
			for field := range t.Fields() {
				if field.IsExported() && !field.Anonymous {
					queue = append(queue, field.Type)
				}
			}
		}
	}
}
