//go:build e2e && linux

package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// fleet is a checkout, its remote and their database.
type fleet struct {
	*remittest.Repo
	db     *fleetPostgres
	remote string
}

// newFleet's agent is a shell script, which finds its prompt in $prompt.
func newFleet(t *testing.T, config, script string) *fleet {
	f := &fleet{db: fleetStartPostgres(t), remote: filepath.Join(t.TempDir(), "shop.git")}
	f.Repo = remittest.NewRepo(t, remittest.Files{".orchestration/active_intents.yaml": "active_intents: []\n", "src/log": "", "README": "shop\n"})
	f.Git("clone", "-q", "--bare", ".", f.remote)
	f.Git("remote", "add", "origin", f.remote)
	// None of this is committed, so a worker has it only if the owner sends it.
	f.Write(".orchestration/active_intents.yaml", `active_intents: [{id: INT-1, name: Sign, status: IN_PROGRESS, owned_scope: ["src/**"]}]`)
	f.Write(".orchestration/config.yaml", "agents: {script: {command: [sh, agent.sh]}}\n"+config+"\n")
	f.Write("agent.sh", "prompt=$(cat)\n"+script+"\n")
	f.Env = append(f.Env, "REMIT_DATABASE="+f.db.URL)
	return f
}

// machine returns a clone of the remote, with a home and a temporary folder of its own.
func (f *fleet) machine() *remittest.Repo {
	m := remittest.NewFolder(f.T, nil)
	m.Git("clone", "-q", f.remote, ".")
	temp, err := os.MkdirTemp("", "m") // short, since it holds sockets
	if err != nil {
		f.T.Fatal(err)
	}
	f.T.Cleanup(func() { _ = os.RemoveAll(temp) })
	m.Env = append(m.Env, "REMIT_DATABASE="+f.db.URL, "TMPDIR="+temp)
	return m
}

func fleetWorker(m *remittest.Repo) *exec.Cmd {
	return remittest.Start(m.T, m.Command("remit", "worker"))
}

// awaitIdle waits for the worker that the owner started on demand to exit, and
// checks that the remote is as it was.
func (f *fleet) awaitIdle() {
	f.T.Helper()
	remittest.Eventually(f.T, "the owner's worker has left", func() bool { return f.ownersWorker() == 0 })
	if refs := f.Git("ls-remote", "origin", "refs/remit/*", "refs/heads/remit/*"); refs != "" {
		f.T.Errorf("left on the remote:\n%s", refs)
	}
	f.Remit("trace", "verify").OK()
}

// ownersWorker returns the process id of the worker that was started on demand for this checkout, or 0.
func (f *fleet) ownersWorker() (pid int) {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range lines {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte("\x00worker\x00--root\x00"+f.Dir+"\x00")) {
			_, _ = fmt.Sscanf(path, "/proc/%d/", &pid)
		}
	}
	return pid
}

