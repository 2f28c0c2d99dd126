package oracle

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"remit/internal/source"
	"remit/internal/spec/contract"
)

// fileTimeLimit bounds all the searches by one pattern in one file, each of
// which may stay just under its own limit.
const fileTimeLimit = 5 * contract.PatternTimeLimit

func newCounter(*contract.Check) *atomic.Int32 { return new(atomic.Int32) }

func checkRegex(f *subject, r *contract.Regex) {
	data, ok := f.text()
	if !ok {
		return
	}
	reported := len(f.found)
	var lines []int
	if f.str == "" {
		f.str = strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	if searched := f.str; r.Search().MayMatch(searched) {
		if r.CodeOnly && f.code == "" {
			f.code = strings.ReplaceAll(blankNonCode(f.Path, data), "\r\n", "\n")
		}
		if r.CodeOnly {
			searched = f.code
		}
		lines = matchingLines(f, r, searched)
	}
	switch {
	case r.Mode == contract.Require && len(lines) == 0 && len(f.found) == reported:
		f.report(0, "absent", "Add what the pattern asks for.", "%s: nothing matches `%s`", cmp.Or(f.check.Name, "Required text is missing"), r.Pattern)
	case r.Mode == contract.Forbid && len(lines) > 0:
		text := bytes.Split(data, []byte("\n"))
		for _, n := range lines {
			line := strings.Join(strings.Fields(string(text[n-1])), " ")
			// The text may be a secret, so the message, which the baseline and
			// the ledger may keep, does not quote it.
			f.report(n, "line "+line, "Remove or rewrite it.", "%s", cmp.Or(f.check.Name, "matches the forbidden pattern `"+clip(r.Pattern.String())+"`"))
		}
	}
}

// matchingLines returns the lines on which a match starts. For a rule that
// requires a match, the first is enough.
func matchingLines(f *subject, r *contract.Regex, text string) (lines []int) {
	line := 1
	if r.Multiline {
		at := 0
		for _, m := range f.search(r.Search(), text, -1) {
			line += strings.Count(text[at:m[0]], "\n")
			lines = append(lines, line)
			at = m[0]
		}
		return slices.Compact(lines)
	}
	start, reported := time.Now(), len(f.found)
	for content := range strings.Lines(text) {
		if f.matches(r.Search(), strings.TrimSuffix(content, "\n")) {
			lines = append(lines, line)
			if r.Mode == contract.Require {
				break
			}
		}
		if r.Search().Backtracks() && time.Since(start) > fileTimeLimit {
			f.run.timeouts.Get(f.check, newCounter).Add(1)
			f.fail(contract.ErrPatternTooSlow)
		}
		line++
		if len(f.found) > reported {
			break
		}
	}
	return lines
}

// blankNonCode puts spaces in the place of comments and literal text.
func blankNonCode(file string, data []byte) string {
	code := bytes.Clone(data)
	for _, span := range source.Spans(file, data) {
		for i := span.Start; i < span.End; i++ {
			if code[i] != '\n' {
				code[i] = ' '
			}
		}
	}
	return string(code)
}

func checkNames(f *subject, r *contract.Naming) {
	check := func(line int, name, fullName string) {
		reported := len(f.found)
		if f.matches(r.Pattern, name) == (r.Mode == contract.Require) || len(f.found) > reported {
			return
		}
		verb := "does not match"
		if r.Mode == contract.Forbid {
			verb = "must not match"
		}
		f.report(line, "name "+fullName, "Rename it.", "the %s name %s %s `%s`", r.SymbolType, clip(name), verb, r.Pattern)
	}
	if r.SymbolType == "file" {
		check(0, path.Base(f.Path), path.Base(f.Path))
		return
	}
	for _, d := range f.declarations() {
		if string(d.Kind) == r.SymbolType && Chosen(d.Name) {
			check(d.Line, d.Name, d.FullName())
		}
	}
}

// Chosen reports whether a name is one that its author chose freely, as opposed to a computed or quoted member, or an
// operator.
func Chosen(name string) bool {
	return name != "" && name != "_" && !strings.ContainsAny(name, "[\"' ~")
}
