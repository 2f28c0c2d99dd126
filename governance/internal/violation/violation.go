package violation

import (
	"cmp"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/text/words"
	"remit/internal/workspace"
	"remit/internal/workspace/state"
	"remit/trace"
)

// Breach is a standing violation: a change that the gate would have refused or
// asked about, and that was found only once it had been made. It stands until
// the file is as it was, or a person resolves it.
type Breach struct {
	Path    string     `json:"path"`
	Code    fault.Code `json:"code"`
	Intent  string     `json:"intent_id,omitempty"`
	Command string     `json:"command"`
	Time    time.Time  `json:"time"`
	// Reason is what a person should have been asked, if Code is APPROVAL_REQUIRED.
	Reason string `json:"reason,omitempty"`
	// Halts is set for a protected file. Work stops, since the rules themselves may have
	// changed.
	Halts bool `json:"halts,omitempty"`
	// Committed is set for content that is only in a commit, so has no file to restore.
	Committed bool `json:"committed,omitempty"`

	// Restorable is set if what the file held before is kept, with BeforeMode.
	Restorable bool        `json:"restorable,omitempty"`
	BeforeMode fs.FileMode `json:"before_mode,omitempty"`
	// Copies is the folder that holds what someone wrote to the file while this stood, and a
	// later command replaced.
	Copies string `json:"copies,omitempty"`

	Before string `json:"before"` // see Fingerprint
	After  string `json:"after"`
}

// All standing violations share one row, so that a write can check for them with one
// system call.
const breachesKey = "standing"

func (s *Service) breaches() state.Table[breachesByPath] {
	return state.Of[breachesByPath](s.store.StateDir, "violations")
}

// breachesByPath is the stored form of the standing violations.
type breachesByPath map[string]Breach

func (m breachesByPath) MarshalJSON() ([]byte, error) {
	return workspace.ByPath[Breach](m).MarshalJSON()
}

// UnmarshalJSON takes each path from its key, which is whole even if it is not UTF-8.
func (m *breachesByPath) UnmarshalJSON(data []byte) error {
	err := (*workspace.ByPath[Breach])(m).UnmarshalJSON(data)
	for path, b := range *m {
		b.Path = path
		b.Restorable = b.Restorable && path != trace.LedgerFile // an earlier release may have stored it so
		(*m)[path] = b
	}
	return err
}

// Fingerprint identifies a file's content and mode, to tell when it has been restored.
// Only the mode bits that git restores count, unless wholeMode is set, as it is when
// the mode was all that changed.
func Fingerprint(c *workspace.Content, wholeMode bool) string {
	if c == nil {
		return "none"
	}
	mode := c.Mode
	if !wholeMode || runtime.GOOS == "windows" {
		mode = mode.Type() | mode&0o100
	}
	return fmt.Sprintf("%s %o", c.Hash(), mode)
}

func hasFingerprint(c *workspace.Content, want string) bool {
	return want == Fingerprint(c, true) || want == Fingerprint(c, false)
}

func (s *Service) restored(b Breach) bool {
	present, err := s.present(b.Path)
	return err == nil && !b.Committed && hasFingerprint(present, b.Before)
}

// Breaches returns the standing violations, sorted by path.
func (s *Service) Breaches() ([]Breach, error) {
	stored, _, err := s.breaches().Get(breachesKey)
	standing := slices.DeleteFunc(sortedBreaches(stored), s.restored)
	if len(standing) < len(stored) {
		// Delete the restored ones now. Otherwise a person's next edit of such a file
		// would make it a standing violation again.
		err = s.updateBreaches(func(all map[string]Breach) error {
			for path, b := range all {
				if s.restored(b) {
					delete(all, path)
					present, _ := s.present(path) // it has just been read
					s.store.NoteRestored(path, present)
				}
			}
			return nil
		})
	}
	return standing, err
}

func sortedBreaches(all map[string]Breach) []Breach {
	return slices.SortedFunc(maps.Values(all), func(a, b Breach) int { return cmp.Compare(a.Path, b.Path) })
}

