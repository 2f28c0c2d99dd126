package journal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/workspace"
)

// TestRecover stops a change of two files at each of its steps, as a crash would.
func TestRecover(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	placeFirst := func(tx *Tx) {
		must(tx.setOutcome(placing))
		must(tx.place(tx.temps[0], "a"))
	}
	edit := func(tx *Tx) { must(tx.root.WriteFile("a", []byte("edited"), 0o644)) }
	for name, each := range map[string]struct {
		steps    func(*Tx)
		recorded bool
		files    string
	}{
		"in the journal's entry":  {func(tx *Tx) { tx.removeTemps(); must(tx.log.Truncate(tx.end - 20)) }, false, "old old"},
		"before any rename":       {func(tx *Tx) { must(tx.setOutcome(placing)) }, false, "old old"},
		"the same, and an edit":   {func(tx *Tx) { must(tx.setOutcome(placing)); edit(tx) }, false, "edited old"},
		"between the renames":     {placeFirst, true, "new new"},
		"after one, and an edit":  {func(tx *Tx) { placeFirst(tx); edit(tx) }, true, "edited new"},
		"before the change's end": {func(tx *Tx) { must(tx.Commit()) }, true, "new new"},
	} {
		ws, err := workspace.At(t.TempDir())
		must(err)
		entry := Entry{ID: "0123456789", Note: []byte("{}")}
		for _, path := range []string{"a", "b"} {
			must(os.WriteFile(ws.Path(path), []byte("old"), 0o644))
			entry.Files = append(entry.Files, File{Path: path, Before: &workspace.Content{Data: []byte("old")}, After: &workspace.Content{Data: []byte("new")}})
		}
		tx, err := Open(ws).Begin(entry)
		must(err)
		must(tx.wait())
		each.steps(tx)
		tx.close()

		tx, err = Open(ws).Recover()
		must(err)
		if (tx != nil) != each.recorded {
			t.Errorf("%s: the change being recorded should be %v", name, each.recorded)
		} else if tx != nil {
			must(tx.Finish(func() error { return nil }))
		}
		var files []string
		for _, path := range []string{"a", "b"} {
			content, err := ws.Read(path)
			must(err)
			files = append(files, string(content.Data))
		}
		temps, _ := filepath.Glob(ws.Path(".remit-*"))
		if again, err := Open(ws).Recover(); strings.Join(files, " ") != each.files || temps != nil || again != nil || err != nil {
			t.Errorf("%s: the files hold %q, beside %q; a second recovery gave %v, %v", name, files, temps, again, err)
		}
	}
}

// TestProcessesAgreeOnTheNewestFile has two journals take turns past the end of a file.
func TestProcessesAgreeOnTheNewestFile(t *testing.T) {
	ws, err := workspace.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	journals, want := []*Journal{Open(ws), Open(ws)}, "abcde"
	for i, id := range want {
		file := File{Path: "a", Before: &workspace.Content{Data: make([]byte, fileBytes/3)}}
		tx, err := journals[i%2].Keep(Entry{ID: string(id), Note: []byte("{}"), Files: []File{file}})
		if err == nil {
			err = tx.Finish(func() error { return nil })
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	got := ""
	for entry, err := range Open(ws).Entries() {
		if got += entry.ID; err != nil {
			t.Fatal(err)
		}
	}
	if names, _ := Open(ws).names(); got != want || len(names) != 2 {
		t.Errorf("the entries are %q, in %q", got, names)
	}
}
