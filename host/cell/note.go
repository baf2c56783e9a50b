package cell

import (
	"context"
	"encoding/json/v2"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/maiaos/maia/sdk/wire"
)

// Note writes down the cell, for when the database that names it is lost. It is not synced: a reboot ends the cell too.
func (c Cell) Note(path string) error {
	note, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return os.WriteFile(path, note, 0o600)
}

// EndNoted ends the cells whose notes match a glob within a folder, and removes the notes.
func EndNoted(ctx context.Context, folder, glob string) error {
	names, err := fs.Glob(os.DirFS(folder), glob)
	if err != nil {
		return err
	}
	for _, name := range names {
		path := filepath.Join(folder, name)
		note, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if c, err := wire.Unmarshal[Cell](note); err == nil { // the plugin of a torn note was never released
			if _, err := c.End(ctx); err != nil {
				return err
			}
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
