package workflow

import (
	"slices"
	"strings"
)

// MissingSections returns those of the headings that a Markdown text lacks, or
// has with nothing beneath.
func MissingSections(text string, headings []string) []string {
	type section struct {
		title string
		level int
	}
	var open []section
	filled := map[string]bool{}
	for _, line := range prose(text) {
		title := strings.TrimLeft(line, "#")
		if level := len(line) - len(title); level > 0 && strings.HasPrefix(title, " ") {
			open = slices.DeleteFunc(open, func(s section) bool { return s.level >= level })
			open = append(open, section{strings.ToLower(strings.Trim(title, " #*:.0123456789")), level})
		} else if line != "" {
			for _, s := range open {
				filled[s.title] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(headings), func(h string) bool { return filled[strings.ToLower(h)] })
}

// OpenQuestion is a line of a document that still needs an answer.
type OpenQuestion struct {
	Line int
	Text string
}

// OpenQuestions returns the unticked questions of a Markdown text, and the
// lines marked TBD or NEEDS CLARIFICATION. An unticked box under any heading
// but Questions is a to-do item, and does not count.
func OpenQuestions(text string) []OpenQuestion {
	var open []OpenQuestion
	underQuestions := false
	for i, line := range prose(text) {
		if strings.HasPrefix(line, "#") {
			underQuestions = strings.Contains(strings.ToLower(line), "questions")
		}
		unticked := strings.HasPrefix(strings.TrimLeft(line, "-*+0123456789. "), "[ ]")
		if unticked && underQuestions || strings.Contains(line, "TBD") || strings.Contains(line, "NEEDS CLARIFICATION") {
			open = append(open, OpenQuestion{i + 1, line})
		}
	}
	return open
}

// prose returns a text's trimmed lines, with a mark in place of fenced code.
func prose(text string) []string {
	lines := strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")
	fenced := false
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
		if strings.HasPrefix(lines[i], "```") {
			fenced = !fenced
		} else if fenced {
			lines[i] = "…"
		}
	}
	return lines
}
