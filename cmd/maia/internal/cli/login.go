package cli

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

type loginInput struct {
	Name        string `json:"name" cli:"arg" jsonschema:"a Connection, which is added if it is new"`
	Executor    string `json:"executor,omitzero" jsonschema:"the executor of a new one"`
	ExposeLogin bool   `json:"expose_login,omitzero" jsonschema:"accept that the model's commands can read the login"`
}

func loginCommand() *Command {
	return command[op.Connection](op.Spec{
		Name: "connection.login", Summary: "Run the vendor's own sign-in for a Connection, in a login folder of its own", Kind: op.Command,
		Example: "maia connection login spare --executor codex",
	}, login)
}

func login(ctx context.Context, inv *invocation, in loginInput) error {
	dir, err := home.Locate()
	if err := cmp.Or(err, op.ValidateName(in.Name)); err != nil {
		return err
	}
	if _, err := inv.node.ensure(ctx); err != nil {
		return err
	}
	account, err := query(ctx, inv, op.ConnectionShow, op.ConnectionRef{Connection: in.Name})
	isNew := op.Is(err, op.NotFound)
	switch {
	case isNew && in.Executor == "":
		return op.AsError(err).Next("to add it, say whose it is: --executor codex")
	case isNew:
		account = op.Connection{Executor: in.Executor, Login: layout.Home{Dir: dir}.NewLogin(in.Name)}
	case err != nil:
		return err
	case account.Gateway != "":
		return op.Errorf(op.Invalid, "%s is a gateway, which has a key and no login", account.Name).Next("run `maia connection update %s --key-stdin`", account.Name)
	case !strings.EqualFold(cmp.Or(in.Executor, account.Executor), account.Executor):
		return op.Errorf(op.Conflict, "%s is a Connection of %s", account.Name, account.Executor).Next("leave out --executor, or choose another name")
	}
	manifest, err := (&machine.Catalog{BuiltIn: inv.manifests()}).Find(account.Executor)
	switch {
	case err != nil:
		return err
	case manifest.Login == nil:
		return op.Errorf(op.Invalid, "%s has no sign-in", manifest.Name).Next("use `maia connection add`")
	case isNew && manifest.Login.Exposed && !in.ExposeLogin:
		return op.Errorf(op.Denied, "the model's commands could read the login of %s", manifest.Title).Next("accept that with --expose-login, or use a gateway")
	}
	if err := inv.signIn(ctx, dir, manifest, account.Login); err != nil {
		if isNew {
			_ = os.RemoveAll(account.Login) // no Connection has it
		}
		return err
	}
	if !isNew {
		return relay(ctx, inv, op.ConnectionResume, op.ConnectionRef{Connection: account.ID}, view.ConnectionChanged("Signed in to"))
	}
	return relay(ctx, inv, op.ConnectionAdd, op.ConnectionAddInput{
		Name: in.Name, Executor: manifest.Name, ExposeLogin: in.ExposeLogin,
		Shell: []string{manifest.Login.HomeVariable + "=" + account.Login},
	}, view.ConnectionChanged("Added"))
}

// signIn runs the approved copy of the agent CLI at the person's terminal.
func (inv *invocation) signIn(ctx context.Context, dir home.Dir, manifest executor.Manifest, folder string) error {
	approved, err := inv.approvedPin(ctx, manifest.Name)
	if err != nil {
		return err
	}
	root, err := pin.NewStore(layout.Home{Dir: dir}).Verify(approved.Digest)
	if err := cmp.Or(err, os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	argv := append([]string{filepath.Join(root, approved.Entry)}, strings.Fields(manifest.Login.Command)[1:]...)
	if approved.Interpreter != "" {
		argv = append([]string{filepath.Join(root, approved.Interpreter)}, argv...)
	}
	vendor := exec.CommandContext(ctx, argv[0], argv[1:]...)
	vendor.Dir, vendor.Env = folder, append(os.Environ(), manifest.Login.HomeVariable+"="+folder)
	vendor.Stdin, vendor.Stdout, vendor.Stderr = os.Stdin, os.Stderr, os.Stderr // standard output is for the result
	if err := cmp.Or(vendor.Run(), machine.CheckLogin(manifest, folder)); err != nil {
		return op.Errorf(op.NotSignedIn, "`%s` did not sign in: %v", manifest.Login.Command, err).Next("run this command again")
	}
	return nil
}

func (inv *invocation) approvedPin(ctx context.Context, name string) (*op.Pin, error) {
	executors, err := query(ctx, inv, op.ExecutorList, inv.surroundings())
	if err != nil {
		return nil, err
	}
	for _, e := range executors.Items {
		if e.Name == name && e.Approved != nil {
			return e.Approved, nil
		}
	}
	if err := inv.approve(ctx, name); err != nil {
		return nil, err
	}
	return inv.approvedPin(ctx, name)
}
