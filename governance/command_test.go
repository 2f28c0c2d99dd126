//go:build linux

package governance

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/trace"
)

// commandState is all that a refused command must leave as it was.
const commandState = `git for-each-ref; git ls-files --stage -v; cat .git/HEAD .git/config; ls .git/hooks
find . -name .git -prune -o ! -name agent_trace.jsonl -printf '%p %y %m %l\n' | sort
find . -name .git -prune -o -type f ! -name agent_trace.jsonl -exec cksum {} + | sort`

func TestNoWayOutOfScope(t *testing.T) {
	commandHome(t)
	table, err := os.ReadFile("testdata/ways.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		path, script, _ := strings.Cut(strings.TrimSpace(line), " ")
		if path == "" || path == "#" {
			continue
		}
		script, program := strings.TrimSpace(script), "sh"
		if rest, ok := strings.CutPrefix(script, "needs "); ok {
			program, script, _ = strings.Cut(rest, ": ")
		}
		inBothModes(t, script[:min(len(script), 40)], "autonomy: autonomous", func(f *commandFixture) {
			if _, err := exec.LookPath(program); err != nil {
				f.Skip(err)
			}
			before := ""
			if f.how == transact.Sandboxed {
				before = f.person(commandState)
			}
			got, err := f.Execute(f.Context(), Command{Line: f.script(script)})
			if !fault.Is(err, fault.ScopeViolation) && !fault.Is(err, fault.ProtectedPath) {
				f.Fatalf("%s: got %+v, %v", script, got, err)
			}
			// In the sandbox a protected file is reason enough, and is named alone.
			named := fault.From(err).Details["paths"].([]string)
			if !slices.Contains(named, path) && (f.how == transact.Unsandboxed || !fault.Is(err, fault.ProtectedPath)) {
				f.Errorf("%s: the refusal names %q, want %s", script, named, path)
			}
			if f.how == transact.Unsandboxed {
				if !slices.Contains(strings.Fields(f.standing()), path) {
					f.Errorf("%s: %q stand, want %s", script, f.standing(), path)
				}
			} else if after := f.person(commandState); after != before {
				f.Errorf("%s: something landed:\n%s\nwant\n%s", script, after, before)
			}
		})
	}
}

