package hook

import (
	"errors"
	"strings"

	"remit/internal/text/textdiff"
)

// parsePatch reads the patch format of Codex's and Copilot's apply_patch tool. Like
// those tools, it accepts an indented header, so that it misses no file that they
// change.
func parsePatch(patch, cwd string) ([]write, error) {
	var writes []write
	var added, old, fresh strings.Builder
	adding := false
	endHunk := func() {
		if n := len(writes); n > 0 && adding {
			writes[n-1].content = new(added.String())
		} else if n > 0 && old.String() != fresh.String() {
			writes[n-1].edits = append(writes[n-1].edits, textdiff.Edit{Old: old.String(), New: fresh.String()})
		}
		added.Reset()
		old.Reset()
		fresh.Reset()
	}
	for line := range strings.Lines(patch) {
		header, name, _ := strings.Cut(strings.TrimSpace(line), ":")
		path := func() string { return absolute(cwd, strings.TrimSpace(name)) }
		switch {
		case header == "*** Add File" || header == "*** Update File" || header == "*** Delete File":
			endHunk()
			adding = header == "*** Add File"
			writes = append(writes, write{path: path(), delete: header == "*** Delete File"})
		case header == "*** Move to" && len(writes) > 0:
			endHunk()
			source := &writes[len(writes)-1]
			source.delete = true
			adding = false
			writes = append(writes, write{path: path(), from: source.path})
		case adding && line[0] == '+':
			added.WriteString(line[1:])
		case adding || strings.HasPrefix(line, "***"):
		case line[0] == '@':
			endHunk()
		case line[0] == '+':
			fresh.WriteString(line[1:])
		case line[0] == '-':
			old.WriteString(line[1:])
		default:
			old.WriteString(strings.TrimPrefix(line, " "))
			fresh.WriteString(strings.TrimPrefix(line, " "))
		}
	}
	endHunk()
	if len(writes) == 0 {
		return nil, unreadable(errors.New("it names no file"))
	}
	return writes, nil
}
