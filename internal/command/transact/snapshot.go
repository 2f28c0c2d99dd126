package transact

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"remit/internal/command/shell"
	"remit/internal/git"
	"remit/internal/git/history"
	"remit/internal/workspace"
	"remit/internal/workspace/state"
)

// Snapshot is the state of a workspace before a command runs without the sandbox. It
// can be stored as JSON, and compared by another process within a day.
type Snapshot struct {
	Files listing `json:"files"`
	// Saved marks the files whose content is kept in the state folder, since HEAD
	// does not have it.
	Saved workspace.ByPath[bool] `json:"saved,omitempty"`
	// Ignored are the untracked files and folders that git ignores.
	Ignored workspace.ByPath[bool] `json:"ignored,omitempty"`
	Git     history.State          `json:"git"`
	// OnlyStaged holds the entries of the index that neither HEAD nor a file holds.
	OnlyStaged workspace.ByPath[git.Entry] `json:"only_staged,omitempty"`
}

// A stamp changes whenever a file does. It holds the mode, the size, and the inode's
// change time and number, which no program can set back.
type stamp [3]int64

func stampOf(info fs.FileInfo) stamp {
	if info.IsDir() {
		return stamp{int64(info.Mode())}
	}
	changed, inode := identity(info)
	return stamp{int64(info.Mode()), info.Size(), changed.UnixNano() ^ int64(inode)<<32}
}

func (s stamp) mode() fs.FileMode { return fs.FileMode(s[0]) }
func (s stamp) size() int64       { return s[1] }

const (
	// clockTick is longer than the resolution of file timestamps.
	clockTick     = 20 * time.Millisecond
	savedLifetime = 24 * time.Hour
)

// Snapshot records the workspace. Unlike the sandbox it looks at every file.
func (s Site) Snapshot(ctx context.Context) (*Snapshot, error) {
	snap := &Snapshot{Saved: map[string]bool{}, Ignored: map[string]bool{}}
	dirty := map[string]bool{}
	var asking errgroup.Group
	asking.Go(func() error { return s.readStatus(ctx, snap, dirty) })
	if repo := s.Workspace.Git; repo != nil {
		asking.Go(func() (err error) {
			snap.Git, err = readState(ctx, repo)
			return err
		})
	}
	// The walk runs beside git. It puts off each folder that looks like a build's, until git has said whether it is ignored.
	var mu sync.Mutex
	var putOff []string
	w, err := s.walk(ctx, func(p string) bool {
		if !shell.Rebuildable(p) {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		putOff = append(putOff, p)
		return true
	})
	if err := cmp.Or(asking.Wait(), err); err != nil {
		return nil, err
	}
	if err := w.include(ctx, slices.DeleteFunc(putOff, snap.skips), snap.skips); err != nil {
		return nil, err
	}
	snap.Files = w.files
	if err := s.saveUncommitted(ctx, snap, dirty); err != nil {
		return nil, err
	}
	s.pruneSaved()
	// A second write within one tick could leave the same stamp.
	time.Sleep(min(clockTick, clockTick-time.Since(time.Unix(0, w.newest))))
	return snap, nil
}

// readStatus notes the paths that git ignores, those that differ from HEAD, and what only the index holds.
func (s Site) readStatus(ctx context.Context, snap *Snapshot, dirty map[string]bool) error {
	if s.Workspace.Git == nil {
		return nil
	}
	status, err := s.Workspace.Git.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	editedSinceStaged := false
	for _, line := range git.Fields(status) {
		if p := strings.TrimSuffix(line[min(3, len(line)):], "/"); line[0] == '!' {
			snap.Ignored[p] = true
		} else {
			dirty[p] = true
			editedSinceStaged = editedSinceStaged || strings.ContainsAny(line[:1], "AMT") && line[1] != ' '
		}
	}
	if err == nil && editedSinceStaged {
		snap.OnlyStaged, err = s.onlyStaged(ctx)
	}
	return err
}

// saveUncommitted keeps the contents that git could not give back, and those that decide what git sees.
func (s Site) saveUncommitted(ctx context.Context, snap *Snapshot, dirty map[string]bool) error {
	var nested []string
	for dir, e := range snap.Files {
		if dir != "." && (bytes.Contains(e, []byte(".git\x00")) && snap.Files.in(dir)[dir+"/.git"] != stamp{}) {
			nested = append(nested, dir)
		}
	}
	var foreign []string
	wanted := map[string]stamp{}
	for dir, e := range snap.Files {
		// git status does not cover files in a nested repository, or a workspace without git.
		uncovered := s.Workspace.Git == nil || slices.ContainsFunc(nested, func(top string) bool { return strings.HasPrefix(dir+"/", top+"/") })
		inIgnored, inGit := snap.ignores(dir), strings.HasPrefix(dir+"/", ".git/")
		for name, st := range e.all() {
			p := join(dir, string(name))
			ignored := inIgnored || snap.Ignored[p]
			switch {
			case st.mode().IsDir():
			case uncovered && !ignored:
				foreign, wanted[p] = append(foreign, p), st
			// Uncommitted records are saved, since git rewrites their files in a rebase. The whole ledger is too large.
			case dirty[p], (inGit || string(name) == ".gitignore" || ignored && s.guarded(p)) && !IsLedger(p):
				wanted[p] = st
			}
		}
	}
	output, err := s.output(ctx, foreign, s.presentRules, s.presentRules)
	if err != nil {
		return err
	}
	for p, st := range wanted {
		if output[p] {
			if snap.Ignored[p] = true; path.Base(p) != ".gitignore" {
				continue
			}
		}
		if err := s.save(p, st); err == nil {
			snap.Saved[p] = true
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// skips reports whether a folder is left out of the snapshot.
func (snap *Snapshot) skips(dir string) bool { return snap.Ignored[dir] && shell.Rebuildable(dir) }

func (snap *Snapshot) ignores(p string) bool {
	for ; p != "."; p = path.Dir(p) {
		if snap.Ignored[p] {
			return true
		}
	}
	return false
}

// IsLedger reports whether remit itself appends to the file.
func IsLedger(p string) bool {
	return p == workspace.Orchestration+"/agent_trace.jsonl" || strings.HasPrefix(p, workspace.Orchestration+"/trace/")
}

func (s Site) savedPath(p string, st stamp) string {
	return filepath.Join(s.Workspace.StateDir, "snapshots", fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, p, st))))
}

// save keeps a copy of a file, once for each version of it.
func (s Site) save(p string, st stamp) error {
	saved := s.savedPath(p, st)
	if os.Chtimes(saved, time.Time{}, time.Now()) == nil {
		return nil
	}
	info, err := os.Lstat(s.locate(p))
	if err != nil {
		return err
	}
	content, err := readContent(s.locate(p), info)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(saved), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(saved), "new-")
	if err != nil {
		return err
	}
	_, err = temp.Write(content.Data)
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), saved)
}

// pruneSaved deletes the copies that no snapshot needs any more. It looks once an hour, since there can be thousands.
func (s Site) pruneSaved() {
	dir := filepath.Join(s.Workspace.StateDir, "snapshots")
	marker := filepath.Join(dir, "pruned")
	if info, err := os.Stat(marker); err != nil || time.Since(info.ModTime()).Abs() > time.Hour {
		state.Sweep(dir, savedLifetime)
		_ = os.WriteFile(marker, nil, 0o600) // without it, the next snapshot looks again
	}
}
