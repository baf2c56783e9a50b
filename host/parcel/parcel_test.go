package parcel

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func TestFilesAndLinksArriveAndNothingElse(t *testing.T) {
	from, to := t.TempDir(), filepath.Join(t.TempDir(), "new")
	var sent bytes.Buffer
	err := errors.Join(
		os.MkdirAll(filepath.Join(from, "é dir"), 0o700), os.WriteFile(filepath.Join(from, "é dir", "run"), []byte("\x00a\r\n"), 0o700),
		os.Symlink(os.TempDir(), filepath.Join(from, "out")), syscall.Mkfifo(filepath.Join(from, "pipe"), 0o600),
		Pack(&sent, from, ".", "missing"),
	)
	names, unpacked := Unpack(&sent, to)
	content, unread := os.ReadFile(filepath.Join(to, "é dir", "run"))
	target, unlinked := os.Readlink(filepath.Join(to, "out"))
	if err := errors.Join(err, unpacked, unread, unlinked, syscall.Access(filepath.Join(to, "é dir", "run"), 1)); err != nil {
		t.Fatal(err)
	}
	if slices.Sort(names); !slices.Equal(names, []string{"out", "é dir/run"}) || string(content) != "\x00a\r\n" || target != os.TempDir() {
		t.Fatalf("got %q, %q and %q", names, content, target)
	}
}

func TestNothingIsWrittenOutsideTheFolder(t *testing.T) {
	outside := t.TempDir()
	link := func(target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: "link", Linkname: target}
	}
	for _, headers := range [][]tar.Header{
		{{Name: "../file"}}, {{Name: filepath.Join(outside, "file")}}, {link(".."), {Name: "link/file"}}, {link("../file"), {Name: "link"}},
	} {
		var sent bytes.Buffer
		archive := tar.NewWriter(&sent)
		for _, header := range headers {
			if err := archive.WriteHeader(&header); err != nil {
				t.Fatal(err)
			}
		}
		_, err := Unpack(&sent, filepath.Join(outside, "new"))
		if _, absent := os.Lstat(filepath.Join(outside, "file")); err == nil || absent == nil {
			t.Errorf("%v was unpacked: %v", headers, err)
		}
	}
}
