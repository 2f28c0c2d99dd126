package completion_test

import (
	"strings"
	"testing"

	"remit/internal/testing/gittest"
)

const checksByPath = `cd repo; cat >.orchestration/config.yaml <<'END'
verify:
  test:
    - {run: sh test.sh, paths: [src/value]}
    - {run: echo 1..1; echo not ok 1 web, paths: src/web}
END
commit`

func TestOnlyChecksWhosePathsWereTouchedRun(t *testing.T) {
	r, sh := newProject(t, "")
	sh(checksByPath)
	w := start(t, r)
	sh("echo yes >repo/src/value")
	done := gittest.Must(w.Complete(t.Context(), ""))
	if !done.Passed || done.Checks[0].NotRun || !strings.HasSuffix(done.Receipt.Checks[1].Headline(), "not run: the change touches nothing in src/web") {
		t.Fatalf("got %+v", done)
	}
}

func TestAChangeThatNoCheckCoversGoesToAPersonUnlessItIsDocumentation(t *testing.T) {
	r, sh := newProject(t, "")
	sh(checksByPath)
	w := start(t, r)
	sh("echo a >repo/src/README.md; echo b >repo/src/new.js")
	_, err := w.Complete(t.Context(), "")
	decide(t, r, err, "nothing that a machine can check", false)
	sh("rm repo/src/new.js")
	if done := gittest.Must(w.Complete(t.Context(), "")); !done.Passed || sh("ls repo/out 2>/dev/null || true") != "" {
		t.Fatalf("got %+v", done)
	}
}

func TestChecksKeepTheirColourSettingsAndShowPlainOutput(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	r, sh := newProject(t, "")
	sh(`cd repo; echo 'verify: {lint: sh lint.sh}' >.orchestration/config.yaml
echo 'printf "\033[31mred$NO_COLOR\033[0m"; exit 1' >lint.sh; commit`)
	done := gittest.Must(start(t, r).Complete(t.Context(), ""))
	if done.Checks[0].Output != "red" {
		t.Errorf("got %+v", done.Checks)
	}
}

func TestCodeThatNoCheckCoversGoesToAPersonBesideCodeThatOneDoes(t *testing.T) {
	r, sh := newProject(t, "")
	sh(checksByPath)
	w := start(t, r)
	sh("echo yes >repo/src/value; echo 'b()' >repo/src/new.js")
	_, err := w.Complete(t.Context(), "")
	decide(t, r, err, "no command under verify covers src/new.js", false)
}
