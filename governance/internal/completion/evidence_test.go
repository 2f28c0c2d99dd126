package completion_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"remit/governance"
	"remit/internal/proof/evidence"
)

// provingProject returns a started intent in a project with the given settings. Its test
// command runs src/check_test.sh, whose functions say what the test covers and asserts.
func provingProject(t *testing.T, settings string) (*governance.Repo, *governance.Work, func(string) string) {
	t.Helper()
	r, sh := newProject(t, "")
	sh(`cd repo; echo '{verify: {test: sh test.sh}, ` + settings + `}' >.orchestration/config.yaml; : >src/check_test.sh
cat >test.sh <<'END'
mkdir -p out; echo run >>out/runs
covers() { [ -z "$REMIT_COVERAGE" ] || { echo SF:$1; shift; printf 'DA:%s\n' "$@"; } >"$REMIT_COVERAGE/lcov.info"; }
asserts() { grep -q "$1" src/a.js && echo ok 2 adds || echo not ok 2 adds; }
grep -qs 'not code' src/a.js && exit 1
echo 1..1; echo ok 1 old; . ./src/check_test.sh
END
commit`)
	return r, start(t, r), func(script string) string { t.Helper(); return sh("cd repo; " + script) }
}

const addFunction = `printf 'function add(a, b) {\n  return a + b\n}\n' >src/a.js; `

func TestRequireSendsBackUntilTheChangeIsTested(t *testing.T) {
	for _, mode := range []string{"auto", "off"} {
		t.Run(mode, func(t *testing.T) {
			r, w, sh := provingProject(t, fmt.Sprintf("proof: require, sandbox: {mode: %q}", mode))
			wantFailure(t, w, "nothing in the intent's scope has changed")
			sh(addFunction + "echo covers src/a.js 2,0 >src/check_test.sh")
			wantFailure(t, w, "src/a.js:1: no test calls this new function")
			sh("echo covers src/a.js 2,1 >src/check_test.sh")
			wantFailure(t, w, "src/a.js:2: the tests still pass when + becomes -")
			wantNotCompleted(t, r)

			sh("echo \"asserts 'a + b'\" >>src/check_test.sh; rm out/runs")
			wantDone(t, w)
			rec, err := r.Receipt(t.Context(), "INT-a")
			if err != nil {
				t.Fatal(err)
			}
			got, _ := json.Marshal(rec.Evidence)
			const want = `{"changed_files":2,"changed_lines":1,"lines_run":1,"lines_not_run":0,"files":[{"path":"src/a.js","changed":"2"}],` +
				`"new_tests":[{"name":"adds","before":"failed"}],"old_tests":{"outcome":"passed"},` +
				`"mutants":[{"file":"src/a.js","line":2,"change":"+ becomes -","outcome":"killed"}]}`
			if string(got) != want {
				t.Errorf("got %s", got)
			}
			if got := sh("cat out/runs; grep return src/a.js"); got != "run\n  return a + b" {
				t.Errorf("the trials left this in the user's files: %q", got)
			}
		})
	}
}

func TestRequireAsksNoTestOfDocumentsAndComments(t *testing.T) {
	_, w, sh := provingProject(t, "proof: require")
	sh("echo text >src/README.md; echo '// later' >src/a.js")
	if done := wantDone(t, w); done.Receipt.SignOff != nil || done.Evidence.ChangedFiles != 2 {
		t.Errorf("got %+v", done.Receipt)
	}
}

func TestAPersonDecidesWhatCannotBeTested(t *testing.T) {
	r, w, sh := provingProject(t, "proof: require")
	sh("echo 'void a() { b(); }' >src/a.c")
	wantFailure(t, w, "gcovr")
	_, err := w.CompleteUntested(t.Context(), "", "It needs a GPU.")
	wantNotCompleted(t, r)
	decide(t, r, err, "It needs a GPU.", true)
	rec := wantDone(t, w).Receipt
	if rec.Evidence.Untested != "It needs a GPU." || rec.SignOff.By != "Ada" || sh("cat out/runs") != "run" {
		t.Errorf("got %+v after %q", rec, sh("cat out/runs"))
	}
}

func TestAReasonExcusesNoFailingTest(t *testing.T) {
	_, w, sh := provingProject(t, "proof: require")
	sh(addFunction + "echo asserts missing >src/check_test.sh")
	if done, err := w.CompleteUntested(t.Context(), "", "It is hard."); err != nil || done.Passed {
		t.Errorf("got %+v, %v", done, err)
	}
}

func TestMutantsDecideWhereCoverageIsMissingOrBlind(t *testing.T) {
	for name, covers := range map[string]string{"missing": ":", "blind": "covers src/a.js 2,0"} {
		t.Run(name, func(t *testing.T) {
			_, w, sh := provingProject(t, "proof: require")
			sh(addFunction + "echo \"" + covers + "; asserts 'a + b'\" >src/check_test.sh")
			e := wantDone(t, w).Evidence
			if len(e.Unmeasured) != 1 || e.Unmeasured[0].What != "lines" || e.Mutants[0].Outcome != evidence.Killed {
				t.Errorf("got %+v", e)
			}
		})
	}
}

func TestAFileThatNoTestLoadsIsNotTested(t *testing.T) {
	_, w, sh := provingProject(t, "proof: require")
	sh(strings.ReplaceAll(addFunction, "a.js", "b.js"))
	wantFailure(t, w, "src/b.js:1: no test calls this new function")
}

