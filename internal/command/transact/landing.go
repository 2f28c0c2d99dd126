package transact

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"remit/internal/command/sandbox"
	"remit/internal/workspace"
)

// A landing is written down before it starts, so that another process can finish it if
// this one is killed. The file is named "prepared" while the landing can still be given
// up, and "committed" once the recorded files are in place and the rest must follow.
// It is not synced, because the view from which the files come is not either.
type landing struct {
	Scratch string
	Roots   []string
	Tree    []step // changes to the working tree that the journal does not make
	Records []step
	Locks   []string
	// ReadOnly holds the modes of the folders that are made writable for the landing.
	ReadOnly map[string]fs.FileMode
	// Witness is one of the recorded files, as it will be. They land together, so it shows
	// whether they have.
	Witness struct {
		Path, Hash string
		Mode       fs.FileMode
	}
}

// step is a [sandbox.Entry] in a form that can be stored.
type step struct {
	Path, Source string
	Old, New     *stepInfo
}

// stepInfo is as much of an [fs.FileInfo] as landing needs.
type stepInfo struct {
	Bits     fs.FileMode
	Modified time.Time
}

func (i *stepInfo) Name() string       { return "" }
func (i *stepInfo) Size() int64        { return 0 }
func (i *stepInfo) Mode() fs.FileMode  { return i.Bits }
func (i *stepInfo) ModTime() time.Time { return i.Modified }
func (i *stepInfo) IsDir() bool        { return i.Bits.IsDir() }
func (i *stepInfo) Sys() any           { return nil }

func stepsOf(changes []sandbox.Entry) []step {
	infoOf := func(info fs.FileInfo) *stepInfo {
		if info == nil {
			return nil
		}
		return &stepInfo{info.Mode(), info.ModTime()}
	}
	steps := make([]step, len(changes))
	for i, c := range changes {
		steps[i] = step{c.Path, c.Source, infoOf(c.Old), infoOf(c.New)}
	}
	return steps
}

func (t *Tx) newLanding(tree []sandbox.Entry) *landing {
	l := &landing{
		Scratch: t.view.Scratch(), Roots: t.view.Roots(), Tree: stepsOf(tree), Records: stepsOf(t.records),
		Locks: t.site.locksFor(t.records), ReadOnly: map[string]fs.FileMode{},
	}
	seen := map[string]bool{}
	for _, c := range t.changes {
		if dir := filepath.Dir(c.Path); !seen[dir] && !c.Touched {
			seen[dir] = true
			if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Mode()&0o200 == 0 {
				l.ReadOnly[dir] = info.Mode()
			}
		}
	}
	if len(t.Files) > 0 && !l.empty() {
		f := t.Files[0]
		l.Witness.Path, l.Witness.Hash = f.Path, f.After.Hash()
		if f.After != nil {
			l.Witness.Mode = f.After.Mode
		}
	}
	return l
}

// empty reports whether the journal does all of the landing.
func (l *landing) empty() bool { return len(l.Tree)+len(l.Records)+len(l.ReadOnly) == 0 }

// unlockFolders makes read-only folders writable, as the command must have done to
// change what is in them.
func (l *landing) unlockFolders() {
	for dir, mode := range l.ReadOnly {
		_ = os.Chmod(dir, mode|0o200) // if this fails, so does the landing, with the path
	}
}

// relockFolders undoes unlockFolders, except where the landing has set the folder's mode.
func (l *landing) relockFolders(landed bool) {
	if len(l.ReadOnly) == 0 {
		return
	}
	set := map[string]bool{}
	for _, s := range l.Tree {
		set[s.Path] = landed && s.New != nil
	}
	for dir, mode := range l.ReadOnly {
		if !set[dir] && isFolder(dir) {
			_ = os.Chmod(dir, mode)
		}
	}
}

func (s Site) landingDir() string { return filepath.Join(s.Workspace.StateDir, "landing") }
func (s Site) prepared() string   { return filepath.Join(s.landingDir(), "prepared") }
func (s Site) committed() string  { return filepath.Join(s.landingDir(), "committed") }

// keepsState is false in a folder where remit is not set up and has no place of its own.
func (s Site) keepsState() bool { return s.Workspace.Git != nil || s.Workspace.Governed() }

