package contract

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// ExemptionDir holds exemptions in AgentForge's form, one to a file.
const ExemptionDir = ".orchestration/exemptions"

// Exemption allows some contract violations, for a reason and perhaps for a time.
type Exemption struct {
	Checks  []string `yaml:"check" doc:"The id of the check, or a list of ids; * is every check."`
	Paths   Globs    `yaml:"paths,omitempty" doc:"The files that are exempt. The default is all."`
	Reason  string   `yaml:"reason"`
	Expires string   `yaml:"expires,omitempty" doc:"The last day on which it holds, as YYYY-MM-DD."`

	File string `yaml:"-"`
	Line int    `yaml:"-"`

	contract     string
	lines        [2]int
	fingerprints []string
	end          time.Time
}

// Expired reports whether the exemption's last day is over, in UTC.
func (e *Exemption) Expired(now time.Time) bool { return !e.end.IsZero() && !now.Before(e.end) }

// Names reports whether the exemption is about a check.
func (e *Exemption) Names(c *Check) bool {
	return (slices.Contains(e.Checks, c.ID) || slices.Contains(e.Checks, "*")) &&
		(e.contract == "" || e.contract == c.Contract || slices.Contains(c.inheritedBy, e.contract))
}

// Covers reports whether the exemption applies to a contract violation from a
// check that it names.
func (e *Exemption) Covers(file string, line int, fingerprint string) bool {
	return (len(e.Paths) == 0 || e.Paths.Match(file)) &&
		line >= e.lines[0] && (e.lines[1] == 0 || line <= e.lines[1]) &&
		(len(e.fingerprints) == 0 || slices.Contains(e.fingerprints, fingerprint))
}

func (e *Exemption) prepare(at node) error {
	e.File, e.Line = at.file, at.Line
	switch {
	case len(e.Checks) == 0:
		return at.errorf("an exemption must name a check")
	case strings.TrimSpace(e.Reason) == "":
		return at.errorf("an exemption must give a reason")
	case e.Expires == "":
		return nil
	}
	day, err := time.Parse(time.DateOnly, e.Expires)
	if err != nil {
		return at.near("expires").errorf("expires is %q; write a date as YYYY-MM-DD", e.Expires)
	}
	e.end = day.AddDate(0, 0, 1)
	return nil
}

// exemptionFile is an exemption as AgentForge writes it.
type exemptionFile struct {
	Contract string   `yaml:"contract_id"`
	Checks   []string `yaml:"check_ids"`
	Reason   string   `yaml:"reason"`
	Status   string   `yaml:"status" enum:"active,expired,resolved,under_review"`
	Expires  string   `yaml:"expires"`
	Scope    struct {
		Type       string   `yaml:"type"`
		Patterns   Globs    `yaml:"patterns"`
		Violations []string `yaml:"violation_ids"`
		Lines      struct {
			Start int `yaml:"start"`
			End   int `yaml:"end"`
		} `yaml:"lines"`
	} `yaml:"scope"`
}

// readExemption returns the exemption in a file, unless it is not active.
func readExemption(root node) ([]Exemption, error) {
	var f exemptionFile
	if err := root.only("contract_id", "check_ids", "reason", "status", "expires", "scope").decode(&f); err != nil {
		return nil, err
	}
	s := f.Scope
	if s.Type == "file_pattern" && len(s.Patterns) == 0 || s.Type == "violation_id" && len(s.Violations) == 0 {
		return nil, root.near("scope").errorf("a scope of type %s must list what it covers", s.Type)
	}
	e := Exemption{
		Checks: f.Checks, Paths: s.Patterns, Reason: f.Reason, Expires: f.Expires,
		contract: f.Contract, lines: [2]int{s.Lines.Start, s.Lines.End}, fingerprints: s.Violations,
	}
	if err := e.prepare(root); err != nil || cmp.Or(f.Status, "active") != "active" {
		return nil, err
	}
	return []Exemption{e}, nil
}
