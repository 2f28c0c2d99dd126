package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/oracle/discover"
	"remit/internal/proof/testrun"
	"remit/internal/spec/config"
	"remit/internal/text/mask"
	"remit/internal/text/words"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
)

const (
	trialTimeLimit  = 10 * time.Minute
	commandNotFound = 127 // the shell's exit code
)

// Trial is what running a proposed verify command showed.
type Trial struct {
	config.NamedCheck
	Passed bool
	// Refused is set for a command that must not be a check: it changes tracked files, or cannot start.
	Refused bool
	// SomeTestsFail is set when the command works, in that some tests pass, but others fail.
	SomeTestsFail bool
	Summary       string
	Output        string // the tests that failed, or else the output of a command that failed

	isClean  bool // it left no untracked files
	timedOut bool
}

// Try runs a choice as completion would, and its fallbacks if it does not work. It returns the trials that are worth
// offering, which need not have passed. watch is called before each command, and what it returns is called after it.
//
// Only git-ignored output stays in the working tree.
func (s *Service) Try(ctx context.Context, choice discover.Choice, watch func(run string) (done func(Trial))) ([]Trial, error) {
	done := watch(choice.Run)
	first, err := s.try(ctx, choice)
	if err != nil {
		first.Summary = "it could not be tried"
	}
	done(first)
	if err != nil {
		return nil, err
	}
	// Another way to run the same tests would be as slow, or fail the same ones.
	if first.Passed && first.isClean || first.SomeTestsFail || first.timedOut && !first.Refused {
		return []Trial{first}, nil
	}
	var others []Trial
	for _, other := range choice.Otherwise {
		trials, err := s.Try(ctx, other, watch)
		if err != nil {
			return nil, err
		}
		others = append(others, trials...)
	}
	isBetter := func(t Trial) bool {
		if first.Passed {
			return t.Passed && t.isClean
		}
		return t.Passed || t.SomeTestsFail
	}
	if first.Refused || slices.ContainsFunc(others, isBetter) {
		return others, nil
	}
	return []Trial{first}, nil
}

func (s *Service) try(ctx context.Context, choice discover.Choice) (Trial, error) {
	t := Trial{NamedCheck: config.NamedCheck{Kind: choice.Name, Check: config.Check{Run: choice.Run, Paths: choice.Paths}}}
	if choice.Rewrites != "" {
		t.Refused, t.Summary = true, "it rewrites files, with "+words.Line(choice.Rewrites, 60)
		return t, nil
	}
	if missing := shell.Missing(choice.Run); missing != nil {
		t.Refused, t.Summary = true, words.List(missing)+" is not on the PATH"
		return t, nil
	}
	checked, report, err := s.run(ctx, choice.Run)
	if err != nil {
		return t, err
	}
	t.Passed, t.Summary = checked.ExitCode == 0, fmt.Sprint("exit code ", checked.ExitCode)
	if choice.Name == "test" && (t.Passed || report.Runner) {
		t.Passed, t.Summary = report.Outcome == testrun.Passed, report.Summary()
		t.SomeTestsFail = report.Outcome == testrun.Failed && report.Count(testrun.Pass) > 0
	} else if t.Passed {
		t.Summary = "passed"
	}
	t.Summary += fmt.Sprintf(" (%v)", checked.Duration.Round(100*time.Millisecond))
	if checked.TimedOut {
		t.Passed, t.timedOut, t.Summary = false, true, fmt.Sprint("stopped after ", trialTimeLimit)
	}
	if checked.ExitCode == commandNotFound && !report.Runner {
		t.Refused, t.Summary = true, "a program that it needs is not installed"
	}
	if !t.Passed {
		t.Output = mask.Secrets(explainFailure(checked, report))
	}
	return t, s.judgeWrites(&t, checked)
}

