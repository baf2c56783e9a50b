// Package scaffold writes a new extension: a Go module that builds, and passes its own test.
package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/sdk/op"
)

const sdkModule = "github.com/maiaos/maia"

//go:embed templates
var templates embed.FS

// Project says what to write.
type Project struct {
	Name    string
	Kind    op.ExtensionKind
	Runtime op.Runtime
	// SDK is a checkout of Maia to build against. Without one, the sdk is downloaded at Version.
	SDK, Version string
}

// Write makes the folder, and returns the names of its files. On an error it leaves nothing.
func (p Project) Write(ctx context.Context, folder string) (files []string, err error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(folder, 0o755); err != nil {
		return nil, op.Errorf(op.Conflict, "the folder cannot be made: %v", err).Next("choose another name")
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(folder) // the first error is the one to tell
		}
	}()
	set, err := template.ParseFS(templates, "templates/"+string(p.Kind)+"/*", "templates/*.tmpl")
	if err != nil {
		return nil, err
	}
	for _, file := range set.Templates() {
		var text bytes.Buffer
		name := strings.TrimSuffix(file.Name(), ".tmpl")
		if err := cmp.Or(file.Execute(&text, p), os.WriteFile(filepath.Join(folder, name), text.Bytes(), 0o644)); err != nil {
			return nil, err
		}
		files = append(files, name)
	}
	slices.Sort(files)
	return files, p.resolveSDK(ctx, folder)
}

func (p Project) check() error {
	switch {
	case !regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`).MatchString(p.Name):
		return op.Errorf(op.Invalid, "%.80q cannot name a Go module and an extension", p.Name).Next("use lower-case letters, digits and dashes, starting with a letter")
	case p.Kind == op.ExecutorKind && p.Runtime != op.Process:
		return op.Errorf(op.Invalid, "an executor starts an agent, which a module cannot").Next("use --runtime process")
	case !slices.Contains([]op.ExtensionKind{op.GateKind, op.ConnectorKind, op.ExecutorKind}, p.Kind):
		return op.Errorf(op.Invalid, "there is no template of the kind %s", p.Kind).Next("start from a gate, and change its kind in extension.jsonc and what main serves")
	case p.SDK == "":
		return nil
	}
	if goMod, _ := os.ReadFile(filepath.Join(p.SDK, "go.mod")); !bytes.HasPrefix(goMod, []byte("module "+sdkModule)) { // a missing one has no such line
		return op.Errorf(op.Invalid, "%s is not a checkout of Maia", p.SDK).Next("give --sdk the folder that holds Maia's go.mod")
	}
	return nil
}

func (p Project) resolveSDK(ctx context.Context, folder string) error {
	if p.SDK != "" {
		sums, err := os.ReadFile(filepath.Join(p.SDK, "go.sum")) // so that nothing has to be looked up again
		if err := cmp.Or(err, os.WriteFile(filepath.Join(folder, "go.sum"), sums, 0o644)); err != nil {
			return err
		}
		return bundle.RunTool(ctx, folder, nil, "go", "mod", "tidy")
	}
	if !strings.HasPrefix(p.Version, "v") || strings.Contains(p.Version, "+") {
		return op.Errorf(op.Invalid, "this maia was built from a checkout, so no published sdk matches it").Next("name that checkout with --sdk PATH")
	}
	err := bundle.RunTool(ctx, folder, nil, "go", "mod", "tidy")
	if op.Is(err, op.Failed) {
		return op.AsError(err).Next("if the sdk cannot be downloaded, name a checkout of Maia with --sdk PATH")
	}
	return err
}
