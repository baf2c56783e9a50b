package machine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// PutBlob stores an image under its digest. Its type comes from its bytes, never from a name.
func (l *Local) PutBlob(data []byte) (op.Blob, error) {
	blob := op.Blob{Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(data)), MediaType: http.DetectContentType(data), Bytes: len(data)}
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, blob.MediaType) {
		return blob, op.Errorf(op.Invalid, "it is %s, not an image that a model takes", blob.MediaType).
			Next("attach a PNG, JPEG, GIF or WebP; put any other file in the repository")
	}
	return blob, durable.WriteFile(filepath.Join(l.Home.Blobs(), BlobName(blob)), data)
}

// BlobName is that of its file.
func BlobName(blob op.Blob) string {
	return strings.TrimPrefix(blob.Digest, "sha256:") + "." + strings.TrimPrefix(blob.MediaType, "image/")
}

// Attach implements runner.Machine.
func (l *Local) Attach(_ context.Context, work session.Work, blobs []op.Blob) (images []executor.Image, err error) {
	folder := l.Home.Session(work.ID).Attachments()
	for _, blob := range blobs {
		path := filepath.Join(folder, BlobName(blob))
		err := errors.Join(os.MkdirAll(folder, 0o700), os.Link(filepath.Join(l.Home.Blobs(), BlobName(blob)), path))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		images = append(images, executor.Image{Path: path, MediaType: blob.MediaType})
	}
	return images, nil
}

// DropUnusedBlobs deletes the images that no kept prompt attaches. It is a retention.Chore.
func (l *Local) DropUnusedBlobs(ctx context.Context) (next time.Time, err error) {
	var unused []op.Blob
	if err := l.Store.Write(ctx, func(tx *store.Tx) error { unused = session.ForgetBlobs(tx); return nil }); err != nil {
		return next, err
	}
	for _, blob := range unused {
		links, _ := filepath.Glob(filepath.Join(l.Home.Session("*").Attachments(), BlobName(blob))) // an odd home matches none
		for _, path := range append(links, filepath.Join(l.Home.Blobs(), BlobName(blob))) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return next, err
}
