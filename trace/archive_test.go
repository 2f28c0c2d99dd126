package trace

import (
	"bytes"
	"compress/gzip"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (c checkout) archive(second int64) Archive {
	w, err := c.Lock(c.t.Context())
	must(c.t, err)
	defer w.Unlock()
	a, err := w.Archive(at(second, &Record{}).Timestamp)
	must(c.t, err)
	return a
}

// changeIDs lists the records other than those of archiving.
func (c checkout) changeIDs(entries iter.Seq2[Entry, error]) (ids []string) {
	for entry, err := range entries {
		if must(c.t, err); entry.Record().Event != Archived {
			ids = append(ids, entry.Record().ID)
		}
	}
	return ids
}

// twiceArchived has the records 1 and 2 in one archive, 3 in another, and 4 and 5 in the ledger.
func twiceArchived(t *testing.T) (c checkout, archives [2]string) {
	c = newRepo(t)
	c.add(at(1, change("1", "A", "a")), at(2, note("2")), at(3, change("3", "A", "b")), at(4, note("4")))
	for i, second := range []int64{3, 4} {
		archives[i] = filepath.Join(c.ArchiveDir(), c.archive(second).File)
	}
	c.add(change("5", "A", "c"))
	return c, archives
}

func TestArchivingKeepsEveryRecordAndTheChain(t *testing.T) {
	c, _ := twiceArchived(t)
	if a := c.archive(4); a.Records != 0 {
		t.Errorf("archived again: %+v", a)
	}
	equal(t, "the ledger", c.changeIDs(ScanFile(c.Path(), 0)), "4", "5")
	equal(t, "all", c.changeIDs(c.All()), "1", "2", "3", "4", "5")
	equal(t, "since", c.changeIDs(c.Since(at(4, &Record{}).Timestamp, 0)), "3", "4", "5")
	equal(t, "indexed", c.indexed(c.index()), "A a 1", "A b 3", "A c 5")
	if r := c.verify(); r.Archived != 3 || r.Records != 4 {
		t.Errorf("%+v", r)
	}
	c.git("clean", "-fdxq")
	c.add(note("6"))
	equal(t, "after git clean", c.changeIDs(c.All()), "1", "2", "3", "4", "5", "6")
	c.wantIntact()
}

func TestAnArchiveMayBeDeletedButNotChanged(t *testing.T) {
	repack := func(c checkout, path string, edit func(string) string) {
		var lines, packed bytes.Buffer
		for entry := range c.scanArchive(filepath.Base(path), time.Time{}) {
			lines.WriteString(string(entry.Raw) + "\n")
		}
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write([]byte(edit(lines.String())))
		must(c.t, packer.Close())
		c.write(path, packed.String())
	}
	for name, each := range map[string]struct {
		damage func(c checkout, archives [2]string)
		kind   string
	}{
		"deleted":     {func(c checkout, a [2]string) { must(c.t, os.Remove(a[0])) }, ""},
		"all deleted": {func(c checkout, _ [2]string) { must(c.t, os.RemoveAll(c.ArchiveDir())) }, ""},
		"torn":        {func(c checkout, a [2]string) { must(c.t, os.Truncate(a[0], 100)) }, "unreadable"},
		"altered": {func(c checkout, a [2]string) {
			repack(c, a[0], func(s string) string { return strings.Replace(s, `"A"`, `"B"`, 1) })
		}, "altered"},
		"cut off": {func(c checkout, a [2]string) {
			repack(c, a[0], func(s string) string { return s[:strings.Index(s, "\n")+1] })
		}, "cut_off"},
		"the ledger's first record removed": {func(c checkout, _ [2]string) {
			c.editLines(c.Path(), func(lines []string) []string { return lines[1:] })
		}, "removed"},
	} {
		c, archives := twiceArchived(t)
		each.damage(c, archives)
		var kinds []string
		for _, p := range c.verify().Problems {
			kinds = append(kinds, p.Kind)
		}
		equal(t, name, kinds, strings.Fields(each.kind)...)
	}
}

func TestArchivingThatFailsHalfWayDoublesNothing(t *testing.T) {
	c := newFolder(t)
	c.add(at(1, note("1")), at(2, note("2")), note("3"))
	must(t, os.Mkdir(c.Path()+".tmp", 0o700))
	w, err := c.Lock(t.Context())
	must(t, err)
	if _, err := w.Archive(at(2, &Record{}).Timestamp); err == nil {
		t.Error("the ledger was replaced")
	}
	w.Unlock()
	equal(t, "after the failure", c.changeIDs(c.All()), "1", "2", "3")
	c.wantIntact()
	must(t, os.Remove(c.Path()+".tmp"))
	c.archive(3)
	equal(t, "after another try", c.changeIDs(c.All()), "1", "2", "3")
	c.wantIntact()
}

func TestAPlaceInTheLedgerIsFoundAgainAfterArchiving(t *testing.T) {
	c := newFolder(t)
	c.add(at(1, note("1")), at(2, note("2")))
	end, then := c.End(), time.Now()
	c.add(note("3"))
	for range 2 {
		equal(t, "since then", c.changeIDs(ScanFile(c.Path(), c.Relocate(end, then))), "3")
		c.archive(2)
	}
}

func TestATrackedLedgerIsNotArchived(t *testing.T) {
	c := newRepo(t)
	c.add(at(1, note("1")))
	c.git("add", "-f", LedgerFile)
	w, err := c.Lock(t.Context())
	must(t, err)
	defer w.Unlock()
	if _, err := w.Archive(time.Now()); err == nil || !strings.Contains(err.Error(), "git tracks") {
		t.Error(err)
	}
}

func TestAnArchiveThatCannotBeWrittenLosesNothing(t *testing.T) {
	c := newRepo(t)
	c.add(at(1, note("1")), at(2, note("2")))
	c.write(c.ArchiveDir(), "a file is in the way")
	w, err := c.Lock(t.Context())
	must(t, err)
	_, err = w.Archive(time.Now())
	if w.Unlock(); err == nil {
		t.Error("it archived")
	}
	equal(t, "the ledger", c.ids(c.Path()), "1", "2")
	c.wantIntact()
}

func TestAnArchiveThatCannotBeOpenedIsReported(t *testing.T) {
	c, archives := twiceArchived(t)
	must(t, os.Remove(archives[0]))
	if err := os.Symlink("gone", archives[0]); err != nil {
		t.Skip(err)
	}
	for _, err := range c.All() {
		if err == nil {
			t.Error("a record came before the error")
		}
		break
	}
	if problems := c.verify().Problems; len(problems) == 0 || problems[0].Kind != "unreadable" {
		t.Errorf("got %+v", problems)
	}
}

func TestReadingStopsWhereItIsTold(t *testing.T) {
	c, _ := twiceArchived(t)
	var read []string
	for entry := range c.All() {
		if read = append(read, entry.Record().ID); entry.Record().ID == "4" {
			break
		}
	}
	equal(t, "read", read, "1", "2", "3", "4")
}

func TestAPlaceThatWasArchivedIsAtTheStart(t *testing.T) {
	c, _ := twiceArchived(t)
	if got := c.Relocate(500, at(2, &Record{}).Timestamp); got != 0 {
		t.Errorf("got %d", got)
	}
}

func TestArchivesOutliveAnEmptiedLedger(t *testing.T) {
	c, _ := twiceArchived(t)
	c.write(c.Path(), "")
	equal(t, "all", c.changeIDs(c.All()), "1", "2", "3")
}

func TestArchivingIsSummarisedWithItsFile(t *testing.T) {
	c, archives := twiceArchived(t)
	newest, err := c.Newest(1, func(e Entry) bool { return e.Record().Event == Archived })
	must(t, err)
	if line := newest[0].Record().Summary()[0]; line.Subject != "older records, to "+filepath.Base(archives[1]) {
		t.Errorf("got %+v", line)
	}
}
