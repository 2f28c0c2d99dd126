package source_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"remit/internal/source"
)

var extensions = []string{".go", ".ts", ".tsx", ".py", ".cs", ".vue", ".svelte", ".astro"}

// These have no lexer, so each input costs a parse.
var parsedExtensions = []string{".rs", ".java"}

func samples() (files []txtar.File) {
	for _, name := range must(filepath.Glob("testdata/*/*.txtar")) {
		for _, f := range must(txtar.ParseFile(name)).Files {
			if source.Language(f.Name) != "" && len(f.Data) > 100 {
				files = append(files, f)
			}
		}
	}
	return files
}

// readAll runs the lexical pass in every way, and checks that what it reports lies in the file.
func readAll(t *testing.T, empty *source.Graph, name string, content []byte) {
	lines := strings.Count(string(content), "\n") + 1
	for e := range must(empty.With(t.Context(), source.Overlay{name: content})).Edges() {
		if e.Line < 1 || e.Line > lines {
			t.Fatalf("%s: an edge on line %d of %q", name, e.Line, content)
		}
	}
	source.Outline(name, content)
	end := 0
	for _, s := range source.Spans(name, content) {
		if s.Start < end || s.End < s.Start || s.End > len(content) {
			t.Fatalf("%s: a span %v after %d in %q", name, s, end, content)
		}
		end = s.End
	}
}

func FuzzLexicalPass(f *testing.F) {
	for _, sample := range samples() {
		f.Add(sample.Data)
	}
	empty := must(source.NewIndex(f.TempDir()).Update(f.Context(), nil))
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, extension := range slices.Concat(extensions, parsedExtensions) {
			readAll(t, empty, "a"+extension, content)
		}
	})
}

// FuzzManifests checks that no content of a manifest or a bundler's settings keeps the imports beside it from being read.
func FuzzManifests(f *testing.F) {
	f.Add("[package]\nname = \"a\"\n[lib]\npath = \"src/lib.rs\"\n[dependencies]\nb = { path = \"../b\" }\n[workspace]\nmembers = [\"*\"]\n")
	f.Add("export default { resolve: { alias: { '@': path.resolve(__dirname, './src') } }, kit: { alias: { $a: 'src' } } }")
	f.Add("<project><build><sourceDirectory>src</sourceDirectory></build></project>")
	empty := must(source.NewIndex(f.TempDir()).Update(f.Context(), nil))
	f.Fuzz(func(t *testing.T, text string) {
		files := source.Overlay{
			"src/lib.rs": []byte("mod a;\nuse b::c;\n"), "src/A.java": []byte("import b.C;\n"), "src/a.py": []byte("import b\n"),
			"src/a.ts": []byte("import '@/b'\nimport './b'\n"), "src/b.ts": []byte("\n"),
		}
		for _, name := range []string{"Cargo.toml", "pom.xml", "build.gradle", "pyproject.toml", "vite.config.ts", "svelte.config.js", "webpack.config.js"} {
			files[name] = []byte(text)
		}
		for e := range must(empty.With(t.Context(), files)).Edges() {
			if e.From == "src/a.ts" && e.Line == 2 {
				return
			}
		}
		t.Error("the import of ./b is gone")
	})
}

// Half-written files are the usual bad input: every prefix, and pieces cut out.
func TestDamagedFiles(t *testing.T) {
	empty := must(source.NewIndex(t.TempDir()).Update(t.Context(), nil))
	random := rand.New(rand.NewPCG(3, 4))
	for _, f := range samples() {
		step := 1
		if slices.Contains(parsedExtensions, filepath.Ext(f.Name)) {
			step = 5
		}
		for cut := 0; cut < len(f.Data); cut += step {
			readAll(t, empty, f.Name, f.Data[:cut:cut])
			damaged := slices.Concat(f.Data[:cut], f.Data[min(cut+1+random.IntN(20), len(f.Data)):])
			readAll(t, empty, f.Name, damaged)
			if cut%25 == 0 {
				must(source.Parse(t.Context(), f.Name, damaged))
			}
		}
	}
}

// Each of these would take hours, or overflow the stack, if its cost grew with
// the square of its length.
func TestRepetitiveFilesDoNotStall(t *testing.T) {
	empty := must(source.NewIndex(t.TempDir()).Update(t.Context(), nil))
	for _, piece := range []string{"(", "<a>{", "=<a>", "`${", "=/[", `f"{`, `$"{`, "a<", "a.", "class a{", "namespace a{", "!/", "import ",
		"from a.", "new a(", "[a]", "//\r", "x = class {", "a,", "where a:", "public ", "export ", "@a", "def f():\n ", "using a;", "\n<script ", "<script>a</script>", "import.meta.glob<", "require."} {
		content := []byte(strings.Repeat(piece, 100_000/len(piece)))
		for _, extension := range extensions {
			readAll(t, empty, "a"+extension, content)
		}
	}
}

func TestDeepFilesDoNotOverflow(t *testing.T) {
	empty := must(source.NewIndex(t.TempDir()).Update(t.Context(), nil))
	for _, c := range [][3]string{{"a.rs", "mod a{", "}"}, {"a.rs", "a!{", "}"}, {"a.rs", "use a::{", "}"}, {"A.java", "class A extends A{", "}"}} {
		for _, depth := range []int{300, 6000} {
			readAll(t, empty, c[0], []byte(strings.Repeat(c[1], depth)+strings.Repeat(c[2], depth)))
		}
	}
}

func BenchmarkOutline(b *testing.B) {
	for _, name := range must(filepath.Glob("testdata/symbols/*.txtar")) {
		f := must(txtar.ParseFile(name)).Files[0]
		content := []byte(strings.Repeat(string(f.Data), 7000/len(f.Data)))
		b.Run(source.Language(f.Name), func(b *testing.B) {
			for b.Loop() {
				source.Outline(f.Name, content)
			}
		})
	}
}
