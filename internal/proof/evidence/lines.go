package evidence

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/internal/proof/changedcode"
	"remit/internal/proof/instrument"
	"remit/internal/text/words"
)

// reach is whether the tests run a statement.
type reach int

const (
	reachUnknown reach = iota
	notRun
	run
)

// source is a changed file of code, with what is known of each of its statements.
type source struct {
	changedcode.Source
	reach   []reach
	missing string // why it has no coverage
}

func (m *measurer) readCoverage() {
	for _, changed := range m.Sources {
		covered := m.Coverage[changed.Path]
		switch {
		case len(m.Tests) == 0:
			covered = instrument.Coverage{Missing: "no test ran; a person must add a command for these paths under verify.test"}
		case covered.Lines == nil && covered.Missing == "":
			covered.Missing = "the tests could not be run with coverage"
		}
		s := &source{Source: changed}
		s.Statements = nil
		for _, statement := range changed.Statements {
			r, listed := reachOf(statement, covered)
			if r == reachUnknown {
				s.missing = covered.Missing
			}
			if listed || changed.Parsed || r == reachUnknown { // In other languages, only the report knows which lines are code.
				s.Statements = append(s.Statements, statement)
				s.reach = append(s.reach, r)
			}
		}
		if len(s.Statements) > 0 {
			m.sources = append(m.sources, s)
		}
	}
}

// reachOf also reports whether the coverage lists any line of the statement.
func reachOf(s changedcode.Statement, covered instrument.Coverage) (r reach, listed bool) {
	if s.Static {
		return run, false
	}
	if covered.Lines == nil {
		return reachUnknown, false
	}
	for line := s.Line; line <= s.EndLine; line++ {
		ran, ok := covered.Lines[line]
		if ran {
			return run, true
		}
		listed = listed || ok
	}
	// Tools leave out statements such as a case label. Those count as run if anything in the file is.
	if !listed && !covered.OnlyHits && covered.Lines.AnyRan() {
		return run, false
	}
	return notRun, listed
}

// countLines fills in the evidence's lines from what is known now.
func (m *measurer) countLines() {
	e := &m.Evidence
	e.ChangedLines, e.LinesRun, e.LinesNotRun, e.Files = 0, 0, 0, nil
	for _, s := range m.sources {
		lines, functions := map[int]reach{}, map[int]bool{}
		var logic []int
		for i, statement := range s.Statements {
			if e.PassWithoutChange && m.needsTest(statement) {
				logic = append(logic, statement.Line)
			}
			lines[statement.Line] = max(lines[statement.Line], s.reach[i])
			if first := statement.NewFunction; first > 0 {
				functions[first] = functions[first] || s.reach[i] != notRun
			}
		}
		changed := slices.Sorted(maps.Keys(lines))
		missed := slices.DeleteFunc(slices.Clone(changed), func(line int) bool { return lines[line] != notRun })
		measured := slices.DeleteFunc(slices.Clone(changed), func(line int) bool { return lines[line] == reachUnknown })
		maps.DeleteFunc(functions, func(_ int, called bool) bool { return called })
		e.ChangedLines += len(changed)
		e.LinesNotRun += len(missed)
		e.LinesRun += len(measured) - len(missed)
		tried := slices.ContainsFunc(e.Mutants, func(mutant Mutant) bool {
			return mutant.File == s.Path && (mutant.Outcome == Killed || mutant.Outcome == Survived)
		})
		e.Files = append(e.Files, File{
			Path: s.Path, Changed: ranges(changed), NotRun: ranges(missed), NewLogic: ranges(slices.Compact(slices.Sorted(slices.Values(logic)))),
			Uncalled: slices.Sorted(maps.Keys(functions)), Unknown: len(measured) == 0 && !tried && !m.vouchedFor(s),
		})
	}
}

// vouchedFor reports whether a file without coverage needs no mutant of its own. A change gets only a sample of mutants,
// so one that was caught in a file which lacks coverage for the same reason stands for it.
func (m *measurer) vouchedFor(s *source) bool {
	chosen := slices.ContainsFunc(m.Mutants, func(mutant Mutant) bool { return mutant.File == s.Path && mutant.Outcome == Invalid })
	return changedcode.HasMutants(s.Path) && !chosen && slices.ContainsFunc(m.sources, func(other *source) bool {
		return other.missing == s.missing && m.killedIn(other)
	})
}

func (m *measurer) killedIn(s *source) bool {
	return slices.ContainsFunc(m.Mutants, func(mutant Mutant) bool { return mutant.File == s.Path && mutant.Outcome == Killed })
}

// ranges writes sorted line numbers as "3-5, 9".
func ranges(lines []int) string {
	var parts []string
	for i := 0; i < len(lines); i++ {
		first := lines[i]
		for i+1 < len(lines) && lines[i+1] == lines[i]+1 {
			i++
		}
		if lines[i] == first {
			parts = append(parts, fmt.Sprint(first))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", first, lines[i]))
		}
	}
	return words.Clip(strings.Join(parts, ", "), 1000)
}
