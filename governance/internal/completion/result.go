package completion

import (
	"slices"
	"strings"

	"remit/internal/proof/evidence"
	"remit/internal/proof/receipt"
	"remit/internal/proof/weakening"
	"remit/internal/text/words"
)

// Examination is what the checks found in some content.
type Examination struct {
	Checks   []receipt.Check     `json:"checks"`
	Weakened []weakening.Finding `json:"weakened,omitempty"`
	Evidence *evidence.Evidence  `json:"evidence,omitempty"`
	// Rewritten is what running things showed of rewritten tests, if there are any.
	Rewritten *evidence.Rewritten `json:"rewritten,omitempty"`
	// Tested is false if no build, test, linter, contract or criterion checked the work.
	Tested bool `json:"tested"`

	KnownFailures []string     `json:"known_failures,omitempty"` // failing tests that failed at the start too
	Unaccepted    []oldFailure `json:"unaccepted,omitempty"`     // those of them that a person has yet to accept
	Flaky         []string     `json:"flaky,omitempty"`
	Unread        []string     `json:"unread,omitempty"`         // test commands that exited with 0, and whose results remit cannot read
	IgnoredSource []string     `json:"ignored_source,omitempty"` // files that the work needs and git ignores
}

// Failed returns the checks that did not pass.
func (e *Examination) Failed() []receipt.Check {
	return slices.DeleteFunc(slices.Clone(e.Checks), func(c receipt.Check) bool { return c.Passed })
}

// String returns each check with what it found.
func (e *Examination) String() string {
	var lines []string
	for _, c := range e.Checks {
		lines = append(lines, c.String())
	}
	return strings.Join(lines, "\n")
}

// summary names the checks that failed, or else all that passed.
func (e *Examination) summary() string {
	if failed := e.Failed(); len(failed) > 0 {
		text := words.Line(failed[0].Headline(), 200)
		for _, c := range failed[1:] {
			text += "; " + c.Name + " FAILED"
		}
		return words.Line(text, 400)
	}
	var names []string
	for _, c := range receipt.Ran(e.Checks) {
		names = append(names, c.Name)
	}
	return words.Line(strings.Join(names, ", "), 200) + " passed"
}
