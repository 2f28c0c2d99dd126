package rust

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/source/lang"
)

type resolver struct {
	tree      lang.Tree
	manifests lang.Memo[string, *manifest]
	packages  lang.Memo[string, *cargoPackage]
	modules   lang.Memo[module, *module]
	tables    lang.Memo[string, table]
	files     lang.Memo[string, bool]
}

// Resolver implements lang.Language.
func (Language) Resolver(tree lang.Tree) lang.Resolver { return &resolver{tree: tree} }

// item is what a path names.
type item struct {
	kind    uint8   // declaresFile for any module, or another of the declares forms
	in      *module // the module itself, or the one that declares the item
	name    string  // of an item that is no module
	outside string  // or else its path in a crate outside the repository
	guessed bool    // the module does not declare it where remit can see; a macro may
}

// kinds is a set of the kinds of item. Rust lets a module, a function and a macro share a name.
type kinds uint16

const (
	containers kinds = 1<<declaresFile | 1<<declaresType
	operands   kinds = 1<<declaresType | 1<<declaresValue
	macros     kinds = 1 << declaresMacro
	anything         = containers | operands | macros
)

// binder resolves the paths of one file.
type binder struct {
	*resolver
	file   string
	locals table
	known  map[question][]item
	depth  int
}

type question struct {
	in    *module
	path  string
	want  kinds
	isUse bool
}

func (r *resolver) Resolve(file string, scan lang.Scan) (edges []lang.Edge, problems []lang.Problem) {
	b := binder{resolver: r, file: file, locals: newTable(scan.Refs), known: map[question][]item{}}
	own := r.moduleOf(file)
	seen := map[lang.Edge]bool{}
	for _, ref := range scan.Refs {
		if ref.Line == 0 {
			continue
		}
		ref.TypeOnly = ref.TypeOnly || own.test
		for _, it := range b.referent(b.scopeOf(own, ref.Scope), ref) {
			e := b.edge(ref, it, own)
			key := lang.Edge{To: e.To, Specifier: e.Specifier}
			if e.To == file || seen[key] {
				continue
			}
			if key.TypeOnly = e.TypeOnly; !seen[key] {
				seen[key], edges = true, append(edges, e)
			}
		}
	}
	return edges, own.pkg.problems
}

func (b *binder) scopeOf(m *module, scope string) *module {
	for name := range strings.SplitSeq(scope, "::") {
		folder := name
		for _, d := range b.declared(m, name) {
			if form(d) == declaresInline {
				folder = cmp.Or(d.Specifier, name)
			}
		}
		if name != "" {
			m = b.inner(m, name, folder)
		}
	}
	return m
}

func (b *binder) referent(m *module, ref lang.Ref) []item {
	switch form(ref) {
	case importsCrate:
		return b.crateNamed(m, ref.Specifier, true)
	case imports:
		if ref.Name == "*" {
			return b.resolve(question{m, ref.Specifier, containers, true})
		}
		return b.resolve(question{m, ref.Specifier, anything, true})
	case macroCalled:
		return b.resolve(question{m, ref.Specifier, macros, false})
	}
	return b.resolve(question{m, ref.Specifier, operands, false})
}

var standardCrates = []string{"std", "core", "alloc", "proc_macro", "test"}

func (b *binder) edge(ref lang.Ref, it item, from *module) lang.Edge {
	if it.in == nil {
		crate, _, _ := strings.Cut(it.outside, "::")
		if ref.Specifier = it.outside; slices.Contains(standardCrates, crate) {
			return ref.Edge(b.file, lang.ToStandard, crate)
		}
		return ref.Edge(b.file, lang.ToOutside, crate)
	}
	crate := "crate"
	if it.in.root() != from.root() {
		crate = it.in.pkg.libraryName()
	}
	if ref.Specifier = join(join(crate, it.in.path()), it.name); !b.isFile(it.in.file) {
		return ref.Edge(b.file, lang.ToMissing, it.in.file)
	}
	return ref.Edge(b.file, lang.ToFile, it.in.file)
}

func (b *binder) declared(m *module, name string) []lang.Ref {
	if m.file == b.file && strings.Contains(m.scope, "{") {
		return b.locals[[2]string{m.scope, name}]
	}
	return b.offered(m, name)
}

