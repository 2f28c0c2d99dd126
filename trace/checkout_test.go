package trace

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/workspace"
)

// checkout is a scratch workspace and its ledger.
type checkout struct {
	*Ledger
	t *testing.T
}

// newFolder returns a checkout without git.
func newFolder(t *testing.T) checkout { return openAt(t, t.TempDir()) }

// newRepo returns a git repository that ignores its ledger, as `remit init` leaves it.
func newRepo(t *testing.T) checkout {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	c := newFolder(t)
	c.git("init", "-q", "-b", "main")
	c.write(c.ws.Path(".gitignore"), LedgerFile+"\n")
	c.commit()
	return openAt(t, c.ws.Root)
}

func openAt(t *testing.T, dir string) checkout {
	ws, err := workspace.At(dir)
	must(t, err)
	return checkout{Open(ws), t}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (c checkout) git(args ...string) string {
	c.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = c.ws.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (c checkout) commit() {
	c.git("add", "-A")
	c.git("commit", "-qm", "work")
}

func (c checkout) read(path string) string {
	c.t.Helper()
	data, err := os.ReadFile(path)
	must(c.t, err)
	return string(data)
}

// write overwrites a file in place, so that its hard links see the new content.
func (c checkout) write(path, content string) {
	c.t.Helper()
	must(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(c.t, os.WriteFile(path, []byte(content), 0o644))
}

func (c checkout) editLines(path string, edit func([]string) []string) {
	c.write(path, strings.Join(edit(slices.Collect(strings.Lines(c.read(path)))), ""))
}

// add appends records while it holds the lock once.
func (c checkout) add(records ...*Record) {
	c.t.Helper()
	w, err := c.Lock(c.t.Context())
	must(c.t, err)
	defer w.Unlock()
	for _, r := range records {
		must(c.t, w.Append(r))
	}
}

// ids returns the ids of a file's records, in order.
func (c checkout) ids(path string) []string {
	c.t.Helper()
	var ids []string
	for entry, err := range ScanFile(path, 0) {
		must(c.t, err)
		ids = append(ids, entry.Record().ID)
	}
	return ids
}

func (c checkout) sharedFiles() []string {
	c.t.Helper()
	paths, err := c.SharedFiles()
	must(c.t, err)
	return paths
}

// sharedIDs returns a string of ids for each file under trace/, sorted.
func (c checkout) sharedIDs() []string {
	var files []string
	for _, path := range c.sharedFiles() {
		files = append(files, strings.Join(c.ids(path), " "))
	}
	slices.Sort(files)
	return files
}

func (c checkout) verify() Report {
	c.t.Helper()
	report, err := c.Verify()
	must(c.t, err)
	return report
}

func (c checkout) wantIntact() {
	c.t.Helper()
	equal(c.t, "problems", c.verify().Problems)
}

// note returns a record that stays in this checkout.
func note(id string) *Record { return event(id, Intent, `{"action":"selected"}`) }

func event(id string, kind Event, payload string) *Record {
	return &Record{ID: id, Event: kind, IntentID: "A", Payload: json.RawMessage(payload)}
}

// change returns a record of a write to a file. The file then holds the record's id.
func change(id, intentID, path string) *Record {
	r := &Record{ID: id, Event: WriteEnd, IntentID: intentID, ToolName: "write_to_file"}
	r.AddFile(Edit{Path: path, After: text(id)}, Author{})
	return r
}

func text(content string) *workspace.Content {
	return &workspace.Content{Data: []byte(content), Mode: 0o644}
}
