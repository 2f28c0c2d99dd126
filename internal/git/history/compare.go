package history

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"remit/internal/git"
	"remit/internal/workspace"
)

// File is a change to one path. A nil content is no file.
type File struct {
	Path          string
	Before, After *workspace.Content
}

// Move is what happened in a repository while a command ran.
type Move struct {
	Before, After State
	Files         []File // the changes to the working tree
	// Present returns what the working tree holds at a path that is not in Files.
	Present func(path string) (*workspace.Content, error)
	// Theirs reports whether a ref was moved by someone else.
	Theirs func(ref string) bool
	// Stashes says that the command may have run `git stash apply`, which changes files
	// and no ref.
	Stashes bool
	// OnlyStaged is what [Objects.OnlyStaged] returned before the command.
	OnlyStaged map[string]git.Entry
	// Index is the index file as the command left it, or "" for the repository's own.
	Index string
}

// Verdict says where the content in a [Move] came from.
type Verdict struct {
	// FromCommits holds the paths in Files whose content came from existing commits.
	FromCommits map[string]bool
	// Committed holds the changes in new commits that did not come from an existing
	// commit, and that the working tree does not have and did not have.
	Committed []File
	// Discarded holds the work in dropped stashes that the working tree does not have.
	// Before is the stashed content.
	Discarded []File
	// Overwritten holds the uncommitted work that git replaced, and that is now nowhere.
	// Before is that work, and After is what the working tree holds.
	Overwritten []File
}

// Compare works out where a move's content came from. A commit counts as existing if
// it was reachable from a ref or a stash before the move, or was fetched.
func (o *Objects) Compare(m Move) (Verdict, error) {
	c := comparison{Objects: o, Move: m, files: map[string]File{}, authored: map[string]bool{}}
	c.FromCommits = map[string]bool{}
	for _, f := range m.Files {
		c.files[f.Path] = f
	}
	commits, err := c.newCommits()
	if err != nil {
		return Verdict{}, err
	}
	for _, commit := range commits {
		c.created = append(c.created, commit.id)
		if err := c.judgeCommit(commit); err != nil {
			return Verdict{}, err
		}
	}
	if len(m.Files) > 0 {
		if err := c.judgeWorkingTree(); err != nil {
			return Verdict{}, err
		}
	}
	if err := c.judgeOverwritten(); err != nil {
		return Verdict{}, err
	}
	if err := c.judgeIndex(); err != nil {
		return Verdict{}, err
	}
	err = c.judgeDroppedStashes()
	return c.Verdict, err
}

type comparison struct {
	*Objects
	Move
	Verdict
	files      map[string]File
	existing   []string
	staged     map[string]bool // The ids of what is staged afterwards, once they have been read.
	created    []string        // The new commits.
	unfinished []*source       // What git was applying before the move.
	authored   map[string]bool // The paths at which a new commit holds content that the command wrote.
}

type commit struct {
	id, date string
	parents  []string
	identity string // The author, date and subject, which a rebase or a cherry-pick keeps.
}

func (c *comparison) log(revisions []string, options ...string) ([]commit, error) {
	args := []string{"log", "--no-show-signature", "--no-decorate", "--format=%H %P%x00%at %ae %s", "--ignore-missing", "--stdin"}
	out, err := c.git.Pipe(c.ctx, []byte(strings.Join(revisions, "\n")+"\n"), append(args, options...)...)
	var commits []commit
	for line := range strings.Lines(string(out)) {
		names, identity, _ := strings.Cut(line, "\x00")
		date, _, _ := strings.Cut(identity, " ")
		if f := strings.Fields(names); len(f) > 0 {
			commits = append(commits, commit{id: f[0], parents: f[1:], date: date, identity: identity})
		}
	}
	return commits, err
}

