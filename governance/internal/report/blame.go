package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"remit/internal/fault"
	"remit/internal/proof/receipt"
	"remit/internal/provenance/blame"
	"remit/internal/text/textdiff"
	"remit/trace"
)

// Blame is where a file's lines came from.
type Blame struct {
	Path       string       `json:"path"`
	TotalLines int          `json:"total_lines"`
	Ranges     []BlameRange `json:"ranges"`
	Warnings   []string     `json:"warnings,omitempty"`

	// Lines is the whole file as it was blamed, with line ends. It may be a secrets file.
	Lines []string `json:"-"`
}

// BlameRange is a run of lines that one record wrote, or that none did.
type BlameRange struct {
	StartLine   int                `json:"start_line"`
	EndLine     int                `json:"end_line"`
	IntentID    string             `json:"intent_id"`
	TraceID     string             `json:"trace_id,omitempty"` // none if the lines are untraced
	Contributor *trace.Contributor `json:"contributor,omitempty"`
	Client      string             `json:"client,omitempty"`
	Agent       string             `json:"agent,omitempty"` // the delegated CLI, in a task
	Time        time.Time          `json:"time,omitzero"`
	WrittenIn   string             `json:"written_in,omitempty"` // the file, if it was another
	Uncertain   bool               `json:"uncertain,omitempty"`  // see [trace.FileDetail]
	Receipt     *BlameReceipt      `json:"receipt,omitempty"`
}

// BlameReceipt is the first receipt that an intent got after some lines were written.
type BlameReceipt struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Checks []string  `json:"checks"`
}

// Blame traces a file's lines from first to last, counted from 1; a 0 leaves
// that end open. It reads only the working tree.
func (s *Service) Blame(ctx context.Context, given string, first, last int) (*Blame, error) {
	path, err := s.store.Resolve(given)
	if err != nil {
		return nil, err
	}
	content, err := s.store.Read(path)
	switch {
	case err != nil:
		return nil, err
	case content == nil:
		return nil, s.store.Missing(path)
	case textdiff.Binary(content.Data):
		return nil, fault.New(fault.Validation, "%s is a binary file, and has no lines to blame", path).
			Then("`remit trace log` shows the records that changed it.")
	}
	result := &Blame{Path: path, Ranges: []BlameRange{}, Lines: textdiff.Lines(content.Data)}
	result.TotalLines = len(result.Lines)
	first = max(first, 1)
	if first > max(result.TotalLines, 1) || last != 0 && last < first {
		return nil, fault.New(fault.Validation, "%s has %d lines, and none of them is in the range asked for", path, result.TotalLines).
			Then("Give a first line within the file, and a last one that is not before it.")
	}
	if last == 0 || last > result.TotalLines {
		last = result.TotalLines
	}
	text := blame.NewText(path, content.Data)
	history, err := blame.OpenIndexed(ctx, blame.WorkingTree(s.store.Workspace), s.store.Index, nil, text)
	if err != nil {
		return nil, err
	}
	defer history.Close()
	lines, err := history.Blame(text)
	if err != nil {
		return nil, err
	}
	receipts := map[string][]*receipt.Receipt{}
	for n := first; n <= last; n++ {
		wrote := lines[n-1].Wrote
		if n > first && wrote == lines[n-2].Wrote {
			result.Ranges[len(result.Ranges)-1].EndLine = n
			continue
		}
		span := BlameRange{StartLine: n, EndLine: n}
		if wrote != nil {
			if _, read := receipts[wrote.IntentID]; !read {
				if receipts[wrote.IntentID], err = history.Receipts(wrote.IntentID); err != nil {
					return nil, err
				}
			}
			span.describe(path, wrote, receipts[wrote.IntentID])
		}
		result.Ranges = append(result.Ranges, span)
	}
	if history.Altered > 0 {
		result.Warnings = []string{fmt.Sprintf("Altered records under %s/ were left out (%d); `remit trace verify` names them.",
			trace.SharedDir, history.Altered)}
	}
	if edits, _ := history.History(path); slices.ContainsFunc(edits, func(e *blame.Edit) bool { return e.Abridged && e.Fingerprints == nil }) {
		result.Warnings = append(result.Warnings, "A change to this file was too large to record line by line, so lines that show no record may be an agent's.")
	}
	return result, nil
}

func (b *BlameRange) describe(path string, c *blame.Edit, receipts []*receipt.Receipt) {
	b.IntentID, b.TraceID, b.Time, b.Contributor = c.IntentID, c.ID, c.Timestamp, &c.Conversation.Contributor
	b.Client, b.Agent = c.Metadata.Client, c.Metadata.Agent
	b.Uncertain = c.Uncertain
	if c.Path != path {
		b.WrittenIn = c.Path
	}
	for _, rec := range receipts {
		if !rec.Time.Before(c.Timestamp) {
			b.Receipt = &BlameReceipt{ID: rec.ID, Time: rec.Time, Checks: []string{}}
			for _, check := range receipt.Ran(rec.Checks) {
				b.Receipt.Checks = append(b.Receipt.Checks, check.Name)
			}
			return
		}
	}
}
