package python

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"remit/internal/source/lang"
)

// portion finds a module in a namespace package, whose parts may lie in any project of the workspace.
func (r *resolver) portion(s search, ref lang.Ref) (lang.Edge, bool) {
	top, _, _ := strings.Cut(ref.Specifier, ".")
	for _, root := range slices.Concat(s.roots, r.projectRoots.Get(".", r.rootsBeneath)) {
		home := path.Join(root, top)
		if !r.tops.Get(home, r.tree.IsDir) {
			continue
		}
		e, found := r.at(path.Join(root, strings.ReplaceAll(ref.Specifier, ".", "/")), ref)
		if found && !r.extendsPath(e.To) && r.crossesNamespace(root, e.To) {
			return e, true
		}
	}
	return lang.Edge{}, false
}

// crossesNamespace reports whether a module's top package is a namespace, or extends its path as one.
func (r *resolver) crossesNamespace(root, file string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(file, root+"/"), "/")
	marker := r.module(path.Join(root, top))
	return marker == "" || r.extendsPath(marker)
}

// extendsPath reports whether a file makes its package a namespace in the older ways, with pkgutil or pkg_resources.
func (r *resolver) extendsPath(file string) bool {
	if path.Base(file) != "__init__.py" {
		return false
	}
	return r.extending.Get(file, func(file string) bool {
		return len(r.tree.OffersOf(file, func(src []byte) bool {
			return bytes.Contains(src, []byte("extend_path")) || bytes.Contains(src, []byte("declare_namespace"))
		})) > 0
	})
}

// noProjects are the folders, and the extensions of files, that the search for projects need not ask the disk about.
var noProjects = []string{"src", "node_modules", "venv", "build", "dist", "target", "tests", "testdata",
	".py", ".ts", ".tsx", ".js", ".go", ".cs", ".rs", ".java", ".json", ".md", ".png", ".svg"}

// rootsBeneath returns the source roots of the projects in and under a folder.
func (r *resolver) rootsBeneath(dir string) []string {
	const maxDepth = 4
	roots := slices.Clone(r.projects.Get(dir, r.project).roots)
	for _, name := range r.tree.List(dir) {
		inner := path.Join(dir, name)
		skipped := name[0] == '.' || slices.Contains(noProjects, name) || slices.Contains(noProjects, path.Ext(name))
		if !skipped && strings.Count(inner, "/") < maxDepth && r.tree.IsDir(inner) && !r.tree.IsFile(inner+"/__init__.py") {
			roots = append(roots, r.rootsBeneath(inner)...)
		}
	}
	return roots
}
