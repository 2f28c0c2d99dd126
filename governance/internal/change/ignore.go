package change

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
)

// excludeLocalFiles adds remit's local files to git's info/exclude. That hides them
// from git status even where the committed ignore rules are missing, because nobody
// ran init or a branch from before remit is checked out.
func (s *Store) excludeLocalFiles() {
	if s.Git != nil {
		// If this fails the ledger shows as untracked, which doctor reports.
		rules := Prefixed("/"+workspace.Orchestration+"/", workspace.LocalNames)
		_, _ = AddIgnoreRules(filepath.Join(s.Git.CommonDir, "info", "exclude"), rules)
	}
}

// AddIgnoreRules adds to an ignore file the rules that it lacks.
func AddIgnoreRules(file string, rules []string) (added bool, err error) {
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	have := map[string]bool{}
	for line := range strings.Lines(string(content)) {
		have[strings.TrimSpace(line)] = true
	}
	for _, rule := range rules {
		if have[rule] {
			continue
		}
		if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
			content = append(content, '\n')
		}
		content = append(content, rule+"\n"...)
		added = true
	}
	if !added {
		return false, nil
	}
	return true, atomicfile.Write(file, content, 0o644)
}

// Prefixed returns the names, each with a prefix.
func Prefixed(prefix string, names []string) []string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = prefix + name
	}
	return out
}
