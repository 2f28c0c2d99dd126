package transact

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"remit/internal/command/sandbox"
	"remit/internal/git"
)

// keepIndex opens the index when the command starts. Git replaces an index and never
// writes into it, so the open file keeps the old content.
func (t *Tx) keepIndex() {
	if repo := t.site.Workspace.Git; repo != nil {
		t.index, _ = os.Open(filepath.Join(repo.Dir, "index"))
	}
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
