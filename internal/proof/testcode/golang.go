package testcode

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"remit/internal/text/lazy"
)

var (
	goTestName = lazy.Regexp(`^(Test|Fuzz|Example)([^a-z]|$)`)
	goFailure  = lazy.Regexp(`^(Error|Errorf|Fatal|Fatalf|Fail|FailNow)$`)
	goSkip     = lazy.Regexp(`^Skip(f|Now)?$`)
)

type goReader struct {
	*outline
	base    int
	handles map[string]bool // the names of *testing.T parameters
	imports map[string]bool
	structs map[string]*ast.StructType
}

// outlineGo outlines as much of a file as parses. Tests after a syntax error may be missed, and are then reported as
// removed.
func outlineGo(file string, src []byte) *outline {
	fset := token.NewFileSet()
	r := goReader{outline: newOutline(src), structs: map[string]*ast.StructType{}, base: fset.Base(), handles: map[string]bool{}, imports: map[string]bool{}}
	tree, _ := parser.ParseFile(fset, file, src, parser.ParseComments|parser.SkipObjectResolution)
	for _, spec := range tree.Imports {
		if spec.Name != nil {
			r.imports[spec.Name.Name] = true
		} else {
			r.imports[path.Base(strings.Trim(spec.Path.Value, `"`))] = true
		}
	}
	ast.PreorderStack(tree, nil, func(n ast.Node, stack []ast.Node) bool {
		r.visit(n, stack, strings.HasSuffix(file, "_test.go"))
		return true
	})
	r.scan()
	for _, group := range tree.Comments {
		for _, c := range group.List {
			r.comments = append(r.comments, r.at(c))
			if constraint.IsGoBuild(c.Text) {
				r.guards = append(r.guards, guard{head: r.at(c), over: r.whole(), label: c.Text, skip: true})
			}
		}
		if text := strings.ToLower(group.Text()); strings.HasPrefix(text, "output:") || strings.HasPrefix(text, "unordered output:") {
			r.checks = append(r.checks, check{span: r.at(group), label: group.Text()})
		}
	}
	return r.outline
}

func (r *goReader) between(from, to token.Pos) span {
	start := min(max(int(from)-r.base, 0), len(r.src))
	return span{start, min(max(int(to)-r.base, start), len(r.src))}
}

func (r *goReader) at(n ast.Node) span { return r.between(n.Pos(), n.End()) }

func (r *goReader) scan() {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(r.src))
	s.Init(file, r.src, nil, 0)
	previous := token.ILLEGAL
	for {
		pos, tok, text := s.Scan()
		if text == "" {
			text = tok.String()
		}
		w := word{span: span{file.Offset(pos), min(file.Offset(pos)+len(text), len(r.src))}, text: text}
		last := len(r.words) - 1
		switch {
		case tok == token.EOF:
			return
		case tok == token.COMMA || tok == token.SEMICOLON:
		case tok == token.PERIOD && last >= 0 && r.isPackage(r.words[last]):
			r.words = r.words[:last] // a test may move into or out of the package that it tests
		default:
			if unquoted, err := strconv.Unquote(text); err == nil && tok == token.STRING {
				w.text = quoted(unquoted)
			}
			if tok == token.IDENT && text != "true" && text != "false" && text != "nil" {
				if previous != token.PERIOD {
					w.kind = name
				}
			} else if tok.IsLiteral() {
				w.kind = literal
			}
			r.words = append(r.words, w)
		}
		previous = tok
	}
}

// isPackage reports whether a word names an imported package that no variable hides.
func (r *goReader) isPackage(w word) bool {
	return w.kind == name && r.imports[w.text] && !slices.ContainsFunc(r.defs, func(d def) bool {
		return d.name == w.text && (d.kind == assigned || d.kind == iterated) && d.value.end <= w.start && r.scope(d.value).contains(w.span)
	})
}

