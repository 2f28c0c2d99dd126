package governance

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"remit/governance/internal/gate"
	ladder "remit/governance/internal/guidance/monitor"
	"remit/internal/fault"
	"remit/internal/source"
	"remit/internal/spec/intent"
	"remit/internal/workspace/state"
	"remit/trace"
)

// monitor is what a Repo remembers of recent calls, by intent. It is kept in
// memory, so that watching adds nothing to the cost of a write.
type monitor struct{ byIntent sync.Map }

func (m *monitor) of(id string) *ladder.Monitor {
	known, ok := m.byIntent.Load(id)
	if !ok {
		known, _ = m.byIntent.LoadOrStore(id, new(ladder.Monitor))
	}
	return known.(*ladder.Monitor)
}

// edited takes note of a change that has been made.
func (m *monitor) edited(c gate.Change) {
	for _, f := range c.Files {
		m.of(c.Intent).Edited(f.Path, f.Before.Bytes(), f.After.Bytes())
	}
}

func (r *Repo) guidance() state.Table[string] { return state.Of[string](r.StateDir, "guidance") }

// Guide sends a person's advice to the agent under an intent, with its next result.
func (w *Work) Guide(ctx context.Context, advice string) error {
	if err := PersonOnly("send advice"); err != nil {
		return err
	}
	r := w.Repo
	if _, _, err := r.OpenIntent(w.Intent); err != nil {
		return err
	}
	if advice = strings.TrimSpace(advice); advice == "" || len(advice) > 4000 {
		return fault.New(fault.Validation, "advice takes 1 to 4,000 bytes").Then("Say briefly what the agent should do.")
	}
	advice = r.Person(ctx) + " advises: " + advice
	err := r.guidance().Update(w.Intent, func(waiting *string, _ bool) error {
		*waiting = strings.TrimSpace(*waiting + "\n" + advice)
		return nil
	})
	return cmp.Or(err, r.advance(w.Intent, func(pr *progress) {
		pr.Stuck = ""
		pr.log(advice)
	}))
}

// Advise takes note of a finished call, given by its arguments. It returns a
// person's advice if some waits, advice for an agent that seems stuck, or "".
func (w *Work) Advise(ctx context.Context, arguments []byte, failure error) string {
	if advice, found, _ := w.Repo.guidance().Get(w.Intent); found && w.Repo.guidance().Delete(w.Intent) == nil {
		w.Repo.monitor.byIntent.Delete(w.Intent)
		return advice
	}
	call := ladder.Call{Tool: w.Tool, Arguments: string(arguments)}
	if failure != nil {
		refusal := fault.From(failure)
		// Waiting for a person is not being stuck, and a closed intent is already stopped.
		if refusal.Code == fault.ApprovalRequired || refusal.Code == fault.IntentRequired {
			return ""
		}
		call.Failure = refusal.Message
		call.OutOfScope = slices.Contains([]fault.Code{fault.ScopeViolation, fault.ProtectedPath, fault.OutsideWorkspace}, refusal.Code)
		call.Paths, _ = refusal.Details["paths"].([]string)
	}
	if w.Intent == "" {
		return ""
	}
	sign := w.Repo.monitor.of(w.Intent).Observe(call)
	if sign == nil {
		return ""
	}
	_, in, err := w.Repo.OpenIntent(w.Intent)
	if err != nil {
		return ""
	}
	advice := fmt.Sprintf("%s Step %d of %d: %s", sign.Cause, sign.Rung, ladder.Stop, w.advice(ctx, in, sign, call.Failure))
	if sign.Again {
		return advice
	}
	if err := w.noteStuck(ctx, sign); err != nil {
		slog.Warn("a sign of being stuck could not be recorded", "error", err)
	}
	return advice
}

func (w *Work) advice(ctx context.Context, in *intent.Intent, sign *ladder.Sign, failure string) string {
	switch sign.Rung {
	case ladder.Retry:
		if failure == "" {
			return "neither version settled it. Read the error again, and fix its cause before you retry."
		}
		return "read the error, and fix its cause before you retry: " + clip(failure, 400)
	case ladder.Study:
		return "study the related code and rules first." + w.related(ctx, in, sign.Paths)
	case ladder.Rethink:
		return "change your approach. Say what you assumed, test that assumption by itself, and try a different design."
	case ladder.Split:
		return "the work may be too large for one intent. Split it: propose_intent for the part that is in the way, and finish that first."
	case ladder.Escalate:
		return "ask a person, with ask_user: say what you tried and what happened."
	}
	// Even this is only advice: a refusal must leave the tree, and so the intent's status, as it was.
	return fmt.Sprintf("stop, and tell the person where things stand. `remit intent revert %s` undoes this intent's changes and nobody else's.", in.ID)
}

// related lists what an agent should read: where the last checks failed, the
// files that those at issue import or are imported by, and the rules and lessons.
func (w *Work) related(ctx context.Context, in *intent.Intent, paths []string) string {
	r := w.Repo
	files := slices.Clone(paths)
	if pr, _ := r.progress(in.ID); pr.Last != nil { // advice makes do with what can be read
		for _, c := range pr.Last.Failed() {
			for _, f := range c.Failures {
				files = append(files, f.File)
			}
		}
	}
	touched, _, _ := r.past(ctx, in.ID)
	for _, t := range touched[:min(len(touched), 3)] {
		files = append(files, t.Path)
	}
	if graph, err := r.Oracle().Graph(ctx); err == nil {
		focus := slices.Clone(files)
		for edge := range graph.Edges() {
			if slices.Contains(focus, edge.From) && graph.File(edge.To) != nil {
				files = append(files, edge.To)
			} else if slices.ContainsFunc(focus, func(file string) bool { return source.Node(file) == edge.To }) {
				files = append(files, edge.From)
			}
		}
	}
	rules, _ := r.rulesFor(ctx, in.Scope())
	lessons, _ := r.lessonsFor(in.Scope())
	var out strings.Builder
	for _, list := range []struct {
		title string
		items []string
	}{{"Code", trimAll(files)}, {"Scope", in.Scope()}, {"Rules", slices.Concat(in.Constraints, rules)}, {"Lessons", lessons}} {
		if len(list.items) > 0 {
			fmt.Fprintf(&out, "\n%s: %s", list.title, clip(strings.Join(list.items, "; "), 500))
		}
	}
	return out.String()
}

func (w *Work) noteStuck(ctx context.Context, sign *ladder.Sign) error {
	err := w.Repo.advance(w.Intent, func(pr *progress) {
		if pr.log(sign.Cause); sign.Rung >= ladder.Rethink {
			pr.Stuck = sign.Cause
		}
	})
	if err == nil {
		_, err = w.Repo.Note(ctx, Note{Cause: w.Cause, Event: trace.Intent, Action: "stuck", Payload: Payload{"step": sign.Rung, "message": sign.Cause}})
	}
	return err
}
