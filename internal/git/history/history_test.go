package history

import (
	"strings"
	"testing"

	"remit/internal/workspace"
)

func TestCouldBeMerge(t *testing.T) {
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
		if got := couldBeMerge(text(result), base, ours, theirs); got != want {
			t.Errorf("couldBeMerge(%q) = %v", result, got)
		}
	}
}

func FuzzIDs(f *testing.F) {
	f.Add([]byte(strings.Repeat("a", 40) + "\t\tbranch 'main'\n"))
	f.Add([]byte("-" + strings.Repeat("a", 39)))
	f.Fuzz(func(t *testing.T, out []byte) {
		for _, id := range ids(out, 0) {
			if strings.HasPrefix(id, "-") {
				t.Errorf("%q would be taken for an option", id)
			}
		}
	})
}
