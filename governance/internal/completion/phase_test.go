package completion_test

import (
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/gittest"
)

func TestPhasesMoveOnAndFallBack(t *testing.T) {
	r, sh := newProject(t, "workflow: tdflow")
	sh(`cd repo; echo yes >src/value
echo 'if [ -f src/b.test.js ]; then echo 1..2; [ -f src/b ] && echo ok 2 b || echo not ok 2 b; else echo 1..1; fi
grep -q yes src/value && echo ok 1 value || echo not ok 1 value' >test.sh; commit`)
	w := start(t, r)
	if _, err := w.Complete(t.Context(), ""); !fault.Is(err, fault.PhaseViolation) {
		t.Fatalf("completing in the first phase: %v", err)
	}
	for _, step := range []struct{ why, script, failure, phase string }{
		{"no test fails yet", "", "a test must fail", "red"},
		{"a new test fails", `echo 'test("b", () => expect(b()).toBe(1))' >src/b.test.js`, "", "green"},
		{"it still fails", "", "test", "green"},
		{"a frozen test was edited", "touch src/b; cp src/b.test.js ..; echo // >>src/b.test.js", "changed during the phase", "green"},
		{"the test is restored", "cp ../b.test.js src", "", "refactor"},
		{"the tests still pass", "", "", "verify"},
		{"the last phase fails", "echo no >src/value", "test", "refactor"},
		{"it is fixed", "echo yes >src/value", "", "verify"},
		{"everything passes", "", "", "done"},
	} {
		sh("cd repo; " + step.script)
		v := gittest.Must(w.Verify(t.Context(), ""))
		stored := gittest.Must(r.Phase(intentOf(r))).Name
		if v.Passed != (step.failure == "") || !strings.Contains(v.Failure(), step.failure) || v.NextPhase != step.phase || stored != step.phase {
			t.Fatalf("%s: the phase is %s, after %+v", step.why, stored, v)
		}
	}
	if done, err := w.Complete(t.Context(), ""); err != nil || !done.Passed {
		t.Errorf("got %+v, %v", done, err)
	}
}

func TestTryingAnotherPhaseMovesNothing(t *testing.T) {
	r, sh := newProject(t, "workflow: tdflow")
	w := start(t, r)
	sh("echo yes >repo/src/value")
	v := gittest.Must(w.Verify(t.Context(), "green"))
	if stored := gittest.Must(r.Phase(intentOf(r))).Name; !v.Passed || v.NextPhase != "red" || stored != "red" {
		t.Errorf("the phase is %s, after %+v", stored, v)
	}
}

func TestOnlyAPersonSkipsAPhase(t *testing.T) {
	r, _ := newProject(t, "workflow: tdflow")
	w := start(t, r)
	if ph, err := w.Transition(t.Context(), ""); err != nil || ph.Name != "green" {
		t.Fatalf("got %+v, %v", ph, err)
	}
	t.Setenv("REMIT_COMMAND", "1")
	_, err := w.Transition(t.Context(), "")
	if stored := gittest.Must(r.Phase(intentOf(r))).Name; !fault.Is(err, fault.Forbidden) || stored != "green" {
		t.Errorf("from an agent's command: phase %s, %v", stored, err)
	}
}
