package intent

import "testing"

func TestNarrowKeepsTheLayout(t *testing.T) {
	const start = "active_intents:\n  - id: A\n    name: A\n    owned_scope:"
	for before, after := range map[string]string{
		" [a, b, 'c'] # why\n":                              ` ["a", "c"] # why` + "\n",
		"\n      - a # why\n      - b\n      - c\n":         "\n      - a # why\n      - c\n",
		"\n      - a\n      - \"b\"\n    status: PENDING\n": "\n      - a\n    status: PENDING\n",
	} {
		got, err := Narrow(File, []byte(start+before), "A", []string{"b"})
		if err != nil || string(got) != start+after {
			t.Errorf("%q became %q, %v", before, got, err)
		}
	}
}
