package completion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/proof/evidence"
	"remit/internal/proof/instrument"
)

// trials runs the tests on altered content, and never in the user's files. In the sandbox each trial gets a
// copy-on-write view, which has the workspace's own path, so editable installs and links between packages lead to the
// altered files. Without the sandbox, all trials share one copy of the tree.
type trials struct {
	x      *examiner
	builds []string
	inCopy bool
	copy   *transact.Site
	remove func() // removes the copy
}

// withTrials calls measure with a way to run trials. A view shows the working tree as it is at the time. So if a file
// is changed and put back meanwhile, measure is called again with a copy of the snapshot.
func (x *examiner) withTrials(ctx context.Context, in evidence.Input, measure func(evidence.Input)) error {
	t := &trials{x: x, builds: x.policy.Config.Verify.Build.For(x.changed).Commands(), inCopy: x.unsandboxed}
	defer t.close()
	in.CanBuild, in.Run = len(t.builds) > 0, t.run
	watch, err := x.store.Watch(ctx, x.now)
	if err != nil {
		return err
	}
	if measure(in); t.inCopy {
		return nil
	}
	restored, err := x.restored(ctx, watch.Written(true))
	if t.inCopy = len(restored) > 0; t.inCopy {
		measure(in)
	}
	return err
}

func (t *trials) close() {
	if t.copy != nil {
		t.remove()
	}
}

func (t *trials) run(ctx context.Context, trial evidence.Trial) (evidence.Result, error) {
	if t.inCopy {
		return t.runInCopy(ctx, trial)
	}
	staged, err := os.MkdirTemp("", "remit-trial-")
	if err != nil {
		return evidence.Result{}, err
	}
	defer os.RemoveAll(staged)
	// This script runs inside the view, before the tests.
	script := "set -e\n"
	for i, name := range slices.Sorted(maps.Keys(trial.Files)) {
		target, content := shell.Quote("./"+name), filepath.Join(staged, fmt.Sprint(i))
		if trial.Files[name] == nil {
			script += "rm -f " + target + "\n"
			continue
		}
		script += fmt.Sprintf("mkdir -p %s\n[ -L %s ] || cat %s >%[2]s\n", shell.Quote("./"+path.Dir(name)), target, shell.Quote(content))
		if err := os.WriteFile(content, trial.Files[name], 0o600); err != nil {
			return evidence.Result{}, err
		}
	}
	file := filepath.Join(staged, "apply.sh")
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		return evidence.Result{}, err
	}
	prepare := "sh " + shell.Quote(file) + " || exit\n"
	if trial.Build {
		for _, build := range t.builds {
			prepare += "(" + build + "\n) || exit\n"
		}
	}
	site := t.x.site
	site.Mode, site.KeepNothing = transact.Required, true
	site.Writable = append(slices.Clip(site.Writable), staged)
	return t.runTests(ctx, site, prepare, trial)
}

func (t *trials) runTests(ctx context.Context, site transact.Site, prepare string, trial evidence.Trial) (evidence.Result, error) {
	result := evidence.Result{Coverage: map[string]instrument.Coverage{}, Caught: map[int]bool{}}
	for _, line := range t.x.testCommands() {
		request := t.x.requestAt(site)
		request.Cover, request.Focus, request.Mutants = trial.Cover, trial.Focus, trial.Mutants
		hooks, err := instrument.Install(request)
		if err != nil {
			return result, err
		}
		run, err := runHooked(ctx, site, "proof, testing altered code", prepare+line, hooks, func(c *sandbox.Command) { c.Timeout = trial.Limit })
		for file, covered := range hooks.Read(run.written()) {
			result.Coverage[file] = result.Coverage[file].Merge(covered)
		}
		for number, caught := range hooks.Caught() {
			result.Caught[number] = result.Caught[number] || caught
		}
		hooks.Close()
		if err != nil {
			return result, err
		}
		result.Tests = append(result.Tests, run.report.Tests...)
		result.Broken = result.Broken || len(run.report.Broken) > 0
		result.TimedOut = result.TimedOut || run.TimedOut
		result.Took += run.Duration
	}
	return result, nil
}

func (t *trials) runInCopy(ctx context.Context, trial evidence.Trial) (result evidence.Result, err error) {
	if t.copy == nil {
		if err := t.makeCopy(ctx); err != nil {
			return result, err
		}
	}
	now, err := t.x.store.Reader(ctx, t.x.now)
	if err != nil {
		return result, err
	}
	present := map[string][]byte{}
	for name := range trial.Files {
		present[name] = now.File(name)
	}
	defer func() {
		err = cmp.Or(err, now.Err(), t.write(present))
		if trial.Build { // The next trial must not find this one's output.
			err = cmp.Or(err, t.build(ctx))
		}
	}()
	if err := t.write(trial.Files); err != nil {
		return result, err
	}
	if trial.Build {
		if err := t.build(ctx); errors.Is(err, errBuildFailed) {
			return evidence.Result{Broken: true}, nil
		} else if err != nil {
			return result, err
		}
	}
	return t.runTests(ctx, *t.copy, "", trial)
}

func (t *trials) makeCopy(ctx context.Context) error {
	site, remove, err := t.x.copyOf(ctx, t.x.now)
	if err != nil {
		return err
	}
	t.remove = remove
	t.copy = &site
	if err := t.build(ctx); !errors.Is(err, errBuildFailed) { // The tests may not need the build.
		return err
	}
	return nil
}

var errBuildFailed = errors.New("the build fails in a copy of the tree")

func (t *trials) build(ctx context.Context) error {
	for _, line := range t.builds {
		run, err := t.x.runAt(ctx, *t.copy, "proof, building a copy", line)
		if err != nil {
			return err
		}
		if run.ExitCode != 0 {
			return errBuildFailed
		}
	}
	return nil
}

// write replaces files in the copy. The copy links to the user's dependencies, and os.Root follows no link out of it.
func (t *trials) write(files map[string][]byte) error {
	root, err := os.OpenRoot(t.copy.Workspace.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if info, statErr := root.Lstat(name); statErr == nil && !info.Mode().IsRegular() {
			continue
		}
		if content == nil {
			err = errors.Join(err, root.RemoveAll(name))
		} else {
			err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, 0o644))
		}
	}
	return err
}
