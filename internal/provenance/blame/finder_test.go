package blame

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"remit/internal/testing/gittest"
	"remit/trace"
)

func (p *project) openIndexed(tree Tree, texts ...*Text) *Index {
	index := trace.NewIndex(trace.Open(p.ws))
	p.Cleanup(index.Close)
	_ = index.UpdateLookup(p.Context()) // it fails where there are no records
	x := gittest.Must(OpenIndexed(p.Context(), tree, index, nil, texts...))
	p.Cleanup(x.Close)
	return x
}

func TestWithTheIndexOnlyRelatedRecordsAreRead(t *testing.T) {
	steps := []step{by("A", "old", sum), by(person, "old", ""), by(person, "f", sum), by("B", "f", sum+greet)}
	for i := range maxCommon + 1 { // Each shares one common line with the file.
		steps = append(steps, by("C", fmt.Sprint("other", i), fmt.Sprintf("\tfor _, value := range values {\n\tuse(%d)\n", i)))
	}
	p := newProject(t, steps...)
	text := NewText("f", []byte(sum+greet))
	x := p.openIndexed(WorkingTree(p.ws), text)
	if got := authors(gittest.Must(x.Blame(text))); got != "AAAAAAABBBBBB" || got != authors(p.blame()) || len(x.finder.scanned) != 2 {
		t.Errorf("%s, from %d records", got, len(x.finder.scanned))
	}
}

func TestAFileOfRecordsThatChangedUnderTheIndexIsStillRead(t *testing.T) {
	p := newProject(t, by("A", "f", sum), by("B", "f", sum+greet))
	want := authors(p.blame())
	file := gittest.Must(trace.Open(p.ws).SharedFiles())[0]
	p.check(os.Remove(p.ws.StateDir + "/head")) // so that it is not the file which is expected to grow
	p.check(os.WriteFile(file, []byte(strings.ReplaceAll(string(gittest.Must(os.ReadFile(file))), "\n", "\r\n")), 0o644))
	for range 2 {
		if got := authors(p.blame()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