func TestReportShowsTheEvidenceAndFailsNothing(t *testing.T) {
	for name, c := range map[string]struct{ script, summary string }{
		"no change":             {"", "nothing was changed"},
		"an untested function":  {addFunction + "echo covers src/a.js 2,0 >src/check_test.sh", "the tests ran 0 of 1 changed line"},
		"a broken report":       {addFunction + "echo covers src/a.js x >src/check_test.sh", "coverage of 1 changed line was not measured"},
		"a crash with coverage": {addFunction + `echo '[ -z "$REMIT_COVERAGE" ] || exit 3' >src/check_test.sh`, "was not measured"},
	} {
		t.Run(name, func(t *testing.T) {
			_, w, sh := provingProject(t, "")
			sh(c.script)
			if e := wantDone(t, w).Evidence; !strings.Contains(e.Summary(), c.summary) || e.Mutants != nil {
				t.Errorf("got %q from %+v", e.Summary(), e)
			}
		})
	}
}

func TestACrashIsNamedWhereItLeavesNoCoverage(t *testing.T) {
	_, w, sh := provingProject(t, "")
	sh(`printf 'package a\nfunc A() { b() }\n' >src/a.go
echo 'mkdir out/crashed && echo not ok 2 crashes || echo ok 2 crashes' >src/check_test.sh`)
	if e := wantDone(t, w).Evidence; !strings.Contains(fmt.Sprint(e.Unmeasured), "crashes leaves no coverage") {
		t.Errorf("got %+v", e)
	}
}

func TestOldTestsRunOnTheNewCode(t *testing.T) {
	_, w, sh := provingProject(t, "")
	sh(addFunction + "echo \"asserts 'a + b'\" >src/check_test.sh; commit")
	wantDone(t, w)
	if err := w.Reopen(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	sh("for f in src/a.js src/check_test.sh; do sed 's/a + b/b + a/' $f >new; mv new $f; done")
	if _, err := w.Verify(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	health, err := w.Repo.Health("INT-a")
	if text := fmt.Sprint(health.Checks); err != nil || !strings.Contains(text, "the old tests do not pass on the new code") {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestProofOffMeasuresNothing(t *testing.T) {
	_, w, sh := provingProject(t, `proof: "off"`)
	sh(addFunction)
	if done := wantDone(t, w); done.Evidence != nil || strings.Contains(fmt.Sprint(done.Checks), "proof") {
		t.Errorf("got %+v", done)
	}
}

func TestTakingAssertionsOutForNewLogicIsSentBack(t *testing.T) {
	_, w, sh := provingProject(t, "proof: require")
	sh(addFunction + `echo "covers src/a.js 2,1; asserts 'a + b'" >src/check_test.sh; commit`)
	wantDone(t, w)
	if err := w.Reopen(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	sh(`sed 's/a + b/a + b + 1/' src/a.js >new; mv new src/a.js; echo 'test("a", () => add(1, 2))' >src/a.test.js`)
	wantFailure(t, w, "the change adds no assertion")
}

func TestANewTestMayRepeatAnOldAssertion(t *testing.T) {
	_, w, sh := provingProject(t, "proof: require")
	sh(addFunction + `echo "covers src/a.js 2,1; asserts 'a + b'" >src/check_test.sh; commit`)
	wantDone(t, w)
	if err := w.Reopen(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	sh(`sed 's/a + b/a + b + 1/' src/a.js >new; mv new src/a.js; echo 'test("b", () => expect(1).toBe(1))' >>src/a.test.js`)
	if done, err := w.Complete(t.Context(), ""); err != nil || done.Evidence.AssertsNothing {
		t.Errorf("got %+v, %v", done, err)
	}
}

func TestAnEditThatOnlyRunningShowsToBeAWeakeningAsks(t *testing.T) {
	for name, edit := range map[string]string{
		"a changed line": `sed 's/prepare(1)/prepare(2)/' src/a.test.js >new; mv new src/a.test.js`,
		"an added line":  `echo 'prepare(2)' >>src/a.test.js`,
		"a new helper":   `mkdir src/__mocks__; echo 'prepare(2)' >src/__mocks__/a.js`,
	} {
		t.Run(name, func(t *testing.T) {
			r, sh := newProject(t, "")
			sh(`cd repo; echo 'exports.n = 1' >src/a.js; echo 'prepare(1)' >>src/a.test.js
cat >test.sh <<'END'
echo 1..1; grep -rq "prepare($(tr -dc 0-9 <src/a.js))" src && echo ok 1 a || echo not ok 1 a
END
commit`)
			w := start(t, r)
			sh(`cd repo; echo 'exports.n = 2' >src/a.js; ` + edit)
			_, err := w.Complete(t.Context(), "")
			decide(t, r, err, "tests that fail on the new code were edited to pass: a", false)

			sh("cd repo; commit")
			if e, err := r.Examine(t.Context(), "INT-a", r.Root, "HEAD~", "HEAD"); err != nil || len(e.Weakened) != 1 {
				t.Errorf("the audit's checks found %+v, %v", e, err)
			}
		})
	}
}

func TestWithoutCoverageANewRustFunctionMustStillBeCalled(t *testing.T) {
	_, w, sh := provingProject(t, "proof: require")
	sh(`echo 'pub fn add(a: u8) -> u8 { a + 1 }' >src/a.rs; echo 'pub fn charge() -> bool { todo!() }' >src/b.rs
echo 'grep -qs "{ a + 1 }" src/a.rs && echo ok 2 adds || echo not ok 2 adds' >src/check_test.sh`)
	wantFailure(t, w, "src/b.rs:1: no test calls this new function")
	sh("rm src/b.rs")
	wantDone(t, w)
}