func (r *goReader) visit(n ast.Node, stack []ast.Node, testFile bool) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		if n.Body != nil {
			f := function{span: r.at(n), name: n.Name.Name, body: r.at(n.Body), params: fieldNames(n.Type.Params), method: n.Recv != nil}
			r.funcs = append(r.funcs, f)
			if testFile && goTestName().MatchString(f.name) && f.name != "TestMain" {
				r.tests = append(r.tests, f)
			}
		}
	case *ast.FuncLit:
		r.funcs = append(r.funcs, function{span: r.at(n), body: r.at(n.Body)})
		if _, passed := stack[len(stack)-1].(*ast.CallExpr); !passed {
			r.guards = append(r.guards, guard{head: r.at(n.Type), over: r.at(n.Body), label: "closure"})
		}
	case *ast.Field:
		if text := r.text(r.at(n.Type)).Source; strings.Contains(text, "testing.") || strings.HasSuffix(text, ".T") {
			for _, id := range n.Names {
				r.handles[id.Name] = true
			}
		}
	case *ast.IfStmt:
		r.guards = append(r.guards, guard{head: r.at(n.Cond), over: r.at(n.Body), label: "if"})
		r.branches = append(r.branches, branch{test: r.at(n.Cond), result: r.at(n.Body)})
		if n.Else != nil {
			r.guards = append(r.guards, guard{head: r.at(n.Cond), over: r.at(n.Else), label: "else"})
		}
	case *ast.CaseClause, *ast.CommClause:
		r.guards = append(r.guards, guard{head: r.caseHead(n), over: r.at(n), label: "if"})
		r.branches = append(r.branches, branch{test: r.caseHead(n), result: span{r.caseHead(n).end, r.at(n).end}})
	case *ast.SwitchStmt:
		if n.Tag != nil {
			r.guards = append(r.guards, guard{head: r.at(n.Tag), over: r.at(n.Body), label: "switch"})
		}
	case *ast.ForStmt:
		r.forLoop(n)
	case *ast.RangeStmt:
		r.rangeLoop(n)
	case *ast.TypeSpec:
		if s, ok := n.Type.(*ast.StructType); ok {
			r.structs[n.Name.Name] = s
		}
	case *ast.AssignStmt:
		if _, isFunc := n.Rhs[0].(*ast.FuncLit); isFunc && n.Tok == token.ASSIGN {
			r.addMock(r.at(n), goChain(n.Lhs[0]))
		}
		if n.Tok == token.ASSIGN || n.Tok == token.DEFINE {
			r.define(n.Lhs, n.Rhs, assigned)
		} else {
			r.define(n.Lhs, n.Rhs, altered)
		}
	case *ast.ValueSpec:
		var names []ast.Expr
		for _, id := range n.Names {
			names = append(names, id)
		}
		r.define(names, n.Values, assigned)
	case *ast.CompositeLit:
		l := list{span: r.at(n)}
		for _, element := range n.Elts {
			l.rows = append(l.rows, r.at(element))
		}
		switch n.Type.(type) {
		case *ast.ArrayType, *ast.MapType:
			r.lists = append(r.lists, l)
			r.rows(n)
		}
	case *ast.ReturnStmt, *ast.BranchStmt:
		r.exits = append(r.exits, exit{span: r.at(n)})
	case *ast.ExprStmt:
		if c, ok := n.X.(*ast.CallExpr); ok {
			r.statement(c, stack)
		}
	}
}

func (r *goReader) caseHead(n ast.Node) span {
	if c, ok := n.(*ast.CaseClause); ok {
		return r.between(c.Pos(), c.Colon)
	}
	return r.between(n.Pos(), n.(*ast.CommClause).Colon)
}

func (r *goReader) define(names, values []ast.Expr, kind defKind) {
	for i, target := range names {
		chain := goChain(target)
		if len(chain) == 0 || chain[0] == "_" || len(values) == 0 {
			continue
		}
		d := def{chain[0], r.at(values[min(i, len(values)-1)]), kind, memberOf(chain)}
		if _, whole := target.(*ast.Ident); !whole {
			d.kind = altered
		}
		r.defs = append(r.defs, d)
	}
}

func goChain(e ast.Expr) []string {
	switch e := e.(type) {
	case *ast.Ident:
		return []string{e.Name}
	case *ast.SelectorExpr:
		return append(goChain(e.X), e.Sel.Name)
	case *ast.CallExpr:
		return goChain(e.Fun)
	case *ast.IndexExpr:
		return goChain(e.X)
	case *ast.StarExpr:
		return goChain(e.X)
	}
	return nil
}

func (r *goReader) statement(c *ast.CallExpr, stack []ast.Node) {
	names := goChain(c)
	if len(names) == 0 {
		return
	}
	method := names[len(names)-1]
	onHandle := len(names) > 1 && (r.handles[names[len(names)-2]] || names[len(names)-2] == "T" || names[len(names)-2] == "t")
	givenHandle := len(c.Args) > 0 && len(goChain(c.Args[0])) == 1 && r.handles[goChain(c.Args[0])[0]]
	made := call{span: r.at(c), names: names}
	for _, arg := range c.Args {
		made.args = append(made.args, r.at(arg))
	}
	switch {
	case onHandle && goSkip().MatchString(method), strings.Join(names, ".") == "os.Exit":
		r.exits = append(r.exits, exit{r.at(c), true})
	case onHandle && goFailure().MatchString(method):
		r.checks = append(r.checks, r.failure(c, stack))
	case givenHandle && !onHandle, names[0] == "require", len(names) > 2 && names[1] == "Require":
		r.checks = append(r.checks, made.check())
	default:
		r.calls = append(r.calls, made)
		if len(names) > 1 && !onHandle {
			r.defs = append(r.defs, def{names[0], r.at(c), invoked, memberOf(names[:len(names)-1])})
		}
	}
}

// failure returns the check that a call of t.Error represents: the condition that leads to it.
func (r *goReader) failure(c *ast.CallExpr, stack []ast.Node) check {
	for _, around := range slices.Backward(stack) {
		switch n := around.(type) {
		case *ast.IfStmt:
			label := "if "
			if !r.at(n.Body).contains(r.at(c)) {
				label = "unless "
			}
			return check{span: r.at(c), parts: []span{r.at(n.Cond)}, label: label, shown: r.between(n.Pos(), n.Body.Pos())}
		case *ast.CaseClause, *ast.CommClause:
			return check{span: r.at(c), parts: []span{r.caseHead(n)}, shown: r.caseHead(n)}
		case *ast.FuncLit:
			return check{span: r.at(c), label: "fail"}
		}
	}
	return check{span: r.at(c), label: "fail"}
}
