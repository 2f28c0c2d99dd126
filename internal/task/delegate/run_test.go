package delegate

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/governance"
	"remit/internal/git/worktree"
	"remit/internal/task"
	"remit/internal/workspace"
)

// takeOver does the run step of a task whose worker died with src/a written in
// its tree. It returns the task, and the files on its branch.
func takeOver(t *testing.T, meanwhile func(*governance.Repo, *worktree.Tree, *task.Task)) (task.Task, string) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir := t.TempDir()
	must(t, exec.CommandContext(t.Context(), "git", "init", "-q", dir).Run())
	put(t, dir, ".orchestration/active_intents.yaml", "active_intents: [{id: A, owned_scope: [src]}]")
	ws, err := workspace.At(dir)
	must(t, err)
	repo := governance.Open(ws)
	defer repo.Close()
	queue, err := task.Open(t.Context(), ws.StateDir)
	must(t, err)
	defer queue.Close()
	base, err := worktree.Snapshot(t.Context(), ws.Git)
	must(t, err)
	created, err := queue.Create(t.Context(), task.Task{Spec: task.Spec{Intent: "A"}, Parallel: 1, Base: base, Resumes: 1, Attempts: []task.Attempt{{}}})
	must(t, err)
	place, err := treeDir(ws.Root, created.ID)
	must(t, err)
	tree := worktree.At(ws.Git, place)
	must(t, tree.Add(t.Context(), base))
	put(t, tree.Dir, "src/a", "work")
	meanwhile(repo, tree, &created)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var failure error
	must(t, queue.Work(ctx, task.Worker{Name: "next", Slots: 1, Logger: slog.New(slog.DiscardHandler), Run: func(ctx context.Context, claim *task.Claim) error {
		defer stop()
		if _, failure = update(claim, func(t *task.Task) { t.Commit, t.Attempts = created.Commit, created.Attempts }); failure == nil {
			failure = (&Runner{Repo: repo, Site: checkout{repo}}).Run(ctx, claim)
		}
		return failure
	}}))
	must(t, failure)
	after, err := queue.Get(t.Context(), created.ID)
	must(t, err)
	files, err := ws.Git.Run(t.Context(), "ls-tree", "--name-only", branchOf(after.ID), "src/")
	must(t, err)
	return after, strings.TrimSpace(string(files))
}

func put(t *testing.T, dir, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

func TestWorkIsKeptWhileThePolicyCannotBeRead(t *testing.T) {
	after, files := takeOver(t, func(repo *governance.Repo, _ *worktree.Tree, _ *task.Task) {
		put(t, repo.Root, ".orchestration/active_intents.yaml", "active_intents: [")
	})
	if after.Status != task.WaitingInput || after.Commit == "" || files != "src/a" {
		t.Errorf("it is %s with the commit %q, and its branch holds %q", after.Status, after.Commit, files)
	}
}

func TestOnlyTheCommitThatPassedGoesOnToLand(t *testing.T) {
	var passed string
	after, files := takeOver(t, func(_ *governance.Repo, tree *worktree.Tree, left *task.Task) {
		var err error
		passed, err = tree.Save(t.Context(), left.Base, "work")
		must(t, err)
		left.Commit, left.Attempts[0].Outcome = passed, task.Passed
		put(t, tree.Dir, "src/late", "never judged")
	})
	if after.Step != task.Land || after.Commit != passed || files != "src/a" {
		t.Errorf("its step is %q with the commit %s, not %s, and its branch holds %q", after.Step, after.Commit, passed, files)
	}
}

func TestAnAgentGetsNoneOfRemitsCredentials(t *testing.T) {
	for _, name := range []string{"REMIT_TOKEN", DatabaseVariable, "REMIT_NOTIFY_SLACK", "REMIT_NOTIFY_WEBHOOK_SECRET", "REMIT_NOTIFY_NTFY_TOKEN", "OTEL_EXPORTER_OTLP_HEADERS"} {
		t.Setenv(name, "for-remit-alone")
	}
	t.Setenv("ANTHROPIC_API_KEY", "dummy")
	env := (&exec.Cmd{Env: (&run{claim: new(task.Claim)}).environment()}).Environ()
	for _, entry := range env {
		if strings.HasSuffix(entry, "=for-remit-alone") {
			t.Errorf("it gets %s", entry)
		}
	}
	if !slices.Contains(env, "ANTHROPIC_API_KEY=dummy") {
		t.Error("it has lost its own log-in")
	}
}
