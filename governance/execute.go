package governance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/trace"
)

// maxChangedBytes bounds the list of paths in a result.
const maxChangedBytes = 3000

// Execution is a command that has run, and whose changes stand.
type Execution struct {
	ExitCode    int                  `json:"exit_code"`
	Output      string               `json:"output"`
	Changed     []string             `json:"changed"`                // recorded under the intent
	MoreChanged int                  `json:"more_changed,omitempty"` // how many the list leaves out
	FromGit     int                  `json:"from_git,omitempty"`     // files that came from existing commits
	Enforcement transact.Enforcement `json:"enforcement"`
	TraceID     string               `json:"trace_id,omitempty"`
	Violations  []Violation          `json:"violations,omitempty"` // of the contracts
	Warnings    []string             `json:"warnings,omitempty"`
}

// Failure says what went wrong with a command that ran, or is empty.
func (e *Execution) Failure() string {
	if e.ExitCode == 0 {
		return ""
	}
	return fmt.Sprintf("exit %d: %s", e.ExitCode, e.Output)
}

// run is one call of a command.
type run struct {
	*Work
	Command
	policy    *Policy
	judgement *Judgement
	held      clearance
	started   bool       // its start is in the ledger
	result    *Execution // set once the command has run
}

// Execute judges a command, asks a person where that is called for, runs it, and
// takes what it changed through the gate. A command that fails is no error.
func (w *Work) Execute(ctx context.Context, cmd Command) (*Execution, error) {
	p, j, err := w.judgeCommand(&cmd)
	if err != nil {
		return nil, w.Repo.Refuse(ctx, w.Cause, err)
	}
	x := &run{Work: w, Command: cmd, policy: p, judgement: j}
	if err = x.inSandbox(ctx); errors.Is(err, transact.ErrNoSandbox) {
		err = x.audited(ctx)
	}
	x.noteEnd(ctx, err)
	switch {
	case err == nil:
		return x.result, nil
	case x.result == nil || errors.Is(err, context.Canceled):
		return nil, err
	}
	refusal := fault.From(err).With("exit_code", x.result.ExitCode).With("output", x.result.Output).With("enforcement", x.result.Enforcement)
	if len(x.result.Changed) > 0 {
		refusal = refusal.With("changed", x.result.Changed)
	}
	return nil, refusal
}

// clear gets what a command needs before it starts.
func (x *run) clear(ctx context.Context) error {
	if err := x.approve(ctx, x.Command, &x.held, x.judgement.Ask, ""); err != nil || x.judgement.Risk == shell.ReadOnly {
		return err
	}
	// Starting the intent now keeps its file from changing under the command.
	if _, closed := x.policy.Open(x.Intent); closed == nil {
		if _, _, err := x.Open(ctx); err != nil {
			return err
		}
	}
	// What a command does on other machines must be on record even if remit dies.
	if x.judgement.Risk < shell.Destructive || x.started {
		return nil
	}
	x.started = true // audit mode may follow an attempt in the sandbox
	_, err := x.Repo.Note(ctx, Note{Cause: x.Cause, Event: trace.ExecutionStart, Payload: x.payload()})
	return err
}

func (x *run) payload() Payload {
	payload := Payload{"command": x.recordable(), "risk": x.judgement.Risk}
	if dir, _ := x.Repo.Resolve(x.Dir); dir != "." {
		payload["cwd"] = dir
	}
	for _, grant := range x.held.grants {
		payload["approval_id"] = grant.ID
	}
	return payload
}

func (x *run) noteEnd(ctx context.Context, failure error) {
	if x.result == nil {
		return
	}
	payload := x.payload()
	payload["exit_code"], payload["enforcement"] = x.result.ExitCode, x.result.Enforcement
	if x.result.FromGit > 0 {
		payload["from_git"] = x.result.FromGit
	}
	if failure != nil {
		payload["code"] = fault.From(failure).Code
	}
	if _, err := x.Repo.Note(ctx, Note{Cause: x.Cause, Event: trace.ExecutionEnd, Payload: payload}); err != nil {
		slog.Warn("a command could not be recorded", "error", err)
	}
}

