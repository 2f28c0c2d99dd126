package intent

import (
	"strings"
	"testing"
)

func TestOwns(t *testing.T) {
	for _, each := range []struct{ scope, owns, not string }{
		{"src/auth/**", "src/auth/a src/auth/b/.c", "src/auth src/authx/a SRC/auth/a"},
		{"src/auth", "src/auth src/auth/b/c", "src/auth2 x/src/auth"},
		{"src/", "src/a/b", "srcs/a"},
		{"/src", "src/a", "a/src/b"},
		{"./src", "src/a", "a"},
		{`src\auth\*.ts`, "src/auth/a.ts", "src/auth/b/a.ts"},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", "app/id/page.tsx"},
		{"app/[...slug]/**", "app/[...slug]/a/b", "app/other/a"},
		{"*.html", "a.html", "docs/a.html a.html/b"},
		{"src/*", "src/a", "src/a/b"},
		{"pkg/*/docs", "pkg/a/docs/b/c", "pkg/a/b/docs"},
		{"src/*.{ts,js}", "src/a.js", "src/a.go"},
		{"!src/keys src/** src/keys/a", "src/a", "src/keys/a src/keys"},
		{"** !**/gen*", "a/b", "a/generated/b"},
		{".", "a a/b", ""},
		{"../** !", "", "a"},
		{"", "", "a"},
	} {
		scope := Scope(strings.Fields(each.scope))
		for want, paths := range map[bool]string{true: each.owns, false: each.not} {
			for path := range strings.FieldsSeq(paths) {
				if scope.Owns(path) != want {
					t.Errorf("%q owning %s should be %v", each.scope, path, want)
				}
			}
		}
	}
}

func TestOverlaps(t *testing.T) {
	for _, each := range []struct {
		a, b string
		want bool
	}{
		{"src/**", "src/auth/a.go", true}, {"src", "**/*.go", true}, {"src/*.go", "src/a*", true}, {"a.go", "./a.go", true},
		{"src/auth/**", "src/pay/**", false}, {"**/*.go", "**/*.md", false}, {"*.md", "docs/**/*.md", false},
		{"src/** !src/pay/**", "src/pay/**", false}, {"", "**", false},
	} {
		a, b := Scope(strings.Fields(each.a)), Scope(strings.Fields(each.b))
		if a.Overlaps(b) != each.want || b.Overlaps(a) != each.want {
			t.Errorf("%q and %q overlapping should be %v", each.a, each.b, each.want)
		}
	}
}

func TestIgnoreOnlyRestricts(t *testing.T) {
	ignore, err := ParseIgnore([]byte("\uFEFF# a comment\r\ndist/\r\n*.log\n!keep.log\nREQ-9\nintent:OLD\n" +
		"vendor/**   exclude  # why\nA:docs/** exclude\n*secret* require_approval\nA:dist/** allow_destructive\n"))
	if err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]int{
		"A dist/a.js": 2, "A x/dist/a.js": 2, "A x/y.log": 3, "A keep.log": 0, "B vendor/a/b": 7, "A docs/a": 8, "B docs/a": 0, "A my-secret": 0,
	} {
		if id, path, _ := strings.Cut(query, " "); ignore.Forbids(id, path) != want {
			t.Errorf("%s: line %d, want %d", query, ignore.Forbids(id, path), want)
		}
	}
	if !ignore.Bars("REQ-9") || !ignore.Bars("OLD") || ignore.Bars("A") || ignore.Asks("B", "a/my-secret") != 9 || len(ignore.Warnings) != 1 {
		t.Errorf("%+v", ignore)
	}
}
