package completion_test

import (
	"slices"
	"strings"
	"testing"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/testing/gittest"
)

// twoTests replaces the test command with one that has the tests "value" and "old".
// Each passes while the file of its name says yes.
const twoTests = `cd repo; echo yes >src/value; echo no >src/old
echo 'echo 1..2; for f in value old; do grep -q yes src/$f && echo ok 1 $f || echo not ok 1 $f; done' >test.sh
commit`

// again reopens INT-a, which makes the present state its start.
func again(t *testing.T, r *governance.Repo) *governance.Work {
	t.Helper()
	w := r.Work(governance.Cause{Intent: "INT-a"})
	if err := w.Reopen(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	return w
}

// wantFailure checks that completion fails, and that what it found includes a text.
func wantFailure(t *testing.T, w *governance.Work, text string) {
	t.Helper()
	done, err := w.Complete(t.Context(), "")
	if err != nil || done.Passed || !strings.Contains(done.Failure(), text) {
		t.Fatalf("got %+v, %v, want a failure with %q", done, err, text)
	}
}

func wantDone(t *testing.T, w *governance.Work) *governance.Completion {
	t.Helper()
	done, err := w.Complete(t.Context(), "")
	if err != nil || !done.Passed {
		t.Fatalf("got %+v, %v", done, err)
	}
	return done
}

func TestAnOldFailureIsAcceptedOnceAndKnownUntilItPasses(t *testing.T) {
	r, sh := newProject(t, "")
	sh(twoTests)
	w := start(t, r)
	wantFailure(t, w, "old failed before the intent started") // nothing has changed yet
	sh("echo no >repo/src/value")
	wantFailure(t, w, "2 failed")
	sh("echo yes 1 >repo/src/value")
	_, err := w.Complete(t.Context(), "")
	decide(t, r, err, "1 test failed before the intent started", true)
	if done := wantDone(t, w); !slices.Equal(done.KnownFailures, []string{"old"}) || !slices.Equal(done.Receipt.KnownFailures, []string{"old"}) {
		t.Fatalf("got %+v", done)
	}

	w = again(t, r)
	sh("echo yes 2 >repo/src/value")
	if rec := wantDone(t, w).Receipt; rec.SignOff != nil || len(rec.KnownFailures) != 1 {
		t.Fatalf("got %+v", rec)
	}

	w = again(t, r)
	sh("echo yes >repo/src/old")
	if done := wantDone(t, w); done.KnownFailures != nil {
		t.Fatalf("got %+v", done)
	}
	w = again(t, r)
	sh("echo no again >repo/src/old")
	wantFailure(t, w, "1 failed")
	w = again(t, r)
	sh("echo yes 3 >repo/src/value")
	_, err = w.Complete(t.Context(), "")
	decide(t, r, err, "failed before the intent started", false)
}

func TestACriterionMustPassThoughItsTestFailedBefore(t *testing.T) {
	r, sh := newProject(t, "acceptance_criteria: [{text: all pass, run: sh test.sh}]")
	sh(twoTests)
	w := start(t, r)
	sh("touch repo/src/new")
	wantFailure(t, w, `criterion "all pass" FAILED`)
}

func TestAFlakyTestIsNamed(t *testing.T) {
	r, sh := newProject(t, "")
	sh(`cd repo; echo 'echo 1..1; [ -d out ] && echo ok 1 warm || echo not ok 1 warm; mkdir -p out; touch out/cache' >test.sh; commit`)
	w := start(t, r)
	sh("touch repo/src/new")
	if done := wantDone(t, w); !slices.Equal(done.Flaky, []string{"warm"}) || !slices.Equal(done.Receipt.Flaky, done.Flaky) {
		t.Errorf("got %+v", done)
	}
}

func TestARunnerThatCannotBeReadGoesToAPerson(t *testing.T) {
	r, sh := newProject(t, "")
	sh(`cd repo; echo 'grep -q yes src/value && echo All 3 specs are green' >test.sh; commit`)
	w := start(t, r)
	sh("touch repo/src/new")
	wantFailure(t, w, "the command failed")
	sh("echo yes >repo/src/value")
	_, err := w.Complete(t.Context(), "")
	decide(t, r, err, "JUnit XML", true)
	if rec := wantDone(t, w).Receipt; rec.SignOff == nil || len(rec.Weakened) > 0 {
		t.Errorf("got %+v", rec)
	}
}

func TestATreeIsMeasuredOnce(t *testing.T) {
	r, sh := newProject(t, "")
	log := sh("pwd -P") + "/log"
	sh(`cd repo; echo 'sandbox: {mode: "off"}' >>.orchestration/config.yaml; echo 'echo run >>` + log + `; echo 1..1; echo ok 1 a' >test.sh; commit`)
	w := start(t, r)
	for _, want := range []string{"2", "3", "4"} {
		sh("echo " + want + " >repo/src/value")
		wantDone(t, w)
		if runs := sh("grep -c run log"); runs != want {
			t.Fatalf("%s runs, want %s", runs, want)
		}
		w = again(t, r)
	}
}

func TestTheStartSurvivesAnAmendAndGarbageCollection(t *testing.T) {
	r, sh := newProject(t, "")
	sh(`cd repo; mkdir .orchestration/contracts
echo '{schema_version: "1.0", contract: {name: c, type: patterns}, checks: [{id: a, type: regex, config: {pattern: FIXME}}]}' >.orchestration/contracts/c.contract.yaml
commit; echo 'test("b", () => expect(2).toBe(2))' >src/b.test.js; commit
echo 'test("c", () => expect(3).toBe(3))' >src/c.test.js; git add src`)
	w := start(t, r)
	sh(`cd repo; echo yes >src/value; git rm -qf src/b.test.js src/c.test.js
git -c user.name=a -c user.email=a@example.com commit -qa --amend --allow-empty -m work
git reflog expire --expire=now --all; git gc -q --prune=now; touch src/later; commit`)
	_, err := w.Complete(t.Context(), "")
	decide(t, r, err, "weakened", true)
	if rec := wantDone(t, w).Receipt; len(rec.Weakened) != 2 {
		t.Errorf("got %+v", rec.Weakened)
	}
}

func TestATestLoosenedUnderAnotherIntentGoesToAPersonOnce(t *testing.T) {
	r, sh := newProject(t, "description: a}, {id: INT-b, name: B, status: IN_PROGRESS, owned_scope: [src]")
	sh("cd repo; echo yes >src/value; commit")
	other := r.Work(governance.Cause{Intent: "INT-b"})
	gittest.Must(other.Select(t.Context()))
	write(t, other, "src/a.test.js", `test("a", () => expect(1).toBeDefined())`)
	w := start(t, r)
	sh("touch repo/src/new")
	_, err := w.Complete(t.Context(), "")
	if !fault.Is(err, fault.ApprovalRequired) || !strings.Contains(err.Error(), "under INT-b") {
		t.Fatalf("got %v", err)
	}
	decide(t, r, err, "weakened", true)
	wantDone(t, w)
	w = again(t, r)
	sh("touch repo/src/newer")
	wantDone(t, w)
}

func TestATestThatNeedsALocalSettingDidNotFailAtTheStart(t *testing.T) {
	r, sh := newProject(t, "")
	sh(`cd repo; echo .env >>.gitignore; echo KEY=1 >.env; echo yes >src/value
echo 'echo 1..1; test -f .env && grep -q yes src/value && echo ok 1 value || echo not ok 1 value' >test.sh; commit`)
	w := start(t, r)
	sh("echo no >repo/src/value")
	wantFailure(t, w, "1 failed")
}