func fleetSays(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestFleetWorksAcrossMachines(t *testing.T) {
	f := newFleet(t, `verify: {build: "! grep -r flaw src"}`, `case $prompt in
		*Colour*) remit task progress "half way"; remit task ask "Which colour?" >src/colour; env >src/env;;
		*Copy*) cp src/colour src/copy;;
		*Spoil*) echo flaw >src/flaw;;
		*Hold*) echo part >src/part; echo holding; sleep 600;;
		*Late*) remit task ask "Now?" >src/late;;
	esac`)
	unclaimed := f.Delegate("Hold")
	remittest.Eventually(t, "it is sent", func() bool { return f.Task(unclaimed).Base != "" })
	fleetSays(t, f.Remit("task", "cancel", unclaimed).OK(), "Cancelled")
	if h := f.AwaitTask(unclaimed, task.Cancelled); len(h.Attempts) > 0 {
		t.Errorf("with no worker, the owner ran an agent: %+v", h.Attempts)
	}

	m := f.machine()
	worker := fleetWorker(m)
	c := f.Connect()
	c.Select("INT-1")
	first := c.OK("task_create", remittest.Args{"goal": "Colour it"}).Get("taskId")
	second := f.Delegate("--waiting-on", first, "--land", "review", "Copy it")
	fleetSays(t, f.AwaitTask(first, task.WaitingInput).Question.Text, "Which colour?")
	c.OK("task_respond", remittest.Args{"taskId": first, "response": "teal"})
	f.AwaitTask(first, task.Completed)
	fleetSays(t, f.Remit("task", "status", "--log", first).OK(), "half way", "Running on the worker")
	f.Remit("approve", f.AwaitTask(second, task.WaitingInput).Question.ApprovalID).OK()
	f.AwaitTask(second, task.Completed)
	if f.Read("src/copy") != "teal\n" || !strings.Contains(f.Read("src/env"), "HOME="+m.Home) || len(f.Records(trace.WriteEnd)) != 2 {
		t.Errorf("the checkout:\n%s", f.Git("status", "--short"))
	}

	spoiled := f.AwaitTask(f.Delegate("Spoil it"), task.Failed)
	if f.Exists("src/flaw") || f.Git("show", spoiled.Branch+":src/flaw") != "flaw" {
		t.Error("work that failed should be on a branch of the checkout, and nowhere else")
	}

	held := f.Delegate("Hold")
	remittest.Eventually(t, "its progress arrives", func() bool { return f.Task(held).Progress.Message == "holding" })
	m.Remit("task", "cancel", held).OK()
	f.AwaitTask(held, task.Cancelled)
	m.NothingLeftOf(held)

	// The owner applies its own current rules, whatever the worker found.
	late := f.Delegate("Late")
	f.AwaitTask(late, task.WaitingInput)
	f.Write(".intentignore", "src/late\n")
	f.Remit("task", "respond", late, "yes").OK()
	if h := f.AwaitTask(late, task.Failed); f.Exists("src/late") || h.Attempts[0].Outcome != task.Passed {
		t.Errorf("the owner's gate let it through: %v", h.Error)
	}

	f.Write(".env", "KEY=dummy\n")
	if h := f.AwaitTask(f.Delegate("Copy it"), task.Failed); h.Error.Code != fault.Forbidden || h.Base != "" {
		t.Errorf("a secrets file was sent: %v", h.Error)
	}

	fleetSays(t, m.Remit("worker").Stderr, "already")
	_ = worker.Process.Signal(syscall.SIGTERM)
	if err := worker.Wait(); err != nil || m.Git("status", "--short") != "" || strings.Contains(m.Git("for-each-ref"), "tsk_") {
		t.Errorf("the worker ended with %v, and left:\n%s%s", err, m.Git("status", "--short"), m.Git("for-each-ref"))
	}
	f.awaitIdle()

	wrong := f.Remit("task", "list", "--database", strings.Replace(f.db.URL, fleetPassword, fleetPassword+"2", 1))
	fleetSays(t, wrong.Stderr, "password authentication failed")
	f.Write("said", wrong.Stderr)
	for _, dir := range []string{f.Dir, f.Home, m.Dir, m.Home} {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(fleetPassword)) {
				t.Errorf("the password is in %s", path)
			}
			return nil
		})
	}
}

func TestFleetKeepsCheckoutsApart(t *testing.T) {
	f := newFleet(t, "", "echo $REMIT_TASK >>src/log")
	f.Write(".orchestration/active_intents.yaml", `active_intents:
  - {id: INT-1, name: Sign, status: IN_PROGRESS, owned_scope: ["src/**"]}
  - {id: INT-2, name: Fix, status: IN_PROGRESS, owned_scope: ["src/**"], workflow: tdflow}`)
	f.Commit("rules")
	f.Git("push", "-q", "origin", "main")
	other := &fleet{f.machine(), f.db, f.remote}
	fleetWorker(f.machine())
	mine, theirs := f.Delegate("--intent", "INT-1", "Sign"), other.Delegate("--intent", "INT-1", "Sign")
	f.AwaitTask(mine, task.Completed)
	other.AwaitTask(theirs, task.Completed)
	if f.Read("src/log") != mine+"\n" || other.Read("src/log") != theirs+"\n" {
		t.Errorf("the checkouts hold %q and %q", f.Read("src/log"), other.Read("src/log"))
	}

	// In the workflow's first phase, only tests could be written.
	f.Write(".orchestration/config.yaml", f.Read(".orchestration/config.yaml")+`verify: {test: "true"}`)
	f.Remit("intent", "transition", "INT-2", "green").OK()
	id := f.Delegate("--intent", "INT-2", "Sign")
	f.Remit("task", "status", "--wait", id)
	if h := f.Task(id); len(h.Checks) == 0 || !h.Checks[0].Passed {
		t.Errorf("the worker did not go by the owner's phase: %+v", h.Checks)
	}
	f.awaitIdle()
	other.awaitIdle()
}
