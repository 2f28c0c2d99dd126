package delegate

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/workspace"
)

func TestAWorkersApprovalIsDecidedAtTheCheckout(t *testing.T) {
	for verdict, want := range map[governance.RequestStatus]fault.Code{governance.Approved: "", governance.Rejected: fault.Rejected, governance.Withdrawn: fault.Rejected} {
		t.Run(string(verdict), func(t *testing.T) {
			dir := t.TempDir()
			t.Setenv("HOME", t.TempDir())
			ws, err := workspace.At(dir)
			must(t, err)
			must(t, os.MkdirAll(ws.StateDir, 0o700))
			must(t, os.WriteFile(filepath.Join(dir, workspace.Orchestration, "active_intents.yaml"), []byte("active_intents: [{id: A, owned_scope: [src]}]"), 0o600))
			repo := governance.Open(ws)
			defer repo.Close()
			queue, err := task.Open(t.Context(), ws.StateDir)
			must(t, err)
			defer queue.Close()
			created, err := queue.Create(t.Context(), task.Task{Spec: task.Spec{Intent: "A"}, Parallel: 1})
			must(t, err)

			ctx, stop := context.WithCancel(t.Context())
			var working sync.WaitGroup
			defer working.Wait()
			defer stop()
			answer := make(chan error, 1)
			working.Go(func() {
				_ = queue.Work(ctx, task.Worker{Name: "far", Slots: 1, Logger: slog.New(slog.DiscardHandler), Run: func(ctx context.Context, claim *task.Claim) error {
					answer <- remoteSite{}.Approve(ctx, claim, governance.Request{Title: "rm -r build", Key: "k", Class: "write", Widen: []string{"**"}})
					<-ctx.Done()
					return nil
				}})
			})
			decided := false
			for len(answer) == 0 {
				must(t, pause(ctx, task.PollInterval))
				now, err := queue.Get(ctx, created.ID)
				must(t, err)
				must(t, owner{repo: repo}.relay(ctx, queue, now))
				if decided || now.Question == nil || !Settled(repo, now) {
					continue
				}
				filed, err := repo.Request(now.Question.ApprovalID)
				must(t, err)
				if filed.Title != "rm -r build" || filed.Class != "task write" || filed.Widen != nil || filed.Actor.Task != created.ID {
					t.Errorf("filed: %+v", filed)
				}
				decided = true
				if verdict == governance.Withdrawn {
					_, err = repo.Withdraw(ctx, filed.ID)
				} else {
					_, err = repo.Settle(ctx, filed.ID, governance.Decision{Approve: verdict == governance.Approved, By: "test"})
				}
				must(t, err)
			}
			if err := <-answer; !decided || want == "" && err != nil || want != "" && !fault.Is(err, want) {
				t.Errorf("the worker was told %v, want %q", err, want)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
