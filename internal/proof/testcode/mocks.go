package testcode

import (
	"slices"
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// Mock is something that replaces a function, a class or a module while a test runs.
type Mock struct {
	Text
	Name     string // what it replaces
	Declared bool   // it is a function of that name in the test's own file
}

type mock struct {
	span
	name, module string // one of them is set
	declared     bool
	over         span   // the code whose tests it applies to; empty until it is placed
	through      string // the helper or fixture that a test must name for it to apply, if any
}

var (
	mocksModule = lazy.Regexp(`^((jest|vi)\.(mock|doMock|setMock|unstable_mockModule)|(\w+\.)?mock\.module)$`)
	mocksMember = lazy.Regexp(`(^|\.)(patch(\.object)?|setattr|stub|replace(Property)?|stubGlobal|mock\.method)$|spyOn\.(mock(Return|Resolved|Rejected|Impl)|and\.)`)
	mockValue   = lazy.Regexp(`^((jest|vi|mock|mocker|sinon)\.)?(fn|stub|fake|\w*Mock)\(`)
	automatic   = lazy.Regexp(`^(setUp\w*|asyncSetUp|setup(_\w+)?|Setup\w+|TestMain|init)$`)
)

func (o *outline) addMock(s span, target []string) {
	if len(target) > 0 {
		o.mocks = append(o.mocks, mock{span: s, name: target[len(target)-1]})
	}
}

// mocking notes mocks, and the imports that say which names a mocked module gives.
func (r *treeReader) mocking(n syntax.Node, stack []syntax.Node) {
	switch n.Type() {
	case "import_statement":
		module := moduleName(n.Field("source"))
		r.imported[module] = append(r.imported[module], identifiersIn(n.Child("import_clause"))...)
	case "variable_declarator":
		value := n.Field("value")
		if is(value, "await_expression") {
			value = value.Child("call_expression")
		}
		if callee := value.Field("function"); is(callee, "import") || is(callee, "identifier") && callee.Text() == "require" {
			module := moduleName(value.Field("arguments").Child("string"))
			r.imported[module] = append(r.imported[module], identifiersIn(n.Field("name"))...)
		}
	case "assignment", "assignment_expression":
		if value := n.Field("right"); is(value, "lambda", "arrow_function", "function_expression", "function") || mockValue().MatchString(value.Prefix(40)) {
			r.addMock(at(n), chain(n.Field("left")))
		}
	case "call", "call_expression":
		r.mockCall(n, stack)
	}
}

func (r *treeReader) mockCall(n syntax.Node, stack []syntax.Node) {
	callee := strings.Join(chain(n), ".")
	m := mock{span: at(n)}
	switch {
	case mocksModule().MatchString(callee):
		m.module = moduleName(n.Field("arguments").Child("string"))
	case mocksMember().MatchString(callee):
		spy := n
		for strings.Contains(callee, "spyOn") && first(spy, "function", "object").Exists() && memberOf(append([]string{""}, chain(spy)...)) != "spyOn" {
			spy = first(spy, "function", "object")
		}
		args := operands(spy.Field("arguments"))
		i := slices.IndexFunc(args, func(arg syntax.Node) bool { return is(arg, "string") })
		if i < 0 || i > 1 || strings.HasSuffix(callee, "replace") && !strings.Contains(callee, "sinon") {
			return
		}
		target := unquoted(args[i].Text())
		m.name = target[strings.LastIndex(target, ".")+1:]
	default:
		return
	}
	if is(up(stack, 1), "decorator") {
		m.over = at(up(stack, 2))
	}
	r.mocks = append(r.mocks, m)
}

var scriptExtension = lazy.Regexp(`(/index)?(\.[cm]?[jt]sx?)?$`)

func moduleName(specifier syntax.Node) string {
	return scriptExtension().ReplaceAllString(unquoted(specifier.Text()), "")
}

func identifiersIn(n syntax.Node) []string {
	if is(n, "identifier", "shorthand_property_identifier_pattern") {
		return []string{n.Text()}
	}
	var names []string
	for _, child := range n.Children() {
		names = append(names, identifiersIn(child)...)
	}
	return names
}

// placedMocks returns the mocks with the code that each applies to. A function that the file declares counts too, since
// it hides an imported one of the same name.
func (o *outline) placedMocks() []mock {
	mocks := slices.Clone(o.mocks)
	for i := range mocks {
		m := &mocks[i]
		test, around := innermost(o.tests, m.span), innermost(o.funcs, m.span)
		switch {
		case m.over != span{}:
		case test >= 0:
			m.over = o.tests[test].span
		case around < 0:
			m.over = o.whole()
		case slices.ContainsFunc(o.tests, func(t function) bool { return o.funcs[around].contains(t.span) }):
			m.over = o.funcs[around].span
		default: // a hook, a fixture or a helper
			f := o.funcs[around]
			m.over = o.scope(f.span)
			decorators := o.src[max(f.start-60, 0):f.start]
			if !automatic().MatchString(f.name) && !strings.Contains(string(decorators), "autouse=True") {
				m.through = f.name
			}
		}
	}
	for _, f := range o.funcs {
		if f.name != "" && !f.method {
			mocks = append(mocks, mock{span: f.span, name: f.name, declared: true, over: o.scope(f.span)})
		}
	}
	return mocks
}

func (o *outline) mocksOver(test function, mocks []mock) []Mock {
	var found []Mock
	for _, m := range mocks {
		if !m.over.contains(test.span) && !test.contains(m.over) {
			continue
		}
		needed := m.through
		if m.declared {
			needed = m.name
		}
		if needed != "" && (m.span == test.span || !slices.ContainsFunc(o.wordsIn(test.span), func(w word) bool { return w.kind == name && w.text == needed })) {
			continue
		}
		names := []string{m.name}
		if m.module != "" {
			names = o.imported[m.module]
		}
		for _, replaced := range names {
			found = append(found, Mock{o.text(m.span), replaced, m.declared})
		}
	}
	return found
}
