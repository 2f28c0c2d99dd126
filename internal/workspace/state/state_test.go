package state

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"remit/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnyKeyCanBeStoredAndDeleted(t *testing.T) {
	dir := t.TempDir()
	table := Of[string](dir, "things")
	keys := []string{"", "../up", "A", "a", strings.Repeat("long", 500)}
	for _, key := range keys {
		must(t, table.Put(key, "old"))
		must(t, table.Put(key, key))
	}
	all, err := Of[string](dir, "things").All()
	if slices.Sort(all); err != nil || !slices.Equal(all, keys) {
		t.Errorf("got %q, %v", all, err)
	}
	for _, key := range keys {
		if got, found, err := table.Get(key); got != key || !found || err != nil || !table.Has(key) {
			t.Errorf("%.20q: got %.20q, %v, %v", key, got, found, err)
		}
		must(t, table.Delete(key))
		if _, found, err := table.Get(key); found || err != nil || table.Has(key) {
			t.Errorf("%.20q is still there: %v", key, err)
		}
	}
}

func TestAnUnusedTableCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	table := Of[int](dir, "things")
	all, err := table.All()
	must(t, errors.Join(err, table.Delete("a")))
	if made, _ := os.ReadDir(dir); len(all)+len(made) > 0 {
		t.Errorf("read %v, made %v", all, made)
	}
}

func TestConcurrentUpdatesAllCount(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			if err := Of[int](dir, "counts").Update("a", func(n *int, _ bool) error { *n++; return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	table := Of[int](dir, "counts")
	if err := table.Update("a", func(n *int, _ bool) error { *n = 0; return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("a failed update returned %v", err)
	}
	if n, _, err := table.Get("a"); n != 20 {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestAValueThatCannotBeReadIsAnErrorAndIsKept(t *testing.T) {
	for content, code := range map[string]fault.Code{`{"version":1,"val`: fault.Internal, `{"version":2,"value":"another shape"}`: fault.Config} {
		table := Of[int](t.TempDir(), "things")
		must(t, table.Put("good", 1))
		must(t, os.WriteFile(table.path("bad"), []byte(content), 0o600))
		_, _, getErr := table.Get("bad")
		_, allErr := table.All()
		for _, err := range []error{getErr, allErr, table.Update("bad", func(*int, bool) error { return nil })} {
			if !fault.Is(err, code) || !strings.Contains(err.Error(), table.path("bad")) {
				t.Errorf("%s: got %v", content, err)
			}
		}
		kept, _ := os.ReadFile(table.path("bad"))
		if n, _, err := table.Get("good"); n != 1 || string(kept) != content {
			t.Errorf("%s: the other value is %d, %v, and the file holds %s", content, n, err, kept)
		}
	}
}

func TestAStateFolderThatCannotBeUsedIsAnError(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	table := Of[int](file, "things")
	_, _, getErr := table.Get("a")
	_, allErr := table.All()
	_, announceErr := Announce(file, "a")
	for name, err := range map[string]error{"Get": getErr, "All": allErr, "Put": table.Put("a", 1), "Announce": announceErr} {
		if err == nil {
			t.Errorf("%s gave no error", name)
		}
	}
}

func TestAPresenceLastsUntilItEnds(t *testing.T) {
	dir, id := t.TempDir(), NewID("job")
	presence, err := Announce(dir, id)
	must(t, err)
	got := []bool{Alive(dir, id), Alive(dir, id), Alive(dir, NewID("job"))}
	presence.End()
	if got = append(got, Alive(dir, id)); !slices.Equal(got, []bool{true, true, false, false}) {
		t.Errorf("alive at first, again, under another id and after the end: %v", got)
	}
}

// TestAPresenceEndsWithItsProcess runs itself again as the process to kill.
func TestAPresenceEndsWithItsProcess(t *testing.T) {
	const variable = "STATE_TEST_DIR"
	if dir := os.Getenv(variable); dir != "" {
		presence, err := Announce(dir, "job")
		must(t, err)
		defer presence.End()
		os.Stdout.Close()
		_, _ = io.ReadAll(os.Stdin) // It waits here to be killed.
		return
	}
	dir := t.TempDir()
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"="+dir)
	_, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	must(t, errors.Join(inErr, outErr, cmd.Start()))
	_, _ = io.ReadAll(out) // The process closes its output once it is present.
	before := Alive(dir, "job")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait() // It reports the kill.
	after := Alive(dir, "job")
	if _, err := os.Stat(presencePath(dir, "job")); !before || after || err == nil {
		t.Errorf("alive before the kill: %v, after: %v; its lock file: %v", before, after, err)
	}
}
