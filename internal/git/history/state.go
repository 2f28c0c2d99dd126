// Package history works out what a command did with git. It separates content that
// came from commits which already existed from content that the command put into new
// ones. It looks at refs and objects, not at the command's text.
package history

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/git"
)

// State holds the commits that a repository's refs point at. It can be stored as JSON.
type State struct {
	Refs    map[string]string `json:"refs,omitempty"`    // It includes HEAD.
	Pending map[string]string `json:"pending,omitempty"` // The commit that an unfinished merge, rebase or cherry-pick is applying.
	Stashes []string          `json:"stashes,omitempty"`
	Fetched []string          `json:"fetched,omitempty"`
	// Autostashes hold the work that an unfinished rebase or merge has set aside.
	Autostashes []string `json:"autostashes,omitempty"`
}

// ListRefs returns the git arguments whose output [Read] takes. That command exits
// with 1 if there is no ref yet.
func ListRefs() []string { return []string{"show-ref", "--head"} }

// Read returns the state, given the output of [ListRefs] and a function that
// reads a file of the git directory.
func Read(repo *git.Repo, refs []byte, readFile func(path string) ([]byte, error)) (State, error) {
	s := State{Refs: map[string]string{}, Pending: map[string]string{}}
	for line := range strings.Lines(string(refs)) {
		// The commits of `git notes` do not hold the project's files.
		if f := strings.Fields(line); len(f) == 2 && isID(f[0]) && !strings.HasPrefix(f[1], "refs/notes/") {
			s.Refs[f[1]] = f[0]
		}
	}
	var failed error
	readIDs := func(n int, dir, name string) []string {
		data, err := readFile(filepath.Join(dir, name))
		if !errors.Is(err, os.ErrNotExist) {
			failed = errors.Join(failed, err)
		}
		return ids(data, n)
	}
	for name, n := range map[string]int{"MERGE_HEAD": 0, "CHERRY_PICK_HEAD": 0, "REBASE_HEAD": 0, "SQUASH_MSG": 1} {
		if found := readIDs(n, repo.Dir, name); len(found) > 0 {
			s.Pending[name] = found[0]
		}
	}
	for _, name := range []string{"rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"} {
		s.Autostashes = append(s.Autostashes, readIDs(0, repo.Dir, name)...)
	}
	s.Fetched = readIDs(0, repo.Dir, "FETCH_HEAD")
	s.Stashes = readIDs(1, repo.CommonDir, "logs/refs/stash")
	if top := s.Refs["refs/stash"]; top != "" && !slices.Contains(s.Stashes, top) {
		s.Stashes = append(s.Stashes, top)
	}
	return s, failed
}

// ids returns the object names in one column of a file's lines.
func ids(data []byte, column int) []string {
	var found []string
	for line := range bytes.Lines(data) {
		if f := bytes.Fields(line); len(f) > column && isID(string(f[column])) {
			found = append(found, string(f[column]))
		}
	}
	return found
}

func isID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == "" && strings.Trim(s, "0") != ""
}

func (s State) head() string { return s.Refs["HEAD"] }

func (s State) tips() []string {
	return slices.Concat(slices.Collect(maps.Values(s.Refs)), slices.Collect(maps.Values(s.Pending)), s.Stashes)
}
