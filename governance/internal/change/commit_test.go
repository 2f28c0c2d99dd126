package change

import (
	"encoding/json"
	"os"
	"testing"

	"remit/governance/internal/gate"
	"remit/internal/testing/gittest"
	"remit/internal/workspace/journal"
	"remit/trace"
)

func TestCommitNeedsAPermitFromTheGate(t *testing.T) {
	s := newStore(t)
	for _, permit := range []*gate.Permit{nil, {}} {
		err := s.Locked(t.Context(), func(w *trace.Writer) error {
			_, err := s.Commit(w, permit)
			return err
		})
		if err == nil {
			t.Errorf("%+v was committed", permit)
		}
	}
}

// Each case takes the first steps of Commit and stops, as a crash would. A new
// store must then find all of the change and one record of it, or neither.
func TestRecoveryAfterACrash(t *testing.T) {
	after := texts{"src/a": "changed\n", "src/new": "new\n"}
	for name, c := range map[string]struct {
		steps    func(tx *journal.Tx, s *Store, record func() error) error
		finished bool
	}{
		"before any file is in place": {func(*journal.Tx, *Store, func() error) error { return nil }, false},
		"between two files": {func(_ *journal.Tx, s *Store, _ func() error) error {
			return os.WriteFile(s.Path("src/a"), []byte(after["src/a"]), 0o644)
		}, true},
		"before the record": {func(tx *journal.Tx, _ *Store, _ func() error) error { return tx.Commit() }, true},
		"after the record": {func(tx *journal.Tx, _ *Store, record func() error) error {
			if err := tx.Commit(); err != nil {
				return err
			}
			return record()
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			crashed := newStore(t)
			permit := permitFor(crashed, "A", after)
			entry := journal.Entry{ID: trace.NewID(), Files: permit.Change().Files}
			err := crashed.Locked(t.Context(), func(w *trace.Writer) error {
				pl := gittest.Must(crashed.plan(w, permit))
				entry.Note = gittest.Must(json.Marshal(pl))
				tx := gittest.Must(crashed.journal.Begin(entry))
				defer tx.Leave()
				return c.steps(tx, crashed, func() error { return crashed.appendChange(w, pl, crashed.describe(entry, pl)) })
			})
			if err != nil {
				t.Fatal(err)
			}

			s := openStore(t, crashed.Root)
			for range 2 {
				if err := s.Recover(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			records := changes(t, s)
			if c.finished {
				wantFiles(t, s, after)
				if len(records) != 1 || records[0].ID != entry.ID || records[0].IntentID != "A" || len(records[0].Metadata.Files) != 2 {
					t.Fatalf("the records are %+v", records)
				}
				gittest.Must(s.Revert(t.Context(), gate.Cause{Intent: "A"}, false))
			} else if len(records) != 0 {
				t.Errorf("the records are %+v", records)
			}
			wantFiles(t, s, texts{"src/a": original})
		})
	}
}
