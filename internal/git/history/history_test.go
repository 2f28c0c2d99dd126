package history

import (
	"strings"
	"testing"

	"remit/internal/workspace"
)

// Whole git commands are tested in package transact, in both of its modes.

func TestBlends(t *testing.T) {
	text := func(words string) *workspace.Content {
		return &workspace.Content{Data: []byte(strings.ReplaceAll(words, " ", "\n") + "\n")}
	}
	base, ours, theirs := text("a b c d"), text("a ours b c d"), text("a b c theirs")
	for result, want := range map[string]bool{
		"a ours b c theirs": true,
		"a b c theirs":      true,
		"a ours b c <<<<<<< d ======= theirs >>>>>>>": true,
		"a ours b c theirs mine":                      false,
		"a ours c theirs":                             false,
		"a ours b b c theirs":                         false,
		"c ours b a theirs":                           false,
		"a ours b c theirs =======":                   false,
	} {
		if got := blends(text(result), base, ours, theirs); got != want {
			t.Errorf("blends(%q) = %v", result, got)
		}
	}
}

func FuzzParseDiff(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add([]byte(":100644 100644 " + id + " " + id + " R90\x00from\x00to\x00:000000 100644 0 " + id + " A\x00new\x00"))
	f.Add([]byte(":1 2 3 4 R\x00only"))
	f.Fuzz(func(t *testing.T, out []byte) {
		edits, _ := parseDiff(out)
		for _, e := range edits {
			if e.path == "" || e.from == "" {
				t.Errorf("an edit without a path from %q", out)
			}
		}
		for _, id := range ids(out, 0) {
			if strings.HasPrefix(id, "-") {
				t.Errorf("%q would be taken for an option", id)
			}
		}
	})
}
