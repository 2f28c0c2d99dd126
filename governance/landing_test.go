//go:build linux

package governance

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"remit/internal/command/transact"
	"remit/internal/fault"
)

// keeps runs a command with keep_in_scope.
func (f *commandFixture) keeps(line string) (*Execution, error) {
	return f.Execute(f.Context(), Command{Line: line, KeepInScope: true})
}

func (f *commandFixture) warns(got *Execution, part string) {
	f.Helper()
	if !strings.Contains(strings.Join(got.Warnings, "\n"), part) {
		f.Errorf("no warning has %q: %+v", part, got)
	}
}

func TestOnlyWhatIsWrongIsDropped(t *testing.T) {
	commandHome(t)
	const auto = "autonomy: autonomous"
	sandboxed(t, "a formatter touches a file out of scope", "", func(f *commandFixture) {
		line := f.script("echo x >> in/a; echo x >> out/a; mkdir out/new build; echo x > out/new/f; rm out/sub/b; cat out/a > build/o")
		if _, err := f.Execute(f.Context(), Command{Line: line}); !strings.Contains(fault.From(err).Next, "keep_in_scope") {
			f.Fatalf("got %v", err)
		}
		got, err := f.keeps(line)
		if err != nil || strings.Join(got.Changed, " ") != "in/a" || strings.Join(got.Dropped, " ") != "out/a out/new/f out/sub/b" {
			f.Fatalf("got %+v, %v", got, err)
		}
		f.person("grep x in/a; git diff --quiet out/a out/sub; test ! -e out/new; test build/o -ot out/a")
	})
	sandboxed(t, "a move out of scope is dropped whole", auto, func(f *commandFixture) {
		if got, err := f.keeps("mv in/a out/moved"); err != nil || strings.Join(got.Dropped, " ") != "in/a out/moved" {
			f.Fatalf("got %+v, %v", got, err)
		}
		f.person("grep mine in/a; test ! -e out/moved")
	})
	for _, to := range []string{"out/moved", "out/a"} {
		sandboxed(t, "and so is one that is edited, to "+to, auto, func(f *commandFixture) {
			if got, err := f.keeps("mv in/patch " + to + " && sed -i s/two/2/ " + to + "; rm in/a"); err != nil || strings.Join(got.Dropped, " ") != "in/patch "+to {
				f.Fatalf("got %+v, %v", got, err)
			}
			f.person("grep two in/patch; test ! -e in/a")
		})
	}
	sandboxed(t, "the rest still passes the gate", "", func(f *commandFixture) {
		for script, code := range map[string]fault.Code{
			"echo x >> out/a; git commit -qm x out/a": fault.ScopeViolation,
			"echo x >> out/a; echo x > in/.gitignore": fault.ApprovalRequired,
		} {
			if got, err := f.keeps(f.script(script)); !fault.Is(err, code) {
				f.Errorf("%s: got %+v, %v", script, got, err)
			}
		}
	})
	sandboxed(t, "git clean leaves remit's records", auto, func(f *commandFixture) {
		f.person("git add -A; git commit -qm all")
		f.succeeds("echo x > in/junk", "in/junk")
		f.warns(f.succeeds("git clean -fd", "in/junk"), ".orchestration/trace/")
		f.person("touch .orchestration/intent_map.md")
		f.succeeds("git clean -fdx")
		f.person("test ! -e in/junk; grep -r in/junk .orchestration/trace .orchestration/agent_trace.jsonl")
	})
	sandboxed(t, "a formatter loses only its changes to remit's files", "", func(f *commandFixture) {
		const reformat = `sed -i "s/\"/'/g" .orchestration/active_intents.yaml`
		f.warns(f.succeeds(f.script("echo x >> in/a; echo '# x' >> .orchestration/config.yaml"), "in/a"), ".orchestration/config.yaml")
		f.warns(f.succeeds(f.script(reformat)), "active_intents.yaml")
		f.person("git diff --quiet .orchestration; ! grep x .orchestration/config.yaml")
	})
}

// counted returns a command that runs a script, and a function that says how often it has.
func (f *commandFixture) counted(script string) (line string, runs func() int) {
	return f.script("echo run >> /tmp/runs; " + script), func() int {
		return strings.Count(f.person("cat "+filepath.Join(f.Repo.StateDir, "tmp/runs")), "run")
	}
}

