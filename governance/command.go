package governance

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/text/mask"
)

// maxCommandBytes is below what Linux takes as one argument.
const maxCommandBytes = 120 << 10

// Command is a shell command line that an agent wants to run.
type Command struct {
	Line    string
	Dir     string        // absolute or from the root, which is the default
	Timeout time.Duration // none when 0

	// For a caller that shows the output as it comes.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Title words the command in one short line, without its secrets.
func (c Command) Title() string { return "run " + headline(c.recordable()) }

// recordable is as much of the command as the ledger may hold. A here-document
// is a file's content, so it ends there.
func (c Command) recordable() string {
	const most = 2000
	line := []rune(mask.Secrets(strings.TrimSpace(c.Line))) // before it is cut, which could split a secret
	text := string(line[:min(len(line), most)])
	if start := strings.Index(text, "<<"); start >= 0 {
		if end := strings.IndexByte(text[start:], '\n'); end >= 0 {
			return text[:start+end] + " …"
		}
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

// PrivateDir is the user's folder for what no governed command may read, such as
// the approval page's credential. It is "" where the user has no home.
func PrivateDir() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "remit", "private")
}

// Site says how commands run in the workspace.
func (r *Repo) Site(p *Policy) transact.Site {
	s := p.Config.Sandbox
	// The sandbox would make a folder in the place of one that is missing.
	hidden := slices.DeleteFunc(config.Absolute(s.Hidden), func(path string) bool { _, err := os.Stat(path); return err != nil })
	return transact.Site{
		Workspace: r.Workspace, Mode: transact.Mode(s.Mode), NoNetwork: s.Network != nil && !*s.Network,
		Writable: config.Absolute(s.Writable), Hidden: append(hidden, PrivateDir()),
		Guarded: func(path string) bool { return p.Protected(path) || p.Secret(path) },
	}
}

// Enforcement finds out, by trying, how commands would be held to the rules, and
// why if that is not by the sandbox.
func (r *Repo) Enforcement(ctx context.Context) (how transact.Enforcement, why string, err error) {
	p, err := r.Policy()
	if err != nil {
		return "", "", err
	}
	if err = r.Site(p).Probe(ctx); errors.Is(err, transact.ErrNoSandbox) {
		return transact.Unsandboxed, err.Error(), nil
	}
	return transact.Sandboxed, "", err
}

// ExplainCommand says how a command's text is judged. It runs and records nothing.
func (r *Repo) ExplainCommand(cmd Command) (*Judgement, error) {
	p, err := r.Policy()
	if err != nil {
		return nil, err
	}
	return r.analyze(p, &cmd)
}

// analyze reads a command, and makes its folder absolute.
func (r *Repo) analyze(p *Policy, cmd *Command) (*Judgement, error) {
	switch {
	case strings.TrimSpace(cmd.Line) == "" || strings.ContainsRune(cmd.Line, 0):
		return nil, fault.New(fault.Validation, "the command is empty, or holds a NUL character").Then("Give a shell command line.")
	case len(cmd.Line) > maxCommandBytes:
		return nil, fault.New(fault.TooLarge, "the command has %d bytes, and the limit is %d KiB", len(cmd.Line), maxCommandBytes>>10).
			Then("Write it to a file with write_to_file, and run that.")
	case cmd.Dir == "":
		cmd.Dir = "."
	}
	dir, err := r.Resolve(cmd.Dir)
	if err != nil {
		return nil, err
	}
	if kind, _ := r.Kind(dir); !kind.IsDir() {
		return nil, fault.New(fault.NotFound, "there is no folder %s to run the command in", cmd.Dir).Then("Give a folder from the repository root, or none.")
	}
	cmd.Dir = r.Path(dir)
	analysis, err := shell.Analyze(cmd.Line, cmd.Dir)
	if err != nil {
		return nil, err
	}
	j := &Judgement{Analysis: analysis, Decision: analysis.Decide(string(p.Config.Autonomy), p.Config.Commands.Rules())}
	if j.Action == shell.Ask && p.Config.Mode != config.Observe {
		j.Ask = []string{strings.TrimSuffix(j.Reason, ".")}
	}
	return j, nil
}

// JudgeCommand is the gate for a command that an agent's own shell will run. It
// records a refusal, and leaves asking to the caller.
func (w *Work) JudgeCommand(ctx context.Context, cmd Command) (*Judgement, error) {
	p, j, err := w.judgeCommand(&cmd)
	switch {
	case err != nil:
	case j.Risk != shell.ReadOnly && w.Repo.Site(p).Mode == transact.Required && p.Config.Mode != config.Observe:
		err = fault.New(fault.Forbidden, "sandbox.mode is required, and this shell is not in the sandbox").Then("Run the command with execute_command.")
	default:
		err = w.foresee(ctx, p, j, slices.DeleteFunc(j.Writes(), w.Repo.elsewhere))
	}
	if err != nil {
		return nil, w.Repo.Refuse(ctx, w.Cause, err)
	}
	return j, nil
}

// elsewhere reports whether a write plainly names a path outside the repository.
// In an agent's own shell that is for its client to allow. A link that leads out
// is another matter, since the client would take it for a path inside.
func (r *Repo) elsewhere(write shell.Write) bool {
	for dir := write.Path; ; dir = filepath.Dir(dir) {
		if _, err := r.Resolve(dir); !fault.Is(err, fault.OutsideWorkspace) || r.Git != nil && dir == r.Git.CommonDir {
			return false
		} else if dir == filepath.Dir(dir) {
			return true
		}
	}
}

func (w *Work) judgeCommand(cmd *Command) (*Policy, *Judgement, error) {
	r := w.Repo
	p, err := r.Policy()
	if err != nil {
		return nil, nil, err
	}
	j, err := r.analyze(p, cmd)
	switch {
	case err != nil:
		return nil, nil, err
	case j.Action == shell.Forbid && (j.PersonOnly != "" || p.Config.Mode != config.Observe):
		return nil, nil, fault.New(fault.Forbidden, "%s", j.Reason).Then("Do not work around it. If it is needed, ask a person to run it.")
	case j.Action == shell.Forbid:
		j.Warnings = append(j.Warnings, "Observe mode let this pass: "+j.Reason)
	}
	if j.Risk == shell.ReadOnly {
		return p, j, nil
	}
	if !r.Governed() {
		return nil, nil, p.intentRequired("remit is not set up in this repository.")
	}
	_, err = r.admit(p, &Change{Cause: w.Cause})
	return p, j, err
}

// admit returns the gate's refusal of a change, or else its reasons to ask.
// Supervised autonomy's is not among them: a command's risk stands for it.
func (r *Repo) admit(p *Policy, c *Change) ([]string, error) {
	granted := *c
	granted.Grants = []Grant{{}}
	v, err := r.verdict(p, &granted)
	if err == nil && v.Refusal != nil {
		err = v.Refusal
	}
	return v.Ask, err
}

// foresee judges the writes that a command's text shows, where nothing will be
// able to hold them back.
func (w *Work) foresee(ctx context.Context, p *Policy, j *Judgement, writes []shell.Write) error {
	r := w.Repo
	if len(writes) == 0 {
		return nil
	}
	seen, err := r.Site(p).Foresee(ctx, writes)
	if fault.Is(err, fault.OutsideWorkspace) && p.Config.Mode == config.Observe {
		j.Warnings, err = append(j.Warnings, "Observe mode let this pass: "+err.Error()), nil
	}
	if err != nil {
		return err
	}
	// Which files in a folder go is not known, but some of them do.
	for _, files := range seen.Emptied {
		if !slices.ContainsFunc(files, func(file string) bool {
			return decide(p, &Change{Cause: w.Cause, Files: []FileChange{{Path: file}}}).Refusal == nil
		}) {
			seen.Files = append(seen.Files, files...)
		}
	}
	standing, err := r.Breaches()
	if err != nil {
		return err
	}
	c := &Change{Cause: w.Cause, Risks: j.preciousRisk(seen.IgnoredUserFiles)}
	for _, file := range seen.Files {
		// The agent may put back what it should not have changed.
		if !slices.ContainsFunc(standing, func(b Breach) bool { return b.Path == file }) {
			c.Files = append(c.Files, FileChange{Path: file})
		}
	}
	ask, err := r.admit(p, c)
	j.Ask = append(j.Ask, ask...)
	return err
}

// preciousRisk is the reason to ask about ignored files, unless the command was
// taken for destructive in the first place.
func (j *Judgement) preciousRisk(paths []string) []string {
	if len(paths) == 0 || j.Risk >= shell.Destructive {
		return nil
	}
	return []string{"it changes ignored files that no build makes: " + listPaths(paths)}
}
