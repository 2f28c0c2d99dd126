package yamlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/fault"
)

// wantError checks that an error is a CONFIG_ERROR that names the line and the cause.
func wantError(t *testing.T, err error, line int, cause string) {
	t.Helper()
	if !fault.Is(err, fault.Config) || !strings.HasPrefix(err.Error(), fmt.Sprintf("f.yaml:%d: ", line)) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v; want line %d and %q", err, line, cause)
	}
}

func TestParseNamesTheLineToFix(t *testing.T) {
	for _, each := range []struct {
		name, text string
		line       int
		cause      string
	}{
		{"a tab", "a:\n  b: 1\n\tc: 2\n", 3, "indented with a tab"},
		{"bad indentation far into a block", "a:\n  - b: 1\n    c: 2\n    d: 3\n   e: 4\nf: 5\n", 5, "did not find expected"},
		{"an unquoted glob", "a:\n  - x\n  - *.html\n", 3, "starts with * needs quotes"},
		{"an unquoted exclusion", "a:\n  - !keys/**\n", 2, "starts with ! needs quotes"},
		{"a Windows path", "a: 1\nb: \"src\\main\"\n", 2, "single quotes"},
		{"Latin-1", "a: 1\nb: gr\xf6\xdfe\n", 2, "save the file as UTF-8"},
		{"a key set twice", "a: 1\nb:\n  c: 1\n  c: 2\n", 4, `"c" is already set on line 3`},
		{"two documents", "a: 1\n---\nb: 2\n", 3, "second YAML document"},
		{"merge markers", "a: 1\n<<<<<<< HEAD\n", 2, "unfinished merge"},
		{"a code fence", "```yaml\na: 1\n```\n", 1, "code fence"},
		{"a no-break space as indentation", "a:\n\u00A0 b: 1\n", 2, "no-break space"},
		{"a no-break space after a key", "a:\u00A01\n", 1, "no-break space"},
	} {
		t.Run(each.name, func(t *testing.T) {
			top, err := Parse("f.yaml", []byte(each.text))
			wantError(t, err, each.line, each.cause)
			if top != nil {
				t.Error("a node came with the error")
			}
		})
	}
}

// members returns a mapping's members as "key=value" words.
func members(t *testing.T, text string) string {
	t.Helper()
	top, err := Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	var words []string
	for _, pair := range Pairs(top) {
		words = append(words, pair.Key.Value+"="+pair.Value.Value)
	}
	return strings.Join(words, " ")
}

func TestParseAcceptsWhatEditorsWrite(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "",
		"# only a comment\n":                 "",
		"- a list has no members\n":          "",
		"---\na: 1\n---\n":                   "a=1",
		"\uFEFFa: 1\r\nb: 2\r\n":             "a=1 b=2",
		"\xff\xfea\x00:\x00 \x001\x00":       "a=1",
		"a: 1\n\f\nb: !!str 2\n":             "a=1 b=2",
		"a: no\u00A0break\n":                 "a=no\u00A0break",
		"a: Stop ! Now\nb: \"! x\" # ! y\n":  "a=Stop ! Now b=! x",
		"a: |\n  ! test -f x\n":              "a=! test -f x\n",
		"a: &x 1\nb: *x\n":                   "a=1 b=1",
		"<<: {a: 1, b: 1}\nb: 2\n":           "b=2 a=1",
		"<<: [{a: 1}, {a: 2, b: 2}]\nc: 3\n": "c=3 a=1 b=2",
	} {
		if got := members(t, text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// Without its !, an exclusion would grant its paths and a shell check would be inverted.
func TestParseKeepsALeadingExclamationMark(t *testing.T) {
	for text, want := range map[string]string{
		"a: src\nb: ! src/keys\n":      "a=src b=! src/keys",
		"run: !  grep -q TODO x\n":     "run=! grep -q TODO x",
		"\uFEFF{a: größe, b: ! 7}\r\n": "a=größe b=! 7",
		"a: &x 1\nb: ! 2\nc: *x\n":     "a=1 b=! 2 c=1",
	} {
		if got := members(t, text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestParseHasLimits(t *testing.T) {
	expanding := "a0: &a0 [x]\n"
	for i := 1; i <= 20; i++ {
		expanding += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for name, text := range map[string]string{
		"size":                    strings.Repeat("#", MaxBytes+1),
		"depth":                   strings.Repeat("[", 100) + strings.Repeat("]", 100),
		"the parser's own depth":  strings.Repeat("[", 20_000),
		"aliases that multiply":   expanding,
		"an alias within its own": "&a {<<: *a}",
	} {
		if _, err := Parse("f.yaml", []byte(text)); !fault.Is(err, fault.TooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRead(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"small": "a: 1", "large": strings.Repeat("#", MaxBytes+1)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"small": "a: 1", "missing": "", "large": "f.yaml is larger than 2 MiB", ".": "f.yaml: is not a regular file",
		"small/below": "f.yaml: cannot be read: not a directory",
	} {
		data, err := Read(filepath.Join(dir, path), "f.yaml")
		if err != nil {
			data = []byte(err.Error())
		}
		if string(data) != want {
			t.Errorf("%s: got %q", path, data)
		}
	}
}

func TestCheckVersionRefusesOnlyANewerOne(t *testing.T) {
	for text, refused := range map[string]bool{"a: 2": false, "version: 1": false, "version: 2.1.0": false, "version: 2": true, `version: "2"`: true} {
		top, err := Parse("f.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if err := CheckVersion("f.yaml", top, 1); fault.Is(err, fault.Config) != refused {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
