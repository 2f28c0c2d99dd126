package testrun

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/text/lazy"
)

//go:embed preload.cjs
var preload []byte

//go:embed preload.rb
var rspecPreload []byte

// Probe watches one run of a test command.
type Probe struct {
	// Dir is where runners leave reports. The command must be able to write it.
	Dir string

	root    string
	started time.Time // by the file system's clock, which lags the system's
}

// NewProbe prepares to watch a command that will run in root.
func NewProbe(root string) (*Probe, error) {
	dir, err := os.MkdirTemp("", "remit-reports-")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "preload.rb"), rspecPreload, 0o644); err != nil {
		return nil, err
	}
	script := filepath.Join(dir, "preload.cjs")
	if err := os.WriteFile(script, preload, 0o644); err != nil {
		return nil, err
	}
	info, err := os.Stat(script)
	if err != nil {
		return nil, err
	}
	return &Probe{Dir: dir, root: root, started: info.ModTime()}, nil
}

// Close removes the reports.
func (p *Probe) Close() error { return os.RemoveAll(p.Dir) }

// Env returns the variables to add to the command's environment. Each keeps
// what the user had set.
func (p *Probe) Env() []string {
	extend := func(name, own, more string) string { return name + "=" + strings.TrimSpace(own+" "+more) }
	return []string{
		"CI=true", // no watch mode, and no snapshot written in place of a comparison
		"REMIT_REPORTS=" + p.Dir,
		// With the "test." prefix, other go commands ignore these flags.
		extend("GOFLAGS", goFlags(), "-test.v -test.fullpath"),
		"GOTESTSUM_FORMAT=standard-verbose",
		extend("NODE_OPTIONS", os.Getenv("NODE_OPTIONS"), "--require "+strconv.Quote(filepath.Join(p.Dir, "preload.cjs"))),
		extend("PYTEST_ADDOPTS", os.Getenv("PYTEST_ADDOPTS"), "-o junit_family=xunit1 --junitxml="+strconv.Quote(filepath.Join(p.Dir, "pytest.xml"))),
		// Python reuses bytecode if the source has the same size and was modified in the same second.
		"PYTHONDONTWRITEBYTECODE=1",
		extend("SPEC_OPTS", os.Getenv("SPEC_OPTS"), "--require "+strconv.Quote(filepath.Join(p.Dir, "preload.rb"))),
		// A daemon that is already running would work outside the sandbox. The plain console names each task.
		extend("GRADLE_OPTS", os.Getenv("GRADLE_OPTS"), "-Dorg.gradle.daemon=false -Dorg.gradle.console=plain"),
		"CTEST_OUTPUT_ON_FAILURE=1",
		"VSTestLogger=trx",
		"VSTestResultsDirectory=" + p.Dir,
		"MSBUILDDISABLENODEREUSE=1",
		"UseSharedCompilation=false",
	}
}

// goFlags returns the user's GOFLAGS, including those set with `go env -w`, which setting the variable would override.
func goFlags() string {
	if flags := os.Getenv("GOFLAGS"); flags != "" {
		return flags
	}
	file := os.Getenv("GOENV")
	if dir, err := os.UserConfigDir(); file == "" && err == nil {
		file = filepath.Join(dir, "go", "env")
	}
	settings, _ := os.ReadFile(file) // most users have none
	for line := range strings.Lines(string(settings)) {
		if flags, ok := strings.CutPrefix(line, "GOFLAGS="); ok {
			return strings.TrimSpace(flags)
		}
	}
	return ""
}

// Run is a command that has ended.
type Run struct {
	Command  string
	ExitCode int
	Output   string            // all of stdout and stderr
	Written  map[string][]byte // files that it wrote and that were not kept, by path
}

