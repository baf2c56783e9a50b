package sandbox

import "path/filepath"

// Within reports whether a path is a folder, or lies below it. It follows no link.
func Within(path, folder string) bool {
	rest, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rest)
}
