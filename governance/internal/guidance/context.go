package guidance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/governance/internal/completion"
	"remit/governance/internal/gate"
	"remit/governance/internal/guidance/briefing"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
	"remit/internal/text/words"
	"remit/trace"
)

// The budgets of a briefing's sections, in tokens.
const (
	rulesBudget   = 500
	projectBudget = 2000
	intentBudget  = 3000
	phaseBudget   = 2000
	failureBudget = 1500
)

// maxContextBytes is small enough for a result to carry the context twice, as text and
// as structured content. It is reached only when most sections are full.
const maxContextBytes = 17_000

// Briefing is what an agent needs to know to work under an intent, or to take
// it over from another.
type Briefing struct {
	Phase   *gate.Phase    `json:"phase,omitempty"`
	Recent  []trace.Touch  `json:"recent_changes"`
	Context string         `json:"context" jsonschema:"Rules, lessons, what was done and tried, what is left, and the last failure."`
	Cut     []briefing.Cut `json:"cut,omitempty" jsonschema:"What did not fit the context's budget."`
}

// Brief returns the <intent_context> block of an open intent, for an agent's prompt.
func (s *Service) Brief(ctx context.Context, id string) (string, error) {
	p, in, err := s.store.OpenIntent(id)
	if err != nil {
		return "", err
	}
	b, err := s.briefing(ctx, p, in)
	return (&Selection{Intent: in, Briefing: b}).Text(), err
}

func (s *Service) briefing(ctx context.Context, p *gate.Policy, in *intent.Intent) (b Briefing, err error) {
	if b.Phase, err = s.completion.Phase(in); err != nil {
		return b, err
	}
	pr, err := s.completion.Progress(in.ID)
	if err != nil {
		return b, err
	}
	touched, refused, err := s.history(ctx, in.ID)
	if err != nil {
		return b, err
	}
	b.Recent = append([]trace.Touch{}, touched[:min(len(touched), 10)]...)

	// Unreadable contracts or lessons are reported in the briefing, since the agent can
	// still work.
	rules, err := s.contracts.RulesFor(ctx, in.Scope())
	if err != nil {
		rules = []string{"The contracts cannot be read: " + err.Error()}
	}
	lessons, err := s.lessons.For(in.Scope())
	if err != nil {
		lessons = append(lessons, "Some lessons cannot be read: "+err.Error())
	}
	whole := "remit://intents/" + in.ID
	var criteria, done []string
	for _, c := range in.Criteria {
		switch c.Run {
		case "":
			criteria = append(criteria, c.Text+" (a person judges this)")
		case c.Text:
			criteria = append(criteria, "This command passes: "+c.Run)
		default:
			criteria = append(criteria, fmt.Sprintf("%s (checked by: %s)", c.Text, c.Run))
		}
	}
	for _, t := range touched {
		if t.Hash == "" {
			t.Path += " (deleted)"
		}
		done = append(done, t.Path)
	}
	b.Context, b.Cut = briefing.Render(maxContextBytes, []briefing.Section{
		{Tag: "intent", Budget: intentBudget, Groups: []briefing.Group{
			{Tag: "owned_scope", Item: "path", Items: in.Scope(), More: whole},
			{Tag: "constraints", Item: "constraint", Items: in.Constraints, More: whole},
			{Tag: "acceptance_criteria", Item: "criterion", Items: criteria, More: whole},
			{Tag: "description", Item: "text", Items: nonEmpty(in.Description), More: whole},
			{Tag: "left", Item: "step", Items: remainingSteps(b.Phase, pr)},
			{Tag: "recent_changes", Item: "file", Items: done, More: "remit://intent-map"},
			{Tag: "tried", Item: "attempt", Items: slices.Concat(pr.History, refused), More: "remit://trace"},
		}},
		{Tag: "rules", Budget: rulesBudget, Groups: []briefing.Group{
			{Tag: "always", Item: "rule", Items: []string{
				"Write only inside owned_scope; request_scope_expansion asks for more.",
				"Only complete_intent makes the work done. Weakening a test, a check or a linter sends it to a person.",
			}},
			{Tag: "contracts", Item: "rule", Items: rules, More: "remit://contracts"},
		}},
		{Tag: "phase", Budget: phaseBudget, Groups: phaseGroups(b.Phase, in)},
		{Tag: "last_failure", Budget: failureBudget, Groups: []briefing.Group{
			{Tag: "checks", Item: "check", Items: failures(pr), More: "tdflow_verify runs them again"},
		}},
		{Tag: "project", Budget: projectBudget, Groups: []briefing.Group{
			{Tag: "verify", Item: "command", Items: verifyCommands(p)},
			{Tag: "lessons", Item: "lesson", Items: lessons, More: "remit://lessons"},
		}},
	})
	return b, nil
}

