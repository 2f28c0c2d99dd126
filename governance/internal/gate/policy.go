package gate

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
)

// PolicyFiles are the files that a [Policy] is made from.
var PolicyFiles = [...]string{config.File, intent.File, intent.IgnoreFile}

// Sources is what a policy is made from.
type Sources struct {
	Fixed  [len(PolicyFiles)][]byte `json:"policy"`            // the contents of the [PolicyFiles], in their order
	Folder intent.Files             `json:"intents,omitempty"` // those of the files in [intent.Dir]
}

// Equal reports whether two sources hold the same bytes.
func (s Sources) Equal(other Sources) bool {
	return slices.EqualFunc(s.Fixed[:], other.Fixed[:], bytes.Equal) && maps.EqualFunc(s.Folder, other.Folder, bytes.Equal)
}

// Policy is everything that people have declared, at one moment. It never changes.
type Policy struct {
	Config  *config.Config
	Intents *intent.Set
	Ignore  *intent.Ignore

	sources   Sources
	secrets   secrets
	linked    []string // see [Policy.WithLinks]
	worktrees []string // see [Policy.WithWorktrees]
}

// MainIntents returns the content of [intent.File].
func (s Sources) MainIntents() []byte { return s.Fixed[1] }

// ParsePolicy makes a policy from the contents of its files.
func ParsePolicy(sources Sources) (*Policy, error) { return ParsePolicyWith(sources, nil) }

// ParsePolicyWith is [ParsePolicy] for intents that have been read already, unless they are nil.
func ParsePolicyWith(sources Sources, intents *intent.Set) (p *Policy, err error) {
	p = &Policy{sources: sources, Intents: intents}
	if p.Config, err = config.Parse(sources.Fixed[0]); err != nil {
		return nil, err
	}
	if intents == nil {
		files := intent.Files{intent.File: sources.MainIntents()}
		maps.Copy(files, sources.Folder)
		if p.Intents, err = intent.ParseFiles(files); err != nil {
			return nil, err
		}
	}
	if p.Ignore, err = intent.ParseIgnore(sources.Fixed[2]); err != nil {
		return nil, err
	}
	p.secrets = newSecrets(p.Config.Secrets)
	return p, nil
}

// Sources returns what the policy was made from. To keep a policy, use [Policy.SourcesFor].
func (p *Policy) Sources() Sources { return p.sources }

// SourcesFor returns sources of a policy that judges work under one intent as this one does.
func (p *Policy) SourcesFor(id string) Sources {
	sources := p.sources
	if files := p.Intents.Excerpt(id); files != nil {
		sources.Fixed[1], sources.Folder = files[intent.File], maps.Clone(files)
		delete(sources.Folder, intent.File)
	}
	return sources
}

// Warnings lists what people wrote that remit does not act on.
func (p *Policy) Warnings() []string {
	warnings := append(append([]string{}, p.Intents.Warnings...), p.Ignore.Warnings...)
	if id := p.Config.DefaultIntent; id != "" && !slices.Contains(p.OpenIDs(), id) {
		warnings = append(warnings, fmt.Sprintf("%s: default_intent names %s, which is not an open intent", config.File, id))
	}
	return warnings
}

// Closed says why no work may be done under an intent, or "" if it is open.
func (p *Policy) Closed(in *intent.Intent) string {
	if why := in.Closed(); why != "" {
		return why
	}
	if p.Ignore.Bars(in.ID) {
		return "is listed in " + intent.IgnoreFile
	}
	for _, id := range in.DependsOn {
		switch other := p.Intents.Find(id); {
		case other == nil:
			return fmt.Sprintf("depends on %s, which is not declared", id)
		case other.Status != intent.Completed:
			return fmt.Sprintf("depends on %s, which is not completed", id)
		}
	}
	return ""
}

// OpenIDs lists the intents under which an agent may work.
func (p *Policy) OpenIDs() []string {
	ids := []string{}
	for _, in := range p.Intents.All() {
		if p.Closed(in) == "" {
			ids = append(ids, in.ID)
		}
	}
	return ids
}

// Open returns the intent with the id if it is open, and INTENT_REQUIRED if not.
func (p *Policy) Open(id string) (*intent.Intent, error) {
	in := p.Intents.Find(id)
	switch {
	case id == "":
		return nil, p.IntentRequired("None is selected.")
	case in == nil:
		return nil, p.IntentRequired(fmt.Sprintf("%.100s is not declared.", id))
	case p.Closed(in) != "":
		refusal := p.IntentRequired(fmt.Sprintf("%s %s.", id, p.Closed(in)))
		if in.Status == intent.Completed {
			refusal = refusal.Then("For fixes to its work before that is merged, select_active_intent takes %s up again. For other work: %s", id, refusal.Next)
		}
		return nil, refusal
	}
	return in, nil
}

// IntentRequired words the refusal of work that has no open intent.
func (p *Policy) IntentRequired(why string) *fault.Error {
	const listed = 50
	open := p.OpenIDs()
	refusal := fault.New(fault.IntentRequired, "You must cite a valid active Intent ID. %s", why).
		With("open_intents", open[:min(len(open), listed)])
	if len(open) == 0 {
		return refusal.Then("No intent is open. Call propose_intent, or ask a person to run `remit intent add`.")
	}
	return refusal.Then("Call select_active_intent with the open intent that fits the work (%s), or propose_intent if none does.",
		strings.Join(open[:min(len(open), 5)], ", "))
}
