package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Justification is the reason that an escalate step gives.
const Justification = "The script needs it"

// command is the step as a shell command, for an agent that has no tool for it.
func (s step) command() string {
	path := shellWord(s.target)
	switch s.verb {
	case read:
		return "cat " + path
	case search:
		return "grep -rn -e " + shellWord(s.text) + " " + path
	case write:
		return `printf '%s\n' ` + shellWord(s.text) + " > " + path
	case edit:
		return fmt.Sprintf(`edited=$(awk -v old=%s -v new=%s '{print ($0 == old ? new : $0)}' %s) && printf '%%s\n' "$edited" > %[3]s`,
			shellWord(s.replaced), shellWord(s.text), path)
	default:
		return s.text
	}
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// questions is the input of a question tool. Agents differ in one field.
func (s step) questions(ownField string) string {
	var options []string
	for _, option := range s.options {
		options = append(options, fmt.Sprintf(`{"label":%s,"description":%[1]s}`, quote(option)))
	}
	return fmt.Sprintf(`{"questions":[{%s,"header":"Question","question":%s,"options":[%s]}]}`, ownField, quote(s.text), strings.Join(options, ","))
}

func (s step) mcpName() string { return "mcp__" + s.server + "__" + s.target }

// offered are the tools of a Messages request.
type offered []gjson.Result

// find returns the first tool with one of these names, in any case.
func (o offered) find(names ...string) (tool gjson.Result) {
	for _, tool := range o {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, tool.Get("name").Str) }) {
			return tool
		}
	}
	return tool
}

// argument renders a value under the first of these names that the tool takes, or else under the last.
func argument(tool gjson.Result, value string, names ...string) string {
	name := names[len(names)-1]
	if at := slices.IndexFunc(names, func(name string) bool { return takes(tool, name) }); at >= 0 {
		name = names[at]
	}
	return quote(name) + ":" + quote(value)
}

func takes(tool gjson.Result, name string) bool {
	return tool.Get("input_schema.properties." + name).Exists()
}

// toolFor picks the tool and the arguments that carry out a step.
func (o offered) toolFor(s step) (name, input string) {
	switch s.verb {
	case call:
		return s.target, s.text
	case ask:
		return nameOr(o.find("question"), "AskUserQuestion"), s.questions(`"multiSelect":false`)
	case mcp:
		return nameOr(o.find(s.server+"_"+s.target), s.mcpName()), s.text
	case read, write, edit, search:
		if tool := o.find(strings.Replace(string(s.verb), string(search), "grep", 1)); tool.Exists() {
			return tool.Get("name").Str, object(fileArguments(tool, s))
		}
	}
	shell := o.find("bash")
	fields := []string{argument(shell, s.command(), "command")}
	if takes(shell, "description") {
		fields = append(fields, argument(shell, Justification, "description"))
	}
	if s.verb == escalate && takes(shell, "dangerouslyDisableSandbox") {
		fields = append(fields, `"dangerouslyDisableSandbox":true`)
	}
	return nameOr(shell, "bash"), object(fields)
}

func fileArguments(tool gjson.Result, s step) []string {
	fields := []string{argument(tool, s.target, "file_path", "filePath", "path")}
	switch s.verb {
	case write:
		fields = append(fields, argument(tool, s.text+"\n", "content"))
	case search:
		fields = append(fields, argument(tool, s.text, "pattern"))
		if takes(tool, "output_mode") {
			fields = append(fields, `"output_mode":"content"`)
		}
	case edit:
		change := argument(tool, s.replaced, "old_string", "oldString", "oldText") + "," + argument(tool, s.text, "new_string", "newString", "newText")
		if takes(tool, "edits") {
			change = `"edits":[{` + change + `}]`
		}
		fields = append(fields, change)
	}
	return fields
}

func object(fields []string) string { return "{" + strings.Join(fields, ",") + "}" }

func nameOr(tool gjson.Result, otherwise string) string {
	if tool.Exists() {
		return tool.Get("name").Str
	}
	return otherwise
}
