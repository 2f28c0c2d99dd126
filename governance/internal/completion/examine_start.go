package completion

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/git"
	"remit/internal/git/snapshot"
	"remit/internal/git/worktree"
	"remit/internal/proof/testrun"
	"remit/internal/proof/weakening"
	"remit/internal/spec/config"
	"remit/internal/workspace"
	"remit/internal/workspace/state"
)

// startTests is the result of running tests in some content, such as an intent's starting state.
type startTests struct {
	Key       string    `json:"key"`
	Time      time.Time `json:"time"`
	Ran       []string  `json:"ran"`
	Failed    []string  `json:"failed"`
	FailedIDs []string  `json:"failed_ids,omitempty"`
	// NotRun lists the tests in the source if the test command did not run them all.
	// They may have failed to run only because the copy lacks git-ignored files.
	NotRun *weakening.TestList `json:"unrun,omitempty"`
}

// testRuns holds one result for each tree and command, whichever intent needed it.
func (s *Service) testRuns() state.Table[startTests] {
	return state.Of[startTests](s.store.StateDir, "test-runs")
}

func (x *examiner) runKey(tree snapshot.Tree, line string) string {
	return strings.Join(append([]string{string(tree), line}, x.policy.Config.Verify.Build.Commands()...), "\x00")
}

func (x *examiner) resultOf(tree snapshot.Tree, line string, report testrun.Report) startTests {
	return startTests{
		Key: x.runKey(tree, line), Time: time.Now().UTC(), Ran: namesOf(report.Tests, testrun.Pass, testrun.Fail),
		Failed: namesOf(report.Tests, testrun.Fail), FailedIDs: idsOf(report.Failures()),
	}
}

// saveRuns keeps the results of a passing examination, since the next intent is likely
// to start from the same content.
func (x *examiner) saveRuns() (err error) {
	if len(x.Failed()) > 0 || len(x.ignored) > 0 {
		return nil
	}
	for line, report := range x.runs {
		// The start's result stays as it is, or a test that has begun to fail would count as an old failure.
		if result := x.resultOf(x.now, line, report); !x.s.testRuns().Has(result.Key) {
			err = errors.Join(err, x.s.testRuns().Put(result.Key, result))
		}
	}
	return err
}

// pruneRuns deletes all but the newest results.
func (s *Service) pruneRuns() error {
	const kept = 32
	all, err := s.testRuns().All()
	slices.SortFunc(all, func(a, b startTests) int { return b.Time.Compare(a.Time) })
	for _, old := range all[min(len(all), kept):] {
		err = errors.Join(err, s.testRuns().Delete(old.Key))
	}
	return err
}

// testsAtStart returns what some commands do in the starting state. Each is run once for
// a tree, and only when it is needed, so that selecting an intent stays quick.
func (x *examiner) testsAtStart(ctx context.Context, lines ...string) (start startTests, err error) {
	if err := x.keepEarlyResults(ctx); err != nil {
		return start, err
	}
	if missing := slices.DeleteFunc(slices.Clone(lines), x.startIsKnown); len(missing) > 0 {
		if err := x.measureStart(ctx, missing); err != nil {
			return start, err
		}
	}
	for _, line := range lines {
		one, _, err := x.s.testRuns().Get(x.runKey(x.base.Tree, line))
		if err != nil {
			return start, err
		}
		start.Ran = append(start.Ran, one.Ran...)
		start.Failed = append(start.Failed, one.Failed...)
		start.FailedIDs = append(start.FailedIDs, one.FailedIDs...)
		if one.NotRun != nil {
			if start.NotRun == nil {
				start.NotRun = &weakening.TestList{}
			}
			start.NotRun.Names = append(start.NotRun.Names, one.NotRun.Names...)
			start.NotRun.Nameless = start.NotRun.Nameless || one.NotRun.Nameless
		}
	}
	return start, nil
}

func (x *examiner) startIsKnown(line string) bool {
	return x.s.testRuns().Has(x.runKey(x.base.Tree, line))
}

const startCheck = "test, in the starting state"