// resolve returns what a path names: several items, if `cfg` chooses between them or they are of different kinds.
func (b *binder) resolve(q question) []item {
	const maxDepth = 200
	found, asked := b.known[q]
	if asked || b.depth > maxDepth {
		return found
	}
	b.known[q] = nil // imports may lead in a circle
	b.depth++
	names := strings.Split(q.path, "::")
	wanted := func(i int) kinds {
		if i == len(names)-1 {
			return q.want
		}
		return containers
	}
	if names[0] == "" && len(names) > 1 && !q.in.pkg.is2015 {
		names = names[1:]
		found = b.crateNamed(q.in, names[0], true)
	} else {
		found = b.start(q, names[0], wanted(0))
	}
	for i := 1; i < len(names); i++ {
		var next []item
		for _, it := range found {
			next = merge(next, b.step(it, names[i], wanted(i), q.in))
		}
		found = next
	}
	b.depth--
	b.known[q] = found
	return found
}

// start returns what the first name of a path means.
func (b *binder) start(q question, name string, want kinds) []item {
	m := q.in
	switch {
	case !q.isUse && (q.path == "self" || q.path == "super" || q.path == "crate"):
		return nil
	case name == "self":
		return []item{{kind: declaresFile, in: m.self()}}
	case name == "super":
		return b.step(item{kind: declaresFile, in: m.self()}, name, want, m)
	case name == "crate" || name == "":
		return []item{{kind: declaresFile, in: m.root()}}
	case q.isUse && m.pkg.is2015:
		m = m.root()
	}
	var found []item
	for ; ; m = m.parent {
		if found = b.named(m, name, want, q.in); found != nil {
			return found
		}
		// A glob seldom hides a crate, and asking the globs first would make each of them depend on the rest.
		if want&(1<<declaresFile) != 0 {
			found = b.crateNamed(q.in, name, false)
		}
		if found == nil {
			found = b.globbed(m, name, want, q.in, map[*module]bool{})
		}
		if found != nil || !m.isBlock() {
			break
		}
	}
	switch {
	case found == nil && want&macros != 0:
		found = b.macroAbove(m, name)
	case found == nil && want == containers && !q.isUse:
		found = b.undeclared(m, name)
	}
	if isCrate := q.isUse || m.pkg.loose && want == containers && !slices.Contains(notCrates, name); found == nil && isCrate && name[0] >= 'a' {
		if found = b.undeclared(m, name); found == nil {
			found = []item{{outside: name}}
		}
	}
	return found
}

// notCrates start paths in any crate.
var notCrates = strings.Fields("bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize clippy rustfmt rustdoc diagnostic")

// crateNamed returns the root of the crate that a name means. If the name must be a crate's, it is at least an outside one.
func (b *binder) crateNamed(m *module, name string, must bool) []item {
	for _, d := range b.declared(m.root(), name) {
		if form(d) == importsCrate {
			name, must = d.Specifier, true
		}
	}
	dir, depends := m.pkg.crates[name]
	switch {
	case name == "self":
		return []item{{kind: declaresFile, in: m.root()}}
	case dir != "":
		if p := b.packageOf(dir); p.library != "" {
			return []item{{kind: declaresFile, in: b.crate(p, p.library)}}
		}
	}
	if depends || must || slices.Contains(standardCrates[:2], name) {
		return []item{{outside: name}}
	}
	return nil
}

// step returns what a name means after another item in a path.
func (b *binder) step(it item, name string, want kinds, from *module) []item {
	switch {
	case it.in == nil && last(it.outside)[0] >= 'a':
		return []item{{outside: it.outside + "::" + name}}
	case it.in == nil || it.kind != declaresFile: // a variant or a method belongs to its type
		return []item{it}
	case name == "super" && it.in.parent != nil:
		return []item{{kind: declaresFile, in: it.in.parent.self()}}
	}
	found := b.member(it.in, name, want, from, map[*module]bool{})
	if found == nil && it.in.parent == nil && want&macros != 0 {
		found = b.exportedMacro(it.in, name)
	}
	if found == nil && it.in.parent == nil && it.in.pkg.is2015 {
		found = b.crateNamed(it.in, name, false)
	}
	if found == nil {
		found = b.undeclared(it.in, name)
	}
	if found == nil {
		found = []item{{kind: declaresType, in: it.in, name: name, guessed: true}}
	}
	return found
}

// undeclared returns the module of a file that is there, though no `mod` that remit can see declares it.
func (b *binder) undeclared(m *module, name string) []item {
	if c := b.child(m, lang.Ref{Name: name, Form: declaresFile}); name != "" && name[0] >= 'a' && c.file != m.file && b.isFile(c.file) {
		return []item{{kind: declaresFile, in: c}}
	}
	return nil
}

