package evidence

import (
	"slices"
	"strconv"
	"strings"
)

// Mark is what is known of a line on which a changed statement begins.
type Mark struct {
	Kind    string   `json:"kind"`              // tested, not-run or survived
	Mutants []string `json:"mutants,omitempty"` // those that survived
}

// Marks returns a mark for each line that was measured, by path and line. A line is never
// marked as tested on a guess, so whole is false if lists that were cut leave some unmarked.
func (e *Evidence) Marks() (marks map[string]map[int]Mark, whole bool) {
	marks, whole = map[string]map[int]Mark{}, e.Omitted == 0
	set := func(path string, line int, mark Mark) {
		if marks[path] == nil {
			marks[path] = map[int]Mark{}
		}
		marks[path][line] = mark
	}
	for _, f := range e.Files {
		changed, allChanged := parseRanges(f.Changed)
		missed, allMissed := parseRanges(f.NotRun)
		whole = whole && allChanged && allMissed
		for _, line := range changed {
			if e.hasCoverage(f) && (allMissed || len(missed) > 0 && line < missed[len(missed)-1]) {
				set(f.Path, line, Mark{Kind: "tested"})
			}
		}
		for _, line := range missed {
			set(f.Path, line, Mark{Kind: "not-run"})
		}
	}
	for _, m := range e.Mutants {
		known, marked := marks[m.File][m.Line]
		if m.Outcome == Survived {
			set(m.File, m.Line, Mark{Kind: "survived", Mutants: append(known.Mutants, m.Change)})
		} else if m.Outcome == Killed && !marked {
			set(m.File, m.Line, Mark{Kind: "tested"})
		}
	}
	return marks, whole
}

// hasCoverage reports whether each of a file's changed lines is known to be run or not.
func (e *Evidence) hasCoverage(f File) bool {
	return e.LinesRun+e.LinesNotRun == e.ChangedLines || !f.Unknown && !slices.ContainsFunc(e.Unmeasured, func(u Unmeasured) bool {
		return u.What == "lines" && (u.Files == nil || len(u.Files) >= maxListed || slices.Contains(u.Files, f.Path))
	})
}

// parseRanges reads what ranges wrote. If that was cut, whole is false and the last range is left out.
func parseRanges(text string) (lines []int, whole bool) {
	parts := strings.Split(text, ", ")
	if whole = !strings.HasSuffix(text, "…"); !whole || text == "" {
		parts = parts[:len(parts)-1]
	}
	for _, part := range parts {
		from, to, _ := strings.Cut(part, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to) // a single line has none
		for line := first; line <= max(first, last); line++ {
			lines = append(lines, line)
		}
	}
	return lines, whole
}
