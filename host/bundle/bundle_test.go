package bundle

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/op"
)

const manifest = `{"abi":1,"name":"a","version":"1","runtime":"wasm","kinds":["gate"]}`

type entry struct {
	name, content string
	mode          fs.FileMode
}

func archive(entries ...entry) []byte {
	var file bytes.Buffer
	writer := zip.NewWriter(&file)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate}
		header.SetMode(e.mode | 0o644)
		content, _ := writer.CreateHeader(header)
		_, _ = io.WriteString(content, e.content)
	}
	writer.Close()
	return file.Bytes()
}

func withManifest(text string) []byte {
	return archive(entry{name: ManifestFile, content: text}, entry{name: ArtifactFile, content: "\x00asm"})
}

func with(members string) []byte {
	return withManifest(strings.Replace(manifest, "{", "{"+members+",", 1))
}

// understated is a large entry that claims to be small.
func understated() []byte {
	file := archive(entry{name: ManifestFile, content: manifest}, entry{name: ArtifactFile, content: "\x00asm" + strings.Repeat("\x00", 4<<20)})
	const sizeInDirectory = 24
	binary.LittleEndian.PutUint32(file[bytes.LastIndex(file, []byte("PK\x01\x02"))+sizeInDirectory:], 4)
	return file
}

// refused holds each package by a part of its refusal.
func refused() map[string][]byte {
	own, module := entry{name: ManifestFile, content: manifest}, entry{name: ArtifactFile, content: "\x00asm"}
	return map[string][]byte{
		"not a valid zip":            []byte("text"),
		`"../artifact"`:              archive(own, entry{name: "../artifact"}),
		`"/etc/passwd"`:              archive(own, module, entry{name: "/etc/passwd"}),
		`holds "artifact", and`:      archive(own, entry{ArtifactFile, "/etc/passwd", fs.ModeSymlink}),
		`holds "extension.jsonc"`:    archive(own, module, own),
		"it lacks":                   archive(own),
		"expands to 4.0 MiB":         archive(own, entry{name: ArtifactFile, content: strings.Repeat("\x00", 4<<20)}),
		"artifact cannot be read":    understated(),
		"not for the runtime wasm":   archive(own, entry{name: ArtifactFile, content: "#!/bin/sh"}),
		"for ABI 2":                  withManifest(`{"abi":2,"new":1}`),
		"abi is missing":             withManifest(""),
		`unknown key "build"`:        with(`"build":["rm"]`),
		`may call "extension.admit"`: with(`"operations":["extension.admit"]`),
		"http.fetch is not among":    with(`"hosts":["https://a.example"]`),
		"with no path":               with(`"operations":["http.fetch"],"hosts":["https://a.example/only-this"]`),
		"no wildcard":                with(`"operations":["http.fetch"],"hosts":["https://*.example"]`),
		"each one line":              with(`"summary":"a\nmay call  nothing"`),
		"needs a header":             with(`"secrets":{"a":{"use":"injected"}}`),
		"seconds must be":            with(`"limits":{"seconds":61}`),
		"has a reference":            with(`"config":{"properties":{"a":{"not":{"$ref":"#"}}}}`),
		`no type "text"`:             with(`"config":{"properties":{"a":{"type":"text"}}}`),
		"not one of the kinds":       with(`"connector":{"poll_seconds":1}`),
	}
}

func TestABadPackageIsRefusedWithItsCause(t *testing.T) {
	if _, err := Read(withManifest(manifest)); err != nil {
		t.Fatal(err)
	}
	for cause, file := range refused() {
		if _, err := Read(file); err == nil || !strings.Contains(err.Error(), cause) || op.Is(err, op.Internal) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestEveryByteCounts(t *testing.T) {
	file := withManifest(manifest)
	for i := range file {
		changed := bytes.Clone(file)
		changed[i] ^= 1
		if _, err := Verify(changed, Digest(file)); !op.Is(err, op.Conflict) {
			t.Fatalf("byte %d: %v", i, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(withManifest(manifest), []byte(manifest))
	for _, file := range refused() {
		f.Add(file, []byte(`{"abi":1,"name":"a","version":"1","runtime":"wasm","kinds":["connector"],"config":{"properties":{"a":{"default":1}}},`+
			`"connector":{"listen":"requests","events":{"a":{"items":[{"type":"string"}]}}}}`))
	}
	// A checksum stops nearly every mutation of a zip, so the manifest is also mutated on its own.
	f.Fuzz(func(t *testing.T, file, text []byte) {
		for _, file := range [][]byte{file, withManifest(string(text))} {
			read, err := Read(file)
			if err != nil {
				if _, typed := errors.AsType[*op.Error](err); !typed {
					t.Fatalf("the refusal has no type: %v", err)
				}
				continue
			}
			written, err := read.Write()
			if again, unread := Read(written); err != nil || unread != nil || !bytes.Equal(again.Artifact, read.Artifact) || again.Manifest.Name != read.Manifest.Name {
				t.Fatalf("it does not survive being written again: %v, %v", err, unread)
			}
		}
	})
}
