package trace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/fault"
	"remit/internal/workspace"
)

func TestAppendCompletesAndLinksRecords(t *testing.T) {
	c := newRepo(t)
	first, between, last := change("1", "A", "a.go"), note(""), change("3", "A", "b.go")
	c.add(first, between)
	openAt(t, c.ws.Root).add(last)

	equal(t, "links", []string{first.PrevHash, between.PrevHash, last.PrevHash}, "", first.Hash, between.Hash)
	equal(t, "shared links", []string{first.PrevSharedHash, between.PrevSharedHash, last.PrevSharedHash}, "", "", first.Hash)
	if between.ID == "" || between.Timestamp.Location() != time.UTC || between.VCS.Revision != c.git("rev-parse", "HEAD") {
		t.Errorf("the record lacks its id, time or revision: %+v", between)
	}
	lines := strings.SplitAfter(c.read(c.Path()), "\n")
	if body, _, _ := strings.Cut(lines[0], `,"hash":"`); workspace.Hash([]byte(body+"}")) != first.Hash {
		t.Errorf("the hash is not that of the line without it: %s", lines[0])
	}
	if got := c.read(c.sharedFiles()[0]); got != lines[0]+lines[2] {
		t.Errorf("trace/ does not hold exact copies of the two changes:\n%s", got)
	}
}

func TestHasFindsARecordFromAnOffset(t *testing.T) {
	w, err := newFolder(t).Lock(t.Context())
	must(t, err)
	defer w.Unlock()
	must(t, w.Append(note("early")))
	offset := w.Size()
	must(t, w.Append(note("late")))
	must(t, w.Sync())
	for id, want := range map[string]bool{"early": false, "late": true, "lat": false} {
		if got, err := w.Has(id, offset); got != want || err != nil {
			t.Errorf("%s: got %v, %v", id, got, err)
		}
	}
}

func TestAFailedAppendLeavesTheChainWhole(t *testing.T) {
	c := newFolder(t)
	w, err := c.Lock(t.Context())
	must(t, err)
	must(t, w.Append(note("1")))
	if w.Append(event("invalid", Task, "{")) == nil {
		t.Error("a payload that is not JSON was accepted")
	}
	must(t, w.file.Close())
	if w.Append(note("unwritten")) == nil {
		t.Error("a failed write was acknowledged")
	}
	w.Unlock()
	c.add(note("2"))
	equal(t, "records", c.ids(c.Path()), "1", "2")
	c.wantIntact()
}

func TestReadingCreatesNothing(t *testing.T) {
	c := newFolder(t)
	newest, err := c.Newest(5, nil)
	must(t, err)
	c.wantIntact()
	if made, _ := os.ReadDir(c.ws.Root); len(made) > 0 || len(newest) > 0 || c.End() != 0 {
		t.Errorf("made %v, read %v", made, newest)
	}
}

func TestWaitingForTheLockEndsWithTheContext(t *testing.T) {
	c := newFolder(t)
	waiters := map[string]checkout{"the same ledger value": c, "another, as in a second process": openAt(t, c.ws.Root)}
	for name, waiter := range waiters {
		holder, err := c.Lock(t.Context())
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := waiter.Lock(ctx); !fault.Is(err, fault.Timeout) {
			t.Errorf("%s: got %v", name, err)
		}
		cancel()
		holder.Unlock()
		waiter.add(note(name)) // The abandoned wait must not keep the lock.
	}
}

func TestLockFailsUntilAnObstacleIsRemoved(t *testing.T) {
	const state = ".orchestration/state"
	for _, each := range []struct{ name, file, remove string }{
		{"a file in place of the state folder", state, state},
		{"a folder in place of the head", state + "/head/x", state + "/head"},
		{"a folder in place of the ledger", LedgerFile + "/x", LedgerFile},
	} {
		t.Run(each.name, func(t *testing.T) {
			c := newFolder(t)
			c.write(c.ws.Path(each.file), "")
			if _, err := c.Lock(t.Context()); err == nil || !strings.Contains(err.Error(), each.remove) {
				t.Fatalf("got %v", err)
			}
			must(t, os.RemoveAll(c.ws.Path(each.remove)))
			c.add(note("1"))
			c.wantIntact()
		})
	}
}

// TestConcurrentWritersMakeOneChain runs itself again in other processes. Each
// appends from several goroutines, and queries the index meanwhile.
func TestConcurrentWritersMakeOneChain(t *testing.T) {
	const processes, goroutines, records, variable = 3, 3, 10, "TRACE_TEST_WORKSPACE"
	var group sync.WaitGroup
	if dir := os.Getenv(variable); dir != "" {
		c := openAt(t, dir)
		index := c.index()
		for range goroutines {
			group.Go(func() {
				for range records {
					id := NewID()
					c.add(change(id, "A", id))
					if found, err := index.OfPath(t.Context(), id); len(found) != 1 {
						t.Errorf("the index lacks a change just made: %v", err)
					}
				}
			})
		}
		group.Wait()
		return
	}
	c := newFolder(t)
	for range processes {
		cmd := exec.Command(os.Args[0], fmt.Sprintf("-test.run=^%s$", t.Name()))
		cmd.Env = append(os.Environ(), variable+"="+c.ws.Root)
		group.Go(func() {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	group.Wait()
	const total = processes * goroutines * records
	report := c.verify()
	equal(t, "records, shared records, indexed files", []int{report.Records, report.SharedRecords, len(c.indexed(c.index()))}, total, total, total)
	c.wantIntact()
}
