package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/internal/text/term"
)

// A style is the layout of a report. All text from the repository goes through quote.
type style struct {
	quote          func(string) string
	title, heading func(string) string
	item, subitem  string
	maxItems       int // The longest that a list may be, or 0 for no limit.
}

// Text returns the report for a terminal.
func (r *Report) Text(out *term.Printer) string {
	colour := term.Green
	if !r.Passed {
		colour = term.Red
	}
	return r.render(style{
		quote: term.Safe, item: "  ", subitem: "      ",
		title:   func(text string) string { return out.Paint(colour, text) },
		heading: func(text string) string { return out.Paint(term.Bold, text) },
	})
}

// Markdown returns the report for a pull request. Its lists are cut short, since
// hosts limit a comment's size.
func (r *Report) Markdown() string {
	return r.render(style{
		quote: codeSpan, item: "- ", subitem: "  - ", maxItems: 30,
		title:   func(text string) string { return "## " + text },
		heading: func(text string) string { return "### " + text + "\n" },
	})
}

// codeSpan keeps text from becoming a link, an image, a mention or HTML. Escaping is
// not enough, because hosts look for mentions and bare addresses after rendering.
func codeSpan(text string) string {
	const longest = 200
	text = term.Safe(text)
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func (r *Report) render(s style) string {
	var traced, untraced Count
	var works, untracedFiles, problems, notices []string
	for _, w := range r.Intents {
		traced.Added, traced.Removed = traced.Added+w.Added, traced.Removed+w.Removed
		works = append(works, s.work(w))
	}
	for _, u := range r.Untraced {
		untraced.Added, untraced.Removed = untraced.Added+u.Added, untraced.Removed+u.Removed
		untracedFiles = append(untracedFiles, s.untraced(u))
	}
	var steps []string
	for _, p := range r.Problems {
		problems = append(problems, s.problem(p))
		if !slices.Contains(steps, nextStep(p)) {
			steps = append(steps, nextStep(p))
		}
	}
	for _, n := range r.Notices {
		notices = append(notices, s.entry(s.quote(n.Subject)+" "+n.Message, s.quoteEach(n.Details)))
	}
	verdict := "passed"
	if !r.Passed {
		verdict = "failed"
	}
	text := fmt.Sprintf("%s\n\nIn %s: %s under an intent, %s with no record.\n", s.title("remit audit "+verdict), s.quote(r.Range), traced.text(), untraced.text())
	for _, section := range []struct {
		heading string
		items   []string
	}{
		{"Problems", problems}, {"What to do", steps}, {"Checks run again", s.verified(r.Verified)},
		{"Changes to the policy", notices}, {"By intent", works}, {"With no record", untracedFiles},
	} {
		if len(section.items) > 0 {
			text += "\n" + s.heading(section.heading) + "\n" + s.item + strings.Join(s.cut(section.items), "\n"+s.item) + "\n"
		}
	}
	return text
}

func (c Count) text() string { return fmt.Sprintf("+%d -%d", c.Added, c.Removed) }

func (s style) cut(items []string) []string {
	if more := len(items) - s.maxItems; s.maxItems > 0 && more > 0 {
		return append(slices.Clip(items[:s.maxItems]), fmt.Sprintf("and %d more", more))
	}
	return items
}

func (s style) entry(text string, details []string) string {
	return strings.Join(append([]string{text}, s.cut(details)...), "\n"+s.subitem)
}

func (s style) quoteEach(texts []string) (quoted []string) {
	for _, text := range texts {
		quoted = append(quoted, s.quote(text))
	}
	return quoted
}

func (s style) work(w *Work) string {
	text := s.quote(cmp.Or(w.ID, "(no intent)"))
	if w.Name != "" {
		text += " " + s.quote(w.Name)
	}
	if w.Status != "" {
		text += " (" + string(w.Status) + ")"
	}
	var details []string
	if rec := w.Receipt; rec != nil {
		line := fmt.Sprintf("receipt %s: %s", s.quote(fmt.Sprintf("%.8s", rec.ID)), strings.Join(s.quoteEach(rec.Checks), ", "))
		if rec.Evidence != "" {
			line += "; " + rec.Evidence
		}
		if rec.SignedBy != "" {
			line += "; signed off by " + s.quote(rec.SignedBy)
		}
		if rec.Weakened > 0 {
			line += "; the checks had been weakened"
		}
		if rec.BaseMoved {
			line += "; the base has moved since the checks ran"
		}
		if rec.Edited {
			line += "; its change was edited afterwards"
		} else if !rec.Current && !rec.BaseMoved {
			line += "; files in its scope changed afterwards"
		}
		details = append(details, line)
	} else {
		details = append(details, "not checked: no receipt within the range")
	}
	for _, f := range w.Files {
		details = append(details, s.quote(f.Path)+" "+f.text())
	}
	return s.entry(text+": "+w.text(), details)
}

func (s style) untraced(u Untraced) string {
	if u.Count == (Count{}) {
		return s.quote(u.Path) + ", as a whole"
	}
	var ranges []string
	for _, r := range u.Ranges {
		if r.StartLine == r.EndLine {
			ranges = append(ranges, fmt.Sprint(r.StartLine))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", r.StartLine, r.EndLine))
		}
	}
	text := s.quote(u.Path) + " " + u.text()
	if ranges != nil {
		text += ", at " + strings.Join(s.cut(ranges), ", ")
	}
	return text
}

func (s style) problem(p Problem) string {
	subject := cmp.Or(p.Path, p.Intent, p.Check)
	var details []string
	for _, field := range [][2]string{{"intent", p.Intent}, {"record", p.Record}, {"check", p.Check}, {"command", p.Command}} {
		if field[1] != "" && field[1] != subject {
			details = append(details, field[0]+" "+s.quote(field[1]))
		}
	}
	for line := range strings.Lines(p.Detail) {
		if line = strings.TrimSpace(line); line != "" {
			details = append(details, s.quote(line))
		}
	}
	if p.Line > 0 && p.Kind != NoRecord { // The list of changes with no record has all their lines.
		subject += fmt.Sprint(":", p.Line)
	}
	return s.entry(s.quote(subject)+" "+p.Message, details)
}

func (s style) verified(v *Verification) []string {
	if v == nil || len(v.Checks) == 0 {
		return nil
	}
	text := "under the rules of " + s.quote(fmt.Sprintf("%.12s", v.Rules))
	if v.InCopy {
		text += ", in a copy with this checkout's dependencies"
	}
	var details []string
	for _, c := range v.Checks {
		details = append(details, s.quote(c.Headline()))
	}
	return []string{s.entry(text, details)}
}

func nextStep(p Problem) string {
	if p.Message == protectedUntraced {
		return "No intent may change a protected file. Check that a person made the change, and commit it on its own, without `--require-trace`."
	}
	switch p.Kind {
	case RecordAltered, RecordRemoved:
		return "Restore the records from the commit that added them. They stay even when their changes are reverted."
	case OutOfScope:
		return "Make the change again on a fresh branch, under an intent whose scope covers it."
	case Violation:
		return "Restore the file, or have a person run `remit resolve` and commit its record."
	case CheckFailed:
		return "Fix what failed. If a check could not run, install the project's dependencies before the audit."
	case WeakenedTests:
		return "Restore the tests. If a reviewer agrees with the change, run the audit with `--accept-weakened`."
	case NotVerified:
		return "Merge the project's set-up first, without `--verify`: a branch cannot supply the checks that it is judged by."
	case Uncovered:
		return "Complete the intent on this content, with `complete_intent` or `remit intent complete`, and commit `.orchestration/`. " +
			"If it is COMPLETED, select it again first, or run `remit intent reopen`."
	case NoReceipt:
		return "Run `remit intent reopen` and `remit intent complete` on this content, and commit `.orchestration/`."
	}
	return "Commit `.orchestration/trace/` with the code, or make the change again under an intent."
}
