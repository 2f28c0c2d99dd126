// Package transact turns a command into the change that it made to a workspace.
//
// In the sandbox ([Site.Begin]) the change is held back until [Tx.Commit]. Without
// the sandbox ([Site.Snapshot]) it is already on disk by the time it is known. Either
// way it is classified into an [Outcome], which the gate then judges: this package
// holds no policy.
package transact

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/command/sandbox"
	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/git/history"
	"remit/internal/workspace"
)

// Mode says whether commands run in the sandbox.
type Mode string

// The modes. The empty one is Auto.
const (
	Auto     Mode = "auto" // Use the sandbox where it is available.
	Required Mode = "required"
	Off      Mode = "off"
)

// Enforcement says whether a command ran in the sandbox.
type Enforcement string

// The kinds of enforcement.
const (
	Sandboxed   Enforcement = "sandbox"
	Unsandboxed Enforcement = "audit"
)

// Site is a workspace, and how commands run in it.
type Site struct {
	Workspace *workspace.Workspace
	Mode      Mode
	// Guarded reports whether a path is protected or a secrets file,
	// and so never counts as output. It may be nil.
	Guarded func(path string) bool
	// ExpectChanges starts git's ignore check while the command is still running, which
	// saves time if the command changes files.
	ExpectChanges bool
	// ResumeJournal completes or rolls back the recorded files of a landing that was
	// killed. [Site.Recover] calls it before it deals with the rest. It may be nil.
	ResumeJournal func(context.Context) error
	// KeepNothing makes [Site.Check] discard the git-ignored output of a sandboxed command too.
	KeepNothing bool

	// These are passed on to [sandbox.Box].
	Writable, Hidden []string
	NoNetwork        bool

	readLimit int64 // see [history.Objects.Limit]
}

// File is a change to one path from the root. A nil content is no file.
type File = history.File

// Outcome is what a command changed, without its git-ignored output.
type Outcome struct {
	Files []File // the command's own changes to the working tree
	// FromCommits are changes whose content came from existing commits.
	FromCommits []File
	// Unseen are changes that no file in the working tree shows: content that is only in
	// new commits or in the index, and the modes of folders.
	Unseen []File
	// DroppedStashes are the changes in dropped stashes that the working tree does not have.
	DroppedStashes []File
	// Overwritten is the uncommitted work that git replaced, as in [history.Verdict].
	Overwritten []File
	// IgnoredUserFiles are ignored files that existed, and that no build would make again.
	IgnoredUserFiles []string
	// Git holds changes to files in git's directory, such as ".git/config", that no
	// everyday command needs to make. Their contents are filled in only without the
	// sandbox.
	Git []File
}

// At returns the site for another root, with the same settings.
func (s Site) At(root string) (Site, error) {
	s.Hidden = append(slices.Clone(s.Hidden), s.stateRoot())
	s.ResumeJournal = nil
	var err error
	s.Workspace, err = workspace.At(root)
	return s, err
}

// stateRoot holds the state of every worktree.
func (s Site) stateRoot() string {
	if repo := s.Workspace.Git; repo != nil {
		return filepath.Join(repo.CommonDir, "remit")
	}
	return s.Workspace.StateDir
}

func (s Site) box() sandbox.Box {
	b := sandbox.Box{
		Root: s.Workspace.Root, State: s.stateRoot(),
		Hidden: s.Hidden, Writable: s.Writable, NoNetwork: s.NoNetwork,
	}
	if s.Workspace.Git != nil {
		b.GitDir = s.Workspace.Git.CommonDir
	} else if !s.Workspace.Governed() {
		b.State = "" // Creating the state folder would set remit up in a folder that was only read.
	}
	if s.Workspace.Governed() {
		b.Temp, b.Ports = s.temp(), filepath.Join(s.Workspace.StateDir, "ports")
	}
	return b
}

// tempLifetime is how long a file stays in the commands' /tmp.
const tempLifetime = 7 * 24 * time.Hour

