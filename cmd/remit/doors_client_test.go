package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"remit/internal/clients"
	"remit/internal/testing/remittest"
)

// fileOp is a change to one file, which each door can spell in its own way.
type fileOp struct{ kind, path, content, to string }

func writeOp(path, content string) fileOp { return fileOp{kind: "write", path: path, content: content} }
func removeOp(path string) fileOp         { return fileOp{kind: "remove", path: path} }
func moveOp(path, to string) fileOp       { return fileOp{kind: "move", path: path, to: to} }

func (op fileOp) done(r *remittest.Repo) bool {
	if op.kind == "write" {
		return r.Exists(op.path) && r.Read(op.path) == op.content
	}
	return !r.Exists(op.path) && (op.kind == "remove" || r.Exists(op.to))
}

// command spells the change as a shell command whose text shows it.
func (op fileOp) command() string {
	return map[string]string{
		"write":  fmt.Sprintf("printf %%s '%s' > %s", op.content, op.path),
		"remove": "rm " + op.path,
		"move":   "mv " + op.path + " " + op.to,
	}[op.kind]
}

// script puts the command in a file outside the repository, where parsing cannot see it.
func (op fileOp) script(r *remittest.Repo) string {
	file := filepath.Join(r.Home, "change.sh")
	r.Write(file, op.command()+"\n")
	return "sh " + file
}

// door is one way in which an agent can change a file.
type door struct {
	name, config string
	expects      func(scenario) string
	// try makes a change under an intent, and returns the code of the error that
	// the agent gets, or "".
	try func(r *remittest.Repo, intent string, op fileOp) string
	// await, if set, waits for a change that has been approved, in place of a second try.
	await func(r *remittest.Repo) string
}

func (d door) resume(r *remittest.Repo, intent string, op fileOp) string {
	if d.await != nil {
		return d.await(r)
	}
	return d.try(r, intent, op)
}

func whole(s scenario) string  { return s.whole }
func shown(s scenario) string  { return s.shown }
func hidden(s scenario) string { return s.hidden }

func asText(op fileOp, _ *remittest.Repo) string { return op.command() }

var doors = []door{
	{name: "tool", expects: whole, try: throughTool},
	{name: "write hook", expects: whole, try: throughWriteHook},
	{name: "task", expects: whole, try: throughTask, await: awaitTask, config: "agents: {script: {command: [sh, -c, 'sh ~/change.sh']}}"},
	{name: "sandbox, shown", expects: whole, try: throughCommand(asText), config: "sandbox: {mode: required}"},
	{name: "sandbox, script", expects: whole, try: throughCommand(fileOp.script), config: "sandbox: {mode: required}"},
	{name: "no sandbox, shown", expects: shown, try: throughCommand(asText), config: "sandbox: {mode: off}"},
	{name: "no sandbox, script", expects: hidden, try: throughCommand(fileOp.script), config: "sandbox: {mode: off}"},
	{name: "shell hook, shown", expects: shown, try: throughShellHook(asText)},
	{name: "shell hook, script", expects: hidden, try: throughShellHook(fileOp.script)},
}

func callUnder(r *remittest.Repo, intent, tool string, args remittest.Args) string {
	c := r.Connect()
	defer c.Close()
	refusal := c.Call(tool, plus(args, "intent_id", intent)).Error
	if refusal == nil {
		return ""
	} else if strings.HasPrefix(refusal.Message, "sandbox.mode is required") {
		r.T.Skip(refusal.Message)
	}
	return string(refusal.Code)
}

func throughTool(r *remittest.Repo, intent string, op fileOp) string {
	switch op.kind {
	case "remove":
		return callUnder(r, intent, "delete_file", atPath(op.path))
	case "move":
		return callUnder(r, intent, "move_file", remittest.Args{"from": op.path, "to": op.to})
	}
	return callUnder(r, intent, "write_to_file", writing(op.path, op.content))
}

func throughCommand(spell func(fileOp, *remittest.Repo) string) func(*remittest.Repo, string, fileOp) string {
	return func(r *remittest.Repo, intent string, op fileOp) string {
		return callUnder(r, intent, "execute_command", remittest.Args{"command": spell(op, r)})
	}
}

// underHooks plays Codex, whose own tools can write, move and delete.
func underHooks(r *remittest.Repo, intent string, tool func(hookClient) hookTool) string {
	pinned := *r
	pinned.Env = append([]string{"REMIT_INTENT=" + intent}, r.Env...)
	c := hookClient{Repo: &pinned, name: clients.Codex, session: "first"}
	used := tool(c)
	if before := c.fire(clients.Before, used); before.decision() != "" {
		return gjson.Get(before.reason(), "error.code").String()
	}
	used.do()
	return gjson.Get(c.fire(clients.After, used).context(), "error.code").String()
}

func throughWriteHook(r *remittest.Repo, intent string, op fileOp) string {
	patch := map[string]string{
		"write":  "*** Add File: " + op.path + "\n+" + strings.ReplaceAll(strings.TrimSuffix(op.content, "\n"), "\n", "\n+") + "\n",
		"remove": "*** Delete File: " + op.path + "\n",
		"move":   "*** Update File: " + op.path + "\n*** Move to: " + op.to + "\n",
	}[op.kind]
	return underHooks(r, intent, func(hookClient) hookTool {
		return hookPatch(patch, func() { r.Run("sh", "-c", op.command()).OK() })
	})
}

func throughShellHook(spell func(fileOp, *remittest.Repo) string) func(*remittest.Repo, string, fileOp) string {
	return func(r *remittest.Repo, intent string, op fileOp) string {
		return underHooks(r, intent, func(c hookClient) hookTool { return c.shell(spell(op, r)) })
	}
}

func throughTask(r *remittest.Repo, intent string, op fileOp) string {
	op.script(r)
	if !r.HasWorker() {
		r.Worker()
	}
	created := r.Remit("task", "create", "--json", "--intent", intent, "make the change")
	if created.Exit != 0 {
		return gjson.Get(created.Stdout, "error.code").String()
	}
	r.Write(filepath.Join(r.Home, "task"), gjson.Get(created.Stdout, "taskId").String())
	return taskAnswer(r)
}

// taskAnswer waits until the newest task ends or asks.
func taskAnswer(r *remittest.Repo) string {
	id, _ := os.ReadFile(filepath.Join(r.Home, "task"))
	status := r.Remit("task", "status", "--json", "--wait", string(id)).Stdout
	switch gjson.Get(status, "status").String() {
	case "completed":
		return ""
	case "waiting_input":
		return "APPROVAL_REQUIRED"
	}
	// The agent was sent back with the refusal, and the task has failed.
	for _, code := range []string{"Scope Violation", "Protected Path", "Phase Violation"} {
		if strings.Contains(gjson.Get(status, "checks.0.detail").String(), code) {
			return strings.ToUpper(strings.ReplaceAll(code, " ", "_"))
		}
	}
	return status
}

func awaitTask(r *remittest.Repo) (answer string) {
	remittest.Eventually(r.T, "the task goes on", func() bool {
		answer = taskAnswer(r)
		return answer != "APPROVAL_REQUIRED" || strings.Contains(r.Remit("approvals", "--json").OK(), "apr_")
	})
	return answer
}
