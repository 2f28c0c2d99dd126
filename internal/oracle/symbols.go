package oracle

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/source/syntax"
	"remit/internal/spec/contract"
)

func checkMetric(f *subject, r *contract.Metric) {
	limit := func(line int, name string, value int, unit, fix string) {
		if value > *r.Threshold {
			f.report(line, r.Metric+" "+name, fix, "%s has %s; the limit is %d", cmp.Or(clip(name), "the file"), fmt.Sprintf(unit, value), *r.Threshold)
		}
	}
	const split = "Split it by what its parts are for."
	switch r.Metric {
	case contract.FileSize:
		limit(0, "", int(f.Size), "%d bytes", split)
		return
	case contract.FileLength:
		if data, ok := f.text(); ok && len(data) > 0 {
			limit(0, "", 1+bytes.Count(data[:len(data)-1], []byte("\n")), "%d lines", split)
		}
		return
	case contract.ImportCount:
		imported := map[string]bool{}
		for _, e := range f.Edges {
			imported[e.To] = true
		}
		limit(0, "", len(imported), "%d imports", split)
		return
	}
	details := f.parsed()
	if details == nil {
		return
	}
	classes := 0
	for _, s := range details.Symbols {
		name := lang.Qualify(s.Container, s.Name)
		switch {
		case s.Kind == lang.Class && r.Metric == contract.ClassSize:
			classes++
			if !r.PerFile() {
				limit(s.Line, name, s.Methods, "%d methods", split)
			}
		case !s.Kind.Callable() && s.Complexity == 0: // a property may have a body too
		case r.Metric == contract.Complexity:
			limit(s.Line, name, s.Complexity, "a cyclomatic complexity of %d", "Move some of its branches into functions of their own.")
		case r.Metric == contract.FunctionLength:
			limit(s.Line, name, s.Length(), "%d lines", split)
		case r.Metric == contract.NestingDepth:
			limit(s.Line, name, s.Nesting, "%d levels of nesting", "Return early, or move the inner block into a function.")
		case r.Metric == contract.ParameterCount:
			limit(s.Line, name, len(s.Parameters), "%d parameters", "Pass those that belong together as one value.")
		}
	}
	if r.Metric == contract.ClassSize && r.PerFile() {
		limit(0, "", classes, "%d classes", split)
	}
}

func checkShape(f *subject, r *contract.Shape) {
	selected := func(class string) bool { return r.ClassPattern.IsZero() || f.matches(r.ClassPattern, class) }
	isSubject := func(d source.Declaration) bool { return d.Kind == lang.Class && selected(d.Name) }
	if r.ReturnPattern.IsZero() && !slices.ContainsFunc(f.declarations(), isSubject) {
		return
	}
	details := f.parsed()
	if details == nil {
		return
	}
	for _, s := range details.Symbols {
		name := lang.Qualify(s.Container, s.Name)
		has := func(base string) bool {
			return slices.ContainsFunc(s.Bases, func(written string) bool { return namesType(base, written) })
		}
		switch {
		case s.Kind == lang.Class && !s.Local && selected(s.Name):
			if len(r.MustImplement) > 0 && !slices.ContainsFunc(r.MustImplement, has) {
				wanted := strings.Join(r.MustImplement, " or ")
				f.report(s.Line, "lacks "+name, "Derive it from "+wanted+".", "%s does not derive from %s", name, wanted)
			}
			if i := slices.IndexFunc(r.MustNotImplement, has); i >= 0 {
				f.report(s.Line, "derives "+name, "Remove that base.", "%s must not derive from %s", name, r.MustNotImplement[i])
			}
		case s.Kind != lang.Function && s.Kind != lang.Method || r.ReturnPattern.IsZero() || s.Local || !selected(s.Container):
		case r.MethodScope == "public" && s.Visibility != "public" || wildcard(r.ExcludeMethods, s.Name):
		case slices.ContainsFunc(r.ExcludeReturnTypes, func(t string) bool { return namesType(t, s.Type) }):
		case !f.matches(r.ReturnPattern, s.Type):
			f.report(s.Line, "returns "+name, "Declare a return type that matches.", "%s returns %s, which does not match `%s`", name, cmp.Or(clip(s.Type), "no declared type"), r.ReturnPattern)
		}
	}
}

// namesType reports whether a contract's name for a type is that of one
// written in the code, perhaps with a qualifier and type arguments.
func namesType(name, written string) bool {
	bare := written
	if i := strings.IndexAny(written, "<[("); i > 0 {
		bare = written[:i]
	}
	return name == written || wildcard([]string{name, "*." + name, "*::" + name}, bare)
}

