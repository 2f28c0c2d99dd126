package transact

import (
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/fault"
	"remit/internal/text/words"
)

// A file lands by being replaced. A process that has the old one open for writing, such
// as a server with its database, would go on writing to a file that has no name.

// database returns the SQLite database to which a path belongs if it is a journal, and
// otherwise the path. A database and its journals are valid only together.
func database(path string) string {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if base, ok := strings.CutSuffix(path, suffix); ok {
			return base
		}
	}
	return path
}

// inUse reports whether another process is writing to a changed file, or to its database.
func inUse(c sandbox.Entry) bool {
	if base := database(c.Path); base != c.Path && openForWriting(base) {
		return true
	}
	return c.Old != nil && c.Old.Mode().IsRegular() && openForWriting(c.Path)
}

// leaveFilesInUse takes the ignored files that are in use out of the changes.
func (t *Tx) leaveFilesInUse() {
	t.changes = slices.DeleteFunc(t.changes, func(c sandbox.Entry) bool {
		name := t.name(c)
		// Removing build output removes it for its writer too, as in a terminal.
		cleaned := c.New == nil && database(name) == name && shell.Rebuildable(name)
		if !t.output[name] || cleaned || !inUse(c) {
			return false
		}
		if !c.Touched {
			t.InUse = append(t.InUse, database(name))
		}
		return true
	})
	slices.Sort(t.InUse)
	if t.InUse = slices.Compact(t.InUse); len(t.InUse) > 0 {
		t.Warnings = append(t.Warnings, "Another process has "+words.List(t.InUse)+" open for writing, so it was left as it is. "+
			"The command read a copy, and anything that it wrote there was not kept. To change it, stop that process first.")
	}
}

// refuseInUse returns an error if one of the command's own files is in use. Unlike
// ignored output, it cannot be left out of the change.
func (t *Tx) refuseInUse() error {
	own := map[string]bool{}
	for _, f := range t.Files {
		own[f.Path] = true
	}
	var paths []string
	for _, c := range t.changes {
		if name := t.name(c); own[name] && inUse(c) {
			paths = append(paths, filepath.ToSlash(name))
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return fault.New(fault.StaleFile, "Stale File: another process has %s open for writing", words.List(paths)).
		With("paths", paths[:min(len(paths), 50)]).Then("Nothing was changed. Stop that process, then run the command again.")
}
