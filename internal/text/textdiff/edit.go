package textdiff

import (
	"fmt"
	"sort"
	"strings"

	"remit/internal/fault"
)

// Edit replaces one piece of text, or every occurrence of it.
type Edit struct {
	Old string `json:"old_text"`
	New string `json:"new_text"`
	All bool   `json:"replace_all,omitempty"`
}

// Apply makes the edits one after another. LF and CRLF match each other, and
// new lines end as the line that they replace does. The result may have at
// most limit bytes.
func Apply(content []byte, edits []Edit, limit int) ([]byte, error) {
	text := string(content)
	for i, edit := range edits {
		var refusal *fault.Error
		if text, refusal = edit.apply(text, limit); refusal != nil {
			refusal.Message = fmt.Sprintf("edit %d of %d: %s; no edit was made", i+1, len(edits), refusal.Message)
			return nil, refusal.With("edit", i+1)
		}
	}
	return []byte(text), nil
}

func (e Edit) apply(text string, limit int) (string, *fault.Error) {
	if e.Old == "" {
		return "", fault.New(fault.Validation, "old_text is empty").
			Then("Quote the text to replace; to fill a new or empty file, use write_to_file.")
	}
	view, old := viewOf(text), strings.ReplaceAll(e.Old, "\r\n", "\n")
	found := view.find(old, e.All)
	switch {
	case len(found) == 0:
		return "", notFound(view.text, old)
	case len(found) > 1 && !e.All:
		var lines []int
		for _, at := range found[:min(len(found), 20)] {
			lines = append(lines, 1+strings.Count(view.text[:at], "\n"))
		}
		return "", fault.New(fault.Validation, "old_text occurs more than once, on lines %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(lines), "[]"), " ", ", ")).
			With("lines", lines).Then("Quote more of the text around the one that you mean, or set replace_all.")
	case len(text)+len(found)*(len(e.New)-len(old)) > limit:
		return "", fault.New(fault.TooLarge, "the result would be larger than %d MiB", limit>>20).Then("Make a smaller change.")
	}
	// The common prefix and suffix are not rewritten, so that in a file with mixed line ends the lines that were only
	// quoted keep theirs.
	same := trim([]byte(old), []byte(e.New), Hunk{0, len(old), 0, len(e.New)})
	if strings.Contains(e.New, "\r") {
		same = Hunk{0, len(old), 0, len(e.New)}
	}
	added := e.New[same.New:same.NewEnd]
	addedCRLF := strings.ReplaceAll(strings.ReplaceAll(added, "\r\n", "\n"), "\n", "\r\n")
	var out strings.Builder
	done := 0
	for _, at := range found {
		from := view.offset(at + same.Old)
		out.WriteString(text[done:from])
		if added != addedCRLF && endsInCRLF(text, from) {
			out.WriteString(addedCRLF)
		} else {
			out.WriteString(added)
		}
		done = view.offset(at + same.OldEnd)
	}
	return out.String() + text[done:], nil
}

// view is a text with each CRLF read as LF.
type view struct {
	text    string
	dropped []int // the offsets, in the view, of the line feeds that lost a CR
}

func viewOf(text string) view {
	v := view{text: strings.ReplaceAll(text, "\r\n", "\n")}
	for at := 0; len(v.text)+len(v.dropped) < len(text); at += 2 {
		at += strings.Index(text[at:], "\r\n")
		v.dropped = append(v.dropped, at-len(v.dropped))
	}
	return v
}

// offset returns where a place in the view is in the real text.
func (v view) offset(at int) int { return at + sort.SearchInts(v.dropped, at) }

// find returns where old occurs. Unless all are wanted, occurrences that
// overlap count too, since they make an edit just as ambiguous.
func (v view) find(old string, all bool) []int {
	var found []int
	for at := 0; all || len(found) < 20; {
		next := strings.Index(v.text[at:], old)
		if next < 0 {
			break
		}
		found = append(found, at+next)
		at += next + 1
		if all {
			at += len(old) - 1
		}
	}
	return found
}

// endsInCRLF looks at the line that holds an offset, or at the one before if
// that line has no end.
func endsInCRLF(text string, at int) bool {
	end := strings.IndexByte(text[at:], '\n') + at
	if end < at {
		end = strings.LastIndexByte(text, '\n')
	}
	return end > 0 && text[end-1] == '\r'
}

// notFound returns an error that names the lines most similar to old, ignoring white space.
func notFound(text, old string) *fault.Error {
	refusal := fault.New(fault.NotFound, "old_text does not occur").
		Then("Read the file again, and quote the text exactly, white space included.")
	lines, wanted := Lines([]byte(text)), Lines([]byte(old))
	probe := wanted[:min(len(wanted), 8)]
	best, bestScore := 0, 0
	for i := range lines {
		score := 0
		for j := 0; j < len(probe) && i+j < len(lines); j++ {
			a, b := strings.TrimSpace(lines[i+j]), strings.TrimSpace(probe[j])
			score += likeness(a, b)
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	if bestScore < 3 {
		return refusal
	}
	nearest := strings.Join(lines[best:min(len(lines), best+len(wanted))], "")
	refusal.Message += fmt.Sprintf("; the nearest match is on line %d", best+1)
	return refusal.With("nearest_line", best+1).With("nearest", strings.ToValidUTF8(nearest[:min(len(nearest), 2000)], "\uFFFD"))
}

// likeness counts the bytes of the words of part that line has too.
func likeness(line, part string) int {
	line, part = line[:min(len(line), 300)], part[:min(len(part), 300)]
	ends := trim([]byte(line), []byte(part), Hunk{0, len(line), 0, len(part)})
	score := len(part) - (ends.NewEnd - ends.New)
	for word := range strings.FieldsSeq(part[ends.New:ends.NewEnd]) {
		if strings.Contains(line, word) {
			score += len(word)
		}
	}
	return score
}
