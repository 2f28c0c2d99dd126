package csharp

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"remit/internal/source/lang"
)

// site is a declaration in a file.
type site struct {
	lang.Ref
	file     string
	projects []*project // those that compile the file
}

// resolver knows every declaration in the workspace.
type resolver struct {
	tree     lang.Tree
	owners   lang.Memo[string, *project]
	closures lang.Memo[*project, []*project]

	compilers  map[string][]*project // by file
	globals    map[*project][]lang.Ref
	namespaces map[string][]*project // with the projects that declare types under them
	simple     map[string]bool       // the last parts of the names of types and namespaces
	types      map[string][]site     // by full name
	bases      map[string]string     // by full name, as written
	statics    map[[2]string]bool    // by type and member
	methods    map[string]string     // the numbers of arguments that instance methods of that name take
	extensions map[string][]site
}

// Resolver implements lang.Language.
func (Language) Resolver(tree lang.Tree) lang.Resolver {
	r := &resolver{tree: tree, compilers: map[string][]*project{}, globals: map[*project][]lang.Ref{}, namespaces: map[string][]*project{}, simple: map[string]bool{},
		types: map[string][]site{}, bases: map[string]string{}, statics: map[[2]string]bool{}, methods: map[string]string{}, extensions: map[string][]site{}}
	offers := tree.Offers()
	files := slices.Sorted(maps.Keys(offers))
	var linkers []*project
	for _, file := range files {
		if p := r.owner(path.Dir(file)); len(p.linked) > 0 && !slices.Contains(linkers, p) {
			linkers = append(linkers, p)
		}
	}
	for _, file := range files {
		projects := slices.DeleteFunc(slices.Clone(linkers), func(p *project) bool { return !p.links(file) })
		if own := r.owner(path.Dir(file)); !own.loose || len(projects) == 0 {
			projects = slices.Insert(projects, 0, own)
		}
		r.compilers[file] = projects
		for _, ref := range offers[file] {
			r.declare(site{ref, file, projects})
		}
	}
	return r
}

func (r *resolver) declare(s site) {
	switch s.Form {
	case declaresType:
		r.types[s.Specifier] = append(r.types[s.Specifier], s)
		for part := range strings.SplitSeq(s.Specifier, ".") {
			r.simple[part] = true
		}
		for outer := parent(s.Specifier); outer != "" && r.types[outer] == nil; outer = parent(outer) {
			for _, p := range s.projects {
				if !slices.Contains(r.namespaces[outer], p) {
					r.namespaces[outer] = append(r.namespaces[outer], p)
				}
			}
		}
	case declaresBase:
		r.bases[s.Scope] = cmp.Or(r.bases[s.Scope], s.Specifier)
	case declaresStatic:
		r.statics[[2]string{s.Scope, s.Specifier}] = true
	case declaresMethod:
		if !strings.Contains(r.methods[s.Specifier], s.Name) {
			r.methods[s.Specifier] += s.Name
		}
	case declaresExtension:
		r.extensions[s.Specifier] = append(r.extensions[s.Specifier], s)
	default:
		for _, p := range s.projects {
			r.globals[p] = append(r.globals[p], s.Ref)
		}
	}
}

func parent(name string) string { return name[:max(strings.LastIndexByte(name, '.'), 0)] }

// withoutArity removes the generic arities from a name.
func withoutArity(name string) string {
	for {
		before, after, ok := strings.Cut(name, "`")
		if !ok {
			return strings.TrimPrefix(name, ".")
		}
		name = before + strings.TrimLeft(after, "0123456789")
	}
}

// binder resolves the names of one file.
type binder struct {
	*resolver
	file     string
	own      []*project
	visible  []*project
	open     bool
	usings   map[string][]lang.Ref // by scope, with their targets resolved
	roots    map[string]bool       // first parts of the outside namespaces that are in use
	edges    []lang.Edge
	linkedTo map[[2]string]bool
	aliases  map[string]bool
	baseOf   map[string]string
}

func (r *resolver) Resolve(file string, scan lang.Scan) (edges []lang.Edge, problems []lang.Problem) {
	b := binder{resolver: r, file: file, own: r.compilers[file], usings: map[string][]lang.Ref{},
		roots: map[string]bool{"System": true, "Microsoft": true}, linkedTo: map[[2]string]bool{}, aliases: map[string]bool{}, baseOf: map[string]string{}}
	if b.own == nil {
		b.own = []*project{r.owner(path.Dir(file))}
	}
	for _, p := range b.own {
		problems = lang.AddProblems(problems, p.problems...)
		b.visible = append(b.visible, r.closures.Get(p, r.closure)...)
		for _, ref := range slices.Concat(p.usings, r.globals[p]) {
			b.using(ref)
		}
	}
	for _, p := range b.visible {
		b.open = b.open || p.open
		for _, name := range p.packages {
			root, _, _ := strings.Cut(name, ".")
			b.roots[root] = true
		}
	}
	for _, ref := range scan.Refs {
		switch ref.Form {
		case usingNamespace, usingStatic, usingAlias:
			b.linkUsing(ref, b.using(ref))
		case methodCall:
			b.linkExtension(ref)
		default:
			b.linkName(ref)
		}
	}
	slices.SortStableFunc(b.edges, func(x, y lang.Edge) int { return x.Line - y.Line })
	return b.edges, problems
}

