package cli

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v3"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/sdk/op"
)

// unsetField lists what a revision removes. On the wire an empty field is an absent one, so each flag before it that
// is given empty joins the list.
const unsetField = "unset"

// bind fills a command's input from its flags, its arguments and standard input, and validates it.
func (inv *invocation) bind(ctx context.Context, c *Command, parsed *urfave.Command) (reflect.Value, error) {
	input := reflect.New(c.In).Elem()
	arguments, rest, err := c.assign(parsed.Args().Slice())
	if err != nil {
		return input, err
	}
	var emptied []string
	for _, field := range c.Fields() {
		if isList(field) {
			list, err := inv.fieldList(ctx, field, parsed, rest)
			if err != nil {
				return input, err
			} else if field.Name == unsetField {
				list = append(list, emptied...)
			}
			if len(list) > 0 {
				input.FieldByIndex(field.Index).Set(reflect.ValueOf(list))
			}
			continue
		}
		text, err := inv.fieldText(c, field, parsed, arguments)
		if err == nil && text != "" {
			err = setField(c, field, input.FieldByIndex(field.Index), text)
		}
		if err != nil {
			return input, err
		} else if field.Source == op.FromFlag && parsed.IsSet(flagName(field)) && input.FieldByIndex(field.Index).IsZero() {
			emptied = append(emptied, field.Name)
		}
	}
	return input, c.Validate(input)
}

// assign gives each positional field its argument. A field that got none has no entry.
func (c *Command) assign(args []string) (arguments map[string]string, rest []string, err error) {
	arguments = map[string]string{}
	for _, field := range c.positionals() {
		switch {
		case field.Source == op.FromRest || field.Source == op.FromArgs:
			rest, args = args, nil
		case len(args) > 0 && field.Source == op.FromText:
			arguments[field.Name], args = strings.Join(args, " "), nil
		case len(args) > 0:
			arguments[field.Name], args = args[0], args[1:]
		case field.Required && field.Source == op.FromArg:
			return nil, nil, c.missing(strings.ToUpper(field.Name))
		}
	}
	if len(args) == 0 {
		return arguments, rest, nil
	}
	if slices.ContainsFunc(c.Fields(), func(field op.Field) bool { return field.Source == op.FromSecret || field.Name == "secret" }) {
		return nil, nil, c.misused("too many arguments; a secret comes from standard input, never from an argument")
	}
	return nil, nil, c.misused("unexpected argument %.60q", args[0])
}

func (inv *invocation) fieldList(ctx context.Context, field op.Field, parsed *urfave.Command, rest []string) ([]string, error) {
	switch field.Source {
	case op.FromShell:
		return inv.surroundings().Shell, nil
	case op.FromArgs:
		var items []string
		for _, ref := range itemRefs(field, rest) {
			own, err := inv.target().Own(ref)
			if err != nil {
				return nil, err
			}
			items = append(items, own)
		}
		return items, nil
	case op.FromRest:
		if len(rest) == 0 {
			return nil, nil
		}
		if !slices.Contains(os.Args, "--") { // a key that was typed here by mistake must not be stored as a command
			return nil, op.Errorf(op.BadUsage, "too many arguments; a secret comes from standard input, never from an argument").
				Next("put a program and its arguments after --")
		}
		var err error
		if strings.Contains(rest[0], "/") && inv.node.remote == nil {
			rest[0], err = filepath.Abs(rest[0])
		}
		return rest, err
	case op.FromFiles:
		return inv.uploadAll(ctx, parsed.StringSlice(flagName(field)))
	}
	return parsed.StringSlice(flagName(field)), nil
}

func (inv *invocation) fieldText(c *Command, field op.Field, parsed *urfave.Command, arguments map[string]string) (string, error) {
	text, given := arguments[field.Name]
	switch name := flagName(field); field.Source {
	case op.FromSecret:
		if parsed.Bool(name) {
			return inv.readSecret(field.Name, "--"+name)
		}
	case op.FromText:
		if !given && field.Required && inv.stdin.terminal {
			return "", c.missing(strings.ToUpper(field.Name))
		}
		if text == "-" || !given && field.Required {
			return inv.readField(field.Name)
		}
		if given && text == "" && field.Name == promptField { // on the wire it would pass for no prompt at all
			return "", op.ValidatePrompt(text)
		}
	case op.FromFlag, op.FromFolder:
		if field.Source == op.FromFlag && field.Required && !parsed.IsSet(name) {
			return "", c.missing("--" + name)
		}
		if field.Type.Kind() == reflect.Bool {
			return strconv.FormatBool(parsed.Bool(name)), nil
		}
		text = parsed.String(name)
	}
	text, err := inv.target().Own(fleet.Ref{Field: field.Name, Value: text})
	switch {
	case err != nil || !namesFolder(field):
		return text, err
	case inv.node.remote != nil:
		return text, checkRemoteFolder(field, text, inv.node.remote.Name)
	}
	return folder(field, text)
}

// checkRemoteFolder refuses whatever depends on the current folder, which another machine does not have.
func checkRemoteFolder(field op.Field, text, node string) error {
	if text == "" && !field.Required || filepath.IsAbs(text) || text != "" && !isPath(field, text) {
		return nil
	}
	refusal := op.Errorf(op.BadUsage, "the current folder is on this machine, and the Node %s is not", node)
	if field.Name == "path" {
		return refusal.Next("give an absolute path on %s", node)
	} else if field.Source == op.FromFolderArg {
		return refusal.Next("give an absolute path on %s, or a name from `maia project list`", node)
	}
	return refusal.Next("give --project, with an absolute path on %s or a name from `maia project list`", node)
}

func isPath(field op.Field, text string) bool {
	return field.Name == "path" || text == "." || text == ".." || strings.Contains(text, "/")
}

// namesFolder reports whether a field can hold a path, which the Node needs in absolute form.
func namesFolder(field op.Field) bool {
	return field.Source == op.FromFolder || field.Source == op.FromFolderArg || field.Name == "project" || field.Name == "path"
}

func folder(field op.Field, text string) (string, error) {
	if field.Source == op.FromFolder || field.Source == op.FromFolderArg {
		text = cmp.Or(text, ".")
	}
	if text == "" || !isPath(field, text) {
		return text, nil
	}
	path, err := filepath.Abs(text)
	if err != nil {
		return "", op.Errorf(op.Invalid, "the current folder cannot be read: %v", err).Next("change to a folder that exists")
	}
	return path, nil
}

func setField(c *Command, field op.Field, value reflect.Value, text string) error {
	if value.Kind() == reflect.String {
		value.SetString(text)
		return nil
	}
	if document, ok := reflect.TypeAssert[*op.JSON](value.Addr()); ok && field.Source == op.FromText {
		return decodeData(text, document)
	}
	if json.Unmarshal([]byte(text), value.Addr().Interface(), json.RejectUnknownMembers(true)) == nil {
		return nil
	}
	wanted := "JSON that fits --schema"
	if valueName(field) == "N" {
		wanted = "a whole number"
	} else if value.CanFloat() {
		wanted = "a number, such as 2.5"
	}
	return c.misused("--%s takes %s, not %.40q", flagName(field), wanted, text)
}
