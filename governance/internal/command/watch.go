package command

import (
	"context"
	"slices"

	"remit/governance/internal/files"
	"remit/governance/internal/gate"
	"remit/internal/command/shell"
)

// BeforeUnknownTool keeps what [Service.AfterCommand] needs, for a tool of an agent's
// whose arguments do not say what it will change. There is nothing to judge yet.
func (s *Service) BeforeUnknownTool(ctx context.Context, caller files.Caller, key string) (err error) {
	x := &run{s: s, Caller: caller, Command: Command{Line: caller.Tool, Dir: s.store.Root}, analysis: &shell.Analysis{Risk: shell.Mutating}, unknownTool: true}
	if x.policy, err = s.store.Policy(); err != nil {
		return s.store.Refuse(ctx, caller.Cause, err)
	}
	if err := s.intents.StartIfOpen(ctx, x.policy, x.Cause); err != nil {
		return err
	}
	return x.keepBaseline(ctx, key)
}

// Watch is what a hook wants done about a command that has gone on running in an agent's own shell.
type Watch struct {
	Key string // of its baseline
	// Intent is the one that the agent works under now.
	Intent string
	// Idle says that the agent has been waiting for its person since the baseline. What has changed is then as likely
	// to be the person's, so it is only listed.
	Idle bool
}

// Watched is what a look at a command in the background has found.
type Watched struct {
	*Execution
	WhileIdle []string
}

// WatchCommand is like [Service.AfterCommand] for a command that may still be running: it leaves a new baseline under
// the key. It returns nil, nil if there was none.
func (s *Service) WatchCommand(ctx context.Context, w Watch) (*Watched, error) {
	x, before, err := s.resumeRun(ctx, w.Key)
	if x == nil || before.Snapshot == nil {
		return nil, err
	}
	// The new baseline comes first, so that no change falls between the two.
	next := *x
	next.Intent = w.Intent
	if p, err := s.store.Policy(); err == nil {
		next.policy = p
	}
	after, err := next.baseline(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.baselines().Put(w.Key, after); err != nil {
		return nil, err
	}
	found := &Watched{Execution: x.result}
	// Under an intent that has ended, each of a person's edits would be a standing violation.
	if _, closed := next.policy.Open(x.Intent); !w.Idle && closed == nil {
		return found, x.withClientGrant(ctx, before, func() error { return x.reconcileMeanwhile(ctx, before, false) })
	}
	o, err := x.changedSince(ctx, before)
	if err == nil {
		o.Files, err = s.store.WithoutOthers(withoutPreferences(o.Files), before.Ledger, before.Time)
	}
	found.WhileIdle = slices.DeleteFunc(gate.Paths(fileChanges(o.Files)), x.policy.Protected)
	return found, err
}

// EndWatch forgets a baseline.
func (s *Service) EndWatch(key string) error { return s.baselines().Delete(key) }
