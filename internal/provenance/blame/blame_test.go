package blame

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/proof/receipt"
	"remit/internal/testing/gittest"
	"remit/internal/workspace"
	"remit/trace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// Three functions of 7, 6 and 3 lines.
const (
	sum = `func sum(values []int) int {
	total := 0
	for _, value := range values {
		total += value
	}
	return total
}
`
	greet = `func greet(name string) string {
	if name == "" {
		return "hello, stranger"
	}
	return fmt.Sprintf("hello, %s and %s", name, others)
}
`
	shutdown = `func shutdown(server *http.Server) error {
	return server.Shutdown(context.Background())
}
`
)

// person is the author of a step that leaves no record.
const person = ""

// A step gives a file new content. Empty content deletes it.
type step struct {
	intent, path, content string
	from                  string // The path that the file is renamed from.
	revert, secret        bool
}

func by(intent, path, content string) step { return step{intent: intent, path: path, content: content} }

func edited(text, old, now string) string { return strings.Replace(text, old, now, 1) }

// project is a repository with a real ledger. Its clock gains a second with each record.
type project struct {
	*testing.T
	ws    *workspace.Workspace
	clock time.Time
}

func newProject(t *testing.T, steps ...step) *project {
	p := &project{T: t, ws: gittest.Must(workspace.At(gittest.Init(t, ""))), clock: time.Now()}
	for _, s := range steps {
		p.apply(s)
	}
	return p
}

func (p *project) apply(s step) {
	before := gittest.Must(p.ws.Read(cmp.Or(s.from, s.path)))
	record := &trace.Record{Event: trace.WriteEnd, IntentID: s.intent}
	if s.revert {
		record.ToolName = trace.RevertTool
	}
	author := trace.Author{URL: "remit://sessions/" + s.intent}
	if s.from != "" {
		p.check(os.Remove(p.ws.Path(s.from)))
		record.AddFile(trace.Edit{Path: s.from, Before: before}, author)
	}
	if s.content == "" {
		p.check(os.Remove(p.ws.Path(s.path)))
	} else {
		p.check(os.WriteFile(p.ws.Path(s.path), []byte(s.content), 0o644))
	}
	record.AddFile(trace.Edit{Path: s.path, From: s.from, Before: before, After: gittest.Must(p.ws.Read(s.path)), Secret: s.secret}, author)
	if s.intent != person {
		p.append(record)
	}
}

func (p *project) append(record *trace.Record) {
	p.clock = p.clock.Add(time.Second)
	record.Timestamp, record.Metadata.Shared = p.clock, true
	w := gittest.Must(trace.Open(p.ws).Lock(p.Context()))
	defer w.Unlock()
	p.check(w.Append(record))
}

func (p *project) check(err error) {
	if p.Helper(); err != nil {
		p.Fatal(err)
	}
}

func (p *project) open(texts ...*Text) *Index {
	index := gittest.Must(Open(p.Context(), WorkingTree(p.ws), texts...))
	p.Cleanup(index.Close)
	return index
}

func (p *project) blame() []Line {
	text := NewText("f", gittest.Must(os.ReadFile(p.ws.Path("f"))))
	lines := gittest.Must(p.open(text).Blame(text))
	if indexed := gittest.Must(p.openIndexed(WorkingTree(p.ws), text).Blame(text)); authors(indexed) != authors(lines) {
		p.Errorf("with the index, the authors are %s and not %s", authors(indexed), authors(lines))
	}
	return lines
}

// authors returns a character for each line: its intent, or a dot for a person.
func authors(lines []Line) (all string) {
	for _, line := range lines {
		if line.Wrote == nil {
			all += "."
		} else {
			all += line.Wrote.IntentID
		}
	}
	return all
}

