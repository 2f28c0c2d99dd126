package governance

import (
	"context"
	"time"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/command"
	"remit/governance/internal/completion"
	"remit/governance/internal/contracts"
	"remit/governance/internal/enforce"
	"remit/governance/internal/files"
	"remit/governance/internal/gate"
	"remit/governance/internal/guidance"
	"remit/governance/internal/guidance/lessons"
	"remit/governance/internal/intents"
	"remit/governance/internal/jobs"
	"remit/governance/internal/report"
	"remit/governance/internal/setup"
	"remit/governance/internal/violation"
	"remit/internal/oracle"
	"remit/internal/proof/receipt"
	"remit/internal/workspace"
)

// The values that pass between the doors and the parts under internal/.
type (
	// Policy is everything that people have declared, at one moment.
	Policy = gate.Policy
	// Actor is who asks for something.
	Actor = gate.Actor
	// Cause is who does something, with which tool and under which intent.
	Cause = gate.Cause
	// Payload is the free-form part of a record.
	Payload = gate.Payload
	// Grant is an approval that a call has used.
	Grant = gate.Grant
	// Phase is where an intent stands in its workflow.
	Phase = gate.Phase
	// FileChange is one path's content before and after a change.
	FileChange = gate.File

	// Content is what a path holds; nil is a file that does not exist.
	Content = workspace.Content

	// Note is a record of something other than a change.
	Note = change.Note
	// Changed is a record with its diff.
	Changed = change.Changed

	// Outcome is a change that was made and recorded.
	Outcome = enforce.Outcome
	// Hook describes a call of an agent's own tool.
	Hook = enforce.Hook
	// Cleared is the answer to a hook whose tool may run.
	Cleared = enforce.Cleared
	// TaskWork describes a delegated task's work.
	TaskWork = enforce.TaskWork
	// Landing brings a task's work into the checkout.
	Landing = enforce.Landing

	// Rewrite names a file to change.
	Rewrite = files.Rewrite
	// Written is the outcome of changing one file's content.
	Written = files.Written
	// Match is a line that a search found.
	Match = files.Match

	// Command is a shell command line that an agent wants to run.
	Command = command.Command
	// Judgement is what is known of a command before it runs.
	Judgement = command.Judgement
	// Execution is a command that has run.
	Execution = command.Execution
	// Watch asks for a look at a command that has gone on running in an agent's own shell.
	Watch = command.Watch
	// Watched is what that look has found.
	Watched = command.Watched

	// Breach is a standing violation.
	Breach = violation.Breach

	// Violation is a contract violation.
	Violation = oracle.Violation

	// ContractCheck says what to check against the contracts.
	ContractCheck = contracts.ContractCheck
	// Discovery is what a survey of the code found and proposes.
	Discovery = contracts.Discovery
	// Trial is what running a proposed verify command showed.
	Trial = setup.Trial

	// Listing is the declared intents at a glance.
	Listing = intents.Listing
	// Listed is one intent in a listing.
	Listed = intents.Listed
	// Start is the state of the workspace when an intent was first used.
	Start = intents.Start

	// Request is an approval or a question that waits for a person.
	Request = approval.Request
	// RequestStatus is how far a request has come.
	RequestStatus = approval.RequestStatus
	// Decision is what a person said.
	Decision = approval.Decision
	// Notice is something that a person should hear of.
	Notice = approval.Notice
	// NoticeKind is what a notice is about.
	NoticeKind = approval.NoticeKind
	// Dashboard is a running dashboard.
	Dashboard = approval.Dashboard

	// Restored is what became of the standing violations that a person wanted undone.
	Restored = violation.Restored
	// RevertOptions says how an intent's changes are undone.
	RevertOptions = change.RevertOptions
	// Reverted is what undoing an intent's changes did.
	Reverted = change.Reverted
	// Started is a background process that has just started.
	Started = command.Started
	// Job is a background process, or a call that took longer than its client would wait.
	Job = jobs.Job
	// JobStatus is how far a job has come.
	JobStatus = jobs.JobStatus

	// Check is the result of one check.
	Check = receipt.Check

	// Examination is what the checks found in some content.
	Examination = completion.Examination
	// Verification is the answer to running the checks that end a phase.
	Verification = completion.Verification
	// Completion is the answer to asking for an intent to be completed.
	Completion = completion.Completion
	// Proof is an intent's newest receipt, compared with the working tree.
	Proof = completion.Proof
	// Health is how the work under an intent is going.
	Health = completion.Health
	// Review is an intent's whole change, with what is known about it.
	Review = completion.Review

	// Briefing is what an agent needs to know to work under an intent.
	Briefing = guidance.Briefing
	// Selection is the answer to selecting an intent.
	Selection = guidance.Selection

	// Learnt is the outcome of recording a lesson.
	Learnt = lessons.Learnt

	// Status is how a workspace stands.
	Status = report.Status
	// Blame is where a file's lines came from.
	Blame = report.Blame
	// BlameRange is a run of lines that one record wrote.
	BlameRange = report.BlameRange
	// BlameReceipt is the receipt that covers such a run.
	BlameReceipt = report.BlameReceipt
)

// The statuses of a request.
const (
	Waiting   = approval.Waiting
	Approved  = approval.Approved
	Rejected  = approval.Rejected
	Answered  = approval.Answered
	Expired   = approval.Expired
	Withdrawn = approval.Withdrawn
)

// The kinds of notice that a task sends.
const (
	TaskAsks  = approval.TaskAsks
	TaskEnded = approval.TaskEnded
)

// The statuses of a job.
const (
	JobRunning   = jobs.JobRunning
	JobCompleted = jobs.JobCompleted
	JobFailed    = jobs.JobFailed
	JobCancelled = jobs.JobCancelled
)

// DashboardAddress is where `remit dashboard` listens unless it is told otherwise.
const DashboardAddress = approval.DashboardAddress

// PersonOnly refuses something that only a person may do, if an agent started this process.
func PersonOnly(what string) error { return approval.PersonOnly(what) }

// PrivateDir is the user's folder for what no governed command may read.
func PrivateDir() string { return change.PrivateDir() }

// Diff shows some changes to a person, with the content of secrets files left out.
func Diff(p *Policy, files []FileChange) string { return change.Diff(p, files) }

// WithPatience says how long the caller will wait before it wants an id to poll.
func WithPatience(ctx context.Context, patience time.Duration) context.Context {
	return jobs.WithPatience(ctx, patience)
}

// Patience returns how much longer the caller will wait.
func Patience(ctx context.Context) time.Duration { return jobs.Patience(ctx) }

// Background runs some work, and returns its result or, if that takes too long, a job's id.
func Background[T any](ctx context.Context, r *Repo, cause Cause, title string, run func(context.Context) (T, error)) (result T, jobID string, err error) {
	return jobs.Background(ctx, r.jobs, cause, title, run)
}

// Await calls look until it is done, or the time is up, and returns what it last saw.
func Await[T any](ctx context.Context, wait time.Duration, look func() (T, bool, error)) (T, error) {
	return jobs.Await(ctx, wait, look)
}
