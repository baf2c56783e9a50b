package cli

import (
	stdjson "encoding/json"
	"regexp"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/tools"
)

func listTools(t *testing.T, role op.Role) []*mcp.Tool {
	server, err := tools.NewServer(tools.Config{Role: role})
	if err != nil {
		t.Fatal(err)
	}
	near, far := mcp.NewInMemoryTransports()
	go func() { _ = server.Run(t.Context(), far) }()
	connection, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	listed, err := connection.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return listed.Tools
}

func TestToolListsAreSmallAndWellFormed(t *testing.T) {
	for role, most := range map[op.Role]int{op.Coordinator: 12_000, op.Orchestrator: 14_000, op.Worker: 4_000} {
		listed := listTools(t, role)
		encoded, err := stdjson.Marshal(listed)
		if t.Logf("a %s has %d tools in %d bytes", role, len(listed), len(encoded)); err != nil || len(encoded) > most || len(listed) != len(tools.Offered(role)) {
			t.Errorf("want at most %d bytes, and one tool for each operation (%v)", most, err)
		}
		for _, tool := range listed {
			reads := regexp.MustCompile(`^(list|read|await)_`).MatchString(tool.Name) && tool.Name != op.MessageClaim.Tool
			verbFirst := regexp.MustCompile(`^(answer|await|cancel|list|merge|propose|read|release|report|retry|send|start|stop|take)_[a-z]+$`).MatchString(tool.Name)
			if !verbFirst || tool.OutputSchema == nil || tool.Annotations.ReadOnlyHint != reads || reads != (tool.Annotations.DestructiveHint == nil) {
				t.Errorf("%s: %+v", tool.Name, tool.Annotations)
			}
		}
	}
}

func TestTheGuideNamesOnlyWhatExists(t *testing.T) {
	commands, named := Commands(), 0
	for _, role := range []op.Role{op.Coordinator, op.Orchestrator, op.Worker} {
		for _, name := range regexp.MustCompile(`[a-z]+_[a-z_]+`).FindAllString(tools.Guide(role), -1) {
			if named++; !slices.ContainsFunc(tools.Offered(role), func(spec *op.Spec) bool { return spec.Tool == name }) {
				t.Errorf("a %s has no tool %s", role, name)
			}
		}
		for _, words := range regexp.MustCompile("`maia (\\w+) (\\w+)(?: --([\\w-]+) (\\w+))?`").FindAllStringSubmatch(tools.Guide(role), -1) {
			c := find(commands, words[1]+"."+words[2])
			if named++; c == nil || words[3] != "" && !slices.ContainsFunc(c.Flags(), func(f Flag) bool { return f.Name == words[3] && slices.Contains(f.Choices, words[4]) }) {
				t.Errorf("there is no command %s", words[0])
			}
		}
	}
	if named < 20 {
		t.Errorf("only %d names were found", named)
	}
}