// link adds edges to the files of a declaration. One part of a partial type does not depend on its other parts.
func (b *binder) link(ref lang.Ref, name string, sites []site) {
	if slices.ContainsFunc(b.types[name], func(s site) bool { return s.file == b.file }) {
		return
	}
	for _, s := range sites {
		b.add(ref, name, lang.ToFile, s.file)
	}
}

func (b *binder) add(ref lang.Ref, name string, kind lang.Target, to string) {
	if key := [2]string{name, to}; !b.linkedTo[key] {
		ref.Specifier = withoutArity(name)
		b.linkedTo[key] = true
		b.edges = append(b.edges, ref.Edge(b.file, kind, to))
	}
}

func (b *binder) linkOutside(ref lang.Ref, name, space string) {
	kind := lang.ToOutside
	if space = withoutArity(space); space == "System" || strings.HasPrefix(space, "System.") {
		kind = lang.ToStandard
	}
	b.add(ref, name, kind, space)
}

// linkUsing adds the edge for a using directive. A namespace of the workspace gets none, because the edges go to the
// types that are used.
func (b *binder) linkUsing(ref lang.Ref, target string) {
	root, _, _ := strings.Cut(target, ".")
	switch sites := b.pick(b.types[target]); {
	case sites != nil:
		b.link(ref, target, sites)
	case b.namespaces[target] != nil && root != "System" && root != "Microsoft": // projects often add types to those two
	case ref.Form == usingNamespace || target == root:
		b.linkOutside(ref, target, target)
	default:
		b.linkOutside(ref, target, parent(target))
	}
}

func (b *binder) linkName(ref lang.Ref) {
	if ref.Form == attributeName {
		stem, arity, generic := strings.Cut(ref.Specifier, "`")
		stem += "Attribute"
		if generic {
			stem += "`" + arity
		}
		if types, rest := b.lookup(stem, ref.Scope); len(types) > 0 && len(rest) == 0 || !strings.Contains(stem, ".") && !strings.HasSuffix(ref.Specifier, "Attribute") {
			ref.Specifier = stem
		}
	}
	types, rest := b.lookup(ref.Specifier, ref.Scope)
	if len(types) == 0 {
		// A dotted name counts as a third-party type only if it starts with a known namespace.
		name, space := withoutArity(ref.Specifier), parent(withoutArity(ref.Specifier))
		if ref.Form == memberAccess {
			name, space = space, parent(space)
		}
		if root, _, _ := strings.Cut(space, "."); b.roots[root] && (b.namespaces[root] == nil || root == "System" || root == "Microsoft") {
			b.linkOutside(ref, name, space)
		}
		return
	}
	last := types[len(types)-1]
	// `User.Name` is about a value called User, unless the type has such a static member.
	first, _, _ := strings.Cut(ref.Specifier, ".")
	if len(rest) > 0 && strings.HasSuffix("."+last, "."+first) && first == withoutArity(first) && !b.hasStatic(last, withoutArity(rest[0])) {
		return
	}
	for _, name := range types {
		b.link(ref, name, b.pick(b.types[name]))
	}
}

// linkExtension links a call to the extension methods in scope that it may
// mean. The receiver's type is not known, so a call that an instance method
// would also fit is left alone.
func (b *binder) linkExtension(ref lang.Ref) {
	candidates := b.extensions[ref.Specifier]
	if candidates == nil || strings.Contains(b.methods[ref.Specifier], ref.Name) || strings.Contains(commonMethods, " "+ref.Specifier+" ") {
		return
	}
	for scope, more := ref.Scope, true; more; scope, more = parent(scope), scope != "" {
		sites := b.pick(slices.DeleteFunc(slices.Clone(candidates), func(s site) bool {
			space := parent(s.Scope)
			imported := func(u lang.Ref) bool {
				return u.Form == usingNamespace && u.Specifier == space || u.Form == usingStatic && u.Specifier == s.Scope
			}
			// Implicit usings import the framework's namespaces, so projects often put extension methods there.
			implicit := scope == "" && (strings.HasPrefix(space+".", "System.") || strings.HasPrefix(space, "Microsoft."))
			return !strings.Contains(s.Name, ref.Name) || space != scope && !implicit && !slices.ContainsFunc(b.usings[scope], imported)
		}))
		for _, s := range sites {
			b.link(ref, s.Scope, []site{s})
		}
		if sites != nil {
			return
		}
	}
}

// commonMethods are names that far more often mean a method of the standard library.
const commonMethods = " Add AddRange All Any Append Clear Concat Contains ContainsKey CopyTo Count Dispose EndsWith Equals First FirstOrDefault" +
	" ForEach GetHashCode GetType GetValue IndexOf Insert Last Max Min OrderBy Read Remove Replace Reverse Select SetValue Single Skip Split" +
	" StartsWith Substring Sum Take ToArray ToDictionary ToList ToString Trim TryAdd TryGetValue Where Write WriteLine "
