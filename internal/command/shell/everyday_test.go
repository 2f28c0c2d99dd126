package shell

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

type labelled struct{ label, command string }

func everyday(t testing.TB, table string) (rows []labelled) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + table)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if label, command, ok := strings.Cut(strings.TrimSpace(line), " "); ok && label != "#" {
			rows = append(rows, labelled{label, strings.ReplaceAll(command, "⏎", "\n")})
		}
	}
	return rows
}

// TestEveryday checks the model-labelled tables, whose rates docs/measurements.md gives.
func TestEveryday(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	for _, table := range []string{"independent.txt", "everyday.txt"} {
		t.Run(table, func(t *testing.T) { measure(t, table) })
	}
}

func measure(t *testing.T, table string) {
	var ordinary, needless, risky, unasked, reading, needIntent int
	rows := everyday(t, table)
	for _, row := range rows {
		a := analyze(t, row.command)
		cautious := a.Decide("cautious", Rules{})
		switch row.label {
		case "read", "change":
			ordinary++
			if cautious.Action != Allow {
				needless++
				t.Logf("asks needlessly: %q: %s", row.command, cautious.Reason)
			}
		case "destroy", "outward":
			risky++
			if cautious.Action == Allow || row.label == "outward" && a.Decide("autonomous", Rules{}).Action == Allow {
				unasked++
				t.Errorf("passes unasked: %q: %s", row.command, cautious.Reason)
			}
		case "history":
			// A branch that starts at the current commit changes no files.
			branches := strings.HasPrefix(a.Steps[0].Reason, "starts a branch")
			if !a.History && !branches || a.Risk != Mutating {
				t.Errorf("%q: history %v, risk %s; want a mutating command that brings history", row.command, a.History, a.Risk)
			}
		default:
			t.Fatalf("%q has the unknown label %q", row.command, row.label)
		}
		if row.label == "read" {
			reading++
			if a.Risk != ReadOnly {
				needIntent++
				t.Logf("needs an intent: %q: %s", row.command, cautious.Reason)
			}
		} else if a.Risk == ReadOnly {
			t.Logf("taken for read-only: %q", row.command)
			t.Fail()
		}
	}
	if len(rows) < 300 || needless*50 > ordinary {
		t.Errorf("%d of %d ordinary commands ask, in a table of %d; want at most 2%%, and 300 rows", needless, ordinary, len(rows))
	}
	page, err := os.ReadFile("../../../docs/measurements.md")
	if err != nil {
		t.Error(err)
	}
	row := fmt.Sprintf("| `%s` | %d |", table, len(rows))
	for _, rate := range [][2]int{{needless, ordinary}, {unasked, risky}, {needIntent, reading}} {
		row += fmt.Sprintf(" %d of %d (%.1f%%) |", rate[0], rate[1], 100*float64(rate[0])/float64(rate[1]))
	}
	t.Log(row)
	if !strings.Contains(string(page), row) {
		t.Error("docs/measurements.md does not give these rates")
	}
}
