package trace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"remit/internal/provenance/fingerprint"
)

// found returns the ids of the records that have a key.
func (c checkout) found(x *Index, key Key, limit int) (ids []string) {
	must(c.t, x.UpdateLookup(c.t.Context()))
	places, err := x.Find([]Key{key}, limit)
	must(c.t, err)
	for _, p := range places {
		ids = append(ids, Entry{Raw: []byte(c.read(c.sharedPath(p.File))[p.Offset:][:p.Size-1])}.Record().ID)
	}
	slices.Sort(ids)
	return ids
}

func TestFindFollowsTheFilesUnderTrace(t *testing.T) {
	c := newRepo(t)
	x := c.index()
	wrote := func(id, path string) *Record {
		r := &Record{ID: id, Event: WriteEnd}
		r.AddFile(Edit{Path: path, After: text("a common line\n")}, Author{})
		return r
	}
	line := LineKey(fingerprint.Of("a common line"))
	c.add(wrote("1", "a"), &Record{ID: "2", Event: Verification, IntentID: "A", Metadata: Metadata{Shared: true}})
	c.commit()
	c.add(wrote("3", "b"))
	equal(t, "a verification", c.found(x, VerificationKey("A"), 0), "2")
	c.add(wrote("4", "a"))
	equal(t, "a path, with the file that grows", c.found(x, PathKey("a"), 0), "1", "4")
	equal(t, "a line", c.found(x, line, 3), "1", "3", "4")
	equal(t, "a line that is too common", c.found(x, line, 2))

	first := c.sharedPath(strings.TrimPrefix(strings.TrimSpace(c.git("ls-files", SharedDir)), SharedDir+"/"))
	content := c.read(first)
	must(t, os.Remove(first))
	equal(t, "on another branch", c.found(x, line, 2), "3", "4")
	c.write(first, content)
	equal(t, "back", c.found(x, line, 0), "1", "3", "4")
	c.write(first, "\n"+content)
	if _, err := x.Find([]Key{line}, 0); !errors.Is(err, ErrStale) {
		t.Errorf("a file that was edited in place gives %v", err)
	}
	equal(t, "read again", c.found(x, line, 0), "1", "3", "4")
}

func TestManySharedFilesAreIndexedInBatches(t *testing.T) {
	c := newFolder(t)
	for file := range 3 {
		line := fmt.Sprintf(`{"id":"%d","intent_id":"A","file":"%[1]d"}`+"\n", file)
		c.write(c.sharedPath(fmt.Sprint(file, ".jsonl")), strings.Repeat(line, batchRecords*2/3))
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if rows, err := c.index().All(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("a partial index answered: %v, %v", rows, err)
	}
	equal(t, "all", c.indexed(c.index()), "A 0 0", "A 1 1", "A 2 2")
}

func TestSinceSkipsOnlyOlderRecords(t *testing.T) {
	c := newFolder(t)
	x := c.index()
	// The clock was once ahead, and each record fills a stretch.
	for _, second := range []int64{1, 2, 9, 3, 4} {
		c.add(at(second, event(fmt.Sprint(second), Intent, fmt.Sprintf(`{"pad":%q}`, strings.Repeat("x", stretchBytes)))))
	}
	since := func(second int64) []string {
		return c.changeIDs(ScanFile(c.Path(), x.Since(t.Context(), at(second, &Record{}).Timestamp)))
	}
	equal(t, "since 2", since(2), "2", "9", "3", "4")
	equal(t, "since 4", since(4), "9", "3", "4")
	equal(t, "since 10", since(10))
	c.archive(9)
	equal(t, "after archiving", since(9), "9", "3", "4")
}

func TestARecordOfAHugeChangeIsBounded(t *testing.T) {
	var before, everyLine, everyOther strings.Builder
	for i := range 30_000 {
		fmt.Fprintln(&before, "old", i)
		fmt.Fprintln(&everyLine, "new", i)
		fmt.Fprintln(&everyOther, []string{"old", "new"}[i%2], i)
	}
	r := &Record{}
	for _, after := range []string{everyLine.String(), everyOther.String(), everyOther.String(), everyOther.String(), before.String() + "one more\n"} {
		r.AddFile(Edit{Path: "f", Before: text(before.String()), After: text(after)}, Author{})
	}
	line, err := r.seal()
	must(t, err)
	first, last := r.Metadata.Files[0], r.Metadata.Files[4]
	if len(line) > maxRecordLineBytes || !first.Abridged || first.Added != 30_000 || len(r.Files[0].Conversations[0].Ranges) != 1 || last.Abridged {
		t.Errorf("%d bytes; the first file: %+v; the last: %+v", len(line), first, last)
	}
}
