package worktree

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/maiaos/maia/sdk/op"
)

// writeTreeScript prints the ID of the index's tree, then a pack of the objects that the repository lacks.
const writeTreeScript = `
git ` + stageRemoved + ` <"$GIT_DIR/removed"
git ` + stageChanged + `
tree=$(git write-tree)
echo "$tree"
printf '%s\n' "$tree" '^HEAD^{tree}' | git pack-objects -q --revs --local --window=0 --stdout`

// looseObjectLimit is the size from which git itself keeps a pack whole.
const looseObjectLimit = 100

// writeTree stages changes in the jail, and brings the resulting tree into the repository.
// Objects leave as a pack, so the repository's git computes each ID itself and checks each tree.
func (j jail) writeTree(ctx context.Context, changes staging) (string, error) {
	if err := writeFile(j.tree.private(jailFolder, "removed"), joinRecords(changes.removed)); err != nil {
		return "", err
	}
	export, err := os.Create(j.tree.private("export"))
	if err != nil {
		return "", err
	}
	defer os.Remove(export.Name())
	defer export.Close()
	if _, err := j.run(ctx, script{text: writeTreeScript, input: joinRecords(changes.changed), output: export}); err != nil {
		return "", err
	}
	start := make([]byte, 128)
	n, _ := export.ReadAt(start, 0)
	tree, pack, _ := bytes.Cut(start[:n], []byte("\n"))
	if !objectID().Match(tree) || len(pack) < packHeaderBytes {
		return "", j.tampered("its output is not a tree and a pack")
	}
	if err := j.tree.Repo.git().receivePack(ctx, export, int64(len(tree)+1)); err != nil {
		return "", err
	}
	return string(tree), j.importLargeFiles()
}

const packHeaderBytes = 12

// receivePack checks and stores the objects of an untrusted pack, which starts at an offset in a file.
func (g git) receivePack(ctx context.Context, file *os.File, offset int64) error {
	var header [packHeaderBytes]byte
	_, short := file.ReadAt(header[:], offset)
	if _, err := file.Seek(offset, io.SeekStart); cmp.Or(short, err) != nil {
		return cmp.Or(short, err)
	}
	g.stdin = file
	if binary.BigEndian.Uint32(header[8:]) >= looseObjectLimit {
		return g.do(ctx, "index-pack", "--stdin", "--strict")
	}
	return g.do(ctx, "unpack-objects", "-q", "--strict")
}

var lfsObjectName = pattern(`^[0-9a-f]{64}$`)

// importLargeFiles moves what git-lfs stored into the repository. Without it, a snapshot's pointers would lead nowhere.
func (j jail) importLargeFiles() error {
	root, err := os.OpenRoot(j.quarantine())
	if err != nil {
		return err
	}
	defer root.Close()
	return walk(root, "lfs/objects", func(name string, info fs.FileInfo) error {
		digest := info.Name()
		if !info.Mode().IsRegular() || !lfsObjectName().MatchString(digest) {
			return nil
		}
		stored := filepath.Join(j.lfsStore, digest[:2], digest[2:4], digest)
		if exists(stored) {
			return nil
		}
		source, err := openUntrusted(root, name)
		if err != nil {
			return err
		}
		defer source.Close()
		return replaceFile(stored, func(file *os.File) error {
			sum := sha256.New()
			_, err := io.Copy(io.MultiWriter(file, sum), source)
			if err == nil && fmt.Sprintf("%x", sum.Sum(nil)) != digest {
				return j.tampered("a large file does not match its digest")
			}
			return errors.Join(err, file.Sync())
		})
	})
}

func (j jail) tampered(sign string) error {
	return op.Errorf(op.Failed, "something interfered with git in the sandbox: %s", sign).
		Next("inspect the filters that .gitattributes names in %s", j.dir)
}
