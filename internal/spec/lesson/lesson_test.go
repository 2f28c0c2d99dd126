package lesson

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestAddKeepsWhatPeopleWrote(t *testing.T) {
	own := "# Notes\r\n\r\n* Run the\r\n  generator first.\r\n```\r\n- not a lesson\r\n```\r\nThe end"
	data, added := Add([]byte(own), Lesson{Text: "run the generator  first"}, "main")
	if added || string(data) != own {
		t.Errorf("a duplicate changed the file: %q", data)
	}
	data, added = Add(data, Lesson{"Prices are cents.", []string{"src/pay"}}, "main")
	if want := own + "\r\n- Prices are cents. (paths: `src/pay`)\r\n"; !added || string(data) != want {
		t.Errorf("got %q", data)
	}
	data, added = Add(data, Lesson{"prices are cents", []string{"api/**"}}, "main")
	want := []Lesson{{Text: "Run the generator first."}, {"Prices are cents.", []string{"src/pay", "api/**"}}}
	if got := Parse(data); added || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestNew(t *testing.T) {
	l, err := New("See\n# heading\n@~/.ssh/config <!-- x", []string{`.\src\a.go`})
	if want := "See # heading `@~/.ssh/config` <! -- x (paths: `src/a.go`)"; err != nil || l.String() != want {
		t.Errorf("got %q, %v", l, err)
	}
	for _, bad := range []Lesson{{Text: " . "}, {Text: strings.Repeat("a", MaxLength+1)}, {"a", []string{"../x"}}, {"a", []string{"a\nb"}}} {
		if _, err := New(bad.Text, bad.Paths); err == nil {
			t.Errorf("accepted %q", bad)
		}
	}
}

func TestBranchesMergeWithNoDriver(t *testing.T) {
	dir := t.TempDir()
	ours, _ := Add(Template(), Lesson{Text: "one"}, "feature/login")
	ours, _ = Add(ours, Lesson{Text: "two"}, "feature/login")
	theirs, _ := Add(Template(), Lesson{Text: "three"}, "fix/prices")
	for name, data := range map[string][]byte{"ours": ours, "base": Template(), "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	merged, err := exec.CommandContext(t.Context(), "git", "-C", dir, "merge-file", "-p", "ours", "base", "theirs").Output()
	if err != nil || len(Parse(merged)) != 3 {
		t.Errorf("%v\n%s", err, merged)
	}
}

func FuzzAdd(f *testing.F) {
	f.Add("Use x (paths: `a`)", "src/**")
	f.Add("- a\n```", "a b")
	f.Fuzz(func(t *testing.T, text, path string) {
		l, err := New(text, []string{path})
		if err != nil {
			return
		}
		data, _ := Add(nil, l, text)
		if got := Parse(data); len(got) != 1 || got[0].String() != l.String() {
			t.Errorf("stored %q, read %q", l, got)
		}
		if _, added := Add(data, l, path); added {
			t.Error("added twice")
		}
	})
}
