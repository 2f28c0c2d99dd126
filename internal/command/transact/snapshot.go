package transact

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"remit/internal/command/shell"
	"remit/internal/git"
	"remit/internal/git/history"
	"remit/internal/workspace"
)

// Snapshot is the state of a workspace before a command runs without the sandbox. It
// can be stored as JSON, and compared by another process within a day.
type Snapshot struct {
	Files workspace.ByPath[stamp] `json:"files"` // folders too
	// Saved marks the files whose content is kept in the state folder, since HEAD
	// does not have it.
	Saved workspace.ByPath[bool] `json:"saved,omitempty"`
	// Ignored are the untracked files and folders that git ignores.
	Ignored workspace.ByPath[bool] `json:"ignored,omitempty"`
	Git     history.State          `json:"git"`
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
	snap := &Snapshot{Files: map[string]stamp{}, Saved: map[string]bool{}, Ignored: map[string]bool{}}
	repo := s.Workspace.Git
	dirty := map[string]bool{}
	if repo != nil {
		status, err := repo.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
		if err != nil {
			return nil, err
		}
		for _, line := range git.Fields(status) {
			p := strings.TrimSuffix(line[3:], "/")
			if line[0] == '!' {
				snap.Ignored[p] = true
			} else {
				dirty[p] = true
			}
		}
		if snap.Git, err = readState(ctx, repo); err != nil {
			return nil, err
		}
	}
	files, err := s.walk(ctx, snap)
	if err != nil {
		return nil, err
	}
	// git status does not cover files in a nested repository, or a workspace without git.
	var foreign []string
	for p, info := range files {
		if !info.IsDir() && !snap.ignores(p) && (repo == nil || inNestedRepository(files, p)) {
			foreign = append(foreign, p)
			dirty[p] = true
		}
	}
	ignored, err := s.output(ctx, foreign, s.presentRules, s.presentRules)
	if err != nil {
		return nil, err
	}
	var newest time.Time
	for p, info := range files {
		snap.Files[p] = stampOf(info)
		if changed, _ := identity(info); changed.After(newest) {
			newest = changed
		}
		if ignored[p] {
			snap.Ignored[p] = true
		}
		uncommitted := dirty[p] && !ignored[p]
		gitSetting := strings.HasPrefix(p, ".git/") || path.Base(p) == ".gitignore"
		wanted := uncommitted || gitSetting || snap.ignores(p) && s.guarded(p)
		// Uncommitted records are saved, since git rewrites their files in a rebase. The whole ledger is too large.
		if wanted && !info.IsDir() && (uncommitted || !IsLedger(p)) {
			if err := s.save(p, info); err == nil {
				snap.Saved[p] = true
			} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
				return nil, err
			}
		}
	}
	s.pruneSaved()
	// A second write within one tick could leave the same stamp.
	time.Sleep(min(clockTick, clockTick-time.Since(newest)))
	return snap, nil
}

func (snap *Snapshot) ignores(p string) bool {
	for ; p != "."; p = path.Dir(p) {
		if snap.Ignored[p] {
			return true
		}
	}
	return false
}

func inNestedRepository(files map[string]fs.FileInfo, p string) bool {
	for dir := path.Dir(p); dir != "."; dir = path.Dir(dir) {
		if files[dir+"/.git"] != nil {
			return true
		}
	}
	return false
}

// IsLedger reports whether remit itself appends to the file.
func IsLedger(p string) bool {
	return p == workspace.Orchestration+"/agent_trace.jsonl" || strings.HasPrefix(p, workspace.Orchestration+"/trace/")
}

// walk lists the working tree without its ignored build folders. It adds the files in
// git's directory that decide what git runs and what it sees.
func (s Site) walk(ctx context.Context, snap *Snapshot) (map[string]fs.FileInfo, error) {
	files := map[string]fs.FileInfo{}
	var visit func(p string)
	visit = func(p string) {
		full := s.locate(p)
		info, err := os.Lstat(full)
		if err != nil || full == s.Workspace.StateDir || p == workspace.Orchestration+"/intent_map.md" {
			return
		}
		if info.IsDir() && (p == ".git" || snap.Ignored[p] && shell.Rebuildable(p)) {
			return
		}
		if p != "." {
			files[p] = info
		}
		if info.IsDir() && path.Base(p) != ".git" && ctx.Err() == nil {
			entries, _ := os.ReadDir(full) // A folder that was made unreadable shows up as a change of mode.
			for _, e := range entries {
				visit(path.Join(p, e.Name()))
			}
		}
	}
	visit(".")
	if repo := s.Workspace.Git; repo != nil {
		own, _ := s.gitName(repo.Dir)
		for _, p := range []string{".git/config", ".git/hooks", ".git/info/exclude", ".git/info/attributes", ".git/objects/info/alternates", own + "/config.worktree"} {
			visit(p)
		}
	}
	return files, ctx.Err()
}

func (s Site) savedPath(p string, st stamp) string {
	return filepath.Join(s.Workspace.StateDir, "snapshots", fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, p, st))))
}

// save keeps a copy of a file, once for each version of it.
func (s Site) save(p string, info fs.FileInfo) error {
	saved := s.savedPath(p, stampOf(info))
	if os.Chtimes(saved, time.Time{}, time.Now()) == nil {
		return nil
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

func (s Site) pruneSaved() {
	dir := filepath.Join(s.Workspace.StateDir, "snapshots")
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > savedLifetime {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}
