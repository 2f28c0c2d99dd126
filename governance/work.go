package governance

import (
	"context"
	"regexp"

	"remit/governance/internal/files"
	"remit/governance/internal/guidance"
	"remit/internal/spec/intent"
	"remit/internal/text/textdiff"
)

// Work is one call, in one workspace and under one intent. Each method hands
// the call to the part of the repository that does the work.
type Work struct {
	Repo *Repo
	Cause

	session *Session // nil at a door that has no connection
	named   bool     // the call named its intent itself
}

// Work starts a call at a door that has no connection: the CLI, a hook, a task.
func (r *Repo) Work(cause Cause) *Work { return &Work{Repo: r, Cause: cause, named: true} }

func (w *Work) caller() files.Caller {
	return files.Caller{Cause: w.Cause, Views: w.session.viewsOf(w.Repo), Named: w.named}
}

// Select makes the work's intent its connection's, starts it if it was pending,
// and gathers what an agent needs to know for it.
func (w *Work) Select(ctx context.Context) (*Selection, error) {
	var conn *guidance.Connection
	if s := w.session; s != nil {
		conn = &guidance.Connection{ID: s.id, Stateless: s.Stateless, Keep: func() error { return s.keepSelection(w) }}
	}
	return w.Repo.guidance.Select(ctx, w.Cause, conn)
}

// Inherit gives a linked worktree the work's intent, if only the main checkout has it.
func (w *Work) Inherit(ctx context.Context) error { return w.Repo.intents.Inherit(ctx, w.Cause) }

// MayCall refuses a tool that the phase of the work's intent does not allow.
func (w *Work) MayCall() error { return w.Repo.enforcer.CheckTool(w.Intent, w.Tool) }

// Open returns the policy and the work's intent, which must be open, and starts it.
func (w *Work) Open(ctx context.Context) (*Policy, *intent.Intent, error) {
	return w.Repo.intents.Open(ctx, w.Cause)
}

// Read returns a file's resolved path and content. It needs no intent.
func (w *Work) Read(ctx context.Context, given string) (string, *Content, error) {
	return w.Repo.files.Read(ctx, w.caller(), given)
}

// List returns the files under a folder that git does not ignore.
func (w *Work) List(ctx context.Context, folder, glob string) ([]string, error) {
	return w.Repo.files.List(ctx, w.caller(), folder, glob)
}

// Search gives each line that matches a pattern to found, until that returns false.
func (w *Work) Search(ctx context.Context, pattern *regexp.Regexp, paths []string, found func(Match) bool) (skipped []string, err error) {
	return w.Repo.files.Search(ctx, w.caller(), pattern, paths, found)
}

// Write creates a file or replaces its content.
func (w *Work) Write(ctx context.Context, target Rewrite, content []byte) (*Written, error) {
	return w.Repo.files.Write(ctx, w.caller(), target, content)
}

// Edit replaces pieces of a file's text: all of them, or none.
func (w *Work) Edit(ctx context.Context, target Rewrite, edits []textdiff.Edit) (*Written, error) {
	return w.Repo.files.Edit(ctx, w.caller(), target, edits)
}

// Move renames a file or a folder.
func (w *Work) Move(ctx context.Context, fromGiven, toGiven string) (*Outcome, error) {
	return w.Repo.files.Move(ctx, w.caller(), fromGiven, toGiven)
}

// Delete removes a file.
func (w *Work) Delete(ctx context.Context, given string) (*Outcome, error) {
	return w.Repo.files.Delete(ctx, w.caller(), given)
}

// Execute runs a command, and takes what it changed through the gate.
func (w *Work) Execute(ctx context.Context, cmd Command) (*Execution, error) {
	return w.Repo.commands.Execute(ctx, w.caller(), cmd)
}

// StartBackground starts a server or a watcher as a job.
func (w *Work) StartBackground(ctx context.Context, cmd Command) (*Started, error) {
	return w.Repo.commands.StartBackground(ctx, w.Repo.jobs, w.caller(), cmd)
}

// BeforeCommand judges a command that an agent's own shell is about to run.
func (w *Work) BeforeCommand(ctx context.Context, hook Hook, cmd Command) (Cleared, error) {
	return w.Repo.commands.BeforeCommand(ctx, w.caller(), hook, cmd)
}

// BeforeUnknownTool prepares to compare the files around a tool of an agent's that remit does not know.
func (w *Work) BeforeUnknownTool(ctx context.Context, key string) error {
	return w.Repo.commands.BeforeUnknownTool(ctx, w.caller(), key)
}

// ExpectNoWrite prepares to find out whether a client makes a write that was refused.
func (w *Work) ExpectNoWrite(key string, refused []FileChange) error {
	return w.Repo.enforcer.ExpectNoWrite(w.Cause, key, refused)
}

