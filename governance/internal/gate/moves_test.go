package gate

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"remit/internal/workspace"
)

func TestMovesAreToldFromDeletions(t *testing.T) {
	const long = "package a\n\nfunc One() {}\nfunc Two() {}\nfunc Three() {}\n"
	gone := func(path, s string) File { return File{Path: path, Before: text(s)} }
	made := func(path, s string) File { return File{Path: path, After: text(s)} }
	link := File{Path: "b", After: &workspace.Content{Data: []byte("x"), Mode: fs.ModeSymlink}}
	for name, each := range map[string]struct {
		files          []File
		moves, deleted string
	}{
		"the same content":         {[]File{gone("a", "x"), made("b", "x")}, "[a>b]", "[]"},
		"one of two copies":        {[]File{gone("a", "x"), gone("b", "x"), made("c", "x")}, "[a>c]", "[b]"},
		"moved and edited":         {[]File{gone("a", long), made("b", "package b"+long[9:])}, "[a>b]", "[]"},
		"the closer of two":        {[]File{gone("a", long[:40]), gone("b", long), made("c", long+"\n")}, "[b>c]", "[a]"},
		"one origin, two copies":   {[]File{gone("a", long), made("b", long+"\n"), made("c", long+"\n\n")}, "[a>b]", "[]"},
		"replaced by another":      {[]File{gone("a", long), made("b", "package a\n")}, "[]", "[a]"},
		"an empty file, same name": {[]File{gone("a/__init__.py", ""), made("b/__init__.py", "")}, "[a/__init__.py>b/__init__.py]", "[]"},
		"an empty file, by chance": {[]File{gone("a", ""), made("b", "")}, "[]", "[a]"},
		"a link to its text":       {[]File{gone("a", "x"), link}, "[]", "[a]"},
		"over another file":        {[]File{gone("a", "x"), {Path: "b", Before: text("y"), After: text("x")}}, "[]", "[]"},
		"marked by the door":       {[]File{gone("a", "x"), {Path: "b", From: "a", After: text("y")}, made("c", "x")}, "[a>b]", "[]"},
	} {
		marked := WithMoves(each.files)
		var moves []string
		for _, f := range marked {
			if f.From != "" {
				moves = append(moves, f.From+">"+f.Path)
			}
		}
		if deleted := fmt.Sprint(slices.Sorted(maps.Keys(Deleted(marked)))); fmt.Sprint(moves) != each.moves || deleted != each.deleted {
			t.Errorf("%s: moves %v, deleted %v", name, moves, deleted)
		}
	}
}
