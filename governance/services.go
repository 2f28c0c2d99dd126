package governance

import (
	"context"
	"time"

	"remit/internal/command/transact"
	"remit/internal/notify"
	"remit/internal/oracle"
	"remit/internal/oracle/discover"
	"remit/internal/proof/receipt"
	"remit/internal/provenance/audit"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/spec/lesson"
	"remit/trace"
)

// These interfaces list what a door may ask of a [Repo], by the part that does
// the work. Each method is documented there. Whatever is not listed, such as
// taking the lock or committing a change, is out of a door's reach.

// recorder is served by package change.
type recorder interface {
	Policy() (*Policy, error)
	IntentOrDefault(id string) string
	Site(p *Policy) transact.Site
	Note(ctx context.Context, n Note) (id string, err error)
	Refuse(ctx context.Context, cause Cause, err error) error
	Revert(ctx context.Context, cause Cause, dryRun bool) ([]FileChange, error)
	RevertWith(ctx context.Context, cause Cause, o RevertOptions) (Reverted, error)
	Changed(id string) (Changed, error)
	IntentMap(ctx context.Context) ([]byte, error)
	Recover(ctx context.Context) error
	ArchiveLedger(ctx context.Context, before time.Time) (trace.Archive, error)
	ServeOneCall()
	Close()
}

// initializer is served by package setup.
type initializer interface {
	Init() (made []string, err error)
	InitSmall(intentsFolder bool) (made []string, err error)
	CheckNotHidden(ctx context.Context) error
	SaveSchemas() (written []string, err error)
	HasSetting(key string) (bool, error)
	AddSetting(key, value, comment string) error
	AddChecks(checks []config.NamedCheck) error
	Try(ctx context.Context, choice discover.Choice, watch func(run string) (done func(Trial))) ([]Trial, error)
	Committers(ctx context.Context) int
}

// intentEditor is served by package intents.
type intentEditor interface {
	ListIntents() (Listing, error)
	AddIntent(ctx context.Context, cause Cause, in intent.Intent) (*intent.Intent, error)
	SetStatus(ctx context.Context, cause Cause, status intent.Status) error
	SetScope(ctx context.Context, cause Cause, by string, from, to []string) error
	Start(id string) (*Start, error)
}

// approver is served by package approval.
type approver interface {
	Require(ctx context.Context, want Request) (Grant, error)
	Settle(ctx context.Context, id string, d Decision) (Request, error)
	Ask(ctx context.Context, cause Cause, question string, options []string) (Request, error)
	Answer(ctx context.Context, id string, d Decision) (Request, error)
	Withdraw(ctx context.Context, id string) (Request, error)
	Revoke(ctx context.Context, id string) (Request, error)
	Request(id string) (Request, error)
	Requests() ([]Request, error)
	AwaitRequest(ctx context.Context, id string, wait time.Duration) (Request, error)
	Person(ctx context.Context) string
}

// notifier is served by package approval.
type notifier interface {
	Notify(n Notice)
	Message(p *Policy, n Notice) notify.Message
	Outbox() notify.Outbox
	SendNotices(ctx context.Context) error
	Dashboard() (best Dashboard)
}

// jobTracker is served by package jobs.
type jobTracker interface {
	Job(id string) (Job, bool, error)
	Jobs() ([]Job, error)
	CancelJob(id string) error
}

// violationKeeper is served by package violation.
type violationKeeper interface {
	Breaches() ([]Breach, error)
	BreachDiff(b Breach) string
	RestoreBreaches(ctx context.Context, paths []string, reason string) (*Restored, error)
	ResolveBreaches(ctx context.Context, paths []string, reason string) ([]Breach, error)
}

// contractChecker is served by package contracts.
type contractChecker interface {
	Oracle() *oracle.Oracle
	Contracts(ctx context.Context) (rules *oracle.Rules, proposed bool, err error)
	CheckContracts(ctx context.Context, c ContractCheck) (*oracle.Result, error)
	RulesOf(ctx context.Context, rules *oracle.Rules, scope intent.Scope) ([]string, error)
	Profile(ctx context.Context) ([]byte, error)
	Discover(ctx context.Context) (*Discovery, error)
	SaveDiscovery(d *Discovery) error
	SaveProfile(d *Discovery) error
	SaveVerify(d *Discovery) error
}

// verifier is served by package completion.
type verifier interface {
	Phase(in *intent.Intent) (*Phase, error)
	AssumePhase(id, phase string) error
	Examine(ctx context.Context, id, root, revision, commit string) (*Examination, error)
	Health(id string) (Health, error)
	Receipt(ctx context.Context, id string) (*receipt.Receipt, error)
	Proof(ctx context.Context, id string) (*Proof, error)
	Review(ctx context.Context, id string) (*Review, error)
	CurrentSpec() (string, error)
}

// commandJudge is served by package command.
type commandJudge interface {
	Enforcement(ctx context.Context) (how transact.Enforcement, why string, err error)
	ExplainCommand(cmd Command) (*Judgement, error)
	AfterCommand(ctx context.Context, key string) (*Execution, error)
	WatchCommand(ctx context.Context, w Watch) (*Watched, error)
	EndWatch(key string) error
}

// briefer is served by package guidance.
type briefer interface {
	Brief(ctx context.Context, id string) (string, error)
}

// lessonReader is served by package lessons.
type lessonReader interface {
	Lessons() (here, user []lesson.Lesson, err error)
}

// reporter is served by package report.
type reporter interface {
	Status(ctx context.Context) (*Status, error)
	Blame(ctx context.Context, given string, first, last int) (*Blame, error)
	Audit(ctx context.Context, o audit.Options) (*audit.Report, error)
	StageRecords(ctx context.Context) error
	NeedGit() error
}

// sweeper is served by package enforce.
type sweeper interface {
	SweepWrites()
}
