package intent

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"remit/internal/fault"
)

func TestIntentsAreReadFromBothPlaces(t *testing.T) {
	set, err := ParseFiles(Files{
		File:                  []byte("- {id: A, scope: [a]}\n- {id: TWICE, scope: [a]}\n"),
		Dir + "/B.yaml":       []byte("owned_scope: [b]\nstanding: true\nbudget: {files: 3, lines: 30}\n"),
		Dir + "/any-name.yml": []byte("version: 1\nid: C\nowned_scope: [c]\n"),
		Dir + "/list.yaml":    []byte("active_intents:\n  - {id: TWICE, scope: [b]}\n"),
		Dir + "/empty.yaml":   nil,
	})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, in := range set.Intents {
		got = append(got, fmt.Sprint(in.ID, " ", path.Base(set.FileOf(in.ID)), " ", in.Closed() == ""))
	}
	want := []string{"A active_intents.yaml true", "TWICE active_intents.yaml false", "B B.yaml true", "C any-name.yml true", "TWICE active_intents.yaml false"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if b := set.Find("B"); !b.Standing || b.Budget != (Budget{Files: 3, Lines: 30}) {
		t.Errorf("got %+v", b)
	}
	if len(set.Warnings) != 1 || !strings.Contains(set.Warnings[0], "list.yaml:2: TWICE is also declared in "+File) {
		t.Errorf("warnings: %q", set.Warnings)
	}
}

func TestAFaultInAnIntentsOwnFileNamesThatFile(t *testing.T) {
	for _, text := range []string{"- id: A\n", "just words\n", "version: 7\n", "budget: {lines: many}\n", "budget: {files: 0}\n", "<<<<<<< HEAD\nid: A\n=======\n"} {
		if _, err := ParseFiles(Files{Dir + "/A.yaml": []byte(text)}); !fault.Is(err, fault.Config) || !strings.HasPrefix(err.Error(), Dir+"/A.yaml") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAnotherToolsBudgetIsOnlyWarnedAbout(t *testing.T) {
	set, err := Parse([]byte("- {id: A, scope: [a], budget: 5000, standing: good}\n- {id: B, scope: [a], budget: {tokens: 9}}\n"))
	if err != nil || len(set.Warnings) != 3 || set.Find("A").Standing || set.Find("B").Budget != (Budget{}) {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestANewFileReadsBackAndCanBeEdited(t *testing.T) {
	in := Intent{
		ID: "team/A: 1", Name: "Fix: it", Status: Pending, OwnedScope: []string{"**"}, Standing: true, Budget: Budget{Lines: 30},
		Criteria: []Criterion{{Text: "Tests pass", Run: "go test ./... # all"}, {Text: "It reads well"}},
	}
	file, data := NewFile(in)
	data, err := SetStatus(file, data, in.ID, Completed)
	if err == nil {
		data, err = Widen(file, data, in.ID, []string{"!docs"})
	}
	if err != nil || file != Dir+"/team-A--1.yaml" {
		t.Fatal(file, err)
	}
	in.Status, in.OwnedScope = Completed, []string{"**", "!docs"}
	if set, err := ParseFiles(Files{file: data}); err != nil || !reflect.DeepEqual(set.Intents, []*Intent{&in}) {
		t.Errorf("%v:\n%s", err, data)
	}
}

func TestOnlyYAMLFilesInTheFolderAreRead(t *testing.T) {
	root := t.TempDir()
	if files, err := ReadDir(root); files != nil || err != nil {
		t.Errorf("with no folder: %v, %v", files, err)
	}
	for _, name := range []string{"A.yaml", "B.YML", ".#A.yaml", "README.md", "old/C.yaml"} {
		file := filepath.Join(root, Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if files, err := ReadDir(root); err != nil || !slices.Equal(slices.Sorted(maps.Keys(files)), []string{Dir + "/A.yaml", Dir + "/B.YML"}) {
		t.Errorf("got %v, %v", files, err)
	}
}
