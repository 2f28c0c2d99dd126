package instrument

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/proof/coverage"
)

// Coverage is what a run showed of one file.
type Coverage struct {
	Lines coverage.Lines
	// OnlyHits is set if the report lists only the lines that ran, so that a line which it leaves out did not.
	OnlyHits bool
	// Missing says why nothing was measured, and what would help. It is empty if something was.
	Missing string
}

// Merge adds what another run showed of the same file.
func (c Coverage) Merge(other Coverage) Coverage {
	switch {
	case other.Missing != "" && (c.Missing != "" || c.Lines != nil):
		return c
	case c.Lines == nil:
		return other
	}
	merged := Coverage{Lines: maps.Clone(c.Lines), OnlyHits: c.OnlyHits && len(c.Lines) > 0 || other.OnlyHits && len(other.Lines) > 0}
	for line, ran := range other.Lines {
		merged.Lines[line] = merged.Lines[line] || ran
	}
	merged.OnlyHits = merged.OnlyHits || len(merged.Lines) == 0
	return merged
}

// Caught says of each requested mutant whether it made a test fail. It leaves out those of which that is not known.
func (h *Hooks) Caught() map[int]bool {
	reports, _ := fs.Glob(os.DirFS(h.path("out")), "*.mutants") // the pattern is valid
	var found []string
	for _, name := range reports {
		data, err := os.ReadFile(h.path("out/" + name))
		if err != nil {
			return nil
		}
		found = append(found, strings.Fields(string(data))...)
	}
	caught := map[int]bool{}
	for _, number := range h.request.Mutants {
		if failed := slices.Contains(found, strconv.Itoa(number)); failed || len(reports) > 0 && !slices.Contains(found, "unknown") {
			caught[number] = failed
		}
	}
	return caught
}

// usualReports are where coverage tools write when the user's own command runs them.
const usualReports = "{,*/,*/*/}{,coverage/,target/,build/,TestResults/*/}{lcov.info,*.lcov,coverage.{info,xml,out,txt},*cobertura*.xml}"

// Read returns the coverage of each file that was asked for. written holds the files that the command wrote and
// that were not kept, by path.
func (h *Hooks) Read(written map[string][]byte) map[string]Coverage {
	found := map[string]Coverage{}
	add := func(folder string, data []byte, onlyHits bool) {
		report := coverage.Read(data)
		for _, file := range h.request.Cover {
			if lines := h.linesOf(report, folder, file); lines != nil {
				found[file] = found[file].Merge(Coverage{Lines: lines, OnlyHits: onlyHits})
			}
		}
	}
	asked, _ := doublestar.Glob(os.DirFS(h.path("out")), "**", doublestar.WithFilesOnly())
	for i, name := range asked {
		data, _ := os.ReadFile(h.path("out/" + name)) // a report that cannot be read leaves its files unmeasured
		add(".", data, path.Ext(name) == ".hits")
		if strings.TrimSpace(string(data)) == "{}" {
			asked[i] = "empty"
		}
	}
	if len(found) < len(h.request.Cover) {
		for name, data := range h.ownReports(written) {
			add(path.Dir(name), data, false)
		}
	}
	for _, file := range h.request.Cover {
		if _, ok := found[file]; !ok {
			found[file] = absent(file, asked)
		} else if isPython(file) && found[file].OnlyHits && slices.Contains(asked, "python.displaced") {
			found[file] = absent(file, asked)
		}
	}
	return found
}

// ownReports returns the reports that the command wrote in the workspace during this run.
func (h *Hooks) ownReports(written map[string][]byte) map[string][]byte {
	reports := map[string][]byte{}
	names, _ := doublestar.Glob(os.DirFS(h.request.Root), usualReports)
	for _, name := range names {
		file := filepath.Join(h.request.Root, name)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && !info.ModTime().Before(h.started) {
			reports[name], _ = os.ReadFile(file)
		}
	}
	maps.Copy(reports, written)
	return reports
}

// linesOf finds a file in a report that lies in a folder. A report may name the file by its absolute path, by its Go
// import path, or from the report's own folder or one above it.
func (h *Hooks) linesOf(report coverage.Report, folder, file string) coverage.Lines {
	names := []string{h.goImportPath(file), filepath.Join(h.request.Root, file)}
	if root, err := filepath.EvalSymlinks(h.request.Root); err == nil {
		names = append(names, filepath.Join(root, file))
	}
	for ; folder != "."; folder = path.Dir(folder) {
		if relative, ok := strings.CutPrefix(file, folder+"/"); ok {
			names = append(names, relative)
		}
	}
	names = append(names, file)
	// JVM tools name a file from its source folder, such as src/main/java.
	if _, rest, ok := strings.Cut("/"+file, "/src/main/"); ok {
		_, rest, _ = strings.Cut(rest, "/")
		names = append(names, rest)
	}
	for _, name := range names {
		for _, spelling := range []string{name, "./" + name, filepath.ToSlash(name), filepath.FromSlash(name)} {
			if lines := report[spelling]; name != "" && lines != nil {
				return lines
			}
		}
	}
	return nil
}

// absent explains a file that no report lists, given the names of the files that the hooks left. If the file's runtime
// was watched, no test loaded it.
func absent(file string, left []string) Coverage {
	has := func(suffix string) bool {
		return slices.ContainsFunc(left, func(name string) bool { return strings.HasSuffix(name, suffix) })
	}
	neverLoaded := Coverage{Lines: coverage.Lines{}, OnlyHits: true}
	const writeReport = "have the test command write LCOV or Cobertura into the folder $REMIT_COVERAGE"
	switch {
	case isScript(file) && has("vitest.without-provider"):
		return Coverage{Missing: "Vitest has no coverage provider; install @vitest/coverage-v8, in the same version as vitest"}
	case isScript(file) && (has("coverage-final.json") || has("node.watched")):
		return neverLoaded
	case isScript(file) && slices.Contains(left, "empty"):
		return Coverage{Missing: "the runner's coverage lists no file; no test loads it, or the runner's coverage settings leave it out"}
	case isPython(file) && has("python.displaced"):
		return Coverage{Missing: "another tracer, such as coverage.py, was running; use Python 3.12 or newer, or " + writeReport}
	case isPython(file) && has("python.watched"):
		return neverLoaded
	case path.Ext(file) == ".go" && has(".out"):
		return Coverage{Missing: "the test command did not build it; check its build constraints, and the packages that the command names"}
	}
	why := "the tests left no coverage of it; " + writeReport
	if tool := coverageTool(file); tool != "" {
		why += ", for example with " + tool
	}
	return Coverage{Missing: why}
}

func coverageTool(file string) string {
	switch path.Ext(file) {
	case ".rs":
		return "cargo-llvm-cov"
	case ".cs", ".fs", ".vb":
		return `coverlet.collector and --collect "XPlat Code Coverage"`
	case ".java", ".kt", ".scala", ".groovy":
		return "JaCoCo and a converter to Cobertura"
	case ".rb":
		return "simplecov-lcov"
	case ".php":
		return "PHPUnit's --coverage-cobertura"
	case ".c", ".cc", ".cpp", ".cxx":
		return "gcovr"
	case ".py":
		return "coverage.py"
	}
	return ""
}
