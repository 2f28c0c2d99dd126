package change

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/testing/gittest"
	"remit/internal/workspace/folder"
	"remit/trace"
)

// manyIntents returns a repository with enough intents for a catalog, in both kinds of file.
func manyIntents(t *testing.T) string {
	return gittest.Init(t, `mkdir -p .orchestration/intents; cd .orchestration; echo active_intents: >active_intents.yaml
for i in 1 2 3 4 5 6; do echo "  - {id: M$i, owned_scope: [old]}" >>active_intents.yaml; echo "{id: F$i, owned_scope: [old]}" >intents/F$i.yaml; done`)
}

// settle waits until the times of the files can show any later edit.
func settle(t *testing.T, s *Store) {
	for deadline := time.Now().Add(time.Minute); folder.Exact && s.intentsDirStamp() == 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the files' times never settled")
		}
	}
}

// verdicts says what a policy makes of two intents.
func verdicts(p *gate.Policy, err error) (said string) {
	if err != nil {
		return "broken"
	}
	for _, id := range []string{"M2", "F2"} {
		if in, err := p.Open(id); err == nil {
			said += fmt.Sprint(in.OwnedScope)
		} else {
			said += "[closed]"
		}
	}
	return said
}

func TestNoEditOfThePolicyGoesUnnoticed(t *testing.T) {
	// An edit in place keeps the file's size, inode and modification time.
	const inPlace = `edit() { touch -r "$2" ../time; sed "$1" "$2" >../text; cat ../text >"$2"; touch -r ../time "$2"; }; cd .orchestration; `
	for edit, want := range map[string]string{
		`edit /M2/s/old/new/ active_intents.yaml`: "[new][old]",
		`edit s/old/new/ intents/F2.yaml`:         "[old][new]",
		`edit s/F5/F2/ intents/F5.yaml`:           "[old][closed]",
		`edit s/F5/M2/ intents/F5.yaml`:           "[closed][old]",
		`edit 's/}/{/' intents/F5.yaml`:           "broken",
		`cp intents/F2.yaml intents/copy.yml`:     "[old][closed]",
		`rm intents/F2.yaml`:                      "[old][closed]",
		`echo 'mode: [' >config.yaml`:             "broken",
	} {
		server := openStore(t, manyIntents(t))
		hook := func() *Store {
			s := openStore(t, server.Root)
			s.ServeOneCall()
			return s
		}
		settle(t, server)
		for _, s := range []*Store{server, hook(), hook()} {
			if got := verdicts(s.Policy()); got != "[old][old]" {
				t.Fatalf("before %s: %s", edit, got)
			}
		}
		if _, err := os.Stat(filepath.Join(server.StateDir, catalogFile)); err != nil && folder.Exact {
			t.Fatal(err)
		}
		gittest.Sh(t, server.Root, inPlace+edit)
		for _, when := range []string{"at once", "later"} {
			if got := []string{verdicts(server.Policy()), verdicts(hook().Policy()), verdicts(hook().Policy())}; got[0] != want || got[1] != want || got[2] != want {
				t.Errorf("%s, %s: got %v, want %s", edit, when, got, want)
			}
			settle(t, server)
		}
	}
}

func TestAHookReadsThePolicyAgainUnderTheLock(t *testing.T) {
	s := openStore(t, manyIntents(t))
	s.ServeOneCall()
	gittest.Must(s.Policy())
	gittest.Sh(t, s.Root, "rm .orchestration/intents/F2.yaml")
	s.lastPolicy.Load().time = time.Now().Add(time.Hour) // so that only the lock can end the reading
	err := s.Locked(t.Context(), func(*trace.Writer) error {
		if got := verdicts(s.Policy()); got != "[old][closed]" {
			t.Errorf("got %s", got)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
