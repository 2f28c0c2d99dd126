package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"remit/governance/internal/change"
	"remit/governance/internal/enforce"
	"remit/governance/internal/files"
	"remit/governance/internal/gate"
	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/oracle"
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
	Dropped     []string             `json:"dropped,omitempty"`      // changed by the command, and left as they were
	MoreDropped int                  `json:"more_dropped,omitempty"`
	FromGit     int                  `json:"from_git,omitempty"` // files that came from existing commits
	Enforcement transact.Enforcement `json:"enforcement"`
	TraceID     string               `json:"trace_id,omitempty"`
	ApprovalID  string               `json:"approval_id,omitempty"` // the request about git's settings, which were left out
	Violations  []oracle.Violation   `json:"violations,omitempty"`  // of the contracts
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
	s *Service
	files.Caller
	Command
	policy    *gate.Policy
	analysis  *shell.Analysis
	call      enforce.Call
	warnings  []string
	announced []string   // see [gate.Change]
	syncsWith []string   // the names of the default branch, if the command only brings that in
	started   bool       // its start is in the ledger
	result    *Execution // set once the command has run
	// unknownTool is set if this is no command but a tool of an agent's, whose name Line holds.
	unknownTool bool
}

// newRun reads a command, and records the refusal of one that cannot be read.
func (s *Service) newRun(ctx context.Context, caller files.Caller, cmd Command) (*run, error) {
	p, err := s.store.Policy()
	if err != nil {
		return nil, s.store.Refuse(ctx, caller.Cause, err)
	}
	j, err := s.analyze(p, &cmd)
	if err != nil {
		return nil, s.store.Refuse(ctx, caller.Cause, err)
	}
	x := &run{s: s, Caller: caller, Command: cmd, policy: p, analysis: j.Analysis, call: s.CallOf(cmd)}
	x.analysis.AllowRemoving(x.isScratch)
	x.analysis.AllowTakingSides(func(paths []string) bool { return x.ownsConflicts(ctx, paths) })
	x.readHistory(ctx)
	x.announced = s.removedBy(x.analysis)
	return x, nil
}

// CallOf says how a person is asked about a command.
func (s *Service) CallOf(cmd Command) enforce.Call {
	dir, _ := s.store.Resolve(cmp.Or(cmd.Dir, "."))
	call := enforce.Call{Key: dir + "\x00" + cmd.Line, Title: cmd.Title(), Intro: cmd.Line}
	call.Class = "command: " + call.Key + "\x00"
	if dir != "." {
		call.Intro = fmt.Sprintf("# in %s\n%s", dir, cmd.Line)
	}
	return call
}

func (x *run) readOnly() bool { return x.analysis.Risk == shell.ReadOnly }

// Execute judges a command, asks a person where that is called for, runs it, and
// takes what it changed through the gate. A command that fails is no error.
func (s *Service) Execute(ctx context.Context, caller files.Caller, cmd Command) (*Execution, error) {
	if _, err := s.store.ParsedPolicy(); fault.Is(err, fault.Config) {
		return s.despiteBrokenPolicy(ctx, caller, cmd, err)
	}
	x, err := s.newRun(ctx, caller, cmd)
	if err != nil {
		return nil, err
	}
	return x.execute(ctx)
}