// history returns the files that an intent has changed, newest first, and its last refusal.
func (s *Service) history(ctx context.Context, id string) (touched []trace.Touch, refused []string, err error) {
	limited, cancel := context.WithTimeout(ctx, trace.IndexPatience)
	defer cancel()
	var denied *trace.Record
	if touched, err = s.store.Index.Recent(limited, id, 500); err == nil {
		denied, err = s.store.Index.Latest(limited, id, trace.Denied, "refused")
	}
	if err != nil && limited.Err() != nil { // the index is being rebuilt, and goes on in the background
		s.store.TouchMap()
		return nil, []string{"The history is still being indexed; select the intent again to see it."}, nil
	}
	if denied != nil {
		refused = []string{denied.Timestamp.UTC().Format(completion.LogTime) + "refused: " + denied.Detail("message")}
	}
	return touched, refused, err
}

func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func verifyCommands(p *gate.Policy) (lines []string) {
	for _, c := range p.Config.Verify.All() {
		line := c.Kind + ": " + c.Run
		if len(c.Paths) > 0 {
			line += " (for changes in " + strings.Join(c.Paths, ", ") + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

func failures(pr completion.Progress) (lines []string) {
	if pr.Last != nil {
		for _, c := range pr.Last.Failed() {
			lines = append(lines, c.String())
		}
	}
	return lines
}

// remainingSteps lists the steps that remain.
func remainingSteps(ph *gate.Phase, pr completion.Progress) (steps []string) {
	if pr.Stuck != "" {
		steps = append(steps, "The last agent was stuck. "+pr.Stuck)
	}
	if n := len(failures(pr)); n > 0 {
		steps = append(steps, fmt.Sprintf("Fix the %s under last_failure.", words.Count(n, "check")))
	}
	if ph != nil && ph.Name != workflow.Done {
		steps = append(steps, "End each of these phases with tdflow_verify: "+strings.Join(ph.Phases[slices.Index(ph.Phases, ph.Name):], ", ")+".")
	}
	if pr.Awaiting {
		return append(steps, "The checks passed, and a person has been asked to sign off. Call complete_intent for their answer.")
	}
	return append(steps, "Finish the work, then call complete_intent.")
}

func phaseGroups(ph *gate.Phase, in *intent.Intent) []briefing.Group {
	if ph == nil {
		return nil
	}
	ends := slices.Clone(ph.Rules.Run)
	for _, check := range ph.Rules.Checks {
		ends = append(ends, string(check))
	}
	for _, heading := range ph.Rules.Sections {
		ends = append(ends, fmt.Sprintf("a section %q in the document", heading))
	}
	facts := []string{fmt.Sprintf("%s, of %s (%s)", ph.Name, ph.Workflow, strings.Join(ph.Phases, ", ")), "You may write: " + ph.Writes}
	if ph.Rules.Tools != nil {
		facts = append(facts, "Of the tools that change things, you may call: "+cmp.Or(strings.Join(ph.Rules.Tools, ", "), "none"))
	}
	if ph.Document != "" {
		facts = append(facts, "The document is "+ph.Document)
		if !in.Scope().Owns(ph.Document) {
			facts = append(facts, "The scope does not include the document: call request_scope_expansion for it.")
		}
	}
	return []briefing.Group{
		{Tag: "current", Item: "fact", Items: facts},
		{Tag: "guide", Item: "text", Items: nonEmpty(ph.Guide), More: workflow.Dir},
		{Tag: "ends_with", Item: "check", Items: ends, More: workflow.Dir},
	}
}
