package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"os"
	"path/filepath"
	"reflect"

	"github.com/maiaos/maia/cmd/maia/internal/cli"
	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/host/node"
	"github.com/maiaos/maia/host/operations"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/host/workbench"
	"github.com/maiaos/maia/sdk/schema"
)

func writeSchemas(docs string) error {
	folder := filepath.Join(docs, "schemas")
	for name, t := range map[string]reflect.Type{
		"settings.json":  reflect.TypeFor[node.Settings](),
		"project.json":   reflect.TypeFor[projectconfig.Config](),
		"extension.json": reflect.TypeFor[bundle.Recipe](),
		"fixture.json":   reflect.TypeFor[workbench.Fixture](),
		"agent.json":     reflect.TypeFor[cli.AgentFile](),
		"routine.json":   reflect.TypeFor[operations.RoutineFile](),
		"plan.json":      reflect.TypeFor[cli.PlanFile](),
		"inventory.json": reflect.TypeFor[projectconfig.Inventory](),
	} {
		described, err := schema.Input(t)
		if err != nil {
			return err
		}
		text, err := json.Marshal(described, jsontext.WithIndent("  "))
		if err := errors.Join(err, os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, name), append(text, '\n'), 0o644)); err != nil {
			return err
		}
	}
	return nil
}
