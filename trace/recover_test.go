package trace

import (
	"os"
	"strings"
	"testing"

	"remit/internal/fault"
)

func TestATornLastLineIsMovedAside(t *testing.T) {
	for name, torn := range map[string]string{
		"the start of a record":   `{"version":"0.1.0","id":"2","time`,
		"one byte":                `{`,
		"zeros after a power cut": "\x00\x00\x00",
		"a very long record":      `{"version":"0.1.0","id":"` + strings.Repeat("x", 100<<10),
	} {
		t.Run(name, func(t *testing.T) {
			c := newFolder(t)
			c.add(note("1"))
			must(t, appendTo(c.Path(), []byte(torn)))
			c.add(note("3"))
			equal(t, "records", c.ids(c.Path()), "1", "3")
			if c.read(c.statePath(tornFile)) != torn+"\n" || c.verify().TornLines != 1 {
				t.Error("the torn line was not kept and counted")
			}
			c.wantIntact()
		})
	}
}

func TestAnotherToolsLedgerIsKeptAndExtended(t *testing.T) {
	for _, theirs := range []string{`{"id":"theirs"}`, `{"id":"cut`, "# only a comment"} {
		c := newFolder(t)
		c.write(c.Path(), theirs)
		c.add(note("1"))
		if got := c.read(c.Path()); !strings.HasPrefix(got, theirs+"\n{") || c.verify().Records != 1 {
			t.Errorf("got %s", got)
		}
		c.wantIntact()
	}
}

// TestACrashDuringAppendLosesNothing restores the files that a process had not
// yet written when it was killed.
func TestACrashDuringAppendLosesNothing(t *testing.T) {
	for name, copied := range map[string]int{"before the copy": 0, "during the copy": 40, "before the head is saved": 1 << 20} {
		t.Run(name, func(t *testing.T) {
			c := newFolder(t)
			c.add(change("1", "A", "a.go"))
			shared := c.sharedFiles()[0]
			head, size := c.read(c.statePath("head")), len(c.read(shared))
			c.add(change("2", "A", "a.go"))
			c.write(c.statePath("head"), head)
			content := c.read(shared)
			c.write(shared, content[:min(len(content), size+copied)])

			c.add(change("3", "A", "a.go"))
			equal(t, "shared records", c.sharedIDs(), "1 2 3")
			c.wantIntact()
		})
	}
}

func TestALostHeadIsFoundAgainInTheLedger(t *testing.T) {
	for name, lose := range map[string]func(checkout){
		"damaged":              func(c checkout) { c.write(c.statePath("head"), "\x00\x00") },
		"all state is deleted": func(c checkout) { must(c.t, os.RemoveAll(c.ws.StateDir)) },
	} {
		t.Run(name, func(t *testing.T) {
			c := newFolder(t)
			c.add(change("1", "A", "a.go"))
			lose(c)
			c.add(change("2", "A", "a.go"))
			equal(t, "shared records", c.sharedIDs(), "1", "2")
			c.wantIntact()
		})
	}
}

func TestACutStaysVisibleAfterMoreRecords(t *testing.T) {
	for name, replace := range map[string]bool{"cut in place": false, "replaced by a shorter file": true} {
		t.Run(name, func(t *testing.T) {
			c := newRepo(t)
			c.add(note("1"), note("2"))
			first, _, _ := strings.Cut(c.read(c.Path()), "\n")
			if replace {
				must(t, os.Remove(c.Path()))
			}
			c.write(c.Path(), first+"\n")
			c.add(note("3"))
			equal(t, "problems", kindsAndLines(c.verify().Problems), "removed:2")
			if replace {
				equal(t, "the replaced ledger", c.ids(c.statePath("ledger.replaced.jsonl")), "1", "2")
			}
		})
	}
}

func TestRecordsPutBackAreNotSharedTwice(t *testing.T) {
	c := newFolder(t)
	c.add(change("1", "A", "a.go"), change("2", "A", "a.go"))
	whole := c.read(c.Path())
	c.editLines(c.Path(), func(lines []string) []string { return lines[:1] })
	c.add()
	c.write(c.Path(), whole)
	c.add(change("3", "A", "a.go"))
	equal(t, "shared records", c.sharedIDs(), "1 2 3")
	c.wantIntact()
}

func TestGitCleanLosesNoRecord(t *testing.T) {
	c := newRepo(t)
	c.add(change("1", "A", "a.go"), note("2"), change("3", "A", "a.go"))
	c.git("clean", "-fdxq")
	c.add(change("4", "A", "a.go"))
	equal(t, "records", c.ids(c.Path()), "1", "2", "3", "4")
	equal(t, "shared records", c.sharedIDs(), "1 3 4")
	c.wantIntact()
}

func TestATrackedLedgerSurvivesCheckouts(t *testing.T) {
	c := newRepo(t)
	c.add(note("1"))
	c.git("add", "-f", LedgerFile)
	c.commit()
	c.git("switch", "-qc", "topic")
	c.add(note("2"))
	c.commit()
	c.git("switch", "-q", "main")
	c.add(note("3"), note("4"))
	equal(t, "records", c.ids(c.Path()), "1", "3", "4")
	c.wantIntact()

	c.editLines(c.Path(), func(lines []string) []string { return []string{lines[0], lines[2]} })
	equal(t, "problems after a removal", kindsAndLines(c.verify().Problems), "removed:2")
}

func TestANewerFormatIsRefused(t *testing.T) {
	newer, err := (&Record{Metadata: Metadata{Format: format + 1}}).seal()
	must(t, err)
	for path, content := range map[string]string{LedgerFile: string(newer), ".orchestration/state/head": `{"version":2}`} {
		c := newFolder(t)
		c.write(c.ws.Path(path), content)
		if _, err := c.Lock(t.Context()); !fault.Is(err, fault.Config) || c.read(c.ws.Path(path)) != content {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
