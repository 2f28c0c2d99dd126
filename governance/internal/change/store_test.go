package change

import (
	"maps"
	"os"
	"slices"
	"testing"

	"remit/governance/internal/gate"
	"remit/internal/testing/gittest"
	"remit/internal/workspace"
	"remit/trace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

const original = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"

// newStore returns the store of a repository in which the intents A and B both own
// src, and src/a holds original.
func newStore(t *testing.T) *Store {
	t.Helper()
	return openStore(t, gittest.Init(t, `mkdir src .orchestration; seq 9 >src/a
echo 'active_intents:
  - {id: A, name: A, status: IN_PROGRESS, owned_scope: [src]}
  - {id: B, name: B, status: IN_PROGRESS, owned_scope: [src]}' >.orchestration/active_intents.yaml; commit`))
}

func openStore(t *testing.T, root string) *Store {
	s := Open(gittest.Must(workspace.At(root)))
	t.Cleanup(s.Close)
	return s
}

// texts is file contents by path.
type texts map[string]string

func permitFor(s *Store, intent string, files texts) *gate.Permit {
	c := gate.Change{Cause: gate.Cause{Intent: intent, Tool: "write_to_file"}}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		after := &workspace.Content{Data: []byte(files[path]), Mode: 0o644}
		c.Files = append(c.Files, gate.File{Path: path, Before: gittest.Must(s.Read(path)), After: after})
	}
	return gittest.Must(gate.Gate{Policy: gittest.Must(s.Policy())}.Admit(c, gate.Consent{}))
}

func write(t *testing.T, s *Store, intent string, files texts) {
	t.Helper()
	err := s.Locked(t.Context(), func(w *trace.Writer) error {
		_, err := s.Commit(w, permitFor(s, intent, files))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// wantFiles checks that src holds exactly these files.
func wantFiles(t *testing.T, s *Store, want texts) {
	t.Helper()
	got := texts{}
	for _, entry := range gittest.Must(os.ReadDir(s.Path("src"))) {
		path := "src/" + entry.Name()
		got[path] = string(gittest.Must(os.ReadFile(s.Path(path))))
	}
	if !maps.Equal(got, want) {
		t.Errorf("the files are %q, want %q", got, want)
	}
}

// changes returns the ledger's records of changes.
func changes(t *testing.T, s *Store) (records []*trace.Record) {
	t.Helper()
	for entry, err := range trace.ScanFile(s.Ledger.Path(), 0) {
		if err != nil || !entry.Intact() {
			t.Fatalf("the ledger is damaged: %v", err)
		}
		if record := entry.Record(); record.Event == trace.WriteEnd {
			records = append(records, record)
		}
	}
	return records
}