func TestWhatRanLandsWithoutASecondRun(t *testing.T) {
	commandHome(t)
	const widen = `sed -i 's|"in/\*\*"|&, out/a|' .orchestration/active_intents.yaml`
	sandboxed(t, "once approved, in another process", "", func(f *commandFixture) {
		line, runs := f.counted("echo done; echo x > in/.gitignore; mkdir build; echo x > build/o; chmod 555 build; git add in; git commit -qm x")
		f.refused(line, fault.ApprovalRequired)
		f.asks(line, "what git ignores")
		other := Open(f.Repo.Workspace)
		defer other.Close()
		f.Work = other.Work(f.Cause)
		if got := f.succeeds(line, "in/.gitignore"); runs() != 1 || got.Output != "done\n" {
			f.Errorf("%d runs, %+v", runs(), got)
		}
		f.person(`git diff --quiet HEAD in; test "$(stat -c %a build)" = 555; chmod 755 build; test -f build/o`)
	})
	sandboxed(t, "once the scope is widened", "", func(f *commandFixture) {
		line, runs := f.counted("echo x >> in/a; echo x >> out/a")
		f.refused(line, fault.ScopeViolation)
		f.person(widen)
		if f.succeeds(line, "in/a", "out/a"); runs() != 1 {
			f.Errorf("%d runs", runs())
		}
		if f.succeeds(line, "in/a", "out/a"); runs() != 2 {
			f.Errorf("a later call made it %d runs", runs())
		}
	})
	for _, meanwhile := range []string{"echo new > in/a", "echo new > out/a", "rm out/draft", "git commit -q --allow-empty -m x"} {
		sandboxed(t, "but not after "+meanwhile, "", func(f *commandFixture) {
			line, runs := f.counted("cat in/a >> out/a")
			f.refused(line, fault.ScopeViolation)
			f.person("sleep 0.02; " + meanwhile + "; " + widen) // file times advance in steps of up to 10 ms
			if f.succeeds(line, "out/a"); runs() != 2 {
				f.Errorf("%d runs", runs())
			}
		})
	}
	const install = `mkdir -p build/pkg .husky/_; echo x > build/pkg/index.js; echo '*' > .husky/_/.gitignore; echo lint > .husky/_/pre-commit
		git config core.hooksPath .husky/_`
	sandboxed(t, "an install that sets up hooks", "autonomy: autonomous", func(f *commandFixture) {
		line, runs := f.counted(install)
		got := f.succeeds(line)
		f.person("test -f build/pkg/index.js; test ! -e .husky/_; ! git config core.hooksPath")
		request, err := f.Repo.Settle(f.Context(), got.ApprovalID, Decision{Approve: true})
		if err != nil || !strings.Contains(request.Detail, "+\thooksPath = .husky/_") || !strings.Contains(request.Detail, "+lint") {
			f.Fatalf("got %+v, %v", request, err)
		}
		if got := f.succeeds(line); runs() != 1 || len(got.Dropped) > 0 {
			f.Errorf("%d runs, %+v", runs(), got)
		}
		f.person("git config core.hooksPath; grep lint .husky/_/pre-commit")
	})
	sandboxed(t, "an approval of settings covers no others", "", func(f *commandFixture) {
		got := f.succeeds("echo x >> in/a; git config core.pager less", "in/a")
		if _, err := f.Repo.Settle(f.Context(), got.ApprovalID, Decision{Approve: true}); err != nil {
			f.Fatal(err)
		}
		f.warns(f.succeeds("echo x >> in/a; git config core.pager more", "in/a"), "were not changed")
		f.person("! git config core.pager")
	})
}

func TestTheIndexAndStashesAreHeldToTheScope(t *testing.T) {
	commandHome(t)
	const auto = "autonomy: autonomous"
	sandboxed(t, "staging what no file holds", auto, func(f *commandFixture) {
		for _, script := range []string{
			"echo x >> out/a; git add -A; echo one > out/a", "git rm -q --cached out/a", "git update-index --chmod=+x out/a",
			"echo x > out/new; git add out/new; rm out/new", "git apply --cached in/patch", "rm .git/index",
		} {
			if got, err := f.Execute(f.Context(), Command{Line: f.script(script)}); !fault.Is(err, fault.ScopeViolation) && !fault.Is(err, fault.ProtectedPath) {
				f.Errorf("%s: got %+v, %v", script, got, err)
			}
		}
		f.person("git diff --cached --quiet")
		f.succeeds("git rm -q --cached in/a")
	})
	sandboxed(t, "staging what the files hold is free", auto, func(f *commandFixture) {
		f.person("git apply --cached in/patch; echo two > out/a; echo three >> out/a; rm out/sub/b; git config core.splitIndex true")
		f.Intent = ""
		for _, line := range []string{"git add -N out/draft", "git add out/edited", "git add -A", "git reset -q"} {
			f.succeeds(line)
		}
	})
	sandboxed(t, "dropping a stash of someone's work asks", auto, func(f *commandFixture) {
		f.person("git add .orchestration; git commit -qm config")
		f.succeeds("git stash -qu")
		f.succeeds("git stash pop -q")
		f.succeeds("git stash -qu")
		f.refused("git stash clear", fault.ApprovalRequired)
		f.asks("git stash drop -q", "out/draft, out/edited")
		f.succeeds("git stash drop -q")
		f.succeeds("echo x >> in/a", "in/a")
		f.succeeds("git stash -q")
		f.succeeds("git stash drop -q")
	})
}

