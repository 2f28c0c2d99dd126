package testrun

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"remit/internal/text/lazy"
)

var (
	colour = lazy.Regexp(`\x1b\[[0-9;?]*[A-Za-z]`)
	// This matches a location in a stack trace: after "at f (", "at ", .NET's " in ", or at the start of a line.
	framePlace = lazy.Regexp(`(?m)(?:\(| in |^\s*at (?:async )?|^\s*)((?:file://)?(?:[A-Za-z]:)?[^\s():][^():\n]*\.\w+):(?:line )?(\d+)`)
	frameLine  = lazy.Regexp(`^at .*(\)|:\d+|:line \d+)( \{)?$`)
	// tsc and MSBuild print "file(1,2): error X123: ...", and tsc on a terminal "file:1:2 - error X123: ...".
	compilerError = lazy.Regexp(`^\s*(\S.*?)(?:\((\d+),\d+\):|:(\d+):\d+ -) error ((?:TS|CS|FS|BC)\d+: .*?)(?: \[[^\]]+proj[^\]]*\])?$`)
	// Maven prints "[ERROR] file:[1,2] ...", javac "file:1: error: ...", and kotlinc "e: file:1:2 ...".
	jvmError = lazy.Regexp(`^(?:\[ERROR\] |e: |:[\w:]+)?(\S.*\.(?:java|kt)):(?:\[(\d+),\d+\]|(\d+)(?:: error:|:\d+)) (.+)$`)
	// gcc, clang, go vet and most linters.
	diagnostic = lazy.Regexp(`^\s*(?:vet: )?([^\s:][^:]*[./]\w+):(\d+)(?::\d+)?:? (.+)$`)
)

// StripColour removes a terminal's escapes. Runners are not asked to leave them out, with NO_COLOR, because that would
// also change what the code under test prints.
func StripColour(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colour().ReplaceAllString(text, "")
}

func isFrame(line string) bool { return frameLine().MatchString(line) }

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// locate sets the test's file and line from a stack trace: the first frame in the test's own file, or else the first
// that is not in a library.
func (t *Test) locate(trace string) {
	found := false
	own := t.File
	class, _, _ := strings.Cut(t.Suite[strings.LastIndex(t.Suite, ".")+1:], "$")
	for _, m := range framePlace().FindAllStringSubmatch(StripColour(trace), -1) {
		file := strings.TrimPrefix(m[1], "file://")
		if own != "" && (strings.HasSuffix(file, own) || strings.HasSuffix(own, file)) {
			t.File, t.Line = own, number(m[2])
			return
		}
		if own == "" && (file == class+".java" || file == class+".kt") {
			t.File, t.Line = file, number(m[2])
			return
		}
		if !found && t.Line == 0 && !isLibrary(file) {
			t.File, t.Line, found = file, number(m[2]), true
		}
	}
}

func isLibrary(file string) bool {
	if strings.HasSuffix(file, ".go") && (strings.HasPrefix(file, "testing/") || strings.HasPrefix(file, "runtime/")) {
		return true // under -trimpath
	}
	for _, part := range []string{"node_modules", "site-packages", "/lib/python", "/src/testing/", "/src/runtime/", "/pkg/mod/"} {
		if strings.Contains(file, part) {
			return true
		}
	}
	return false
}

// compileErrors finds the errors of the TypeScript, .NET, Java and Kotlin compilers.
func compileErrors(output string) []Test {
	var found []Test
	seen := map[Test]bool{} // MSBuild and Maven repeat each in a summary
	for line := range strings.Lines(output) {
		pattern := compilerError
		if strings.Contains(line, ".java:") || strings.HasPrefix(line, "e: ") {
			pattern = jvmError
		} else if !strings.Contains(line, " error ") {
			continue
		}
		if m := pattern().FindStringSubmatch(strings.TrimRight(line, "\r\n")); m != nil {
			if t := (Test{Status: Fail, File: m[1], Line: number(m[2] + m[3]), Message: m[4]}); !seen[t] {
				seen[t] = true
				found = append(found, t)
			}
		}
	}
	return found
}

// Diagnostics returns the messages with a file and a line in the output of a
// compiler or a linter that ran in root.
func Diagnostics(root, output string) []Test {
	output = StripColour(output)
	found := compileErrors(output)
	if len(found) == 0 {
		for line := range strings.Lines(output) {
			if m := diagnostic().FindStringSubmatch(strings.TrimRight(line, "\r\n")); m != nil {
				found = append(found, Test{Status: Fail, File: m[1], Line: number(m[2]), Message: m[3]})
			}
		}
	}
	return tidyAll(found, spellings(root))
}

func tidyAll(tests []Test, roots []string) []Test {
	for i, t := range tests {
		tests[i] = t.tidy(roots)
		if t.Status == Fail {
			tests[i].File = underRoot(roots[0], tests[i].File)
		}
	}
	return tests
}

// underRoot drops the module's name, with which `go test -trimpath` starts a path.
func underRoot(root, file string) string {
	for rest, more := file, strings.HasSuffix(file, ".go") && !filepath.IsAbs(file); more; _, rest, more = strings.Cut(rest, "/") {
		if _, err := os.Stat(filepath.Join(root, rest)); err == nil {
			return rest
		}
	}
	return file
}
