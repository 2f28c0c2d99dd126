package audit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/gittest"
	"remit/trace"
)

func TestTheHookRunsTheBinaryBeforeACommit(t *testing.T) {
	p := newProject(t)
	p.sh("git config core.hooksPath .git/own-hooks")
	binary := filepath.Join(t.TempDir(), "it's remit")
	p.check(os.WriteFile(binary, []byte("#!/bin/sh\necho \"$@\"\n"), 0o755))
	for _, c := range []struct {
		requireTrace bool
		want         string
	}{{false, "audit --staged --stage-records"}, {true, "audit --staged --stage-records --require-trace"}} {
		gittest.Must(InstallHook(t.Context(), p.ws.Git, binary, c.requireTrace))
		if got := p.sh("commit"); got != c.want {
			t.Errorf("the hook ran %q, want %q", got, c.want)
		}
	}
	if removed := gittest.Must(RemoveHook(t.Context(), p.ws.Git)); removed != p.ws.Path(".git/own-hooks/pre-commit") || p.sh("commit") != "" {
		t.Errorf("removing %q did not stop the hook", removed)
	}
	if removed := gittest.Must(RemoveHook(t.Context(), p.ws.Git)); removed != "" {
		t.Errorf("it removed %q a second time", removed)
	}
}

func TestSomeoneElsesHookIsLeftAlone(t *testing.T) {
	p := newProject(t)
	p.sh("mkdir .git/hooks; echo theirs >.git/hooks/pre-commit")
	_, installErr := InstallHook(t.Context(), p.ws.Git, "remit", false)
	_, removeErr := RemoveHook(t.Context(), p.ws.Git)
	if !fault.Is(installErr, fault.AlreadyExists) || !fault.Is(removeErr, fault.AlreadyExists) || p.sh("cat .git/hooks/pre-commit") != "theirs" {
		t.Errorf("installing gives %v, and removing %v", installErr, removeErr)
	}
}

func TestStageRecordsStagesOnlyRecords(t *testing.T) {
	p := newProject(t)
	p.check(StageRecords(t.Context(), p.ws.Git)) // There are none yet.
	p.agent("A", "echo a >src/a", "src/a")

	// These are the two indexes that `git commit PATH` has while its hook runs.
	indexes := []string{".git/next-index-1.lock", ".git/index.lock"}
	p.sh("cp .git/index " + indexes[0] + "; cp .git/index " + indexes[1])
	t.Setenv("GIT_INDEX_FILE", indexes[0])
	p.check(StageRecords(t.Context(), p.ws.Git))
	for _, index := range indexes {
		staged := strings.Fields(p.sh("GIT_INDEX_FILE=" + index + " git diff --cached --name-only"))
		if len(staged) != 1 || !strings.HasPrefix(staged[0], trace.SharedDir) {
			t.Errorf("%s has %q", index, staged)
		}
	}
}
