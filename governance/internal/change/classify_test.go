package change

import (
	"testing"

	"remit/governance/internal/gate"
	"remit/internal/workspace"
	"remit/trace"
)

func TestMutationClassIsComputedWhereItCanBe(t *testing.T) {
	file := func(path, before, after string) gate.File {
		f := gate.File{Path: path, After: &workspace.Content{Data: []byte(after)}}
		if before != "" {
			f.Before = &workspace.Content{Data: []byte(before)}
		}
		return f
	}
	body := file("a.py", "def f(a): return 1", "def f(a):\n    return 2")
	prose := file("a.md", "a", "b")
	for name, c := range map[string]struct {
		files          []gate.File
		declared, want string
	}{
		"a body":                 {[]gate.File{body}, trace.Evolution, trace.Refactor},
		"a signature":            {[]gate.File{file("a.py", "def f(a): ...", "def f(a, b): ...")}, trace.Refactor, trace.Evolution},
		"a new file":             {[]gate.File{body, file("b.go", "", "package b")}, trace.Refactor, trace.Evolution},
		"prose, as declared":     {[]gate.File{prose}, trace.Refactor, trace.Refactor},
		"prose, not declared":    {[]gate.File{prose, body}, "", trace.Evolution},
		"code that is malformed": {[]gate.File{file("a.ts", "let a = 1", "let a = `")}, "", trace.Evolution},
	} {
		if got := classify(c.files, c.declared); got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}
