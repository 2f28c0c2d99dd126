package testcode

import (
	"go/ast"
	"go/token"
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// binding says that the code in a span runs once for each row of a table.
type binding struct {
	names      []string // one name for the row, or a name for each of its fields
	rows, over span
	spread     bool // a row that is a list is spread over the names, even if there is only one
}

// field is a part of a row. It has no name if it is known only by its position.
type field struct {
	name  string
	value span
}

// forLoop notes a Go loop. One that counts from zero is noted as the range loop that does the same.
func (r *goReader) forLoop(n *ast.ForStmt) {
	head := r.between(n.Pos(), n.Body.Pos())
	g := guard{head: head, shown: head, over: r.at(n.Body), label: "loop"}
	if cond, ok := n.Cond.(*ast.BinaryExpr); ok && cond.Op == token.LSS && n.Init != nil && n.Post != nil {
		tight := func(n ast.Node) string { return strings.ReplaceAll(r.text(r.at(n)).Source, " ", "") }
		i, bound := tight(cond.X), withoutLen(cond.Y)
		if tight(n.Init) == i+":=0" && (tight(n.Post) == i+"++" || tight(n.Post) == i+"+=1") {
			r.define([]ast.Expr{cond.X}, []ast.Expr{bound}, iterated)
			g.head = r.at(bound)
		}
	}
	r.guards = append(r.guards, g)
}

func withoutLen(e ast.Expr) ast.Expr {
	if c, ok := e.(*ast.CallExpr); ok && len(c.Args) == 1 {
		if id, ok := c.Fun.(*ast.Ident); ok && id.Name == "len" {
			return c.Args[0]
		}
	}
	return e
}

func (r *goReader) rangeLoop(n *ast.RangeStmt) {
	over := withoutLen(n.X)
	r.define([]ast.Expr{n.Key, n.Value}, []ast.Expr{over}, iterated)
	g := guard{shown: r.between(n.Pos(), n.Body.Pos()), over: r.at(n.Body), label: "loop"}
	if _, isTable := over.(*ast.CompositeLit); n.Value == nil && !isTable {
		g.head = r.at(over)
	}
	r.guards = append(r.guards, g)
	if row, ok := n.Value.(*ast.Ident); ok {
		r.bindings = append(r.bindings, binding{names: []string{row.Name}, rows: r.at(n.X), over: r.at(n.Body)})
	}
}

// rows notes the fields of each row of a Go slice or map.
func (r *goReader) rows(table *ast.CompositeLit) {
	var names []string
	ast.Inspect(table.Type, func(n ast.Node) bool {
		if s, ok := n.(*ast.StructType); ok && names == nil {
			names = fieldNames(s.Fields)
		} else if id, ok := n.(*ast.Ident); ok && names == nil && r.structs[id.Name] != nil {
			names = fieldNames(r.structs[id.Name].Fields)
		}
		return names == nil
	})
	for _, row := range table.Elts {
		value := row
		if entry, ok := row.(*ast.KeyValueExpr); ok {
			value = entry.Value
			r.branches = append(r.branches, branch{test: r.at(entry.Key), result: r.at(value), value: true, entry: true})
		}
		record, ok := value.(*ast.CompositeLit)
		if !ok {
			continue
		}
		for i, e := range record.Elts {
			f := field{value: r.at(e)}
			if keyed, ok := e.(*ast.KeyValueExpr); ok {
				f = field{r.text(r.at(keyed.Key)).Source, r.at(keyed.Value)}
			} else if i < len(names) {
				f.name = names[i]
			}
			r.records[r.at(row)] = append(r.records[r.at(row)], f)
		}
	}
}

func fieldNames(fields *ast.FieldList) []string {
	var names []string
	if fields == nil {
		return nil
	}
	for _, f := range fields.List {
		for _, id := range f.Names {
			names = append(names, id.Name)
		}
	}
	return names
}

var countsFromZero = lazy.Regexp(`^for\((?:let|var|int)(\w+)=0;(\w+)<[^=;][^;]*;(?:\+\+(\w+)|(\w+)\+\+|(\w+)\+=1)\)$`)

func (r *treeReader) loop(n syntax.Node) {
	body := at(n.Field("body"))
	head := span{at(n).start, body.start}
	g := guard{shown: head, over: body, label: "loop"}
	m := countsFromZero().FindStringSubmatch(strings.ReplaceAll(r.text(head).Source, " ", ""))
	condition := n.Field("condition")
	if is(condition, "expression_statement") {
		condition = condition.Child("binary_expression")
	}
	switch rows := n.Field("right"); {
	case rows.Exists():
		r.bindings = append(r.bindings, binding{names: patternNames(n.Field("left")), rows: at(rows), over: body})
	case m != nil && m[1] == m[2] && m[1] == m[3]+m[4]+m[5] && condition.Field("operator").Text() == "<":
		g.head = at(condition.Field("right"))
	default:
		g.head = head
	}
	r.guards = append(r.guards, g)
}

// forEach notes rows.forEach(row => …) as the loop that does the same.
func (r *treeReader) forEach(n syntax.Node) {
	callee, args := n.Field("function"), operands(n.Field("arguments"))
	if callee.Field("property").Text() != "forEach" || len(args) != 1 || !args[0].Field("body").Exists() {
		return
	}
	row := args[0].Field("parameter")
	if all := operands(args[0].Field("parameters")); len(all) > 0 {
		row = all[0]
	}
	if pattern := row.Field("pattern"); pattern.Exists() {
		row = pattern
	}
	rows, body := callee.Field("object"), at(args[0].Field("body"))
	r.define(row, rows, iterated)
	r.guards = append(r.guards, guard{shown: at(callee), over: body, label: "loop"})
	r.bindings = append(r.bindings, binding{names: patternNames(row), rows: at(rows), over: body})
}

// object notes the fields of an object or a dictionary.
func (r *treeReader) object(n syntax.Node) {
	for _, pair := range operands(n) {
		if key, value := pair.Field("key"), pair.Field("value"); is(pair, "pair") {
			r.records[at(n)] = append(r.records[at(n)], field{scriptText(key), at(value)})
			r.branches = append(r.branches, branch{test: at(key), result: at(value), value: true, entry: true})
		}
	}
}

// parameters returns the names that a function's parameters bind, without self.
func parameters(function syntax.Node) []string {
	names := patternNames(first(function, "parameters", "parameter"))
	if len(names) > 0 && names[0] == "self" {
		return names[1:]
	}
	return names
}

func patternNames(n syntax.Node) []string {
	if is(n, "identifier", "shorthand_property_identifier_pattern") {
		return []string{n.Text()}
	}
	if inner := first(n, "pattern", "name", "left"); inner.Exists() {
		return patternNames(inner)
	}
	var names []string
	for _, part := range n.Children() {
		if !is(part, "type", "type_annotation") {
			names = append(names, patternNames(part)...)
		}
	}
	return names
}
