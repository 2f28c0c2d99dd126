// Package report writes the oracle's result for those who read it: a person
// at a terminal, a code host (SARIF) or a CI server (JUnit).
package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"remit/internal/oracle"
	"remit/internal/spec/contract"
	"remit/internal/text/words"
)

const excerptWidth = 160

// Style colours the parts of a text report. The zero value leaves it plain.
type Style struct {
	Bad, Warn, Good, Dim func(string) string
	Quote                func(string) string // for a line of source
}

func paint(colour func(string) string, text string) string {
	if colour == nil {
		return text
	}
	return colour(text)
}

// Text writes each violation with its line of source, which read supplies,
// and then what was skipped, the warnings and the verdict.
func Text(w io.Writer, r *oracle.Result, read func(path string) []byte, style Style) error {
	var b strings.Builder
	var file string
	var lines []string
	for _, v := range r.Violations {
		if v.File != file {
			file, lines = v.File, strings.Split(string(read(v.File)), "\n")
		}
		colour := map[contract.Severity]func(string) string{contract.Error: style.Bad, contract.Warning: style.Warn}[v.Severity]
		fmt.Fprintf(&b, "%s: %s: %s %s\n", printable(v.Place()), paint(colour, string(v.Severity)), indented(v.Message), paint(style.Dim, "["+v.Check+"]"))
		if v.Line > 0 && v.Line <= len(lines) {
			if text := excerpt(lines[v.Line-1], style); text != "" {
				fmt.Fprintf(&b, "%s %s\n", paint(style.Dim, fmt.Sprintf("%6s |", strconv.Itoa(v.Line))), text)
			}
		}
		if v.Fix != "" {
			fmt.Fprintf(&b, "%s %s\n", paint(style.Dim, "    fix:"), indented(v.Fix))
		}
		b.WriteByte('\n')
	}
	for _, s := range r.Skipped {
		fmt.Fprintf(&b, "%s %s\n", paint(style.Warn, "skipped:"), printable(s.String()))
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(&b, "%s %s\n", paint(style.Warn, "warning:"), printable(warning))
	}
	verdict := style.Bad
	if r.Passed {
		verdict = style.Good
	}
	fmt.Fprintln(&b, paint(verdict, r.Summary))
	_, err := io.WriteString(w, b.String())
	return err
}

func excerpt(line string, style Style) string {
	line = strings.TrimPrefix(line[:min(len(line), 16*excerptWidth)], "\ufeff")
	runes := []rune(paint(style.Quote, strings.TrimSpace(line)))
	if len(runes) > excerptWidth {
		runes = append(runes[:excerptWidth], '…')
	}
	return printable(string(runes))
}

func indented(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n         ")
}

// printable spells out control characters, so that a file's name or content cannot send commands to the terminal.
func printable(text string) string { return words.Visible(strings.ReplaceAll(text, "\t", " ")) }
