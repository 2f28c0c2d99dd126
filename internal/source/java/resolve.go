package java

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"remit/internal/source/lang"
)

// resolver finds a type by its path, so resolving one file reads few others.
type resolver struct {
	tree     lang.Tree
	listings lang.Memo[string, []string]
	dirs     lang.Memo[string, bool]
	allRoots lang.Memo[string, []string]
	near     lang.Memo[string, []string]
	folders  lang.Memo[place, []string]
	units    lang.Memo[string, *unit]
	lodgers  lang.Memo[[2]string, string]
}

// Resolver implements lang.Language.
func (Language) Resolver(tree lang.Tree) lang.Resolver { return &resolver{tree: tree} }

// unit is a file, with what it declares and imports.
type unit struct {
	file, pkg, root string
	types           map[string]uint8    // the form of each, by its name with those around it
	bases           map[string][]string // as written
	imports         map[string]string   // by their last names
	wildcards       []string
}

func newUnit(file string, refs []lang.Ref) *unit {
	u := &unit{file: file, types: map[string]uint8{}, bases: map[string][]string{}, imports: map[string]string{}}
	for _, r := range refs {
		switch r.Form {
		case inPackage:
			u.pkg = r.Name
		case declaresType, hidesType:
			u.types[lang.Qualify(r.Scope, r.Name)] = r.Form
		case extends:
			u.bases[r.Scope] = append(u.bases[r.Scope], r.Specifier)
		case importsName:
			u.imports[last(r.Specifier)] = r.Specifier
		case importsAll:
			u.wildcards = append(u.wildcards, r.Specifier)
		}
	}
	u.root = rootOf(file, u.pkg)
	return u
}

// class is a type of the repository, or, without a file, one outside it.
type class struct{ file, pkg, name string }

func (c class) found() bool { return c.name != "" }

// binder resolves the names of one file.
type binder struct {
	*resolver
	own   *unit
	bases map[class][]class
}

func (r *resolver) Resolve(file string, scan lang.Scan) (edges []lang.Edge, _ []lang.Problem) {
	b := binder{r, newUnit(file, slices.Concat(scan.Offers, scan.Refs)), map[class][]class{}}
	seen := map[[2]string]bool{}
	for _, ref := range scan.Refs {
		for _, e := range b.edges(ref) {
			if key := [2]string{e.To, e.Specifier}; e.To != file && !seen[key] {
				seen[key], edges = true, append(edges, e)
			}
		}
	}
	slices.SortStableFunc(edges, func(x, y lang.Edge) int { return x.Line - y.Line })
	return edges, nil
}

func (b *binder) edges(ref lang.Ref) (edges []lang.Edge) {
	var c class
	var rest []string
	if ref.Form == importsName || ref.Form == importsAll {
		c, rest = b.qualified(b.own, ref.Specifier)
	} else {
		c, rest = b.lookup(b.own, ref.Scope, ref.Specifier)
	}
	switch {
	case !c.found() && ref.Form == importsAll && len(b.sourceFolders(ref.Specifier)) > 0: // the edges go to the types that are used
		return nil
	case !c.found() && ref.Form == importsAll:
		return []lang.Edge{ref.Edge(b.own.file, outsideKind(ref.Specifier), ref.Specifier)}
	case !c.found() && ref.Form == importsName:
		c = class{pkg: parent(ref.Specifier), name: last(ref.Specifier)}
	case !c.found() || c.file == "" && ref.Form == qualifier && !strings.Contains(c.pkg, "."): // a field of an inherited variable
		return nil
	}
	ref.Specifier = lang.Qualify(c.pkg, first(c.name))
	if c.file == "" {
		if folders := b.sourceFolders(c.pkg); len(folders) > 0 {
			return []lang.Edge{ref.Edge(b.own.file, lang.ToMissing, path.Join(folders[0], c.name+".java"))}
		}
		return []lang.Edge{ref.Edge(b.own.file, outsideKind(c.pkg), c.pkg)}
	}
	// In A.B, A may have inherited B from a type in another file.
	for edges = append(edges, ref.Edge(b.own.file, lang.ToFile, c.file)); len(rest) > 0; rest = rest[1:] {
		if c = b.member(c, rest[0], 0); !c.found() {
			break
		}
		ref.Specifier = lang.Qualify(c.pkg, first(c.name))
		edges = append(edges, ref.Edge(b.own.file, lang.ToFile, c.file))
	}
	return edges
}

