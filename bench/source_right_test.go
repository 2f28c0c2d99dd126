//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/testing/thirdparty"
)

type sourcePair struct{ from, to string }

// sourceAgreement compares remit's edges with a peer's. Every difference must
// have a reason, which the explain functions verify; they return "" for none.
type sourceAgreement struct {
	root         string
	peer         map[sourcePair]bool
	pair         func(source.Edge) (sourcePair, bool) // by default, edges to files
	explainExtra func(source.Edge) string
	explainLack  func(sourcePair) string
}

func (a sourceAgreement) report(b *testing.B) {
	var paths []string
	err := fs.WalkDir(os.DirFS(a.root), ".", func(name string, _ fs.DirEntry, err error) error {
		paths = append(paths, name)
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	graph, err := source.NewIndex(a.root).Update(b.Context(), paths)
	if err != nil {
		b.Fatal(err)
	}
	for _, file := range graph.Files() {
		for _, p := range file.Problems {
			if p.Incomplete {
				b.Errorf("%s:%d: %s", p.File, p.Line, p.Message)
			}
		}
	}
	ours, reasons, same := map[sourcePair]bool{}, map[string][]sourcePair{}, 0
	for e := range graph.Edges() {
		pair, counts := sourcePair{e.From, e.To}, e.Kind == lang.ToFile && e.From != e.To
		if a.pair != nil {
			pair, counts = a.pair(e)
		}
		if !counts || ours[pair] {
			continue
		}
		ours[pair] = true
		if a.peer[pair] {
			same++
		} else if reason := a.explainExtra(e); reason != "" {
			reasons["only remit: "+reason] = append(reasons["only remit: "+reason], pair)
		} else {
			b.Errorf("only remit: %s:%d -> %s (%s)", e.From, e.Line, e.To, e.Specifier)
		}
	}
	for pair := range a.peer {
		if ours[pair] || pair.from == pair.to {
			continue
		}
		if a.explainLack == nil || a.explainLack(pair) == "" {
			b.Errorf("only the peer: %s -> %s", pair.from, pair.to)
			continue
		}
		reason := "only the peer: " + a.explainLack(pair)
		reasons[reason] = append(reasons[reason], pair)
	}
	differences := 0
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		differences += len(reasons[reason])
		b.Logf("%d %s, such as %s", len(reasons[reason]), reason, reasons[reason][0])
	}
	if same == 0 {
		b.Error("no edge was compared")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(same), "same-edges")
	b.ReportMetric(float64(differences), "explained-differences")
}

func sourceLines(b *testing.B, root, name string) []string {
	data, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		b.Fatal(err)
	}
	return strings.Split(string(data), "\n")
}

func sourceDecode(b *testing.B, data []byte, into any) {
	b.Helper()
	if err := json.Unmarshal(data, into); err != nil {
		b.Fatalf("%v in %.300s", err, data)
	}
}

func BenchmarkSourceRightTypeScript(b *testing.B) {
	for _, name := range []string{"rxjs", "effect"} {
		b.Run(name, func(b *testing.B) {
			root := sourceNpm(b, name)
			sourceWrite(b, root, "dc.json", `{"options": {"tsPreCompilationDeps": true}}`)
			peer := sourceCruise(b, sourceDepcruise(b), root, name)
			sourceAgreement{root: root, peer: peer, explainExtra: func(source.Edge) string { return "" }}.report(b)
		})
	}
}

// sourceCruise returns the edges that dependency-cruiser finds from a folder, with the settings in dc.json.
func sourceCruise(b *testing.B, depcruise, root, folder string) map[sourcePair]bool {
	var result struct {
		Modules []struct {
			Source       string
			Dependencies []struct {
				Resolved                    string
				CouldNotResolve, CoreModule bool
			}
		}
	}
	sourceDecode(b, sourceRun(b, root, nil, depcruise, "-c", "dc.json", "-T", "json", folder), &result)
	peer := map[sourcePair]bool{}
	for _, m := range result.Modules {
		for _, d := range m.Dependencies {
			if !d.CouldNotResolve && !d.CoreModule {
				peer[sourcePair{m.Source, d.Resolved}] = true
			}
		}
	}
	return peer
}

func BenchmarkSourceRightPython(b *testing.B) {
	root, python := sourceDjango(b)
	var imports map[string][]string
	sourceDecode(b, sourceRun(b, root, []string{"PYTHONPATH=."}, python, "-c", `
import grimp, json
graph = grimp.build_graph("django", cache_dir=None)
print(json.dumps({m: list(graph.find_modules_directly_imported_by(m)) for m in graph.modules}))`), &imports)
	file := func(module string) string {
		name := strings.ReplaceAll(module, ".", "/")
		if _, err := os.Stat(filepath.Join(root, name, "__init__.py")); err == nil {
			return name + "/__init__.py"
		}
		return name + ".py"
	}
	peer := map[sourcePair]bool{}
	for from, list := range imports {
		for _, to := range list {
			peer[sourcePair{file(from), file(to)}] = true
		}
	}
	sourceAgreement{root: root, peer: peer, explainExtra: func(e source.Edge) string {
		if strings.Contains(sourceLines(b, root, e.From)[e.Line-1], "import_module(") {
			return "import_module with a literal name"
		}
		return ""
	}}.report(b)
}

