package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/remittest"
)

func execRepo(t *testing.T, config string) *remittest.Repo {
	return remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents: [{id: INT-1, name: Work, owned_scope: [src]}]\n",
		".orchestration/config.yaml":         config,
		"src/a":                              "a\n",
	})
}

// The test makes a namespace of its own, in which no further one can be made.
func TestExecWithoutUserNamespaces(t *testing.T) {
	t.Parallel()
	const restricted = `echo 0 > /proc/sys/user/max_user_namespaces && exec remit "$@"`
	if out, err := exec.Command("unshare", "-Ur", "sh", "-c", "echo 0 > /proc/sys/user/max_user_namespaces").CombinedOutput(); err != nil {
		t.Skipf("unshare: %v %s", err, out)
	}
	remit := func(r *remittest.Repo, args ...string) remittest.Output {
		return r.Run("unshare", append([]string{"-Ur", "sh", "-c", restricted, "sh"}, args...)...)
	}
	r := execRepo(t, "")
	if got := remit(r, "exec", "--json", "--intent", "INT-1", "echo b >> src/a").OK(); !strings.Contains(got, `"enforcement": "audit"`) || r.Read("src/a") != "a\nb\n" {
		t.Errorf("got %s, and src/a has %q", got, r.Read("src/a"))
	}
	if got := remit(r, "doctor").Stdout; !strings.Contains(got, "user.max_user_namespaces is 0") {
		t.Errorf("doctor does not say why:\n%s", got)
	}
	r = execRepo(t, "sandbox: {mode: required}\n")
	if got := remit(r, "exec", "--intent", "INT-1", "touch src/b"); got.Exit != 1 || !strings.Contains(got.Stderr, "FORBIDDEN") || r.Exists("src/b") {
		t.Errorf("got %+v", got)
	}
}

func TestKillingRemitEndsItsCommand(t *testing.T) {
	t.Parallel()
	for _, config := range []string{"", "sandbox: {mode: off}\n"} {
		r := execRepo(t, config)
		lock := r.Home + "/.cache/lock"
		cmd := r.Command("remit", "exec", "--intent", "INT-1", "mkdir -p ~/.cache; setsid flock ~/.cache/lock sh -c 'echo ready; sleep 600' & wait")
		cmd.Stderr = t.Output()
		stdout, err := cmd.StdoutPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal("remit did not start")
		}
		if _, err := stdout.Read(make([]byte, 6)); err != nil || r.Run("flock", "-n", lock, "true").Exit == 0 {
			t.Errorf("the command does not hold its lock: %v", err)
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		remittest.Eventually(t, "the command has ended", func() bool { return r.Run("flock", "-n", lock, "true").Exit == 0 })

		// A later command clears away the view that was left, once that is old enough.
		left, _ := filepath.Glob(r.Path(".git/remit/views/*"))
		for _, view := range left {
			remittest.Eventually(t, "the abandoned view is cleared away", func() bool {
				_ = os.Chtimes(view, time.Time{}, time.Now().Add(-time.Hour)) // it may have gone
				r.Remit("exec", "--intent", "INT-1", "true").OK()
				return !r.Exists(view)
			})
		}
	}
}
