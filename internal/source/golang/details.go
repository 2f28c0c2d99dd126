package golang

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"

	"remit/internal/source/lang"
)

type reader struct {
	lang.Details
	fset            *token.FileSet
	function, class string
}

// Details implements lang.Language.
func (Language) Details(_ context.Context, path string, src []byte) (*lang.Details, error) {
	r := reader{fset: token.NewFileSet()}
	file, err := parser.ParseFile(r.fset, path, src, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok && len(list) > 0 {
		r.Problem = &lang.Problem{Kind: lang.Unparsable, File: path, Line: list[0].Pos.Line, Message: list[0].Msg, Incomplete: true}
	} else if err != nil {
		return nil, err
	}
	ast.Inspect(file, r.visit)
	methods := map[string]int{}
	for _, s := range r.Symbols {
		if s.Kind == lang.Method {
			methods[s.Container]++
		}
	}
	for i, s := range r.Symbols {
		if s.Kind == lang.Class || s.Kind == lang.Interface || s.Kind == lang.Type {
			r.Symbols[i].Methods = methods[s.Name]
		}
	}
	return &r.Details, nil
}

// line ignores //line directives, which point into other files.
func (r *reader) line(pos token.Pos) int { return r.fset.PositionFor(pos, false).Line }

func (r *reader) add(s lang.Symbol, name *ast.Ident, whole ast.Node) {
	if name.Name == "_" {
		return
	}
	s.Name, s.Line, s.Local = name.Name, r.line(name.Pos()), r.function != ""
	s.EndLine = max(s.Line, r.line(whole.End()))
	if s.Container == "" {
		s.Container = r.function
	}
	s.Visibility = "private"
	if name.IsExported() && !s.Local {
		s.Visibility = "public"
	}
	r.Symbols = append(r.Symbols, s)
}

func (r *reader) visit(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.FuncDecl:
		r.funcDecl(n)
		return false
	case *ast.TypeSpec:
		r.typeSpec(n)
	case *ast.GenDecl:
		kind := lang.Variable
		if n.Tok == token.CONST {
			kind = lang.Constant
		}
		for _, spec := range n.Specs {
			if value, ok := spec.(*ast.ValueSpec); ok {
				for _, name := range value.Names {
					r.add(lang.Symbol{Kind: kind, Type: text(value.Type)}, name, value)
				}
			}
		}
	case *ast.AssignStmt:
		for _, left := range n.Lhs {
			if name, ok := left.(*ast.Ident); ok && n.Tok == token.DEFINE {
				r.add(lang.Symbol{Kind: lang.Variable}, name, n)
			}
		}
	case *ast.FuncLit:
		if r.function == "" {
			r.function = "func"
			ast.Inspect(n.Body, r.visit)
			r.function = ""
			return false
		}
	case *ast.CallExpr:
		r.call(n.Fun, false)
	case *ast.CompositeLit:
		r.call(n.Type, true)
	}
	return true
}

func (r *reader) call(callee ast.Expr, isNew bool) {
	if name := baseName(callee); name != "" {
		r.Calls = append(r.Calls, lang.Call{Name: name, Line: r.line(callee.End()), New: isNew, Function: r.function, Class: r.class})
	}
}

func (r *reader) funcDecl(n *ast.FuncDecl) {
	s := r.signature(lang.Function, n.Type)
	if n.Recv != nil && len(n.Recv.List) > 0 {
		s.Kind, s.Container = lang.Method, baseName(n.Recv.List[0].Type)
	}
	if n.Body != nil {
		s.Complexity, s.Nesting = measure(n.Body)
	}
	r.add(s, n.Name, n)
	r.function, r.class = n.Name.Name, s.Container
	for _, field := range n.Type.Params.List {
		for _, name := range field.Names {
			r.add(lang.Symbol{Kind: lang.Parameter, Type: text(field.Type)}, name, field)
		}
	}
	if n.Body != nil {
		ast.Inspect(n.Body, r.visit)
	}
	r.function, r.class = "", ""
}

