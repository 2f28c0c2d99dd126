package transact

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/command/sandbox"
	"remit/internal/workspace"
)

// Access is a background process's wish to change a file that is not its output.
type Access struct {
	Path    string
	Deletes bool
	// UserFile is set for an ignored file that no build would make again.
	UserFile bool
	// Closed is set for a change that is never made, whatever the answer: one in git's
	// directory or a hidden path, or to a folder.
	Closed bool
}

// Live is a background process in the sandbox. It works on the real files, and each
// of its writes is classified before it is made.
type Live struct {
	*sandbox.Process

	site   Site
	permit func(Access) bool

	mu      sync.Mutex
	output  outputCache
	made    generatedFiles
	own     map[string]bool // The output, temporary files and folders that it has made.
	written map[string]*writtenFile
}

// writtenFile is a file other than output that the process may have changed.
type writtenFile struct {
	before      *workspace.Content
	first, last time.Time // when it was permitted
}

// StartLive starts a background process in the sandbox. permit decides on each write
// that is not output. An error that wraps [ErrNoSandbox] means that it has not been started.
func (s Site) StartLive(ctx context.Context, c sandbox.Command, permit func(Access) bool) (*Live, error) {
	l := &Live{site: s, permit: permit, made: s.made(), own: map[string]bool{}, written: map[string]*writtenFile{}}
	c.Env = append(backgroundEnviron(c), "GIT_OPTIONAL_LOCKS=0") // Otherwise git status tries to write the index.
	err := s.sandboxed(func() (err error) {
		l.Process, err = sandbox.StartLive(ctx, s.box(), c, func(writes []sandbox.Write) bool {
			// The process still writes while it is being stopped.
			return l.allow(context.WithoutCancel(ctx), writes)
		})
		return err
	})
	return l, err
}

// StartUnsandboxed starts a background process without the sandbox.
func (s Site) StartUnsandboxed(ctx context.Context, c sandbox.Command) (*sandbox.Process, error) {
	c.Env = backgroundEnviron(c)
	return sandbox.Start(ctx, c)
}

// backgroundEnviron makes Python print each line at once, as it would on a terminal.
func backgroundEnviron(c sandbox.Command) []string { return append(environ(c), "PYTHONUNBUFFERED=1") }

func (l *Live) allow(ctx context.Context, writes []sandbox.Write) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range writes {
		if !l.allowOne(ctx, w) {
			return false
		}
	}
	return true
}

func (l *Live) allowOne(ctx context.Context, w sandbox.Write) bool {
	full := l.site.Workspace.Path(w.Path)
	refuse := func() bool {
		l.permit(Access{Path: w.Path, Closed: true})
		return false
	}
	if l.site.closed(full) {
		return refuse()
	}
	info, err := lstatIfThere(full)
	if err != nil {
		return false
	}
	switch {
	case w.Kind == sandbox.Folder: // Git ignores an empty folder, and each file in one is asked about.
		if info == nil {
			l.own[w.Path+"/"] = true
		}
		return !l.site.guarded(w.Path) || refuse()
	case w.Kind == sandbox.Modes:
		return l.own[w.Path+"/"] && !l.site.guarded(w.Path) || l.output.has(ctx, l.site, w.Path+"/") || refuse()
	case l.output.has(ctx, l.site, w.Path):
		return l.allowOutput(w, info)
	case w.Kind == sandbox.Link: // A write through the other name would go unseen.
		return false
	case IsTemporaryConfig(w.Path) && !l.site.guarded(w.Path) && (info == nil || l.own[w.Path]):
		l.own[w.Path] = true
		return true
	}
	file := l.written[w.Path]
	isNew := file != nil && file.before == nil
	if !l.permit(Access{Path: w.Path, Deletes: w.Kind == sandbox.Remove && !isNew}) {
		return false
	}
	if file == nil {
		file = &writtenFile{first: time.Now()}
		if file.before, err = readContent(full, info); err != nil {
			return false
		}
		l.written[w.Path] = file
	}
	file.last = time.Now()
	return true
}

// allowOutput decides on a write to an ignored file. One that may be a person's can be
// written in place, as a database or a log is. Emptying or deleting it needs permission.
func (l *Live) allowOutput(w sandbox.Write, info os.FileInfo) bool {
	switch {
	case info == nil || l.own[w.Path] || isSidecar(w.Path) || !l.made.isUserFile(w.Path, stampOf(info)):
		l.own[w.Path] = true
		return true
	case w.Kind == sandbox.Update:
		return true
	}
	return l.permit(Access{Path: w.Path, UserFile: true})
}

