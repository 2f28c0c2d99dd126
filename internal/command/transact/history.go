package transact

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/command/sandbox"
	"remit/internal/git"
	"remit/internal/git/history"
	"remit/internal/workspace"
)

// usedHistory reports whether some of the changed files may have come from commits.
func (t *Tx) usedHistory() bool {
	repo := t.site.Workspace.Git
	if repo == nil {
		return false
	}
	index := filepath.Join(repo.Dir, "index")
	moved := slices.ContainsFunc(t.records, func(c sandbox.Entry) bool { return c.Path != index })
	return moved || t.stashes && slices.ContainsFunc(t.changes, func(c sandbox.Entry) bool { return t.isJudged(t.name(c), c) })
}

// MovedRefs reports whether the command changed a ref, a log or an unfinished merge. Git
// rewrites its index and two notes of its own even when it then gives up.
func (t *Tx) MovedRefs() bool {
	return slices.ContainsFunc(t.records, func(c sandbox.Entry) bool {
		dir, name := filepath.Split(c.Path)
		return filepath.Clean(dir) != t.site.Workspace.Git.Dir || name != "index" && name != "ORIG_HEAD" && name != "AUTO_MERGE"
	})
}

func (t *Tx) sortHistory(ctx context.Context) error {
	repo := t.site.Workspace.Git
	index, err := t.newIndex()
	if err != nil {
		return err
	}
	var onlyStaged map[string]git.Entry
	if index != "" {
		if onlyStaged, err = t.site.onlyStaged(ctx); err != nil {
			return err
		}
	}
	if !t.usedHistory() && len(onlyStaged) == 0 {
		return t.sortIndex(ctx, index, repo.Head().Revision)
	}
	before, err := readState(ctx, repo)
	if err != nil {
		return err
	}
	var refs bytes.Buffer
	listing, err := t.view.Run(ctx, sandbox.Command{Args: append([]string{"git"}, history.ListRefs()...), Env: git.Runner{Repo: repo}.Env(), Stdout: &refs})
	if err != nil {
		return err
	} else if listing.ExitCode > 1 {
		return fmt.Errorf("the command left git's refs damaged, so nothing was changed: %s", listing.Output)
	}
	after, err := history.Read(repo, refs.Bytes(), t.readFile)
	if err != nil {
		return err
	}
	err = t.site.sortHistory(ctx, &t.Outcome, t.newObjects(), history.Move{
		Before: before, After: after, Stashes: t.stashes, OnlyStaged: onlyStaged, Index: index,
		// A ref that someone else moved is the same in both states, so none needs excluding.
		Theirs: func(string) bool { return false },
	})
	if err != nil {
		return err
	}
	return t.sortIndex(ctx, index, after.Refs["HEAD"])
}

// newObjects returns the folder of the objects that have not landed yet, or "".
func (t *Tx) newObjects() string {
	if len(t.objects) == 0 {
		return ""
	}
	return t.view.Upper(filepath.Join(t.site.Workspace.Git.CommonDir, "objects"))
}

// presentForGit is [Site.Present] as git sees it: a folder is nothing, unless it is a submodule.
func (s Site) presentForGit(path string) (*workspace.Content, error) {
	c, err := s.Present(path)
	if c == nil || !c.Mode.IsDir() {
		return c, err
	}
	if inner := git.At(s.Workspace.Path(path)); inner != nil {
		return history.Submodule(inner.Head().Revision), nil
	}
	return nil, nil
}

func (s Site) openObjects(ctx context.Context, extra string) *history.Objects {
	objects := history.Open(ctx, s.Workspace.Git, extra)
	objects.Limit = s.readLimit
	return objects
}

func readState(ctx context.Context, repo *git.Repo) (history.State, error) {
	refs, err := repo.Run(ctx, history.ListRefs()...)
	if err != nil && git.ExitCode(err) != 1 {
		return history.State{}, err
	}
	return history.Read(repo, refs, os.ReadFile)
}

// sortHistory moves what came from existing commits out of an outcome's Files,
// and adds what only new commits hold.
func (s Site) sortHistory(ctx context.Context, o *Outcome, extraObjects string, m history.Move) error {
	objects := s.openObjects(ctx, extraObjects)
	defer objects.Close()
	m.Files = o.Files
	m.Present = s.presentForGit
	verdict, err := objects.Compare(m)
	o.Unseen, o.Files = append(o.Unseen, verdict.Committed...), nil
	o.DroppedStashes, o.Overwritten = verdict.Discarded, WithoutLedger(verdict.Overwritten)
	for _, f := range m.Files {
		if verdict.FromCommits[f.Path] {
			o.FromCommits = append(o.FromCommits, f)
		} else {
			o.Files = append(o.Files, f)
		}
	}
	return err
}

// ReadFiltered is [git.Runner.ReadFiltered] for the refs and objects as the command
// left them, so that it also finds what the command has fetched.
func (t *Tx) ReadFiltered(ctx context.Context, name, path string) ([]byte, error) {
	var content bytes.Buffer
	result, err := t.view.Run(ctx, sandbox.Command{
		Args: []string{"git", "cat-file", "--filters", "--path=" + path, name},
		Dir:  t.site.Workspace.Root, Env: git.Runner{Repo: t.site.Workspace.Git}.Env(), Stdout: &content,
	})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("git cannot read %s: %s", name, result.Output)
	}
	return content.Bytes(), err
}
