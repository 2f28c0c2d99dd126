package transact

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"remit/internal/command/sandbox"
)

// Checked is the result of a check.
type Checked struct {
	sandbox.Result
	Enforcement Enforcement
	// Discarded is what the check wrote besides ignored output. Without the sandbox
	// nothing could hold it back, so it is still on disk.
	Discarded []File
}

// Check runs a command of which only the git-ignored output is kept.
func (s Site) Check(ctx context.Context, c sandbox.Command) (Checked, error) {
	t, err := s.Begin(ctx, c)
	if errors.Is(err, ErrNoSandbox) {
		return s.checkUnsandboxed(ctx, c)
	} else if err != nil {
		return Checked{}, err
	}
	defer t.Close()
	checked := Checked{Result: t.Result, Enforcement: Sandboxed, Discarded: slices.Concat(t.Files, t.FromCommits)}
	if s.KeepNothing {
		return checked, nil
	}
	var output []sandbox.Entry
	for _, change := range t.changes {
		name := t.name(change)
		if t.userFiles[name] && !change.Touched {
			f := File{Path: name}
			f.Before, _ = readContent(change.Path, change.Old) // only for the caller to show
			if f.After, err = readContent(change.Source, change.New); err != nil {
				return checked, err
			}
			checked.Discarded = append(checked.Discarded, f)
		} else if t.output[name] && !t.displacesFile(change) {
			output = append(output, change)
		}
	}
	t.partial = slices.ContainsFunc(slices.Concat(t.Files, t.FromCommits), func(f File) bool { return f.Before != nil })
	t.changes, t.objects, t.records, t.Outcome = output, nil, nil, Outcome{}
	return checked, t.Commit(ctx, func() error { return nil })
}

// displacesFile reports whether new output needs the place of a file that the check
// deleted. That deletion is discarded, so the file is still in the way.
func (t *Tx) displacesFile(c sandbox.Entry) bool {
	name := t.name(c)
	return c.New != nil && c.Old == nil && slices.ContainsFunc(t.Files, func(f File) bool {
		return f.After == nil && (strings.HasPrefix(name, f.Path+"/") || strings.HasPrefix(f.Path, name+string(os.PathSeparator)))
	})
}

func (s Site) checkUnsandboxed(ctx context.Context, c sandbox.Command) (Checked, error) {
	before, err := s.Snapshot(ctx)
	if err != nil {
		return Checked{}, err
	}
	checked := Checked{Enforcement: Unsandboxed}
	if checked.Result, err = s.Run(ctx, c); err != nil {
		return checked, err
	}
	outcome, err := s.Compare(ctx, before, c.Args)
	// remit goes on writing its own files while a check runs.
	checked.Discarded = slices.DeleteFunc(slices.Concat(outcome.Files, outcome.FromCommits), func(f File) bool {
		return strings.HasPrefix(f.Path, ".orchestration/")
	})
	return checked, err
}