func (x *run) execute(ctx context.Context) (_ *Execution, err error) {
	if err = x.inSandbox(ctx); errors.Is(err, transact.ErrNoSandbox) {
		err = x.withoutSandbox(ctx)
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

// prepare takes what is known of the command to the gate, and does what must
// be done before it starts.
func (x *run) prepare(ctx context.Context, plan gate.Plan) (err error) {
	if x.warnings, err = x.s.enforcer.Preview(ctx, x.policy, plan, &x.call); err != nil || x.readOnly() {
		return err
	}
	// Starting the intent now keeps its file from changing under the command.
	return x.s.intents.StartIfOpen(ctx, x.policy, x.Cause)
}

// noteStart records the start of a risky command, since what it does on other
// machines must be on record even if remit dies.
func (x *run) noteStart(ctx context.Context) error {
	if x.analysis.Risk < shell.Destructive || x.started {
		return nil
	}
	x.started = true // a run without the sandbox may follow an attempt in it
	_, err := x.s.store.Note(ctx, change.Note{Cause: x.Cause, Event: trace.ExecutionStart, Payload: x.payload()})
	return err
}

func (x *run) payload() gate.Payload {
	payload := gate.Payload{"command": x.recordable(), "risk": x.analysis.Risk}
	if dir, _ := x.s.store.Resolve(x.Dir); dir != "." {
		payload["cwd"] = dir
	}
	for _, grant := range x.call.Grants {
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
	if _, err := x.s.store.Note(ctx, change.Note{Cause: x.Cause, Event: trace.ExecutionEnd, Payload: payload}); err != nil {
		slog.Warn("a command could not be recorded", "error", err)
	}
}

func (x *run) ran(result sandbox.Result, how transact.Enforcement) {
	x.result = &Execution{
		ExitCode: result.ExitCode, Output: fitOutput(result.Output), Changed: []string{}, Enforcement: how,
		Warnings: slices.Concat(x.warnings, result.Hints),
	}
	if result.LeftRunning {
		x.result.Warnings = append(x.result.Warnings,
			"Processes that the command left running were ended with it. To keep a server or a watcher running, call execute_command with background: true.")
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
		Then("Give it a longer timeout, or less to do. Start a server or a watcher with background: true.")
}

// change describes what the command did, for the gate.
func (x *run) change(o transact.Outcome) gate.Change {
	return gate.Change{
		Cause: x.Cause, Files: fileChanges(o.Files), Payload: x.payload(), Command: x.analysis, Announced: x.announced,
		Effects: gate.Effects{
			DroppedStashes: fileChanges(o.DroppedStashes), Overwritten: fileChanges(o.Overwritten),
			GitFiles: fileChanges(o.Git), Unseen: fileChanges(x.s.unseen(o.Unseen)),
			FromCommits: fileChanges(o.FromCommits), IgnoredUserFiles: o.IgnoredUserFiles,
		},
	}
}

// fileChanges sorts some files by path, and gives each path once.
func fileChanges(files []transact.File) []gate.File {
	changes := make([]gate.File, len(files))
	for i, f := range files {
		changes[i] = gate.File{Path: f.Path, Before: f.Before, After: f.After}
	}
	slices.SortStableFunc(changes, func(a, b gate.File) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(changes, func(a, b gate.File) bool { return a.Path == b.Path })
}

// unseen leaves out an earlier state of the ledger, which has grown since it
// was staged.
func (s *Service) unseen(files []transact.File) []transact.File {
	return slices.DeleteFunc(slices.Clone(files), func(f transact.File) bool {
		if !transact.IsLedger(f.Path) || f.After == nil {
			return false
		}
		present, _ := s.store.Read(f.Path)
		return strings.HasPrefix(string(present.Bytes()), string(f.After.Data)) && strings.HasPrefix(string(f.After.Data), string(f.Before.Bytes()))
	})
}

// recorded puts a change, which has been made and recorded, into the result.
func (x *run) recorded(changed []gate.File, out *enforce.Outcome) {
	e := x.result
	e.TraceID, e.Violations, e.Warnings = out.TraceID, out.Violations, append(e.Warnings, out.Warnings...)
	size := 0
	for _, f := range changed {
		if size += len(f.Path) + len(`"",`); size <= maxChangedBytes {
			e.Changed = append(e.Changed, f.Path)
		} else {
			e.MoreChanged++
		}
		// The agent's own command does not make stale what the agent has read.
		if hash, seen := x.LastSeenHash(f.Path); seen && hash == f.Before.Hash() {
			x.Wrote(f.Path, f.After.Hash())
		}
	}
}
