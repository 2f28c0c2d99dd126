package transact

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"remit/internal/command/shell"
)

// rules returns the content of the .gitignore in a folder, or nil.
type rules func(dir string) []byte

func (s Site) presentRules(dir string) []byte {
	file := s.Workspace.Path(path.Join(dir, ".gitignore"))
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(file) // git, too, goes on without one that it cannot read
	return data
}

// output returns those of the paths that count as output: ignored by the rules
// from before the command, not tracked, and not guarded. A folder's path ends in
// a slash.
func (s Site) output(ctx context.Context, paths []string, before, after rules) (map[string]bool, error) {
	query := &ignoreQuery{repo: s.Workspace.Git}
	defer query.close()
	return s.outputBy(ctx, query, paths, before, after)
}

func (s Site) outputBy(ctx context.Context, query *ignoreQuery, paths []string, before, after rules) (map[string]bool, error) {
	paths = slices.DeleteFunc(slices.Clone(paths), s.guarded)
	if len(paths) == 0 {
		return nil, nil
	}
	files := map[string][]byte{}
	for _, p := range paths {
		for dir := strings.TrimSuffix(p, "/"); dir != "."; {
			dir = path.Dir(dir)
			if _, seen := files[dir]; seen {
				break
			}
			files[dir] = before(dir)
			// pytest, mypy, ruff and venv make a folder that ignores itself.
			if files[dir] == nil && shell.Rebuildable(path.Base(dir)) && ignoresAll(after(dir)) && selfIgnoring(dir) {
				files[dir] = []byte("*\n")
			}
		}
	}
	if s.Workspace.Git == nil {
		return matchIgnored(paths, files), nil
	}
	// Ask about the folders too. It is cheaper to look for tracked files in a few ignored
	// folders than path by path.
	asked := slices.Clone(paths)
	for dir := range files {
		if dir != "." {
			asked = append(asked, dir+"/")
		}
	}
	ignored, err := query.ask(ctx, asked, files)
	if err != nil {
		return nil, err
	}
	output, tops := map[string]bool{}, map[string]bool{}
	for _, p := range paths {
		if ignored[p] {
			top := strings.TrimSuffix(p, "/")
			for ignored[path.Dir(top)+"/"] {
				top = path.Dir(top)
			}
			output[p], tops[top] = true, true
		}
	}
	if len(output) == 0 {
		return nil, nil
	}
	tracked, err := s.tracked(ctx, tops)
	for _, p := range tracked {
		delete(output, p)
	}
	return output, err
}

func selfIgnoring(dir string) bool {
	name := path.Base(dir)
	return name[0] == '.' || name == "venv" || name == "htmlcov"
}

func ignoresAll(rules []byte) bool { return slices.Contains(strings.Fields(string(rules)), "*") }

// guarded reports whether a path is protected or a secrets file. A file of an
// installed package is judged by its node_modules or site-packages folder, because
// packages ship certificates and example settings that are named like secrets.
func (s Site) guarded(p string) bool {
	names := strings.Split(strings.TrimSuffix(p, "/"), "/")
	if i := slices.IndexFunc(names, func(name string) bool { return name == "node_modules" || name == "site-packages" }); i >= 0 {
		names = names[:i+1]
	}
	return s.Guarded != nil && s.Guarded(strings.Join(names, "/"))
}

// matchIgnored applies .gitignore rules without git, for a folder that is not a
// repository.
func matchIgnored(paths []string, files map[string][]byte) map[string]bool {
	patterns := map[string][]gitignore.Pattern{}
	for dir, data := range files {
		var names []string
		if dir != "." {
			names = strings.Split(dir, "/")
		}
		for line := range strings.Lines(string(data)) {
			if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
				patterns[dir] = append(patterns[dir], gitignore.ParsePattern(line, names))
			}
		}
	}
	ignored := map[string]bool{}
	for _, p := range paths {
		names := strings.Split(strings.TrimSuffix(p, "/"), "/")
		var inForce []gitignore.Pattern
		for i := 0; i < len(names) && !ignored[p]; i++ {
			inForce = append(inForce, patterns[path.Clean(path.Join(names[:i]...))]...)
			if gitignore.NewMatcher(inForce).Match(names[:i+1], i < len(names)-1 || strings.HasSuffix(p, "/")) {
				ignored[p] = true
			}
		}
	}
	return ignored
}