// explainFailure returns the names of the tests that failed, or else the command's output.
func explainFailure(checked transact.Checked, report testrun.Report) string {
	var lines []string
	for _, test := range report.Tests {
		if test.Status == testrun.Fail {
			lines = append(lines, test.Name)
		}
	}
	if lines == nil {
		lines = []string{testrun.StripColour(checked.Output)}
	}
	return strings.Join(append(lines, checked.Hints...), "\n")
}

func (s *Service) run(ctx context.Context, line string) (checked transact.Checked, report testrun.Report, err error) {
	p, err := s.store.Policy()
	if err != nil {
		return checked, report, err
	}
	probe, err := testrun.NewProbe(s.store.Root)
	if err != nil {
		return checked, report, err
	}
	defer probe.Close()
	site := s.store.Site(p)
	site.Writable = append(site.Writable, probe.Dir)
	var output syncBuffer
	command := sandbox.Command{
		Args: sandbox.Shell(line), Dir: s.store.Root, Env: slices.Concat(os.Environ(), probe.Env(), []string{"REMIT_COMMAND=1"}),
		Stdout: &output, Stderr: &output, Timeout: trialTimeLimit,
	}
	if checked, err = site.Check(ctx, command); err != nil {
		return checked, report, err
	}
	written := map[string][]byte{}
	for _, f := range checked.Discarded {
		written[f.Path] = f.After.Bytes()
	}
	report, err = probe.Read(testrun.Run{Command: line, ExitCode: checked.ExitCode, Output: output.String(), Written: written})
	return checked, report, err
}

// judgeWrites refuses a command that changed files that were there before, and undoes what no sandbox held back.
func (s *Service) judgeWrites(t *Trial, checked transact.Checked) error {
	var changed, created []string
	for _, f := range checked.Discarded {
		if f.Before == nil {
			created = append(created, f.Path)
		} else {
			changed = append(changed, f.Path)
		}
	}
	t.isClean = len(checked.Discarded) == 0
	switch {
	case changed != nil:
		t.Passed, t.SomeTestsFail, t.Refused = false, false, true
		t.Summary, t.Output = "it changes "+words.List(changed), ""
	case created != nil:
		t.Summary += "; it creates " + words.List(created) + ", which git should ignore"
	}
	if t.isClean || checked.Enforcement == transact.Sandboxed {
		return nil
	}
	copies, err := s.undo(checked.Discarded)
	t.Summary += "; that was undone, with copies in " + copies
	return err
}

// undo puts files back as they were. Without the sandbox nothing tells a command's writes from a person's, so what it
// replaces is first copied to the folder that it returns.
func (s *Service) undo(files []transact.File) (copies string, err error) {
	if err := os.MkdirAll(s.store.StateDir, 0o700); err != nil {
		return "", err
	}
	if copies, err = os.MkdirTemp(s.store.StateDir, "undone-"); err != nil {
		return "", err
	}
	// New files go first, since one may be where an old file's folder was.
	for _, f := range files {
		if f.After == nil {
			continue
		}
		if err := put(filepath.Join(copies, f.Path), f.After); err != nil {
			return copies, err
		}
		if f.Before != nil {
			continue
		}
		// Removing a folder fails unless the file was all that it held.
		for path := f.Path; path != "." && os.Remove(s.store.Path(path)) == nil; {
			path = filepath.Dir(path)
		}
	}
	for _, f := range files {
		if f.Before == nil {
			continue
		}
		if err := put(s.store.Path(f.Path), f.Before); err != nil {
			return copies, workspace.Explain(f.Path, err)
		}
	}
	return copies, nil
}

// put replaces whatever file or link is at a path.
func put(path string, content *workspace.Content) error {
	_ = os.Remove(path) // so that a link is not followed; if this fails, so does the write
	if !content.IsLink() {
		return atomicfile.Write(path, content.Data, cmp.Or(content.Mode.Perm(), 0o644))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.Symlink(string(content.Data), path)
}

// syncBuffer gathers both of a command's streams, up to a limit.
type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	const limit = 128 << 20
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text.Write(data[:min(len(data), limit-b.text.Len())])
	return len(data), nil
}

func (b *syncBuffer) String() string { return b.text.String() }
