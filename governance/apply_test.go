package governance

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/trace"
)

func TestAWriteThatWaitsForTheLockSeesItsIntentClosed(t *testing.T) {
	r, sh := examined(t)
	cause := Cause{Intent: "INT-a"}
	written := make(chan error, 1)
	err := r.store.Locked(t.Context(), func(w *trace.Writer) error {
		go func() {
			_, err := r.Work(cause).Write(t.Context(), Rewrite{Path: "src/late"}, nil)
			written <- err
		}()
		stacks := make([]byte, 4<<20)
		for !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "(*Ledger).acquire") && len(written) == 0 {
			time.Sleep(time.Millisecond)
		}
		return r.intents.SetStatusLocked(w, cause, intent.Completed)
	})
	if refusal := <-written; err != nil || !fault.Is(refusal, fault.IntentRequired) || strings.Contains(sh("ls repo/src"), "late") {
		t.Errorf("got %v, %v", refusal, err)
	}
}