func (r *reader) signature(kind lang.Kind, t *ast.FuncType) lang.Symbol {
	s := lang.Symbol{Kind: kind, Parameters: r.params(t.Params), Complexity: 1}
	results := r.params(t.Results)
	for i, result := range results {
		if i > 0 {
			s.Type += ", "
		}
		s.Type += result.Type
	}
	if len(results) > 1 {
		s.Type = "(" + s.Type + ")"
	}
	return s
}

func (r *reader) params(list *ast.FieldList) (params []lang.Param) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		if len(field.Names) == 0 {
			params = append(params, lang.Param{Type: text(field.Type), Line: r.line(field.Pos())})
		}
		for _, name := range field.Names {
			params = append(params, lang.Param{Name: name.Name, Type: text(field.Type), Line: r.line(name.Pos())})
		}
	}
	return params
}

func (r *reader) typeSpec(n *ast.TypeSpec) {
	s := lang.Symbol{Kind: lang.Type}
	var members []*ast.Field
	switch t := n.Type.(type) {
	case *ast.StructType:
		s.Kind, members = lang.Class, t.Fields.List
	case *ast.InterfaceType:
		s.Kind, members = lang.Interface, t.Methods.List
	default:
		s.Type = text(t)
	}
	for _, member := range members {
		if name := baseName(member.Type); len(member.Names) == 0 && name != "" {
			s.Bases = append(s.Bases, name)
		}
	}
	r.add(s, n.Name, n)
	for _, member := range members {
		m := lang.Symbol{Kind: lang.Field, Type: text(member.Type)}
		if t, ok := member.Type.(*ast.FuncType); ok && s.Kind == lang.Interface {
			m = r.signature(lang.Method, t)
		}
		m.Container = n.Name.Name
		for _, name := range member.Names {
			r.add(m, name, member)
		}
	}
}

// measure counts a function literal with the function that holds it.
func measure(body *ast.BlockStmt) (complexity, nesting int) {
	complexity = 1
	depths := []int{0}
	elseIf := map[ast.Node]bool{}
	ast.Inspect(body, func(node ast.Node) bool {
		if node == nil {
			depths = depths[:len(depths)-1]
			return true
		}
		var branches, nests bool
		switch n := node.(type) {
		case *ast.IfStmt:
			branches, nests, elseIf[n.Else] = true, !elseIf[n], true
		case *ast.ForStmt, *ast.RangeStmt:
			branches, nests = true, true
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			nests = true
		case *ast.CaseClause:
			branches = n.List != nil
		case *ast.CommClause:
			branches = n.Comm != nil
		case *ast.BinaryExpr:
			branches = n.Op == token.LAND || n.Op == token.LOR
		}
		depth := depths[len(depths)-1]
		if branches {
			complexity++
		}
		if nests {
			depth++
		}
		depths = append(depths, depth)
		nesting = max(nesting, depth)
		return true
	})
	return complexity, nesting
}

func text(e ast.Expr) string {
	if e == nil {
		return ""
	}
	return types.ExprString(e)
}

// baseName returns a dotted name without pointers, type arguments or call arguments.
// A very long chain of calls keeps only its end.
func baseName(expr ast.Expr) (name string) {
	for range 64 {
		switch e := expr.(type) {
		case *ast.Ident:
			return e.Name + name
		case *ast.SelectorExpr:
			expr, name = e.X, "."+e.Sel.Name+name
		case *ast.CallExpr:
			expr, name = e.Fun, "()"+name
		case *ast.StarExpr:
			expr = e.X
		case *ast.ParenExpr:
			expr = e.X
		case *ast.IndexExpr:
			expr = e.X
		case *ast.IndexListExpr:
			expr = e.X
		default:
			return name
		}
	}
	return name
}
