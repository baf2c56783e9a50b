package cockpit

import (
	"cmp"
	"crypto/rand"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed web
var embedded embed.FS

// routeFiles serves the assets under a path of this run's own, so that a browser asks for each only once, and the one
// document at every other path. Neither holds anything of the Node's.
func (c *Cockpit) routeFiles() error {
	web, err := fs.Sub(embedded, "web")
	if err != nil {
		return err
	}
	assets := "/assets/" + rand.Text()[:8] + "/"
	var links strings.Builder
	tags := map[string]string{".js": "modulepreload", ".css": "stylesheet"}
	unlisted := fs.WalkDir(web, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if relation := tags[path.Ext(name)]; relation != "" {
			fmt.Fprintf(&links, "<link rel=%q href=%q>\n", relation, assets+name)
		}
		c.routes.HandleFunc("GET "+assets+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
			http.ServeFileFS(w, r, web, name)
		})
		return nil
	})
	template, err := fs.ReadFile(web, "index.html")
	document := strings.NewReplacer("{links}", links.String(), "{assets}", assets).Replace(string(template))
	c.routes.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if r.URL.Path != "/enter" && !c.hasCookie(r) {
			w.WriteHeader(http.StatusUnauthorized) // the document then says how to get in
		}
		_, _ = io.WriteString(w, document) // the browser has left
	})
	return cmp.Or(unlisted, err)
}
