package csharp

import (
	"slices"
	"strings"

	"remit/internal/source/lang"
)

// using applies a using directive, and returns the full name of its target, which is looked up without regard to other
// directives.
func (b *binder) using(ref lang.Ref) string {
	target, absolute := strings.CutPrefix(ref.Specifier, ".")
	for scope := ref.Scope; scope != "" && !absolute; scope = parent(scope) {
		if full := scope + "." + target; b.namespaces[full] != nil || b.types[full] != nil {
			target = full
			break
		}
	}
	root, _, _ := strings.Cut(target, ".")
	ref.Specifier, b.roots[root], b.aliases[ref.Name] = target, true, true
	b.usings[ref.Scope] = append(b.usings[ref.Scope], ref)
	return target
}

// pick returns the declarations that the file means: those of its own project,
// or else those of the projects that it can see.
func (b *binder) pick(sites []site) []site {
	var own, seen, unseen []site
	for _, s := range sites {
		switch {
		case s.Form == declaresType && s.Name == "file" && s.file != b.file:
		case slices.ContainsFunc(s.projects, func(p *project) bool { return slices.Contains(b.own, p) }):
			own = append(own, s)
		case slices.ContainsFunc(s.projects, b.sees):
			seen = append(seen, s)
		case b.open:
			unseen = append(unseen, s)
		}
	}
	switch {
	case own != nil:
		return own
	case seen != nil:
		// A non-public type counts only if there is no public one: InternalsVisibleTo may expose it.
		public := slices.IndexFunc(seen, func(s site) bool { return s.Form == declaresType && s.Name == "public" })
		if public >= 0 {
			home := seen[public].projects[0]
			return slices.DeleteFunc(seen, func(s site) bool { return s.Name != "public" && s.projects[0] != home })
		}
		return seen
	}
	return unseen
}

func (b *binder) isType(name string) bool { return b.pick(b.types[name]) != nil }

// lookup binds as much of a dotted name as names types. It returns those types,
// outermost first, and the parts that are left.
func (b *binder) lookup(name, scope string) (types, rest []string) {
	parts := strings.Split(name, ".")
	at := ""
	if parts[0] != "" {
		if at = b.first(parts[0], scope); at == "" {
			return nil, nil
		}
	}
	for rest = parts[1:]; ; rest = rest[1:] {
		isType := b.isType(at)
		if isType {
			types = append(types, at)
		}
		if len(rest) == 0 {
			return types, nil
		}
		if isType {
			at = b.nested(at, rest[0])
		} else {
			at = lang.Qualify(at, rest[0])
		}
		if at == "" {
			return types, rest
		}
	}
}

// first binds a simple name as the compiler does: from the inside out, and at
// each level members before aliases before imported types.
func (b *binder) first(name, scope string) string {
	if !b.simple[name] && !b.aliases[name] {
		return ""
	}
	for more := true; more; scope, more = parent(scope), scope != "" {
		if full := lang.Qualify(scope, name); b.isNamespace(full) {
			return full
		}
		if full := b.nested(scope, name); full != "" {
			return full
		}
		for _, u := range b.usings[scope] {
			if u.Form == usingAlias && u.Name == name {
				return u.Specifier
			}
		}
		for _, u := range b.usings[scope] {
			if u.Form != usingAlias && b.isType(u.Specifier+"."+name) {
				return u.Specifier + "." + name
			}
		}
	}
	return ""
}

func (b *binder) isNamespace(name string) bool {
	return slices.ContainsFunc(b.namespaces[name], func(p *project) bool { return b.open || b.sees(p) })
}

func (b *binder) sees(p *project) bool { return p.loose || slices.Contains(b.visible, p) }

// lineage returns a type and its base classes, as far as the workspace declares them.
func (b *binder) lineage(name string) []string {
	line := []string{name}
	for len(line) < maxScopes && b.bases[name] != "" {
		base, known := b.baseOf[name]
		if !known {
			b.baseOf[name] = "" // stops the recursion if the inheritance is circular
			if types, rest := b.lookup(b.bases[name], parent(name)); len(types) > 0 && rest == nil {
				base = types[len(types)-1]
			}
			b.baseOf[name] = base
		}
		if name = base; name != "" {
			line = append(line, name)
		}
	}
	return line
}

// nested returns the type of that name in a namespace or type, or in its bases.
func (b *binder) nested(outer, name string) string {
	for _, holder := range b.lineage(outer) {
		if full := lang.Qualify(holder, name); b.isType(full) {
			return full
		}
	}
	return ""
}

func (b *binder) hasStatic(name, member string) bool {
	return b.statics[[2]string{name, anyMember}] || slices.ContainsFunc(b.lineage(name), func(holder string) bool { return b.statics[[2]string{holder, member}] })
}
