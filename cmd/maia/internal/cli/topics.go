package cli

import (
	"slices"
	"strings"
)

// topic is a part of a help page: the words that can come next, in the order in which a person needs them.
type topic struct{ title, words string }

// topics orders the help of the program, and of each noun with many verbs. A word that none names is listed after them.
var topics = map[string][]topic{
	"": {
		{"Everyday", "run status session approval dashboard monitor"},
		{"Setting up", "setup doctor connection executor project completion"},
		{"Unattended work", "goal routine ledger budget queue usage hold"},
		{"Agents that work together", "mcp agent message lease workspace"},
		{"The outside world", "extension source event tool peer"},
		{"Upkeep", "node gc backup receipt journal call version"},
	},
	"session": {
		{"From a prompt to a merge", "list show send diff merge pr archive"},
		{"Watching", "attach wait log turns review"},
		{"Stopping and going on", "interrupt cancel stop resume"},
		{"Its files", "update revert shell path writable"},
		{"Conversations from outside", "discover adopt"},
	},
	"node": {
		{"This machine's Node", "status start stop restart service resources metrics"},
		{"Other machines", "list install register remove"},
	},
	"routine": {
		{"Defining", "create revise next admit reject"},
		{"Watching", "list show fires"},
		{"Steering", "run pause resume disable"},
	},
	"extension": {
		{"Using one", "list admit configure show logs evaluate poll"},
		{"Writing one", "new test dev pack"},
		{"Taking one back", "disable enable revoke rollback remove"},
	},
}

// nouns says what each one's verbs are about.
var nouns = map[string]string{
	"agent":      "Define Agents: a name for an executor, its instructions and its limits",
	"approval":   "Approve, deny or answer what an agent asks",
	"backup":     "Back up the home, and restore it",
	"budget":     "Limit tokens, turns, time and money",
	"connection": "Add and manage the accounts that agents use",
	"event":      "Read what has happened, and feed in an outside event",
	"executor":   "List and approve the agent CLIs",
	"extension":  "Write and admit gates, connectors, tools and executors",
	"goal":       "Keep a Session at work until a check passes",
	"hold":       "Freeze the work of a Project, a Connection or a Session",
	"journal":    "Check that the record of changes is whole",
	"lease":      "Share out locks and ports among Sessions",
	"ledger":     "Follow and steer the Runs of plans and Routines",
	"message":    "Message a Session, and read its inbox",
	"node":       "Start, stop and inspect the Node, here or on your servers",
	"peer":       "Let outside agents start work, over A2A",
	"project":    "Configure a repository: its setup, hosts and guards",
	"receipt":    "See who asked for each change",
	"routine":    "Start work on a schedule or an event",
	"session":    "Read, steer and merge an agent's work",
	"source":     "Name where outside events come from",
	"tool":       "Grant an extension's tools to Agents",
	"workspace":  "Group Projects",
}

// plumbing is what programs and models call, where a person has a better command. Help and completion keep it out of the way.
var plumbing = []string{
	"worker", "blob.put", "routine.await",
	"node.bridge", "node.upgrade", "node.collect", "node.disk", "node.queue", "node.usage",
	"session.await", "session.changes", "session.create", "session.patch", "session.peers", "session.shelve", "session.start",
}

// wordsForPeople is namesUnder, without the plumbing.
func wordsForPeople(commands []*Command, noun string) []string {
	return namesUnder(slices.DeleteFunc(slices.Clone(commands), func(c *Command) bool { return slices.Contains(plumbing, c.Name) }), noun)
}

// topicsOf covers all of wordsForPeople.
func topicsOf(commands []*Command, noun string) []topic {
	rest, title := wordsForPeople(commands, noun), "Commands"
	for _, t := range topics[noun] {
		rest, title = without(rest, strings.Fields(t.words)), "More"
	}
	return slices.Concat(topics[noun], []topic{{title, strings.Join(rest, " ")}})
}

func without(words, unwanted []string) []string {
	return slices.DeleteFunc(words, func(word string) bool { return slices.Contains(unwanted, word) })
}
