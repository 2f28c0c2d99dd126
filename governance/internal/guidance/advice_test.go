package guidance_test

import (
	"strings"
	"testing"

	"remit/governance"
	"remit/internal/testing/gittest"
	"remit/internal/workspace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestGuideIsDeliveredOnce(t *testing.T) {
	root := gittest.Init(t, `mkdir .orchestration
echo 'active_intents: [{id: INT-a, name: A, status: IN_PROGRESS, owned_scope: [src]}]' >.orchestration/active_intents.yaml`)
	r := governance.Open(gittest.Must(workspace.At(root)))
	t.Cleanup(r.Close)
	w := r.Work(governance.Cause{Intent: "INT-a"})
	if err := w.Guide(t.Context(), "Try the cache."); err != nil {
		t.Fatal(err)
	}
	if first, second := w.Advise(t.Context(), nil, nil), w.Advise(t.Context(), nil, nil); !strings.HasSuffix(first, "advises: Try the cache.") || second != "" {
		t.Errorf("got %q, then %q", first, second)
	}
}
