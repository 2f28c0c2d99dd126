package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/internal/spec/contract"
	"remit/internal/text/words"
)

// Result is the verdict of one run.
type Result struct {
	Passed           bool        `json:"passed"`
	Summary          string      `json:"summary"`
	Violations       []Violation `json:"violations"`
	PatternsToFollow []string    `json:"patterns_to_follow"`
	CheckedFiles     int         `json:"checked_files"`
	Skipped          []Skip      `json:"skipped"`
	Warnings         []string    `json:"warnings"`
	Baselined        int         `json:"baselined"` // Known violations that the baseline holds.
	Exempted         int         `json:"exempted"`
	Omitted          int         `json:"omitted,omitempty"`  // Violations left out for room. Ask for fewer paths, or run remit check.
	Proposed         bool        `json:"proposed,omitempty"` // The repository has no contracts; these are the ones that discover would propose.

	// Ran lists the checks that had something to check.
	Ran []*contract.Check `json:"-"`

	unread int // source files that a check applies to, in languages that remit does not read
}

// Violation is one place where the code breaks a check.
type Violation struct {
	Check    string            `json:"check"`
	Contract string            `json:"contract"`
	Severity contract.Severity `json:"severity"`
	File     string            `json:"file"`
	Line     int               `json:"line"` // From 1; 0 means the file as a whole.
	Message  string            `json:"message"`
	Fix      string            `json:"fix"`
	// Fingerprint identifies what is wrong regardless of where, so it stays the same when the line moves.
	Fingerprint string `json:"fingerprint"`
}

// Place gives the file and line as compilers print them.
func (v Violation) Place() string {
	if v.Line == 0 {
		return v.File
	}
	return fmt.Sprintf("%s:%d", v.File, v.Line)
}

func (v Violation) String() string {
	return fmt.Sprintf("%s: %s: %s [%s]", v.Place(), v.Severity, v.Message, v.Check)
}

// Skip is a check that could not run, at all or on one file.
type Skip struct {
	Check    string            `json:"check"`
	Contract string            `json:"contract"`
	Severity contract.Severity `json:"severity"`
	File     string            `json:"file,omitempty"`
	Reason   string            `json:"reason"`
}

func (s Skip) String() string {
	if s.File == "" {
		return fmt.Sprintf("%s (%s) could not run: %s", s.Check, s.Severity, s.Reason)
	}
	return fmt.Sprintf("%s (%s) could not run on %s: %s", s.Check, s.Severity, s.File, s.Reason)
}

// conclude orders the lists and gives the verdict. Nothing passes on zero
// checks, nor while a check that could fail the run is skipped.
func (r *Result) conclude(nothingToCheck bool) {
	// Pointers are far cheaper to move and compare than the violations themselves.
	order := make([]*Violation, len(r.Violations))
	for i := range order {
		order[i] = &r.Violations[i]
	}
	slices.SortStableFunc(order, func(a, b *Violation) int {
		if a.Severity != b.Severity {
			return a.Severity.Rank() - b.Severity.Rank()
		}
		if place := cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line); place != 0 {
			return place
		}
		return cmp.Or(cmp.Compare(a.Check, b.Check), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Fingerprint, b.Fingerprint), cmp.Compare(a.Contract, b.Contract))
	})
	r.Violations = make([]Violation, len(order))
	for i, v := range order {
		r.Violations[i] = *v
	}
	// Contracts with a common parent each run what they inherit from it.
	r.Violations = slices.CompactFunc(r.Violations, func(a, b Violation) bool {
		a.Contract = b.Contract
		return a == b
	})
	slices.SortStableFunc(r.Skipped, func(a, b Skip) int { return a.Severity.Rank() - b.Severity.Rank() })

	count := map[contract.Severity]int{}
	for _, v := range r.Violations {
		count[v.Severity]++
	}
	blocked := len(r.Skipped) > 0 && r.Skipped[0].Severity == contract.Error
	r.Passed = count[contract.Error] == 0 && !blocked && (len(r.Ran) > 0 || nothingToCheck)

	parts := []string{words.Count(len(r.Ran), "check") + " on " + words.Count(r.CheckedFiles, "file")}
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	add(count[contract.Error], words.Count(count[contract.Error], "error"))
	add(count[contract.Warning], words.Count(count[contract.Warning], "warning"))
	add(count[contract.Info], words.Count(count[contract.Info], "note"))
	add(len(r.Skipped), fmt.Sprintf("%d skipped", len(r.Skipped)))
	add(r.unread, words.Count(r.unread, "file")+" not read")
	add(r.Baselined, fmt.Sprintf("%d in the baseline", r.Baselined))
	add(r.Exempted, fmt.Sprintf("%d exempted", r.Exempted))
	verdict := "Passed: "
	if !r.Passed {
		verdict = "Not passed: "
	}
	r.Summary = verdict + strings.Join(parts, ", ") + "."
	if !r.Passed && len(r.Ran) == 0 {
		r.Summary += " Nothing passes on zero checks."
	}
}

// Faults lists, a line each, what keeps the result from passing.
func (r *Result) Faults() []string {
	var lines []string
	for _, v := range r.Violations {
		if v.Severity == contract.Error {
			lines = append(lines, v.String())
		}
	}
	for _, s := range r.Skipped {
		if s.Severity == contract.Error {
			lines = append(lines, s.String())
		}
	}
	if !r.Passed && lines == nil {
		return append([]string{r.Summary}, r.Warnings...)
	}
	return lines
}

// Shorten truncates each list so that the result's JSON takes about size bytes at most. The verdict and the summary
// still describe the whole result.
func (r *Result) Shorten(size int) {
	all := len(r.Violations)
	r.Violations = fit(r.Violations, size*6/10, func(v Violation) int { return len(v.String()) + len(v.Fix) + len(v.Contract) + 130 })
	r.Skipped = fit(r.Skipped, size/10, func(s Skip) int { return len(s.String()) + len(s.Contract) + 60 })
	text := func(s string) int { return len(s) + 4 }
	r.PatternsToFollow = fit(r.PatternsToFollow, size*2/10, text)
	r.Warnings = fit(r.Warnings, size/10, text)
	r.Omitted += all - len(r.Violations)
	if r.Omitted > 0 {
		r.Summary += fmt.Sprintf(" %s not shown: ask for fewer paths, or run `remit check`.", words.Count(r.Omitted, "violation"))
	}
}

func fit[T any](items []T, size int, sizeOf func(T) int) []T {
	for i, item := range items {
		size -= sizeOf(item)
		if size < 0 {
			return items[:i]
		}
	}
	return items
}