// BreachPaths lists the paths of some standing violations.
func BreachPaths(breaches []Breach) []string {
	paths := make([]string, len(breaches))
	for i, b := range breaches {
		paths[i] = b.Path
	}
	return paths
}

func (s *Service) updateBreaches(change func(all map[string]Breach) error) error {
	return s.breaches().Update(breachesKey, func(all *breachesByPath, _ bool) error {
		if *all == nil {
			*all = map[string]Breach{}
		}
		err := change(*all)
		if err == nil {
			s.dropReplaced(*all)
		}
		return err
	})
}

// Halts returns the protected files that have a standing violation.
func (s *Service) Halts() ([]string, error) {
	standing, err := s.Breaches()
	return BreachPaths(slices.DeleteFunc(standing, func(b Breach) bool { return !b.Halts })), err
}

// WithoutRestored leaves out the changes that only put back what a standing
// violation had changed. They are nobody's work, and need no approval. One that also
// replaces a later edit stays.
func (s *Service) WithoutRestored(files []gate.File) ([]gate.File, error) {
	stored, _, err := s.breaches().Get(breachesKey)
	if err != nil || len(stored) == 0 {
		return files, err
	}
	return slices.DeleteFunc(slices.Clone(files), func(f gate.File) bool {
		b, stands := stored[f.Path]
		return stands && !b.Committed && hasFingerprint(f.After, b.Before) && !b.editedTo(f.Before)
	}), nil
}

// editedTo reports whether a content of the file is neither what the violation found nor what it left.
func (b Breach) editedTo(c *workspace.Content) bool {
	return c != nil && !c.Mode.IsDir() && !strings.HasPrefix(b.After, c.Hash()) && !strings.HasPrefix(b.Before, c.Hash())
}

// AddBreaches stores the gate's disallowed as standing violations, and returns them.
//
// Two commands that run at once each see the other's changes. So a standing violation
// is dropped if the same change is among this command's allowed files.
func (s *Service) AddBreaches(p *gate.Policy, id, madeBy string, disallowed []gate.Disallowed, allowed []gate.File) (added []Breach, err error) {
	if len(disallowed) == 0 && !s.breaches().Has(breachesKey) {
		return nil, nil
	}
	err = s.updateBreaches(func(all map[string]Breach) error {
		for _, f := range allowed {
			b, stands := all[f.Path]
			if stands && !b.Committed && hasFingerprint(f.Before, b.Before) && hasFingerprint(f.After, b.After) {
				delete(all, f.Path)
			}
		}
		room := s.roomForReplaced()
		for _, o := range disallowed {
			b := Breach{
				Path: o.Path, Code: o.Code, Reason: o.Reason, Intent: id, Command: words.Line(madeBy, 200), Time: time.Now().UTC(),
				Halts: p.Protected(o.Path), Committed: o.Committed,
				Before: Fingerprint(o.Before, o.Before.Same(o.After)), After: Fingerprint(o.After, true),
			}
			earlier, stands := all[b.Path]
			edited := stands && !o.Committed && earlier.editedTo(o.Before)
			// If the earlier violation has been undone, the edit is all that there is to restore.
			undone := edited && s.restored(earlier)
			if stands && !undone {
				if b.Copies = earlier.Copies; edited {
					b.Copies = cmp.Or(b.Copies, s.newCopiesDir())
					// The file may be edited and replaced again, so each copy has a folder of its own.
					if err := writeCopies(filepath.Join(b.Copies, b.Time.Format(copiesTime)), []gate.File{o.File}); err != nil {
						slog.Warn("an edit that a command replaced could not be kept", "path", b.Path, "error", err)
					}
				}
				b.Before, b.BeforeMode = earlier.Before, earlier.BeforeMode
				b.Committed = b.Committed || earlier.Committed
				b.Restorable = earlier.Restorable && !b.Committed
				if s.restored(b) {
					continue
				}
			} else {
				s.keepReplaced(&b, o.Before, &room)
			}
			all[b.Path] = b
			added = append(added, b)
		}
		return nil
	})
	if err == nil {
		_, err = s.Breaches() // forgets those whose files are restored
	}
	return added, err
}
