package workflow

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/fault"
)

func TestBuiltIn(t *testing.T) {
	for name, want := range map[string]string{
		"tdflow": "red green refactor verify",
		"BugFix": "reproduce fix verify",
		"spec":   "intake clarify analyze draft validate",
	} {
		w, err := Load(t.TempDir(), name)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(w.Names(), " "); got != want || w.After(w.Phases[len(w.Phases)-1].Name) != Done {
			t.Errorf("%s: %s", name, got)
		}
	}
	if _, err := Load(t.TempDir(), "../tdd"); !fault.Is(err, fault.Config) || !strings.Contains(err.Error(), "bugfix, spec, tdflow") {
		t.Errorf("unknown workflow: %v", err)
	}
}

func TestOwnReplacesBuiltIn(t *testing.T) {
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, Dir), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, Dir, "tdflow.yml"), []byte("phases: [{name: only, checks: Test, tools: []}]"), 0o644); err != nil {
		t.Fatal(err)
	}
	w, err := Load(root, "tdflow")
	if err != nil {
		t.Fatal(err)
	}
	if p := w.Phase("only"); p == nil || p.Checks[0] != Test || p.MayCall("execute_command") || !p.MayCall("read_file") {
		t.Errorf("got %+v", w)
	}
}

func TestMayWrite(t *testing.T) {
	stub, logic := func() bool { return true }, func() bool { return false }
	for _, c := range []struct {
		write string
		file  File
		want  bool
	}{
		{"tests stubs", File{Path: "a_test.go", IsTest: true}, true},
		{"tests stubs", File{Path: "a.go", OnlyStubs: stub}, true},
		{"tests stubs", File{Path: "a.go", OnlyStubs: logic}, false},
		{"stubs !api", File{Path: "api/a.go", OnlyStubs: stub}, false},
		{"Code", File{Path: "a_test.go", IsTest: true}, false},
		{"", File{Path: "a.go"}, false},
		{"docs/", File{Path: "docs/x/a.md"}, true},
		{`docs\*.md`, File{Path: "docs/a.md"}, true},
		{"./tests", File{Path: "a_test.go", IsTest: true}, false},
		{"./tests/", File{Path: "tests/a.py", IsTest: true}, true},
		{"!tests **", File{Path: "a_test.go", IsTest: true}, false},
		{"document", File{Path: "specs/a.md", IsDocument: true}, true},
	} {
		p := Phase{Write: strings.Fields(c.write)}
		p.normalise()
		if got := p.MayWrite(c.file); got != c.want {
			t.Errorf("write: [%s], %s: got %v", c.write, c.file.Path, got)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "at least one phase",
		"version: 2":                            "version",
		"phases:\n- name: a\n  checks: [tests]": "w.yaml:3: unknown check \"tests\"; did you mean test?",
		"phases:\n- name: a\n  check: [test]":   "checks",
		"phases:\n- name: a":                    "w.yaml:2: nothing ends phase a",
		"phases:\n- {name: a, run: x}\n- {name: a, run: y}":   "w.yaml:3: there are two",
		"phases:\n- {name: a, run: x, on_fail: a}":            "earlier phase",
		"phases:\n- {name: a, run: x, tools: [read_file]}":    "always allowed",
		"phases:\n- {name: a, run: x, write: ['[']}":          "valid glob",
		"phases:\n- {name: a, sections: [Goals]}":             "name a document",
		"document: ../x.md\nphases:\n- {name: a, run: 'yes'}": "w.yaml:1: document must be",
	} {
		if _, err := parse("w", "w.yaml", []byte(text)); !fault.Is(err, fault.Config) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestDocument(t *testing.T) {
	text := "# Spec\r\n## 1. Problem\r\n### Today\r\nSlow.\r\n## Goals\r\n\r\n## Questions\n- [x] Who? All.\n- [ ] When?\n```\n# Analysis\nTBD\n```\n## Criteria\n- [ ] Fast\nLimit: TBD\n"
	if got := MissingSections(text, []string{"Problem", "Goals", "questions", "Analysis"}); !slices.Equal(got, []string{"Goals", "Analysis"}) {
		t.Errorf("missing: %v", got)
	}
	if got := OpenQuestions(text); !slices.Equal(got, []OpenQuestion{{9, "- [ ] When?"}, {16, "Limit: TBD"}}) {
		t.Errorf("open: %v", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("phases: {name: a}")
	f.Add("document: a.md\nphases:\n- &p {name: a, sections: [x]}\n- *p")
	f.Fuzz(func(t *testing.T, text string) {
		if w, err := parse("w", "w.yaml", []byte(text)); err == nil && len(w.Phases) == 0 || err != nil && !fault.Is(err, fault.Config) {
			t.Errorf("got %v, %v", w, err)
		}
		if got := MissingSections(text+"\n", []string{"#"}); len(got) != 1 {
			t.Errorf("a heading that cannot exist was found")
		}
	})
}
