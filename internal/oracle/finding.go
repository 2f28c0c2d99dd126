package oracle

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"remit/internal/spec/contract"
)

// outcome is what a finding says of the code.
type outcome int

const (
	broken    outcome = iota // it breaks the rule
	unchecked                // the rule could not run
	partial                  // the rule ran only on the part that the grammar could parse
)

// finding is what a rule reports, before exemptions and the baseline.
type finding struct {
	check   *contract.Check
	outcome outcome
	file    string
	line    int
	// key identifies what is wrong, without a line number. A finding with no key may differ next time, so it is never
	// cached or baselined.
	key     string
	message string
	fix     string    // used if the check has no fix_hint
	via     []string  // the other files whose imports lead to it
	loop    cycleEdge // set if it is an import on a cycle
}

func (f finding) fingerprint() string {
	sum := sha256.Sum256([]byte(f.check.ID + "\x00" + f.key))
	return hex.EncodeToString(sum[:8])
}

func (f finding) violation() Violation {
	c := f.check
	return Violation{
		Check: c.ID, Contract: c.Contract, Severity: c.Severity, File: f.file, Line: f.line,
		Message: f.message, Fix: cmp.Or(c.Fix, f.fix), Fingerprint: f.fingerprint(),
	}
}

func (f finding) skip() Skip {
	return Skip{Check: f.check.ID, Contract: f.check.Contract, Severity: f.check.Severity, File: f.file, Reason: f.message}
}

// cannotRun is the finding of a check that could not run at all.
func cannotRun(c *contract.Check, format string, args ...any) finding {
	return finding{check: c, outcome: unchecked, message: fmt.Sprintf(format, args...)}
}

// clip shortens text from a file to 80 characters for a message.
func clip(text string) string {
	const most = 80
	n := 0
	for i := range text {
		n++
		if n > most {
			return text[:i] + "…"
		}
	}
	return text
}
