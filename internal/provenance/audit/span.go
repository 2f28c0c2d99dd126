package audit

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"remit/internal/fault"
)

// A span is what is audited: the change from one tree to another, and the commits
// between them.
type span struct {
	label      string
	base, head string   // Each is the id of a commit or of a tree.
	tips       []string // The head commit, or for uncommitted changes the parents that their commit would have.
	baseCommit string   // It is empty if the base is only a tree.
	baseTip    string   // The commit that was named as the base, which may be ahead of baseCommit.
	caveat     string
}

func (s *store) resolve(ctx context.Context, o Options) (span, error) {
	if o.Range != "" {
		return s.resolveRange(ctx, o.Range)
	}
	var sp span
	for _, name := range []string{"HEAD", "MERGE_HEAD"} {
		if id := s.commit(ctx, name); id != "" {
			sp.tips = append(sp.tips, id)
		}
	}
	sp.label = "the staged changes"
	sp.baseCommit = s.commit(ctx, "HEAD")
	if !o.Staged {
		sp.label = "the uncommitted changes"
		if defaultBranch, fork := s.forkPoint(ctx); fork != "" && fork != sp.baseCommit {
			sp.baseTip = s.commit(ctx, defaultBranch)
			sp.label = "the changes since " + defaultBranch
			sp.baseCommit = fork
		}
	}
	var err error
	sp.base = sp.baseCommit
	if sp.base == "" { // Before the first commit, compare with the empty tree.
		if sp.base, err = s.git.Text(ctx, "mktree"); err != nil {
			return sp, err
		}
	}
	sp.head, err = s.treeOfIndex(ctx, !o.Staged)
	return sp, err
}

// commit returns the id of the commit that a name refers to, or "" if there is none.
func (s *store) commit(ctx context.Context, name string) string {
	id, _ := s.git.Text(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	return id
}

// forkPoint returns the default branch, and its merge base with HEAD.
func (s *store) forkPoint(ctx context.Context) (defaultBranch, fork string) {
	for _, defaultBranch := range []string{"origin/HEAD", "origin/main", "origin/master", "main", "master"} {
		if fork, err := s.git.Text(ctx, "merge-base", defaultBranch, "HEAD"); err == nil {
			return defaultBranch, fork
		}
	}
	return "", ""
}

// resolveRange treats A, A..B and A...B alike: as the changes in B, by default HEAD,
// since its merge base with A.
func (s *store) resolveRange(ctx context.Context, given string) (span, error) {
	from, to, _ := strings.Cut(given, "..")
	to, forked := strings.CutPrefix(to, ".")
	from, to = cmp.Or(from, "HEAD"), cmp.Or(to, "HEAD")
	sp := span{label: from + ".." + to, head: s.commit(ctx, to)}
	const deepen = "Check the name. In a shallow clone, fetch it first: `git fetch --deepen=50`, or `fetch-depth: 0` in GitHub Actions."
	if sp.head == "" {
		return sp, fault.New(fault.Validation, "%.200q names no commit", to).Then(deepen)
	}
	sp.tips = []string{sp.head}
	start := s.commit(ctx, from)
	if start == "" { // A tree is allowed, because the empty tree is git's way to say "from the beginning".
		var err error
		if sp.base, err = s.git.Text(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", from+"^{tree}"); err != nil {
			return sp, fault.New(fault.Validation, "%.200q names no commit", from).Then(deepen)
		}
		return sp, nil
	}
	fork, err := s.git.Text(ctx, "merge-base", start, sp.head)
	if err != nil && forked {
		return sp, fault.New(fault.Validation, "%s and %s have no commit in common here", from, to).Then(deepen)
	} else if err != nil {
		fork = start
		sp.caveat = fmt.Sprintf("%s and %s have no commit in common here, so they were compared directly", from, to)
	}
	sp.base, sp.baseCommit, sp.baseTip = fork, fork, start
	return sp, nil
}

// revisions returns the arguments that make git walk the span's commits.
func (sp span) revisions() []string {
	revisions := append([]string{}, sp.tips...)
	if sp.baseCommit != "" {
		revisions = append(revisions, "^"+sp.baseCommit)
	}
	return revisions
}
