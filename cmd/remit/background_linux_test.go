package main

import (
	"os"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

const withoutSandbox = "sandbox: {mode: off}\n"

// backgroundProject is a repository with a server that has selected its intent.
type backgroundProject struct {
	*remittest.Repo
	client *remittest.Client
}

func newBackgroundProject(t *testing.T, config, script string) backgroundProject {
	t.Parallel()
	r := remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents: [{id: INT-1, name: Work, owned_scope: [src]}]\n",
		".orchestration/config.yaml":         config,
		".gitignore":                         "dist/\n*.db\n*.log\n",
		"src/a":                              "a\n",
		"other/b":                            "b\n",
		"run.sh":                             script,
	})
	p := backgroundProject{r, r.Connect()}
	p.client.Select("INT-1")
	return p
}

func (p backgroundProject) start() string {
	return p.client.OK("execute_command", remittest.Args{"command": "sh run.sh", "background": true}).Get("taskId")
}

// await waits until a field of a process's status holds some text, and returns the status.
func (p backgroundProject) await(id, field, text string) (status remittest.Result) {
	p.T.Helper()
	defer func() {
		if p.T.Failed() {
			p.T.Log(status.Text)
		}
	}()
	remittest.Eventually(p.T, field+" to hold "+text, func() bool {
		status = p.client.OK("task_status", remittest.Args{"taskId": id})
		return strings.Contains(status.Get("task."+field), text)
	})
	return status
}

func inBothModes(t *testing.T, test func(t *testing.T, config string)) {
	t.Parallel()
	t.Run("sandbox", func(t *testing.T) { test(t, "sandbox: {mode: required}\n") })
	t.Run("off", func(t *testing.T) { test(t, withoutSandbox) })
}

func TestBackgroundProcessSeesEditsAndIsRecorded(t *testing.T) {
	inBothModes(t, func(t *testing.T, config string) {
		p := newBackgroundProject(t, config, `echo "started with $(cat src/a)"
			until grep -q edited src/a; do sleep 0.05; done
			mkdir -p dist/deep && cp src/a dist/deep/a && cp src/a src/generated
			printf '\033[32mbuilt\033[0m %s\n' "$(cat dist/deep/a)"; sleep 600`)
		id := p.start()
		p.await(id, "output", "started with a")
		p.client.OK("read_file", remittest.Args{"path": "src/a"})
		p.client.OK("write_to_file", remittest.Args{"path": "src/a", "content": "edited\n"})
		p.await(id, "output", "built edited")
		if got := p.await(id, "changed", "src/generated").Get("task.changed"); got != `["src/generated"]` || p.Read("dist/deep/a") != "edited\n" {
			t.Errorf("it changed %s", got)
		}
		if got := p.Remit("task", "list").OK() + p.Remit("task", "status", id).OK(); !strings.Contains(got, "test-client  run sh run.sh") || !strings.Contains(got, "built edited") {
			t.Errorf("the command line shows:\n%s", got)
		}
		if got := p.client.OK("task_cancel", remittest.Args{"taskId": id}); got.Get("status") != "cancelled" || got.Get("error") != "" {
			t.Errorf("got %s", got.Text)
		}
		if writes := p.Records(trace.WriteEnd); len(writes) != 2 || !strings.Contains(p.Remit("resolve", "--list").OK(), "no standing") {
			t.Errorf("the ledger has %d changes", len(writes))
		}
	})
}

