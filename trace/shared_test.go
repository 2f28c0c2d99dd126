package trace

import (
	"os"
	"testing"
)

func TestOnlySharedRecordsDirtyTheTree(t *testing.T) {
	c := newRepo(t)
	c.add(note("1"), event("2", Denied, `{}`))
	equal(t, "git status", []string{c.git("status", "--porcelain")}, "")
	receipt := event("3", Verification, `{"action":"receipt"}`)
	receipt.Metadata.Shared = true
	c.add(receipt)
	equal(t, "shared records", c.sharedIDs(), "3")
}

func TestASharedFileStopsGrowingOnceGitHasIt(t *testing.T) {
	for name, commands := range map[string][][]string{
		"staged":                       {{"add", "-A"}},
		"committed":                    {{"add", "-A"}, {"commit", "-qm", "work"}},
		"after a switch away and back": {{"switch", "-qc", "topic"}, {"switch", "-q", "main"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newRepo(t)
			c.add(change("1", "A", "a"), change("2", "A", "a"), change("3", "A", "a"))
			for _, args := range commands {
				c.git(args...)
			}
			c.add(change("4", "A", "a"))
			equal(t, "shared records", c.sharedIDs(), "1 2 3", "4")
			c.wantIntact()
		})
	}
}

func TestBranchesMergeWithoutAConflict(t *testing.T) {
	c := newRepo(t)
	c.git("switch", "-qc", "topic")
	c.add(change("1", "A", "a"))
	c.commit()
	c.git("switch", "-q", "main")
	c.add(change("2", "B", "b"))
	c.commit()
	c.git("merge", "-q", "--no-edit", "topic")
	equal(t, "shared records", c.sharedIDs(), "1", "2")
	c.wantIntact()
}

func TestWorkStopsUntilARecordCanBeShared(t *testing.T) {
	c := newFolder(t)
	c.write(c.ws.Path(SharedDir), "a file in place of the folder")
	c.add(change("1", "A", "a"))
	if _, err := c.Lock(t.Context()); err == nil {
		t.Fatal("the lock was granted with a record still to be shared")
	}
	must(t, os.Remove(c.ws.Path(SharedDir)))
	c.add(change("2", "A", "a"))
	equal(t, "shared records", c.sharedIDs(), "1 2")
	c.wantIntact()
}

func TestLostFilesComeBackFromTheLedger(t *testing.T) {
	c := newRepo(t)
	c.add(change("1", "A", "a"), note("n"), change("2", "A", "a"))
	c.git("commit", "-qm", "without the records", "--allow-empty")
	c.add(change("3", "A", "a"))
	files := c.sharedFiles()
	c.git("clean", "-qfd", SharedDir)
	c.add()
	equal(t, "the files", c.sharedFiles(), files...)
	c.add(change("4", "A", "a"))
	equal(t, "shared records", c.sharedIDs(), "1 2", "3 4")
	c.wantIntact()
}

func TestFilesThatGitHasAreLeftToIt(t *testing.T) {
	c := newRepo(t)
	c.git("switch", "-qc", "topic")
	c.add(change("1", "A", "a"))
	c.commit()
	c.git("switch", "-q", "main")
	c.git("branch", "-qD", "topic")
	c.add(change("2", "A", "a"))
	equal(t, "on another branch", c.sharedIDs(), "2")
	for _, end := range []string{"pop", "drop"} {
		c.git("stash", "-qu", "--", SharedDir)
		c.add()
		equal(t, "while stashed", c.sharedIDs())
		c.git("stash", end, "-q")
		c.add()
		equal(t, "after "+end, c.sharedIDs(), "2")
	}
}

func TestAFileThatIsCutShortUnderTheLockIsWrittenAgain(t *testing.T) {
	c := newRepo(t)
	w, err := c.Lock(t.Context())
	must(t, err)
	must(t, w.Append(change("1", "A", "a")))
	must(t, w.Append(note("local")))
	must(t, os.Remove(c.sharedFiles()[0]))
	must(t, w.Append(change("2", "A", "b")))
	w.Unlock()
	equal(t, "under trace/", c.sharedIDs(), "1 2")
	c.wantIntact()
}
