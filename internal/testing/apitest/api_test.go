package apitest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const root = "../../.."

func missing(want, got []string) []string {
	return slices.DeleteFunc(slices.Clone(want), func(line string) bool { return slices.Contains(got, line) })
}

func topLevelFeatures(t *testing.T) []string {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: root},
		"./governance", "./prompts", "./resources", "./schemas", "./server", "./tools", "./trace")
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			t.Fatal(pkg.Errors)
		}
		lines = append(lines, Features(pkg.Types)...)
	}
	return lines
}

// dependOnSources lists every source folder, so that `go test` does not reuse a
// cached pass after an edit. It cannot see the files that a subprocess reads.
func dependOnSources(t *testing.T) {
	t.Helper()
	err := filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "bin", "testdata"}, entry.Name()) {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatWasReleasedIsStillExported(t *testing.T) {
	dependOnSources(t)
	exported := topLevelFeatures(t)
	for _, release := range []string{"release-1", "release-2"} {
		frozen, err := os.ReadFile(filepath.Join(root, "testdata", "api", release+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range missing(strings.Split(strings.TrimSpace(string(frozen)), "\n"), exported) {
			t.Errorf("removed or changed since %s: %s", release, line)
		}
	}
}

func featuresOf(t *testing.T, source string) []string {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", "package p; "+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return Features(pkg)
}

func TestOnlyBreakingChangesLoseAFeature(t *testing.T) {
	const (
		typeT  = "type T struct{ F int }; "
		method = "func (*T) M(n int) {}; "
		field  = "pkg p, field T.F int"
		call   = "pkg p, method (*T) M(int)"
	)
	before := featuresOf(t, typeT+method)
	for _, c := range []struct{ name, source, lost string }{
		{"parameter renamed", typeT + "func (*T) M(count int) {}", ""},
		{"value receiver", typeT + "func (T) M(int) {}", ""},
		{"alias", "type T = u; type u struct{ F int }; func (*u) M(int) {}", ""},
		{"promoted", "type T struct{ *u }; type u struct{ F int }; func (*u) M(int) {}", ""},
		{"method removed", typeT, call},
		{"method removed behind an alias", "type T = u; type u struct{ F int }", call},
		{"parameter retyped", typeT + "func (*T) M(string) {}", call},
		{"field removed", "type T struct{}; " + method, field},
		{"field retyped", "type T struct{ F string }; " + method, field},
		{"field ambiguous", "type T struct{ u; v }; type u struct{ F int }; type v u; " + method, field},
	} {
		if lost := strings.Join(missing(before, featuresOf(t, c.source)), "\n"); lost != c.lost {
			t.Errorf("%s: lost %q, want %q", c.name, lost, c.lost)
		}
	}
}
