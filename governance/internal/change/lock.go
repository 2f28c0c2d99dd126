package change

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/trace"
)

// Recover finishes whatever a crash interrupted. Every change does so first; a
// process that may only read calls this when it starts.
func (s *Store) Recover(ctx context.Context) error {
	if _, err := os.Stat(s.StateDir); err != nil || !s.Governed() {
		return nil
	}
	return s.Locked(ctx, func(*trace.Writer) error { return nil })
}

// Locked runs do while no other goroutine or process can change or record anything.
func (s *Store) Locked(ctx context.Context, do func(*trace.Writer) error) error {
	s.excludeOnce.Do(s.excludeLocalFiles)
	w, err := s.Ledger.Lock(ctx)
	if err != nil {
		return err
	}
	defer w.Unlock()
	if err := s.resume(w); err != nil {
		return err
	}
	return do(w)
}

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
