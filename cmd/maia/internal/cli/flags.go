package cli

import (
	"reflect"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// Flag is one option of a command.
type Flag struct {
	Name, Short string
	Value       string // what its value is called; empty for a switch
	Help        string
	Choices     []string
	Required    bool
	Repeats     bool
}

// Label is the flag as it is typed.
func (f Flag) Label() string { return strings.TrimSpace("--" + f.Name + " " + f.Value) }

// GlobalFlags work on every command, before or after its name.
func GlobalFlags() []Flag {
	return []Flag{
		{Name: "json", Help: "print the result, or the error, as JSON"},
		{Name: "yes", Short: "y", Help: "confirm without asking"},
		{Name: "node", Value: "NAME", Help: "run it on a registered Node, over SSH"},
		{Name: "schema", Help: "print the JSON Schemas of the input and the result"},
		{Name: "help", Short: "h", Help: "show how to use the command"},
	}
}

// WriteFlags belong to every command that changes something.
func WriteFlags() []Flag {
	return []Flag{{Name: "command-id", Value: "ID", Help: "make a retry safe: the same ID returns the first result"}}
}

// ConfirmFlags belong to every consequential command.
func ConfirmFlags() []Flag {
	return []Flag{
		{Name: "dry-run", Help: "show the preview, and change nothing"},
		{Name: "confirm-stdin", Help: "confirm with the output of --dry-run --json, read from standard input"},
	}
}

// Flags lists all of the command's flags but the global ones.
func (c *Command) Flags() []Flag {
	flags := c.OwnFlags()
	if c.Writes() {
		flags = append(flags, WriteFlags()...)
	}
	if c.Risk == op.Consequential {
		flags = append(flags, ConfirmFlags()...)
	}
	return flags
}

// OwnFlags lists the flags that come from the command's input, and --all-nodes.
func (c *Command) OwnFlags() []Flag {
	var flags []Flag
	for _, field := range c.Fields() {
		flag := Flag{Name: flagName(field), Value: valueName(field), Help: fieldHelp(field), Choices: field.Values, Repeats: isList(field)}
		switch field.Source {
		case op.FromFlag:
			flag.Required = field.Required
		case op.FromSecret:
			flag.Value, flag.Help = "", "read "+field.Help+" from standard input"
		case op.FromFiles:
			flag.Value, flag.Help = "FILE", "an image to show the model; repeat it for more"
		case op.FromFolder:
		default:
			continue
		}
		flags = append(flags, flag)
	}
	if c.mergesNodes() {
		flags = append(flags, Flag{Name: "all-nodes", Help: "merge this machine's Node with every registered one"})
	}
	return flags
}

// Arguments describes the command's positional arguments, in the order that they are given.
func (c *Command) Arguments() []op.Detail {
	var arguments []op.Detail
	for _, field := range c.positionals() {
		arguments = append(arguments, op.Detail{Label: strings.ToUpper(field.Name), Value: fieldHelp(field)})
	}
	return arguments
}

func (c *Command) positionals() []op.Field {
	var words, text []op.Field
	for _, field := range c.Fields() {
		switch field.Source {
		case op.FromArg, op.FromFolderArg:
			words = append(words, field)
		case op.FromText, op.FromRest, op.FromArgs:
			text = append(text, field)
		}
	}
	return slices.Concat(words, text)
}

// Usage is the shape of the command line.
func (c *Command) Usage() string {
	parts := []string{"maia", c.Words()}
	for _, field := range c.positionals() {
		name := strings.ToUpper(field.Name)
		if !field.Required || field.Source == op.FromFolderArg {
			name = "[" + name + "]"
		}
		parts = append(parts, name)
	}
	for _, flag := range c.OwnFlags() {
		if flag.Required {
			parts = append(parts, flag.Label())
		}
	}
	return strings.Join(parts, " ")
}

func flagName(field op.Field) string {
	name := strings.ReplaceAll(field.Name, "_", "-")
	if field.Source == op.FromSecret {
		return name + "-stdin"
	}
	return name
}

func isList(field op.Field) bool { return field.Type == reflect.TypeFor[[]string]() }

func valueName(field op.Field) string {
	switch field.Type.Kind() {
	case reflect.Bool:
		return ""
	case reflect.String:
		if last := field.Name[strings.LastIndexByte(field.Name, '_')+1:]; last != "up" && last != "of" {
			return strings.ToUpper(last)
		}
		return "VALUE"
	case reflect.Float64:
		return "AMOUNT"
	case reflect.Int, reflect.Int64:
		return "N"
	}
	if field.Type == reflect.TypeFor[*int]() {
		return "N"
	}
	if isList(field) {
		return "VALUE"
	}
	return "JSON"
}

func fieldHelp(field op.Field) string {
	help := field.Help
	if namesFolder(field) { // the command line makes a path absolute
		help = strings.NewReplacer(", as an absolute path", "", "an absolute path", "a path", "the absolute path", "the path").Replace(help)
	}
	switch {
	case field.Values != nil:
		help += ": " + strings.Join(field.Values, ", ")
	case field.Source == op.FromFolder || field.Source == op.FromFolderArg:
		help += " (default: the current folder)"
	case field.Source == op.FromText:
		help += "; - reads standard input"
	}
	return help
}