// Overruled records that a client has run a tool that remit refused.
func (w *Work) Overruled(ctx context.Context) error { return w.Repo.enforcer.Overruled(ctx, w.Cause) }

// NotCompared records a command of an agent's own shell that no hook announced.
func (w *Work) NotCompared(ctx context.Context, cmd Command) error {
	return w.Repo.commands.NotCompared(ctx, w.caller(), cmd)
}

// BeforeWrite judges the change that an agent's own write tool is about to make.
func (w *Work) BeforeWrite(ctx context.Context, hook Hook, predicted []FileChange) (Cleared, error) {
	return w.Repo.enforcer.BeforeWrite(ctx, w.Cause, hook, predicted)
}

// AfterWrite judges and records what an agent's own write tool has changed.
func (w *Work) AfterWrite(ctx context.Context, key string, written []FileChange) (*Outcome, error) {
	return w.Repo.enforcer.AfterWrite(ctx, w.Cause, key, written)
}

// Landing prepares to land a task's work.
func (w *Work) Landing(t TaskWork) *Landing {
	return w.Repo.enforcer.Landing(w.Cause, t)
}

// Propose asks a person for a new intent.
func (w *Work) Propose(ctx context.Context, in intent.Intent) (*intent.Intent, error) {
	return w.Repo.approvals.Propose(ctx, w.Cause, in)
}

// Expand asks a person to widen the intent's scope.
func (w *Work) Expand(ctx context.Context, paths []string, reason string) (intent.Scope, error) {
	return w.Repo.approvals.Expand(ctx, w.Cause, paths, reason)
}

// Adopt writes a discovery's contracts once a person has approved them.
func (w *Work) Adopt(ctx context.Context, d *Discovery) error {
	return w.Repo.contracts.Adopt(ctx, w.Cause, d)
}

// Verify runs the checks that end the intent's phase, and moves on if they pass.
func (w *Work) Verify(ctx context.Context, name string) (*Verification, error) {
	return w.Repo.completion.Verify(ctx, w.Cause, name)
}

// Complete runs the intent's checks, and issues a receipt if they pass.
func (w *Work) Complete(ctx context.Context, summary string) (*Completion, error) {
	return w.Repo.completion.Complete(ctx, w.Cause, summary, "")
}

// CompleteUntested is like Complete. If proof is required and lacking, it puts the reason to a person.
func (w *Work) CompleteUntested(ctx context.Context, summary, reason string) (*Completion, error) {
	return w.Repo.completion.Complete(ctx, w.Cause, summary, reason)
}

// Unmet returns the checks that keep the intent from being completed.
func (w *Work) Unmet(ctx context.Context) ([]Check, error) {
	return w.Repo.completion.Unmet(ctx, w.Cause)
}

// Transition puts the intent in a phase, for a person and with no checks.
func (w *Work) Transition(ctx context.Context, name string) (*Phase, error) {
	return w.Repo.completion.Transition(ctx, w.Cause, name)
}

// Reopen lets work go on under the intent, for a person.
func (w *Work) Reopen(ctx context.Context, afresh bool) error {
	return w.Repo.completion.Reopen(ctx, w.Cause, afresh)
}

// Stop blocks the intent, for a person, and tells the agent their reason.
func (w *Work) Stop(ctx context.Context, reason string) error {
	return w.Repo.completion.Stop(ctx, w.Cause, reason)
}

// SendBack returns the intent's work to its agent, with a person's note.
func (w *Work) SendBack(ctx context.Context, note string) error {
	return w.Repo.completion.SendBack(ctx, w.Cause, note)
}

// Learn records a lesson.
func (w *Work) Learn(ctx context.Context, text string, paths []string, everywhere bool) (*Learnt, error) {
	return w.Repo.lessons.Learn(ctx, w.Cause, text, paths, everywhere)
}

// Guide sends a person's advice to the agent under the intent.
func (w *Work) Guide(ctx context.Context, advice string) error {
	return w.GuideAs(ctx, w.Repo.Person(ctx), advice)
}

// GuideAs is like [Work.Guide], for a person other than the one at this machine.
func (w *Work) GuideAs(ctx context.Context, by, advice string) error {
	return w.Repo.guidance.Guide(ctx, w.Cause, by, advice)
}

// Advise takes note of a finished call, and returns advice for the agent, or "".
func (w *Work) Advise(ctx context.Context, arguments []byte, failure error) string {
	return w.Repo.guidance.Advise(ctx, w.Cause, arguments, failure)
}

// ResumeMonitor is for a process that serves one call. It loads what the monitor has seen of earlier ones.
func (w *Work) ResumeMonitor() (save func()) { return w.Repo.guidance.ResumeMonitor(w.Intent) }