func TestBlame(t *testing.T) {
	wrapped := edited(greet, `("hello, %s and %s", name, others)`, "(\n\t\t\"hello, %s and %s\",\n\t\tname,\n\t\tothers,\n\t)")
	guarded := edited(sum, "\t\ttotal += value\n", "\t\tif value > 0 {\n\t\t\ttotal += value\n\t\t}\n")
	repetitive := strings.Repeat("retry()\n", 20)
	// Each case blames the file f. Spaces in want only separate the functions.
	for _, c := range []struct {
		name  string
		steps []step
		want  string
	}{
		{"no records", []step{by(person, "f", sum)}, "......."},
		{"a new file", []step{by("A", "f", sum)}, "AAAAAAA"},
		{"a file of one short line", []step{by("A", "f", "x\n")}, "A"},
		{"a file of one line is wrapped onto two", []step{by("A", "f", "call(first, second)\n"), by(person, "f", "call(first,\n  second)\n")}, "AA"},
		{"a file of two lines is joined", []step{by("A", "f", "call(first,\n  second)\n"), by(person, "f", "call(first, second)\n")}, "A"},
		{"a file of one line is replaced", []step{by("A", "f", "call(first, second)\n"), by(person, "f", "call(second,\n  first)\n")}, ".."},
		{"a binary file has no lines", []step{by("A", "f", "\x00\n")}, ""},
		{"two intents and a person", []step{by(person, "f", sum), by("A", "f", sum+greet), by("B", "f", shutdown+sum+greet)}, "BBB ....... AAAAAA"},
		{"an intent rewrites another's line", []step{by("A", "f", sum), by("B", "f", edited(sum, "total := 0", "var total int"))}, "ABAAAAA"},
		{"an intent deletes lines", []step{by("A", "f", sum+greet+shutdown), by("B", "f", sum+shutdown)}, "AAAAAAA AAA"},
		{"an intent adds one of many identical lines", []step{by(person, "f", repetitive), by("A", "f", repetitive+"retry()\n")}, strings.Repeat(".", 20) + "A"},

		{"a person inserts above", []step{by("A", "f", sum), by(person, "f", greet+sum)}, "...... AAAAAAA"},
		{"a person rewrites a line", []step{by("A", "f", sum), by(person, "f", edited(sum, "total += value", "total += abs(value)"))}, "AAA.AAA"},
		{"a person rewrites the first line", []step{by("A", "f", sum), by(person, "f", edited(sum, "func sum", "func add"))}, ".AAAAAA"},
		{"a person rewrites a block but for its bracket", []step{by("A", "f", sum+shutdown), by(person, "f", sum+"func other() {\n\tdifferent()\n}\n")}, "AAAAAAA ..."},
		{"a person deletes lines", []step{by("A", "f", sum+greet+shutdown), by(person, "f", sum+shutdown)}, "AAAAAAA AAA"},
		{"a person wraps a line in a block", []step{by("A", "f", sum), by(person, "f", guarded)}, "AAA.A.AAA"},
		{"an intent wraps a person's line in a block", []step{by(person, "f", sum), by("A", "f", guarded)}, "...A.A..."},
		{"a person reorders functions", []step{by("A", "f", sum), by("B", "f", sum+greet), by(person, "f", greet+sum)}, "BBBBBB AAAAAAA"},
		{"a person moves blank lines", []step{by("A", "f", sum+"\n"+shutdown), by(person, "f", sum+edited(shutdown, "{\n", "{\n\n"))}, "AAAAAAA A.AA"},
		{"a person discards a deletion", []step{by("A", "f", sum+greet), by("B", "f", sum), by(person, "f", sum+greet)}, "AAAAAAA AAAAAA"},
		{"a person replaces the file", []step{by(person, "f", sum), by("A", "f", greet), by(person, "f", shutdown)}, "..."},

		{"a person reindents and converts line ends", []step{by("A", "f", sum), by(person, "f", strings.NewReplacer("\t", "  ", "\n", "\r\n").Replace(sum))}, "AAAAAAA"},
		{"an intent reindents a person's lines", []step{by(person, "f", sum), by("A", "f", strings.ReplaceAll(sum, "\t", "  "))}, "......."},
		{"a person breaks a line", []step{by("A", "f", greet), by(person, "f", wrapped)}, "AAAAAAAAAA"},
		{"a person joins lines", []step{by("A", "f", wrapped), by(person, "f", greet)}, "AAAAAA"},
		{"an intent breaks another's line", []step{by("A", "f", greet), by("B", "f", wrapped)}, "AAAAAAAAAA"},

		{"an intent moves a person's function", []step{by(person, "f", sum+greet), by("A", "f", greet+sum)}, "...... ......."},
		{"a person moves a function between files", []step{by("A", "g", sum+greet), by(person, "g", sum), by(person, "f", shutdown+greet)}, "... AAAAAA"},
		{"an intent moves a function between files", []step{by("A", "g", sum+greet), by("B", "g", sum), by("B", "f", shutdown+greet)}, "BBB AAAAAA"},
		{"a person copies a function", []step{by("A", "g", greet), by(person, "f", greet)}, "......"},
		{"a line in common with a deleted file", []step{by("A", "g", sum+greet+shutdown), by(person, "g", ""), by(person, "f", "func other() {\n\treturn server.Shutdown(context.Background())\n")}, ".."},
		{"a person renames the file", []step{by("A", "g", sum), {path: "f", from: "g", content: sum}}, "AAAAAAA"},
		{"an intent renames the file", []step{by("A", "g", sum), {intent: "B", path: "f", from: "g", content: sum}, by("C", "g", sum)}, "AAAAAAA"},

		{"a revert restores the earlier author", []step{by("A", "f", sum+greet), by("B", "f", sum), {intent: "B", path: "f", content: sum + greet, revert: true}}, "AAAAAAA AAAAAA"},
		{"a revert writes nothing itself", []step{by(person, "f", sum), {intent: "A", path: "f", content: sum + greet, revert: true}}, "....... ......"},
		{"a secrets file goes by line numbers", []step{by(person, "f", "A=1\n"), {intent: "A", path: "f", content: "A=1\nB=2\n", secret: true}}, ".A"},
		{"also after git converts its line ends", []step{{intent: "A", path: "f", content: "A=1\n", secret: true}, by(person, "f", "A=1\r\n")}, "A"},
		{"but not after a person edits it", []step{{intent: "A", path: "f", content: "A=1\n", secret: true}, by(person, "f", "Z=0\nA=1\n")}, ".."},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got, want := authors(newProject(t, c.steps...).blame()), strings.ReplaceAll(c.want, " ", ""); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestReformattingTouchesALineWithoutWritingIt(t *testing.T) {
	lines := newProject(t, by("A", "f", sum), by("B", "f", edited(sum, "total := 0", "total:=0"))).blame()
	if lines[1].Wrote.IntentID != "A" || lines[1].Touched.IntentID != "B" || lines[2].Touched.IntentID != "A" {
		t.Errorf("got %+v and %+v", lines[1], lines[2])
	}
}

func TestHistoryFollowsRenamesNewestFirst(t *testing.T) {
	p := newProject(t, by("A", "old", sum+shutdown), by("B", "old", sum), step{intent: "C", path: "new", from: "old", content: sum}, by("D", "old", greet))
	var intents []string
	history := gittest.Must(p.open().History("new"))
	for _, edit := range history {
		intents = append(intents, edit.IntentID)
	}
	if !slices.Equal(intents, []string{"C", "B", "A"}) {
		t.Fatalf("got %q", intents)
	}
	if got := len(history[1].RemovedLines()); got != 3 {
		t.Errorf("B removed %d lines", got)
	}
}

func TestARecordPublishedTwiceCountsOnce(t *testing.T) {
	p := newProject(t, by("A", "f", sum))
	gittest.Sh(t, p.ws.Path(trace.SharedDir), "cp *.jsonl copy.jsonl")
	if history := gittest.Must(p.open().History("f")); len(history) != 1 {
		t.Errorf("the history has %d edits", len(history))
	}
}

func TestAnAlteredRecordIsLeftOutAndCounted(t *testing.T) {
	p := newProject(t, by("A", "f", sum), by("B", "f", sum+greet))
	file := gittest.Must(trace.Open(p.ws).SharedFiles())[0]
	p.check(os.WriteFile(file, bytes.Replace(gittest.Must(os.ReadFile(file)), []byte(`"intent_id":"B"`), []byte(`"intent_id":"C"`), 1), 0o644))
	index := p.open()
	if got := authors(gittest.Must(index.Blame(NewText("f", []byte(sum+greet))))); got != "AAAAAAA......" || index.Altered != 1 {
		t.Errorf("got %s, with %d altered", got, index.Altered)
	}
}

func TestReceipts(t *testing.T) {
	p := newProject(t)
	add := func(intent, action, summary string, version int) {
		payload := gittest.Must(json.Marshal(map[string]any{"action": action, "receipt": receipt.Receipt{Version: version, Summary: summary}}))
		p.append(&trace.Record{Event: trace.Verification, IntentID: intent, Payload: payload})
	}
	add("A", receipt.Action, "first", receipt.Version)
	add("A", "check", "not a receipt", receipt.Version)
	add("B", receipt.Action, "from a later release", receipt.Version+1)
	add("A", receipt.Action, "second", receipt.Version)
	index := p.open()
	if got := gittest.Must(index.Receipts("A")); len(got) != 2 || got[0].Summary != "first" || got[1].Summary != "second" {
		t.Errorf("got %+v", got)
	}
	if _, err := index.Receipts("B"); err == nil {
		t.Error("a receipt in a newer format is read")
	}
}

func TestRecordsThatCannotBeReadAreAnError(t *testing.T) {
	p := newProject(t, by("A", "f", sum))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, WorkingTree(p.ws)); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled: %v", err)
	}
	index := p.open()
	p.check(os.RemoveAll(p.ws.Path(trace.SharedDir)))
	if _, err := index.Blame(NewText("f", []byte(sum))); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("once the records are gone: %v", err)
	}
}
