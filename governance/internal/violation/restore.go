package violation

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/text/words"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/trace"
)

// keepDiscarded is how long the contents that a restore took away are kept.
const keepDiscarded = 7 * 24 * time.Hour

// copiesTime is the layout of the time that names a folder of copies.
const copiesTime = "20060102T150405.000Z"

// Restored is what became of the standing violations that a person wanted undone.
type Restored struct {
	Violations []Breach `json:"violations"`
	// Left are those that still stand, each with the reason.
	Left map[string]string `json:"left,omitempty"`
	// Copies is the folder that holds what the restored files held, since a person may have written it.
	Copies string `json:"copies,omitempty"`
}

func (s *Service) present(file string) (*workspace.Content, error) {
	return transact.Site{Workspace: s.store.Workspace}.Present(file)
}

// BreachDiff shows how a standing violation's file differs from what it was.
func (s *Service) BreachDiff(b Breach) string {
	if !b.Restorable {
		return "(" + b.Path + ": " + whyNotRestorable(b) + ")\n"
	}
	before, beforeErr := s.replaced(b)
	after, afterErr := s.present(b.Path)
	p, err := s.store.Policy()
	if err != nil {
		// The violation may be what broke the policy. Without it, any other file may hold secrets.
		if !b.Halts {
			return "(" + b.Path + ": it is not shown until the policy can be read)\n"
		}
		p, err = s.store.PolicyFrom(gate.Sources{})
	}
	if err := cmp.Or(err, beforeErr, afterErr); err != nil {
		return "(" + b.Path + ": " + err.Error() + ")\n"
	}
	return change.Diff(p, []gate.File{{Path: b.Path, Before: before, After: after}})
}

func whyNotRestorable(b Breach) string {
	if b.Committed {
		return "the change is in a commit or in git's index, and in no file"
	}
	return "what it held before was not kept"
}

// RestoreBreaches lets a person put back what the standing violations in some files or
// folders replaced, or all of them if no path is given. A file that has been edited
// since its violation is restored only if it is named itself.
func (s *Service) RestoreBreaches(ctx context.Context, paths []string, reason string) (*Restored, error) {
	if err := approval.PersonOnly("restore a standing violation"); err != nil {
		return nil, err
	}
	standing, err := s.Breaches()
	if err != nil {
		return nil, err
	}
	for _, given := range paths {
		if len(chosen(standing, []string{given})) == 0 {
			return nil, noViolationIn(given)
		}
	}
	done := &Restored{Violations: []Breach{}, Left: map[string]string{}}
	standing = chosen(standing, paths)
	if len(standing) == 0 {
		return done, nil
	}
	// New files go first, since one may be in the way of a file or a folder that comes back.
	slices.SortStableFunc(standing, func(a, b Breach) int { return cmp.Compare(len(replacedName(a)), len(replacedName(b))) })
	copies := s.newCopiesDir()
	err = s.store.Locked(ctx, func(*trace.Writer) error {
		for _, b := range standing {
			if err := s.restore(ctx, b, slices.Contains(paths, b.Path), copies); err != nil {
				done.Left[b.Path] = err.Error()
			} else {
				done.Violations = append(done.Violations, b)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(copies); err == nil {
		done.Copies = copies
	}
	if _, err := s.Breaches(); err != nil { // forgets those whose files are restored
		return done, err
	}
	return done, s.noteDecision(ctx, "restored", done.Violations, reason)
}

// newCopiesDir names a folder for one restore's copies, and deletes those of old ones.
func (s *Service) newCopiesDir() string {
	parent := filepath.Join(s.store.StateDir, "discarded")
	old, _ := os.ReadDir(parent)
	for _, e := range old {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > keepDiscarded {
			_ = os.RemoveAll(filepath.Join(parent, e.Name()))
		}
	}
	return filepath.Join(parent, time.Now().UTC().Format(copiesTime))
}

// KeepCopies stores what some files held before a change, for a week, and returns the folder.
func (s *Service) KeepCopies(files []gate.File) (string, error) {
	dir := s.newCopiesDir()
	return dir, writeCopies(dir, files)
}

func writeCopies(dir string, files []gate.File) (err error) {
	for _, f := range files {
		to := filepath.Join(dir, f.Path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, f.Before.Bytes(), 0o600))
	}
	return err
}

func (s *Service) restore(ctx context.Context, b Breach, named bool, copies string) error {
	if !b.Restorable {
		return errors.New(whyNotRestorable(b))
	}
	before, err := s.replaced(b)
	if err != nil {
		return err
	}
	full := s.store.Path(b.Path)
	if rest, inGit := strings.CutPrefix(b.Path, ".git/"); inGit && s.store.Git != nil {
		full = filepath.Join(s.store.Git.CommonDir, rest)
	} else if err := s.store.CheckFiles([]gate.File{{Path: b.Path}}); b.Path != "." && err != nil {
		return err // a link on the way would lead the write elsewhere
	}
	if before != nil && before.Mode.IsDir() {
		return os.Chmod(full, before.Mode.Perm())
	}
	present, err := s.present(b.Path)
	if err != nil {
		return err
	}
	if present != nil && present.Mode.IsDir() {
		if err := os.Remove(full); err != nil {
			return errors.New("a folder that holds other files is in its place")
		}
		present = nil
	}
	if !named && present != nil && !hasFingerprint(present, b.After) {
		return errors.New("it has been edited since; name it to restore it all the same")
	}
	if present != nil {
		if err := copyAside(full, filepath.Join(copies, b.Path)); err != nil {
			return err
		}
	}
	if err := s.unstage(ctx, b.Path); err != nil {
		return err
	}
	return s.putBack(b.Path, full, before)
}

// unstage resets a file's entry in the index if it equals the file, so that the next
// commit does not hold what a restore takes away.
func (s *Service) unstage(ctx context.Context, file string) error {
	if s.store.Git == nil || strings.HasPrefix(file, ".git/") {
		return nil
	}
	pathspec := ":(literal)" + file
	status, err := s.store.Git.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", pathspec)
	// The second column compares the file with the index.
	if lines := git.Fields(status); err == nil && len(lines) == 1 && lines[0][1:] == "  "+file {
		_, err = s.store.Git.Run(ctx, "reset", "--quiet", "--", pathspec)
	}
	return err
}

// copyAside keeps a file under another name. A hard link is enough, since the file is then replaced and not written.
func copyAside(file, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || os.Link(file, to) == nil {
		return err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}

// putBack gives a file a content, or deletes it together with the folders that it leaves empty.
func (s *Service) putBack(file, full string, content *workspace.Content) error {
	if info, err := os.Lstat(full); err == nil && (content == nil || content.IsLink() || !info.Mode().IsRegular()) {
		if err := os.Remove(full); err != nil {
			return err
		}
	}
	if content == nil {
		for dir := path.Dir(file); dir != "." && !strings.HasPrefix(dir, ".git") && os.Remove(s.store.Path(dir)) == nil; {
			dir = path.Dir(dir)
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(full), 0o777); err != nil {
		return err
	}
	if content.IsLink() {
		return os.Symlink(string(content.Data), full)
	}
	if err := atomicfile.Write(full, content.Data, content.Mode.Perm()); err != nil {
		return err
	}
	return os.Chmod(full, content.Mode&^fs.ModeType)
}

func noViolationIn(given string) error {
	return fault.New(fault.NotFound, "there is no standing violation in %s", words.Visible(given)).Then("`remit resolve --list` shows them all.")
}
