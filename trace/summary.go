package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Tone says whether a line of a summary is good news or bad, so that it can be coloured.
type Tone string

// The tones.
const (
	Plain   Tone = "plain"
	Good    Tone = "good"
	Bad     Tone = "bad"
	Waiting Tone = "waiting"
)

// Line is something that happened, in a few words.
type Line struct {
	Verb    string `json:"verb"`
	Subject string `json:"subject"`
	Aside   string `json:"aside,omitempty"`
	Tone    Tone   `json:"tone"`
}

// Summary describes a record for people: a line for each file that it changed,
// or a single line for any other event.
func (r *Record) Summary() []Line {
	switch {
	case r.Hash == "":
		return []Line{{"unlinked", strings.Join(r.Paths(), ", "), r.ToolName, Plain}}
	case r.Event == WriteEnd:
		return r.fileLines()
	}
	line := Line{Verb: cmp.Or(r.Action(), string(r.Event)), Tone: Plain}
	for _, key := range []string{"message", "title", "command", "goal", "name", "summary", "phase", "status"} {
		line.Subject = cmp.Or(line.Subject, r.Detail(key))
	}
	var paths []string
	if line.Subject == "" && json.Unmarshal([]byte(r.Detail("paths")), &paths) == nil {
		line.Subject = strings.Join(paths, ", ")
	}
	line.Aside = joined(r.Detail("approval_id"), r.Detail("by"), r.Detail("response"), r.TaskID, r.Metadata.Client)
	passed := r.Detail("passed")
	switch {
	case r.Event == Denied:
		line.Tone, line.Aside = Bad, joined(r.Detail("code"), r.ToolName)
	case r.Event == Archived:
		line.Subject = "older records, to " + r.Detail("file")
	case r.Event == ExecutionStart:
		line.Verb = "running"
	case r.Event == ExecutionEnd:
		line.Verb, line.Aside = "ran", joined("exit "+cmp.Or(r.Detail("exit_code"), "unknown"), r.Detail("enforcement"))
	case passed == "false" || slices.Contains([]string{"rejected", "failed"}, line.Verb):
		line.Tone = Bad
	case passed == "true" || slices.Contains([]string{"approved", "completed", "receipt"}, line.Verb):
		line.Tone = Good
	case line.Verb == "requested":
		line.Tone = Waiting
	}
	return []Line{line}
}

func (r *Record) fileLines() []Line {
	const shown = 20
	var lines []Line
	moved := map[string]bool{}
	for _, detail := range r.Metadata.Files {
		moved[detail.From] = true
	}
	for i, detail := range r.Metadata.Files[:min(len(r.Metadata.Files), len(r.Files))] {
		line := Line{Verb: "edited", Subject: detail.Path, Tone: Good}
		switch {
		case moved[detail.Path] && detail.AfterHash == "":
			continue
		case detail.From != "":
			line.Verb, line.Subject = "moved", detail.From+" → "+detail.Path
		case detail.AfterHash == "":
			line.Verb = "deleted"
		case detail.BeforeHash == "":
			line.Verb = "created"
		}
		for _, c := range r.Files[i].Conversations {
			who := strings.TrimPrefix(cmp.Or(c.Contributor.ModelID, c.Contributor.Type), "unknown")
			line.Subject += spans(c.Ranges)
			line.Aside = joined(fmt.Sprintf("+%d -%d", detail.Added, detail.Removed), r.ToolName, cmp.Or(who, r.Metadata.Agent, r.Metadata.Client))
		}
		lines = append(lines, line)
	}
	if len(lines) > shown {
		lines = append(lines[:shown], Line{Subject: fmt.Sprintf("and %d more files", len(lines)-shown), Tone: Plain})
	}
	return lines
}

func spans(ranges []Range) string {
	const shown = 4
	text, separator := "", ":"
	for i, each := range ranges {
		if i == shown {
			return text + ",…"
		}
		text += fmt.Sprintf("%s%d", separator, each.StartLine)
		if each.EndLine > each.StartLine {
			text += fmt.Sprintf("-%d", each.EndLine)
		}
		separator = ","
	}
	return text
}

func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
