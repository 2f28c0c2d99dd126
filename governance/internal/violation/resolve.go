package violation

import (
	"context"
	"maps"
	"slices"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
	"remit/trace"
)

// ResolveBreaches lets a person accept the standing violations in some files or
// folders, or all of them if no path is given. It returns those that were accepted.
func (s *Service) ResolveBreaches(ctx context.Context, paths []string, reason string) ([]Breach, error) {
	if err := approval.PersonOnly("resolve a standing violation"); err != nil {
		return nil, err
	}
	standing, err := s.Breaches()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if len(chosen(standing, []string{path})) > 0 {
			continue
		}
		past, err := s.pastBreaches(intent.Scope{path})
		if err != nil {
			return nil, err
		} else if len(past) == 0 {
			return nil, noViolationIn(path)
		}
		standing = append(standing, past...)
	}
	resolved := chosen(standing, paths)
	if len(resolved) == 0 {
		return nil, nil
	}
	if err := s.noteDecision(ctx, "resolved", resolved, reason); err != nil {
		return nil, err
	}
	return resolved, s.updateBreaches(func(all map[string]Breach) error {
		for _, b := range resolved {
			// Keep a newer standing violation in the same file, which the person has not
			// seen.
			if all[b.Path] == b {
				delete(all, b.Path)
			}
		}
		return nil
	})
}

// chosen returns the violations in some files, folders or patterns, or all if none is
// given. The path of a violation means that file alone, even if it reads as a pattern.
func chosen(all []Breach, given []string) []Breach {
	known := BreachPaths(all)
	patterns := slices.DeleteFunc(slices.Clone(given), func(path string) bool { return slices.Contains(known, path) })
	return slices.DeleteFunc(slices.Clone(all), func(b Breach) bool {
		return len(given) > 0 && !slices.Contains(given, b.Path) && (len(patterns) == 0 || !intent.Scope(patterns).Owns(b.Path))
	})
}

// noteDecision records, under each one's intent, what a person did about some violations.
func (s *Service) noteDecision(ctx context.Context, action string, decided []Breach, reason string) error {
	byIntent := map[string][]string{}
	for _, b := range decided {
		byIntent[b.Intent] = append(byIntent[b.Intent], b.Path)
	}
	for _, id := range slices.Sorted(maps.Keys(byIntent)) {
		payload := gate.Payload{"paths": byIntent[id], "by": s.approvals.Person(ctx)}
		if reason != "" {
			payload["response"] = reason
		}
		cause := gate.Cause{Intent: id, Tool: "resolve", Actor: gate.Actor{Human: true}}
		if _, err := s.store.Note(ctx, change.Note{Cause: cause, Event: trace.Approval, Action: action, Shared: true, Payload: payload}); err != nil {
			return err
		}
	}
	return nil
}

// pastBreaches finds the standing violations that trace/ records for some paths. One
// that was fixed here, or found in another clone, still counts in an audit of the
// branch once the file changes again.
func (s *Service) pastBreaches(paths intent.Scope) ([]Breach, error) {
	files, err := s.store.Ledger.SharedFiles()
	if err != nil {
		return nil, err
	}
	past := map[string]Breach{}
	for _, file := range files {
		for entry, err := range trace.ScanFile(file, 0) {
			if err != nil {
				return nil, err
			}
			if !(trace.Filter{Event: trace.Denied}).Match(entry) {
				continue
			}
			record := entry.Record()
			for _, path := range record.Paths() {
				if record.Action() == "violation" && paths.Owns(path) {
					past[path] = Breach{
						Path: path, Code: fault.Code(record.Detail("code")), Intent: record.IntentID,
						Command: words.Line(record.Detail("command"), 200), Time: record.Timestamp,
					}
				}
			}
		}
	}
	return sortedBreaches(past), nil
}
