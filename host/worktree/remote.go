package worktree

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// Outgoing is work that Push would send.
type Outgoing struct {
	work work
	// Paths are those that it changes.
	Paths []string
}

// PlanPush looks at the work as it stands. It moves no ref.
func (t Tree) PlanPush(ctx context.Context, snapshot string) (out Outgoing, err error) {
	defer typed(&err)
	if out.work, err = t.locateWork(ctx, snapshot); err != nil {
		return out, err
	}
	start, err := t.start(ctx, snapshot)
	if err := cmp.Or(err, t.refuseUnresolved(ctx, t.Base, snapshot)); err != nil {
		return out, err
	}
	g := t.Repo.git()
	changes, err := g.changes(ctx, start, snapshot)
	for _, change := range changes {
		out.Paths = append(out.Paths, change.path)
	}
	pointers, unread := g.run(ctx, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", "--no-textconv", "-G^oid sha256:[0-9a-f]{64}$", start, snapshot)
	switch {
	case err != nil || unread != nil:
		return out, cmp.Or(err, unread)
	case out.work.commit == t.Base:
		return out, op.Errorf(op.Invalid, "the Session has changed nothing, so there is nothing to push").Next("make the change first")
	case pointers != "":
		return out, op.Errorf(op.Invalid, "the work has Git LFS files, whose content Maia does not upload: %s", naming(records(pointers))).
			Next("a person runs `maia session shelve %s`, and then `git push` for %s", op.ShortID(t.Session), t.Branch)
	}
	return out, nil
}

// Push commits the work, and sends the Session's branch under its own name.
func (t Tree) Push(ctx context.Context, out Outgoing, remote op.Remote, message string) (pushed op.Pushed, err error) {
	defer typed(&err)
	by, err := t.Repo.userOrMaia(ctx)
	if err != nil {
		return pushed, err
	}
	pushed.Branch = t.Branch
	if pushed.Commit, err = t.commitWork(ctx, by, out.work, message); err != nil {
		return pushed, err
	}
	result, err := t.Repo.reaching(remote).try(ctx, "push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
		"--", remote.URL, pushed.Commit+":"+heads+t.Branch)
	if err != nil || result.exit == 0 {
		return pushed, err
	}
	// When an answer is lost, git sends the request again, and the server refuses what it has just done.
	switch there, _ := t.Repo.reaching(remote).run(ctx, "ls-remote", "--", remote.URL, heads+t.Branch); {
	case strings.HasPrefix(there, pushed.Commit):
		return pushed, nil
	case strings.Contains(result.out, "[rejected]"):
		return pushed, op.Errorf(op.Conflict, "the server's %s has commits that the Session lacks", t.Branch).Next("end the turn, so that they can be merged in, and then push again")
	case strings.Contains(result.out, "[remote rejected]"):
		return pushed, op.Errorf(op.Denied, "the server refused the push: %s", outcome{stderr: result.stderr + result.out}.reason()).Next("correct what it names")
	}
	return pushed, errRemote(result)
}

// Pull is Update from a branch on a git server.
func (t Tree) Pull(ctx context.Context, remote op.Remote, branch, message string) (_ op.Updated, err error) {
	defer typed(&err)
	if notABranchName().MatchString(branch) {
		return op.Updated{}, op.Errorf(op.Invalid, "%.80q cannot be a branch", branch).Next("name one")
	}
	result, err := t.Repo.reaching(remote).try(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no",
		"--", remote.URL, "+"+heads+branch+":"+t.ref(fetchedRef))
	if err == nil && result.exit != 0 {
		err = errRemote(result)
	}
	ids, unread := t.Repo.git().resolve(ctx, t.ref(fetchedRef))
	if err := cmp.Or(err, unread, t.Ensure(ctx)); err != nil {
		return op.Updated{}, err
	}
	return t.updateFrom(ctx, side{branch, ids[0]}, message)
}

func errRemote(result outcome) error {
	return op.Errorf(op.Unavailable, "the git server cannot be used: %s", result.reason()).Next("try again, or check the extension's credential")
}

// reaching goes to this very URL with this credential, and with none of the user's own. The settings are in the
// environment, which no other user can list.
func (r Repo) reaching(remote op.Remote) git {
	settings := [][2]string{
		{"url." + remote.URL + ".insteadOf", remote.URL}, {"url." + remote.URL + ".pushInsteadOf", remote.URL}, // the longest match wins
		{"credential.helper", ""}, {"core.askPass", ""}, {"http." + remote.URL + ".extraHeader", ""},
		{"http." + remote.URL + ".followRedirects", "false"}, {"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "30"},
	}
	if remote.Authorization != "" {
		settings = append(settings, [2]string{"http." + remote.URL + ".extraHeader", "Authorization: " + remote.Authorization})
	}
	env := []string{"GIT_ALLOW_PROTOCOL=http:https", "SSH_ASKPASS=", "GIT_CONFIG_COUNT=" + strconv.Itoa(len(settings))}
	for i, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return r.git().with(env...)
}
