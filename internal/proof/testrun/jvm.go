package testrun

import (
	"os"
	"path"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/text/lazy"
)

var gradleTask = lazy.Regexp(`(?m)^(?:> Task )?((?::[\w.-]+)*):(\w*[tT]est\w*)(?: (UP-TO-DATE|FROM-CACHE|FAILED))?\r?$`)

// gradleReports returns the reports of the test tasks that Gradle's output names. Where
// Gradle says that a task's inputs have not changed, its earlier reports still hold.
func (p *Probe) gradleReports(output string) map[string][]byte {
	files := map[string][]byte{}
	if !strings.Contains(output, "BUILD ") {
		return files
	}
	for _, m := range gradleTask().FindAllStringSubmatch(output, -1) {
		since := p.started
		if m[3] == "UP-TO-DATE" || m[3] == "FROM-CACHE" {
			since = time.Time{}
		}
		// The build may lie in a folder of the repository.
		reports := strings.TrimPrefix(path.Join(strings.ReplaceAll(m[1], ":", "/"), "build/test-results", m[2], "*.xml"), "/")
		names, _ := doublestar.Glob(os.DirFS(p.root), reports)
		if len(names) == 0 && m[1] != "" {
			names, _ = doublestar.Glob(os.DirFS(p.root), "{*,*/*}/"+reports)
		} else if len(names) == 0 {
			names, _ = doublestar.Glob(os.DirFS(p.root), "*/"+reports)
		}
		for name, data := range load(p.root, names, since) {
			files[name] = data
		}
	}
	return files
}

// mavenReports returns the reports of Surefire and Failsafe in modules at any usual depth.
func (p *Probe) mavenReports(output string) map[string][]byte {
	if !strings.Contains(output, "Tests run: ") {
		return nil
	}
	names, _ := doublestar.Glob(os.DirFS(p.root), "*/*/*/{,*/,*/*/}target/{surefire,failsafe}-reports/*.xml")
	return load(p.root, names, p.started)
}