// wildcard reports whether a name matches one of the patterns, in which * is any text.
func wildcard(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // a malformed pattern can still equal the name
		return ok || pattern == name
	})
}

func checkCalls(f *subject, r *contract.Calls) {
	details := f.parsed()
	if details == nil {
		return
	}
	var constructors []source.Symbol
	for _, s := range details.Symbols {
		if s.Kind == lang.Constructor && wildcard(r.InConstructorsOf, s.Container) {
			constructors = append(constructors, s)
			if r.NeedParameters && len(s.Parameters) == 0 {
				f.report(s.Line, "constructor "+s.Container, "Pass its dependencies in.", "the constructor of %s takes no dependencies", s.Container)
			}
		}
	}
	for _, call := range details.Calls {
		inside := func(s source.Symbol) bool { return s.Line <= call.Line && call.Line <= s.EndLine }
		if wildcard(r.Forbid, call.Name) && (len(r.InConstructorsOf) == 0 || slices.ContainsFunc(constructors, inside)) {
			f.report(call.Line, "call "+call.Name+" "+lang.Qualify(call.Class, call.Function), "Do without this call here.", "calls %s, which is forbidden here", clip(call.Name))
		}
	}
}

func checkSymbols(f *subject, r *contract.Symbols) {
	details := f.parsed()
	if details == nil {
		return
	}
	declared := false
	visit := func(s source.Symbol) {
		if !described(f, r, s) {
			return
		}
		declared = true
		if !r.Wanted() {
			name := lang.Qualify(s.Container, s.Name)
			f.report(s.Line, "symbol "+name, "Change its declaration.", "%s: the %s %s", cmp.Or(f.check.Name, "Forbidden "+r.Subject()), s.Kind, clip(name))
		}
	}
	for _, s := range details.Symbols {
		visit(s)
		for _, p := range s.Parameters {
			if slices.Contains(r.Filter.Kind, string(lang.Parameter)) {
				visit(source.Symbol{Kind: lang.Parameter, Name: p.Name, Container: lang.Qualify(s.Container, s.Name), Line: p.Line, Type: p.Type})
			}
		}
	}
	if r.Wanted() && !declared {
		f.report(0, "absent", "Declare one.", "the file declares no %s", r.Subject())
	}
}

func described(f *subject, r *contract.Symbols, s source.Symbol) bool {
	in, out := r.Filter, r.Exclude
	among := func(values []string, value string) bool { return len(values) == 0 || slices.Contains(values, value) }
	hasAll := func(modifiers string) bool {
		return !slices.ContainsFunc(strings.Fields(modifiers), func(m string) bool { return !s.Has(m) })
	}
	return among(in.Kind, string(s.Kind)) && among(in.Visibility, s.Visibility) && hasAll(strings.Join(in.HasModifier, " ")) &&
		(in.ReturnType == "" || in.ReturnType == s.Type) &&
		(in.NamePattern.IsZero() || f.matches(in.NamePattern, s.Name)) &&
		(in.ContainerPattern.IsZero() || f.matches(in.ContainerPattern, s.Container)) &&
		!slices.ContainsFunc(out.Modifiers, hasAll) && !f.matches(out.NamePattern, s.Name) &&
		!slices.ContainsFunc(out.Containers, func(part string) bool { return strings.Contains(s.Container, part) })
}

func checkQuery(f *subject, r *contract.Query) {
	data, ok := f.text()
	if !ok {
		return
	}
	grammar, data := source.Program(f.Path, data)
	query, err := syntax.Compile(grammar, r.Query)
	if err != nil {
		f.found = append(f.found, cannotRun(f.check, "%s:%d: %v; fix it, or narrow applies_to", f.check.File, f.check.Line, err))
		return
	}
	tree, err := syntax.Parse(f.ctx, grammar, data)
	if err != nil {
		f.fail(err)
		return
	}
	defer tree.Close()
	if line := tree.FirstError(); line > 0 {
		f.partlyRead(line)
	}
	for m := range query.Matches(tree.Root()) {
		if len(m.Captures) > 0 {
			node := m.Captures[0].Node
			text, _, _ := strings.Cut(node.Text(), "\n")
			f.report(node.Line(), "node "+strings.Join(strings.Fields(text), " "), "Remove or rewrite it.", "%s", cmp.Or(r.Message, f.check.Name, "this "+node.Type()+" is forbidden here"))
		}
	}
}
