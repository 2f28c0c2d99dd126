package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/workspace"
	"remit/trace"
)

func TestPagesCoverTheLedgerOnce(t *testing.T) {
	const records, rare = 700, 333
	dir := t.TempDir()
	var text strings.Builder
	for i := range records { // large enough that a search takes several requests
		fmt.Fprintf(&text, `{"id":"%d","timestamp":"2026-01-01T00:00:00Z","event_type":"intent","intent_id":"INT-%v","pad":"%s","metadata":{"format":1},"hash":"sha256:%064d"}`+"\n",
			i, i%rare == 0, strings.Repeat("x", pageBytes/300), 0)
	}
	if err := os.Mkdir(filepath.Join(dir, workspace.Orchestration), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, trace.LedgerFile), []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	ledger := trace.Open(&workspace.Workspace{Root: dir})
	for intent, step := range map[string]int{"": 1, "INT-true": rare} {
		next := (records - 1) / step * step
		for to := ledger.End(); to > 0; {
			s, err := readRecordPage(ledger, trace.Filter{Intent: intent}, pathFilter{}, 0, to)
			if err != nil || s.From >= to || to-s.From > pageBytes*11/10 {
				t.Fatalf("one request read from %d to %d: %v", s.From, to, err)
			}
			for _, r := range s.Records {
				if r.ID != fmt.Sprint(next) {
					t.Fatalf("%q: got record %s, want %d", intent, r.ID, next)
				}
				next -= step
			}
			to = s.From
		}
		if next != -step {
			t.Errorf("%q: record %d was never reached", intent, next)
		}
	}
}
