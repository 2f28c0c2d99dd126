package textdiff

import "strings"

// Undo reverts the change from before to after in present, which is after plus other people's edits. It fails if one
// of those edits rewrote the change's own lines.
func Undo(before, after, present []byte) ([]byte, bool) {
	if Binary(before) || Binary(after) || Binary(present) {
		return before, string(after) == string(present)
	}
	old, base, now := Lines(before), Lines(after), Lines(present)
	theirs := Compare(base, now)
	var out []string
	done, shift := 0, 0 // lines of now already copied; how far the other edits have shifted the base
	for _, h := range Compare(base, old) {
		for len(theirs) > 0 && theirs[0].OldEnd <= h.Old {
			shift, theirs = theirs[0].NewEnd-theirs[0].OldEnd, theirs[1:]
		}
		if len(theirs) > 0 && theirs[0].Old < h.OldEnd || h.Old+shift < done {
			return nil, false
		}
		out = append(append(out, now[done:h.Old+shift]...), old[h.New:h.NewEnd]...)
		done = h.OldEnd + shift
	}
	return []byte(strings.Join(append(out, now[done:]...), "")), true
}
