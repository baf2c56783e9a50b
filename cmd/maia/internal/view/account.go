package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// ApproveCommand is the command that approves an executor's installed agent CLI.
func ApproveCommand(executor string) string { return "maia executor approve " + op.Quote(executor) }

// Executors is a table of executors, then the commands that would bring them up to date.
func Executors(s *screen.Screen, page op.Page[op.Executor]) {
	list(s, page, "No executors.", []string{"EXECUTOR", "STATE", "APPROVED", "INSTALLED", "OWN LOGIN"}, func(e op.Executor) row {
		cells := row{bold.Of(e.Name), green.Of("ready"), dim.Of("none"), dim.Of("none"), plain.Of(when(e.SignedIn, "signed in"))}
		if e.Approved != nil {
			cells[2] = plain.Of(e.Approved.Version)
		}
		if e.Installed != nil {
			cells[3] = plain.Of(e.Installed.Version)
		}
		switch {
		case e.PerConnection:
			cells = row{cells[0], dim.Of("named by a Connection"), {}, {}, {}}
		case !e.Ready && e.Installed == nil:
			cells[1] = dim.Of("not installed")
		case !e.Ready:
			cells[1] = yellow.Of("not approved")
		}
		return cells
	})
	for _, e := range page.Items {
		switch {
		case e.Ready && e.Update:
			s.Line(yellow.F("The installed %s has changed, and the approved one still runs. To switch: ", e.Title), plain.Of(ApproveCommand(e.Name)))
		case !e.Ready && e.Installed != nil:
			s.Line(dim.F("To use %s: ", e.Title), plain.Of(ApproveCommand(e.Name)))
		case !e.Ready && e.InstallTip != "":
			s.Line(dim.F("To install %s: ", e.Title), plain.Of(e.InstallTip))
		}
	}
}

// Approved confirms an approval.
func Approved(s *screen.Screen, pin op.Pin) {
	s.Line(plain.F("Approved %s.", joined(" ", pin.Executor, when(pin.Version != op.UnknownVersion, pin.Version))))
	facts(s, "  ", fact("Path", pin.Path), fact("Digest", pin.Digest))
}

// Setup says how far one executor is set up, and what is left. connection is nil when it has none.
func Setup(s *screen.Screen, e op.Executor, connection *op.Connection) {
	s.Line(bold.Of(e.Title))
	switch {
	case !e.Ready && e.Installed == nil:
		facts(s, "  ", fact("Agent", "not installed"), fact("Install", e.InstallTip))
		return
	case !e.Ready:
		facts(s, "  ", fact("Agent", "not approved"), fact("Approve", ApproveCommand(e.Name)))
		return
	}
	details := []op.Detail{fact("Agent", "built in")}
	if e.Approved != nil {
		details[0].Value = joined(", ", e.Approved.Version, "approved")
	}
	if e.SignedIn {
		details = append(details, fact("Login", "signed in"))
	} else if e.LoginTip != "" {
		details = append(details, fact("Login", "not signed in"))
	}
	if connection == nil && e.SignedIn && e.LoginExposed {
		details = append(details, fact("Use it", "the model could read it; to accept that: maia connection add "+e.Name+" --executor "+e.Name+" --expose-login"))
	}
	if connection != nil {
		details = append(details, fact("Connection", connection.Name+" ("+account(*connection)+")"))
	} else if e.LoginTip != "" {
		details = append(details,
			fact("Sign in", e.LoginTip+" && maia setup"),
			fact("Or a gateway", "maia connection add NAME --executor "+op.Quote(e.Name)+" --gateway URL --key-stdin --model MODEL"),
		)
	}
	facts(s, "  ", details...)
}

func account(c op.Connection) string {
	return cmp.Or(joined(", ", strings.Join(c.Command, " "), c.Gateway), when(c.Login != "", "the CLI's own login"))
}

