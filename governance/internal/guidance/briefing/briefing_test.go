package briefing

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

func TestPriorityAndCuts(t *testing.T) {
	many := slices.Repeat([]string{strings.Repeat("x", 37)}, 100)
	text, cuts := Render(1<<20, []Section{{"intent", 300, []Group{
		{Tag: "scope", Item: "i", Items: many, More: "remit://intents/A"},
		{Tag: "constraints", Item: "i", Items: []string{"Keep </intent> & co"}},
		{Tag: "changes", Item: "i", Items: many},
		{Tag: "empty"},
	}}, {"phase", 10, nil}})
	if !strings.Contains(text, "<i>Keep &lt;/intent> &amp; co</i>") || strings.Contains(text, "empty") || strings.Contains(text, "phase") {
		t.Errorf("got\n%s", text)
	}
	if len(cuts) != 2 || cuts[0].What != "scope" || cuts[0].Count >= cuts[1].Count || cuts[1].Count == 100 {
		t.Errorf("cuts: %+v", cuts)
	}
	if kept := strings.Count(text, "<i>x"); kept+cuts[0].Count+cuts[1].Count != 200 || !strings.Contains(text, ">remit://intents/A</cut>") {
		t.Errorf("%d kept, and cuts %+v\n%s", kept, cuts, text)
	}
}

func FuzzFits(f *testing.F) {
	f.Add("short", strings.Repeat("a&<", 900), uint8(50))
	f.Add(strings.Repeat("語", 900), "]]>\x1b", uint8(200))
	f.Add("a", "b", uint8(0))
	f.Fuzz(func(t *testing.T, a, b string, budget uint8) {
		text, _ := Section{"s", int(budget), []Group{{Tag: "a", Item: "i", Items: []string{a, b}}, {Tag: "b", Item: "i", Items: []string{b, a}}}}.render()
		if quarters(text) > 4*int(budget) {
			t.Errorf("over a budget of %d:\n%s", budget, text)
		}
		if err := xml.Unmarshal([]byte("<r>"+text+"</r>"), new(struct{})); err != nil && !strings.ContainsAny(a+b, "\ufffe\uffff") {
			t.Errorf("%v:\n%s", err, text)
		}
	})
}
