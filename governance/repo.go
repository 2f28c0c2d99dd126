// Package governance is what remit's doors call: the MCP tools, the hooks, the
// command line, the dashboard and delegated tasks. It knows nothing of MCP.
//
// A [Hub] is the repositories that one process serves, and a [Repo] is one of
// them. A [Session] holds what belongs to one connection. A [Work] is one call
// under one intent.
//
// This package only wires its parts together. They are under internal/, so that
// the compiler keeps a door from reaching past the gate. Each imports only those
// below it:
//
//	files, command, guidance, report   what a door asks for
//	enforce                            carries out the gate's verdicts
//	completion                         checks, phases and receipts
//	contracts, violation               the oracle; standing violations
//	approval                           requests to a person
//	intents, setup, jobs               the intents file; remit's own files; long calls
//	change                             the lock, the journal and the ledger
//	gate                               the verdict, with no I/O
package governance

import (
	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/command"
	"remit/governance/internal/completion"
	"remit/governance/internal/contracts"
	"remit/governance/internal/enforce"
	"remit/governance/internal/files"
	"remit/governance/internal/guidance"
	"remit/governance/internal/guidance/lessons"
	"remit/governance/internal/guidance/monitor"
	"remit/governance/internal/intents"
	"remit/governance/internal/jobs"
	"remit/governance/internal/report"
	"remit/governance/internal/setup"
	"remit/governance/internal/violation"
	"remit/internal/workspace"
	"remit/trace"
)

// Repo is a workspace under remit's governance. It is safe for concurrent use,
// and any number of processes may have the same one open.
//
// Its methods are those of the small interfaces in services.go.
type Repo struct {
	*workspace.Workspace
	Ledger *trace.Ledger
	Index  *trace.Index

	recorder
	initializer
	intentEditor
	approver
	notifier
	jobTracker
	violationKeeper
	contractChecker
	verifier
	commandJudge
	briefer
	lessonReader
	reporter
	sweeper

	services
}

// services are a repository's parts in full, for [Work] to call.
type services struct {
	store      *change.Store
	intents    *intents.Service
	approvals  *approval.Service
	jobs       *jobs.Service
	contracts  *contracts.Service
	lessons    *lessons.Service
	completion *completion.Service
	enforcer   *enforce.Service
	files      *files.Service
	commands   *command.Service
	guidance   *guidance.Service
}

// Open returns the workspace's Repo. It touches no file.
func Open(ws *workspace.Workspace) *Repo {
	store, monitors := change.Open(ws), new(monitor.ByIntent)
	initializer := setup.New(store)
	s := services{store: store, jobs: jobs.New(store), intents: intents.New(store, initializer)}
	s.approvals = approval.New(store, s.intents)
	violations := violation.New(store, s.approvals)
	s.contracts = contracts.New(store, initializer, s.approvals)
	s.lessons = lessons.New(store, s.intents, s.approvals)
	s.completion = completion.New(store, s.intents, s.approvals, violations, s.contracts, s.lessons)
	s.enforcer = enforce.New(store, s.intents, s.approvals, violations, s.contracts, s.completion, monitors)
	s.files = files.New(store, s.enforcer)
	s.commands = command.New(store, s.intents, violations, s.enforcer)
	s.guidance = guidance.New(store, s.intents, s.approvals, s.contracts, s.completion, s.lessons, monitors)
	return &Repo{
		Workspace: ws, Ledger: store.Ledger, Index: store.Index, services: s,
		recorder: store, initializer: initializer, intentEditor: s.intents, approver: s.approvals, notifier: s.approvals,
		jobTracker: s.jobs, violationKeeper: violations, contractChecker: s.contracts, verifier: s.completion,
		commandJudge: s.commands, briefer: s.guidance, lessonReader: s.lessons, reporter: report.New(store, violations, checksOf), sweeper: s.enforcer,
	}
}

// checksOf is the [report.ChecksOf] of `remit audit --verify`, which CI runs, often with no sandbox.
func checksOf(ws *workspace.Workspace) (*completion.Service, func()) {
	r := Open(ws)
	r.contracts.AllowUnsandboxed()
	return r.completion, r.Close
}
