package operations

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// chooseAccounts returns the Connections that a new Session may use, from the most preferred. One has no ID when it is
// an agent CLI's own login, met for the first time. preferred is the Project's executor.
func (h handlers) chooseAccounts(ctx context.Context, projectID string, in op.SessionCreateInput, preferred string) (accounts []connection.Connection, err error) {
	if in.Connection == "" {
		in.Executor = cmp.Or(in.Executor, preferred)
	}
	manifest, unknown := h.Executors.Find(in.Executor)
	accounts, err = h.Store.Read(ctx, func(tx *store.Tx) ([]connection.Connection, error) {
		if in.Executor != "" && unknown != nil { // it may be the name of a Connection
			named, err := connection.Resolve(tx, op.ConnectionRef{Connection: in.Executor})
			if err != nil || in.Connection != "" {
				return nil, unknown
			}
			return []connection.Connection{named}, nil
		}
		if in.Connection != "" {
			named, err := connection.Resolve(tx, op.ConnectionRef{Connection: in.Connection})
			return []connection.Connection{named}, err
		}
		accounts, pooled := connection.Candidates(tx, projectID, manifest.Name)
		if len(accounts) == 0 { // any that there is will be refused by name
			other, _ := connection.Default(tx, manifest.Name)
			return []connection.Connection{other}, nil
		} else if !pooled && accounts[0].Command != nil { // each is another program
			return accounts[:1], nil
		}
		return accounts, nil
	})
	if err != nil {
		return nil, err
	}
	switch account := &accounts[0]; {
	case account.ID == "":
		if in.Executor == "" {
			manifest = h.likeliestExecutor(in.Surroundings)
		}
		account.Name, account.Executor, account.Login = manifest.Name, manifest.Name, machine.LoginFolder(manifest, in.Surroundings)
	case cmp.Or(manifest.Name, account.Executor) != account.Executor:
		return nil, op.Errorf(op.Invalid, "the Connection %s is for %s, not %s", account.Name, account.Executor, manifest.Name).
			Next("leave out --executor, or choose from `maia connection list`")
	}
	return accounts, nil
}

// runnable keeps the accounts that can run now, and fails as the first does when none can.
func (h handlers) runnable(ctx context.Context, accounts []connection.Connection, searchPath string) (able []connection.Connection, first error) {
	for _, account := range accounts {
		agent, err := h.Executors.AgentOf(account)
		if err == nil {
			err = h.checkRunnable(ctx, agent, account, searchPath)
		}
		first = cmp.Or(first, err)
		if err == nil {
			able = append(able, account)
		}
	}
	if able == nil {
		return nil, first
	}
	return able, nil
}

// signedInSince reports whether a login that was refused has been written again, as the vendor's own sign-in does.
func (h handlers) signedInSince(account connection.Connection) bool {
	if account.SignedOutAt.IsZero() || account.Login == "" {
		return false
	}
	manifest, _ := h.Executors.Find(account.Executor) // one with a login folder is built in
	login, err := os.Stat(filepath.Join(account.Login, manifest.Login.Marker))
	return err == nil && login.ModTime().After(account.SignedOutAt)
}

// likeliestExecutor is for a user who has named none and has no Connection: the first that is installed and signed in,
// or else the first that is installed.
func (h handlers) likeliestExecutor(caller op.Surroundings) executor.Manifest {
	var installed []executor.Manifest
	for _, manifest := range h.Executors.BuiltIn {
		if manifest.Agent == nil {
			continue
		}
		if _, err := pin.Find(manifest.Agent, caller.Lookup("PATH")); err == nil {
			if machine.CheckLogin(manifest, machine.LoginFolder(manifest, caller)) == nil {
				return manifest
			}
			installed = append(installed, manifest)
		}
	}
	if len(installed) > 0 {
		return installed[0]
	}
	return h.Executors.BuiltIn[0]
}

// checkRunnable leaves the approval to last, so that nobody is asked for one that would not be enough.
func (h handlers) checkRunnable(ctx context.Context, agent machine.Agent, account connection.Connection, searchPath string) error {
	approved, err := h.approved(ctx, agent)
	if err != nil {
		return err
	}
	var notInstalled, noLogin, notApproved error
	if agent.Agent != nil && approved == nil {
		_, notInstalled = pin.Find(agent.Agent, searchPath)
		notApproved = agent.ErrNotApproved()
	}
	if account.Gateway == "" {
		noLogin = cmp.Or(machine.CheckLogin(agent.Manifest, account.Login), checkExposure(agent.Manifest, account.ID != ""))
	}
	return cmp.Or(h.CheckPlugin(agent.Name), notInstalled, noLogin, h.Support().NoSandbox, machine.CheckNeeds(agent.Manifest), notApproved)
}

// checkExposure refuses a login that the model's commands could read, unless the operator has granted that.
func checkExposure(manifest executor.Manifest, granted bool) error {
	if manifest.Login == nil || !manifest.Login.Exposed || granted {
		return nil
	}
	return op.Errorf(op.Denied, "%s runs inside the sandbox, where the model's commands could read its login", manifest.Title).
		Next("use a gateway, or accept that with `maia connection add %s --executor %[1]s --expose-login`", manifest.Name)
}
