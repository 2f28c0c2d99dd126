package transact

import (
	"context"
	"strings"

	"remit/internal/command/shell"
	"remit/internal/git"
)

// ForeseeGuarded returns the guarded files that a lone git switch or git stash would take
// from a commit, each with only its new content. It leaves out what it cannot tell, which
// is then judged once the command has run.
func (s Site) ForeseeGuarded(ctx context.Context, command *shell.Analysis) (files []File) {
	checkout, ok := command.OnlyCheckout()
	if !ok || s.Workspace.Git == nil {
		return nil
	}
	runner := git.Runner{Repo: s.Workspace.Git}
	objects := s.openObjects(ctx, "")
	defer objects.Close()
	take := func(commit, path string) {
		if s.guarded(path) && !IsLedger(path) {
			if content, err := objects.Stored(commit, path); err == nil {
				files = append(files, File{Path: path, After: content})
			}
		}
	}
	takeChanges := func(from, to string) {
		edits, _ := runner.Diff(ctx, from, to)
		for _, e := range edits {
			take(to, e.Path)
		}
	}
	switch {
	case checkout.Commit != "":
		takeChanges("HEAD", checkout.Commit)
	case checkout.Stash != "":
		takeChanges(checkout.Stash+"^1", checkout.Stash)
		takeChanges(git.EmptyTree(s.Workspace.Git.Head().Revision), checkout.Stash+"^3")
	default:
		status, _ := runner.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
		for _, line := range git.Fields(status) {
			if checkout.Untracked || !strings.HasPrefix(line, "??") {
				take("HEAD", line[3:])
			}
		}
	}
	return files
}
