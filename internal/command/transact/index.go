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
	repo := t.site.Workspace.Git
	old := git.Runner{Repo: repo, Index: "/dev/fd/3"}.Command(ctx, "ls-files", "-z", "--stage", "-v")
	old.ExtraFiles = []*os.File{t.index}
	before, err := git.Output(old)
	if err != nil {
		return false
	}
	now, err := repo.Run(ctx, "ls-files", "-z", "--stage", "-v")
	return err == nil && bytes.Equal(before, now)
}
