package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"remit/internal/git"
	"remit/internal/spec/intent"
	"remit/trace"
)

// checkRecords verifies the files under trace/ that the range changed, or all of them,
// against their hashes and against every earlier version. It also finds the records
// that the range adds.
func (a *auditor) checkRecords(ctx context.Context, head *tree, changed []git.Difference, all bool) error {
	inBase := map[string]string{}  // The base's blob id of each file that differs, or "" if it lacks the file.
	earlier := map[string]string{} // The file name of each replaced version, by blob id.
	for _, d := range changed {
		if name, ok := segmentName(d.Path); ok && inBase[name] == "" {
			inBase[name] = ""
		}
		if name, ok := segmentName(d.From); ok && d.Before.IsRegular() {
			inBase[name], earlier[d.Before.ID] = d.Before.ID, name
		}
	}
	if len(a.tips) > 0 {
		replaced, err := a.git.Replaced(ctx, a.revisions(), trace.SharedDir)
		if err != nil {
			return err
		}
		for _, d := range replaced {
			if name, ok := segmentName(d.Path); ok && !d.HasSubmodule() {
				earlier[d.Before.ID] = name
			}
		}
	}
	maps.DeleteFunc(earlier, func(id, name string) bool { return head.segments[name] == id })

	present := map[string]*trace.Record{} // The intact records in changed files, by hash.
	ids := map[string]bool{}              // The ids of those, and of damaged records.
	for _, name := range head.names {
		baseID, differs := inBase[name]
		if !differs && !all {
			continue
		}
		id, path := head.segments[name], trace.SharedDir+"/"+name
		data, err := a.objects.Read(id)
		if err != nil {
			return err
		}
		for _, p := range trace.VerifyShared(path, data) {
			ids[p.Record] = true
			if p.Kind == "removed" {
				a.fail(Problem{Kind: RecordRemoved, Path: path, Record: p.Record, Message: "lacks the record before this one"})
			} else {
				a.fail(alteredRecord(path, p.Record))
			}
		}
		if differs && id != baseID {
			a.changedSegments = append(a.changedSegments, name)
			for _, record := range intact(data) {
				present[record.Hash] = record
				ids[record.ID] = true
				a.isNew[record.Hash] = true
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(earlier)) {
		data, err := a.objects.Read(id)
		if err != nil {
			return err
		}
		path := trace.SharedDir + "/" + earlier[id]
		for _, record := range intact(data) {
			if inBase[earlier[id]] == id {
				delete(a.isNew, record.Hash)
			}
			if present[record.Hash] == nil && ids[record.ID] {
				a.fail(alteredRecord(path, record.ID))
			} else if present[record.Hash] == nil {
				a.fail(Problem{Kind: RecordRemoved, Path: path, Record: record.ID, Intent: record.IntentID, Message: "lost a committed record, which was removed"})
			}
		}
	}
	for _, hash := range slices.Sorted(maps.Keys(a.isNew)) {
		a.newRecords = append(a.newRecords, present[hash])
	}
	slices.SortStableFunc(a.newRecords, func(x, y *trace.Record) int { return x.Timestamp.Compare(y.Timestamp) })
	return nil
}

// isWork reports whether a record is of a change to files, other than a revert.
func isWork(r *trace.Record) bool { return r.Event == trace.WriteEnd && r.ToolName != trace.RevertTool }

func alteredRecord(path, id string) Problem {
	return Problem{Kind: RecordAltered, Path: path, Record: id, Message: "has a record that was altered"}
}

// intact returns the records that match their hashes. It drops their fingerprints to
// save memory.
func intact(segment []byte) (records []*trace.Record) {
	for entry := range trace.Scan(bytes.NewReader(segment)) { // reading memory cannot fail
		if entry.Intact() {
			record := entry.Record()
			record.Metadata.Files = nil
			records = append(records, record)
		}
	}
	return records
}

// checkScopes checks each new change against the scope in its record. It adds a notice
// if neither end of the range gives the intent a scope that covers the file.
func (a *auditor) checkScopes() {
	undeclared := map[string][]string{}
	reported := map[[2]string]bool{}
	for _, record := range a.newRecords {
		if !isWork(record) {
			continue
		}
		declared := func(set *intent.Set, path string) bool {
			in := set.Find(record.IntentID)
			return in != nil && in.Scope().Owns(path)
		}
		for _, f := range record.Files {
			key := [2]string{record.IntentID, f.Path}
			switch {
			case reported[key]:
			case !intent.Scope(record.Metadata.Scope).Owns(f.Path):
				p := Problem{Kind: OutOfScope, Path: f.Path, Intent: record.IntentID, Record: record.ID, Message: "was changed outside the scope that its intent had"}
				if record.IntentID == "" {
					p.Message = "was changed under no intent, so outside every scope"
				}
				reported[key] = true
				a.fail(p)
			case !declared(a.before, f.Path) && !declared(a.after, f.Path) && !slices.Contains(undeclared[record.IntentID], f.Path):
				undeclared[record.IntentID] = append(undeclared[record.IntentID], f.Path)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(undeclared)) {
		a.notice("scope", "changed files under a scope that neither end of the range declares", id, undeclared[id]...)
	}
}

// checkStandingViolations fails on each standing violation that no person has
// resolved, unless the range does not include the change. A resolved one gets a
// notice.
func (a *auditor) checkStandingViolations(ctx context.Context) {
	standing := map[string]Problem{}
	for _, record := range a.newRecords {
		var payload struct {
			Action, Command, By, Response string
			Paths                         []string
		}
		_ = json.Unmarshal(record.Payload, &payload) // A payload of another shape has no paths, and is skipped.
		for _, path := range payload.Paths {
			if record.Event == trace.Denied && payload.Action == "violation" && a.untracedPaths[path] {
				standing[path] = Problem{Path: path, Intent: record.IntentID, Record: record.ID, Command: payload.Command}
			} else if record.Event == trace.Approval && payload.Action == "resolved" {
				delete(standing, path)
				a.noteAccepted(path, payload.By, payload.Response)
			}
		}
	}
	// The checkout's own list applies only if the range ends at what is checked out.
	if slices.Contains(a.tips, a.commit(ctx, "HEAD")) || len(a.tips) == 0 {
		for _, p := range a.options.Standing {
			if _, known := standing[p.Path]; !known {
				standing[p.Path] = p
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(standing)) {
		p := standing[path]
		p.Kind, p.Message = Violation, "has a standing violation: a command changed it without permission, and no person has resolved that"
		a.fail(p)
	}
}

func (a *auditor) noteAccepted(path, by, reason string) {
	if !a.untracedPaths[path] {
		return
	}
	details := []string{"by " + by}
	if reason != "" {
		details = append(details, "reason: "+reason)
	}
	a.notice("scope", "was changed without permission, and a person accepted that", path, details...)
}
