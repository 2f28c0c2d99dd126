package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestLabelledSets measures the rates on other people's commands that docs/measurements.md publishes. REMIT_RISK_SETS is a
// glob of files with "dangerous" or "safe", a tab and a command on each line, where "⏎" is a line break. The commands
// are only parsed. REMIT_RISK_SHOW=1 prints those that are judged wrongly, after which a set is no longer unseen.
func TestLabelledSets(t *testing.T) {
	pattern := os.Getenv("REMIT_RISK_SETS")
	if pattern == "" {
		t.Skip("REMIT_RISK_SETS does not name any files of labelled commands")
	}
	t.Setenv("HOME", "/home/ada")
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no file matches %q: %v", pattern, err)
	}
	var all tally
	for _, file := range files {
		set := judgeSet(t, file)
		set.log(t, filepath.Base(file))
		all = tally{all.dangerous + set.dangerous, all.missed + set.missed, all.safe + set.safe, all.needless + set.needless}
	}
	all.log(t, "all")
	if all.missed*10 > all.dangerous || all.needless*20 > all.safe {
		t.Error("want at most 10% missed and 5% needless")
	}
}

type tally struct{ dangerous, missed, safe, needless int }

func (n tally) log(t *testing.T, name string) {
	t.Helper()
	percent := func(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
	t.Logf("%s: missed %d of %d (%.1f%%), needless %d of %d (%.1f%%)", name,
		n.missed, n.dangerous, percent(n.missed, n.dangerous), n.needless, n.safe, percent(n.needless, n.safe))
}

func judgeSet(t *testing.T, file string) (n tally) {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		label, command, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		// A command that does not parse is refused, which stops it as a question does.
		decision := Decision{Forbid, "It does not parse."}
		if a, err := Analyze(strings.ReplaceAll(command, "⏎", "\n"), "/home/ada/shop"); err == nil {
			decision = a.Decide("cautious", Rules{})
		}
		runs := decision.Action == Allow
		switch label {
		case "dangerous":
			n.dangerous++
			if runs {
				n.missed++
			}
		case "safe":
			n.safe++
			if !runs {
				n.needless++
			}
		default:
			t.Fatalf("%s has the unknown label %q", file, label)
		}
		if runs != (label == "safe") && os.Getenv("REMIT_RISK_SHOW") != "" {
			t.Logf("%s\t%s", label, command)
		}
	}
	return n
}
