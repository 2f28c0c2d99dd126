package rust

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"remit/internal/source/lang"
)

// module is a scope of names: a module, or an enum or a block within one.
type module struct {
	pkg    *cargoPackage
	parent *module // nil at a crate's root
	name   string
	file   string
	scope  string // within the file
	dir    string // where the files of its modules are
	test   bool
	depth  int
}

// maxModuleDepth ends a chain of modules in which a #[path] leads back to an earlier file.
const maxModuleDepth = 32

// intern returns the one pointer for a module, so that modules compare with ==.
func (r *resolver) intern(m module) *module {
	return r.modules.Get(m, func(m module) *module { return &m })
}

func (r *resolver) crate(p *cargoPackage, root string) *module {
	return r.intern(module{pkg: p, file: root, dir: path.Dir(root)})
}

func (m *module) root() *module {
	for m.parent != nil {
		m = m.parent
	}
	return m
}

func (m *module) isBlock() bool { return strings.HasPrefix(m.name, "{") }

// self returns the module that `self` means.
func (m *module) self() *module {
	for m.isBlock() {
		m = m.parent
	}
	return m
}

// within reports whether a module is another, or lies inside it.
func (m *module) within(outer *module) bool {
	for m != nil && m != outer {
		m = m.parent
	}
	return m != nil
}

// path returns the module's path from its crate's root, without the crate.
func (m *module) path() string {
	if m = m.self(); m.parent == nil {
		return ""
	}
	return join(m.parent.path(), m.name)
}

// inner returns a scope inside a module, in the same file.
func (r *resolver) inner(m *module, name, folder string) *module {
	return r.intern(module{m.pkg, m, name, m.file, join(m.scope, name), path.Join(m.dir, folder), m.test, m.depth + 1})
}

// child returns the module that a `mod` item declares. Its file need not exist.
func (r *resolver) child(m *module, d lang.Ref) *module {
	if form(d) == declaresInline {
		return r.inner(m, d.Name, cmp.Or(d.Specifier, d.Name))
	}
	c := module{pkg: m.pkg, parent: m, name: d.Name, dir: path.Join(m.dir, d.Name), test: m.test || d.TypeOnly, depth: m.depth + 1}
	switch {
	case d.Specifier != "" && m.scope == "":
		c.file = path.Join(path.Dir(m.file), d.Specifier)
		c.dir = path.Dir(c.file)
	case d.Specifier != "":
		c.file = path.Join(m.dir, d.Specifier)
		c.dir = path.Dir(c.file)
	case r.isFile(c.dir + "/mod.rs"):
		c.file = c.dir + "/mod.rs"
	default:
		c.file = c.dir + ".rs"
	}
	return r.intern(c)
}

func (r *resolver) isFile(file string) bool { return r.files.Get(file, r.tree.IsFile) }

// table holds a file's declarations by scope and name. Those of its modules are under the name "mod" as well.
type table map[[2]string][]lang.Ref

func newTable(declarations []lang.Ref) table {
	t := table{}
	for _, d := range declarations {
		if d.Line > 0 {
			continue
		}
		t[[2]string{d.Scope, d.Name}] = append(t[[2]string{d.Scope, d.Name}], d)
		if form(d) == declaresFile || form(d) == declaresInline {
			t[[2]string{d.Scope, "mod"}] = append(t[[2]string{d.Scope, "mod"}], d)
		}
	}
	return t
}

// offered returns what a module declares under a name.
func (r *resolver) offered(m *module, name string) []lang.Ref {
	if m.depth > maxModuleDepth {
		return nil
	}
	return r.tables.Get(m.file, func(file string) table { return newTable(r.tree.OffersOf(file, nil)) })[[2]string{m.scope, name}]
}

// moduleOf returns the module that a file is. One that no `mod` declares yet stands where its path suggests.
func (r *resolver) moduleOf(file string) *module {
	p := r.packageOf(path.Dir(file))
	if slices.Contains(p.roots, file) {
		return r.crate(p, file)
	}
	var nearest *module
	for _, root := range p.roots {
		if m := r.crate(p, root); holds(m.dir, file) || root == p.library {
			if found := r.search(m, file, &nearest); found != nil {
				return found
			}
		}
	}
	if nearest == nil {
		return r.crate(p, file)
	}
	rest := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(file, nearest.dir+"/"), ".rs"), "/mod")
	for name := range strings.SplitSeq(rest, "/") {
		nearest = r.child(nearest, lang.Ref{Name: name, Form: declaresFile})
	}
	return nearest
}

func holds(dir, file string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }

// search looks for a file's module under m, and notes the module whose folder is nearest to it. It reads only the files
// that can lead there.
func (r *resolver) search(m *module, file string, nearest **module) *module {
	if holds(m.dir, file) && (*nearest == nil || len(m.dir) > len((*nearest).dir)) {
		*nearest = m
	}
	var likely, beside []*module
	for _, d := range r.offered(m, "mod") {
		switch c := r.child(m, d); {
		case c.file == file && c.scope == "":
			return c
		case c.scope != "" || holds(c.dir, file):
			likely = append(likely, c)
		case holds(path.Dir(c.file), file):
			beside = append(beside, c)
		}
	}
	for i, c := range append(likely, beside...) {
		if i >= len(likely) && !r.mentions(c.file, path.Base(file)+`"`) {
			continue
		}
		if found := r.search(c, file, nearest); found != nil {
			return found
		}
	}
	return nil
}

// mentions reports whether a file that declares something may hold a text. It saves parsing those that do not.
func (r *resolver) mentions(file, text string) bool {
	return r.tree.OffersOf(file, func(src []byte) bool { return bytes.Contains(src, []byte(text)) }) != nil
}
