package operations

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/sdk/op"
)

// proposedConfig is a text that the operator may admit. It always comes from the main checkout or from Maia itself.
type proposedConfig struct {
	text    string
	summary string
	project op.Project
}

func (h handlers) registerConfig(r *registry.Registry) {
	r.Staged(op.ProjectAdmit, registry.Stages[op.ProjectRef, *proposedConfig, op.Project]{
		Prepare: h.readConfig,
		Propose: proposeConfig,
		Apply: func(c *journal.Change, _ admission.Principal, p *proposedConfig) (op.Project, error) {
			err := admitConfig(c, p)
			return p.project, err
		},
	})
	r.Staged(op.ProjectInit, registry.Stages[op.ProjectInitInput, *proposedConfig, op.Project]{
		Prepare: h.draftConfig,
		Propose: proposeConfig,
		Begin:   func(c *journal.Change, _ admission.Principal, p *proposedConfig) error { return admitConfig(c, p) },
		Perform: func(_ context.Context, p *proposedConfig) (op.Project, error) { return p.project, writeConfig(p) },
	})
}

func (h handlers) readConfig(ctx context.Context, caller admission.Principal, in op.ProjectRef) (*proposedConfig, error) {
	wanted, err := h.identifyRef(ctx, caller, in.Project)
	if err != nil {
		return nil, err
	}
	p := &proposedConfig{project: wanted, summary: "Admit " + projectconfig.File + ". Sessions get it from their next turn on."}
	if p.text, err = projectconfig.Read(wanted.Path); err != nil {
		return nil, err
	}
	config, err := projectconfig.Parse(p.text)
	if err != nil {
		return nil, err
	}
	return p, h.checkConfig(ctx, config, wanted.Path)
}

// checkConfig refuses what reads well, and names nothing on this machine.
func (h handlers) checkConfig(ctx context.Context, config projectconfig.Config, checkout string) error {
	guard, err := h.Guard(ctx)
	if err != nil {
		return err
	}
	if _, missing, err := guard.AdmittedPaths(config, checkout); err != nil {
		return err
	} else if missing != nil {
		return op.Errorf(op.Invalid, "%s: %q does not exist", projectconfig.File, missing[0]).Next("correct the path, or leave it out")
	}
	if config.Executor == "" {
		return nil
	}
	if _, err := h.chooseAccounts(ctx, "", op.SessionCreateInput{Executor: config.Executor}, ""); err != nil {
		return op.Errorf(op.Invalid, "%s: %v", projectconfig.File, err).Next("%s", op.AsError(err).Hint)
	}
	return nil
}

func (h handlers) draftConfig(ctx context.Context, caller admission.Principal, in op.ProjectInitInput) (*proposedConfig, error) {
	wanted, err := h.identifyRef(ctx, caller, in.Project)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(filepath.Join(wanted.Path, projectconfig.File)); err == nil {
		return nil, op.Errorf(op.Conflict, "the repository has a %s already", projectconfig.File).Next("review and admit it with `maia project admit`")
	}
	p := &proposedConfig{project: wanted, summary: "Write and admit " + projectconfig.File}
	if names := projectconfig.Recognize(wanted.Path); names != nil {
		p.summary += ", so that agents can build with " + strings.Join(names, " and ")
	}
	p.summary += "."
	p.text, err = projectconfig.Propose(ctx, wanted.Path, in.Surroundings)
	return p, err
}

func proposeConfig(tx *store.Tx, _ admission.Principal, p *proposedConfig) (admission.Proposal, error) {
	known, _ := project.At(tx, p.project.Path, p.project.GitDir)
	admitted, digest := project.Config(tx, cmp.Or(known.ID, p.project.ID)), projectconfig.Digest(p.text)
	if admitted == "" && p.text == "" {
		return admission.Proposal{}, op.Errorf(op.NotFound, "%s has no %s", p.project.Path, projectconfig.File).Next("write one with `maia project init`")
	}
	lines := func(text string) []byte {
		return []byte(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))
	}
	return admission.Proposal{
		Summary: p.summary,
		Details: []op.Detail{{Label: "repository", Value: p.project.Path}, {Label: "digest", Value: cmp.Or(digest, "none: back to the defaults")}},
		Body:    cmp.Or(string(diff.Diff("admitted", lines(admitted), "proposed", lines(p.text))), "It says the same as the admitted one.\n"),
		Binds:   []string{p.project.Path, known.ConfigDigest, digest},
	}, nil
}

func admitConfig(c *journal.Change, p *proposedConfig) error {
	registered, err := addProject(c, p.project)
	if err == nil {
		p.project = project.Admit(c, registered, p.text, projectconfig.Digest(p.text))
		session.RetireUsing(c.Tx, registered.ID)
	}
	return err
}

func writeConfig(p *proposedConfig) error {
	root, err := os.OpenRoot(p.project.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(projectconfig.File), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(projectconfig.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(p.text)
	return errors.Join(err, file.Close())
}
