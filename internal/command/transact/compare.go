package transact

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/command/shell"
	"remit/internal/git/history"
	"remit/internal/workspace"
)

// Compare returns what has changed since a snapshot, whoever changed it. The
// command's arguments serve only as a hint of what git was asked to do.
func (s Site) Compare(ctx context.Context, snap *Snapshot, args []string) (Outcome, error) {
	w, err := s.walk(ctx, snap.skips)
	if err != nil {
		return Outcome{}, err
	}
	c := comparison{Site: s, snap: snap, made: s.made()}
	c.then, c.now = snap.Files.differences(w.files)
	if repo := s.Workspace.Git; repo != nil {
		c.objects = history.Open(ctx, repo, "")
		defer c.objects.Close()
	}
	changed := c.changed()
	added := slices.DeleteFunc(slices.Clone(changed), func(p string) bool { _, existed := c.then[p]; return existed })
	output, err := s.output(ctx, added, c.rulesBefore, s.presentRules)
	if err != nil {
		return Outcome{}, err
	}
	if slices.Contains(changed, ".git/info/exclude") { // Git can be asked only about the new rules, so trust them only for new build folders.
		maps.DeleteFunc(output, func(p string, _ bool) bool {
			_, existed := snap.Files[path.Dir(p)]
			return !shell.Rebuildable(p) || existed && path.Dir(p) != "."
		})
	}
	for _, p := range changed {
		if output[p] && !strings.HasPrefix(p, ".git/") {
			c.written = append(c.written, p)
		} else if err := c.sort(p); err != nil {
			return Outcome{}, workspace.Explain(p, err)
		}
	}
	replaced := map[string]stamp{}
	for _, p := range c.IgnoredUserFiles {
		replaced[p] = c.then[p]
	}
	if err := s.noteGenerated(c.written, replaced); err != nil {
		return Outcome{}, err
	}
	repo := s.Workspace.Git
	if repo == nil {
		return c.Outcome, nil
	}
	after, err := readState(ctx, repo)
	if err != nil {
		return c.Outcome, err
	}
	elsewhere := s.branchesElsewhere()
	err = s.sortHistory(ctx, &c.Outcome, "", history.Move{
		Before: snap.Git, After: after, Stashes: mentionsStash(args), OnlyStaged: snap.OnlyStaged,
		Theirs: func(ref string) bool { return elsewhere[ref] },
	})
	return c.Outcome, err
}

// branchesElsewhere lists the branches that other worktrees are working on.
func (s Site) branchesElsewhere() map[string]bool {
	repo := s.Workspace.Git
	dirs := []string{repo.CommonDir}
	linked, _ := os.ReadDir(filepath.Join(repo.CommonDir, "worktrees"))
	for _, e := range linked {
		dirs = append(dirs, filepath.Join(repo.CommonDir, "worktrees", e.Name()))
	}
	branches := map[string]bool{}
	for _, dir := range dirs {
		if head, err := os.ReadFile(filepath.Join(dir, "HEAD")); err == nil && dir != repo.Dir {
			branches[strings.TrimSpace(strings.TrimPrefix(string(head), "ref:"))] = true
		}
	}
	return branches
}

type comparison struct {
	Site
	Outcome
	snap *Snapshot
	// then and now hold the stamps in the folders in which something has changed.
	then, now map[string]stamp
	objects   *history.Objects
	made      generatedFiles
	written   []string // The ignored files that the command wrote.
}

func (c *comparison) changed() []string {
	changed := map[string]bool{}
	for p, now := range c.now {
		old, existed := c.then[p]
		grown := IsLedger(p) && (!existed || now.size() > old.size())
		if now != old && !grown && (existed || !now.mode().IsDir()) {
			changed[p] = true
		}
	}
	for p, old := range c.then {
		if _, exists := c.now[p]; !exists && !old.mode().IsDir() {
			changed[p] = true
		}
	}
	return slices.Sorted(maps.Keys(changed))
}

func (c *comparison) rulesBefore(dir string) []byte {
	file := path.Join(dir, ".gitignore")
	if !c.snap.Saved[file] {
		return nil
	}
	data, _ := os.ReadFile(c.savedPath(file, c.snap.Files.in(path.Clean(dir))[file]))
	return data
}

func (c *comparison) sort(p string) (err error) {
	old, existed := c.then[p]
	if existed && c.snap.ignores(p) && !c.guarded(p) {
		if c.made.isUserFile(p, old) {
			c.IgnoredUserFiles = append(c.IgnoredUserFiles, p)
		} else {
			c.written = append(c.written, p)
		}
		return nil
	}
	f := File{Path: p}
	var info fs.FileInfo
	if _, exists := c.now[p]; exists {
		info, _ = os.Lstat(c.locate(p)) // If it has gone since the walk, it counts as deleted.
	}
	if f.After, err = readContent(c.locate(p), info); errors.Is(err, fs.ErrPermission) {
		f.After = &workspace.Content{Mode: fileMode(info.Mode())}
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if existed {
		if f.Before, err = c.before(p, old); err != nil {
			return err
		}
	}
	wasFolder := old.mode().IsDir()
	isFolder := f.After != nil && f.After.Mode.IsDir()
	switch {
	case wasFolder && isFolder:
		c.Unseen = append(c.Unseen, f)
		return nil
	case wasFolder:
		f.Before = nil
	case isFolder:
		f.After = nil
	}
	switch {
	case f.Before.Same(f.After) && (f.After == nil || f.Before.Mode == f.After.Mode):
	case p == ".git/config" && f.After != nil && onlyTracking(f.Before.Bytes(), f.After.Data):
	case strings.HasPrefix(p, ".git/"):
		c.Git = append(c.Git, f)
	default:
		c.Files = append(c.Files, f)
	}
	return nil
}

// before returns what a file held when the snapshot was taken.
func (c *comparison) before(p string, old stamp) (*workspace.Content, error) {
	content := &workspace.Content{Mode: old.mode()&fs.ModeType | fileMode(old.mode())}
	head := c.snap.Git.Refs["HEAD"]
	var err error
	switch {
	case old.mode().IsDir():
		content.Mode &= fs.ModeDir | fs.ModePerm
	case c.snap.Saved[p]:
		content.Data, err = os.ReadFile(c.savedPath(p, old))
	case c.objects != nil:
		var stored *workspace.Content
		stored, err = c.objects.Stored(head, p)
		content.Data = stored.Bytes()
		if stored != nil && !content.IsLink() && int64(len(stored.Data)) != old.size() && old.size() <= workspace.MaxFileBytes {
			content.Data, err = c.objects.CheckedOut(head, p)
		}
	}
	if content.IsLink() {
		content.Mode = fs.ModeSymlink | fs.ModePerm
	}
	return content, err
}
