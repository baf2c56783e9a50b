package extension

import (
	"encoding/json/v2"
	"slices"

	"github.com/maiaos/maia/core/shape"
	"github.com/maiaos/maia/sdk/op"
)

// Command returns the program and arguments that the operator set. A default in the schema is the package's word, so it never runs.
func (i Instance) Command(setting string) (argv []string, _ error) {
	if !slices.Contains(i.Manifest.CommandSettings, setting) {
		return nil, op.Errorf(op.Denied, "%.80q is not among the command_settings of %s", setting, i.Name).Next("name it in extension.jsonc")
	}
	if json.Unmarshal(i.Config[setting], &argv) != nil || len(argv) == 0 || argv[0] == "" {
		return nil, op.Errorf(op.Denied, "the operator has set no command as %s", setting).
			Next(`run `+"`"+`maia extension configure %s --set '%s=["PROGRAM","ARGUMENT"]'`+"`", i.Name, setting)
	}
	return argv, nil
}

// commandRights shows a command that is already set, since an upgrade may be what makes a setting run.
func (i Instance) commandRights() (rights []op.Detail) {
	if !slices.Contains(i.Operations(), op.CommandRun.Name) {
		return nil
	}
	for _, setting := range i.Manifest.CommandSettings {
		right := "the command that you set as " + setting + ", AS YOU, outside any cell, with input that it chooses"
		if argv, err := i.Command(setting); err == nil {
			quoted, _ := json.Marshal(argv) // it was just decoded
			right += ": " + string(quoted)
		}
		rights = append(rights, op.Detail{Label: "may run", Value: right})
	}
	return rights
}

func checkCommands(m *op.Manifest) error {
	if (len(m.CommandSettings) > 0) != slices.Contains(m.Operations, op.CommandRun.Name) {
		return wrong("command_settings and the operation command.run each need the other")
	}
	config, err := shape.Compile("config", m.Config)
	if err != nil {
		return err
	}
	for _, setting := range m.CommandSettings {
		if key, declared := config.Keys()[setting]; !declared || !isName(setting) || key.Default != nil {
			return wrong("each of command_settings is a key of config with no default, and %.80q is not", setting)
		}
	}
	return nil
}
