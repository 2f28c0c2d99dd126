package files_test

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"remit/governance"
	"remit/governance/internal/change"
	"remit/governance/internal/intents"
	"remit/governance/internal/setup"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/testing/gittest"
	"remit/internal/workspace"
	"remit/trace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestAWriteThatWaitsForTheLockSeesItsIntentClosed(t *testing.T) {
	root := gittest.Init(t, `mkdir src .orchestration
echo 'active_intents: [{id: INT-a, name: A, status: IN_PROGRESS, owned_scope: [src]}]' >.orchestration/active_intents.yaml; commit`)
	r := governance.Open(gittest.Must(workspace.At(root)))
	t.Cleanup(r.Close)
	// A second store plays another process, which holds the lock and closes the intent.
	other := change.Open(r.Workspace)
	t.Cleanup(other.Close)
	cause := governance.Cause{Intent: "INT-a"}
	written := make(chan error, 1)
	err := other.Locked(t.Context(), func(w *trace.Writer) error {
		go func() {
			_, err := r.Work(cause).Write(t.Context(), governance.Rewrite{Path: "src/late"}, nil)
			written <- err
		}()
		stacks := make([]byte, 4<<20)
		for !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "(*Ledger).acquire") && len(written) == 0 {
			time.Sleep(time.Millisecond)
		}
		return intents.New(other, setup.New(other)).SetStatusLocked(w, cause, intent.Completed)
	})
	if refusal := <-written; err != nil || !fault.Is(refusal, fault.IntentRequired) || strings.Contains(gittest.Sh(t, root, "ls src"), "late") {
		t.Errorf("got %v, %v", refusal, err)
	}
}
