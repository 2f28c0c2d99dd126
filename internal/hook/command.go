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
	"remit/trace"
)

// key pairs the hooks before and after a command. Gemini and Copilot give a
// call no id.
func (c *call) key(a action) string { return c.id() + "\x00" + cmp.Or(c.CallID, a.command) }

func (c *call) beforeCommand(ctx context.Context, a action) (reply, error) {
	repo := c.home
	analysis, err := shell.Analyze(a.command, a.dir)
	if c.task(repo) != nil {
		if err == nil && analysis.PersonOnly != "" {
			return reply{}, fault.New(fault.Forbidden, "%s", analysis.Decide("", shell.Rules{}).Reason).Then("Go on without it, and say so in your summary.")
		}
		return reply{}, nil
	}
	p, broken := repo.Policy()
	observing := broken == nil && p.Config.Mode == config.Observe
	switch {
	case err != nil && observing:
		return reply{person: "remit: Observe mode let this pass: " + err.Error()}, nil
	case err != nil:
		return reply{}, err
	case broken != nil && analysis.Risk == shell.ReadOnly:
		return reply{}, nil // reading is how the cause gets found
	case broken != nil:
		return reply{}, c.refuse(ctx, broken)
	}
	for _, w := range analysis.Writes() {
		if real, err := realPath(w.Path, w.Delete); err == nil && !workspace.Within(repo.Root, real) && (!w.Dir || w.Delete) {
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
	cmd := governance.Command{Line: a.command, Dir: a.dir}
	_, outside := repo.Resolve(a.dir)
	if outside != nil {
		cmd = governance.Command{Line: "cd " + quote(a.dir) + "\n" + a.command, Dir: repo.Root}
	}
	if p.Config.Hooks.Sandbox && rewriteMember(c.client) != "" && analysis.Risk != shell.ReadOnly && analysis.PersonOnly == "" &&
		outside == nil && cause.Intent != "" && !strings.EqualFold(c.Tool, "powershell") {
		return c.reroute(cause, a)
	}
	return c.judgeCommand(ctx, repo.Work(cause), cmd, c.key(a))
}

// reroute hands the command to remit exec, which judges, confines and records it.
func (c *call) reroute(cause governance.Cause, a action) (reply, error) {
	self, err := os.Executable()
	words := []string{self, "exec", "--intent", cause.Intent, "--client", c.client}
	if cause.Actor.Model != "" {
		words = append(words, "--model", cause.Actor.Model)
	}
	words = append(words, "--", a.command)
	for i, word := range words {
		words[i] = quote(word)
	}
	return reply{command: strings.Join(words, " ")}, err
}

func quote(word string) string {
	if word != "" && strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789-_./") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (c *call) judgeCommand(ctx context.Context, w *governance.Work, cmd governance.Command, key string) (r reply, err error) {
	j, err := w.JudgeCommand(ctx, cmd)
	switch {
	case err != nil:
		return r, err
	case len(j.Ask) > 0 && c.clientAsks():
		r.ask = question(j.Ask)
		err = c.leave(w.Repo, key, pending{Asked: strings.Join(j.Ask, "; ")})
	case len(j.Ask) > 0:
		err = w.ApproveCommand(ctx, cmd, j.Ask)
	}
	// Around a command that only reads, every change would be someone else's.
	if err == nil && j.Risk != shell.ReadOnly {
		err = w.BeginAudit(ctx, key, cmd)
	}
	r.person = report(nil, j.Warnings).person
	return r, err
}

// afterCommand records what really changed, whether or not the command failed.
func (c *call) afterCommand(ctx context.Context, a action) (r reply, err error) {
	done, err := c.home.EndAudit(ctx, c.key(a))
	if done != nil {
		r = report(done.Violations, done.Warnings)
	}
	if noted := c.noteApproval(ctx, c.key(a)); err == nil {
		err = noted
	}
	return r, err
}

// noteApproval records that a person agreed, in the client, to a command that has run.
func (c *call) noteApproval(ctx context.Context, key string) error {
	note, found, err := c.left(c.home, key)
	if !found {
		return err
	}
	cause, err := c.cause(c.home)
	if err != nil {
		return err
	}
	grant := grantedInClient(ctx, c.home, note.Asked)
	_, err = c.home.Note(ctx, governance.Note{Cause: cause, Event: trace.Approval, Action: string(governance.Approved),
		Payload: governance.Payload{"approval_id": grant.ID, "title": grant.Title, "by": grant.By, "via": grant.Via}})
	return cmp.Or(err, os.Remove(c.pendingPath(c.home, key)))
}