func TestALargeChangeIsRefusedUnread(t *testing.T) {
	commandHome(t)
	f := newCommandFixture(t, transact.Sandboxed, "")
	for _, script := range []string{
		"for i in $(seq 30); do truncate -s 30M out/$i in/$i; done",
		"for i in 1 2 3; do truncate -s 12M out/$i; done; git add out; git commit -qm large",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f.refused(f.script(script), fault.ScopeViolation)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 20<<20 {
			t.Errorf("%s: the refusal allocated %d MB", script, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
}

// holdOpen opens a file for appending, as a server would.
func (f *commandFixture) holdOpen(name string) *os.File {
	file, err := os.OpenFile(filepath.Join(f.Repo.Root, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { file.Close() })
	return file
}

func TestNothingIsLost(t *testing.T) {
	commandHome(t)
	const auto = "autonomy: autonomous"
	sandboxed(t, "a database in use is not replaced", "", func(f *commandFixture) {
		f.person("echo '*.db-*' >> .git/info/exclude; echo log > dev.db-wal")
		db := f.holdOpen("dev.db")
		got := f.succeeds(f.script("cat dev.db-wal >> dev.db; rm dev.db-wal; echo x > dev.db-journal; echo x >> in/a"), "in/a")
		f.warns(got, "dev.db open")
		_, _ = db.WriteString("row\n")
		if state := f.person("cat dev.db*"); state != "row\nlog\n" || strings.Join(got.Dropped, " ") != "dev.db" {
			f.Errorf("got %q, %+v", state, got)
		}
	})
	sandboxed(t, "a file in scope that is in use is stale", "", func(f *commandFixture) {
		f.holdOpen("in/a")
		f.refused("echo x >> in/a", fault.StaleFile)
	})
	sandboxed(t, "a file that did not change is not touched", "", func(f *commandFixture) {
		const identity = "stat -c '%i %z' dev.db"
		before := f.person("echo rows > dev.db; " + identity)
		f.succeeds(f.script("exec 3<>dev.db"))
		if after := f.person(identity); after != before {
			f.Errorf("%s became %s", before, after)
		}
	})
	for _, move := range []string{"git mv in/a in/b", "git mv in moved", "git rm -q in/a"} {
		sandboxed(t, "a person runs "+move, "", func(f *commandFixture) {
			if _, err := f.meanwhile("sed -i s/mine/x/ in/a", func() { f.person(move) }, ":"); !fault.Is(err, fault.StaleFile) {
				f.Errorf("got %v", err)
			}
			f.person("test ! -e in/a")
		})
	}
	sandboxed(t, "read-only folders", auto, func(f *commandFixture) {
		f.person("mkdir -p build/d in/d; echo x > build/d/o; echo x > in/d/f; chmod 555 build/d build in/d")
		f.Cleanup(func() { _ = os.Chmod(filepath.Join(f.Repo.Root, "in/d"), 0o755) })
		f.succeeds("chmod -R u+w build; rm -rf build; chmod u+w in/d; echo y > in/d/g; chmod u-w in/d", "in/d/g")
		f.person(`test ! -e build; test "$(stat -c %a in/d)" = 555`)
	})
	sandboxed(t, "hard links that part", "", func(f *commandFixture) {
		f.person("ln in/a in/b")
		f.warns(f.succeeds("echo x >> in/a", "in/a"), "hard links to in/a")
	})
	// The makefile's compiler fails on a source that says "broken".
	const makefile = `printf 'build/all: build/a build/b\n\tcat $^ > $@\nbuild/%%: in/%%\n\t! grep -q broken $<\n\tmkdir -p build; cp $< $@\n' > Makefile; echo b > in/b`
	for _, c := range []struct{ name, slow, fast, then string }{
		{"the slower one breaks a source", "echo broken > in/a; make", "make", "! make"},
		{"the slower one edits a source", "echo new > in/a; make", "make", "make; grep new build/all"},
		{"each edits a source", "echo new > in/a; make", "echo other > in/b; make", "make; grep new build/all; grep other build/all"},
		{"the slower one built from an old source", "make", "echo new > in/a; touch -r in/b in/a", "make; grep new build/all"},
		{"neither edits", "make", "make", "make -q"},
	} {
		sandboxed(t, "two makes: "+c.name, "", func(f *commandFixture) {
			if _, err := exec.LookPath("make"); err != nil {
				f.Skip(err)
			}
			f.person(makefile)
			_, err := f.meanwhile("{ "+c.slow+"; } >/dev/null 2>&1", func() {
				if _, err := f.Execute(f.Context(), Command{Line: c.fast}); err != nil {
					f.Error(err)
				}
			}, ":")
			if err != nil {
				f.Fatal(err)
			}
			f.person(c.then)
		})
	}
}
