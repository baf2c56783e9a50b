package executor

import (
	"bufio"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
)

// These arguments come before an Archivist's name and a path.
const (
	// ListArg has it print the conversations in its CLI's folder.
	ListArg = "list-conversations"
	// ExportArg has it print one transcript, as a Connection with a gateway needs it.
	ExportArg = "export-conversation"
)

// Archivist is an Executor that can find the conversations in its agent CLI's own folder.
type Archivist interface {
	// Transcripts is a glob, within that folder, for the files that each hold one.
	Transcripts() string
	// Describe reads no more of a transcript's lines than it takes to fill in Thread, Folder and Title. It leaves Thread
	// empty for one that a person cannot resume.
	Describe(lines iter.Seq[gjson.Result]) op.Conversation
	// Held returns the threads that a client may have open.
	Held(folder string) []string
	// ForGateway returns a transcript that resumes through a gateway, whatever account it was held with.
	ForGateway(transcript []byte) []byte
}

// ServeArchive answers ListArg or ExportArg. An executor that is no Archivist lists nothing.
func ServeArchive(e Executor, arg, path string, to io.Writer) error {
	a, keeps := e.(Archivist)
	if !keeps {
		_, err := io.WriteString(to, "[]")
		return err
	}
	if arg == ListArg {
		return list(a, path, to)
	}
	transcript, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, err = to.Write(a.ForGateway(transcript))
	return err
}

func list(a Archivist, folder string, to io.Writer) error {
	files, err := fs.Glob(os.DirFS(folder), a.Transcripts())
	held := a.Held(folder)
	var found []op.Conversation
	for _, file := range files {
		if c := describe(a, filepath.Join(folder, file)); c.Thread != "" {
			c.File, c.Held = file, slices.Contains(held, c.Thread)
			found = append(found, c)
		}
	}
	return cmp.Or(err, json.MarshalWrite(to, found, jsontext.AllowInvalidUTF8(true)))
}

// describe finds nothing in a file that cannot be read.
func describe(a Archivist, path string) op.Conversation {
	const headBytes, titleBytes = 16 << 20, 1 << 10
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return op.Conversation{}
	}
	file, err := os.Open(path)
	if err != nil {
		return op.Conversation{}
	}
	defer file.Close()
	lines := bufio.NewScanner(io.LimitReader(file, headBytes))
	lines.Buffer(nil, headBytes)
	c := a.Describe(func(yield func(gjson.Result) bool) {
		for lines.Scan() && yield(gjson.Parse(lines.Text())) {
		}
	})
	c.UpdatedAt, c.Bytes, c.Title = info.ModTime().UTC().Truncate(time.Second), info.Size(), strings.ToValidUTF8(c.Title[:min(len(c.Title), titleBytes)], "")
	return c
}
