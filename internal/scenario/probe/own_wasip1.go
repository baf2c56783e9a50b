package main

import (
	"unsafe"

	"github.com/maiaos/maia/sdk/extension"
)

//go:wasmimport maia_v1 exchange
func exchange(message unsafe.Pointer, size uint32, into unsafe.Pointer, capacity uint32) uint32

func ownParts() []extension.Part { return nil }

func garble(reply string) {
	message := []byte(`{"reply":` + reply + `}`)
	exchange(unsafe.Pointer(&message[0]), uint32(len(message)), nil, 0)
}
