package textdiff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCompareGivesHunksThatRebuildTheText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func() []string {
		lines, kinds := make([]string, random.IntN(300)), 1+random.IntN(200)
		for i := range lines {
			lines[i] = fmt.Sprintln(random.IntN(kinds))
		}
		return lines
	}
	for range 300 {
		before, after := text(), text()
		rebuilt := slices.Clone(before)
		for _, h := range slices.Backward(Compare(before, after)) {
			rebuilt = slices.Replace(rebuilt, h.Old, h.OldEnd, after[h.New:h.NewEnd]...)
		}
		if !slices.Equal(rebuilt, after) {
			t.Fatalf("%q did not become %q", before, after)
		}
	}
}

func TestCompareStaysExactOverManyEdits(t *testing.T) {
	var before, after []string
	for i := range 3000 {
		line := fmt.Sprintln("line", i)
		before = append(before, line)
		if i%3 == 0 {
			line = "changed " + line
		}
		after = append(after, line)
	}
	hunks := Compare(before, after)
	if len(hunks) != 1000 || slices.ContainsFunc(hunks, func(h Hunk) bool { return h.NewEnd-h.New != 1 }) {
		t.Errorf("got %d hunks", len(hunks))
	}
}

func TestUnified(t *testing.T) {
	got := Unified([]byte("a\nb\nc\nd\ne\nf\ng\nh\ni\n"), []byte("a\nB\nc\nd\ne\nf\ng\nh\n"), 1000)
	if want := "@@ -1,4 +1,4 @@\n a\n-b\n+B\n c\n d\n@@ -7,3 +7,2 @@\n g\n h\n-i\n"; got != want {
		t.Errorf("got:\n%s", got)
	}
	if got := Unified(nil, []byte(strings.Repeat("line\n", 100)), 30); !strings.HasSuffix(got, "… 97 more lines of diff\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestApply(t *testing.T) {
	for _, each := range []struct {
		text string
		edit Edit
		want string
	}{
		{"a\r\nb\r\n", Edit{Old: "a\nb", New: "a\nx\nb"}, "a\r\nx\r\nb\r\n"},
		{"a\r\nb\r\n", Edit{Old: "a\r\n", New: "x\r\ny\n"}, "x\r\ny\r\nb\r\n"},
		{"a\r\nb", Edit{Old: "b", New: "b\nc"}, "a\r\nb\r\nc"},
		{"a\r\nb\r\n", Edit{Old: "a\n", New: ""}, "b\r\n"},
		{"a\nb\r\nc\n", Edit{Old: "a\nb\nc", New: "a\nB\nc"}, "a\nB\r\nc\n"},
		{"a\r\r\nb\n", Edit{Old: "b", New: `$&\1`}, "a\r\r\n$&\\1\n"},
		{"é è", Edit{Old: "é", New: "ê"}, "ê è"},
		{"aaaa", Edit{Old: "aa", New: "b", All: true}, "bb"},
		{"aaa", Edit{Old: "aa", New: "b"}, "more than once"},
		{"a", Edit{Old: "", New: "b"}, "is empty"},
		{"aaaa", Edit{Old: "a", New: strings.Repeat("b", 50), All: true}, "larger than"},
	} {
		got, err := Apply([]byte(each.text), []Edit{each.edit}, 100)
		if string(got) != each.want && (err == nil || !strings.Contains(err.Error(), each.want)) {
			t.Errorf("%q with %+v: got %q, %v", each.text, each.edit, got, err)
		}
	}
}

func FuzzApply(f *testing.F) {
	f.Add("a\r\nb\nc\r", "b\nc", "x\ny")
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		got, err := Apply([]byte(text), []Edit{{Old: old, New: replacement, All: true}}, 1<<30)
		if err == nil && !strings.Contains(text+old+replacement, "\r") && string(got) != strings.ReplaceAll(text, old, replacement) {
			t.Errorf("got %q", got)
		}
	})
}

func TestUndoKeepsOthersEdits(t *testing.T) {
	lines := func(text string) []byte { return []byte(strings.Join(strings.Split(text, ""), "\n") + "\n") }
	for _, each := range []struct{ before, after, present, want string }{
		{"abc", "aXc", "aXc", "abc"},
		{"abc", "aXc", "12aXc3", "12abc3"},
		{"abc", "aXYc", "AXYC", "AbC"},
		{"abcd", "ad", "1ad", "1abcd"},
		{"abc", "aXc", "aZc", ""},
		{"abc", "aXYc", "aX1Yc", ""},
	} {
		got, ok := Undo(lines(each.before), lines(each.after), lines(each.present))
		if ok != (each.want != "") || ok && string(got) != string(lines(each.want)) {
			t.Errorf("%+v: got %q, %v", each, got, ok)
		}
	}
}
