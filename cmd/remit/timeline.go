package main

import (
	"cmp"
	"fmt"
	"time"

	"remit/governance"
	"remit/internal/text/term"
	"remit/trace"
)

// timeline prints records for a person to watch, under a heading for each day.
type timeline struct {
	*app
	day   string
	width int // of the widest intent id so far
}

// newTimeline leaves room for the open intents' ids, so that the columns stay aligned.
func (a *app) newTimeline(r *governance.Repo, filter trace.Filter) *timeline {
	t := &timeline{app: a}
	if p, err := r.Policy(); err == nil && filter.Intent == "" {
		for _, id := range p.OpenIDs() {
			t.width = max(t.width, len(id))
		}
	}
	return t
}

func (t *timeline) print(entry trace.Entry) {
	if t.json {
		t.out.Printf("%s", entry.Raw)
		return
	}
	r := entry.Record()
	at := r.Timestamp.Local()
	if day := at.Format("Mon 2 Jan 2006"); day != t.day {
		t.day = day
		t.out.Printf("%s", t.out.Paint(term.Faint, "── "+day))
	}
	id := term.Safe(cmp.Or(r.IntentID, "-"))
	t.width = max(t.width, len(id))
	styles := map[trace.Tone]term.Style{trace.Good: term.Green, trace.Bad: term.Red, trace.Waiting: term.Yellow, trace.Plain: term.Faint}
	when := at.Format(time.TimeOnly)
	if t.recordIDs {
		when += fmt.Sprintf("  %-8.8s", term.Safe(r.ID))
	}
	for _, line := range r.Summary() {
		if line.Subject == "" {
			line.Subject, line.Aside = line.Aside, ""
		}
		t.out.Printf("%s  %s  %s  %s%s",
			t.out.Paint(term.Faint, when),
			t.out.Paint(term.Cyan, fmt.Sprintf("%-*s", t.width, id)),
			t.out.Paint(styles[line.Tone], fmt.Sprintf("%-9s", term.Safe(line.Verb))),
			term.Safe(line.Subject), t.out.Paint(term.Faint, term.Safe(prefix("  ", line.Aside))))
	}
}

func prefix(separator, text string) string {
	if text == "" {
		return ""
	}
	return separator + text
}
