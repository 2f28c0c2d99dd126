// Package workspace finds repositories, and reads their files without ever
// leaving them. It holds no policy.
package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/internal/git"
)

// Orchestration is the folder, at a workspace's root, that holds remit's files.
const Orchestration = ".orchestration"

// searchDepth is how far below a root repositories are looked for, enough for
// the layout root/host/owner/repository.
const searchDepth = 3

// Workspace is one working tree, or a plain folder where there is no git.
type Workspace struct {
	Name     string
	Root     string    // absolute, with symbolic links resolved
	Git      *git.Repo // nil without git
	StateDir string    // local state; it may not exist yet
}

// At returns the workspace whose root is dir.
func At(dir string) (*Workspace, error) {
	root, err := realDir(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Name: filepath.Base(root), Root: root, Git: git.At(root)}
	switch {
	case w.Git == nil:
		w.StateDir = filepath.Join(root, Orchestration, "state")
	case w.Git.Dir == w.Git.CommonDir:
		w.StateDir = filepath.Join(w.Git.CommonDir, "remit", "main")
	default:
		w.StateDir = filepath.Join(w.Git.CommonDir, "remit", "worktrees", filepath.Base(w.Git.Dir))
		w.setAsideInheritedState()
	}
	return w, nil
}

// Around returns the innermost workspace that holds dir.
func Around(dir string) (*Workspace, error) {
	start, err := realDir(dir)
	if err != nil {
		return nil, err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if isRoot(dir) {
			return At(dir)
		}
		if dir == filepath.Dir(dir) {
			return nil, fault.New(fault.NoWorkspace, "%s is not inside a repository", start).
				Then("Run remit inside a repository or pass --root DIR; `remit init` sets up a folder that has no git.")
		}
	}
}

// Under returns the workspaces of the given roots. A root is a repository, a
// folder of repositories, a folder inside a repository, or else a plain folder.
func Under(roots []string) ([]*Workspace, error) {
	var dirs []string
	for _, root := range roots {
		root, err := realDir(root)
		if err != nil {
			return nil, err
		}
		found := rootsBelow(root, searchDepth)
		if len(found) == 0 {
			// A repository of dotfiles in the home folder is not what was meant.
			if w, err := Around(root); err == nil && !isHome(w.Root) {
				root = w.Root
			}
			found = []string{root}
		}
		dirs = append(dirs, found...)
	}
	slices.Sort(dirs)
	var all []*Workspace
	for _, dir := range slices.Compact(dirs) {
		w, err := At(dir)
		if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	makeNamesUnique(all)
	return all, nil
}

// Path returns the absolute form of a slash-separated path from the root.
func (w *Workspace) Path(rel string) string {
	return filepath.Join(w.Root, filepath.FromSlash(rel))
}

// LocalNames are the entries of .orchestration/ that belong to one checkout, and
// are never committed.
var LocalNames = []string{"agent_trace.jsonl", "intent_map.md", "state"}

// Governed reports whether remit has been set up here. The [LocalNames] alone do
// not count: they remain after a switch to a branch from before remit was set
// up, and without git they can hold a proposed intent that nobody has approved.
func (w *Workspace) Governed() bool {
	if _, exists := w.Kind(Orchestration + "/active_intents.yaml"); exists {
		return true
	}
	entries, err := os.ReadDir(w.Path(Orchestration))
	if err != nil || len(entries) == 0 {
		return err == nil || errors.Is(err, fs.ErrPermission)
	}
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !slices.Contains(LocalNames, entry.Name()) })
}

// Head returns the checked-out branch and revision; without git, neither.
func (w *Workspace) Head() git.Head {
	if w.Git == nil {
		return git.Head{}
	}
	return w.Git.Head()
}

func realDir(dir string) (string, error) {
	// Clients start servers without a shell, so nothing else expands a tilde.
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			dir = filepath.Join(home, rest)
		}
	}
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if info, statErr := os.Stat(abs); err != nil || statErr != nil || !info.IsDir() {
		return "", fault.New(fault.NoWorkspace, "%s is not a folder", dir).
			Then("Pass --root with a repository, or a folder of repositories.")
	}
	return abs, nil
}

func isRoot(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, Orchestration))
	return err == nil && info.IsDir() || git.At(dir) != nil
}

func isHome(dir string) bool {
	home, err := os.UserHomeDir()
	if err == nil {
		home, err = realDir(home)
	}
	return err == nil && home == dir
}

func rootsBelow(dir string, depth int) []string {
	if isRoot(dir) {
		return []string{dir}
	}
	if depth == 0 {
		return nil
	}
	var found []string
	entries, _ := os.ReadDir(dir) // a folder that cannot be read offers no repository
	for _, entry := range entries {
		name, child := entry.Name(), filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(name, ".") || name == "node_modules":
		case entry.IsDir():
			found = append(found, rootsBelow(child, depth-1)...)
		case entry.Type()&os.ModeSymlink != 0 && isRoot(child):
			if real, err := realDir(child); err == nil {
				found = append(found, real)
			}
		}
	}
	return found
}

// makeNamesUnique lengthens names that clash with their parent folders until none does.
func makeNamesUnique(all []*Workspace) {
	for parts := 2; ; parts++ {
		count := map[string]int{}
		for _, w := range all {
			count[w.Name]++
		}
		if len(count) == len(all) {
			return
		}
		for _, w := range all {
			if count[w.Name] > 1 {
				names := strings.Split(filepath.ToSlash(w.Root), "/")
				w.Name = strings.Join(names[max(0, len(names)-parts):], "/")
			}
		}
	}
}