// measureStart runs commands in a copy of the starting state, and stores the results.
func (x *examiner) measureStart(ctx context.Context, lines []string) error {
	site, remove, err := x.copyOf(ctx, x.base.Tree)
	if err != nil {
		return err
	}
	defer remove()
	verify := x.policy.Config.Verify
	for _, build := range verify.Build.For(x.changed) { // the tests may need its output
		if _, err := x.runAt(ctx, site, "build, in the starting state", build.Run); err != nil {
			return err
		}
	}
	for _, line := range lines {
		run, err := x.runAt(ctx, site, startCheck, line)
		if err != nil {
			return err
		}
		result := x.resultOf(x.base.Tree, line, run.report)
		incomplete := run.TimedOut || run.report.Outcome != testrun.Passed && run.report.Outcome != testrun.Failed
		// Only a test command is expected to run every test in the source.
		if i := slices.Index(verify.Test.Commands(), line); i >= 0 && incomplete {
			tests, err := weakening.ListTests(ctx, filesIn{os.DirFS(site.Workspace.Root), verify.Test[i]})
			if err != nil {
				return err
			}
			result.NotRun = &tests
		}
		if err := x.s.testRuns().Put(result.Key, result); err != nil {
			return err
		}
	}
	return nil
}

// filesIn lists only the files that lie in a check's paths.
type filesIn struct {
	fs.FS
	check config.Check
}

func (f filesIn) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !e.IsDir() && !f.check.Applies([]string{path.Join(dir, e.Name())})
	}), err
}

// copyOf makes a copy of a snapshot in which checks can run. The caller must remove it.
func (x *examiner) copyOf(ctx context.Context, tree snapshot.Tree) (site transact.Site, remove func(), err error) {
	dir, err := os.MkdirTemp("", "remit-copy-")
	if err != nil {
		return site, nil, err
	}
	remove = func() { os.RemoveAll(dir) }
	root := filepath.Join(dir, filepath.Base(x.s.store.Root))
	if err = errors.Join(os.Mkdir(root, 0o700), x.store.Export(ctx, tree, root), x.linkDependencies(ctx, root)); err == nil {
		site, err = x.site.At(root)
	}
	if err != nil {
		remove()
		return site, nil, err
	}
	site.Workspace.StateDir = filepath.Join(dir, ".state")
	return site, remove, nil
}

// linkDependencies gives a copy of the tree the local settings and the installed dependencies. Each
// dependency gets a link of its own, so that a runner's caches stay in the copy, and a
// monorepo's links to its own packages lead to the copy's.
func (x *examiner) linkDependencies(ctx context.Context, root string) error {
	ws := x.site.Workspace
	folders := []string{"node_modules", ".venv", "venv", "vendor"}
	found, tree := folders, worktree.At(&git.Repo{Root: ws.Root}, root)
	if ws.Git != nil {
		listed, err := ws.Git.Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
		if err != nil {
			return err
		}
		if err := tree.Share(slices.DeleteFunc(git.Fields(listed), func(name string) bool { return !x.isLocalSetting(name) })); err != nil {
			return err
		}
		found = slices.DeleteFunc(git.Fields(listed), func(name string) bool {
			_, isVirtualEnv := ws.Kind(path.Join(name, "pyvenv.cfg"))
			return !isVirtualEnv && !slices.Contains(folders, path.Base(name))
		})
	}
	for _, folder := range found {
		entries, _ := os.ReadDir(ws.Path(folder))
		if len(entries) == 0 || os.Mkdir(filepath.Join(root, folder), 0o700) != nil {
			continue // the folder is empty, or the copy lacks its parent or already has it
		}
		if info, err := os.Lstat(ws.Path(folder)); err == nil && !info.IsDir() { // a link is shared as a link
			os.Remove(filepath.Join(root, folder))
		}
		if err := tree.Share([]string{folder}); err != nil {
			return err
		}
	}
	return nil
}

// isLocalSetting reports whether an ignored file is one such as .env, without which tests would fail in a copy that pass in
// the checkout. What the intent wrote is left out, since no clone would have it.
func (x *examiner) isLocalSetting(name string) bool {
	const maxSize = 1 << 20
	full := x.site.Workspace.Path(name)
	info, err := os.Lstat(full)
	_, written := x.ignored[name]
	hidden := slices.ContainsFunc(x.site.Hidden, func(top string) bool { return workspace.Within(top, full) })
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxSize && !written && !hidden &&
		!isSource(name) && !shell.Rebuildable(name) && !workspace.IsOwn(name)
}