// lockLandings waits until no other command is landing, and finishes any landing that
// was killed.
func (s Site) lockLandings(ctx context.Context) (unlock func(), err error) {
	if !s.keepsState() {
		return func() {}, nil
	}
	if err := os.MkdirAll(s.landingDir(), 0o700); err != nil {
		return nil, workspace.Explain("remit's state", err)
	}
	lock := s.landingLock()
	unlock = func() { _ = lock.Close() }
	if _, err = lock.TryLockContext(ctx, 2*time.Millisecond); err == nil {
		err = s.finishLanding(ctx)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// RecoveryArgs are the arguments, if any, with which this program calls [Site.Recover]
// in the folder where it is started.
var RecoveryArgs []string

// beginLanding writes a landing down. The caller must call end, however the landing ends.
func (s Site) beginLanding(l *landing) (end func(), err error) {
	if l.empty() || !s.keepsState() {
		return func() {}, nil
	}
	var data bytes.Buffer // gob, unlike JSON, keeps file names that are not UTF-8
	if err := gob.NewEncoder(&data).Encode(l); err != nil {
		return nil, err
	}
	dismiss := func() {}
	if len(l.Records) > 0 {
		dismiss = s.startWatchdog()
	}
	if err := os.WriteFile(s.prepared(), data.Bytes(), 0o600); err != nil {
		dismiss()
		return nil, workspace.Explain("remit's state", err)
	}
	return func() {
		_ = os.Remove(s.prepared())
		_ = os.Remove(s.committed())
		dismiss()
	}, nil
}

// startWatchdog starts a shell that runs the recovery if this process dies before it
// calls dismiss. Without one, git would stay locked until remit is next used.
func (s Site) startWatchdog() (dismiss func()) {
	self, err := os.Executable()
	if err != nil || RecoveryArgs == nil {
		return func() {}
	}
	cmd := exec.Command("/bin/sh", append([]string{"-c", `read -r _ || exec "$@"`, "sh", self}, RecoveryArgs...)...)
	cmd.Dir = s.Workspace.Root
	detach(cmd)
	alive, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() {
		_, _ = alive.Write([]byte{'\n'})
		go func() { _ = cmd.Wait() }()
	}
}

func (s Site) commitLanding(l *landing) error {
	if l.empty() || !s.keepsState() {
		return nil
	}
	return os.Rename(s.prepared(), s.committed())
}

// Recover finishes or gives up the landing of a process that was killed, and releases
// the locks of git that it held. If a landing is under way, it waits for that.
func (s Site) Recover(ctx context.Context) error {
	if !s.landingBegun() {
		return nil
	}
	unlock, err := s.lockLandings(ctx)
	if err == nil {
		unlock()
	}
	return err
}

func (s Site) landingBegun() bool {
	_, notPrepared := os.Lstat(s.prepared())
	_, notCommitted := os.Lstat(s.committed())
	return notPrepared == nil || notCommitted == nil
}

func (s Site) landingAlive() bool {
	lock := s.landingLock()
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

func (s Site) landingLock() *flock.Flock { return flock.New(filepath.Join(s.landingDir(), "lock")) }

func (s Site) finishLanding(ctx context.Context) error {
	for _, file := range []string{s.prepared(), s.committed()} {
		info, err := os.Lstat(file)
		if err != nil {
			continue
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		var l landing
		// If the file is incomplete, the process died before it changed anything.
		if gob.NewDecoder(bytes.NewReader(data)).Decode(&l) == nil {
			if s.ResumeJournal != nil {
				if err := s.ResumeJournal(ctx); err != nil {
					return err
				}
			}
			err = l.finish(file == s.committed() || s.witnessed(&l), info.ModTime())
		}
		return errors.Join(err, os.Remove(file))
	}
	return nil
}

// witnessed reports whether a landing's recorded files are in place.
func (s Site) witnessed(l *landing) bool {
	if l.Witness.Path == "" {
		return false
	}
	now, err := s.Present(l.Witness.Path)
	if now == nil || now.Mode.IsDir() {
		return err == nil && l.Witness.Hash == ""
	}
	return now.Hash() == l.Witness.Hash && now.Mode == l.Witness.Mode
}

// finish takes the steps that are left, if the landing is committed. A file that someone
// has changed since it began is left alone. If they have used git since, so is all else.
func (l *landing) finish(committed bool, began time.Time) (err error) {
	records, gitWasUsed := remaining(l.Records, began)
	committed = committed && !gitWasUsed && isFolder(l.Scratch)
	if committed {
		tree, _ := remaining(l.Tree, began)
		err = sandbox.Land(l.Roots, tree)
		err = errors.Join(err, sandbox.Land(l.Roots, records))
	}
	l.relockFolders(committed)
	for _, lock := range l.Locks {
		if owner, _ := os.Readlink(lock); owner == lockOwner {
			_ = os.Remove(lock)
		}
	}
	return err
}

// remaining returns the steps that have not been taken, without those whose file
// someone has changed since a time. It reports whether there were any such.
func remaining(steps []step, since time.Time) (left []sandbox.Entry, overtaken bool) {
	for _, s := range steps {
		c := sandbox.Entry{Path: s.Path, Source: s.Source}
		if s.Old != nil {
			c.Old = s.Old
		}
		if s.New != nil {
			c.New = s.New
		}
		if !c.IsDir() {
			if _, err := os.Lstat(c.Source); c.New != nil && err != nil {
				continue
			}
			if now, err := os.Lstat(c.Path); err == nil && !now.IsDir() && changedAfter(now, since) {
				overtaken = true
				continue
			}
		}
		left = append(left, c)
	}
	return left, overtaken
}

func changedAfter(info fs.FileInfo, since time.Time) bool {
	changed, _ := identity(info)
	return changed.After(since)
}
