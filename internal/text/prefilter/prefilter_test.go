package prefilter

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // the flag exists, and the command line can still override it
}

func TestOnlyLinesWithARequiredLiteralOrShapePass(t *testing.T) {
	const text = "func Open() {\r\n\t// TODO: close\n\n\treturn needle7\n}"
	for pattern, want := range map[string][]int{
		`needle[0-9]`: {4}, `\w+ Open\(`: {1}, `(?i)todo|OPEN`: {1, 2}, `(needle)+|absent`: {4}, `absent`: nil,
		`\d+`: {4}, `[A-Z]{4}`: {2}, `[a-z]+\d`: {4}, `\pL\pN`: {1, 2, 3, 4, 5},
		`(needle)?`: {1, 2, 3, 4, 5}, `needle|\d`: {1, 2, 3, 4, 5},
	} {
		var got []int
		for number := range For(regexp.MustCompile(pattern)).Lines([]byte(text)) {
			got = append(got, number)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s passes lines %v, want %v", pattern, got, want)
		}
	}
}

func TestNoMatchingLineIsLost(t *testing.T) {
	joined := func(parts ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 12), func(parts []string) string { return strings.Join(parts, "") })
	}
	rapid.Check(t, func(t *rapid.T) {
		pattern, err := regexp.Compile(joined("a", "B", "k", "s", "é", "\uFFFD", "|", "|", "(?i)", "(a|B)", "?", "+", "{0,2}", "^", "$", ".", `\n`,
			"[ab]", "[ab]", "[A-Z]", "[j-t]", `\s`, "[^a]", "{2}", "{2,}", "*").Draw(t, "pattern"))
		if err != nil {
			t.Skip()
		}
		for _, text := range rapid.SliceOfN(joined("a", "A", "b", "B", "k", "\u212A", "ſ", "É", "é", "\xff", "\n", "\r\n"), 30, 30).Draw(t, "texts") {
			passed := map[int]string{}
			for number, line := range For(pattern).Lines([]byte(text)) {
				passed[number] = string(line)
			}
			for i, line := range slices.Collect(strings.Lines(strings.ReplaceAll(text, "\r\n", "\n"))) {
				line = strings.TrimSuffix(line, "\n")
				if got, ok := passed[i+1]; ok && got != line || !ok && pattern.MatchString(line) {
					t.Fatalf("line %d of %q: got %q, %v", i+1, text, got, ok)
				}
			}
		}
	})
}
