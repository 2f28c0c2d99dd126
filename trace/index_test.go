package trace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/internal/spec/intent"
)

func (c checkout) index() *Index {
	x := NewIndex(c.Ledger)
	c.t.Cleanup(x.Close)
	return x
}

// indexed returns every row of the index, as "intent path record".
func (c checkout) indexed(x *Index) []string {
	c.t.Helper()
	return c.rows(x.All(c.t.Context()))
}

func (c checkout) rows(touches []Touch, err error) []string {
	c.t.Helper()
	must(c.t, err)
	var rows []string
	for _, touch := range touches {
		rows = append(rows, touch.Intent+" "+touch.Path+" "+touch.Record)
	}
	return rows
}

func at(second int64, r *Record) *Record {
	r.Timestamp = time.Unix(second, 0)
	return r
}

func TestIndexAnswersWithTheNewestChanges(t *testing.T) {
	c, ctx := newFolder(t), t.Context()
	x := c.index()
	equal(t, "an empty ledger", c.indexed(x))
	c.add(at(1, change("1", "A", "a")), at(2, change("2", "B", "a")))
	equal(t, "all", c.indexed(x), "A a 1", "B a 2")

	c.add(at(3, change("3", "A", "c")), at(3, change("4", "A", "a")), at(3, change("5", "A", "b")))
	equal(t, "recent, within one millisecond", c.rows(x.Recent(ctx, "A", -1)), "A b 5", "A a 4", "A c 3")
	equal(t, "of a path", c.rows(x.OfPath(ctx, "a")), "A a 4", "B a 2")
	newest, err := x.Recent(ctx, "A", 1)
	must(t, err)
	equal(t, "the newest", newest, Touch{"A", "b", text("5").Hash(), "5", "write_to_file", time.Unix(3, 0).UTC()})
}

func TestLatestIsByIntentEventAndAction(t *testing.T) {
	c := newFolder(t)
	c.add(note("1"), note("2"), event("3", Intent, `{"action":"completed"}`))
	x := c.index()
	if r, err := x.Latest(t.Context(), "A", Intent, "selected"); err != nil || r.ID != "2" {
		t.Errorf("got %+v, %v", r, err)
	}
	if r, err := x.Latest(t.Context(), "B", Intent, "selected"); err != nil || r != nil {
		t.Errorf("another intent got %+v, %v", r, err)
	}
}

func TestIndexRebuildsItself(t *testing.T) {
	for name, damage := range map[string]func(checkout, *Index){
		"deleted while open": func(c checkout, _ *Index) { must(c.t, os.RemoveAll(c.ws.StateDir)) },
		"overwritten": func(c checkout, x *Index) {
			x.Close()
			c.write(c.statePath(indexFile), strings.Repeat("not a database", 1000))
		},
		"cut short": func(c checkout, x *Index) {
			x.Close()
			must(c.t, os.Truncate(c.statePath(indexFile), 5000))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newFolder(t)
			x := c.index()
			c.add(change("1", "A", "a"))
			equal(t, "before", c.indexed(x), "A a 1")
			damage(c, x)
			c.add(change("2", "A", "b"))
			equal(t, "after", c.indexed(x), "A a 1", "A b 2")
		})
	}
}

// A merge or a clock that is set back can put an older record after a newer one.
func TestIndexAnswersTheSameHoweverOftenItWasAsked(t *testing.T) {
	for _, askBetween := range []bool{true, false} {
		c := newFolder(t)
		x := c.index()
		c.add(at(2, change("newer", "A", "a")), at(2, note("newer")))
		if askBetween {
			c.indexed(x)
		}
		c.add(at(1, change("older", "A", "a")), at(1, note("older")))
		equal(t, "changes", c.indexed(x), "A a newer")
		latest, err := x.Latest(t.Context(), "A", Intent, "selected")
		must(t, err)
		equal(t, "latest", []string{latest.ID}, "newer")
	}
}

func TestIndexWorksWhereItCannotBeStored(t *testing.T) {
	c := newFolder(t)
	c.write(c.Path(), `{"id":"1","intent_id":"A","file":"a"}`+"\nnot a record\n")
	c.write(c.ws.StateDir, "a file in place of the folder")
	equal(t, "all", c.indexed(c.index()), "A a 1")
}

func TestIndexRereadsAReplacedLedger(t *testing.T) {
	for _, path := range []string{"b", "a-longer-name"} {
		c := newFolder(t)
		x := c.index()
		c.write(c.Path(), `{"id":"1","intent_id":"A","file":"old"}`+"\n")
		c.indexed(x)
		c.write(c.Path(), fmt.Sprintf(`{"id":"2","intent_id":"A","file":%q}`+"\n", path))
		equal(t, path, c.rows(x.OfPath(t.Context(), path)), "A "+path+" 2")
	}
}

