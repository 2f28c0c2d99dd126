package trace

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"remit/internal/workspace"
)

func recordOf(author Author, edits ...Edit) *Record {
	r := &Record{Event: WriteEnd, IntentID: "A/1", ToolName: "edit_file", Hash: "sealed"}
	for _, edit := range edits {
		r.AddFile(edit, author)
	}
	return r
}

func TestAddFileAttributesOnlyTheChangedLines(t *testing.T) {
	r := recordOf(Author{Model: "m"}, Edit{Path: "a", Before: text("one\r\ntwo\r\nthree\r\nfour\r\n"), After: text("one\r\nsecond\r\nextra\r\nthree\r\n")})
	conversation := r.Files[0].Conversations[0]
	equal(t, "ranges", conversation.Ranges, Range{2, 3, workspace.Hash([]byte("second\nextra\n"))})
	equal(t, "related", conversation.Related, Related{"specification", "A/1", "remit://intents/A%2F1"})
	equal(t, "summary", r.Summary(), Line{"edited", "a:2-3", "+2 -2 · edit_file · m", Good})
	if encoded, _ := json.Marshal(r); strings.Contains(string(encoded), "second") || len(r.Metadata.Files[0].Fingerprints) == 0 {
		t.Errorf("the record should hold fingerprints and no content: %s", encoded)
	}
}

func TestSomeChangesGetNoFingerprints(t *testing.T) {
	from, to := Edit{Path: "old", Before: text("code\n")}, Edit{Path: "new", From: "old", Before: text("code\n"), After: text("code\n")}
	for name, edits := range map[string][]Edit{
		"a secret":               {{Path: ".env", After: text("KEY=dummy\n"), Secret: true}},
		"a binary file":          {{Path: "a", After: text("\x00\x01\n")}},
		"a link":                 {{Path: "a", After: &workspace.Content{Data: []byte("target"), Mode: fs.ModeSymlink}}},
		"a move, old path first": {from, to},
		"a move, new path first": {to, from},
	} {
		for _, detail := range recordOf(Author{}, edits...).Metadata.Files {
			equal(t, name, detail.Fingerprints)
		}
	}
}

func TestAddFileRecordsModeAndContributor(t *testing.T) {
	edit := Edit{Path: "run", Before: text("x"), After: &workspace.Content{Data: []byte("x"), Mode: 0o755}}
	long := "x" + strings.Repeat("é", 200)
	for author, want := range map[Author]Contributor{
		{Human: true}: {"human", "HUMAN", "", ""},
		{}:            {"ai", "AI", "unknown", "unknown"},
		{Model: long}: {"ai", "AI", long[:249], long[:249]},
	} {
		r := recordOf(author, edit)
		equal(t, "contributor", []Contributor{r.Files[0].Conversations[0].Contributor}, want)
		equal(t, "mode", []string{r.Metadata.Files[0].Mode}, "0755")
	}
}

func TestSummaryOfChanges(t *testing.T) {
	r := recordOf(Author{},
		Edit{Path: "new", After: text("x\n")},
		Edit{Path: "gone", Before: text("x\n")},
		Edit{Path: "from", Before: text("x\n")},
		Edit{Path: "to", From: "from", Before: text("x\n"), After: text("x\n")},
		Edit{Path: "many", Before: text("a\nb\nc\nd\ne\n"), After: text("1\na\n2\nb\n3\nc\n4\nd\n5\ne\n")},
	)
	equal(t, "summary", r.Summary(),
		Line{"created", "new:1", "+1 -0 · edit_file", Good},
		Line{"deleted", "gone", "+0 -1 · edit_file", Good},
		Line{"moved", "from → to", "+0 -0 · edit_file", Good},
		Line{"edited", "many:1,3,5,7,…", "+5 -0 · edit_file", Good},
	)
	for i := range 19 {
		r.AddFile(Edit{Path: fmt.Sprint(i), After: text("")}, Author{})
	}
	equal(t, "past twenty files", r.Summary()[20:], Line{Subject: "and 3 more files", Tone: Plain})
}

func TestSummaryOfOtherEvents(t *testing.T) {
	for _, each := range []struct {
		event   Event
		payload string
		want    Line
	}{
		{Denied, `{"action":"refused","message":"No.","code":"SCOPE_VIOLATION"}`, Line{"refused", "No.", "SCOPE_VIOLATION", Bad}},
		{ExecutionStart, `{"command":"make"}`, Line{"running", "make", "", Plain}},
		{ExecutionEnd, `{"command":"make","exit_code":2,"enforcement":"sandbox"}`, Line{"ran", "make", "exit 2 · sandbox", Plain}},
		{ExecutionEnd, `{"command":"make"}`, Line{"ran", "make", "exit unknown", Plain}},
		{Verification, `{"action":"checked","phase":"red","passed":false}`, Line{"checked", "red", "", Bad}},
		{Verification, `{"action":"checked","phase":"red","passed":true}`, Line{"checked", "red", "", Good}},
		{Approval, `{"action":"requested","paths":["a","b"],"approval_id":"7"}`, Line{"requested", "a, b", "7", Waiting}},
		{Approval, `{"action":"rejected","title":"Delete a","by":"Ann"}`, Line{"rejected", "Delete a", "Ann", Bad}},
		{Task, ``, Line{"task", "", "", Plain}},
	} {
		r := event("1", each.event, each.payload)
		r.Hash = "sealed"
		equal(t, each.payload, r.Summary(), each.want)
	}
}
