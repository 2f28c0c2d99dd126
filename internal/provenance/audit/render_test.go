package audit

import (
	"io"
	"strings"
	"testing"

	"remit/internal/text/term"
)

func TestText(t *testing.T) {
	p := newProject(t)
	p.agent("A", "echo a >src/a", "src/a")
	p.sh("(echo 0; cat src/old; seq 2) >t; mv t src/old; printf '\\0' >.mcp.json")
	const want = `remit audit failed

In the uncommitted changes: +1 -0 under an intent, +3 -0 with no record.

Problems
  .mcp.json is protected, and changed without a record
  src/old changed without a record

What to do
  No intent may change a protected file. Check that a person made the change, and commit it on its own, without ` + "`--require-trace`" + `.
  Commit ` + "`.orchestration/trace/`" + ` with the code, or make the change again under an intent.

Changes to the policy
  .mcp.json was added

By intent
  A First (IN_PROGRESS): +1 -0
      not checked: no receipt within the range
      src/a +1 -0

With no record
  .mcp.json, as a whole
  src/old +3 -0, at 1, 5-6
`
	if got := p.audit(Options{RequireTrace: true}).Text(term.New(io.Discard)); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestMarkdownKeepsRepositoryTextAsCode(t *testing.T) {
	for path, want := range map[string]string{
		"@all <img src=x>":       "- `@all <img src=x>`, as a whole\n",
		"a`b``c":                 "- ``` a`b``c ```, as a whole\n",
		strings.Repeat("é", 150): "- `" + strings.Repeat("é", 100) + "…`, as a whole\n",
	} {
		if got := (&Report{Untraced: []Untraced{{Path: path}}}).Markdown(); !strings.HasSuffix(got, want) {
			t.Errorf("%q is shown in:\n%s", path, got)
		}
	}
}

func TestMarkdownCutsLongLists(t *testing.T) {
	got := (&Report{Untraced: make([]Untraced, 35)}).Markdown()
	if strings.Count(got, "as a whole") != 30 || !strings.HasSuffix(got, "- and 5 more\n") {
		t.Errorf("got:\n%s", got)
	}
}
