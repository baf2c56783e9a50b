package node

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

var update = flag.Bool("update", false, "rewrite testdata/access.txt")

// The table is a file, so that a change of who may call what shows in review.
func TestEveryOperationAgainstEveryPrincipal(t *testing.T) {
	s := newStage(t)
	var everything []string
	for _, spec := range op.All() {
		everything = append(everything, spec.Name)
	}
	principals := []op.Detail{
		{Label: "operator", Value: s.operator}, {Label: "coordinator", Value: op.CoordinatorToken(s.operator)},
		{Label: "cockpit", Value: op.CockpitToken(s.operator)},
		{Label: "orchestrator", Value: s.create(op.Orchestrator, "")}, {Label: "worker", Value: s.create(op.Worker, "")},
		{Label: "extension", Value: s.enroll(admission.Principal{Role: op.ExtensionRole, Actor: "granted", Operations: everything})},
		{Label: "ungranted-extension", Value: s.enroll(admission.Principal{Role: op.ExtensionRole, Actor: "ungranted"})},
		{Label: "source", Value: s.enroll(admission.Principal{Role: op.SourceRole, Actor: "source"})},
		{Label: "stranger", Value: "unknown"},
	}
	reached := errors.New("its input was read")
	var table strings.Builder
	for _, spec := range op.All() {
		var admitted []string
		for _, p := range principals {
			request := registry.Request{Operation: spec.Name, Token: p.Value, Decode: func(any, int64) error { return reached }}
			if _, err := s.registry.Handle(t.Context(), request); errors.Is(err, reached) {
				admitted = append(admitted, p.Label)
			} else if op.AsError(err).Code.Exit() != 77 {
				t.Errorf("%s for %s: %v", spec.Name, p.Label, err)
			}
			request.Preview = true
			if _, err := s.registry.Handle(t.Context(), request); errors.Is(err, reached) && p.Label != "operator" && p.Label != "cockpit" {
				t.Errorf("%s gives %s a confirmation", spec.Name, p.Label)
			}
		}
		fmt.Fprintf(&table, "%-20s %s\n", spec.Name, strings.Join(admitted, " "))
	}
	if *update {
		must(0, durable.WriteFile("testdata/access.txt", []byte(table.String())))
	}
	if want := string(must(os.ReadFile("testdata/access.txt"))); table.String() != want {
		t.Errorf("access has changed; if that is meant, run this test with -update:\n%s", &table)
	}
}

func TestAnUnreachableSessionIsAnUnknownOne(t *testing.T) {
	s := newStage(t)
	orchestrator, worker, peer := s.create(op.Orchestrator, ""), s.create(op.Worker, ""), s.create(op.Worker, "Peer")
	granted := s.enroll(admission.Principal{Role: op.ExtensionRole, Actor: "granted", Project: admission.NoProject, Operations: extension.Grantable()})
	s.repo = newStage(t).repo
	foreign := s.create(op.Worker, "Foreign")
	const unknown = "session_00000000000000000000"

	compared, namesOnlyItself := 0, []*op.Spec{op.LeaseTake.Spec, op.LeaseRelease.Spec, op.ToolRun.Spec}
	for token, role := range map[string]op.Role{orchestrator: op.Orchestrator, worker: op.Worker, granted: op.ExtensionRole} {
		for _, spec := range op.All() {
			if !spec.Admits(role) || slices.Contains(namesOnlyItself, spec) || inputNaming(spec, unknown) == nil {
				continue
			}
			refusal := func(ref string) string {
				_, err := try(s, token, client.Untyped(spec), inputNaming(spec, ref))
				if !op.Is(err, op.NotFound) {
					t.Errorf("%s of %s by a %s: %v", spec.Name, ref, role, err)
					return ""
				}
				return strings.ReplaceAll(string(store.Encode(op.AsError(err))), ref, "REF")
			}
			hidden := []string{foreign, "Foreign", op.ShortID(foreign)}
			if spec.Name != op.MessageSend.Name { // a peer can be messaged, and nothing else
				hidden = append(hidden, peer, "Peer", op.ShortID(peer))
			}
			for _, ref := range hidden {
				if compared++; refusal(ref) != refusal(unknown) {
					t.Errorf("%s tells a %s that %s exists", spec.Name, role, ref)
				}
			}
		}
	}
	if compared < 50 {
		t.Errorf("only %d refusals were compared", compared)
	}
}

// inputNaming is a valid input that names a Session, or nil for an operation that names none.
func inputNaming(spec *op.Spec, ref string) op.JSON {
	if spec.Name == op.SessionStart.Name {
		return store.Encode(op.SessionStartInput{Sessions: []op.NewSession{{Prompt: "a", From: ref}}})
	}
	members, names := map[string]op.JSON{}, false
	for _, field := range spec.Fields() {
		switch {
		case field.Name == "session" || field.Name == "approval":
			members[field.Name], names = store.Encode(ref), true
		case field.Name == "labels":
			members[field.Name] = store.Encode([]string{"a=b"})
		case field.Name == "sessions":
			members[field.Name], names = store.Encode([]string{ref}), true
		case field.Name == "url":
			members[field.Name] = store.Encode("https://example.com")
		case field.Required:
			members[field.Name] = store.Encode("a")
		}
	}
	if !names {
		return nil
	}
	return store.Encode(members)
}

func TestEveryOperationHasAHandler(t *testing.T) {
	if missing := newStage(t).registry.Unhandled(); missing != nil {
		t.Errorf("these are declared, and nothing handles them: %v", missing)
	}
}