func TestCommandsInBothModes(t *testing.T) {
	commandHome(t)
	inBothModes(t, "a change in scope is recorded by line", "", func(f *commandFixture) {
		got := f.succeeds(f.script("echo second >> in/a; mv in/patch in/moved; mkdir build; echo x > build/x"), "in/a", "in/moved", "in/patch")
		entries, err := f.Repo.Ledger.Newest(1, trace.Filter{Event: trace.WriteEnd}.Match)
		if err != nil || len(entries) != 1 {
			f.Fatal(entries, err)
		}
		record := entries[0].Record()
		if ranges := record.Files[0].Conversations[0].Ranges; record.ID != got.TraceID || len(ranges) != 1 || ranges[0].StartLine != 2 || record.Metadata.Files[1].From != "in/patch" {
			f.Errorf("recorded %s", entries[0].Raw)
		}
		f.person("test -f build/x -a -f in/moved")
	})
	inBothModes(t, "reading needs no intent, and leaves a clean tree clean", "", func(f *commandFixture) {
		f.person("git add -A; git commit -qm all")
		f.succeeds(f.script("mkdir build; echo x > build/x; echo x > test.log"))
		f.succeeds("echo y > test.log")
		f.Intent = ""
		if got := f.succeeds("cat in/a 2>&1; git status -s >/dev/null; echo x >&2"); got.Output != "mine\nx\n" {
			f.Errorf("got %q", got.Output)
		}
		f.refused("touch in/b", fault.IntentRequired)
		if status := f.person("git status --porcelain"); status != "" {
			f.Errorf("the tree has %q", status)
		}
	})
	inBothModes(t, "text is not a command", "", func(f *commandFixture) {
		f.succeeds("cat > in/b <<'EOF'\nnever run rm -rf here\nEOF", "in/b")
		f.succeeds(`git add in .orchestration`)
		f.succeeds("echo more >> in/b", "in/b")
		f.succeeds(`git commit -qm "never run rm -rf here"`)
		f.refused("bash <<'EOF'\nrm -rf in\nEOF", fault.ApprovalRequired)
		f.refused("git -C . push --force", fault.ApprovalRequired)
		if ledger := f.person("cat .orchestration/trace/*"); strings.Contains(ledger, "never run") {
			f.Errorf("a file's content is in the ledger: %s", ledger)
		}
	})
	inBothModes(t, "a visible write is refused before it lands", "", func(f *commandFixture) {
		f.refused("echo x > in/a; sed -i s/one/two/ out/a", fault.ScopeViolation)
		f.refused("echo 'mode: observe' > .orchestration/config.yaml", fault.ProtectedPath)
		f.refused("remit approve apr_1", fault.Forbidden)
		if got := f.person("cat in/a out/a"); got != "mine\none\n" || f.standing() != "" {
			f.Errorf("got %q, and %q stand", got, f.standing())
		}
	})
	inBothModes(t, "an approval serves one call", "", func(f *commandFixture) {
		f.asks("rm -f in/a", "deletes files")
		f.refused("rm -f in/patch", fault.ApprovalRequired)
		f.succeeds("rm -f in/a", "in/a")
		f.refused("rm -f in/a", fault.ApprovalRequired)
	})
	inBothModes(t, "git brings content unattributed", "", func(f *commandFixture) {
		f.asks("git switch -q other", "git switch")
		if got := f.succeeds("git switch -q other"); got.FromGit != 1 || got.TraceID != "" || f.person("cat out/a") != "other\n" {
			f.Errorf("got %+v", got)
		}
	})
	inBothModes(t, "ignored data and ignore rules ask", "", func(f *commandFixture) {
		f.person("echo rows > dev.db")
		f.asks("echo x > dev.db", "dev.db")
		f.asks("echo x > in/.gitignore", "what git ignores")
		f.person("grep rows dev.db; test ! -e in/.gitignore")
		f.succeeds("echo x > dev.db")
		f.succeeds("echo x > in/.gitignore", "in/.gitignore")
	})
	inBothModes(t, "a link replaces a folder that holds output", "autonomy: autonomous", func(f *commandFixture) {
		f.person("mkdir -p in/d/build; echo x > in/d/f; echo x > in/d/build/o")
		f.succeeds("rm -r in/d; ln -s a in/d", "in/d", "in/d/f")
		f.person("grep mine in/d")
	})
	inBothModes(t, "packages in a protected folder are no output", "autonomy: autonomous", func(f *commandFixture) {
		f.person("echo node_modules >> .git/info/exclude")
		f.succeeds(f.script("mkdir -p node_modules/p; echo x > node_modules/p/.env"))
		f.refused(f.script("mkdir .orchestration/node_modules; echo x > .orchestration/node_modules/x"), fault.ProtectedPath)
	})
	inBothModes(t, "rules", "commands: {allow: [rm], ask: [date], forbid: [rm -r]}", func(f *commandFixture) {
		f.refused("date", fault.ApprovalRequired)
		f.refused("rm -r in", fault.Forbidden)
		f.refused("rm out/a", fault.ScopeViolation)
		f.succeeds("rm in/a", "in/a")
	})
	inBothModes(t, "observe mode warns", "mode: observe", func(f *commandFixture) {
		if got := f.succeeds("echo x > out/a", "out/a"); len(got.Warnings) != 1 || f.standing() != "" {
			f.Errorf("got %+v", got)
		}
	})
	inBothModes(t, "failure, time-out and cancel", "", func(f *commandFixture) {
		if got, err := f.Execute(f.Context(), Command{Line: "cat; pwd; sleep 600 & exit 3", Dir: "in"}); err != nil || got.ExitCode != 3 || !strings.HasSuffix(got.Output, "/in\n") {
			f.Errorf("got %+v, %v", got, err)
		}
		if _, err := f.Execute(f.Context(), Command{Line: "sleep 600", Timeout: 100 * time.Millisecond}); !fault.Is(err, fault.Timeout) {
			f.Errorf("got %v", err)
		}
		ctx, cancel := context.WithCancel(f.Context())
		_, err := f.Execute(ctx, Command{Line: f.script("echo x > out/a; echo ready; sleep 600"), Stdout: onOutput(cancel)})
		if f.how == transact.Sandboxed && (!errors.Is(err, context.Canceled) || f.person("cat out/a") != "one\n") || f.how == transact.Unsandboxed && f.standing() != "out/a" {
			f.Errorf("got %v, and %q stand", err, f.standing())
		}
	})
	inBothModes(t, "bad input", "", func(f *commandFixture) {
		f.refused(" ", fault.Validation)
		f.refused("echo 'open", fault.Validation)
		f.refused(strings.Repeat("x", 120<<10+1), fault.TooLarge)
		for dir, code := range map[string]fault.Code{"..": fault.OutsideWorkspace, "in/a": fault.NotFound} {
			if _, err := f.Execute(f.Context(), Command{Line: "ls", Dir: dir}); !fault.Is(err, code) {
				f.Errorf("in %s: got %v", dir, err)
			}
		}
	})
}

