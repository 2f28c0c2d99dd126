package syntax_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"remit/internal/source/syntax"
)

func TestQueries(t *testing.T) {
	for _, c := range []struct{ file, src, query, want string }{
		{"a.go", "package a\nfunc f() { panic(1); g() }", `((call_expression function: (_) @f) (#eq? @f "panic"))`, "panic"},
		{"a.ts", "a(); eval(x)", `((call_expression function: (_) @f) (#not-eq? @f "a"))`, "eval"},
		{"a.tsx", "<a><Big/></a>", `((identifier) @f (#match? @f "^[A-Z]"))`, "Big"},
		{"a.js", "x = x; y = z", `((assignment_expression left: (_) @f right: (_) @g) (#eq? @f @g))`, "x"},
		{"a.py", "a(); b(); c()", `((call function: (_) @f) (#any-of? @f "a" "c"))`, "a c"},
		{"a.cs", "class A { } class B { }", `(class_declaration name: (_) @f)`, "A B"},
	} {
		tree, err := syntax.Parse(t.Context(), syntax.For(c.file), []byte(c.src))
		if err != nil {
			t.Fatal(err)
		}
		matches, err := tree.Matches(c.query)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for m := range matches {
			got = append(got, m.Node("f").Text())
		}
		if strings.Join(got, " ") != c.want || tree.FirstError() != 0 {
			t.Errorf("%s: got %q, and an error on line %d", c.file, got, tree.FirstError())
		}
		tree.Close()
	}
}

func TestBadQueriesAreRefused(t *testing.T) {
	for _, query := range []string{"", "(", "(no_such_node) @a", `((identifier) @a (#match? @a "("))`, `((identifier) @a (#eq? @a))`, `((identifier) @a (#odd? @a "b"))`} {
		if _, err := syntax.Compile(syntax.Python, query); err == nil {
			t.Errorf("%q compiled", query)
		}
	}
}

func TestLimits(t *testing.T) {
	if _, err := syntax.Parse(t.Context(), syntax.Python, make([]byte, syntax.MaxSize+1)); err == nil {
		t.Error("a file over the limit was parsed")
	}
	if _, err := syntax.Parse(t.Context(), syntax.For("a.rb"), nil); err == nil {
		t.Error("a file without a grammar was parsed")
	}
	for _, piece := range []string{"a+", "("} {
		if _, err := syntax.Parse(t.Context(), syntax.Python, []byte(strings.Repeat(piece, 6*syntax.MaxDepth)+"a")); err == nil {
			t.Errorf("a tree of %q over the limit of depth was returned", piece)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	if _, err := syntax.Parse(ctx, syntax.TypeScript, []byte(strings.Repeat("f(a<b);", 500_000))); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestAbsentNodesChain(t *testing.T) {
	n := syntax.Node{}.Field("a").Parent().Child("b").Previous()
	if n.Exists() || n.Text() != "" || n.Line() != 0 || n.Children() != nil {
		t.Errorf("got %v", n)
	}
}
