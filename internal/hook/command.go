package hook

import (
	"cmp"
	"context"
	"os"
	"strings"

	"remit/governance"
	"remit/internal/command/shell"
	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/workspace"
)

// key pairs the hooks before and after a tool. Gemini and Copilot give a call no id.
func (c *call) key(a action) string {
	return c.id() + "\x00" + cmp.Or(c.CallID, a.command, c.Tool+digest(string(c.Input)))
}

func (c *call) commandOf(a action) governance.Command {
	return governance.Command{Line: a.command, Dir: a.dir, PowerShell: c.agent.RunsPowerShell(c.Tool)}
}

// beforeCommand judges a shell command. In a task's worktree it refuses only what is
// reserved for a person, since the work is judged when it lands.
func (c *call) beforeCommand(ctx context.Context, a action) (reply, error) {
	if c.task(c.home) != nil {
		if analysis, err := c.commandOf(a).Analyze(); err == nil && analysis.PersonOnly != "" {
			return reply{}, fault.New(fault.Forbidden, "%s", analysis.Decide("", shell.Rules{}).Reason).Then("Go on without it, and say so in your summary.")
		}
		return reply{}, nil
	}
	r, err := c.judgeCommand(ctx, a)
	if err == nil && (r.command != "" || r.person != "") {
		mark(c.home, seen, c.key(a))
	}
	if r.command != "" { // a client may report the command as it was rewritten
		mark(c.home, seen, c.key(action{command: r.command}))
	}
	return r, err
}

func (c *call) judgeCommand(ctx context.Context, a action) (reply, error) {
	repo := c.home
	analysis, err := c.commandOf(a).Analyze()
	p, policyErr := repo.Policy()
	observing := policyErr == nil && p.Config.Mode == config.Observe
	switch {
	case err != nil && observing:
		return reply{person: "remit: Observe mode let this pass: " + err.Error()}, nil
	case err != nil:
		return reply{}, err
	case policyErr != nil && analysis.Risk == shell.ReadOnly:
		return reply{}, nil // the agent must be able to read, to find what is wrong with the policy
	case policyErr != nil && analysis.OnlyAborts():
		return reply{person: "remit: " + policyErr.Error()}, nil // a merge may have left the policy so
	case policyErr != nil:
		return reply{}, c.refuse(ctx, policyErr)
	}
	for _, w := range analysis.Writes() {
		real, err := realPath(w.Path, w.Delete)
		if err == nil && !workspace.Within(repo.Root, real) && (!w.Dir || w.Delete) {
			if err := c.guardSettings(real); err != nil {
				return reply{}, c.refuse(ctx, err)
			}
		}
	}
	cause, err := c.cause(repo)
	// For some agents a command is the only way to read, which every phase allows.
	if err == nil && analysis.Risk != shell.ReadOnly {
		err = mayCall(ctx, repo, cause, "execute_command")
	}
	if err != nil {
		return reply{}, err
	}
	cmd := c.commandOf(a)
	_, outside := repo.Resolve(a.dir)
	if outside != nil {
		cmd = cmd.From(repo.Root)
	}
	wantsSandbox := p.Config.Hooks.Sandbox && analysis.Risk != shell.ReadOnly && analysis.PersonOnly == ""
	canRewrite := c.agent.Rewrites && !cmd.PowerShell
	if wantsSandbox && canRewrite && outside == nil && cause.Intent != "" {
		return c.rewriteToExec(cause, a)
	}
	cleared, err := repo.Work(cause).BeforeCommand(ctx, governance.Hook{Key: c.key(a), ClientAsks: c.clientAsks()}, cmd)
	return reply{ask: question(cleared.Ask), person: report(nil, cleared.Warnings).person}, err
}

// rewriteToExec replaces the command with a call of remit exec, which judges,
// sandboxes and records it.
func (c *call) rewriteToExec(cause governance.Cause, a action) (reply, error) {
	self, err := os.Executable()
	words := []string{self, "exec", "--intent", cause.Intent, "--client", c.client}
	if cause.Actor.Model != "" {
		words = append(words, "--model", cause.Actor.Model)
	}
	words = append(words, "--", a.command)
	for i, word := range words {
		words[i] = shell.Quote(word)
	}
	return reply{command: strings.Join(words, " ")}, err
}

// beforeUnknown prepares to compare the files around a tool that remit does not know.
func (c *call) beforeUnknown(ctx context.Context, a action) error {
	if c.declaredReadOnly() {
		return nil
	}
	cause, err := c.cause(c.home)
	if err != nil {
		return err
	}
	work := c.home.Work(cause)
	if err := work.Inherit(ctx); err != nil {
		return c.refuse(ctx, err)
	}
	return work.BeforeUnknownTool(ctx, c.key(a))
}

func (c *call) declaredReadOnly() bool {
	p, err := c.home.Policy()
	return err == nil && p.Config.Hooks.ReadOnly(c.Tool)
}

// afterCommand records what a command or an unknown tool really changed, whether or not it failed.
func (c *call) afterCommand(ctx context.Context, a action) (reply, error) {
	wasSeen := unmark(c.home, seen, c.key(a))
	cause, err := c.cause(c.home)
	if err != nil {
		return reply{}, err
	}
	if a.background && !c.toolFailed() {
		if found, err := c.home.WatchCommand(ctx, governance.Watch{Key: c.key(a), Intent: cause.Intent}); found != nil {
			return report(found.Violations, found.Warnings), cmp.Or(c.watchCommand(c.key(a)), err)
		}
	}
	done, err := c.home.AfterCommand(ctx, c.key(a))
	switch {
	case done != nil:
		return report(done.Violations, done.Warnings), err
	case err != nil || wasSeen || a.unknown && c.declaredReadOnly():
		return reply{}, err
	case a.unknown:
		return reply{}, c.home.Work(cause).NotCompared(ctx, governance.Command{Line: c.Tool})
	}
	// A read-only command has no saved state to compare with, and needs none.
	if analysis, err := c.commandOf(a).Analyze(); err == nil && analysis.Risk == shell.ReadOnly {
		return reply{}, nil
	}
	return reply{}, c.home.Work(cause).NotCompared(ctx, governance.Command{Line: a.command})
}