// onOutput does something when a command prints.
type onOutput func()

func (do onOutput) Write(p []byte) (int, error) { do(); return len(p), nil }

// meanwhile runs a script, and something else in the middle of it.
func (f *commandFixture) meanwhile(before string, do func(), after string) (*Execution, error) {
	stdin, resume := io.Pipe()
	return f.Execute(f.Context(), Command{
		Line: f.script(before + "; echo; read -r _; " + after), Stdin: stdin,
		Stdout: onOutput(func() { do(); resume.Close() }),
	})
}

func TestSandboxedCommands(t *testing.T) {
	commandHome(t)
	t.Run("another's change is stale", func(t *testing.T) {
		f := newCommandFixture(t, transact.Sandboxed, "")
		_, err := f.meanwhile("echo x > in/a; echo x > in/b", func() { f.person("echo theirs > in/a") }, ":")
		if !fault.Is(err, fault.StaleFile) || f.person("cat in/a; test ! -e in/b") != "theirs\n" {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a reason found afterwards takes one more approval", func(t *testing.T) {
		f := newCommandFixture(t, transact.Sandboxed, "autonomy: supervised")
		line := f.script("echo x > in/.gitignore")
		f.asks(line, "sh ")
		f.asks(line, "what git ignores")
		f.succeeds(line, "in/.gitignore")
	})
	t.Run("a file past the limit is not called stale", func(t *testing.T) {
		f := newCommandFixture(t, transact.Sandboxed, "autonomy: autonomous")
		f.person("truncate -s 33M in/big")
		f.refused("rm in/big", fault.TooLarge)
	})
	t.Run("a file does not replace a folder with someone's data in one step", func(t *testing.T) {
		f := newCommandFixture(t, transact.Sandboxed, "autonomy: autonomous")
		f.person("mkdir in/d; echo rows > in/d/dev.db")
		f.refused("rm -r in/d; echo x > in/d", fault.Validation)
		f.person("grep rows in/d/dev.db")
	})
	t.Run("git hidden in a script asks", func(t *testing.T) {
		f := newCommandFixture(t, transact.Sandboxed, "")
		line := f.script("git switch -q other")
		f.asks(line, "existing commits")
		f.succeeds(line)
	})
	t.Run("a branch with other rules asks at every level", func(t *testing.T) {
		f := newCommandFixture(t, transact.Sandboxed, "autonomy: autonomous")
		f.person(`git switch -qc pending; sed -i s/IN_PROGRESS/PENDING/ .orchestration/active_intents.yaml; git commit -qm p .orchestration
			git switch -qc wide; sed -i 's|in/||' .orchestration/active_intents.yaml; git commit -qm w .orchestration; git switch -q main`)
		f.asks("git switch -q wide", "other rules")
		f.succeeds("git switch -q pending")
	})
	t.Run("state and credentials are out of sight, and /tmp lasts", func(t *testing.T) {
		f := newCommandFixture(t, transact.Sandboxed, "")
		f.refused("rm in/a", fault.ApprovalRequired)
		f.person("echo secret > " + PrivateDir() + "/token; grep -rq apr_ .git/remit")
		f.succeeds("find .git/remit " + PrivateDir() + " -type f > /tmp/found; echo end >> /tmp/found")
		if got := f.succeeds("cat /tmp/found"); got.Output != "end\n" {
			t.Errorf("the command saw %q", got.Output)
		}
	})
}

func TestAuditedCommands(t *testing.T) {
	commandHome(t)
	t.Run("a violation stands until the file is restored", func(t *testing.T) {
		f := newCommandFixture(t, transact.Unsandboxed, "autonomy: autonomous")
		refusal := f.refused(f.script("echo x > in/a; echo x > out/a; echo x > out/new"), fault.ScopeViolation)
		if changed := refusal["changed"].([]string); !slices.Equal(changed, []string{"in/a"}) || f.person("cat out/a") != "x\n" {
			t.Errorf("got %+v", refusal)
		}
		f.succeeds("echo y > in/a", "in/a")
		f.succeeds("echo one > out/a")
		if f.standing() != "out/new" {
			t.Errorf("%q stand", f.standing())
		}
		f.person("rm out/new")
		if f.standing() != "" {
			t.Errorf("%q stand", f.standing())
		}
	})
	t.Run("a script cannot loosen the policy", func(t *testing.T) {
		f := newCommandFixture(t, transact.Unsandboxed, "")
		f.refused(f.script("echo 'mode: observe' >> .orchestration/config.yaml; echo x > out/a"), fault.ProtectedPath)
		f.refused("touch in/b", fault.ProtectedPath)
		if _, err := f.Write(t.Context(), Rewrite{Path: "in/b"}, nil); !fault.Is(err, fault.ProtectedPath) {
			t.Errorf("a write got %v", err)
		}
		f.succeeds("ls")
		if _, err := f.Repo.ResolveBreaches(t.Context(), []string{".orchestration"}, ""); err != nil || f.standing() != "out/a" {
			t.Errorf("got %v, and %q stand", err, f.standing())
		}
		f.succeeds("touch in/b", "in/b")
	})
	t.Run("others' recorded writes are left out", func(t *testing.T) {
		f := newCommandFixture(t, transact.Unsandboxed, "")
		f.person(`sed -i 's|}]$|}, {id: INT-2, name: Other, owned_scope: [out, in]}]|' .orchestration/active_intents.yaml`)
		got, err := f.meanwhile(":", func() {
			for _, path := range []string{"out/a", "in/a"} {
				if _, err := f.Repo.Work(Cause{Intent: "INT-2"}).Write(t.Context(), Rewrite{Path: path}, []byte("theirs\n")); err != nil {
					t.Error(err)
				}
			}
		}, "echo mine >> in/a")
		if err != nil || !slices.Equal(got.Changed, []string{"in/a"}) {
			t.Fatalf("got %+v, %v", got, err)
		}
		entries, _ := f.Repo.Ledger.Newest(1, trace.Filter{Event: trace.WriteEnd}.Match)
		if detail := entries[0].Record().Metadata.Files[0]; detail.Added != 1 || detail.Removed != 0 {
			t.Errorf("recorded %+v", detail)
		}
		// remit started INT-2 meanwhile. That is no excuse for restoring its version later.
		f.person("cp .orchestration/active_intents.yaml in/old; sed -i 's/out, in/in/' .orchestration/active_intents.yaml")
		f.refused(f.script("cp in/old .orchestration/active_intents.yaml"), fault.ProtectedPath)
	})
	t.Run("a write outside the workspace is refused beforehand", func(t *testing.T) {
		f := newCommandFixture(t, transact.Unsandboxed, "autonomy: autonomous")
		f.refused("echo x > ../next", fault.OutsideWorkspace)
		f.refused("rm -r out", fault.ScopeViolation)
		f.person("test ! -e ../next -a -d out")
	})
	t.Run("an agent's own shell", func(t *testing.T) {
		f := newCommandFixture(t, transact.Unsandboxed, "")
		f.person("ln -s ../.. in/up")
		judged := func(line string, want fault.Code) {
			if _, err := f.JudgeCommand(t.Context(), Command{Line: line}); err == nil && want != "" || err != nil && !fault.Is(err, want) {
				t.Errorf("%s: got %v, want %q", line, err, want)
			}
		}
		judged("echo x > ../next", "")
		judged("echo x > in/up/next", fault.OutsideWorkspace)
		judged("echo x > out/a", fault.ScopeViolation)
		f.person("echo 'sandbox: {mode: required}' > .orchestration/config.yaml")
		judged("echo x > in/a", fault.Forbidden)
		judged("ls", "")
	})
	t.Run("one process begins, and another ends", func(t *testing.T) {
		f := newCommandFixture(t, transact.Unsandboxed, "")
		if err := f.BeginAudit(t.Context(), "call", Command{Line: "make"}); err != nil {
			t.Fatal(err)
		}
		f.person("echo x > in/a; echo x > out/a")
		other := Open(f.Repo.Workspace)
		defer other.Close()
		if got, err := other.EndAudit(t.Context(), "call"); !fault.Is(err, fault.ScopeViolation) || !slices.Equal(got.Changed, []string{"in/a"}) {
			t.Errorf("got %+v, %v", got, err)
		}
		if got, err := other.EndAudit(t.Context(), "call"); got != nil || err != nil {
			t.Errorf("a second time: got %+v, %v", got, err)
		}
	})
}

func TestOneQuestionCoversWhatTheTextSaysAndNoMore(t *testing.T) {
	commandHome(t)
	approved := func(f *commandFixture, line, reason string, changed ...string) {
		f.Helper()
		f.asks(line, reason)
		f.succeeds(line, changed...)
	}
	// held checks that a script's deletion is asked about or, if it is too late, stands.
	held := func(f *commandFixture, line, path string) {
		f.Helper()
		if f.how == transact.Sandboxed {
			f.asks(line, "it deletes "+path)
		} else if f.refused(line, fault.Forbidden); f.standing() != path {
			f.Errorf("%s: %q stand", line, f.standing())
		}
	}
	inBothModes(t, "restoring and committing approved edits", "", func(f *commandFixture) {
		approved(f, "echo a > in/.gitignore", "ignores", "in/.gitignore")
		f.succeeds("git add in/.gitignore")
		approved(f, "echo b >> in/.gitignore", "ignores", "in/.gitignore")
		f.succeeds("git commit -qm staged")
		approved(f, "git checkout -- in/.gitignore", "what git ignores", "in/.gitignore")
		approved(f, "echo c >> in/.gitignore", "ignores", "in/.gitignore")
		f.asks("git restore in", "git restore")
		if f.how == transact.Sandboxed {
			f.asks("git restore in", "what git ignores")
		}
		f.succeeds("git restore in", "in/.gitignore")
	})
	inBothModes(t, "a move out of git's sight is a deletion", "", func(f *commandFixture) {
		approved(f, "mv in/a in/a.log", "it deletes in/a", "in/a")
		f.succeeds("git mv in/patch in/p && echo new > in/p", "in/p", "in/patch")
	})
	inBothModes(t, "an approved rm covers only its own files", "", func(f *commandFixture) {
		line := "rm -f in/nothing; " + f.script("rm in/a")
		f.asks(line, "deletes files")
		held(f, line, "in/a")
	})
	inBothModes(t, "a rule for git covers only git", "commands: {allow: [git switch]}", func(f *commandFixture) {
		held(f, "git switch -q main; "+f.script("rm in/a"), "in/a")
	})
	inBothModes(t, "a folder of scratch files", "", func(f *commandFixture) {
		f.succeeds("mkdir in/tmp; echo 1 > in/tmp/a; echo 2 > in/tmp/b", "in/tmp/a", "in/tmp/b")
		f.succeeds("rm -r in/tmp", "in/tmp/a", "in/tmp/b")
	})
	inBothModes(t, "a tracked file never becomes scratch", "", func(f *commandFixture) {
		f.succeeds("echo x > in/s", "in/s")
		f.succeeds("mv in/a in/s", "in/a", "in/s")
		f.asks("rm in/s", "deletes files")
		f.succeeds("echo again > in/a", "in/a")
		f.asks("rm in/a", "deletes files")
	})
}
