package completion_test

import (
	"strings"
	"testing"

	"remit/governance"
	"remit/internal/fault"
)

// rewritingProject returns a started intent in a project with two tested functions. Its runner works them out with the
// shell's arithmetic, for tests of the form `test("name", () => expect(f(a, b)).toBe(c))`, or `.not.toBe(c)`.
func rewritingProject(t *testing.T, settings string) (*governance.Repo, *governance.Work, func(string) string) {
	t.Helper()
	r, sh := newProject(t, "")
	sh(`cd repo; echo '{verify: {test: sh test.sh}, ` + settings + `}' >.orchestration/config.yaml
printf 'function add(a, b) {\n  return a + b\n}\nfunction times(a, b) {\n  return a * b\n}\n' >src/a.js
cat >src/a.test.js <<'END'
test("adds", () => expect(add(1, 2)).toBe(3))
test("multiplies", () => expect(times(2, 3)).toBe(6))
END
cat >test.sh <<'END'
echo 1..1
tr -cs 'a-zA-Z0-9\n' ' ' <src/a.test.js | while read -r _ name _ f a b matcher want unwanted; do
	got=$(($(sed -n "/function $f/{n;s/return//;s/undefined/-99/;p;}" src/a.js)))
	if [ "$matcher" = not ]; then [ "$got" != "$unwanted" ]; else [ "$got" = "$want" ]; fi && echo "ok 1 $name" || echo "not ok 1 $name"
done
END
commit`)
	edit := func(script string) string {
		t.Helper()
		return sh(`cd repo; for f in src/*.js; do sed '` + script + `' $f >new; mv new $f; done; cat src/a.js`)
	}
	return r, start(t, r), edit
}

const otherValues = "s/add(1, 2)).toBe(3)/add(4, 5)).toBe(9)/"

func TestARewriteThatCatchesAsMuchAsksNothing(t *testing.T) {
	for _, settings := range []string{"", "proof: require", `sandbox: {mode: "off"}`} {
		t.Run(settings, func(t *testing.T) {
			_, w, edit := rewritingProject(t, settings)
			code := edit(otherValues)
			rec := wantDone(t, w).Receipt
			if r := rec.Evidence.RewrittenTests; rec.SignOff != nil || r == nil || !r.Cleared || r.Caught == 0 || r.Tests[0] != "adds" {
				t.Errorf("got %+v in %+v", r, rec)
			}
			if now := edit(""); now != code {
				t.Errorf("the mutants left %q", now)
			}
		})
	}
}

func TestAnyOtherRewriteIsOneQuestion(t *testing.T) {
	for name, c := range map[string]struct{ settings, edit, why string }{
		"a looser assertion": {"", "s/toBe(3)/not.toBe(7)/", "only the old tests notice when + becomes - at src/a.js:2"},
		"a weaker input":     {"", "s/add(1, 2)/add(3, 0)/", "only the old tests notice when + becomes - at src/a.js:2"},
		"a removed test":     {"", "/multiplies/d", "at src/a.js:5"},
		"a new behaviour":    {"", "s/a + b/a + b + 1/; s/toBe(3)/toBe(4)/", "old tests fail on the new code: adds"},
		"no evidence":        {`proof: "off"`, otherValues, "an assertion of adds was changed"},
	} {
		t.Run(name, func(t *testing.T) {
			r, w, edit := rewritingProject(t, c.settings)
			edit(c.edit)
			_, err := w.Complete(t.Context(), "")
			wantNotCompleted(t, r)
			decide(t, r, err, c.why, true)
			if rec := wantDone(t, w).Receipt; rec.SignOff == nil || len(rec.Weakened) != 1 {
				t.Errorf("got %+v", rec)
			}
		})
	}
}

func TestARewriteIsNotClearedIfNoMutantTellsOnIt(t *testing.T) {
	r, w, edit := rewritingProject(t, "")
	edit("s/toBe(3)/not.toBe(7)/")
	_, err := w.Complete(t.Context(), "")
	decide(t, r, err, "weakened", true)
	wantDone(t, w)
	if err := w.Reopen(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	edit("/adds/d")
	_, err = w.Complete(t.Context(), "")
	if !fault.Is(err, fault.ApprovalRequired) || !strings.Contains(err.Error(), "no mutant made the old adds fail") {
		t.Errorf("got %v", err)
	}
}

func TestNewLogicNeedsATestThatFailsWithoutIt(t *testing.T) {
	_, w, edit := rewritingProject(t, "proof: require")
	edit("s/a + b/a > 8 ? 8 : a + b/")
	wantFailure(t, w, "the tests pass on the old code too; add one that fails without these lines: 2")
	edit(`/adds/{p;s/adds/caps/;s/(1, 2)).toBe(3)/(9, 2)).toBe(8)/;}`)
	wantDone(t, w)
}

func TestARefactoringNeedsAnAssertion(t *testing.T) {
	_, w, edit := rewritingProject(t, "proof: require")
	edit("s/a + b/b + a/")
	wantFailure(t, w, "If they only refactor, add an assertion")
	edit(`/adds/{p;s/adds/sums/;s/(1, 2)).toBe(3)/(9, 2)).toBe(11)/;}`)
	wantDone(t, w)
}
