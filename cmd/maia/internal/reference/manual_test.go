package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/maiaos/maia/cmd/maia/internal/cli"
)

const root = "../../../.."

var (
	codeBlock = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpan  = regexp.MustCompile("`[^`]+`")
	program   = regexp.MustCompile("(?:^|[\\s`'(/])maia ")
	quoted    = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	lineEnd   = regexp.MustCompile("(?:[|;#`')]| -- ).*")
	// A scenario runs a command in a step that wants no refusal, or in a call from Go or JavaScript.
	step    = regexp.MustCompile(`(?m)^(?:\[\S+\] )*(?:(?:exec|exits 7[06]|terminal) .*|! exec .*&\w*&$)`)
	call    = regexp.MustCompile(`(?:\b[mM]aia\(|["'.]maia["']?\)?, )(.*)`)
	literal = regexp.MustCompile(`["']([^"' ]*)["']`)
	// wrappers are the scenarios' own commands that run one of Maia's.
	wrappers = strings.NewReplacer("\ndevelop ", "\nexec maia extension dev ", "\nenrol ", "\nexec maia peer add ")
)

// files reads what the patterns match, by path from the module's root.
func files(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[strings.TrimPrefix(path, root+"/")] = string(text)
		}
	}
	return texts
}

// use is one command line: its command, or else the words that name none, and its flags.
type use struct {
	command *cli.Command
	words   string
	flags   []string
}

var commands = cli.Commands()

// uses finds the command lines in shell text.
func uses(text string) (found []use) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", "")) {
		for _, rest := range program.Split(line, -1)[1:] {
			var u use
			fields := strings.Fields(lineEnd.ReplaceAllString(quoted.ReplaceAllString(rest, "_"), ""))
			for i, field := range fields {
				if name, isFlag := strings.CutPrefix(field, "--"); isFlag {
					u.flags = append(u.flags, strings.Split(name, "=")[0])
				} else if u.command == nil && (i == 0 || fields[i-1] != "--node") {
					u.words = strings.TrimSpace(u.words + " " + field)
					if i := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.Words() == u.words }); i >= 0 {
						u.command = commands[i]
					}
				}
			}
			found = append(found, u)
		}
	}
	return found
}

func isNoun(word string) bool {
	return slices.ContainsFunc(commands, func(c *cli.Command) bool { return strings.HasPrefix(c.Name, word+".") })
}

func has(flags []cli.Flag, name string) bool {
	return slices.ContainsFunc(flags, func(flag cli.Flag) bool { return flag.Name == name })
}

// isFlag tells Maia's flags from other programs'.
func isFlag(name string) bool {
	return slices.ContainsFunc(commands, func(c *cli.Command) bool { return has(c.Flags(), name) })
}

// scenarioUses holds "session diff" and "session diff --turn" if a scenario runs that, and "--turn" too.
func scenarioUses(t *testing.T) map[string]bool {
	// The tutorial's scenario runs the page itself.
	lines := codeBlock.FindAllString(files(t, "docs/tutorial.md")["docs/tutorial.md"], -1)
	for _, text := range files(t, "testdata/*/*.txtar", "testdata/*/*.mjs", "internal/scenario/*.go") {
		lines = append(lines, step.FindAllString(wrappers.Replace(text), -1)...)
		for _, arguments := range call.FindAllStringSubmatch(text, -1) {
			line := "maia"
			for _, word := range literal.FindAllStringSubmatch(arguments[1], -1) {
				line += " " + word[1]
			}
			lines = append(lines, line)
		}
	}
	ran := map[string]bool{}
	for _, u := range uses(strings.Join(lines, "\n")) {
		if u.command == nil || slices.Contains(u.flags, "help") {
			continue
		} else if slices.Contains(u.flags, "schema") { // which does not run the command
			ran[u.words+" --schema"], ran["--schema"] = true, true
			continue
		}
		ran[u.words] = true
		for _, flag := range u.flags {
			ran[u.words+" --"+flag], ran["--"+flag] = true, true
		}
	}
	return ran
}

// A command that any page shows is run, and so is each flag that the page gives it. A flag of every command may be run with any.
func TestEveryCommandShownExistsAndIsRun(t *testing.T) {
	ran, shown := scenarioUses(t), map[string]bool{}
	for page, text := range files(t, "*.md", "docs/*.md") {
		check := func(code string) {
			for _, u := range uses(code) {
				flags := cli.GlobalFlags()
				if shown[u.words] = true; u.command != nil {
					flags = append(flags, u.command.Flags()...)
					if !ran[u.words] {
						t.Errorf("%s: no scenario runs `maia %s`", page, u.words)
					}
				} else if u.words != "" && !isNoun(u.words) {
					t.Errorf("%s: `maia %s` is no command", page, u.words)
				}
				for _, flag := range u.flags {
					if !has(flags, flag) {
						t.Errorf("%s: `maia %s` has no --%s", page, u.words, flag)
					} else if !ran[u.words+" --"+flag] && (!has(cli.GlobalFlags(), flag) || !ran["--"+flag]) {
						t.Errorf("%s: no scenario runs `maia %s --%s`", page, u.words, flag)
					}
				}
			}
		}
		for _, block := range codeBlock.FindAllString(text, -1) {
			if strings.HasPrefix(block, "```sh") {
				check(block)
			}
		}
		for _, span := range codeSpan.FindAllString(codeBlock.ReplaceAllString(text, ""), -1) {
			span = strings.Join(strings.Fields(strings.Trim(span, "`")), " ")
			if noun, _, more := strings.Cut(span, " "); more && isNoun(noun) { // as in `session attach`
				span = "maia " + span
			} else if flag, alone := strings.CutPrefix(noun, "--"); alone && !ran[noun] && isFlag(flag) && page != "docs/reference.md" {
				t.Errorf("%s: no scenario gives %s", page, noun)
			}
			check(span)
		}
	}
	for _, c := range commands {
		if !shown[c.Words()] {
			t.Errorf("no page shows `maia %s`", c.Words())
		}
	}
}

func TestEveryLinkResolves(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	pages := files(t, "*.md", "docs/*.md")
	for page, text := range pages {
		if strings.HasPrefix(page, "docs/") && !strings.Contains(pages["README.md"], "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			isAnchor := func(title []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == match[2]
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which is missing", page, target)
			} else if match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(pages[target], ""), -1), isAnchor) {
				t.Errorf("%s links to %s#%s, which is no heading", page, target, match[2])
			}
		}
	}
}
