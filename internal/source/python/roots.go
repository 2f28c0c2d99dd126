package python

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"remit/internal/source/lang"
)

// search models sys.path for the code in one folder.
type search struct {
	roots    []string
	script   bool // the first root is the folder itself, which no project lists
	problems []lang.Problem
}

func (s *search) add(roots ...string) {
	for _, root := range roots {
		if !slices.Contains(s.roots, root) && !lang.Escapes(root) {
			s.roots = append(s.roots, root)
		}
	}
}

func (r *resolver) search(dir string) (s search) {
	var declared search
	top := ""
	for above := range lang.Ancestors(dir) {
		if above != "." && r.tree.IsFile(above+"/__init__.py") {
			top = above
		}
		p := r.projects.Get(above, r.project)
		declared.add(p.roots...)
		s.problems = append(s.problems, p.problems...)
	}
	inside := func(root string) bool { return root != "." && strings.HasPrefix(dir+"/", root+"/") }
	// Under a source root, a folder without __init__.py is a namespace package.
	if i := slices.IndexFunc(declared.roots, inside); i >= 0 && path.Base(declared.roots[i]) == "src" {
		s.add(declared.roots[i])
		s.add(declared.roots...)
	}
	if top != "" {
		s.add(path.Dir(top))
	} else if s.script = dir == "." || r.tree.IsFile(dir+"/__main__.py"); s.script {
		s.roots = slices.Insert(s.roots, 0, dir)
	}
	s.add(declared.roots...)
	if top == "" {
		// It may be run as a script, or from a folder above it.
		s.add(slices.Collect(lang.Ancestors(dir))...)
	}
	return s
}

// project returns the source roots of a folder that is the top of a project.
func (r *resolver) project(dir string) (s search) {
	isProject := dir == "."
	for _, marker := range []string{"pyproject.toml", "setup.py", "setup.cfg", "manage.py"} {
		isProject = isProject || r.tree.IsFile(path.Join(dir, marker))
	}
	if !isProject {
		return s
	}
	for _, member := range r.layout(&s, dir) {
		r.layout(&s, member)
	}
	return s
}

// layout adds a project's own roots, and returns the projects that it links to.
func (r *resolver) layout(s *search, dir string) (members []string) {
	name := path.Join(dir, "pyproject.toml")
	var settings map[string]any
	if err := toml.Unmarshal(r.tree.Read(name), &settings); err != nil {
		p := lang.Problem{Kind: lang.BadManifest, File: name, Message: err.Error(), Incomplete: true}
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			p.Line, _ = at.Position()
		}
		s.problems = lang.AddProblems(s.problems, p)
	}
	tool := func(keys ...string) (paths []string) {
		for _, key := range keys {
			for _, value := range stringsAt(settings["tool"], strings.Split(key, "/")) {
				paths = append(paths, path.Join(dir, value))
			}
		}
		return paths
	}
	s.add(tool("setuptools/package-dir/", "setuptools/packages/find/where", "poetry/packages/from", "pdm/build/package-dir",
		"maturin/python-source", "uv/build-backend/module-root", "pytest/ini_options/pythonpath", "pytest/pythonpath", "pyright/extraPaths")...)
	for _, pkg := range tool("hatch/build/targets/wheel/packages") {
		s.add(path.Dir(pkg))
	}
	for line := range strings.Lines(string(r.tree.Read(path.Join(dir, "setup.cfg")))) {
		key, value, ok := strings.Cut(strings.Replace(line, "package_dir =", "", 1), "=")
		if key = strings.TrimSpace(key); ok && (key == "" || key == "where") {
			s.add(path.Join(dir, strings.TrimSpace(value)))
		}
	}
	if src := path.Join(dir, "src"); r.tree.IsDir(src) {
		s.add(src)
	}
	s.add(dir)
	for _, pattern := range tool("uv/workspace/members", "uv/sources/*/path", "poetry/dependencies/*/path", "poetry/group/*/dependencies/*/path") {
		members = append(members, lang.GlobDirs(r.tree, pattern)...)
	}
	return members
}

// stringsAt returns the strings under a path of keys in decoded TOML. Lists are
// searched through, and * is any key.
func stringsAt(value any, keys []string) (found []string) {
	switch v := value.(type) {
	case string:
		if len(keys) == 0 {
			return []string{v}
		}
	case []any:
		for _, item := range v {
			found = append(found, stringsAt(item, keys)...)
		}
	case map[string]any:
		for key, item := range v {
			if len(keys) > 0 && (keys[0] == key || keys[0] == "*") {
				found = append(found, stringsAt(item, keys[1:])...)
			}
		}
		if len(keys) > 0 && keys[0] == "*" {
			slices.Sort(found)
		}
	}
	return found
}
