package workbench

import (
	"context"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/maiaos/maia/host/bundle"
)

// quiet is how long a folder must rest, since an editor saves in several steps.
const quiet = 150 * time.Millisecond

// Saves yields at once, and then after each save in a source folder, until the context ends.
func Saves(ctx context.Context, folder string) iter.Seq[error] {
	return func(yield func(error) bool) {
		watcher, err := fsnotify.NewWatcher()
		if err != nil {
			yield(err)
			return
		}
		defer watcher.Close()
		for yield(watchAll(watcher, folder)) && awaitSave(ctx, watcher, folder) {
		}
	}
}

func watchAll(watcher *fsnotify.Watcher, folder string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		} else if path != folder && isNoSource(path) {
			return fs.SkipDir
		}
		return watcher.Add(path)
	})
}

func isNoSource(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || slices.Contains([]string{"node_modules", "target", "build"}, name) ||
		slices.Contains([]string{".maia", ".wasm", ".log"}, filepath.Ext(name))
}

func awaitSave(ctx context.Context, watcher *fsnotify.Watcher, folder string) bool {
	recipe, _ := bundle.ReadRecipe(folder) // the build has reported a broken one
	var rested <-chan time.Time
	for {
		select {
		case event := <-watcher.Events:
			if event.Op != fsnotify.Chmod && !isNoSource(event.Name) && (recipe.Build == nil || filepath.Clean(event.Name) != filepath.Join(folder, recipe.Artifact)) {
				rested = time.After(quiet)
			}
		case <-watcher.Errors: //nolint:errcheck // events were lost, so one may have been a save
			rested = time.After(quiet)
		case <-rested:
			return true
		case <-ctx.Done():
			return false
		}
	}
}
