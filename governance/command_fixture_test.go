//go:build linux

package governance

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/governance/internal/violation"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/workspace"
)

// commandProject owns in/**. The branch "other" differs in out/a, and a person
// has work of their own in out/draft and out/edited.
const commandProject = `git init -q -b main --template= .; mkdir -p in out/sub .orchestration .git/hooks .git/info
git config user.name a; git config user.email a@example.com
echo mine > in/a; echo one > out/a; echo b > out/sub/b; echo log > out/kept.log; echo e > out/edited; ln -s ../out/a in/to-out
printf 'build/\n*.log\n*.db\n.env\n*.local.json\nagent_trace.jsonl\nintent_map.md\n' > .gitignore
printf -- '--- a/out/a\n+++ b/out/a\n@@ -1 +1 @@\n-one\n+two\n' > in/patch
echo 'active_intents: [{id: INT-1, name: Work, status: IN_PROGRESS, owned_scope: ["in/**"]}]' > .orchestration/active_intents.yaml
git add -f .; git commit -qm start; git switch -qc other; echo other > out/a; git commit -qam other; git switch -q main
echo draft > out/draft; echo more >> out/edited`

type commandFixture struct {
	*testing.T
	*Work
	how transact.Enforcement
}

// commandHome keeps a test's commands, and git, away from the user's own
// files, and makes the project that its fixtures copy.
func commandHome(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("PATH", "/usr/local/bin:/usr/bin:/bin")
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GOPATH", "REMIT_COMMAND", "REMIT_TASK"} {
		t.Setenv(name, "")
	}
	if out, err := exec.Command("sh", "-ec", "mkdir ~/project; cd ~/project; "+commandProject).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// inBothModes runs a test in the sandbox, where there is one, and without it.
func inBothModes(t *testing.T, name, config string, test func(*commandFixture)) {
	for _, how := range []transact.Enforcement{transact.Sandboxed, transact.Unsandboxed} {
		inMode(t, how, string(how)+"/"+name, config, test)
	}
}

func sandboxed(t *testing.T, name, config string, test func(*commandFixture)) {
	inMode(t, transact.Sandboxed, name, config, test)
}

func unsandboxed(t *testing.T, name, config string, test func(*commandFixture)) {
	inMode(t, transact.Unsandboxed, name, config, test)
}

// inMode runs a test beside the others, with a fixture of its own.
func inMode(t *testing.T, how transact.Enforcement, name, config string, test func(*commandFixture)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(newCommandFixture(t, how, config))
	})
}

func newCommandFixture(t *testing.T, how transact.Enforcement, config string) *commandFixture {
	t.Helper()
	if how == transact.Unsandboxed {
		config += "\nsandbox: {mode: off}"
	}
	root := filepath.Join(t.TempDir(), "project")
	setup := exec.Command("sh", "-ec", `cp -R ~/project "$0"; cd "$0"; echo "$1" > .orchestration/config.yaml; git update-index -q --refresh || :`, root, config)
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	ws, err := workspace.At(root)
	if err != nil {
		t.Fatal(err)
	}
	r := Open(ws)
	t.Cleanup(r.Close)
	if got, why, _ := r.Enforcement(t.Context()); got != how {
		t.Skip(why)
	}
	return &commandFixture{t, r.Work(Cause{Intent: "INT-1", Tool: "execute_command"}), how}
}

// person runs a script as a person would, outside remit.
func (f *commandFixture) person(script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.Repo.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// script returns a command that runs some text which parsing cannot see.
func (f *commandFixture) script(text string) string {
	file := filepath.Join(os.Getenv("HOME"), rand.Text())
	if err := os.WriteFile(file, []byte(text+"\n"), 0o600); err != nil {
		f.Fatal(err)
	}
	return "sh " + file
}

func (f *commandFixture) succeeds(line string, changed ...string) *Execution {
	f.Helper()
	got, err := f.Execute(f.Context(), Command{Line: line})
	if err != nil || got.ExitCode != 0 || got.Enforcement != f.how || strings.Join(got.Changed, " ") != strings.Join(changed, " ") {
		f.Fatalf("%s: got %+v, %v; want it to change %q", line, got, err, changed)
	}
	return got
}

func (f *commandFixture) refused(line string, code fault.Code) (details map[string]any) {
	f.Helper()
	got, err := f.Execute(f.Context(), Command{Line: line})
	if !fault.Is(err, code) {
		f.Fatalf("%s: got %+v, %v; want %s", line, got, err, code)
	}
	return fault.From(err).With("message", err.Error()).Details
}

// asks checks that a command needs approval, which it then gives.
func (f *commandFixture) asks(line, reason string) {
	f.Helper()
	refusal := f.refused(line, fault.ApprovalRequired)
	if !strings.Contains(refusal["message"].(string), reason) {
		f.Fatalf("%s: asked %q, want %q", line, refusal["message"], reason)
	}
	if _, err := f.Repo.Settle(f.Context(), refusal["approval_id"].(string), Decision{Approve: true}); err != nil {
		f.Fatal(err)
	}
}

func (f *commandFixture) standing() string {
	f.Helper()
	breaches, err := f.Repo.Breaches()
	if err != nil {
		f.Fatal(err)
	}
	return strings.Join(violation.BreachPaths(breaches), " ")
}