func TestIndexReadsTeammatesRecords(t *testing.T) {
	c := newFolder(t)
	x := c.index()
	pull := func(r *Record) {
		teammate := newFolder(t)
		teammate.add(r)
		path := teammate.sharedFiles()[0]
		c.write(c.sharedPath(filepath.Base(path)), c.read(path))
	}
	c.add(at(2, change("mine", "A", "a")))
	pull(at(1, change("older", "A", "a")))
	equal(t, "after an older change", c.indexed(x), "A a mine")

	// Two files that arrive within one tick of the file system's clock leave the
	// folder with the same modification time. A time ahead keeps that tick open.
	tick := time.Now().Add(time.Hour)
	must(t, os.Chtimes(c.ws.Path(SharedDir), tick, tick))
	c.indexed(x)
	pull(at(3, change("newer", "A", "a")))
	must(t, os.Chtimes(c.ws.Path(SharedDir), tick, tick))
	equal(t, "after a newer change", c.indexed(x), "A a newer")
}

func TestALongRebuildCanBeInterruptedAndResumed(t *testing.T) {
	c := newFolder(t)
	var ledger strings.Builder
	for i := range batchRecords + 10 {
		fmt.Fprintf(&ledger, `{"id":"%d","intent_id":"A","file":"%d"}`+"\n", i, i/batchRecords)
	}
	c.write(c.Path(), ledger.String())
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if rows, err := c.index().All(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("a partial index answered: %v, %v", rows, err)
	}
	equal(t, "all", c.indexed(c.index()), fmt.Sprint("A 0 ", batchRecords-1), fmt.Sprint("A 1 ", batchRecords+9))
}

func TestMapListsEachIntentsFiles(t *testing.T) {
	c := newFolder(t)
	deletion := &Record{Event: WriteEnd, IntentID: "A"}
	deletion.AddFile(Edit{Path: "gone.go", Before: text("x")}, Author{})
	c.add(change("1", "A", "a.go"), deletion, change("2", "Old", "odd`name"), change("3", "", "no-intent"))
	intents := []*intent.Intent{
		{ID: "A", Name: "Two\nlines", Status: intent.InProgress, OwnedScope: []string{"*.go"}, Forbidden: []string{"x.go"}},
		{ID: "B", Name: "Idle", Status: intent.Pending},
	}
	symbols := map[string][]string{"a.go": {"Open", "Close"}}
	got, err := c.index().Map(t.Context(), intents, func(path string) []string { return symbols[path] })
	must(t, err)
	equal(t, "the map", []string{string(got)}, mapHeading+
		"\n## A: Two lines\n\nIN_PROGRESS. Scope: `*.go`, `!x.go`\n\n- `a.go`: `Open`, `Close`\n- `gone.go` (deleted)\n"+
		"\n## B: Idle\n\nPENDING. Scope: none\n"+
		"\n## Old\n\nNo longer declared.\n\n- `odd'name`\n")
}

func TestMapSaysWhatItLeavesOut(t *testing.T) {
	c := newFolder(t)
	r := &Record{Event: WriteEnd, IntentID: "A"}
	for i := range maxMapFiles + 3 {
		r.AddFile(Edit{Path: fmt.Sprint(i), After: text("")}, Author{})
	}
	c.add(r)
	got, err := c.index().Map(t.Context(), nil, func(string) []string { return make([]string, maxMapSymbols+2) })
	if err != nil || !strings.HasSuffix(string(got), "` and 2 more\n- and 3 more files\n") {
		t.Errorf("%v: %s", err, got[max(0, len(got)-200):])
	}
}

func TestSaveMapKeepsAMapThatRemitDidNotWrite(t *testing.T) {
	c := newFolder(t)
	c.write(c.ws.Path(MapFile), "my own notes\n")
	w, err := c.Lock(t.Context())
	must(t, err)
	defer w.Unlock()
	for _, body := range []string{"first", "second", "second"} {
		must(t, w.SaveMap([]byte(mapHeading+body)))
		equal(t, "the map and the copy", []string{c.read(c.ws.Path(MapFile)), c.read(c.statePath("intent_map.replaced.md"))}, mapHeading+body, "my own notes\n")
	}
}

func TestAnEditedMapEqualsOneMadeAnew(t *testing.T) {
	c := newFolder(t)
	intents := []*intent.Intent{{ID: "A", Name: "One"}, {ID: "B", Name: "Two"}}
	names := map[string][]string{}
	symbols := func(path string) []string { return names[path] }
	x := c.index()
	for i, step := range []string{"A b", "A a", "B a", "A ab", "B a deleted", "A a", "B c", "B a"} {
		words := strings.Fields(step)
		edit := Edit{Path: words[1], After: text(step)}
		names[edit.Path] = []string{fmt.Sprint("Name", i)}
		if len(words) > 2 {
			edit.Before, edit.After, names[edit.Path] = text("x"), nil, nil
		}
		r := &Record{Event: WriteEnd, IntentID: words[0]}
		r.AddFile(edit, Author{})
		c.add(r)
		want, err := x.Map(t.Context(), intents, symbols)
		must(t, err)
		w, err := c.Lock(t.Context())
		must(t, err)
		if edited := w.EditMap(intents[words[0][0]-'A'], r, symbols); edited != (i > 0) {
			t.Errorf("%s: edited: %v", step, edited)
		} else if !edited {
			must(t, w.SaveMap(want))
		}
		w.Unlock()
		equal(t, step, []string{c.read(c.ws.Path(MapFile))}, string(want))
	}
}
