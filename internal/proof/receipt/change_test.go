package receipt

import (
	"testing"

	"remit/internal/git"
	"remit/internal/testing/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestAChangeIsFoundOnlyAsItWasMade(t *testing.T) {
	root := gittest.Init(t, "commit")
	runner := git.Runner{Repo: git.At(root)}
	objects := runner.Objects(t.Context())
	defer objects.Close()
	// Each letter of a text is a line. "-" is no file, and a leading "+" makes it executable.
	tree := func(text string) *Tree {
		tree := &Tree{Entries: map[string]git.Entry{}, objects: objects}
		entry, data := git.Entry{Mode: git.ModeFile}, []byte{}
		for _, letter := range []byte(text) {
			switch letter {
			case '-':
				return tree
			case '+':
				entry.Mode = git.ModeExecutable
			default:
				data = append(data, letter, '\n')
			}
		}
		entry.ID = gittest.Must(git.Trimmed(runner.Pipe(t.Context(), data, "hash-object", "-w", "--stdin")))
		tree.Entries["f"] = entry
		return tree
	}
	for _, c := range []struct {
		before, after string
		found, edited []string
	}{
		{"abcdefg", "abcXefg", []string{"abcXefg", "ZbcXeZ", "+cXe"}, []string{"abcdefg", "abcXZefg", "abcZXefg", "-", ""}},
		{"abcdefg", "aXcdeYg", []string{"aXcZeYg"}, []string{"eYgaXc", "aXcdefg"}},
		{"abc", "XabcY", []string{"XaZcY"}, []string{"ZXabcY", "XabcYZ"}},
		{"paXbqrsabt", "pabqrsabt", []string{"pabqrZabt"}, []string{"paXbqrsabt", "paXbqrZabt"}},
		{"aaaa", "aaa", nil, []string{"aaaa", "aa"}},
		{"-", "ab", []string{"ab"}, []string{"abc", "+ab", "-"}},
		{"ab", "-", []string{"-"}, []string{"ab", ""}},
		{"ab", "+ab", []string{"+aZ"}, []string{"ab", "-"}},
		{"\x00bcde", "\x00bcdX", []string{"\x00bcdX"}, []string{"\x00ZcdX"}},
	} {
		var change Change
		if err := change.Add("f", tree(c.before), tree(c.after)); err != nil {
			t.Fatal(err)
		}
		for want, texts := range map[bool][]string{true: c.found, false: c.edited} {
			for _, text := range texts {
				if _, found, err := change.File("f").Find(tree(text)); found != want || err != nil {
					t.Errorf("%q to %q, in %q: found is %v, with %v", c.before, c.after, text, found, err)
				}
			}
		}
	}
	for _, run := range []string{"", "0:0:0", "-1:0:0", "9223372036854775807:0:0"} {
		if _, found, err := (&File{Path: "f", After: "1", Runs: []string{run}}).Find(tree("ab")); found || err != nil {
			t.Errorf("the run %q: found is %v, with %v", run, found, err)
		}
	}
}
