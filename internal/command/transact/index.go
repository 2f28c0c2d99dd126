package transact

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/command/sandbox"
	"remit/internal/git"
	"remit/internal/workspace"
)

// keepIndex opens the index when the command starts. Git replaces an index and never
// writes into it, so the open file keeps the old content.
func (t *Tx) keepIndex() {
	if repo := t.site.Workspace.Git; repo != nil {
		t.index, _ = os.Open(filepath.Join(repo.Dir, "index"))
	}
}

// newIndex returns a file from which git can read the index as the command left it, or "" if it is unchanged.
func (t *Tx) newIndex() (string, error) {
	index := filepath.Join(t.site.Workspace.Git.Dir, "index")
	if !slices.ContainsFunc(t.records, func(c sandbox.Entry) bool { return c.Path == index }) {
		return "", nil
	}
	// Git looks for the other half of a split index only in its own directory. Such a file
	// is named by its content, so it can land at once.
	isShared := func(c sandbox.Entry) bool {
		return c.Old == nil && strings.HasPrefix(filepath.Base(c.Path), "sharedindex.")
	}
	shared := slices.DeleteFunc(slices.Clone(t.records), func(c sandbox.Entry) bool { return !isShared(c) })
	if err := t.view.Land(shared); err != nil {
		return "", err
	}
	t.records = slices.DeleteFunc(t.records, isShared)
	upper := t.view.Upper(index)
	if info, err := os.Lstat(upper); err != nil || !info.Mode().IsRegular() {
		upper = filepath.Join(t.view.Scratch(), "no-index") // the command removed it, and git reads a missing one as empty
	}
	return upper, nil
}

// onlyStaged is [history.Objects.OnlyStaged] for the workspace as it is now.
func (s Site) onlyStaged(ctx context.Context) (map[string]git.Entry, error) {
	objects := s.openObjects(ctx, "")
	defer objects.Close()
	return objects.OnlyStaged(s.Workspace.Git.Head().Revision, s.presentForGit)
}

// sortIndex adds to the outcome what the command staged that the working tree will not
// hold, given the result of [Tx.newIndex] and the commit that is checked out afterwards.
func (t *Tx) sortIndex(ctx context.Context, index, head string) error {
	if index == "" {
		return nil
	}
	// The gate sees these paths already.
	changed := map[string]bool{}
	for _, f := range slices.Concat(t.Files, t.FromCommits) {
		changed[f.Path] = true
	}
	objects := t.site.openObjects(ctx, t.newObjects())
	defer objects.Close()
	staged, err := objects.Staged(index, head, func(path string) (*workspace.Content, bool, error) {
		if changed[path] {
			return nil, false, nil
		}
		// If someone has saved the file since, the command staged what it held until then.
		full := t.site.Workspace.Path(path)
		if _, err := os.Lstat(t.view.Upper(full)); err != nil && t.view.ChangedMeanwhile(full) {
			return nil, false, nil
		}
		content, err := t.site.presentForGit(path)
		return content, true, err
	})
	t.Unseen = append(t.Unseen, staged...)
	return err
}

// onlyRefreshed reports whether c is the index, and whoever rewrote it meanwhile
// staged nothing. Editors and prompts that run `git status` do that all the time.
func (t *Tx) onlyRefreshed(ctx context.Context, c sandbox.Entry) bool {
	if t.index == nil || c.Path != t.index.Name() {
		return false
	}
	before, err := t.listOldIndex(ctx, "--stage", "-v")
	if err != nil {
		return false
	}
	now, err := t.site.Workspace.Git.Run(ctx, "ls-files", "-z", "--stage", "-v")
	return err == nil && bytes.Equal(before, now)
}

// listOldIndex runs git ls-files on the index as it was when the command started.
func (t *Tx) listOldIndex(ctx context.Context, options ...string) ([]byte, error) {
	old := git.Runner{Repo: t.site.Workspace.Git, Index: "/dev/fd/3"}.Command(ctx, append([]string{"ls-files", "-z"}, options...)...)
	old.ExtraFiles = []*os.File{t.index}
	return git.Output(old)
}

// trackedAtStart is [Site.tracked], and adds the files that someone has taken out of
// the index since the command started, as `git mv` and `git rm` do.
func (t *Tx) trackedAtStart(ctx context.Context, paths map[string]bool) ([]string, error) {
	tracked, err := t.site.tracked(ctx, paths)
	if err != nil || t.index == nil || !t.view.ChangedMeanwhile(t.index.Name()) {
		return tracked, err
	}
	before, err := t.listOldIndex(ctx)
	return append(tracked, git.Fields(before)...), err
}
