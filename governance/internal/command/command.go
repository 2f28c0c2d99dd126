package command

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/text/lazy"
	"remit/internal/text/mask"
	"remit/internal/text/words"
)

// maxCommandBytes is below what Linux takes as one argument.
const maxCommandBytes = 120 << 10

// hereDocument matches a command up to the end of the line that starts its first here-document, or PowerShell's here-string.
var hereDocument = lazy.Regexp(`^(?s:.*?)(?:<<.*|@['"]\r?)\n`)

// Command is a shell command line that an agent wants to run.
type Command struct {
	Line    string
	Dir     string        // absolute or from the root, which is the default
	Timeout time.Duration // none when 0
	// KeepInScope lands the part of a sandboxed command's change that the intent may make,
	// instead of refusing all of it.
	KeepInScope bool
	// PowerShell is set if the line is in that language. Only an agent's own shell runs such a line.
	PowerShell bool

	// For a caller that shows the output as it comes.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Analyze reads the command's text. Its Dir must be absolute.
func (c Command) Analyze() (*shell.Analysis, error) {
	if c.PowerShell {
		return shell.AnalyzePowerShell(c.Line, c.Dir), nil
	}
	return shell.Analyze(c.Line, c.Dir)
}

// From returns the same command as one that starts in another folder, and goes to its own from there.
func (c Command) From(dir string) Command {
	folder := shell.Quote(c.Dir)
	if c.PowerShell {
		folder = "'" + strings.ReplaceAll(c.Dir, "'", "''") + "'"
	}
	c.Line, c.Dir = "cd "+folder+"\n"+c.Line, dir
	return c
}

// Title words the command in one short line, without its secrets.
func (c Command) Title() string { return "run " + words.Line(c.recordable(), 200) }

// recordable is as much of the command as the ledger may hold. A here-document
// is a file's content, so it ends there.
func (c Command) recordable() string {
	const most = 2000
	line := []rune(mask.Secrets(strings.TrimSpace(c.Line))) // before it is cut, which could split a secret
	text := string(line[:min(len(line), most)])
	if upToContent := hereDocument().FindString(text); upToContent != "" {
		return strings.TrimRight(upToContent, "\r\n") + " …"
	}
	return text
}

func (c Command) program() sandbox.Command {
	return sandbox.Command{Args: sandbox.Shell(c.Line), Dir: c.Dir, Timeout: c.Timeout, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr}
}

// Judgement is what is known of a command before it runs.
type Judgement struct {
	*shell.Analysis
	shell.Decision
	Ask      []string `json:"ask,omitempty"`      // why a person must approve it first
	Warnings []string `json:"warnings,omitempty"` // what observe mode lets pass
}

// Enforcement finds out, by trying, how commands would be held to the rules, and
// why if that is not by the sandbox.
func (s *Service) Enforcement(ctx context.Context) (how transact.Enforcement, why string, err error) {
	p, err := s.store.Policy()
	if err != nil {
		return "", "", err
	}
	if err = s.store.Site(p).Probe(ctx); errors.Is(err, transact.ErrNoSandbox) {
		return transact.Unsandboxed, err.Error(), nil
	}
	return transact.Sandboxed, "", err
}

// ExplainCommand says how a command's text is judged. It runs and records nothing.
func (s *Service) ExplainCommand(cmd Command) (*Judgement, error) {
	p, err := s.store.Policy()
	if err != nil {
		return nil, err
	}
	return s.analyze(p, &cmd)
}

// analyze reads a command, and makes its folder absolute.
func (s *Service) analyze(p *gate.Policy, cmd *Command) (*Judgement, error) {
	switch {
	case strings.TrimSpace(cmd.Line) == "" || strings.ContainsRune(cmd.Line, 0):
		return nil, fault.New(fault.Validation, "the command is empty, or holds a NUL character").Then("Give a shell command line.")
	case len(cmd.Line) > maxCommandBytes:
		return nil, fault.New(fault.TooLarge, "the command has %d bytes, and the limit is %d KiB", len(cmd.Line), maxCommandBytes>>10).
			Then("Write it to a file with write_to_file, and run that.")
	case cmd.Dir == "":
		cmd.Dir = "."
	}
	dir, err := s.store.Resolve(cmd.Dir)
	if err != nil {
		return nil, err
	}
	if kind, _ := s.store.Kind(dir); !kind.IsDir() {
		return nil, fault.New(fault.NotFound, "there is no folder %s to run the command in", cmd.Dir).Then("Give a folder from the repository root, or none.")
	}
	cmd.Dir = s.store.Path(dir)
	analysis, err := cmd.Analyze()
	if err != nil {
		return nil, err
	}
	return &Judgement{Analysis: analysis, Decision: p.Decide(analysis), Ask: p.ReasonsToAsk(analysis)}, nil
}