// temp returns the folder that a workspace's commands share as /tmp, so that one
// finds what the last has left there, or "" if it cannot be made.
func (s Site) temp() string {
	dir := filepath.Join(s.Workspace.StateDir, "tmp")
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		info, err := e.Info()
		if err != nil || time.Since(info.ModTime()) < tempLifetime {
			continue
		}
		// An empty one may be a mount point of a command that is running.
		inside, _ := os.ReadDir(filepath.Join(dir, e.Name()))
		empty := len(inside) == 0 && (e.IsDir() || info.Size() == 0)
		if !empty {
			_ = os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
	return dir
}

// ErrNoSandbox is wrapped by the error that says why a command was not run in the
// sandbox, if the command may be run without the sandbox instead.
var ErrNoSandbox = errors.New("no sandbox")

type noSandboxError struct{ why error }

func (e noSandboxError) Error() string { return e.why.Error() }
func (noSandboxError) Unwrap() error   { return ErrNoSandbox }

// Probe finds out, by trying, whether commands run in the sandbox. Its errors
// are those of [Site.Begin].
func (s Site) Probe(ctx context.Context) error {
	return s.sandboxed(func() error { return sandbox.Probe(ctx, s.box()) })
}

// sandboxed makes an attempt to use the sandbox, unless that is turned off. If there
// is no sandbox, its error says whether the command may run without one.
func (s Site) sandboxed(attempt func() error) error {
	err := errors.New("sandbox.mode is off")
	if s.Mode != Off {
		if err = attempt(); !errors.Is(err, sandbox.ErrUnavailable) {
			return err
		}
	}
	switch {
	case s.Mode == Required:
		return fault.New(fault.Forbidden, "sandbox.mode is required, and there is %w", err).
			Then("Nothing was run. A person can enable the sandbox (see docs/commands.md), or set sandbox.mode to auto.")
	case s.NoNetwork:
		return fault.New(fault.Forbidden, "sandbox.network is false, which only the sandbox can enforce (%w)", err).
			Then("Nothing was run. A person can enable the sandbox (see docs/commands.md), or remove that setting.")
	}
	return noSandboxError{err}
}

// WithoutCredentials returns an environment without remit's own credentials.
func WithoutCredentials(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "REMIT_TOKEN" || strings.HasPrefix(name, "REMIT_NOTIFY_") || strings.HasPrefix(name, "REMIT_CHAT_") ||
			strings.HasPrefix(name, "OTEL_EXPORTER_OTLP_") && strings.HasSuffix(name, "HEADERS")
	})
}

// environ adds to a command's environment what every governed command gets.
func environ(c sandbox.Command) []string {
	env := c.Env
	if env == nil {
		env = os.Environ()
	}
	return append(git.Unattended(WithoutCredentials(env)), "REMIT_COMMAND=1", "PWD="+c.Dir)
}

// Run runs a command without the sandbox.
func (s Site) Run(ctx context.Context, c sandbox.Command) (sandbox.Result, error) {
	if c.Dir == "" {
		c.Dir = s.Workspace.Root
	}
	c.Env = environ(c)
	return sandbox.Run(ctx, c)
}

// readContent returns what is at an absolute path, given its Lstat. A folder is
// a content with no data.
func readContent(path string, info fs.FileInfo) (*workspace.Content, error) {
	return readUpTo(0, path, info)
}

// readUpTo is readContent with a limit, as in [history.ReadUpTo].
func readUpTo(limit int64, path string, info fs.FileInfo) (*workspace.Content, error) {
	switch {
	case info == nil:
		return nil, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return &workspace.Content{Data: []byte(target), Mode: fs.ModeSymlink | fs.ModePerm}, err
	case !info.Mode().IsRegular():
		return &workspace.Content{Mode: info.Mode() & (fs.ModeType | fs.ModePerm)}, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return history.ReadUpTo(limit, f, info.Size(), fileMode(info.Mode()))
}

func fileMode(mode fs.FileMode) fs.FileMode {
	return mode & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid)
}

// Present returns what is at a path of an [Outcome] now, in the form that the
// outcome would give it.
func (s Site) Present(path string) (*workspace.Content, error) {
	full := s.locate(path)
	info, err := os.Lstat(full)
	if err != nil {
		if errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		return nil, nil
	}
	return readUpTo(s.readLimit, full, info)
}
