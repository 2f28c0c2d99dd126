// Package discover finds a codebase's conventions, and proposes contracts that enforce them.
//
// Each part of the survey (structure, names, patterns) proposes candidate checks. The oracle then runs them all on the
// code. A candidate that only a few files break is kept, with those files exempted by name; any other is dropped. So
// the proposed contracts always pass on the current code.
package discover

import (
	"context"
	"math"
	"slices"

	"remit/internal/oracle"
	"remit/internal/source"
	"remit/internal/spec/contract"
	"remit/internal/text/words"
)

// Profile is what was found, each thing with its evidence.
type Profile struct {
	SchemaVersion string     `yaml:"schema_version" json:"schema_version"`
	Languages     []Language `yaml:"languages" json:"languages"`
	Frameworks    []Finding  `yaml:"frameworks" json:"frameworks"`
	Layers        []Finding  `yaml:"layers" json:"layers"`
	Naming        []Finding  `yaml:"naming" json:"naming"`
	Patterns      []Finding  `yaml:"patterns" json:"patterns"`
	Commands      []Command  `yaml:"commands" json:"commands"`
	// Notes say what was left out, or was looked for and not found.
	Notes []string `yaml:"notes,omitempty" json:"notes,omitempty"`
}

// Finding is one fact about the code.
type Finding struct {
	Name     string `yaml:"name" json:"name"`
	Evidence string `yaml:"evidence" json:"evidence"`
	// Confidence runs from 0 to 1. Where cases can be counted it is
	// (agreeing+1) / (all+2), so a few cases never give certainty.
	Confidence float64 `yaml:"confidence" json:"confidence"`
	// Check is the id of the proposed check that enforces it, if there is one.
	Check string `yaml:"check,omitempty" json:"check,omitempty"`
}

// Language is a language and its share of the code.
type Language struct {
	Finding    `yaml:",inline"`
	Files      int     `yaml:"files" json:"files"`
	Percentage float64 `yaml:"percentage" json:"percentage"`
}

// Command is the shell command for build, test or lint.
type Command struct {
	Finding `yaml:",inline"`
	Run     string `yaml:"run" json:"run"`
}

// Proposal is a profile, and the contracts that follow from it.
type Proposal struct {
	Profile   Profile
	Contracts contract.Sources
	Rules     *oracle.Rules // the contracts, ready to run
}

// candidate is a check that the survey proposes.
type candidate struct {
	contract string // architecture, naming or patterns
	entry    contract.Entry
	rule     contract.Rule
	finding  Finding
	// tolerance is how many files may be exempted before the check is dropped.
	tolerance int
	exempt    []string
	// finish, if set, completes the finding once the exemptions are known.
	finish func(c *candidate)
}

// The proposed contracts.
const (
	architecture = "architecture"
	naming       = "naming"
	patterns     = "patterns"
)

// Survey studies the files of a graph.
func Survey(ctx context.Context, o *oracle.Oracle, g *source.Graph) (*Proposal, error) {
	code, err := readCode(ctx, g)
	if err != nil {
		return nil, err
	}
	candidates := slices.Concat(code.structure(), code.names(), code.patterns())
	uniqueIDs(candidates)
	trial, err := render(code, candidates)
	if err != nil {
		return nil, err
	}
	set, err := contract.Parse(trial)
	if err != nil {
		return nil, err
	}
	offenders, err := o.Offenders(ctx, set, g)
	if err != nil {
		return nil, err
	}

	p := &Proposal{Profile: Profile{
		SchemaVersion: contract.Version, Languages: code.languages(), Frameworks: code.frameworks(), Commands: Commands(g),
		Layers: []Finding{}, Naming: []Finding{}, Patterns: []Finding{}, Notes: code.notes,
	}}
	sections := map[string]*[]Finding{architecture: &p.Profile.Layers, naming: &p.Profile.Naming, patterns: &p.Profile.Patterns}
	var kept []*candidate
	for _, c := range candidates {
		if c.exempt = offenders[c.entry.ID]; len(c.exempt) > c.tolerance || slices.Contains(c.exempt, "") {
			continue
		}
		if c.finish != nil {
			c.finish(c)
		}
		c.finding.Check = c.entry.ID
		if len(c.exempt) > 0 {
			c.finding.Evidence += "; " + words.Count(len(c.exempt), "file") + " exempted"
		}
		kept = append(kept, c)
		*sections[c.contract] = append(*sections[c.contract], c.finding)
	}
	if p.Contracts, err = render(code, kept); err != nil {
		return nil, err
	}
	if set, err = contract.Parse(p.Contracts); err != nil {
		return nil, err
	}
	p.Rules = oracle.NewRules(set)
	if note := explainGaps(code, len(kept)); note != "" {
		p.Profile.Notes = append(p.Profile.Notes, note)
	}
	return p, nil
}

// explainGaps says why there are no rules for most of the code, if there are none.
func explainGaps(code *code, rules int) string {
	switch language := code.unparsed(); {
	case language != "":
		return "Most of the code is " + language + ", whose imports and names remit does not read. Text checks that you write do apply to it."
	case rules > 0:
		return ""
	case len(code.files) < minFiles:
		return "There is too little code to show a convention."
	}
	return "The code keeps none of the conventions that remit looks for."
}

func confidence(agreeing, all int) float64 {
	return min(0.99, math.Round(100*float64(agreeing+1)/float64(all+2))/100)
}

// maxExempted keeps a list of exemptions short enough to review.
const maxExempted = 10

// few is how many of n files may break a rule that still counts as a convention.
func few(n int) int { return min(n/20, maxExempted) }
