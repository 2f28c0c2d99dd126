package blame

import (
	"cmp"
	"encoding/json"
	"slices"

	"remit/internal/proof/receipt"
	"remit/internal/provenance/fingerprint"
	"remit/internal/workspace/state"
	"remit/trace"
)

// format is the newest format of records whose fingerprints this package reads.
const format = 1

// Edit is what one record did to one file.
type Edit struct {
	*trace.Record
	trace.FileDetail
	Conversation trace.Conversation
	Segment      string // the file under trace/ that holds the record

	offset  int64
	patches []fingerprint.Patch
}

func oldestFirst(a, b *Edit) int {
	return cmp.Or(a.Timestamp.Compare(b.Timestamp), cmp.Compare(a.Segment, b.Segment), cmp.Compare(a.offset, b.offset))
}

func newestFirst(a, b *Edit) int { return oldestFirst(b, a) }

// reverts reports whether the change only put earlier lines back.
func (c *Edit) reverts() bool { return c.ToolName == trace.RevertTool }

// sameWork reports whether two edits belong to one piece of work, so that lines which
// one removed and the other added count as moved.
func (c *Edit) sameWork(other *Edit) bool {
	return c.IntentID == other.IntentID && (c.Conversation.URL == other.Conversation.URL || c.reverts())
}

// RemovedLines returns the fingerprints of the lines that the edit removed or
// reformatted.
func (c *Edit) RemovedLines() []fingerprint.Print {
	var prints []fingerprint.Print
	for _, patch := range c.patches {
		for _, line := range patch.Lines {
			if line.Op == fingerprint.Removed || line.Op == fingerprint.Reformatted {
				prints = append(prints, line.Print)
			}
		}
	}
	return prints
}

// changesTo returns what the records did to a path, newest first.
func (x *Index) changesTo(path string) ([]*Edit, error) {
	if changes, read := x.changes[path]; read {
		return changes, nil
	}
	if err := x.need(trace.PathKey(path)); err != nil {
		return nil, err
	}
	var changes []*Edit
	seen := map[string]bool{} // after `git clean`, a record may be published twice
	for _, at := range x.byPath[path] {
		record, err := x.record(at)
		if err != nil {
			return nil, err
		} else if record == nil || seen[record.Hash] {
			continue
		}
		seen[record.Hash] = true
		i := slices.IndexFunc(record.Metadata.Files, func(d trace.FileDetail) bool { return d.Path == path })
		if i < 0 || i >= len(record.Files) || len(record.Files[i].Conversations) == 0 {
			continue
		}
		c := &Edit{Record: record, FileDetail: record.Metadata.Files[i], Conversation: record.Files[i].Conversations[0], Segment: x.names[at.segment], offset: at.offset}
		for _, text := range c.Fingerprints {
			if patch := (fingerprint.Patch{}); patch.Parse([]byte(text)) {
				c.patches = append(c.patches, patch)
			}
		}
		changes = append(changes, c)
	}
	slices.SortFunc(changes, newestFirst)
	x.changes[path] = changes
	return changes, nil
}

// History returns what the records did to a file, under earlier names too, newest first.
func (x *Index) History(path string) ([]*Edit, error) {
	var history []*Edit
	for renamed := (*Edit)(nil); path != ""; {
		changes, err := x.changesTo(path)
		if err != nil {
			return nil, err
		}
		until := renamed
		path = ""
		for _, c := range changes {
			if until != nil && oldestFirst(c, until) >= 0 {
				continue
			}
			history = append(history, c)
			if c.From != "" {
				path, renamed = c.From, c
				break
			}
		}
	}
	return history, nil
}

// Receipts returns an intent's receipts, oldest first.
func (x *Index) Receipts(intent string) ([]*receipt.Receipt, error) {
	if err := x.need(trace.VerificationKey(intent)); err != nil {
		return nil, err
	}
	var receipts []*receipt.Receipt
	for _, at := range x.verifications[intent] {
		record, err := x.record(at)
		if err != nil {
			return nil, err
		} else if record == nil {
			continue
		}
		rec, err := receipt.From(record)
		if err != nil {
			return nil, err
		} else if rec != nil {
			receipts = append(receipts, rec)
		}
	}
	slices.SortStableFunc(receipts, func(a, b *receipt.Receipt) int { return a.Time.Compare(b.Time) })
	return receipts, nil
}

// record reads a record. It returns nil for one that no longer matches its hash.
func (x *Index) record(at location) (*trace.Record, error) {
	if record, read := x.records[at]; read {
		return record, nil
	}
	raw, err := x.bytesAt(at)
	if err != nil {
		return nil, err
	}
	var record *trace.Record
	if !(trace.Entry{Raw: raw}).Intact() || json.Unmarshal(raw, &record) != nil {
		record = nil
		x.Altered++
	} else if record.Metadata.Format > format {
		return nil, state.Newer(trace.SharedDir+"/"+x.names[at.segment], record.Metadata.Format)
	}
	x.records[at] = record
	return record, nil
}