// isSidecar reports whether a file is one that a server keeps only while it runs.
func isSidecar(file string) bool {
	return slices.ContainsFunc([]string{"-wal", "-shm", "-journal", ".pid", ".lock"}, func(end string) bool { return strings.HasSuffix(file, end) })
}

// IsTemporaryConfig reports whether a file is named like the compiled copy of its
// settings that a bundler writes beside them, imports and deletes. Projects rarely ignore these.
func IsTemporaryConfig(file string) bool {
	patterns := []string{"*.timestamp-[0-9]*.[cm]js", "*.config.bundled_*.[cm]js", "rollup.config-[0-9]*.[cm]js"}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, path.Base(file))
		return matches
	})
}

// closed reports whether a path is in git's directory or remit's state, or is hidden
// or holds something that is.
func (s Site) closed(full string) bool {
	if _, inGit := s.gitName(full); inGit || workspace.Within(s.stateRoot(), full) {
		return true
	}
	return slices.ContainsFunc(s.Hidden, func(hidden string) bool {
		return hidden != "" && (workspace.Within(hidden, full) || workspace.Within(full, hidden))
	})
}

func lstatIfThere(full string) (os.FileInfo, error) {
	info, err := os.Lstat(full)
	if os.IsNotExist(err) {
		return nil, nil
	}
	return info, err
}

const (
	// quietTime is how long a file must be left alone before its change counts as whole.
	quietTime = 200 * time.Millisecond
	// busyLimit is how long the change to a file that is always being written waits.
	busyLimit = 30 * time.Second
)

// Changed returns the changes to files other than output that the process has finished
// since the last call. Once the process has ended, that is all of them.
func (l *Live) Changed(ended bool) (files []File, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range slices.Sorted(maps.Keys(l.written)) {
		file := l.written[p]
		busy := !ended && (time.Since(file.last) < quietTime || openForWriting(l.site.Workspace.Path(p)))
		if busy && time.Since(file.first) < busyLimit {
			continue
		}
		after, err := l.site.Present(p)
		if err != nil {
			return files, workspace.Explain(p, err)
		}
		if after != nil && after.Mode.IsDir() {
			after = nil
		}
		if workspace.Differ(file.before, after) {
			files = append(files, File{Path: p, Before: file.before, After: after})
		}
		file.before, file.first = after, time.Now()
		if !busy {
			delete(l.written, p)
		}
	}
	return files, nil
}

// Unfinished reports whether the process has changes that [Live.Changed] has yet to return.
func (l *Live) Unfinished() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.written) > 0
}

// Close deletes the temporary files that the process has left, and remembers its output.
func (l *Live) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var output []string
	for p := range l.own {
		if IsTemporaryConfig(p) {
			_ = os.Remove(l.site.Workspace.Path(p)) // Usually the process has deleted it.
		} else {
			output = append(output, p)
		}
	}
	return l.site.noteGenerated(output, nil)
}

// outputCache says which paths are output. It remembers ignored folders for a short
// time, so that a build does not start git for each file that it writes.
type outputCache struct {
	since   time.Time
	known   map[string]bool // ignored files, and ignored folders with a slash
	tracked map[string]bool // in those folders
}

func (c *outputCache) has(ctx context.Context, s Site, name string) bool {
	if time.Since(c.since) > 2*time.Second {
		*c = outputCache{since: time.Now(), known: map[string]bool{}, tracked: map[string]bool{}}
	}
	if s.guarded(name) {
		return false
	}
	names := []string{name}
	for dir := path.Dir(strings.TrimSuffix(name, "/")); dir != "."; dir = path.Dir(dir) {
		names = append(names, dir+"/")
	}
	if slices.ContainsFunc(names, func(n string) bool { return c.known[n] }) {
		return !c.tracked[name]
	}
	rules := s.presentRules
	if path.Base(name) == ".gitignore" { // The first file of a cache folder that ignores itself.
		rules = func(string) []byte { return []byte("*") }
	}
	output, err := s.output(ctx, names, s.presentRules, rules)
	if err != nil || !output[name] {
		return false // The write is then judged like any other.
	}
	top := name
	for _, n := range names {
		if output[n] {
			top = n
		}
	}
	if top != name && s.Workspace.Git != nil {
		tracked, err := s.tracked(ctx, map[string]bool{strings.TrimSuffix(top, "/"): true})
		if err != nil {
			return true
		}
		for _, p := range tracked {
			c.tracked[p] = true
		}
	}
	if top != name || !strings.HasSuffix(name, "/") {
		c.known[top] = true
	}
	return true
}