// Connections is a table of Connections.
func Connections(s *screen.Screen, page op.Page[op.Connection]) {
	heading := []string{"NAME", "EXECUTOR", "ACCOUNT", "MODEL", "STATE", "DEFAULT"}
	list(s, page, "No Connections. Add one with: maia setup", heading, func(c op.Connection) row {
		return row{bold.Of(c.Name), plain.Of(c.Executor), plain.Of(account(c)), plain.Of(c.Model), accountState(c), plain.Of(when(c.Default, "yes"))}
	})
}

func accountState(c op.Connection) screen.Span {
	switch c.State {
	case op.AccountLimited:
		return yellow.Of("limited")
	case op.AccountSignedOut:
		return red.Of("signed out")
	}
	return green.Of("ready")
}

func quota(c op.Connection) (used, resets string) {
	until := c.Until
	if c.Quota != nil {
		used, until = fmt.Sprintf("%.0f%%", c.Quota.UsedPercent), cmp.Or(until, c.Quota.ResetsAt)
	}
	return used, when(!until.IsZero(), timestamp(until))
}

// Accounts is a table of how much each Connection has used, and then the sign-ins that a person must do.
func Accounts(s *screen.Screen, page op.Page[op.Connection]) {
	list(s, page, "", []string{"CONNECTION", "STATE", "TOKENS TODAY", "QUOTA", "RESETS"}, func(c op.Connection) row {
		used, resets := quota(c)
		return row{bold.Of(c.Name), accountState(c), plain.Of(number(c.TokensToday)), plain.Of(used), plain.Of(resets)}
	})
	for _, c := range page.Items {
		if c.Fix != "" {
			s.Line(red.F("%s needs a sign-in, and its turns wait: ", c.Name), plain.Of(c.Fix))
		}
	}
}

// Connection shows one Connection.
func Connection(s *screen.Screen, c op.Connection) {
	used, resets := quota(c)
	var prices []string
	for _, model := range slices.Sorted(maps.Keys(c.Prices)) {
		prices = append(prices, fmt.Sprintf("%s=%g/%g/%g", model, c.Prices[model].Input, c.Prices[model].Cached, c.Prices[model].Output))
	}
	s.Line(bold.Of(c.Name))
	facts(s, "  ",
		fact("ID", c.ID), fact("Executor", c.Executor), fact("Account", account(c)), fact("Login", c.Login), fact("Model", c.Model),
		fact("State", joined(": ", accountState(c).Text, c.Fix)), fact("Today", Count(c.TokensToday, "token")), fact("Quota", used), fact("Resets", resets),
		fact("Slots", when(c.Slots > 0, strconv.Itoa(c.Slots))), fact("Prices", strings.Join(prices, "\n")), fact("Serves", cmp.Or(strings.Join(c.Serves, ", "), "nobody")),
	)
}

// Pool confirms a pool's members.
func Pool(s *screen.Screen, members op.Page[op.Connection]) {
	if len(members.Items) == 0 {
		s.Line(plain.Of("Ended the pool. Its grants stay."))
		return
	}
	Connections(s, members)
}

// ConnectionChanged returns a view that confirms a change with a word, such as "Added".
func ConnectionChanged(word string) func(*screen.Screen, op.Connection) {
	return func(s *screen.Screen, c op.Connection) {
		s.Line(plain.Of(word+" Connection "), bold.Of(c.Name), plain.F(" (%s).", joined(", ", c.Executor, account(c), c.Model)))
	}
}

// Projects is a table of Projects.
func Projects(s *screen.Screen, page op.Page[op.Project]) {
	list(s, page, "No Projects. Add one with: maia project add", []string{"NAME", "ID", "WORKSPACE", "STATE", "PATH"}, func(p op.Project) row {
		return row{bold.Of(p.Name), dim.Of(Short(p.ID)), plain.Of(p.Workspace), plain.Of(string(p.State)), plain.Of(p.Path)}
	})
}

// Admitted confirms a Project's configuration.
func Admitted(s *screen.Screen, p op.Project) {
	s.Line(plain.Of("Admitted the configuration of "), bold.Of(p.Name), plain.F(" (%s).", cmp.Or(p.ConfigDigest, "the defaults")))
}
