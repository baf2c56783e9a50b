package node

import (
	"encoding/binary"
	"path/filepath"
	"regexp"
	"testing"

	"modernc.org/libc"
	sqlite "modernc.org/sqlite/lib"

	"github.com/maiaos/maia/core/store"
)

// The driver does not show when SQLite compiles a statement again, so this asks the library.
func TestNoStatementIsCompiledAgainForItsValues(t *testing.T) {
	path := filepath.Join(t.TempDir(), "maia.sqlite")
	s, err := store.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	tls := libc.NewTLS()
	defer tls.Close()
	handle := func(text string, create func(text, out uintptr) int32) uintptr {
		copied, _ := libc.CString(text) // it fails only for want of memory
		defer libc.Xfree(tls, copied)
		out := tls.Alloc(8)
		defer tls.Free(8)
		if code := create(copied, out); code != sqlite.SQLITE_OK {
			t.Fatalf("code %d for %s", code, text)
		}
		return uintptr(binary.NativeEndian.Uint64(libc.GoBytes(out, 8)))
	}
	db := handle(path, func(path, out uintptr) int32 { return sqlite.Xsqlite3_open(tls, path, out) })
	defer sqlite.Xsqlite3_close(tls, db)
	recompiles := func(text string) bool {
		statement := handle(text, func(text, out uintptr) int32 { return sqlite.Xsqlite3_prepare_v2(tls, db, text, -1, out, 0) })
		defer sqlite.Xsqlite3_finalize(tls, statement)
		for i := range sqlite.Xsqlite3_bind_parameter_count(tls, statement) {
			sqlite.Xsqlite3_bind_int(tls, statement, i+1, 1)
		}
		return sqlite.Xsqlite3_expired(tls, statement) != 0
	}

	if !recompiles("SELECT id FROM sessions LIMIT ?") {
		t.Fatal("a statement that is known to be compiled again was not noticed")
	}
	for _, statement := range store.Declared() {
		if regexp.MustCompile(`^[^']*('[^']*'[^']*)*'[^']*\?`).MatchString(statement) {
			t.Errorf("the store would change the question mark in this text: %s", statement)
		}
		if recompiles(statement) {
			t.Errorf("this is compiled at every call: %s", statement)
		}
	}
}
