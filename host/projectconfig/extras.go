package projectconfig

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/tools"
)

// LeftOff lists what an agent would have by itself in this checkout, and is not given by the configuration.
// login is the agent's own folder.
func (c Config) LeftOff(manifest executor.Manifest, checkout, login string) (off []string) {
	for _, extra := range manifest.Extras {
		folder := checkout
		if extra.InLogin {
			folder = login
		}
		files, _ := fs.Glob(os.DirFS(folder), extra.Glob) // a bad pattern, or no folder, matches nothing
		for _, file := range files {
			if skill := path.Base(path.Dir(file)); extra.Skill && !slices.ContainsFunc(c.Skills, func(s string) bool { return path.Base(s) == skill }) {
				off = append(off, "Skill "+skill)
			}
			for _, name := range serverNames(folder, file, extra.Table) {
				if _, given := c.MCPServers[name]; !given && name != tools.ServerName {
					off = append(off, "MCP server "+name)
				}
			}
		}
	}
	slices.Sort(off)
	if !c.WebSearch && slices.Contains(manifest.Capabilities, op.CanSearchWeb) {
		off = append(off, "web search")
	}
	return slices.Compact(off)
}

func serverNames(folder, file, table string) (names []string) {
	if table == "" {
		return nil
	}
	text, _ := ReadWithin(folder, file, maxBytes) // this is only a notice, so a file that cannot be read names none
	if !strings.HasSuffix(file, ".toml") {
		for _, name := range gjson.GetBytes(text, gjson.Escape(table)+".@keys").Array() {
			names = append(names, name.Str)
		}
		return slices.DeleteFunc(names, func(name string) bool { return name == "" })
	}
	for _, header := range regexp.MustCompile(`(?m)^\s*\[`+regexp.QuoteMeta(table)+`\."?([\w-]+)`).FindAllSubmatch(text, -1) {
		names = append(names, string(header[1]))
	}
	return names
}

// SkillIndex tells the model which Skills it has. Listing them works for every agent, and runs none of their hooks.
func (c Config) SkillIndex(worktree string) string {
	if len(c.Skills) == 0 {
		return ""
	}
	index := []string{"\n\nYou have these Skills. When one fits the task, read its file and follow it."}
	for _, skill := range c.Skills {
		folder, name := worktree, path.Join(skill, "SKILL.md")
		if isAnchored(skill) {
			folder, name = Expand(skill, worktree), "SKILL.md"
		}
		text, _ := ReadWithin(folder, name, 4<<10) // one that is missing is listed with no description
		index = append(index, path.Join(folder, name)+": "+description(string(text)))
	}
	return strings.Join(index, "\n- ")
}

// description reads that key of a Skill's front matter, with the indented lines that continue it.
func description(text string) string {
	value := regexp.MustCompile(`(?m)^description:[ \t]*(?:[>|][+-]?)?(.*(?:\n[ \t].*)*)`).FindStringSubmatch(text)
	if value == nil {
		return ""
	}
	return strings.Join(strings.Fields(value[1]), " ")
}
