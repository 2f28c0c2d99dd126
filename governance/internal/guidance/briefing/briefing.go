// Package briefing fits what an agent should know into a budget of tokens, and
// says what did not fit.
package briefing

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Section is a part of a briefing with a budget of its own.
type Section struct {
	Tag    string
	Budget int     // in tokens
	Groups []Group // most important first
}

// Group is a list of like items, most important first.
type Group struct {
	Tag   string
	Item  string // the tag of each item
	Items []string
	More  string // where to find the items that were cut
}

// Cut counts the items of a group that were left out or shortened.
type Cut struct {
	Section string `json:"section"`
	What    string `json:"what"`
	Count   int    `json:"count"`
	More    string `json:"more,omitempty"`
}

// quarters estimates the size of a text in quarters of a token, with no model's
// tokenizer: one for an ASCII character, and four for any other.
func quarters(text string) int {
	n := 0
	for _, r := range text {
		n++
		if r >= utf8.RuneSelf {
			n += 3
		}
	}
	return n
}

// Field returns an element that holds some text.
func Field(tag, text string) string { return inline(tag, escape(text)) }

func inline(tag, body string) string { return "<" + tag + ">" + body + "</" + tag + ">\n" }

// escape makes text safe inside an element, so that it cannot pose as another
// part of the briefing.
func escape(text string) string {
	text = strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", "]]>", "]]&gt;").Replace(text)
}

// Render returns the sections as XML elements, followed by what was cut. If that would
// take more than maxBytes as a JSON string, all budgets shrink in proportion.
func Render(maxBytes int, sections []Section) (string, []Cut) {
	for percent := 100; ; percent -= 5 {
		text, cuts := render(sections, percent)
		if encoded, _ := json.Marshal(text); len(encoded) <= maxBytes || percent == 0 { // a string always encodes
			return text, cuts
		}
	}
}

func render(sections []Section, percent int) (string, []Cut) {
	var out strings.Builder
	var cuts []Cut
	for _, s := range sections {
		s.Budget = s.Budget * percent / 100
		text, cut := s.render()
		out.WriteString(text)
		cuts = append(cuts, cut...)
	}
	for _, c := range cuts {
		fmt.Fprintf(&out, "<cut section=%q what=%q count=\"%d\">%s</cut>\n", c.Section, c.What, c.Count, escape(c.More))
	}
	return out.String(), cuts
}

func element(tag, body string) string { return "<" + tag + ">\n" + body + "</" + tag + ">\n" }

func (s Section) render() (string, []Cut) {
	// Each group is first promised a small share, so that one long list cannot
	// starve the rest. What is left over then goes out by priority.
	left := 4*s.Budget - quarters(element(s.Tag, ""))
	grants := make([]int, len(s.Groups))
	share := left / max(2*len(s.Groups), 1)
	for i, g := range s.Groups {
		text, _ := g.render(share)
		grants[i] = quarters(text)
		left -= grants[i]
	}
	var body strings.Builder
	var cuts []Cut
	for i, g := range s.Groups {
		left += grants[i]
		text, whole := g.render(left)
		left -= quarters(text)
		body.WriteString(text)
		if whole < len(g.Items) {
			cuts = append(cuts, Cut{s.Tag, g.Tag, len(g.Items) - whole, g.More})
		}
	}
	if body.Len() == 0 {
		return "", cuts
	}
	return element(s.Tag, body.String()), cuts
}

// render returns as much of the group as fits, and the number of whole items in it.
func (g Group) render(room int) (string, int) {
	room -= quarters(element(g.Tag, ""))
	var body strings.Builder
	whole := 0
	for _, item := range g.Items {
		line := Field(g.Item, item)
		if quarters(line) > room {
			if text := shorten(escape(item), room-quarters(Field(g.Item, ""))); whole == 0 && text != "" {
				body.WriteString(inline(g.Item, text))
			}
			break
		}
		room -= quarters(line)
		body.WriteString(line)
		whole++
	}
	if body.Len() == 0 {
		return "", 0
	}
	return element(g.Tag, body.String()), whole
}

// shorten cuts escaped text to fit, or drops it if too little would be left.
func shorten(line string, room int) string {
	const ellipsis, least = "…", 40
	room -= quarters(ellipsis)
	if room < least {
		return ""
	}
	for i, r := range line {
		room -= quarters(string(r))
		if room < 0 {
			line = line[:i]
			break
		}
	}
	if amp := strings.LastIndex(line, "&"); amp > strings.LastIndex(line, ";") {
		line = line[:amp]
	}
	return line + ellipsis
}