// BenchmarkSourceRightGo compares package edges, third-party ones included, with
// those of go list on all the platforms that the files name.
func BenchmarkSourceRightGo(b *testing.B) {
	root, home := sourceGoCmd(b, true), filepath.Join(sourceGoroot(b), "src", "cmd")
	peer, built := map[sourcePair]bool{}, map[string]bool{}
	for _, platform := range []string{"linux", "windows", "darwin", "plan9"} {
		env := []string{"GOOS=" + platform, "GOARCH=amd64", "CGO_ENABLED=1", "GOFLAGS=", "GOWORK=off"}
		decoder := json.NewDecoder(bytes.NewReader(sourceRun(b, home, env, "go", "list", "-e", "-pgo=off", "-json", "./...")))
		for decoder.More() {
			var p struct {
				ImportPath                                   string
				Imports, TestImports, XTestImports           []string
				GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
			}
			if err := decoder.Decode(&p); err != nil {
				b.Fatal(err)
			}
			dir := strings.TrimPrefix(p.ImportPath, "cmd/")
			for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.TestGoFiles, p.XTestGoFiles) {
				built[path.Join(dir, name)] = true
			}
			for _, to := range slices.Concat(p.Imports, p.TestImports, p.XTestImports) {
				to = strings.TrimPrefix(to, "cmd/vendor/")
				if inside, ok := strings.CutPrefix(to, "cmd/"); ok {
					to = "./" + inside
				}
				peer[sourcePair{dir, to}] = true
			}
		}
	}
	sourceAgreement{root: root, peer: peer,
		pair: func(e source.Edge) (sourcePair, bool) {
			if e.Kind == lang.ToPackage {
				e.To = "./" + e.To
			}
			return sourcePair{path.Dir(e.From), e.To}, true
		},
		explainExtra: func(e source.Edge) string {
			if !built[e.From] {
				return "in a file that none of these builds includes"
			}
			return ""
		}}.report(b)
}

// BenchmarkSourceRightCSharp compares with the names as Roslyn binds them.
// REMIT_CSHARP names another solution's folder to compare instead.
func BenchmarkSourceRightCSharp(b *testing.B) {
	root := os.Getenv("REMIT_CSHARP")
	if root == "" {
		root = sourceCSharp(b)
	}
	peer, facts := map[sourcePair]bool{}, map[[3]string]bool{}
	for line := range strings.Lines(string(sourceRoslyn(b, root))) {
		fact := [3]string(strings.Split(strings.TrimSpace(line), "\t"))
		facts[fact] = true
		if fact[0] == "type" || fact[0] == "extension" {
			peer[sourcePair{fact[1], fact[2]}] = true
		}
	}
	sourceAgreement{root: root, peer: peer,
		explainExtra: func(e source.Edge) string {
			target := strings.Join(sourceLines(b, root, e.To), "\n")
			declared, _ := source.Outline(e.To, []byte(target))
			switch line := strconv.Itoa(e.Line); {
			case facts[[3]string{"inactive", e.From, line}]:
				return "under an #if that was off for Roslyn"
			case slices.ContainsFunc(declared, func(d source.Declaration) bool {
				return strings.HasSuffix(e.Specifier, "."+d.Name) && facts[[3]string{"inactive", e.To, strconv.Itoa(d.Line)}]
			}):
				return "to a type under an #if that was off for Roslyn"
			case facts[[3]string{"unbound", e.From, line}] && strings.Contains(target, "(this "):
				return "an extension call that Roslyn could not bind without the packages"
			case sourceExtends(declared, sourceLines(b, root, e.From)[e.Line-1]):
				return "wrongly, a call to another method with an extension's name"
			}
			return ""
		},
		explainLack: func(p sourcePair) string {
			if !facts[[3]string{"type", p.from, p.to}] {
				return "rightly, an extension call that only the receiver's type gives away"
			}
			return ""
		}}.report(b)
}

// sourceExtends reports whether a line calls something named like a declared extension method.
func sourceExtends(declared []source.Declaration, line string) bool {
	return slices.ContainsFunc(declared, func(d source.Declaration) bool {
		return strings.Contains(d.Signature, "(this ") && strings.Contains(line, "."+d.Name)
	})
}

// sourceRoslyn builds and runs testdata/source/Edges.cs against the compiler's
// own libraries, so that it needs no package feed.
func sourceRoslyn(b *testing.B, root string) []byte {
	home, dir := filepath.Join(thirdparty.Conda(b, "dotnet-sdk=10.0.401"), "lib", "dotnet"), b.TempDir()
	dotnet, roslyn := filepath.Join(home, "dotnet"), filepath.Join(home, "sdk", "10.0.401", "Roslyn", "bincore")
	sourceCopy(b, roslyn, dir, "", func(name string) bool {
		return name == "Microsoft.CodeAnalysis.dll" || name == "Microsoft.CodeAnalysis.CSharp.dll"
	})
	sourceCopy(b, "testdata/source", dir, "", func(name string) bool { return name == "Edges.cs" })
	sourceWrite(b, dir, "Edges.runtimeconfig.json", `{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}`)
	references, _ := filepath.Glob(filepath.Join(home, "packs", "Microsoft.NETCore.App.Ref", "*", "ref", "*", "*.dll"))
	argv := []string{dotnet, filepath.Join(roslyn, "csc.dll"), "-nologo", "-nowarn:1701", "Edges.cs", "-out:Edges.dll"}
	for _, dll := range append(references, "Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll") {
		argv = append(argv, "-r:"+dll)
	}
	env := []string{"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_CLI_TELEMETRY_OPTOUT=1", "HOME=" + dir}
	if out := sourceRun(b, dir, env, argv...); len(out) > 0 {
		b.Fatalf("compiling Edges.cs: %s", out)
	}
	return sourceRun(b, dir, env, dotnet, "Edges.dll", root, filepath.Join(home, "packs"))
}
