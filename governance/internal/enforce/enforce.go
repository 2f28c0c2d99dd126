package enforce

import (
	"context"
	"errors"
	"slices"
	"strings"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/governance/internal/violation"
	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/spec/workflow"
	"remit/internal/text/words"
	"remit/internal/workspace"
	"remit/internal/workspace/state"
)

// Call is one call of a tool, a hook or a task, across all the times that the
// gate judges it. It says how a person is asked, and keeps their answers.
type Call struct {
	gate.Consent

	// Key identifies the call in a request for approval, where repeating it may
	// not give the same bytes, as with a command. Without one the change's
	// contents do, and its title is the tool and the paths.
	Key, Title string
	Intro      string // shown above the diff
	// Class starts what "always, for this intent" covers. Without one, that is not offered.
	Class string

	// InClient leaves the asking to the agent's client, which runs the tool only
	// if the person agrees. ForClient then gathers the reasons to show them.
	InClient  bool
	ForClient []string

	removes []string // the paths that a command which has yet to run says it deletes
}

// ChangeClass is the [Call.Class] of a change to files.
const ChangeClass = "change: "

// KeyFor returns what identifies the call, given the files that it changes.
func (call *Call) KeyFor(files []gate.File) string {
	if call.Key != "" {
		return call.Key
	}
	var key strings.Builder
	for _, f := range files {
		key.WriteString("\x00" + f.Path + "\x00" + f.Before.Hash() + "\x00" + violation.Fingerprint(f.After, true))
	}
	return key.String()
}

// carryOut is the one place where the gate's verdicts take effect. It records a
// refusal, and puts a question to a person. Once they have approved, it has the
// call judged again, since there may be more to ask.
func (s *Service) carryOut(ctx context.Context, cause gate.Cause, call *Call, shown func() (*gate.Policy, []gate.File), judge func() error) error {
	for {
		err := judge()
		question, asks := errors.AsType[*gate.Question](err)
		switch {
		case err == nil:
			return nil
		case !asks:
			return s.store.Refuse(ctx, cause, err)
		case call.InClient:
			call.Accept(question, question.Reasons())
			call.ForClient = append(call.ForClient, question.Reasons()...)
		default:
			p, files := shown()
			if err := s.askPerson(ctx, cause, call, question, p, files); err != nil {
				return err
			}
		}
	}
}

// askPerson returns APPROVAL_REQUIRED until a person has answered a question.
//
// Some reasons show only once a command has run. The request for them repeats
// the earlier ones under the same key, so that one approval serves the whole of
// the repeated call.
func (s *Service) askPerson(ctx context.Context, cause gate.Cause, call *Call, question *gate.Question, p *gate.Policy, files []gate.File) error {
	want := approval.Request{Cause: cause, Title: call.Title, Key: call.KeyFor(files), Detail: change.Diff(p, files), Reasons: slices.Concat(call.Reasons, question.Reasons())}
	if len(files) == 0 {
		want.Detail = s.describeRemoval(call.removes)
	}
	if call.Intro != "" {
		want.IntroLines = strings.Count(strings.TrimSpace(call.Intro), "\n") + 1
		want.Detail = strings.TrimSpace(call.Intro + "\n\n" + want.Detail)
	}
	if call.Title == "" {
		want.Title = cause.Tool + " " + words.List(gate.Paths(files))
	}
	if call.Class != "" {
		want.Class = call.Class + strings.Join(want.Reasons, "; ")
	}
	grant, err := s.approvals.Require(ctx, want)
	if err != nil {
		return err
	}
	approved, err := s.approvals.Request(grant.ID)
	if err != nil {
		return err
	}
	call.Grants = append(call.Grants, grant)
	call.Accept(question, approved.Reasons)
	return nil
}

// ClientGrant returns the approval that a person gave in their client, which
// shows in the tool's having run after the client was told to ask.
func (s *Service) ClientGrant(ctx context.Context, title string) gate.Grant {
	return gate.Grant{ID: state.NewID("apr"), Title: title, By: s.approvals.Person(ctx), Via: "client"}
}

// LoadGate gathers what the gate needs in order to judge a change under an intent.
func (s *Service) LoadGate(p *gate.Policy, id string) (g gate.Gate, err error) {
	if !s.store.Governed() {
		return g, p.IntentRequired("remit is not set up in this repository.")
	}
	g.Policy = p
	if g.Halts, err = s.violations.Halts(); err != nil {
		return g, err
	}
	if g.Spent, err = s.spending(p, id, nil); err != nil {
		return g, err
	}
	g.Phase, err = s.completion.Phase(p.Intents.Find(id))
	return g, err
}

