package command

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"

	"remit/governance/internal/gate"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/workspace/state"
)

// heldRun is a command that has run, and whose changes wait for an approval or a wider
// scope. When the call is repeated they go through the gate again, with no second run.
type heldRun struct {
	transact.Held
	Key     string       `json:"key"`
	Consent gate.Consent `json:"consent"` // what was approved before the command ran
	// OutOfScope is set if the changes were refused under Scope.
	OutOfScope bool     `json:"out_of_scope,omitempty"`
	Scope      []string `json:"scope,omitempty"`
}

func (x *run) heldRuns() state.Table[heldRun] { return state.Of[heldRun](x.s.store.StateDir, "held") }

func (x *run) heldKey() string { return x.Intent + "\x00" + x.Tool + "\x00" + x.call.Key }

func (x *run) scope() []string {
	if in := x.policy.Intents.Find(x.Intent); in != nil {
		return in.Scope()
	}
	return nil
}

// holdIfCurable keeps a transaction if a person can lift the refusal of it.
func (x *run) holdIfCurable(tx *transact.Tx, refusal error) {
	if outOfScope := fault.Is(refusal, fault.ScopeViolation); outOfScope || fault.Is(refusal, fault.ApprovalRequired) {
		x.hold(tx.Hold, outOfScope)
	}
}

func (x *run) hold(setAside func() (transact.Held, error), outOfScope bool) {
	if input, ok := x.Stdin.(*watchedInput); ok && input.read.Load() {
		return // the repeated call may be given other input
	}
	held, err := setAside()
	if err == nil {
		all, _ := x.heldRuns().All()
		for _, other := range all {
			if other.Gone() {
				_ = x.heldRuns().Delete(other.Key)
			}
		}
		err = x.heldRuns().Put(x.heldKey(), heldRun{held, x.heldKey(), x.call.Consent, outOfScope, x.scope()})
	}
	if err != nil {
		slog.Warn("a command's changes could not be kept, so it will run again", "error", err)
	}
}

// watchedInput notes whether a command was given any input.
type watchedInput struct {
	io.Reader
	read atomic.Bool
}

func (w *watchedInput) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.read.Store(true)
	}
	return n, err
}

// errRunAgain says that there is nothing to resume.
var errRunAgain = errors.New("the command must run again")

// resume lands what an earlier call of the same command left held, if that is still fresh.
func (x *run) resume(ctx context.Context, site transact.Site) error {
	held, found, _ := x.heldRuns().Get(x.heldKey()) // without it, the command runs again
	if !found || x.heldRuns().Delete(held.Key) != nil {
		return errRunAgain
	}
	sameRefusal := held.OutOfScope && !x.KeepInScope && slices.Equal(held.Scope, x.scope())
	if sameRefusal || site.Mode == transact.Off || x.policy.Decide(x.analysis).Action == shell.Forbid {
		site.Discard(held.Held)
		return errRunAgain
	}
	tx := site.Resume(ctx, held.Held)
	if tx == nil {
		return errRunAgain
	}
	defer x.s.store.Go(tx.Close)
	var err error
	if held.Settings == nil {
		x.call.Consent = held.Consent
		x.ran(tx.Result, transact.Sandboxed)
		err = x.land(ctx, tx)
	} else if err = x.landSettings(ctx, tx); fault.Is(err, fault.ApprovalRequired) {
		return errRunAgain // the rest has landed, so this call is a new run
	} else if err == nil {
		x.ran(tx.Result, transact.Sandboxed)
	}
	if err == nil {
		x.result.Warnings = append(x.result.Warnings, "The command did not run again: these are the changes and the output of its last run.")
		if x.Stdout != nil {
			_, _ = io.WriteString(x.Stdout, tx.Output)
		}
	}
	return err
}
