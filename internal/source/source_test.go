package source_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/txtar"

	"remit/internal/source"
	"remit/internal/source/lang"
)

var update = flag.Bool("update", false, "rewrite the expectations in testdata")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t testing.TB, root, name, content string) {
	t.Helper()
	file := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func archives(t *testing.T, dir string, test func(t *testing.T, file string, a *txtar.Archive)) {
	for _, file := range must(filepath.Glob("testdata/" + dir + "/*.txtar")) {
		t.Run(filepath.Base(file), func(t *testing.T) { test(t, file, must(txtar.ParseFile(file))) })
	}
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n%s", what, udiff.Unified("want", "got", want, got))
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// describe shows a specifier where it is more than the import as written.
func describe(files ...*source.File) string {
	var b strings.Builder
	for _, f := range files {
		for _, e := range f.Edges {
			named := e.Specifier != e.To && (f.Language == "csharp" || slices.Contains([]string{"python", "rust", "java"}, f.Language) && !e.Inside())
			fmt.Fprintf(&b, "%s:%d %s %s%s%s%s\n", e.From, e.Line, e.Kind, e.To, when(named, " ("+e.Specifier+")"), when(e.TypeOnly, " type"), when(e.Lazy, " lazy"))
		}
		for _, p := range f.Problems {
			fmt.Fprintf(&b, "%s! %s %s:%d%s\n", f.Path, p.Kind, p.File, p.Line, when(p.Incomplete, " incomplete"))
		}
	}
	return b.String()
}

// The three ways to a file's edges must agree: the whole graph, one file on its
// own, and an overlay on a workspace that holds nothing.
func TestImports(t *testing.T) {
	archives(t, "imports", func(t *testing.T, file string, a *txtar.Archive) {
		root, want, overlay := t.TempDir(), string(a.Files[0].Data), source.Overlay{}
		var paths []string
		for _, f := range a.Files[1:] {
			write(t, root, f.Name, string(f.Data))
			overlay[f.Name] = append([]byte{}, f.Data...)
			if !strings.HasPrefix(f.Name, "node_modules/") {
				paths = append(paths, f.Name)
			}
		}
		got := describe(must(source.NewIndex(root).Update(t.Context(), paths)).Files()...)
		if *update {
			want, a.Files[0].Data = got, []byte(got)
			write(t, ".", file, string(txtar.Format(a)))
		}
		expect(t, "the graph", got, want)

		empty := source.NewIndex(t.TempDir())
		expect(t, "an overlay", describe(must(must(empty.Update(t.Context(), nil)).With(t.Context(), overlay)).Files()...), want)

		var alone, unwritten string
		for _, path := range slices.Sorted(slices.Values(paths)) {
			alone += describe(must(source.NewIndex(root).Edges(t.Context(), path, overlay[path], nil, func() ([]string, error) { return paths, nil })))
			unwritten += describe(must(empty.Edges(t.Context(), path, overlay[path], overlay, func() ([]string, error) { return nil, nil })))
		}
		expect(t, "file by file", alone, want)
		expect(t, "file by file, unwritten", unwritten, want)
	})
}

func TestUnusualTextHidesNoImport(t *testing.T) {
	for name, content := range map[string]string{
		"space.ts":     "import\u00a0\"x\"",
		"separator.js": "// note\u2028import \"x\"",
		"return.js":    "// note\rimport \"x\"",
		"mark.py":      "\ufeffimport x",
		"return.py":    "# note\rimport x",
		"crlf.py":      "s = 'a\\\r\nb'\r\nimport \\\r\n x\r\n",
		"space.cs":     "\u00a0using x;",
		"utf16.cs":     "\xff\xfeu\x00s\x00i\x00n\x00g\x00 \x00x\x00;\x00",
		"shebang.js":   "#!/usr/bin/env node '\nrequire('x')",
	} {
		f := must(source.NewIndex(t.TempDir()).Edges(t.Context(), name, []byte(content), nil, func() ([]string, error) { return nil, nil }))
		if len(f.Edges) != 1 || f.Edges[0].To != "x" || len(f.Problems) > 0 {
			t.Errorf("%s: got %q", name, describe(f))
		}
	}
}

func TestSymbols(t *testing.T) {
	archives(t, "symbols", func(t *testing.T, file string, a *txtar.Archive) {
		name, content := a.Files[0].Name, a.Files[0].Data
		var outline, symbols strings.Builder
		declarations, ok := source.Outline(name, content)
		for _, d := range declarations {
			fmt.Fprintf(&outline, "%d %s %s | %s\n", d.Line, d.Kind, d.FullName(), d.Signature)
		}
		details := must(source.Parse(t.Context(), name, content))
		if !ok || details.Problem != nil {
			t.Errorf("a valid file was not read in full: %v", details.Problem)
		}
		for _, s := range details.Symbols {
			fmt.Fprintf(&symbols, "%d-%d %s %s %s%s%s%s%s%s%s\n", s.Line, s.EndLine, s.Visibility, s.Kind, lang.Qualify(s.Container, s.Name),
				when(s.Type != "", ": "+s.Type), when(s.Local, " local"), when(s.Modifiers != nil, fmt.Sprint(" ", s.Modifiers)),
				when(s.Bases != nil, fmt.Sprint(" bases=", s.Bases)), when(s.Methods > 0, fmt.Sprint(" methods=", s.Methods)),
				when(s.Complexity > 0, fmt.Sprintf(" parameters=%d complexity=%d nesting=%d", len(s.Parameters), s.Complexity, s.Nesting)))
		}
		for _, c := range details.Calls {
			fmt.Fprintf(&symbols, "%d calls %s%s in %s\n", c.Line, when(c.New, "new "), c.Name, lang.Qualify(c.Class, c.Function)+when(c.Class+c.Function == "", "the file"))
		}
		if *update {
			a.Files[1].Data, a.Files[2].Data = []byte(outline.String()), []byte(symbols.String())
			write(t, ".", file, string(txtar.Format(a)))
		}
		expect(t, "outline", outline.String(), string(a.Files[1].Data))
		expect(t, "symbols", symbols.String(), string(a.Files[2].Data))
	})
}

func TestParseSaysWhatItCouldNotRead(t *testing.T) {
	for name, content := range map[string]string{
		"a.go":   "package a\nfunc Kept() {}\nfunc ( {",
		"a.ts":   "\nfunction Kept() {}\nlet = = ;",
		"a.py":   "\ndef Kept(): pass\ndef (:",
		"a.cs":   "\nclass Kept { }\nclass { int ( }",
		"a.rs":   "\nstruct Kept;\nfn ( {",
		"a.java": "\nclass Kept { }\nclass { int ( }",
	} {
		d := must(source.Parse(t.Context(), name, []byte(content)))
		if d.Problem == nil || d.Problem.Line != 3 || !d.Problem.Incomplete || d.Symbols[0].Name != "Kept" {
			t.Errorf("%s: got %+v and %+v", name, d.Problem, d.Symbols)
		}
	}
	if _, err := source.Parse(t.Context(), "a.rb", nil); err == nil {
		t.Error("a file in an unknown language was parsed")
	}
}

func TestSameOutline(t *testing.T) {
	for _, c := range []struct {
		path, before, after string
		same                bool
	}{
		{"a.go", "package a\nfunc F(a int) { x() }\nfunc G() {}", "package a\nfunc G() {}\n// F.\nfunc F(\n\ta int,\n) {\n\ty()\n}", true},
		{"a.go", "package a\nfunc (s *S) F() {}", "package a\nfunc (store *S) F() {}", true},
		{"a.go", "package a\nfunc (s *S) F() {}", "package a\nfunc (s S) F() {}", false},
		{"a.go", "package a\ntype S struct{ A int }", "package a\ntype S struct{ A int64 }", false},
		{"a.ts", "export const f = x => 1\ntype A = 'a'", "export const f = (x) => {\n  return 2;\n};\ntype A = \"a\";", true},
		{"a.ts", "function f(): { a: 1 } { return x }", "function f(): { a: 2 } { return x }", false},
		{"a.ts", "export function f() {}", "function f() {}", false},
		{"a.ts", "class A { f() { let a } }", "import 'x'\nclass A { f() { function inner() {} } }", true},
		{"a.js", "module.exports = class A { f() {} }", "module.exports = class A { f(a) {} }", false},
		{"a.py", "def f(a):\n    return 1", "def f(\n    a,  # why\n):\n    def g(): pass\n    x = 2", true},
		{"a.py", "class A:\n    def f(self): pass", "class A:\n    async def f(self): pass", false},
		{"a.cs", "namespace N { class A { int F() { return 1; } } }", "namespace N;\nclass A\n{\n    int F() => 2;\n}", true},
		{"a.cs", "class A { int F() => 1; }", "class A { public int F() => 1; }", false},
		{"a.cs", "class A { void F(int a) {} }", "class A { void F(int a) {} void F() {} }", false},
		{"a.rs", "struct A; impl A { fn f(a: u8) { x() } fn g() {} }", "use b;\nstruct A;\nimpl A { fn g() {} }\nimpl A { fn f(\n a: u8,\n) {} }\n#[test] fn t() {}", true},
		{"a.rs", "fn f() {}", "pub fn f() {}", false},
		{"a.rs", "struct A;", "#[derive(Clone)] struct A;", false},
		{"a.rs", "cfg_io! { fn f() {} }", "cfg_io! { fn g() {} }", false},
		{"A.java", "class A { int n = 1; int f() { return 1; } }", "import b.B;\nclass A {\n int f() { return 2; }\n int n;\n}", true},
		{"A.java", "class A { void f() {} }", "class A { void f() throws E {} }", false},
	} {
		before, _ := source.Outline(c.path, []byte(c.before))
		after, _ := source.Outline(c.path, []byte(c.after))
		if source.SameOutline(before, after) != c.same {
			t.Errorf("same should be %v:\n%v\n%v", c.same, before, after)
		}
	}
	for _, name := range []string{"a.ts", "notes.md"} {
		if _, ok := source.Outline(name, []byte("function f() {")); ok {
			t.Errorf("%s has an outline", name)
		}
	}
}

func TestSameImports(t *testing.T) {
	for _, c := range []struct {
		path, before, after string
		same                bool
	}{
		{"a.ts", `import "x"; f()`, "\n\nimport 'x'\ng()", true},
		{"a.ts", `import type A from "x"`, `import A from "x"`, false},
		{"a.ts", `import "x"`, "import 'x'; `", false},
		{"a.cs", "class A { int f = 1; }", "class A { int f = 2; }", true},
		{"a.cs", "class A { }", "class B { }", false},
		{"a.cs", "class A { }", "class A { B b; }", false},
		{"tsconfig.json", "{}", "{ }", false},
	} {
		if source.SameImports(c.path, []byte(c.before), []byte(c.after)) != c.same {
			t.Errorf("%q and %q: same should be %v", c.before, c.after, c.same)
		}
	}
	if source.SameImports("a.ts", nil, []byte{}) {
		t.Error("a new file can be what another imports")
	}
}

func TestSpans(t *testing.T) {
	content := "f('a', `b${c}d`) // e"
	var got []string
	for _, s := range source.Spans("a.js", []byte(content)) {
		got = append(got, content[s.Start:s.End]+when(s.Comment, "!"))
	}
	expect(t, "spans", strings.Join(got, " "), "'a' `b$ d` // e!")
}