// Preview judges a plan, asks a person where the gate wants one, and returns
// warnings about what observe mode let pass.
func (s *Service) Preview(ctx context.Context, p *gate.Policy, plan gate.Plan, call *Call) (warnings []string, err error) {
	call.removes = plan.Announced
	err = s.carryOut(ctx, plan.Cause, call, func() (*gate.Policy, []gate.File) { return p, nil }, func() error {
		waived, err := s.preview(p, plan, call.Consent)
		warnings = Waived(waived)
		return err
	})
	return warnings, err
}

// TryPlan returns the gate's own answer to a plan. It records nothing, and asks nobody.
func (s *Service) TryPlan(p *gate.Policy, plan gate.Plan, consent gate.Consent) error {
	_, err := s.preview(p, plan, consent)
	return err
}

func (s *Service) preview(p *gate.Policy, plan gate.Plan, consent gate.Consent) ([]*fault.Error, error) {
	if !plan.MayChange() {
		return gate.Gate{Policy: p}.Preview(plan, consent)
	}
	g, err := s.LoadGate(p, plan.Intent)
	if err != nil {
		return nil, err
	}
	deleted := map[string]*workspace.Content{}
	for _, t := range slices.Concat(plan.Targets, slices.Concat(plan.Emptied...)) {
		if t.Deleted && len(plan.Announced) == 0 {
			deleted[t.Path], _ = s.store.Read(t.Path) // one that cannot be read is no scratch file
		}
	}
	g.Scratch = s.store.ScratchFiles(plan.Intent, deleted)
	return g.Preview(plan, consent)
}

// Admit judges a change that something else will make, and asks a person where
// the gate wants one. It returns nil if the change may go ahead.
func (s *Service) Admit(ctx context.Context, c gate.Change, call *Call) error {
	var p *gate.Policy
	return s.carryOut(ctx, c.Cause, call, func() (*gate.Policy, []gate.File) { return p, shownOf(p, c) }, func() (err error) {
		if p, err = s.store.Policy(); err == nil {
			_, err = s.Try(p, c, call.Consent)
		}
		return err
	})
}

// Try returns the gate's own answer to a change. It records nothing, and asks nobody.
func (s *Service) Try(p *gate.Policy, c gate.Change, consent gate.Consent) (*gate.Permit, error) {
	g, err := s.LoadGate(p, c.Intent)
	if err != nil {
		return nil, err
	}
	return s.withHistory(g, c).Admit(c, consent)
}

// withHistory adds to the gate what the ledger knows of a change's files.
func (s *Service) withHistory(g gate.Gate, c gate.Change) gate.Gate {
	g.Scratch = s.store.ScratchFiles(c.Intent, gate.Deleted(c.Files))
	g.Settled = s.store.Recorded(c.Unseen)
	return g
}

// AcceptAll extends a consent to all that the gate would ask about a change. It
// is only for what the first release approved, since that kept no reasons.
func (s *Service) AcceptAll(p *gate.Policy, c gate.Change, consent *gate.Consent) {
	g := gate.Gate{Policy: p}
	for _, f := range c.Files { // one at a time, so that a refusal of one file hides no question about another
		one := c
		one.Files, one.Effects = []gate.File{f}, gate.Effects{}
		_, err := g.Admit(one, *consent)
		if question, asks := errors.AsType[*gate.Question](err); asks {
			consent.Accept(question, question.Reasons())
		}
	}
}

// shownOf returns the files that a person is shown when asked about a change.
func shownOf(p *gate.Policy, c gate.Change) []gate.File {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(c.Overwritten, p.RulesIn(c.Effects), c.Files, c.Unseen, c.GitSettings, c.DroppedStashes), func(f gate.File) bool {
		again := seen[f.Path]
		seen[f.Path] = true
		return again
	})
}

// CheckTool refuses a tool that the phase of an intent does not allow.
func (s *Service) CheckTool(id, tool string) error {
	if !workflow.Restrictable(tool) {
		return nil
	}
	p, err := s.store.ParsedPolicy()
	if err != nil {
		return nil // judging the change itself reports this
	}
	in, closed := p.Open(id)
	if closed != nil || p.Config.Mode == config.Observe {
		return nil
	}
	phase, err := s.completion.Phase(in)
	if err != nil {
		return err
	}
	return gate.Gate{Policy: p, Phase: phase}.CheckTool(tool)
}