// member returns what a module has under a name, for code in another.
func (b *binder) member(m *module, name string, want kinds, from *module, visited map[*module]bool) []item {
	if visited[m] {
		return nil
	}
	if found := b.named(m, name, want, from); found != nil {
		return found
	}
	return b.globbed(m, name, want, from, visited)
}

func visible(d lang.Ref, in, from *module) bool { return d.Form&public != 0 || from.within(in) }

// named returns what a module declares, or imports by name.
func (b *binder) named(m *module, name string, want kinds, from *module) (found []item) {
	for _, d := range b.declared(m, name) {
		switch kind := form(d); {
		case !visible(d, m, from) || d.TypeOnly && !from.test && from.file != m.file && len(b.declared(m, name)) > 1:
		case kind == imports:
			found = merge(found, b.imported(m, d, want))
		case kind == importsCrate && want&(1<<declaresFile) != 0:
			found = merge(found, b.crateNamed(m, d.Specifier, true))
		case (kind == declaresFile || kind == declaresInline) && want&(1<<declaresFile) != 0:
			found = merge(found, []item{{kind: declaresFile, in: b.child(m, d)}})
		case kind >= declaresType && want&(1<<kind) != 0:
			found = merge(found, []item{{kind: kind, in: m, name: name}})
		}
	}
	return found
}

// imported returns those of the items of a `use` that are of the wanted kinds.
func (b *binder) imported(m *module, d lang.Ref, want kinds) []item {
	return slices.DeleteFunc(slices.Clone(b.resolve(question{m, d.Specifier, anything, true})), func(it item) bool {
		if it.in == nil { // a bare name is a variable, and not the module or crate of that name
			return want == operands && last(it.outside)[0] >= 'a'
		}
		return want&(1<<it.kind) == 0 && !it.guessed
	})
}

// globbed returns what a module's globs import under a name.
func (b *binder) globbed(m *module, name string, want kinds, from *module, visited map[*module]bool) (found []item) {
	visited[m] = true
	for _, d := range b.declared(m, "*") {
		if !visible(d, m, from) {
			continue
		}
		for _, source := range b.resolve(question{m, d.Specifier, containers, true}) {
			switch {
			case source.in == nil:
			case source.kind == declaresFile:
				found = merge(found, b.member(source.in, name, want, m, visited))
			case want&operands != 0 && b.declared(b.inner(source.in, source.name, ""), name) != nil:
				found = merge(found, []item{source})
			}
		}
	}
	return found
}

// macroAbove finds a macro that is in scope because it, or a #[macro_use] module that has it, is declared further out.
func (b *binder) macroAbove(m *module, name string) []item {
	if slices.Contains(standardMacros, name) {
		return nil
	}
	for ; m != nil; m = m.parent {
		if found := b.macroBelow(m, name, spills); found != nil {
			return found
		}
	}
	return nil
}

// standardMacros are not searched for, which spares reading the crate's other files.
var standardMacros = strings.Fields("assert assert_eq assert_ne cfg concat dbg debug_assert debug_assert_eq debug_assert_ne env eprint eprintln " +
	"format format_args include_bytes include_str matches panic print println stringify todo unimplemented unreachable vec write writeln")

// exportedMacro finds a macro that #[macro_export] puts at a crate's root.
func (b *binder) exportedMacro(root *module, name string) []item {
	if name == "" || name[0] < '_' {
		return nil
	}
	if found := b.macroBelow(root, name, spills); found != nil {
		return found
	}
	return b.macroBelow(root, name, 0)
}

// macroBelow finds a macro in a module, or under it in the modules that have a flag.
func (b *binder) macroBelow(m *module, name string, flag uint8) []item {
	if slices.ContainsFunc(b.declared(m, name), func(d lang.Ref) bool { return form(d) == declaresMacro && (flag != 0 || d.Form&public != 0) }) {
		return []item{{kind: declaresMacro, in: m, name: name}}
	}
	for _, d := range b.declared(m, "mod") {
		if d.Form&flag == flag {
			if found := b.macroBelow(b.child(m, d), name, flag); found != nil {
				return found
			}
		}
	}
	return nil
}

func merge(items, more []item) []item {
	for _, it := range more {
		if !slices.Contains(items, it) {
			items = append(items, it)
		}
	}
	return items
}
