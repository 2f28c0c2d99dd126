package trace

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func kindsAndLines(problems []Problem) []string {
	var found []string
	for _, p := range problems {
		found = append(found, fmt.Sprintf("%s:%d", p.Kind, p.Line))
	}
	return found
}

func TestVerifyNamesTampering(t *testing.T) {
	for _, each := range []struct {
		name             string
		edit             func(lines []string) []string
		inLedger, shared string // the problems, as kind:line, when the edit is made there
	}{
		{"nothing", func(l []string) []string { return l }, "", ""},
		{"CRLF line ends", func(l []string) []string { return []string{strings.ReplaceAll(strings.Join(l, ""), "\n", "\r\n")} }, "", ""},
		{"a path changed", func(l []string) []string { l[1] = strings.ReplaceAll(l[1], "b.go", "x.go"); return l }, "altered:2", "altered:2"},
		{"the first removed", func(l []string) []string { return l[1:] }, "removed:1", "removed:1 cut_off:0"},
		{"the middle removed", func(l []string) []string { return slices.Delete(l, 1, 2) }, "removed:2", "removed:2 cut_off:0"},
		{"the last removed", func(l []string) []string { return l[:2] }, "cut_off:3", "cut_off:0"},
		{"all removed", func([]string) []string { return nil }, "cut_off:1", "cut_off:0"},
		{"two swapped", func(l []string) []string { return []string{l[0], l[2], l[1]} }, "removed:2 removed:3", "removed:2 removed:3"},
		{"one repeated", func(l []string) []string { return append(l, l[1]) }, "removed:4", "removed:4"},
		{"another tool's line added", func(l []string) []string { return slices.Insert(l, 1, "{\"file\":\"x\"}\n") }, "", "unreadable:2"},
	} {
		t.Run(each.name, func(t *testing.T) {
			for _, shared := range []bool{false, true} {
				c := newFolder(t)
				c.add(change("1", "A", "a.go"), change("2", "A", "b.go"), change("3", "A", "c.go"))
				path, want := c.Path(), each.inLedger
				if shared {
					path, want = c.sharedFiles()[0], each.shared
				}
				c.editLines(path, each.edit)
				problems := c.verify().Problems
				equal(t, path, kindsAndLines(problems), strings.Fields(want)...)
				for _, p := range problems {
					equal(t, "the file named", []string{c.ws.Path(p.File)}, path)
				}
			}
		})
	}
}

func TestVerifySharedNeedsNoLocalState(t *testing.T) {
	c := newFolder(t)
	c.add(change("1", "A", "a.go"), note("2"), change("3", "A", "b.go"))
	path := c.sharedFiles()[0]
	content := c.read(path)
	equal(t, "as written", VerifyShared(path, []byte(content)))
	equal(t, "renamed", kindsAndLines(VerifyShared("other.jsonl", []byte(content))), "removed:1")
	if got := VerifyShared(path, []byte(strings.ReplaceAll(content, "b.go", "x.go"))); len(got) != 1 || got[0].Record != "3" {
		t.Errorf("altered: %+v", got)
	}
	if got := VerifyShared(path, []byte(strings.Repeat("{}\n", 2*maxProblems))); len(got) != maxProblems {
		t.Errorf("a file that is damaged throughout gave %d problems", len(got))
	}
}

func TestVerifyNoticesACutInAnEarlierSharedFile(t *testing.T) {
	c := newRepo(t)
	c.add(change("1", "A", "a.go"), change("2", "A", "a.go"))
	earlier := c.sharedFiles()[0]
	c.commit()
	c.add(change("3", "A", "a.go"))
	c.editLines(earlier, func(lines []string) []string { return lines[:1] })
	equal(t, "problems", kindsAndLines(c.verify().Problems), "cut_off:0")
}

func TestALedgerThatCannotBeReadIsAnError(t *testing.T) {
	c := newFolder(t)
	must(t, os.MkdirAll(c.Path()+"/x", 0o755))
	_, verifyErr := c.Verify()
	_, newestErr := c.Newest(1, nil)
	_, indexErr := c.index().All(t.Context())
	_, mapErr := c.index().Map(t.Context(), nil, nil)
	for name, err := range map[string]error{"Verify": verifyErr, "Newest": newestErr, "All": indexErr, "Map": mapErr} {
		if err == nil {
			t.Errorf("%s took it for an empty ledger", name)
		}
	}
}