// standardPackages are those of the JDK. Other packages under javax, such as javax.persistence, are libraries.
var standardPackages = strings.Fields("java jdk sun com.sun org.w3c.dom org.xml.sax org.ietf.jgss javax.accessibility javax.annotation.processing " +
	"javax.crypto javax.imageio javax.lang javax.management javax.naming javax.net javax.print javax.rmi javax.script javax.security " +
	"javax.smartcardio javax.sound javax.sql javax.swing javax.tools javax.transaction.xa javax.xml")

func outsideKind(pkg string) lang.Target {
	if slices.ContainsFunc(standardPackages, func(s string) bool { return pkg == s || strings.HasPrefix(pkg, s+".") }) {
		return lang.ToStandard
	}
	return lang.ToOutside
}

func (b *binder) unitOf(file string) *unit {
	if file == b.own.file {
		return b.own
	}
	return b.units.Get(file, func(file string) *unit { return newUnit(file, b.tree.OffersOf(file, nil)) })
}

// lookup returns the type with which a dotted name starts, and the rest of the name.
func (b *binder) lookup(u *unit, scope, dotted string) (class, []string) {
	names := strings.Split(dotted, ".")
	if c, rest := b.simple(u, scope, names[0]); c.found() {
		return c, append(rest, names[1:]...)
	}
	if len(names) == 1 || isCapital(dotted) {
		return class{}, nil
	}
	return b.qualified(u, dotted)
}

// simple looks a name up as the compiler does: in the types around it and their bases, the imports by name, the package,
// and the imports with a star. An import of a nested type gives the outermost one, and the names that lead on from it.
func (b *binder) simple(u *unit, scope, name string) (class, []string) {
	for at := scope; at != ""; at = parent(at) {
		if c := b.member(class{u.file, u.pkg, at}, name, 0); c.found() {
			return c, nil
		}
	}
	if u.types[name] != 0 {
		return class{u.file, u.pkg, name}, nil
	}
	if full := u.imports[name]; full != "" {
		return b.qualified(u, full)
	}
	if c := b.topLevel(u, u.pkg, name); c.found() {
		return c, nil
	}
	var inherited class // which a star imports only if it is static, so it comes last
	for _, wildcard := range u.wildcards {
		if c := b.topLevel(u, wildcard, name); c.found() {
			return c, nil
		}
		owner := b.innermost(b.qualified(u, wildcard))
		c := b.member(owner, name, 0)
		if c.found() && c.file == owner.file {
			return c, nil
		}
		inherited = cmp.Or(inherited, c)
	}
	if file := b.lodger(path.Dir(u.file), name); file != "" {
		return class{file, u.pkg, name}, nil
	}
	return inherited, nil
}

func (b *binder) innermost(c class, rest []string) class {
	for _, name := range rest {
		c = b.member(c, name, 0)
	}
	return c
}

// qualified returns the type that follows the package in a full name. Outside the repository, that is the first name with
// a capital.
func (b *binder) qualified(u *unit, dotted string) (class, []string) {
	names := strings.Split(dotted, ".")
	for i := 1; i < len(names); i++ {
		pkg := strings.Join(names[:i], ".")
		if c := b.topLevel(u, pkg, names[i]); c.found() {
			return c, names[i+1:]
		}
		if isCapital(names[i]) && (i+1 == len(names) || !b.isDir(folderOf(u.root, pkg+"."+names[i]))) {
			if file := b.lodger(folderOf(u.root, pkg), names[i]); file != "" {
				return class{file, pkg, names[i]}, names[i+1:]
			}
			return class{pkg: pkg, name: names[i]}, nil
		}
	}
	return class{}, nil
}

