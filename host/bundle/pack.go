package bundle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
)

// Recipe is the extension.jsonc of a source folder: the manifest, and how its artifact is made.
type Recipe struct {
	jsonc.Header
	op.Manifest
	Build    []string `json:"build,omitzero" jsonschema:"a program and its arguments, which write the artifact"`
	Artifact string   `json:"artifact,omitzero" jsonschema:"the module or the program, within the folder (default: build the folder with Go)"`
}

// ReadRecipe reads a source folder's extension.jsonc.
func ReadRecipe(folder string) (r Recipe, err error) {
	file := filepath.Join(folder, ManifestFile)
	text, err := jsonc.ReadFile(file)
	if err != nil {
		return r, op.Errorf(op.NotFound, "the manifest cannot be read: %v", err).Next("name a folder that `maia extension new` made")
	}
	if err := decodeManifest(file, text, &r, &r.Manifest); err != nil {
		return r, err
	}
	if len(r.Build) > 0 && r.Artifact == "" {
		return r, op.Errorf(op.Invalid, "%s has build, and no artifact", file).Next("name the file that the build writes")
	}
	return r, nil
}

// Pack builds a source folder, and returns its package. The build runs as the user, as make would.
func Pack(ctx context.Context, folder string) (file []byte, manifest op.Manifest, err error) {
	r, err := ReadRecipe(folder)
	if err != nil {
		return nil, manifest, err
	}
	if r.Runtime == op.Process {
		r.Platform = cmp.Or(r.Platform, Platform)
	}
	artifact, err := r.build(ctx, folder)
	if err != nil {
		return nil, manifest, err
	}
	if file, err = (Bundle{r.Manifest, artifact}).Write(); err == nil {
		_, err = Read(file) // so that its author hears of a fault, and not its first user
	}
	return file, r.Manifest, err
}

func (r Recipe) build(ctx context.Context, folder string) ([]byte, error) {
	output, argv, env := filepath.Join(folder, r.Artifact), r.Build, os.Environ()
	if r.Artifact == "" {
		scratch, err := os.MkdirTemp("", "maia-pack")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
		system, architecture, _ := strings.Cut(r.Platform, "/")
		if r.Runtime == op.Wasm {
			system, architecture = "wasip1", "wasm"
		}
		output, env = filepath.Join(scratch, ArtifactFile), append(env, "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
		// These flags leave out all that differs between two checkouts.
		argv = []string{"go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", output, "."}
	}
	if len(argv) > 0 {
		if err := RunTool(ctx, folder, env, argv...); err != nil {
			return nil, err
		}
	}
	artifact, err := os.ReadFile(output)
	if err != nil {
		return nil, op.Errorf(op.NotFound, "the artifact cannot be read: %v", err).Next("correct artifact or build in %s", ManifestFile)
	}
	return artifact, nil
}

// RunTool runs an author's build tool, and puts what it printed in its error.
func RunTool(ctx context.Context, folder string, env []string, argv ...string) error {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = folder, env
	if folder, err := filepath.Abs(folder); err == nil && env != nil {
		cmd.Env = append(cmd.Env, "PWD="+folder)
	}
	switch output, err := cmd.CombinedOutput(); {
	case errors.Is(err, exec.ErrNotFound):
		return op.Errorf(op.NotInstalled, "%s is not on PATH", argv[0]).Next("install it")
	case err != nil:
		return op.Errorf(op.Failed, "%s failed (%v):\n%s", strings.Join(argv[:min(4, len(argv))], " "), err, bytes.TrimSpace(output)).Next("correct the source in %s, or install what its build needs", folder)
	}
	return nil
}
