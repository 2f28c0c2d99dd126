// Package apitest lists what a package exports, one feature a line, so that a
// test can compare it with the frozen list of a release.
package apitest

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// Features returns the exported names of a package, with the fields and methods
// of its types. It looks through aliases and includes promoted members, so the
// lines stay the same when a type moves to another package.
func Features(pkg *types.Package) []string {
	var lines []string
	add := func(format string, args ...any) {
		lines = append(lines, "pkg "+pkg.Name()+", "+fmt.Sprintf(format, args...))
	}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		t := object.Type()
		switch object := object.(type) {
		case *types.Const:
			add("const %s %s = %s", name, describe(t), object.Val().ExactString())
		case *types.Var:
			add("var %s %s", name, describe(t))
		case *types.Func:
			add("func %s%s", name, signature(t.(*types.Signature)))
		case *types.TypeName:
			add("type %s %s", name, kind(t))
			for _, field := range fields(t) {
				add("field %s.%s %s", name, field.Name(), describe(field.Type()))
			}
			for receiver, t := range map[string]types.Type{name: t, "*" + name: types.NewPointer(t)} {
				for method := range types.NewMethodSet(t).Methods() {
					if method.Obj().Exported() {
						add("method (%s) %s%s", receiver, method.Obj().Name(), signature(method.Type().(*types.Signature)))
					}
				}
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func kind(t types.Type) string {
	switch t.Underlying().(type) {
	case *types.Struct:
		return "struct"
	case *types.Interface:
		return "interface"
	}
	return describe(t.Underlying())
}

// fields returns the exported fields that a selector on t can reach.
func fields(t types.Type) []*types.Var {
	var found []*types.Var
	seen := map[*types.Struct]bool{}
	var visit func(types.Type)
	visit = func(embedded types.Type) {
		if pointer, ok := embedded.Underlying().(*types.Pointer); ok {
			embedded = pointer.Elem()
		}
		s, ok := embedded.Underlying().(*types.Struct)
		if !ok || seen[s] {
			return
		}
		seen[s] = true
		for field := range s.Fields() {
			// A field that is shadowed or ambiguous cannot be selected.
			selected, _, _ := types.LookupFieldOrMethod(t, true, field.Pkg(), field.Name())
			if field.Exported() && selected == field {
				found = append(found, field)
			}
			if field.Embedded() {
				visit(field.Type())
			}
		}
	}
	visit(t)
	return found
}

// describe spells a type without package qualifiers.
func describe(t types.Type) string {
	if s, ok := t.(*types.Signature); ok {
		return "func" + signature(s)
	}
	return types.TypeString(t, func(*types.Package) string { return "" })
}

// signature leaves out the names of parameters, which callers do not depend on.
func signature(s *types.Signature) string {
	var constraints, params, results []string
	for p := range s.TypeParams().TypeParams() {
		constraints = append(constraints, describe(p)+" "+describe(p.Constraint()))
	}
	for v := range s.Params().Variables() {
		params = append(params, describe(v.Type()))
	}
	for v := range s.Results().Variables() {
		results = append(results, describe(v.Type()))
	}
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := "(" + strings.Join(params, ", ") + ")"
	if len(constraints) > 0 {
		text = "[" + strings.Join(constraints, ", ") + "]" + text
	}
	if len(results) > 0 {
		text += " (" + strings.Join(results, ", ") + ")"
	}
	return text
}
