package shell

import (
	"strings"
	"testing"
)

func TestMissing(t *testing.T) {
	for command, want := range map[string]string{
		"git status":                                "",
		"absent-a run && absent-a x | absent-b":     "absent-a absent-b",
		"(cd web && PYTHONPATH=src absent-a)":       "absent-a",
		"./built-later && $TOOL":                    "",
		". .venv/bin/activate && absent-a":          "",
		"export PATH=$PWD/bin:$PATH; absent-a test": "",
	} {
		if got := strings.Join(Missing(command), " "); got != want {
			t.Errorf("%q: missing %q, want %q", command, got, want)
		}
	}
}
