package worktree

import (
	"context"
	"path"
	"slices"
	"strings"
)

// start returns the commit where a snapshot's unmerged work starts: the newest state that it shares with the base,
// the target, and whatever it was updated from or merged into.
func (t Tree) start(ctx context.Context, snapshot string) (string, error) {
	if err := t.checkSnapshot(snapshot); err != nil || t.since != "" {
		return t.since, err
	}
	g := t.Repo.git()
	patterns := []string{t.ref(takenRefs), t.ref(squashRefs)}
	if t.Target != "" {
		patterns = append(patterns, heads+t.Target)
	}
	refs, err := g.refs(ctx, patterns...)
	if err != nil {
		return "", err
	}
	known := []string{t.Base}
	for _, ref := range refs {
		if ref.name == heads+t.Target || strings.HasPrefix(ref.name, t.ref(takenRefs)) {
			known = append(known, ref.id)
		}
	}
	if slices.ContainsFunc(refs, func(r ref) bool { return strings.HasPrefix(r.name, t.ref(squashRefs)) }) {
		squashed, err := t.squashedWork(ctx, snapshot, known...)
		if err != nil {
			return "", err
		}
		known = append(known, squashed...)
	}
	out, related, err := g.ask(ctx, append([]string{"merge-base", "--all", snapshot}, known...)...)
	if err != nil || !related {
		return t.Base, err
	}
	// Where none of them contains the others, the work starts from their merge.
	bases := strings.Fields(out)
	start := bases[0]
	for _, other := range bases[1:] {
		merged, err := g.mergeTrees(ctx, start, other)
		if err != nil {
			return "", err
		}
		if start, err = g.internalCommit(ctx, merged.tree, start, other); err != nil {
			return "", err
		}
	}
	return start, nil
}

// squashedWork returns the Session's commits that one of the tips holds as a squash which the snapshot has not seen.
// Once the snapshot has the squash in its history, git needs no help.
func (t Tree) squashedWork(ctx context.Context, snapshot string, tips ...string) ([]string, error) {
	args := []string{"--no-merged=" + snapshot}
	for _, tip := range tips {
		args = append(args, "--merged="+tip)
	}
	results, err := t.Repo.git().refs(ctx, append(args, t.ref(squashRefs+"*/result"))...)
	if err != nil || len(results) == 0 {
		return nil, err
	}
	var names []string
	for _, result := range results {
		names = append(names, path.Dir(result.name)+"/work")
	}
	return t.Repo.git().resolve(ctx, names...)
}

func (t Tree) recordSquash(ctx context.Context, result, work string) error {
	folder := t.ref(squashRefs + result)
	return t.Repo.git().updateRefs(ctx, "squash", instruction("update", folder+"/work", work), instruction("update", folder+"/result", result))
}

// taken is the instruction which records that a commit's content is not unmerged work.
func (t Tree) taken(commit string) string {
	return instruction("update", t.ref(takenRefs+commit), commit)
}
