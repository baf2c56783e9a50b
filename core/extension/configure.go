package extension

import (
	"cmp"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/maiaos/maia/core/shape"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const maxConfigBytes = 64 << 10

// Settings returns the configuration that the extension gets, or says what it still lacks. Keys that this package
// does not declare are kept, for a rollback, and not passed on.
func (i Instance) Settings() (op.JSON, error) {
	wanted, err := shape.Compile("config", i.Manifest.Config)
	if err != nil {
		return nil, err
	}
	lacks := func(what, flags string) error {
		return op.Errorf(op.Unavailable, "the extension %s needs %s", i.Name, what).Next("run `maia extension configure %s %s`", i.Name, flags)
	}
	keys, config := wanted.Keys(), i.declared(wanted)
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if config[name] == nil && keys[name].Required {
			return nil, lacks("the setting "+name, "--set "+name+"=VALUE")
		}
	}
	document := store.Encode(config)
	if err := wanted.Check(document); err != nil {
		return nil, lacks("a configuration that fits its schema: "+err.Error(), "--set KEY=VALUE")
	}
	for _, name := range slices.Sorted(maps.Keys(i.Manifest.Secrets)) {
		if i.Secrets[name] == "" && !i.Manifest.Secrets[name].Optional {
			return nil, lacks("the secret "+name, "--secret "+name)
		}
	}
	if name := i.awaitedTLSSecret(); name != "" {
		return nil, lacks("TLS to listen on "+i.Listen+", and so the secret "+name, "--secret "+name)
	}
	return document, nil
}

// declared is the part of the configuration that the schema knows, with its defaults.
func (i Instance) declared(wanted shape.Shape) map[string]op.JSON {
	keys, config := wanted.Keys(), map[string]op.JSON{}
	for name, key := range keys {
		if key.Default != nil {
			config[name] = key.Default
		}
	}
	for name, value := range i.Config {
		if i.takes(keys, name) {
			config[name] = value
		}
	}
	return config
}

// takes is true of any key under a schema that names none.
func (i Instance) takes(keys map[string]shape.Key, name string) bool {
	_, known := keys[name]
	return known || len(keys) == 0 && i.Manifest.Config != nil
}

// Configure applies an input whose secret is already in the store, under the name saved.
func (i *Instance) Configure(in op.ExtensionConfigureInput, saved string) error {
	if in.PollSeconds > 0 && i.Interval() == 0 {
		return op.Errorf(op.Invalid, "%s does not poll", i.Name).Next("leave out --poll-seconds")
	}
	i.PollSeconds = cmp.Or(in.PollSeconds, i.PollSeconds)
	if in.Secret != "" {
		if err := i.setSecret(in.Secret, in.Value, saved); err != nil {
			return err
		}
	}
	for _, name := range in.Unset {
		if i.Config[name] == nil && i.Secrets[name] == "" {
			return op.Errorf(op.NotFound, "%s has no setting or secret %.80q", i.Name, name).Next("see `maia extension show %s`", i.Name)
		}
		delete(i.Config, name)
		delete(i.Secrets, name)
	}
	if in.Config != nil || in.Set != nil {
		if err := i.set(in.ExtensionSettings); err != nil {
			return err
		}
	}
	return i.noteOrigins(in)
}

// noteOrigins follows the host_settings. A secret's is kept from when it was given, since its value is not here.
func (i *Instance) noteOrigins(in op.ExtensionConfigureInput) error {
	origins := map[string]string{}
	for _, name := range i.Manifest.HostSettings {
		address := text(i.Config[name])
		if name == in.Secret {
			address = in.Value
		} else if i.Secrets[name] != "" {
			address = i.Configured[name]
		}
		if address == "" {
			continue
		}
		origin, err := op.Origin(address)
		if _, unsafe := op.GatewayURL(origin); err != nil || unsafe != nil {
			return op.Errorf(op.Invalid, "%s must be an https URL, or an http one on loopback", name).Next("write it in full, as in https://example.com/path")
		}
		origins[name] = origin
	}
	i.Configured = origins
	return nil
}

func (i *Instance) setSecret(name, value, saved string) error {
	spec, declared := i.Manifest.Secrets[name]
	switch {
	case !declared: // the name is not repeated, since it may be the secret itself
		return op.Errorf(op.Invalid, "%s declares no secret of that name", i.Name).Next("its secrets: %s", listed(i.Manifest.Secrets))
	case value == "":
		return op.Errorf(op.Invalid, "the secret %s has no value", name).Next("to remove it, use --unset %s", name)
	case spec.Use == op.Injected && strings.ContainsFunc(value, unicode.IsControl):
		return op.Errorf(op.Invalid, "the secret %s goes in a header, so it must be one line", name).Next("pipe in the secret alone")
	}
	if i.Secrets == nil {
		i.Secrets = map[string]string{}
	}
	i.Secrets[name] = saved
	return nil
}

func (i *Instance) set(in op.ExtensionSettings) error {
	wanted, err := shape.Compile("config", i.Manifest.Config)
	if err != nil {
		return err
	}
	keys, changes := wanted.Keys(), map[string]op.JSON{}
	if in.Config != nil && (in.Config.Kind() != '{' || json.Unmarshal(in.Config, &changes) != nil) {
		return op.Errorf(op.Invalid, "a configuration is a JSON object").Next("put it between { and }")
	}
	for _, setting := range in.Set {
		name, value, assigned := strings.Cut(setting, "=")
		if !assigned {
			return op.Errorf(op.Invalid, "each setting is KEY=VALUE").Next("its keys: %s", listed(keys))
		}
		if changes[name] = op.JSON(value); keys[name].Text || !changes[name].IsValid() || op.NestsTooDeep(changes[name]) {
			changes[name] = store.Encode(value)
		}
	}
	for name := range changes {
		if _, secret := i.Manifest.Secrets[name]; secret && !i.takes(keys, name) {
			return op.Errorf(op.Invalid, "%s is a secret, which never comes from an argument", name).Next("pipe it into --secret %s", name)
		} else if !i.takes(keys, name) {
			return op.Errorf(op.Invalid, "%s has no setting %.80q", i.Name, name).Next("its keys: %s", listed(keys))
		}
	}
	if in.Config != nil || i.Config == nil {
		i.Config = map[string]op.JSON{}
	}
	maps.Copy(i.Config, changes)
	if len(store.Encode(i.Config)) > maxConfigBytes {
		return op.Errorf(op.TooLarge, "the configuration is over the limit of 64 KiB").Next("set less")
	}
	if err := wanted.Partial().Check(store.Encode(i.declared(wanted))); err != nil {
		return op.Errorf(op.Invalid, "the configuration does not fit the schema of %s: %v", i.Name, err).Next(`correct the value; write a list or an object as JSON, as in --set 'KEY=["a"]'`)
	}
	return nil
}

func listed[V any](named map[string]V) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(named)), ", "), "none")
}
