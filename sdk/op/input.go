package op

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Source says where the command line takes a field from. It is the field's `cli` tag.
type Source string

const (
	// FromFlag is --name, with dashes for underscores.
	FromFlag Source = ""
	// FromArg is the next positional argument.
	FromArg Source = "arg"
	// FromText is the remaining arguments joined, or else standard input.
	FromText Source = "text"
	// FromRest is the remaining arguments, as a list.
	FromRest Source = "rest"
	// FromArgs is the remaining arguments, as a list of names.
	FromArgs Source = "args"
	// FromFiles is a repeated flag that names files. Each is uploaded, and the field takes their digests.
	FromFiles Source = "files"
	// FromSecret is standard input, asked for with --name-stdin.
	FromSecret Source = "secret"
	// FromFolder is a flag that defaults to the current folder.
	FromFolder Source = "folder"
	// FromFolderArg is a positional argument that defaults to the current folder.
	FromFolderArg Source = "folder-arg"
	// FromNowhere is a field that the command fills in itself.
	FromNowhere Source = "none"
	// FromShell is the caller's environment: see Surroundings.
	FromShell Source = "shell"
)

// Field is one member of an operation's input.
type Field struct {
	Name     string // in JSON
	Help     string
	Required bool
	Source   Source
	Type     reflect.Type
	Index    []int
	Values   []string // the choices, for an Enum
}

// Enum is a string type with a fixed set of values.
type Enum interface{ Values() []string }

var fieldsByType sync.Map

// Fields lists the members of the operation's input, in the order of their declaration.
func (s *Spec) Fields() []Field { return fieldsOf(s.In) }

func fieldsOf(t reflect.Type) []Field {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]Field)
	}
	var fields []Field
	for _, member := range reflect.VisibleFields(t) {
		if member.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		field := Field{
			Name: name, Help: member.Tag.Get("jsonschema"), Required: options == "",
			Source: Source(member.Tag.Get("cli")), Type: member.Type, Index: member.Index,
		}
		if enum, ok := reflect.TypeAssert[Enum](reflect.Zero(member.Type)); ok {
			field.Values = enum.Values()
		}
		fields = append(fields, field)
	}
	fieldsByType.Store(t, fields)
	return fields
}

// Validate checks an input of type s.In, first against its tags and then by its own rules.
func (s *Spec) Validate(input reflect.Value) error {
	for _, field := range s.Fields() {
		if problem := field.check(input.FieldByIndex(field.Index)); problem != nil {
			return problem.Next("for example: %s", s.Example)
		}
	}
	if custom, ok := reflect.TypeAssert[interface{ validate() error }](input); ok {
		return custom.validate()
	}
	return nil
}

// ValidateFields checks a struct that is not an operation's whole input against its tags.
func ValidateFields[T any](part T) error {
	for _, field := range fieldsOf(reflect.TypeFor[T]()) {
		if problem := field.check(reflect.ValueOf(part).FieldByIndex(field.Index)); problem != nil {
			return problem.Next("correct the value")
		}
	}
	return nil
}

func (f Field) check(value reflect.Value) *Error {
	switch {
	case value.IsZero() && f.Required:
		return Errorf(Invalid, "the %s is missing or empty", f.Name)
	case value.IsZero():
		return nil
	case value.CanInt() && value.Int() < 0:
		return Errorf(Invalid, "%s cannot be negative", f.Name)
	case value.Type() == reflect.TypeFor[[]string]():
		for i := range value.Len() {
			if problem := (Field{Name: f.Name}).check(value.Index(i)); problem != nil {
				return problem
			}
		}
		return nil
	case value.Kind() != reflect.String:
		return nil
	case !utf8.ValidString(value.String()) || strings.ContainsRune(value.String(), 0):
		return Errorf(Invalid, "the %s is not UTF-8 text", f.Name)
	case f.Values != nil && !slices.Contains(f.Values, value.String()):
		return Errorf(Invalid, "%s cannot be %.40q; it is one of %s", f.Name, value.String(), strings.Join(f.Values, ", "))
	}
	return nil
}

func (p Paging) validate() error {
	if p.Limit > MaxPageSize {
		return Errorf(TooLarge, "a page holds at most %d items", MaxPageSize).Next("ask for fewer, and go on with --cursor")
	}
	return nil
}

// ValidatePrompt refuses a prompt that is blank or past the limit.
func ValidatePrompt(prompt string) error {
	if len(prompt) > MaxPromptBytes {
		return Errorf(TooLarge, "the prompt is over the limit of 1 MiB").
			Next("put the long part in a file in the repository, and name that file in the prompt")
	}
	if strings.TrimSpace(prompt) == "" {
		return Errorf(Invalid, "the prompt is empty").Next(`say what to do: maia run "fix the failing test"`)
	}
	return nil
}

func validateOptionalPrompt(prompt string) error {
	if prompt == "" {
		return nil
	}
	return ValidatePrompt(prompt)
}

// validateLine refuses what would not fit on one line of a table.
func validateLine(what, text string) error {
	blank := text != "" && strings.TrimSpace(text) == ""
	if blank || utf8.RuneCountInString(text) > MaxTitleRunes || strings.ContainsFunc(text, unicode.IsControl) {
		return Errorf(Invalid, "the %s must be one line of 1 to %d characters", what, MaxTitleRunes).Next("give another %s", what)
	}
	return nil
}

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,63}$`) })

// ValidateName refuses what cannot be the name of a Project, a Workspace or a Connection.
func ValidateName(name string) error {
	if name != "" && !namePattern().MatchString(name) {
		return Errorf(Invalid, "%.80q cannot be a name", name).Next("use up to 64 letters, digits, dots, dashes and underscores")
	}
	return nil
}
