package trace

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"
)

func idsOf(entries []Entry) []string {
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.Record().ID)
	}
	return ids
}

func TestReadingBackwardsFindsWhatAScanFinds(t *testing.T) {
	own, err := (&Record{ID: "own", Event: Intent}).seal()
	must(t, err)
	for name, layout := range map[string]struct {
		record          string
		padding, copies int
	}{
		"a record a line":            {`{"id":"%d","pad":"%s"}` + "\n", 1000, 400},
		"records on several lines":   {"{\n  \"id\": \"%d\",\n  \"pad\": \"%s\"\n}\n", 1000, 400},
		"indented, among remit's":    {string(own) + `  {"id":"%d","pad":"%s"}` + "\n", 7, 1500},
		"records larger than a read": {`{"id":"%d","pad":"%s"}` + "\n", 100 << 10, 5},
	} {
		t.Run(name, func(t *testing.T) {
			c := newFolder(t)
			var ledger strings.Builder
			for i := range layout.copies {
				fmt.Fprintf(&ledger, layout.record, i, strings.Repeat("x", layout.padding))
			}
			c.write(c.Path(), ledger.String())
			all := c.ids(c.Path())
			for _, n := range []int{-1, 0, 1, len(all) / 2, len(all)} {
				newest, err := c.Newest(n, nil)
				must(t, err)
				equal(t, fmt.Sprint("the newest ", n), idsOf(newest), all[len(all)-max(n, 0):]...)
			}
		})
	}
}

func TestBeforePagesThroughMatchingRecords(t *testing.T) {
	c := newFolder(t)
	c.add(note("1"), note("2"), change("3", "A", "a"), note("4"), note("5"))
	keep := Filter{Event: Intent}.Match
	last, err := c.Newest(2, keep)
	must(t, err)
	earlier, err := c.Before(last[0].Offset, 5, keep)
	must(t, err)
	equal(t, "two pages", idsOf(append(earlier, last...)), "1", "2", "4", "5")
}

func TestFilter(t *testing.T) {
	c := newFolder(t)
	c.write(c.Path(), `{"id":"foreign","intent_id":"team\/7","file":"src/x.ts"}`+"\nsrc, but not a record\n")
	c.add(
		at(10, change("auth", "A", "src/auth/token.go")),
		at(20, change("docs", "AB", "docs/größe.md")),
		at(30, event("refused", Denied, `{"paths":["R\u0026D/plan.md"],"message":"not in src"}`)), // json.Marshal escapes & so
	)
	for _, each := range []struct {
		filter Filter
		want   string
	}{
		{Filter{}, "foreign auth docs refused"},
		{Filter{Intent: "A"}, "auth refused"},
		{Filter{Intent: "team/7"}, "foreign"},
		{Filter{Event: Denied}, "refused"},
		{Filter{Path: "./src"}, "foreign auth"},
		{Filter{Path: "src/au"}, ""},
		{Filter{Path: "**/*.md"}, "docs refused"},
		{Filter{Path: "docs/größe.md"}, "docs"},
		{Filter{Path: "R&D"}, "refused"},
		{Filter{Since: time.Unix(20, 0)}, "docs refused"},
		{Filter{Since: time.Unix(1, 0), Until: time.Unix(20, 0)}, "auth docs"},
		{Filter{Intent: "A", Path: "docs"}, ""},
	} {
		found, err := c.Newest(10, each.filter.Match)
		must(t, err)
		equal(t, fmt.Sprintf("%+v", each.filter), idsOf(found), strings.Fields(each.want)...)
	}
}

func TestFollowYieldsEachNewRecordOnce(t *testing.T) {
	c := newFolder(t)
	c.add(note("old"))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	next, stop := iter.Pull2(c.Follow(ctx, c.End()))
	defer stop()
	expect := func(id string) {
		t.Helper()
		if entry, err, _ := next(); err != nil || entry.Record().ID != id {
			t.Fatalf("got %s, %v; want %s", entry.Raw, err, id)
		}
	}
	c.add(note("1"))
	must(t, appendTo(c.Path(), []byte(`{"id":"in two`)))
	expect("1")
	must(t, appendTo(c.Path(), []byte(" writes\"}\n")))
	expect("in two writes")
	c.add(note("2"))
	expect("2")
	cancel()
	if entry, _, more := next(); more {
		t.Errorf("after the context ended: %s", entry.Raw)
	}
}

func TestFollowStopsWhenItsReaderDoes(t *testing.T) {
	c := newFolder(t)
	c.add(note("1"), note("2"))
	for entry, err := range c.Follow(t.Context(), 0) {
		must(t, err)
		equal(t, "the first", idsOf([]Entry{entry}), "1")
		break
	}
}

func TestAnotherToolsRecordKeepsItsAttribution(t *testing.T) {
	r := Entry{Raw: []byte(`{"reqId":"7","ts":"2026-01-02T03:04:05Z","operation":"patch","mutationClass":"AST_REFACTOR","files":[
		{"relative_path":"a.ts","conversations":[{"related":[{"type":"issue","value":"9"},{"type":"specification","value":"A"}],
		"ranges":[{"start_line":2,"end_line":4,"content_hash":"h"},{"start_line":"unknown"}]}]}]}`)}.Record()
	equal(t, "fields", []string{r.ID, r.IntentID, r.ToolName, r.MutationClass, r.Timestamp.Format(time.DateTime)}, "7", "A", "patch", Refactor, "2026-01-02 03:04:05")
	equal(t, "ranges", r.Files[0].Conversations[0].Ranges, Range{2, 4, "h"})
	equal(t, "summary", r.Summary(), Line{"unlinked", "a.ts", "patch", Plain})
}
