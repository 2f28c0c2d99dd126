// Package receipt defines the proof that an intent was completed, as the ledger stores it. A receipt can be checked
// against any commit using only git.
package receipt

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/internal/git"
	"remit/internal/proof/evidence"
	"remit/internal/proof/weakening"
	"remit/internal/spec/intent"
	"remit/internal/workspace"
	"remit/internal/workspace/state"
	"remit/trace"
)

// Version is the version of the format.
const Version = 1

// Action is the action of the verification record whose payload holds a receipt.
const Action = "receipt"

// From returns the receipt that a record holds, or nil if it holds none.
func From(record *trace.Record) (*Receipt, error) {
	if record.Event != trace.Verification || record.Action() != Action {
		return nil, nil
	}
	var versioned struct{ Receipt struct{ Version int } }
	if json.Unmarshal(record.Payload, &versioned) == nil && versioned.Receipt.Version > Version {
		return nil, state.Newer("the receipt "+record.ID, versioned.Receipt.Version)
	}
	var payload struct{ Receipt Receipt }
	if err := json.Unmarshal(record.Payload, &payload); err != nil {
		return nil, fmt.Errorf("the receipt %s cannot be read: %w", record.ID, err)
	}
	payload.Receipt.ID, payload.Receipt.Time = record.ID, record.Timestamp
	return &payload.Receipt, nil
}

// Receipt says which content passed which checks.
type Receipt struct {
	Version  int                 `json:"version"`
	ID       string              `json:"id,omitempty"` // the id of its ledger record
	Time     time.Time           `json:"time,omitzero"`
	Intent   string              `json:"intent_id"`
	Summary  string              `json:"summary,omitempty"`
	Content  Content             `json:"content"`
	Change   *Change             `json:"own_change,omitempty"` // nil in a receipt of the first release
	Checks   []Check             `json:"checks"`
	Weakened []weakening.Finding `json:"weakened,omitempty"` // without the source text, because the ledger never stores source
	Evidence *evidence.Evidence  `json:"evidence,omitempty"`
	SignOff  *SignOff            `json:"signed_off,omitempty"`

	KnownFailures []string `json:"known_failures,omitempty"` // tests that failed before the intent too, which a person accepted
	Flaky         []string `json:"flaky,omitempty"`          // tests that failed in one run and passed in another
}

// SignOff records a person's approval of a completion.
type SignOff struct {
	By       string   `json:"by"`
	Approval string   `json:"approval_id,omitempty"`
	Criteria []string `json:"criteria,omitempty"` // the acceptance criteria that are written in prose
}

// Check is the result of one check.
type Check struct {
	Name     string    `json:"name"`
	Passed   bool      `json:"passed"`
	Summary  string    `json:"summary"`
	Command  string    `json:"command,omitempty"`
	Outcome  string    `json:"outcome,omitempty"` // of a test run: passed, failed, does_not_compile, no_tests or errored
	Counts   *Counts   `json:"counts,omitempty"`
	Failures []Failure `json:"failures,omitempty"`
	Output   string    `json:"output,omitempty"` // the end of the output, if no failure could be identified

	NotRun      bool   `json:"not_run,omitempty"`     // the change touched none of the check's paths
	Enforcement string `json:"enforcement,omitempty"` // "sandbox", or "audit" if the command ran unsandboxed
}

// Ran returns the checks that were run. A list of what passed must name no others.
func Ran(checks []Check) []Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return c.NotRun })
}

// Counts are the numbers of tests in a run.
type Counts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Failure is one thing that a check found wrong.
type Failure struct {
	Test    string `json:"test,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

func (f Failure) String() string {
	var parts []string
	if f.Line > 0 {
		parts = append(parts, fmt.Sprintf("%s:%d", f.File, f.Line))
	} else if f.File != "" {
		parts = append(parts, f.File)
	}
	if f.Test != "" {
		parts = append(parts, f.Test)
	}
	return strings.Join(append(parts, f.Message), ": ")
}

// Headline returns the check's name, result and summary on one line.
func (c Check) Headline() string {
	result := "FAILED"
	if c.NotRun {
		result = "not run"
	} else if c.Passed {
		result = "passed"
	}
	return fmt.Sprintf("%s %s: %s", c.Name, result, c.Summary)
}

// String returns the headline, and beneath it what was found.
func (c Check) String() string {
	lines := []string{c.Headline()}
	for _, f := range c.Failures {
		lines = append(lines, strings.ReplaceAll(f.String(), "\n", "\n    "))
	}
	if c.Output != "" {
		lines = append(lines, strings.ReplaceAll(c.Output, "\n", "\n  "))
	}
	return strings.Join(lines, "\n  ")
}

// Content identifies exactly what was checked.
type Content struct {
	Tree   string       `json:"tree"`   // git's id of the whole tree without .orchestration; empty if others changed it meanwhile
	Scope  intent.Scope `json:"scope"`  // the intent's scope at the time
	Digest string       `json:"digest"` // of the files in that scope
	Files  int          `json:"files"`
}

// Describe computes the Content of a tree. The listing is the output of `git ls-tree -r -z --full-tree`.
func Describe(tree string, listing []byte, scope intent.Scope) Content {
	c := Content{Tree: tree, Scope: scope}
	digest := sha256.New()
	for _, entry := range git.Fields(listing) {
		if _, path, _ := strings.Cut(entry, "\t"); scope.Owns(path) && !strings.HasPrefix(path, workspace.Orchestration+"/") {
			digest.Write([]byte(entry + "\x00"))
			c.Files++
		}
	}
	c.Digest = fmt.Sprintf("sha256:%x", digest.Sum(nil))
	return c
}

// Names reports whether a tree holds, within the scope, exactly what was
// checked. The listing is as for [Describe].
func (c Content) Names(listing []byte) bool {
	return Describe("", listing, c.Scope).Digest == c.Digest
}