// Read reports on a run. It fails if a runner left a report that is unreadable.
func (p *Probe) Read(run Run) (Report, error) {
	output := StripColour(run.Output)
	asked, _ := doublestar.Glob(os.DirFS(p.Dir), "**/*.{json,xml,trx}")
	report, err := readAll(load(p.Dir, asked, time.Time{}))
	if err != nil {
		return Report{}, err
	}
	if len(report.Tests) == 0 { // Jest and Vitest can print TAP as well
		report.add(readTAP(output))
	}
	report.add(readSpec(output))
	report.add(readGoTest(output))
	report.add(readUnittest(output))
	report.add(readCargo(output))
	if len(report.Tests)+len(report.Broken) == 0 {
		report = p.ownReports(run, output)
	}
	if len(report.Tests) == 0 { // a report, if these wrote one, says more
		report.add(readPHPUnit(output))
		report.add(readCTest(output))
	}
	if run.ExitCode != 0 && report.Count(Fail)+len(report.Broken) == 0 {
		report.Broken = append(compileErrors(output), loadErrors(output)...)
	}
	roots := spellings(p.root)
	return Report{
		Outcome: report.judge(run.ExitCode, output), Tests: tidyAll(report.Tests, roots), Broken: tidyAll(report.Broken, roots),
		Runner: len(asked)+len(report.Tests) > 0 || emptyRun().MatchString(output),
	}, nil
}

var emptyRun = lazy.Regexp(`(?m)\[no tests to run\]|\[no test files\]|^(#|ℹ) tests \d|^Ran 0 tests in |^running 0 tests` +
	`|^No tests executed!|^No tests were found!!!|^ *Summary \[.*\] 0 tests run|^\[INFO\] (No tests to run|Tests are skipped)|^> Task \S*:test (NO-SOURCE|SKIPPED)`)

// usualReports are where Maven, Gradle, dotnet and most JUnit reporters write.
const usualReports = "{,*/,*/*/}{target/{surefire,failsafe}-reports/*.xml,build/test-results/**/*.xml,TestResults/*.{trx,xml},{,test-}{reports,results}/*.xml,junit*.xml}"

var reportName = lazy.Regexp(`[^\s'"=;:]+\.(?:xml|trx|json)\b`)

// ownReports reads the reports that a command wrote during this run without being asked: in a usual place, or in one
// that the command or its output names.
func (p *Probe) ownReports(run Run, output string) Report {
	names, _ := doublestar.Glob(os.DirFS(p.root), usualReports)
	for _, name := range reportName().FindAllString(run.Command+"\n"+output, 200) {
		for _, root := range spellings(p.root) {
			name = strings.TrimPrefix(name, root+string(filepath.Separator))
		}
		if filepath.IsLocal(name) {
			names = append(names, filepath.ToSlash(filepath.Clean(name)))
		}
	}
	files := load(p.root, names, p.started)
	maps.Copy(files, p.gradleReports(output))
	maps.Copy(files, p.mavenReports(output))
	maps.Copy(files, run.Written)
	if start, end := strings.Index(output, "<testsuite"), strings.LastIndex(output, "</testsuite"); 0 <= start && start < end {
		tag, _, _ := strings.Cut(output[end:], ">")
		files["(output).xml"] = []byte(output[start:end] + tag + ">")
	}
	var report Report
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// These are guesses: a file that does not parse was not a report.
		if one, err := read(name, files[name]); err == nil {
			report.add(one)
		}
	}
	return report
}

// load returns those of the named files that were written since a moment.
func load(dir string, names []string, since time.Time) map[string][]byte {
	files := map[string][]byte{}
	for _, name := range names {
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && !info.ModTime().Before(since) {
			if data, err := os.ReadFile(file); err == nil {
				files[name] = data
			}
		}
	}
	return files
}

func readAll(files map[string][]byte) (Report, error) {
	var report Report
	for _, name := range slices.Sorted(maps.Keys(files)) {
		one, err := read(name, files[name])
		if err != nil {
			return Report{}, fmt.Errorf("the test report %s cannot be read: %w", name, err)
		}
		report.add(one)
	}
	return report, nil
}

func read(name string, data []byte) (Report, error) {
	switch filepath.Ext(name) {
	case ".json":
		return readJest(data)
	case ".xml", ".trx":
		return readXML(data)
	}
	return Report{}, nil
}

// spellings returns the ways in which a runner may print root: with links resolved, and as given.
func spellings(root string) []string {
	if resolved, err := filepath.EvalSymlinks(root); err == nil && resolved != root {
		return []string{resolved, root}
	}
	return []string{root}
}
