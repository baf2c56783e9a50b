package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
			Next("a person runs `maia session shelve %s`, and then `git push` for %s", t.short(), t.Branch)
	}
	return out, nil
}

// UnsentPaths adds those of every commit that the server lacks, which may be older than the Session.
func (t Tree) UnsentPaths(ctx context.Context, out Outgoing, remote op.Remote) (_ []string, err error) {
	defer typed(&err)
	listed, err := t.Repo.reaching(remote).try(ctx, "ls-remote", "--", remote.URL, "HEAD", heads+t.Target, heads+op.PushedBranch(t.Session, t.Branch))
	if err != nil || listed.exit != 0 {
		return nil, cmp.Or(err, errRemote(listed))
	}
	log := []string{"log", "--format=", "--name-only", "-z", "-c", "--no-renames", "--no-show-signature", "--root", out.work.commit}
	for line := range strings.Lines(listed.out) {
		_, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if name != "HEAD" && !strings.HasPrefix(name, heads) {
			continue
		}
		tip, err := t.fetch(ctx, remote, name)
		if err != nil {
			return nil, err
		}
		log = append(log, "^"+tip)
	}
	changed, err := t.Repo.git().run(ctx, append(log, "--")...)
	return slices.Compact(slices.Sorted(slices.Values(append(records(changed), out.Paths...)))), err
}

// Push commits the work, and sends the Session's branch.
func (t Tree) Push(ctx context.Context, out Outgoing, remote op.Remote, message string) (pushed op.Pushed, err error) {
	defer typed(&err)
	by, err := t.Repo.userOrMaia(ctx)
	if err != nil {
		return pushed, err
	}
	pushed.Branch = op.PushedBranch(t.Session, t.Branch)
	if pushed.Commit, err = t.commitWork(ctx, by, out.work, message); err != nil {
		return pushed, err
	}
	result, err := t.Repo.reaching(remote).try(ctx, "push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
		"--", remote.URL, pushed.Commit+":"+heads+pushed.Branch)
	if err != nil || result.exit == 0 {
		return pushed, err
	}
	// When an answer is lost, git sends the request again, and the server refuses what it has just done.
	switch there, _ := t.Repo.reaching(remote).run(ctx, "ls-remote", "--", remote.URL, heads+pushed.Branch); {
	case strings.HasPrefix(there, pushed.Commit):
		return pushed, nil
	case strings.Contains(result.out, "[rejected]"):
		return pushed, op.Errorf(op.Conflict, "the server's %s has commits that the Session lacks", pushed.Branch).Next("end the turn, so that they can be merged in, and then push again")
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
	tip, err := t.fetch(ctx, remote, heads+branch)
	if err := cmp.Or(err, t.Ensure(ctx)); err != nil {
		return op.Updated{}, err
	}
	return t.updateFrom(ctx, side{branch, tip}, message)
}

func (t Tree) fetch(ctx context.Context, remote op.Remote, name string) (commit string, _ error) {
	result, err := t.Repo.reaching(remote).try(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no",
		"--", remote.URL, "+"+name+":"+t.ref(fetchedRef))
	if err != nil || result.exit != 0 {
		return "", cmp.Or(err, errRemote(result))
	}
	ids, err := t.Repo.git().resolve(ctx, t.ref(fetchedRef))
	if err != nil {
		return "", err
	}
	return ids[0], nil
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
