package guidance

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/completion"
	"remit/governance/internal/gate"
	"remit/governance/internal/guidance/monitor"
	"remit/internal/fault"
	"remit/internal/source"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
	"remit/trace"
)

// Guide sends a person's advice to the agent under an intent, with its next result.
func (s *Service) Guide(ctx context.Context, cause gate.Cause, by, advice string) error {
	if err := approval.PersonOnly("send advice"); err != nil {
		return err
	}
	if _, _, err := s.store.OpenIntent(cause.Intent); err != nil {
		return err
	}
	advice = strings.TrimSpace(advice)
	if advice == "" || len(advice) > 4000 {
		return fault.New(fault.Validation, "advice takes 1 to 4,000 bytes").Then("Say briefly what the agent should do.")
	}
	note := change.Note{Cause: cause, Event: trace.Intent, Action: "advised", Payload: gate.Payload{"by": by, "response": advice}}
	if _, err := s.store.Note(ctx, note); err != nil {
		return err
	}
	advice = by + " advises: " + advice
	return cmp.Or(s.approvals.Tell(cause.Intent, advice), s.completion.Advance(cause.Intent, func(pr *completion.Progress) {
		pr.Stuck = ""
		pr.Log(advice)
	}))
}

// ResumeMonitor continues an intent's monitor from where the last hook left it. Call save once the call has been advised on.
func (s *Service) ResumeMonitor(id string) (save func()) {
	if id == "" {
		return func() {}
	}
	path := filepath.Join(s.store.StateDir, "monitors", fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(id))))
	s.monitors.Of(id).Load(path)
	return func() { _ = s.monitors.Of(id).Save(path) } // the monitor only advises, so no call fails for it
}

// Advise tells the monitor about a finished call. It returns a person's advice if any
// is waiting, or else advice for an agent that seems stuck, or "".
func (s *Service) Advise(ctx context.Context, cause gate.Cause, arguments []byte, failure error) string {
	if pending := s.approvals.TakeTold(cause.Intent); pending != "" {
		s.monitors.Forget(cause.Intent)
		return pending
	}
	call := monitor.Call{Tool: cause.Tool, Arguments: string(arguments)}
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
	if cause.Intent == "" {
		return ""
	}
	sign := s.monitors.Of(cause.Intent).Observe(call)
	if sign == nil {
		return ""
	}
	_, in, err := s.store.OpenIntent(cause.Intent)
	if err != nil {
		return ""
	}
	advice := fmt.Sprintf("%s Step %d of %d: %s", sign.Cause, sign.Level, monitor.Stop, s.advice(ctx, in, sign, call.Failure))
	if sign.Again {
		return advice
	}
	if err := s.noteStuck(ctx, cause, sign); err != nil {
		slog.Warn("a sign of being stuck could not be recorded", "error", err)
	}
	return advice
}

func (s *Service) advice(ctx context.Context, in *intent.Intent, sign *monitor.Sign, failure string) string {
	switch sign.Level {
	case monitor.Retry:
		if failure == "" {
			return "neither version settled it. Read the error again, and fix its cause before you retry."
		}
		return "read the error, and fix its cause before you retry: " + words.Line(failure, 400)
	case monitor.Study:
		return "study the related code and rules first." + s.related(ctx, in, sign.Paths)
	case monitor.Rethink:
		return "change your approach. Say what you assumed, test that assumption by itself, and try a different design."
	case monitor.Split:
		return "the work may be too large for one intent. Split it: propose_intent for the part that is in the way, and finish that first."
	case monitor.Escalate:
		return "ask a person, with ask_user: say what you tried and what happened."
	}
	// The last level is still only advice. It can follow a refusal, which must change no
	// file, so the intent's status in the intents file stays as it is.
	return fmt.Sprintf("stop, and tell the person where things stand. `remit intent revert %s` undoes this intent's changes and nobody else's.", in.ID)
}

// related lists what an agent should read: where the last checks failed, the
// files that those at issue import or are imported by, and the rules and lessons.
func (s *Service) related(ctx context.Context, in *intent.Intent, paths []string) string {
	files := slices.Clone(paths)
	if pr, _ := s.completion.Progress(in.ID); pr.Last != nil { // what cannot be read is left out
		for _, c := range pr.Last.Failed() {
			for _, f := range c.Failures {
				files = append(files, f.File)
			}
		}
	}
	touched, _, _ := s.history(ctx, in.ID)
	for _, t := range touched[:min(len(touched), 3)] {
		files = append(files, t.Path)
	}
	if graph, err := s.contracts.Oracle().Graph(ctx); err == nil {
		focus := slices.Clone(files)
		for edge := range graph.Edges() {
			if slices.Contains(focus, edge.From) && graph.File(edge.To) != nil {
				files = append(files, edge.To)
			} else if slices.ContainsFunc(focus, func(file string) bool { return source.Node(file) == edge.To }) {
				files = append(files, edge.From)
			}
		}
	}
	rules, _ := s.contracts.RulesFor(ctx, in.Scope())
	lessons, _ := s.lessons.For(in.Scope())
	var out strings.Builder
	for _, list := range []struct {
		title string
		items []string
	}{{"Code", words.Distinct(files)}, {"Scope", in.Scope()}, {"Rules", slices.Concat(in.Constraints, rules)}, {"Lessons", lessons}} {
		if len(list.items) > 0 {
			fmt.Fprintf(&out, "\n%s: %s", list.title, words.Line(strings.Join(list.items, "; "), 500))
		}
	}
	return out.String()
}

func (s *Service) noteStuck(ctx context.Context, cause gate.Cause, sign *monitor.Sign) error {
	err := s.completion.Advance(cause.Intent, func(pr *completion.Progress) {
		pr.Log(sign.Cause)
		if sign.Level >= monitor.Rethink {
			pr.Stuck = sign.Cause
		}
	})
	if err == nil {
		_, err = s.store.Note(ctx, change.Note{
			Cause: cause, Event: trace.Intent, Action: "stuck",
			Payload: gate.Payload{"step": sign.Level, "message": sign.Cause},
		})
	}
	return err
}
