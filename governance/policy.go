package governance

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/spec/yamlfile"
)

// policyFiles are the files that a Policy is made from, in the order of its sources.
var policyFiles = [...]string{config.File, intent.File, intent.IgnoreFile}

// Policy is everything that people have declared, at one moment. It never changes.
type Policy struct {
	Config  *config.Config
	Intents *intent.Set
	Ignore  *intent.Ignore

	sources [len(policyFiles)][]byte
	secrets secrets
	linked  []string // where protected files really are, if links lead elsewhere in the tree
}

// Policy reads the policy as it stands. It compares contents, not times, so that
// no edit can go unnoticed, and parses only when they differ.
func (r *Repo) Policy() (*Policy, error) {
	var sources [len(policyFiles)][]byte
	for i, name := range policyFiles {
		var err error
		if sources[i], err = yamlfile.Read(r.Path(name), name); err != nil {
			return nil, err
		}
	}
	if last := r.lastPolicy.Load(); last != nil && slices.EqualFunc(last.sources[:], sources[:], bytes.Equal) {
		return last, nil
	}
	p, err := parsePolicy(sources)
	if err != nil {
		return nil, err
	}
	p.linked = r.linkedProtected()
	r.lastPolicy.Store(p)
	return p, nil
}

func parsePolicy(sources [len(policyFiles)][]byte) (p *Policy, err error) {
	p = &Policy{sources: sources}
	if p.Config, err = config.Parse(sources[0]); err != nil {
		return nil, err
	}
	if p.Intents, err = intent.Parse(sources[1]); err != nil {
		return nil, err
	}
	if p.Ignore, err = intent.ParseIgnore(sources[2]); err != nil {
		return nil, err
	}
	p.secrets = newSecrets(p.Config.Secrets)
	return p, nil
}

// Warnings lists what people wrote that remit does not act on.
func (p *Policy) Warnings() []string {
	return append(append([]string{}, p.Intents.Warnings...), p.Ignore.Warnings...)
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
	for _, in := range p.Intents.Intents {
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
		return nil, p.intentRequired("None is selected.")
	case in == nil:
		return nil, p.intentRequired(fmt.Sprintf("%.100s is not declared.", id))
	case p.Closed(in) != "":
		return nil, p.intentRequired(fmt.Sprintf("%s %s.", id, p.Closed(in)))
	}
	return in, nil
}

func (p *Policy) intentRequired(why string) *fault.Error {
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