func TestBackgroundProcessWritesOnlyWhatItMay(t *testing.T) {
	allowed := []string{
		"mkdir -p dist/a/b && echo 1 > dist/a/b/f && mv dist/a dist/c && chmod 600 dist/c/b/f && touch -d 2020-01-01 dist/c/b/f && test -w dist",
		"ln dist/c/b/f dist/hard && rm dist/hard && ln -s ../other/b dist/link && cp -a dist/c dist/d && rm -r dist/d && rm -f dist/none",
		"echo 1 > vite.config.ts.timestamp-1-a.mjs && rm vite.config.ts.timestamp-1-a.mjs && echo 1 > vite.config.ts.timestamp-2-b.mjs",
		"echo row >> dev.db && echo 1 > new.log && echo 2 > new.log",
		"sed -i s/a/z/ src/a && (umask 077; echo 1 > src/private) && git status --short > /dev/null",
	}
	refused := []string{
		"echo x > other/b", "echo x >> other/b", "echo x > other/new", "rm other/b", "mv other dist/other", "chmod +x other/b", "chmod 700 other",
		"echo x > dist/link", "ln other/b dist/b", "mv dist/c other/c", "echo x > dist/tracked", "mv dist src/dist", "truncate -s0 other/b",
		"echo x >> .orchestration/config.yaml", "echo x >> .git/config", "git commit -qam x", "echo x > dev.db", "rm dev.db", "rm src/a",
	}
	script := ""
	for _, line := range allowed {
		script += "(" + line + ") || echo 'WRONG: " + line + "'\n"
	}
	for _, line := range refused {
		script += "(" + line + ") 2>/dev/null && echo 'WRONG: " + line + "'\n"
	}
	p := newBackgroundProject(t, "sandbox: {mode: required}\n", script+"echo finished\n")
	p.Write("dist/tracked", "t\n")
	p.Git("add", "-f", "dist/tracked")
	p.Commit("track a file in an ignored folder")
	p.Write("dev.db", "rows\n")
	status := p.await(p.start(), "status", "completed")
	if got := status.Get("task.output"); got != "finished\n" || !strings.Contains(status.Get("task.warnings"), "could not write other/b") {
		t.Errorf("got %s", status.Text)
	}
	if got := p.Git("status", "--porcelain", "--", ":!.orchestration/trace"); strings.TrimSpace(got) != "M src/a\n?? src/private" {
		t.Errorf("git status:\n%s", got)
	}
	built, _ := os.Stat(p.Path("dist/c/b/f"))
	private, _ := os.Stat(p.Path("src/private"))
	if built.Mode() != 0o600 || built.ModTime().Year() > 2020 || private.Mode() != 0o600 || p.Read("dev.db") != "rows\nrow\n" {
		t.Errorf("got modes %v and %v, the time %v, and rows %q", built.Mode(), private.Mode(), built.ModTime(), p.Read("dev.db"))
	}
}

func TestBackgroundProcessIsJudgedBeforeItStarts(t *testing.T) {
	inBothModes(t, func(t *testing.T, config string) {
		p := newBackgroundProject(t, config, "")
		p.client.Refused(fault.ScopeViolation, "execute_command", remittest.Args{"command": "sleep 600 > other/b", "background": true})
		p.client.Refused(fault.ApprovalRequired, "execute_command", remittest.Args{"command": "git reset --hard", "background": true})
		if got := p.Remit("task", "list").OK(); !strings.Contains(got, "no tasks") {
			t.Errorf("got %s", got)
		}
	})
}

func TestBackgroundProcessWithoutSandboxIsReconciled(t *testing.T) {
	p := newBackgroundProject(t, withoutSandbox, "echo x >> other/b; sleep 600")
	id := p.start()
	p.await(id, "warnings", "other/b")
	if got := p.Remit("resolve", "--list").OK(); !strings.Contains(got, "SCOPE_VIOLATION") {
		t.Errorf("got %s", got)
	}
	p.Remit("intent", "abandon", "INT-1").OK()
	p.await(id, "warnings", "no longer open")
	p.await(id, "error.code", "SCOPE_VIOLATION")
}

func TestBackgroundProcessEndsWithAKilledServer(t *testing.T) {
	inBothModes(t, func(t *testing.T, config string) {
		p := newBackgroundProject(t, config, "mkdir -p ~/.cache; setsid flock ~/.cache/lock sh -c 'echo ready; sleep 600' & wait")
		id := p.start()
		p.await(id, "output", "ready")
		free := func() bool { return p.Run("flock", "-n", p.Home+"/.cache/lock", "true").Exit == 0 }
		if free() {
			t.Fatal("the process does not hold its lock")
		}
		_ = p.client.Process.Process.Kill()
		remittest.Eventually(t, "the process to end", free)
		if got := p.Remit("task", "list").OK(); !strings.Contains(got, id+"  failed") {
			t.Errorf("got %s", got)
		}
	})
}

func TestProcessLeftRunningNamesBackground(t *testing.T) {
	inBothModes(t, func(t *testing.T, config string) {
		p := newBackgroundProject(t, config, "")
		for command, warns := range map[string]bool{"nohup sleep 600 &": true, "sleep 0.01 & wait": false} {
			if got := p.client.OK("execute_command", remittest.Args{"command": command}); strings.Contains(got.Get("warnings"), "background") != warns {
				t.Errorf("%s: got %s", command, got.Text)
			}
		}
	})
}

func TestCancelledLongCallIsNoError(t *testing.T) {
	t.Parallel()
	r := execRepo(t, "")
	client := r.Connect("--patience", "50ms")
	id := client.OK("execute_command", remittest.Args{"command": "sleep 600"}).Get("taskId")
	client.OK("task_cancel", remittest.Args{"taskId": id})
	if got := (backgroundProject{r, client}).await(id, "status", "cancelled"); got.Get("task.error") != "" {
		t.Errorf("got %s", got.Text)
	}
}
