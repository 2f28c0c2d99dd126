package intent

import (
	"strings"
	"testing"

	"remit/internal/text/textdiff"
)

var sample = Intent{
	ID: "INT-sample", Name: "Yes: a #name", Status: Pending, OwnedScope: []string{"*.html", "!keys/**"},
	Constraints: []string{"true", "two\nlines"}, Criteria: []Criterion{{Text: "Tests", Run: `go test -run "A|B"`}, {Text: "Reads well"}},
}

// checkEdits makes each edit, which checks its own result, and makes sure that
// it rewrote no more than one of the file's lines.
func checkEdits(t *testing.T, name, text, id string) {
	t.Helper()
	edits := map[string]func([]byte) ([]byte, error){
		"status": func(data []byte) ([]byte, error) { return SetStatus(File, data, id, Abandoned) },
		"widen":  func(data []byte) ([]byte, error) { return Widen(File, data, id, []string{"docs/**", "*.md"}) },
	}
	if id == "" {
		edits = map[string]func([]byte) ([]byte, error){"add": func(data []byte) ([]byte, error) { return Add(data, sample) }}
	}
	for what, edit := range edits {
		edited, err := edit([]byte(text))
		if err != nil {
			t.Errorf("%s, %s %s: %v", name, what, id, err)
			continue
		}
		before, _ := decodeText([]byte(text))
		after, _ := decodeText(edited)
		rewritten := 0
		for _, hunk := range textdiff.Compare(textdiff.Lines([]byte(before)), textdiff.Lines([]byte(after))) {
			rewritten += hunk.OldEnd - hunk.Old
		}
		if rewritten > 1 || strings.Contains(before, "\r") && strings.Count(after, "\r\n") != strings.Count(after, "\n") {
			t.Errorf("%s, %s %s:\n%s", name, what, id, after)
		}
	}
}

func TestEditsLeaveTheRestAlone(t *testing.T) {
	for name, text := range spellings {
		checkEdits(t, name, text, "A")
		checkEdits(t, name, text, "")
	}
	for _, text := range []string{"", "# only a comment", "active_intents:\n", "active_intents: [] # none\nversion: 1\n", "[]", `{"intents": []}`} {
		checkEdits(t, text, text, "")
	}
}

func TestAddKeepsCommentsWithTheirIntents(t *testing.T) {
	got, err := Add([]byte("intents:\n  # about A\n  - id: A\n\n  # about Z\n  - id: Z\n"), Intent{ID: "M", Name: "Middle", Status: Pending, OwnedScope: []string{"m"}})
	want := "intents:\n  # about A\n  - id: A\n  - id: M\n    name: Middle\n    status: PENDING\n    owned_scope:\n      - \"m\"\n\n  # about Z\n  - id: Z\n"
	if err != nil || string(got) != want {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestAnEditThatWouldReachAnotherIntentIsRefused(t *testing.T) {
	if got, err := Widen(File, []byte("- {id: A, scope: &s [a]}\n- {id: B, scope: *s}\n"), "A", []string{"b"}); err == nil {
		t.Errorf("B was widened too:\n%s", got)
	}
}

func TestIDFor(t *testing.T) {
	taken := func(id string) bool { return id == "INT-taken" }
	for name, want := range map[string]string{"Rotate  tokens!": "INT-rotate-tokens", "Taken": "INT-taken-2", "?": "INT-intent", "Größe": "INT-größe"} {
		if got := IDFor(name, taken); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}
