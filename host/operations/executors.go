package operations

import (
	"context"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

type approval struct {
	title     string
	installed pin.Package
	pin       op.Pin
}

func (h handlers) registerExecutors(r *registry.Registry) {
	registry.SlowQuery(r, op.ExecutorList, func(ctx context.Context, _ admission.Principal, in op.ExecutorSearch) (page op.Page[op.Executor], err error) {
		for _, manifest := range h.Executors {
			described, err := h.describeExecutor(ctx, manifest, in.SearchPath)
			if err != nil {
				return page, err
			}
			page.Items = append(page.Items, described)
		}
		return page, nil
	})
	registry.Staged(r, op.ExecutorApprove, registry.Stages[op.ExecutorApproveInput, approval, op.Pin]{
		Prepare: h.findForApproval,
		Propose: proposeApproval,
		Begin: func(c *journal.Change, _ admission.Principal, a approval) error {
			c.About(a.pin.Executor)
			return nil
		},
		Perform: func(_ context.Context, a approval) (op.Pin, error) {
			_, err := h.Pins.Keep(a.installed, a.pin.Digest)
			return a.pin, err
		},
		Settle: func(c *journal.Change, _ approval, kept *op.Pin) {
			if kept != nil {
				admission.Approve(c, *kept)
				session.RetireUsing(c.Tx, kept.Executor)
			}
		},
	})
}

func (h handlers) describeExecutor(ctx context.Context, manifest executor.Manifest, searchPath string) (op.Executor, error) {
	e := op.Executor{Name: manifest.Name, Title: manifest.Title, Ready: manifest.Agent == nil}
	if manifest.Login != nil {
		e.SignedIn, e.LoginTip = machine.CheckLogin(manifest, machine.LoginFolder(manifest)) == nil, manifest.Login.Command
	}
	if manifest.Agent == nil {
		return e, nil
	}
	e.InstallTip = manifest.Agent.Install
	approved, err := h.approved(ctx, manifest)
	if err != nil {
		return e, err
	}
	e.Approved, e.Ready = approved, approved != nil
	if installed, err := pin.Find(manifest.Agent, searchPath); err == nil {
		e.Installed = &op.Installed{Path: installed.Path, Version: installed.Version}
		e.Update = e.Ready && (installed.Version != approved.Version || !h.hasDigest(installed, approved.Digest))
	}
	return e, nil
}

func (h handlers) hasDigest(installed pin.Package, digest string) bool {
	actual, err := h.Pins.Digest(installed)
	return err == nil && actual == digest
}

func (h handlers) approved(ctx context.Context, manifest executor.Manifest) (*op.Pin, error) {
	return store.Read(ctx, h.Store, func(tx *store.Tx) (*op.Pin, error) {
		if approved, found := admission.Approved(tx, manifest.Name); found {
			return &approved, nil
		}
		return nil, nil
	})
}

func (h handlers) findForApproval(_ context.Context, _ admission.Principal, in op.ExecutorApproveInput) (a approval, err error) {
	manifest, err := h.Executors.Find(in.Executor)
	if err != nil {
		return a, err
	}
	if manifest.Agent == nil {
		return a, op.Errorf(op.Invalid, "%s has no agent CLI to approve", manifest.Name).Next("use it as it is")
	}
	installed, err := pin.Find(manifest.Agent, in.SearchPath)
	if err != nil {
		return a, err
	}
	digest, err := h.Pins.Digest(installed)
	return approval{manifest.Title, installed, op.Pin{
		Executor: manifest.Name, Installed: op.Installed{Path: installed.Path, Version: installed.Version},
		Entry: installed.Entry, Digest: digest,
	}}, err
}

func proposeApproval(tx *store.Tx, _ admission.Principal, a approval) (admission.Proposal, error) {
	proposal := admission.Proposal{
		Summary: "Approve " + a.title + ". Maia keeps a copy, and runs only that copy until you approve another.",
		Details: []op.Detail{{Label: "path", Value: a.pin.Path}, {Label: "version", Value: a.pin.Version}, {Label: "digest", Value: a.pin.Digest}},
		Binds:   []string{a.pin.Digest},
	}
	if former, found := admission.Approved(tx, a.pin.Executor); found && former.Digest != a.pin.Digest {
		proposal.Details = append(proposal.Details, op.Detail{Label: "replaces", Value: former.Version + " " + former.Digest})
	}
	return proposal, nil
}
