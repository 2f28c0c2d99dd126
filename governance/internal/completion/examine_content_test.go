package completion_test

import (
	"fmt"
	"slices"
	"testing"

	"remit/governance"
	"remit/internal/testing/gittest"
)

func TestNoReceiptForContentThatWasSwappedWhileTheChecksRan(t *testing.T) {
	for _, mode := range []string{"auto", "off"} {
		for name, breakIt := range map[string]string{"edit": "echo no >src/value", "deletion": "rm src/value"} {
			t.Run(mode+" "+name, func(t *testing.T) {
				r, sh := newProject(t, "")
				// The first run reads the value only while the work is stashed.
				signals := sh("mkdir signals; cd signals; mkfifo step; pwd -P")
				sh(fmt.Sprintf(`cd repo; echo yes >src/value
echo 'sandbox: {mode: "%s", writable: [%s]}' >>.orchestration/config.yaml
cat >test.sh <<'END'
step() { [ -e %[2]s/over ] || { echo >%[2]s/step; cat %[2]s/step >/dev/null; }; }
step; echo 1..1; grep -q yes src/value && echo ok 1 value || echo not ok 1 value; step
END
commit`, mode, signals))
				w := start(t, r)
				sh("cd repo; " + breakIt)
				result := make(chan *governance.Completion)
				go func() {
					done, err := w.Complete(t.Context(), "")
					if err != nil {
						t.Error(err)
					}
					result <- done
				}()
				sh(`cd repo; cat ../signals/step; git -c user.name=a -c user.email=a@example.com stash -q -- src; echo >../signals/step
cat ../signals/step; git stash pop -q; touch ../signals/over; echo >../signals/step`)
				if done := <-result; done == nil || done.Passed {
					t.Fatalf("got %+v", done)
				}
				wantNotCompleted(t, r)
			})
		}
	}
}

func TestAnUnsandboxedBuildMayWriteAFileAgainUnchanged(t *testing.T) {
	r, sh := newProject(t, "")
	sh(`cd repo; echo '{verify: {build: echo yes >src/value, test: sh test.sh}, sandbox: {mode: "off"}}' >.orchestration/config.yaml; commit`)
	w := start(t, r)
	sh("echo yes >repo/src/value")
	wantDone(t, w)
}

const ignoreLib = "cd repo; echo yes >src/value; echo lib/ >>.gitignore; commit"

func TestIgnoredSourceThatTheWorkImportsIsNotDone(t *testing.T) {
	r, sh := newProject(t, "")
	sh(ignoreLib)
	w := start(t, r)
	write(t, w, "src/lib/impl.js", "export const a = 1")
	write(t, w, "src/index.js", `import { a } from "./lib/impl.js"`)
	wantFailure(t, w, "src/lib/impl.js: git ignores it, and src/index.js imports it")

	// A scratch file that nothing needs is no obstacle.
	write(t, w, "src/index.js", "export const impl = 1")
	wantDone(t, w)
}

func TestIgnoredSourceFromACommandMustComeFromTheBuild(t *testing.T) {
	const generate = "mkdir -p src/lib; echo 1 >src/lib/impl.js"
	r, sh := newProject(t, "")
	sh(ignoreLib)
	w := start(t, r)
	sh(`cd repo; echo 'require("./lib/impl")' >src/index.js; ` + generate)
	wantFailure(t, w, "src/lib/impl.js: git ignores it")
	sh("echo 'verify: {build: " + generate + ", test: sh test.sh}' >repo/.orchestration/config.yaml")
	wantDone(t, w)
}

func TestIgnoredSourceInATasksWorktreeIsNamed(t *testing.T) {
	r, sh := newProject(t, "")
	sh(ignoreLib)
	root := sh(`git -C repo worktree add -q --detach ../task; cd task; mkdir src/lib; echo 1 >src/lib/impl.py
echo 'from lib import impl' >src/app.py; commit; pwd -P`)
	e := gittest.Must(r.Examine(t.Context(), "INT-a", root, r.Head().Revision, "HEAD"))
	if len(e.Failed()) != 1 || !slices.Equal(e.IgnoredSource, []string{"src/lib/impl.py"}) {
		t.Errorf("got %+v", e)
	}
}

// write writes a file as an agent's tool does, so that the ledger has it.
func write(t *testing.T, w *governance.Work, path, content string) {
	t.Helper()
	gittest.Must(w.Write(t.Context(), governance.Rewrite{Path: path}, []byte(content)))
}
