package gate

import (
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/trace"
)

// Written is a path that a command changed, before its content has been read.
type Written struct {
	Path        string
	Edited      bool // it was a regular file, and still is
	Deleted     bool
	Reformatted bool // the edit changes only its layout
}

// Droppable returns the paths to leave out of a command's change, so that the rest is
// not refused with them. The rest must still be admitted.
//
// With keepInScope, those are all that the intent may not change. Otherwise they are
// only the protected files that a program such as a formatter edited along with others,
// and the deletions of remit's own records, as by git clean.
// A command that does nothing but change the rules is still refused.
func (g Gate) Droppable(id string, written []Written, keepInScope bool) []string {
	g.Halts = nil // a halt is about no path, and Admit refuses the rest for it
	var protected, refused []string
	otherWork := slices.ContainsFunc(written, func(w Written) bool { return !g.Policy.Protected(w.Path) })
	for _, w := range written {
		isRecord := w.Path == trace.LedgerFile || w.Path == trace.MapFile || strings.HasPrefix(w.Path, trace.SharedDir+"/")
		if isRecord && w.Deleted || g.Policy.Protected(w.Path) && w.Edited && (otherWork || w.Reformatted) {
			protected = append(protected, w.Path)
		} else if keepInScope {
			_, err := g.refuse(candidate{intent: id, items: []item{{File: File{Path: w.Path}, unknown: true}}, needsIntent: true, entry: admitting})
			if fault.Is(err, fault.ScopeViolation) || fault.Is(err, fault.ProtectedPath) || fault.Is(err, fault.PhaseViolation) {
				refused = append(refused, w.Path)
			}
		}
	}
	return append(protected, refused...)
}
