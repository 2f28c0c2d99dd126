package governance

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"time"

	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/workspace/state"
)

// Breach is a standing violation: a change that the gate would have refused, and
// that audit mode found once it had been made. It stands until the file is as it
// was, or a person resolves it.
type Breach struct {
	Path    string     `json:"path"`
	Code    fault.Code `json:"code"`
	Intent  string     `json:"intent_id,omitempty"`
	Command string     `json:"command"`
	Time    time.Time  `json:"time"`
	// Halts is set for a protected file: the rules themselves may have changed.
	Halts bool `json:"halts,omitempty"`
	// Committed is set for content that is only in a commit, so has no file to restore.
	Committed bool `json:"committed,omitempty"`

	Before string `json:"before"` // see fingerprint
	After  string `json:"after"`
}

// All breaches are one row, so that each write looks for them with one system call.
const breachesKey = "standing"

func (r *Repo) breaches() state.Table[map[string]Breach] {
	return state.Of[map[string]Breach](r.StateDir, "violations")
}

// fingerprint is equal for a file that has been restored. Of its mode, only what
// git would restore counts, unless the mode was all that changed.
func fingerprint(c *Content, wholeMode bool) string {
	if c == nil {
		return "none"
	}
	mode := c.Mode
	if !wholeMode || runtime.GOOS == "windows" {
		mode = mode.Type() | mode&0o100
	}
	return fmt.Sprintf("%s %o", c.Hash(), mode)
}

func hasFingerprint(c *Content, want string) bool {
	return want == fingerprint(c, true) || want == fingerprint(c, false)
}

func (x *run) breach(f transact.File, code fault.Code) Breach {
	return Breach{
		Path: f.Path, Code: code, Intent: x.Intent, Command: headline(x.recordable()), Time: time.Now().UTC(), Halts: x.policy.Protected(f.Path),
		Before: fingerprint(f.Before, f.Before.Same(f.After)), After: fingerprint(f.After, true),
	}
}

func (r *Repo) restored(b Breach) bool {
	present, err := transact.Site{Workspace: r.Workspace}.Present(b.Path)
	return err == nil && !b.Committed && hasFingerprint(present, b.Before)
}

// Breaches returns the violations that stand, by path.
func (r *Repo) Breaches() ([]Breach, error) {
	stored, _, err := r.breaches().Get(breachesKey)
	standing := slices.DeleteFunc(sortedBreaches(stored), r.restored)
	if len(standing) < len(stored) {
		// Now, or a person's next edit of the file would bring it back.
		err = r.updateBreaches(func(all map[string]Breach) error {
			maps.DeleteFunc(all, func(_ string, b Breach) bool { return r.restored(b) })
			return nil
		})
	}
	return standing, err
}

func sortedBreaches(all map[string]Breach) []Breach {
	return slices.SortedFunc(maps.Values(all), func(a, b Breach) int { return cmp.Compare(a.Path, b.Path) })
}

func breachPaths(breaches []Breach) []string {
	paths := make([]string, len(breaches))
	for i, b := range breaches {
		paths[i] = b.Path
	}
	return paths
}

func (r *Repo) updateBreaches(change func(all map[string]Breach) error) error {
	return r.breaches().Update(breachesKey, func(all *map[string]Breach, _ bool) error {
		if *all == nil {
			*all = map[string]Breach{}
		}
		return change(*all)
	})
}

// violationRule stops all change while a violation stands in a protected file.
// Observe mode waives rules, and may be just what the violation has set, so there
// the halt is an error.
func (r *Repo) violationRule(p *Policy) (rule, error) {
	standing, err := r.Breaches()
	paths := breachPaths(slices.DeleteFunc(standing, func(b Breach) bool { return !b.Halts }))
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	halt := about(paths, fault.New(fault.ProtectedPath, "Protected Path: %s changed while a command ran, so nothing may be changed until a person has looked.", listPaths(paths))).
		Then("Tell the person. They can restore it, or accept it with `remit resolve`.")
	if p.Config.Mode == config.Observe {
		return nil, halt
	}
	return func(*Change) *fault.Error { return halt }, nil
}

// report makes violations stand, and returns the refusal that tells the agent.
// What the command changed within its own scope is no violation by another that
// ran at the same time.
func (x *run) report(ctx context.Context, found []Breach, allowed []transact.File) (*fault.Error, error) {
	r := x.Repo
	if len(found) == 0 && !r.breaches().Has(breachesKey) {
		return nil, nil
	}
	var fresh []Breach
	err := r.updateBreaches(func(all map[string]Breach) error {
		for _, f := range allowed {
			if b, ok := all[f.Path]; ok && !b.Committed && hasFingerprint(f.Before, b.Before) && hasFingerprint(f.After, b.After) {
				delete(all, f.Path)
			}
		}
		for _, b := range found {
			if earlier, ok := all[b.Path]; ok {
				b.Before, b.Committed = earlier.Before, b.Committed || earlier.Committed
				if r.restored(b) {
					delete(all, b.Path)
					continue
				}
			}
			all[b.Path], fresh = b, append(fresh, b)
		}
		return nil
	})
	if err != nil || len(fresh) == 0 {
		return nil, err
	}
	refusal := x.violation(fresh)
	slog.Warn("a command changed files that its intent does not allow; see `remit resolve --list`", "paths", listPaths(breachPaths(fresh)))
	r.announceBreaches(x.policy, fresh)
	note := denial(x.Cause, "violation", refusal)
	note.Shared, note.Payload["command"] = true, x.recordable()
	_, err = r.Note(ctx, note)
	return refusal, err
}

func (x *run) violation(found []Breach) *fault.Error {
	const kept = "The change has been made, and remit reverts nothing, since a person may have made it."
	paths := slices.Compact(slices.Sorted(slices.Values(breachPaths(found))))
	if halting := breachPaths(slices.DeleteFunc(slices.Clone(found), func(b Breach) bool { return !b.Halts })); len(halting) > 0 {
		return about(paths, fault.New(fault.ProtectedPath, "Protected Path: %s changed while the command ran.", listPaths(halting))).
			Then("%s Nothing more may be changed until a person restores it or runs `remit resolve`. Tell them.", kept)
	}
	refusal := fault.New(found[0].Code, "%s changed while the command ran, which the intent does not allow.", listPaths(paths))
	if found[0].Code == fault.ScopeViolation {
		refusal = fault.New(fault.ScopeViolation, "Scope Violation: %s is not authorized to edit %s. Request scope expansion.", x.Intent, listPaths(paths))
	}
	return about(paths, refusal).Then("%s If it was yours, restore the file; otherwise tell the person, who can run `remit resolve`. Until then the intent cannot be completed.", kept)
}
