// Package words formats counts and shortens long texts for messages.
package words

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Count gives a number with its noun, as in "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Clip truncates text to limit bytes, and marks the cut with an ellipsis.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// Line puts text on one line of at most limit characters, including the ellipsis that marks a cut.
func Line(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// List joins the first few of some names, and counts the rest.
func List(names []string) string {
	const named = 5
	if len(names) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:named], ", "), len(names)-named)
	}
	return strings.Join(names, ", ")
}

// Distinct trims some texts, and leaves out those that are empty or repeated.
func Distinct(texts []string) []string {
	var trimmed []string
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" && !slices.Contains(trimmed, text) {
			trimmed = append(trimmed, text)
		}
	}
	return trimmed
}

// Visible spells out what would not show as itself in a name or a line: control characters
// other than a tab, marks that change the direction of text, and bytes that are not UTF-8.
func Visible(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD"), r != '\t' && r < utf8.RuneSelf && unicode.IsControl(r):
			fmt.Fprintf(&out, `\x%02x`, text[i])
		case r != '\t' && unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
