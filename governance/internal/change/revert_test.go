package change

import (
	"os"
	"strings"
	"testing"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/testing/gittest"
	"remit/trace"
)

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(original) }

func TestRevertKeepsWhatOthersWrote(t *testing.T) {
	s := newStore(t)
	write(t, s, "A", texts{"src/a": edited("1", "one"), "src/new": "new\n"})
	write(t, s, "B", texts{"src/a": edited("1", "one", "9", "nine")})
	write(t, s, "A", texts{"src/a": edited("1", "ONE", "9", "nine")})
	gittest.Sh(t, s.Root, "echo person >>src/a")

	if files, err := s.Revert(t.Context(), gate.Cause{Intent: "A"}, true); err != nil || len(files) != 2 {
		t.Fatalf("a dry run gave %v, %v", files, err)
	}
	wantFiles(t, s, texts{"src/a": edited("1", "ONE", "9", "nine") + "person\n", "src/new": "new\n"})

	// The second revert has nothing left to undo.
	for _, want := range []int{2, 0} {
		if files, err := s.Revert(t.Context(), gate.Cause{Intent: "A"}, false); err != nil || len(files) != want {
			t.Fatalf("got %v, %v; want %d files", files, err, want)
		}
		wantFiles(t, s, texts{"src/a": edited("9", "nine") + "person\n"})
	}
	if records := changes(t, s); len(records) != 4 || records[3].ToolName != trace.RevertTool {
		t.Errorf("the records are %+v", records)
	}
}

func TestRevertChangesNothingAfterAConflict(t *testing.T) {
	for path, text := range (texts{"src/a": edited("1", "uno"), "src/new": "rewritten\n"}) {
		s := newStore(t)
		files := texts{"src/a": edited("1", "one"), "src/new": "new\n"}
		write(t, s, "A", files)
		write(t, s, "B", texts{path: text})
		_, err := s.Revert(t.Context(), gate.Cause{Intent: "A"}, false)
		if !fault.Is(err, fault.StaleFile) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
		files[path] = text
		wantFiles(t, s, files)

		gittest.Must(s.Revert(t.Context(), gate.Cause{Intent: "B"}, false))
		gittest.Must(s.Revert(t.Context(), gate.Cause{Intent: "A"}, false))
		wantFiles(t, s, texts{"src/a": original})
	}
}

func TestRevertNeedsTheJournal(t *testing.T) {
	s := newStore(t)
	write(t, s, "A", texts{"src/a": "new\n"})
	s.Close()
	if err := os.RemoveAll(s.StateDir); err != nil {
		t.Fatal(err)
	}
	s = openStore(t, s.Root)
	if _, err := s.Revert(t.Context(), gate.Cause{Intent: "A"}, false); !fault.Is(err, fault.NotFound) {
		t.Errorf("got %v", err)
	}
	wantFiles(t, s, texts{"src/a": "new\n"})
}

func TestRevertLeavesAResolvedConflict(t *testing.T) {
	s := newStore(t)
	gittest.Sh(t, s.Root, `git switch -qc f; echo f >src/a; commit; git switch -qc m HEAD~; echo m >src/a; commit; ! git rebase f`)
	write(t, s, "A", texts{"src/a": "<<<<<<< HEAD\nfm\n", "src/new": "new\n"})
	write(t, s, "A", texts{"src/a": "fm\n"})
	done, err := s.RevertWith(t.Context(), gate.Cause{Intent: "A"}, RevertOptions{})
	if err != nil || strings.Join(done.Resolved, " ") != "src/a" || len(done.Files) != 1 {
		t.Fatalf("got %+v, %v", done, err)
	}
	wantFiles(t, s, texts{"src/a": "fm\n"})
}

func TestRevertRemembersWhatIsOnAnotherBranch(t *testing.T) {
	s := newStore(t)
	write(t, s, "A", texts{"src/new": "new\n"})
	gittest.Sh(t, s.Root, "commit; git branch part")
	write(t, s, "A", texts{"src/a": edited("1", "one")})
	for _, branch := range []string{"part", "-"} {
		gittest.Sh(t, s.Root, "commit; git switch -q "+branch)
		if files, err := s.Revert(t.Context(), gate.Cause{Intent: "A"}, false); err != nil || len(files) != 1 {
			t.Fatalf("on %s: got %v, %v", branch, files, err)
		}
	}
	wantFiles(t, s, texts{"src/a": original, "src/new": "new\n"})
}