func (x *run) ran(result sandbox.Result, how transact.Enforcement) {
	x.result = &Execution{
		ExitCode: result.ExitCode, Output: fitOutput(result.Output), Changed: []string{}, Enforcement: how,
		Warnings: slices.Concat(x.judgement.Warnings, result.Hints),
	}
}

// fitOutput cuts more from the middle of output that escaping makes long. A tool
// result holds it as JSON, and again as JSON within JSON.
func fitOutput(output string) string {
	const budget = 28_000
	size := func(text string) int {
		once, _ := json.Marshal(text) // a string always encodes
		twice, _ := json.Marshal(string(once))
		return len(once) + len(twice)
	}
	fitted := output
	for keep := len(output); size(fitted) > budget; {
		keep = keep * 4 / 5
		fitted = strings.ToValidUTF8(output[:keep/3]+"\n[... left out ...]\n"+output[len(output)-keep*2/3:], "")
	}
	return fitted
}

func (x *run) timedOut(consequence string) error {
	return fault.New(fault.Timeout, "the command was stopped after %s, with all that it had started. %s", x.Timeout, consequence).
		Then("Give it a longer timeout, or less to do. A server or a watcher cannot be left running.")
}

func (x *run) inSandbox(ctx context.Context) error {
	r, site := x.Repo, x.Repo.Site(x.policy)
	refuse := func(err error) error {
		if errors.Is(err, transact.ErrNoSandbox) {
			return err
		}
		return r.Refuse(ctx, x.Cause, err)
	}
	// Nobody is asked about a command that cannot run, or that audit mode refuses.
	if len(x.judgement.Ask) > 0 || site.Mode == transact.Off {
		if err := site.Probe(ctx); err != nil {
			return refuse(err)
		}
	}
	if err := x.clear(ctx); err != nil {
		return err
	}
	site.ExpectChanges = x.judgement.Risk != shell.ReadOnly
	tx, err := site.Begin(ctx, x.program())
	if err != nil {
		return refuse(err)
	}
	defer r.running.Go(tx.Close) // the answer need not wait for it
	x.ran(tx.Result, transact.Sandboxed)
	switch {
	case tx.TimedOut:
		return x.timedOut("Nothing that it changed was kept.")
	case x.judgement.Risk == shell.ReadOnly && tx.Empty():
		return nil
	}
	// The rules that count are those at the time of landing.
	if x.policy, err = r.Policy(); err != nil {
		return refuse(err)
	}
	ask, err := x.weigh(tx.Outcome)
	if err != nil {
		refusal := fault.From(err)
		return refuse(refusal.Then("None of the command's changes were kept. %s", refusal.Next))
	}
	if len(ask) > 0 {
		if err := x.approve(ctx, x.Command, &x.held, ask, Diff(x.policy, x.shown(tx.Outcome))); err != nil {
			return err
		}
	}
	c := x.change(tx.Files)
	applying := false
	err = tx.Commit(ctx, func() error {
		if applying = true; len(c.Files) == 0 {
			return nil
		}
		out, err := r.Apply(ctx, c)
		if err == nil {
			x.recorded(c, out)
		}
		return err
	})
	if err != nil && !applying { // Apply records its own refusals
		return refuse(err)
	}
	x.result.FromGit = len(tx.FromCommits)
	return err
}

func (x *run) change(files []transact.File) Change {
	return Change{Cause: x.Cause, Files: fileChanges(files), Payload: x.payload(), Grants: x.held.grants, Answered: x.held.reasons, Call: x.Line}
}

// recorded puts a change, which has been made and recorded, into the result.
func (x *run) recorded(c Change, out *Outcome) {
	e := x.result
	e.TraceID, e.Violations, e.Warnings = out.TraceID, out.Violations, append(e.Warnings, out.Warnings...)
	size := 0
	for _, f := range c.Files {
		if size += len(f.Path) + len(`"",`); size <= maxChangedBytes {
			e.Changed = append(e.Changed, f.Path)
		} else {
			e.MoreChanged++
		}
		// The agent's own command does not make stale what the agent has read.
		if hash, seen := x.believes(f.Path); seen && hash == f.Before.Hash() {
			x.wrote(f.Path, f.After.Hash())
		}
	}
}