func (c *comparison) newCommits() ([]commit, error) {
	c.existing = slices.Concat(c.Before.tips(), c.Before.Fetched, c.After.Fetched)
	own := c.After
	own.Refs = maps.Clone(own.Refs)
	maps.DeleteFunc(own.Refs, func(ref, _ string) bool { return ref != "HEAD" && c.Theirs(ref) })
	known := map[string]bool{}
	for _, id := range c.existing {
		known[id] = true
	}
	revisions := slices.DeleteFunc(own.tips(), func(id string) bool { return known[id] })
	if len(revisions) == 0 {
		return nil, nil
	}
	for id := range known {
		revisions = append(revisions, "^"+id)
	}
	return c.log(revisions, "--reverse", "--topo-order")
}

func (c *comparison) judgeCommit(commit commit) error {
	parent := commit.parent(0)
	edits, err := c.diff(c.git.Diff, parent, commit.id)
	if err != nil || len(edits) == 0 {
		return err
	}
	var sources []*source
	for _, other := range commit.parents[min(1, len(commit.parents)):] {
		sources = append(sources, &source{base: c.mergeBase(parent, other), tip: other})
	}
	if len(c.existing) > 0 {
		candidates, err := c.log(c.existing, "--max-age="+commit.date)
		if err != nil {
			return err
		}
		for _, original := range candidates {
			if original.identity == commit.identity {
				sources = append(sources, &source{base: original.parent(0), tip: original.id})
			}
		}
	}
	for _, e := range edits {
		if err := c.judgeEdit(e, parent, sources); err != nil {
			return err
		}
	}
	return nil
}

func (c commit) parent(n int) string {
	if n < len(c.parents) {
		return c.parents[n]
	}
	return ""
}

func (c *comparison) judgeEdit(e git.Difference, parent string, sources []*source) (err error) {
	f := File{Path: e.Path}
	if f.Before, err = c.content(e.Before); err != nil {
		return err
	}
	if f.After, err = c.content(e.After); err != nil {
		return err
	}
	for _, s := range sources {
		if explained, err := c.explains(s, f, parent); explained || err != nil {
			return err
		}
	}
	tree, changed := c.files[e.Path]
	if !changed {
		if tree.Before, err = c.Present(e.Path); err != nil {
			return err
		}
	}
	holds := func(present *workspace.Content) bool {
		// Some file systems have no modes, so only a change of mode is compared.
		newMode := f.Before != nil && f.After != nil && e.Before.Mode != e.After.Mode
		return (!newMode || executable(present) == executable(f.After)) && c.checksOutAs(e.Path, e.After, f.After, present)
	}
	if holds(tree.Before) {
		return nil
	}
	// One command may commit what the working tree held, and then rebase that commit.
	if base, err := c.Stored(c.Before.head(), e.Path); err != nil {
		return err
	} else if !same(base, f.Before) && !same(base, tree.Before) && couldBeMerge(f.After, base, tree.Before, f.Before) {
		return nil
	}
	c.authored[e.Path] = true
	if !changed || !holds(tree.After) {
		c.Committed = append(c.Committed, f)
	}
	return nil
}

// checksOutAs reports whether an entry's stored content is the present file, once
// git's filters are taken into account.
func (c *comparison) checksOutAs(path string, e git.Entry, stored, present *workspace.Content) bool {
	if same(stored, present) || stored == nil || present == nil || stored.IsLink() || e.Mode == git.ModeSubmodule {
		return same(stored, present)
	}
	// Git LFS keeps a pointer that names the content's hash.
	hash := present.Hash()
	if digest, large := bytes.CutPrefix(present.Data, []byte(largeFileMarker)); large {
		hash = "sha256:" + string(digest)
	}
	if git.PointsTo(stored.Data) == hash {
		return true
	}
	id, err := git.Trimmed(c.git.Pipe(c.ctx, present.Data, "hash-object", "--stdin", "--path", path))
	return err == nil && id == e.ID
}

// mergeBase returns the common ancestor of two commits, or "" if they have none.
func (c *comparison) mergeBase(a, b string) string {
	base, _ := c.git.Text(c.ctx, "merge-base", a, b)
	return base
}

// parentOf returns a commit's nth parent, counted from 1, or "" if it has none.
func (c *comparison) parentOf(id, n string) string {
	parent, _ := c.git.Text(c.ctx, "rev-parse", "--quiet", "--verify", id+"^"+n)
	return parent
}
