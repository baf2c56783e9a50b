package operations

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/host/extensions"
	"github.com/maiaos/maia/sdk/op"
)

// registerExtensions serves the operations on extensions and sources that name a Project by its folder.
func (h handlers) registerExtensions(r *registry.Registry, manager *extensions.Manager) {
	r.Staged(op.ExtensionAdmit, extensions.AdmissionStages(manager,
		func(ctx context.Context, caller admission.Principal, in op.ExtensionAdmitInput) (*extensions.Candidate, error) {
			c, err := readPackage(manager, in)
			if err == nil {
				err = h.placePackage(ctx, caller, in, &c.Admission)
			}
			return c, err
		}))
	r.Staged(op.ExtensionRollback, extensions.AdmissionStages(manager,
		func(ctx context.Context, _ admission.Principal, ref op.ExtensionRef) (*extensions.Candidate, error) {
			earlier, err := h.Store.Read(ctx, func(tx *store.Tx) (extension.Admission, error) { return manager.Service.Rollback(tx, ref) })
			if err == nil && earlier.IsBuiltIn() {
				earlier.Package, err = manager.BuiltInPackage(earlier.Manifest.Name)
			}
			return &extensions.Candidate{Admission: earlier}, err
		}))

	type newSource struct {
		op.SourceAddInput
		project op.Project
	}
	r.Staged(op.SourceAdd, registry.Stages[op.SourceAddInput, newSource, op.SourceChanged]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.SourceAddInput) (newSource, error) {
			_, misfit := source.Compile(in.SourceSpec)
			owner, err := h.identifyRef(ctx, caller, in.Project)
			return newSource{in, owner}, cmp.Or(misfit, err)
		},
		Apply: func(c *journal.Change, _ admission.Principal, n newSource) (op.SourceChanged, error) {
			owner, err := addProject(c, n.project)
			if err != nil {
				return op.SourceChanged{}, err
			}
			return source.Add(c, source.Source{Name: n.Name, SourceSpec: n.SourceSpec, ProjectID: owner.ID})
		},
		Kept: source.WithoutToken,
	})
}

func readPackage(manager *extensions.Manager, in op.ExtensionAdmitInput) (c *extensions.Candidate, err error) {
	c = &extensions.Candidate{AdmissionTerms: in.AdmissionTerms}
	if in.BuiltIn != "" {
		c.Package, err = manager.BuiltInPackage(in.BuiltIn)
		return c, err
	}
	content, err := bundle.Verify(in.Package, in.Digest)
	c.Package, c.Bundle = extension.Package{Digest: bundle.Digest(in.Package), Manifest: content.Manifest}, &content
	return c, err
}

// placePackage finds the Project that an admission names, or else the one that its caller stands in.
func (h handlers) placePackage(ctx context.Context, caller admission.Principal, in op.ExtensionAdmitInput, a *extension.Admission) error {
	if in.Project != "" {
		named, err := h.identifyRef(ctx, caller, in.Project)
		a.Scope = &named
		return err
	} else if filepath.IsAbs(in.Folder) {
		if here, none := h.identifyRef(ctx, caller, in.Folder); none == nil { // a package that needs a Project then asks for one
			a.Here = &here
		}
	}
	return nil
}
