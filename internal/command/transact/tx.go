package transact

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"remit/internal/command/sandbox"
	"remit/internal/workspace"
)

// Tx is a command that has run in the sandbox. None of its changes has reached the
// workspace yet.
type Tx struct {
	sandbox.Result
	Outcome

	site      Site
	view      *sandbox.View
	changes   []sandbox.Entry // The changes to the working tree, in the order in which to apply them.
	output    map[string]bool
	userFiles map[string]bool // IgnoredUserFiles, as a set
	ignores   ignoreQuery
	objects   []sandbox.Entry
	records   []sandbox.Entry
	index     *os.File // see keepIndex
	made      generatedFiles

	forbidden []sandbox.Entry // the entries of Outcome.Git
	settings  []sandbox.Entry // see SplitSettings
	stashes   bool            // the command's text mentions a stash
	read      bool            // the outcome has been worked out from the present changes
	partial   bool            // some of the files that the output was built from will not land

	// InUse lists the ignored files that the command changed while another process had
	// them open for writing. They do not land.
	InUse []string
	// Warnings say where the landing differs from what a terminal would have done.
	Warnings []string
}

// Begin is [Site.Start] and then [Tx.Read].
func (s Site) Begin(ctx context.Context, c sandbox.Command) (*Tx, error) {
	t, err := s.Start(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := t.Read(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (s Site) newTx(stashes bool) *Tx {
	return &Tx{site: s, userFiles: map[string]bool{}, ignores: ignoreQuery{repo: s.Workspace.Git}, stashes: stashes}
}

// Start runs a command in the sandbox, and finds out which paths it changed without
// reading them. The caller must close the result. An error that wraps [ErrNoSandbox]
// means that the command has not been run.
func (s Site) Start(ctx context.Context, c sandbox.Command) (*Tx, error) {
	// A contract's check starts while a landing is under way, and must not wait for it.
	if s.landingBegun() && !s.landingAlive() {
		if err := s.Recover(ctx); err != nil {
			return nil, err
		}
	}
	t := s.newTx(mentionsStash(c.Args))
	if c.Dir == "" {
		c.Dir = s.Workspace.Root
	}
	c.Env = environ(c)
	t.keepIndex()
	err := s.sandboxed(func() (err error) {
		if t.view, err = sandbox.Open(s.box()); err != nil {
			return err
		}
		var starting sync.WaitGroup
		defer starting.Wait()
		if s.ExpectChanges && s.Workspace.Git != nil {
			starting.Go(func() { _ = t.ignores.start(ctx, t.view.Scratch()) }) // If this fails, ask starts git again.
		}
		t.Result, err = t.view.Run(ctx, c)
		return err
	})
	// The changes of a command that timed out are incomplete, and are never applied.
	if err == nil && !t.TimedOut {
		err = t.sort(ctx)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func mentionsStash(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "stash") })
}

// Close discards the changes that were not committed. If the sandbox's view cannot be
// removed now, a later command removes it.
func (t *Tx) Close() {
	t.ignores.close()
	if t.index != nil {
		t.index.Close()
	}
	if t.view != nil {
		_ = t.view.Close()
	}
}

// name is a change's path from the root, with a slash at the end for a folder.
func (t *Tx) name(c sandbox.Entry) string {
	rel, _ := filepath.Rel(t.site.Workspace.Root, c.Path)
	if c.IsDir() {
		return rel + "/"
	}
	return rel
}

// sort divides the changes into files, ignored output, and the parts of git's directory.
func (t *Tx) sort(ctx context.Context) error {
	all, err := t.view.Changes()
	if err != nil {
		return err
	}
	var names []string
	for _, c := range all {
		name, inGit := t.site.gitName(c.Path)
		if !inGit {
			t.changes = append(t.changes, c)
			names = append(names, t.name(c))
			continue
		}
		switch t.site.roleOf(name, c) {
		case object:
			t.objects = append(t.objects, c)
		case record:
			t.records = append(t.records, c)
		case forbidden:
			t.Git = append(t.Git, File{Path: name})
			t.forbidden = append(t.forbidden, c)
		}
	}
	t.output, err = t.site.outputBy(ctx, &t.ignores, names, t.site.presentRules, func(dir string) []byte {
		data, _ := t.readFile(t.site.Workspace.Path(dir + "/.gitignore"))
		return data
	})
	if err != nil {
		return err
	}
	if len(t.output) == 0 {
		return nil
	}
	t.leaveFilesInUse()
	t.made = t.site.made()
	for _, c := range t.changes {
		name := t.name(c)
		if t.output[name] && c.Old != nil && t.made.isUserFile(name, stampOf(c.Old)) {
			t.userFiles[name] = true
			if !c.Touched {
				t.IgnoredUserFiles = append(t.IgnoredUserFiles, name)
			}
		}
	}
	return nil
}

// Read fills in the outcome, with the contents of the changed files.
func (t *Tx) Read(ctx context.Context) error {
	if t.read || t.TimedOut {
		return nil
	}
	t.read = true
	t.Outcome = Outcome{Git: t.Git, IgnoredUserFiles: t.IgnoredUserFiles}
	for _, c := range t.changes {
		if name := t.name(c); t.isJudged(name, c) {
			if err := t.readChange(name, c); err != nil {
				return workspace.Explain(name, err)
			}
		}
	}
	// If the command changed git's settings, running git could run a program of the
	// command's choosing.
	if len(t.Git) > 0 || t.site.Workspace.Git == nil {
		return nil
	}
	return t.sortHistory(ctx)
}

// isJudged reports whether a change to the working tree belongs in the outcome.
func (t *Tx) isJudged(name string, c sandbox.Entry) bool {
	if c.Touched || t.output[name] {
		return false
	}
	// A folder is created and removed with its files, and git ignores an empty one.
	return !c.IsDir() || c.Old != nil && c.New != nil || t.site.guarded(name)
}

func (t *Tx) readChange(name string, c sandbox.Entry) (err error) {
	f := File{Path: strings.TrimSuffix(name, "/")}
	if f.Before, err = readUpTo(t.site.readLimit, c.Path, c.Old); err != nil {
		return err
	}
	if f.After, err = readUpTo(t.site.readLimit, c.Source, c.New); err != nil {
		return err
	}
	if !c.IsDir() {
		t.Files = append(t.Files, f)
	} else if c.Old != nil && c.New != nil || !t.holdsFiles(c) {
		t.Unseen = append(t.Unseen, f)
	}
	return nil
}

// holdsFiles reports whether a file inside the folder changed too. Then the folder
// needs no entry of its own in the outcome.
func (t *Tx) holdsFiles(folder sandbox.Entry) bool {
	return slices.ContainsFunc(t.changes, func(c sandbox.Entry) bool {
		return !c.IsDir() && strings.HasPrefix(c.Path, folder.Path+"/")
	})
}

// readFile reads a regular file as the command left it.
func (t *Tx) readFile(path string) ([]byte, error) {
	for _, c := range t.records {
		if c.Path == path && c.New == nil {
			return nil, fs.ErrNotExist
		}
	}
	if info, err := os.Lstat(t.view.Upper(path)); err == nil {
		if !info.Mode().IsRegular() {
			return nil, fs.ErrNotExist
		}
		path = t.view.Upper(path)
	}
	return os.ReadFile(path)
}
