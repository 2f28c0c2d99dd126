package gate

import (
	"strings"
	"testing"
)

func TestABudgetCountsTheNetChange(t *testing.T) {
	p, err := ParsePolicy(Sources{Fixed: [3][]byte{[]byte("autonomy: autonomous"), []byte(`[{id: S, scope: "**", budget: {files: 2, lines: 3}}]`)}})
	if err != nil {
		t.Fatal(err)
	}
	g := Gate{Policy: p}
	edit := func(path, before, after string) File {
		return File{Path: path, Before: text(strings.ReplaceAll(before, " ", "\n") + "\n"), After: text(strings.ReplaceAll(after, " ", "\n") + "\n")}
	}
	for i, step := range []struct {
		files []File
		want  string
	}{
		{[]File{edit("a", "1 2 3 4", "5 6 7 8")}, "BUDGET_EXCEEDED"},
		{[]File{edit("a", "1 2 3 4", "1 x y 4")}, "allow"}, // two lines
		{[]File{edit("a", "1 x y 4", "1 X Y 4")}, "allow"}, // the same two
		{[]File{edit("b", "1", "1 2 3")}, "BUDGET_EXCEEDED"},
		{[]File{edit("b", "1", "1 2")}, "allow"},
		{[]File{{Path: "c", After: text("\x00")}}, "BUDGET_EXCEEDED"}, // a third file
		{[]File{{Path: "b", Before: text("1\n2\n")}, {Path: "moved", From: "b", After: text("1\n2\n")}}, "allow"},
		{[]File{edit("a", "1 X Y 4", "1 2 3 4")}, "allow"}, // undone
		{[]File{{Path: "c", After: text("\x00")}}, "allow"},
	} {
		c := Change{Cause: Cause{Intent: "S"}, Files: step.files}
		if got := admit(g, c, Consent{}); got != step.want {
			t.Fatalf("step %d: %s", i, got)
		}
		if _, disallowed := g.Reconcile(c, Consent{}); (len(disallowed) == 0) != (step.want == "allow") {
			t.Fatalf("step %d, on disk: %v", i, disallowed)
		} else if len(disallowed) == 0 {
			g.Spent = g.Spent.With(step.files)
		}
	}

	plan := Plan{Cause: Cause{Intent: "S"}, Command: command(t, "make"), Targets: []Target{{Path: "d"}}}
	if got := verdict(g.Preview(plan, Consent{})); got != "BUDGET_EXCEEDED" {
		t.Errorf("a third file, by its path: %s", got)
	}
	g.Spent = g.Spent.WithoutUndone(func(path string) string { return map[string]string{"moved": "edited"}[path] })
	if got := verdict(g.Preview(plan, Consent{})); got != "allow" {
		t.Errorf("once a person has removed c: %s", got)
	}
}