func isCapital(name string) bool { return name != "" && name[:1] != strings.ToLower(name[:1]) }

// topLevel finds the file that is named after a type.
func (b *binder) topLevel(u *unit, pkg, name string) class {
	in := func(folders ...string) class {
		for _, dir := range folders {
			for _, file := range []string{name + ".java", name + ".kt"} {
				if _, ok := slices.BinarySearch(b.list(dir), file); ok {
					return class{path.Join(dir, file), pkg, name}
				}
			}
		}
		return class{}
	}
	own := folderOf(u.root, pkg)
	if pkg == u.pkg {
		own = path.Dir(u.file)
	}
	if c := in(own); c.found() {
		return c
	}
	return in(b.folders.Get(place{u.root, pkg}, b.foldersOf)...)
}

// sourceFolders returns the folders in which the repository has files of a package.
func (b *binder) sourceFolders(pkg string) []string {
	folders := append([]string{folderOf(b.own.root, pkg)}, b.folders.Get(place{b.own.root, pkg}, b.foldersOf)...)
	return slices.DeleteFunc(folders, func(dir string) bool {
		return !slices.ContainsFunc(b.list(dir), func(name string) bool { return strings.HasSuffix(name, ".java") })
	})
}

// lodger finds a type that is declared at the top of another type's file.
func (b *binder) lodger(dir, name string) string {
	if !isCapital(name) || slices.Contains(langTypes, name) {
		return ""
	}
	declaration := lang.Ref{Name: name, Form: declaresType}
	worth := func(src []byte) bool {
		return slices.ContainsFunc([]string{"class ", "interface ", "enum ", "record "}, func(keyword string) bool { return bytes.Contains(src, []byte(keyword+name)) })
	}
	return b.lodgers.Get([2]string{dir, name}, func([2]string) string {
		for _, entry := range b.list(dir) {
			if file := path.Join(dir, entry); strings.HasSuffix(entry, ".java") && slices.Contains(b.tree.OffersOf(file, worth), declaration) {
				return file
			}
		}
		return ""
	})
}

// langTypes are the usual types of java.lang, for which a package's files are not searched.
var langTypes = strings.Fields("Boolean Class Deprecated Double Exception IllegalArgumentException IllegalStateException Integer Long Math " +
	"Object Override RuntimeException String StringBuilder SuppressWarnings System Thread Throwable")

// member finds a type that another declares or inherits.
func (b *binder) member(c class, name string, depth int) class {
	const maxDepth = 12 // bases may lead in a circle
	if c.file == "" || depth > maxDepth || !isCapital(name) || depth > 0 && slices.Contains(langTypes, name) {
		return class{}
	}
	u := b.unitOf(c.file)
	if form := u.types[c.name+"."+name]; form == declaresType || form == hidesType && c.file == b.own.file {
		return class{c.file, c.pkg, c.name + "." + name}
	}
	for _, base := range b.basesOf(c, u) {
		if found := b.member(base, name, depth+1); found.found() {
			return found
		}
	}
	return class{}
}

func (b *binder) basesOf(c class, u *unit) []class {
	bases, known := b.bases[c]
	if known {
		return bases
	}
	b.bases[c] = nil
	written := u.bases[c.name]
	if base, anonymous := strings.CutPrefix(last(c.name), "new "); anonymous {
		written = []string{strings.ReplaceAll(base, " ", ".")}
	}
	for _, name := range written {
		if base := b.innermost(b.lookup(u, parent(c.name), name)); base.file != "" && base != c && !slices.Contains(bases, base) {
			bases = append(bases, base)
		}
	}
	b.bases[c] = bases
	return bases
}
