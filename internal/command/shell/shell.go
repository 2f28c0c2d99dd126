// Package shell analyzes a command line without running it: how risky it is, which files it visibly writes, and
// whether the configured rules allow it.
//
// [Analyze] walks the syntax tree (walk.go), expands what can be known of each word (words.go), unwraps programs that
// start other programs (wrappers.go), spells out their options (spelling.go) and judges each command that remains: by
// the table in programs.txt or, failing that, by its verbs (verbs.go).
// [AnalyzePowerShell] has a reader of its own (powershell.go), judges cmdlets (cmdlets.go), and hands programs to the same rules.
// Parsing cannot see what a script does, so the result decides only whether to ask a person. The scope is enforced by
// the sandbox, or by comparing the files afterwards.
package shell

import (
	"fmt"
	"path/filepath"
	"slices"

	"remit/internal/fault"
)

// Risk is how much harm a command can do. A greater value is a greater risk.
type Risk int

// The risks, from least to greatest.
const (
	ReadOnly    Risk = iota // changes nothing, so it needs no intent
	Mutating                // ordinary work, and an unknown program with no risky verb
	Destructive             // loses work, alters the machine, or cannot be read
	Outward                 // changes something on another machine
)

var riskNames = [...]string{"read-only", "mutating", "destructive", "outward"}

func (r Risk) String() string { return riskNames[r] }

// MarshalText gives the risk's name.
func (r Risk) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (r *Risk) UnmarshalText(text []byte) error {
	i := slices.Index(riskNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("%q is not a risk", text)
	}
	*r = Risk(i)
	return nil
}

// Step is one program that a command line starts, or one redirection.
type Step struct {
	Text    string `json:"text"`
	Risk    Risk   `json:"risk"`
	Reason  string `json:"reason"` // completes a sentence that starts with Text
	History bool   `json:"history,omitempty"`

	args    []string
	aliases string   // a cmdlet's other names
	outer   []string // args with the wrappers in front, as in "sudo env X=1 make"
	removes []string // the files of a plain rm, if it names them all outright
	sides   []string // the files of a git checkout --ours or --theirs, likewise
	routine bool     // it uses history in a way that is not asked about
	wrapper bool     // it only starts the steps that follow it
}

// Analysis is what parsing shows of a command line.
type Analysis struct {
	Risk  Risk   `json:"risk"` // the greatest of the steps' risks
	Steps []Step `json:"steps"`
	// History is set when a step restores content from existing commits.
	History bool `json:"history,omitempty"`
	// PersonOnly names a command of remit's that an agent may not run.
	PersonOnly string `json:"person_only,omitempty"`

	targets []target
}

// A command past these limits, which are far above real use, is refused without being analyzed.
const (
	maxLength = 1 << 20
	maxWork   = 20000 // statements and words, counting each iteration of a loop
	maxDepth  = 200
)

// Analyze reads a command line that would start in the folder dir, which is
// absolute. It touches no file.
func Analyze(command, dir string) (*Analysis, error) {
	const next = "Put the commands in a script file and run that."
	if len(command) > maxLength {
		return nil, fault.New(fault.TooLarge, "The command is %d bytes long; the limit is %d.", len(command), maxLength).Then(next)
	}
	file, err := parse(command)
	if err != nil {
		return nil, fault.New(fault.Validation, "The command is not valid shell: %w.", err).Then("Fix its quoting or syntax and try again.")
	}
	w := newWalker(filepath.ToSlash(dir))
	w.list(file.Stmts)
	if w.work > maxWork {
		return nil, fault.New(fault.TooLarge, "The command has too many parts, or nests them too deeply, to be judged.").Then(next)
	}
	return w.finish(), nil
}

// finish sums up the steps.
func (w *walker) finish() *Analysis {
	for _, step := range w.result.Steps {
		w.result.Risk = max(w.result.Risk, step.Risk)
		w.result.History = w.result.History || step.History
	}
	return w.result
}

// verdict is the judgement of one command.
type verdict struct {
	risk    Risk
	reason  string
	history bool
	wrapper bool
	removes []string
	sides   []string
}

func reads() verdict                 { return verdict{reason: "only reads"} }
func wraps() verdict                 { return verdict{reason: "starts the command that follows", wrapper: true} }
func changes(reason string) verdict  { return verdict{risk: Mutating, reason: reason} }
func destroys(reason string) verdict { return verdict{risk: Destructive, reason: reason} }
func sends(reason string) verdict    { return verdict{risk: Outward, reason: reason} }
func unreadable() verdict            { return destroys("runs a command that cannot be read beforehand") }

// or returns the riskier of two verdicts, or v if they are equal.
func (v verdict) or(other verdict) verdict {
	if other.risk > v.risk {
		return other
	}
	return v
}
