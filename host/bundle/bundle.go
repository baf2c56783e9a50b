// Package bundle reads and writes an extension's package: a zip of its manifest and one artifact, named by the
// SHA-256 of the whole file.
package bundle

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

const (
	// ManifestFile is the manifest's name, in a package and in its source folder.
	ManifestFile = "extension.jsonc"
	// ArtifactFile is the module or the program.
	ArtifactFile = "artifact"

	maxManifestBytes = 1 << 20
	// maxExpansion is far more than real code shrinks by.
	maxExpansion = 50
)

// Bundle is the content of a package.
type Bundle struct {
	Manifest op.Manifest
	Artifact []byte
}

// Digest names a package.
func Digest(file []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(file)) }

// Write returns the same bytes for the same content: the file holds no time, owner or path.
func (b Bundle) Write() ([]byte, error) {
	manifest, err := json.Marshal(b.Manifest, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	add := func(name string, content []byte) error {
		entry, err := archive.Create(name)
		if err == nil {
			_, err = entry.Write(content)
		}
		return err
	}
	err = errors.Join(add(ManifestFile, manifest), add(ArtifactFile, b.Artifact), archive.Close())
	return file.Bytes(), err
}

// Verify reads a package only if it has the digest. Nothing in it is parsed before that.
func Verify(file []byte, digest string) (Bundle, error) {
	if actual := Digest(file); !strings.EqualFold(strings.TrimSpace(digest), actual) {
		if len(strings.TrimSpace(digest)) != len(actual) {
			return Bundle{}, op.Errorf(op.Invalid, "%.80q is not a digest", digest).Next("give sha256: and all 64 digits, as its author published them")
		}
		return Bundle{}, op.Errorf(op.Conflict, "the package does not have that digest, so it is another file or was changed").
			Next("get the file and its digest from its author again")
	}
	return Read(file)
}

// Read checks a package, and returns its content.
func Read(file []byte) (b Bundle, err error) {
	if len(file) > op.MaxPackageBytes {
		return b, op.Errorf(op.TooLarge, "the package is over the limit of 64 MiB").Next("pack a smaller artifact")
	}
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return b, notAPackage("%v", err)
	}
	entries := map[string]*zip.File{}
	for _, entry := range archive.File {
		if entry.Name != ManifestFile && entry.Name != ArtifactFile || entries[entry.Name] != nil || !entry.Mode().IsRegular() {
			return b, notAPackage("it holds %.80q, and may hold only the plain files %s and %s, once each", entry.Name, ManifestFile, ArtifactFile)
		}
		entries[entry.Name] = entry
	}
	if len(entries) != 2 {
		return b, notAPackage("it lacks %s or %s", ManifestFile, ArtifactFile)
	}
	text, err := extract(entries[ManifestFile], maxManifestBytes, len(file))
	if err == nil {
		err = decodeManifest(ManifestFile, text, &b.Manifest, &b.Manifest)
	}
	if err != nil {
		return b, err
	}
	limit := map[op.Runtime]uint64{op.Wasm: op.MaxPackageBytes, op.Process: op.MaxProgramBytes}[b.Manifest.Runtime]
	if b.Artifact, err = extract(entries[ArtifactFile], limit, len(file)); err != nil {
		return b, err
	}
	if bytes.HasPrefix(b.Artifact, []byte("\x00asm")) != (b.Manifest.Runtime == op.Wasm) {
		return b, notAPackage("its artifact is not for the runtime %s", b.Manifest.Runtime)
	}
	return b, nil
}

// ReadManifest checks the manifest of a program that is built into this one.
func ReadManifest(text []byte) (m op.Manifest, err error) {
	var file struct {
		jsonc.Header
		op.Manifest
	}
	err = decodeManifest(ManifestFile, text, &file, &file.Manifest)
	file.Platform = Platform
	return file.Manifest, err
}

// extract goes by the size that an entry claims, since the reader refuses to go past that.
func extract(entry *zip.File, limit uint64, fileBytes int) ([]byte, error) {
	if size := entry.UncompressedSize64; size > limit || size > maxManifestBytes+maxExpansion*uint64(fileBytes) {
		return nil, op.Errorf(op.TooLarge, "%s expands to %s; the limit is %s, and %d times the size of the package", entry.Name, humanize.IBytes(size), humanize.IBytes(limit), maxExpansion).
			Next("pack a smaller artifact")
	}
	content := bytes.NewBuffer(make([]byte, 0, entry.UncompressedSize64+bytes.MinRead))
	reader, err := entry.Open()
	if err == nil {
		defer reader.Close()
		_, err = content.ReadFrom(reader)
	}
	if err != nil {
		return nil, notAPackage("%s cannot be read: %v", entry.Name, err)
	}
	return content.Bytes(), nil
}

// decodeManifest fills document, and checks the manifest within it.
func decodeManifest[T any](file string, text []byte, document *T, manifest *op.Manifest) error {
	if err := jsonc.Decode(file, text, document); err != nil {
		// Another ABI may have other keys, so that is the cause to name.
		var members map[string]op.JSON
		if jsonc.Decode(file, text, &members) == nil {
			if abi, _ := wire.Unmarshal[int](members["abi"]); abi != 0 {
				return cmp.Or(extension.CheckABI(abi), err)
			}
		}
		return err
	}
	return extension.CheckManifest(manifest)
}

func notAPackage(format string, args ...any) error {
	return op.Errorf(op.Invalid, "this is not an extension's package: "+format, args...).Next("make one with `maia extension pack`")
}

// Platform is what a process must be built for to run here.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// Unpack writes the two files into a folder.
func (b Bundle) Unpack(folder string) error {
	return errors.Join(
		os.WriteFile(filepath.Join(folder, ManifestFile), store.Encode(b.Manifest), 0o600),
		os.WriteFile(filepath.Join(folder, ArtifactFile), b.Artifact, 0o700))
}
