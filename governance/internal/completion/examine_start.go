package completion

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/git"
	"remit/internal/proof/testrun"
	"remit/internal/proof/weakening"
	"remit/internal/workspace/state"
)

// startTests is the result of running the tests in an intent's starting state.
type startTests struct {
	Key    string   `json:"key"`
	Ran    []string `json:"ran"`
	Failed []string `json:"failed"`
	// NotRun lists the tests in the source if the test command did not run them all.
	// They may have failed to run only because the copy lacks git-ignored files.
	NotRun *weakening.TestList `json:"unrun,omitempty"`
}

func (s *Service) startTests() state.Table[startTests] {
	return state.Of[startTests](s.store.StateDir, "start-tests")
}

// testsAtStart runs the tests in a copy of the starting state. That happens
// once, and only when it is needed, so that selecting an intent stays quick.
func (x *examiner) testsAtStart(ctx context.Context, lines ...string) (startTests, error) {
	verify := x.policy.Config.Verify
	builds := verify.Build.For(x.changed).Commands()
	key := strings.Join(slices.Concat([]string{string(x.base.Tree)}, builds, lines), "\x00")
	known, _, err := x.s.startTests().Get(x.in.ID)
	if err != nil || known.Key == key {
		return known, err
	}
	dir, err := os.MkdirTemp("", "remit-start-")
	if err != nil {
		return startTests{}, err
	}
	defer os.RemoveAll(dir)
	root := filepath.Join(dir, filepath.Base(x.s.store.Root))
	if err := errors.Join(os.Mkdir(root, 0o700), x.store.Export(ctx, x.base.Tree, root), x.linkDependencies(ctx, root)); err != nil {
		return startTests{}, err
	}
	site, err := x.site.At(root)
	if err != nil {
		return startTests{}, err
	}
	site.Workspace.StateDir = filepath.Join(dir, ".state")
	for _, build := range builds { // the tests may need its output
		if _, err := runCheck(ctx, site, build); err != nil {
			return startTests{}, err
		}
	}
	start := startTests{Key: key}
	for _, line := range lines {
		run, err := runCheck(ctx, site, line)
		if err != nil {
			return startTests{}, err
		}
		report := run.report
		start.Ran = append(start.Ran, namesOf(report.Tests, testrun.Pass, testrun.Fail)...)
		start.Failed = append(start.Failed, namesOf(report.Tests, testrun.Fail)...)
		incomplete := run.TimedOut || report.Outcome != testrun.Passed && report.Outcome != testrun.Failed
		// Only the test command is expected to run every test in the source.
		if len(verify.Test) == 1 && line == verify.Test[0].Run && incomplete {
			tests, err := weakening.ListTests(ctx, os.DirFS(root))
			if err != nil {
				return startTests{}, err
			}
			start.NotRun = &tests
		}
	}
	return start, x.s.startTests().Put(x.in.ID, start)
}

// linkDependencies links the installed dependencies into a copy of the tree. Each
// entry gets a link of its own, so that a runner's caches stay in the copy.
func (x *examiner) linkDependencies(ctx context.Context, root string) error {
	ws := x.site.Workspace
	folders := []string{"node_modules", ".venv", "venv", "vendor"}
	found := folders
	if ws.Git != nil {
		listed, err := ws.Git.Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
		if err != nil {
			return err
		}
		found = slices.DeleteFunc(git.Fields(listed), func(name string) bool { return !slices.Contains(folders, path.Base(name)) })
	}
	for _, folder := range found {
		entries, _ := os.ReadDir(ws.Path(folder))
		if len(entries) == 0 || os.Mkdir(filepath.Join(root, folder), 0o700) != nil {
			continue // the folder is empty, or the copy lacks its parent or already has it
		}
		for _, e := range entries {
			if name := e.Name(); !strings.HasPrefix(name, ".vite") && name != ".cache" {
				if err := os.Symlink(filepath.Join(ws.Path(folder), name), filepath.Join(root, folder, name)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
