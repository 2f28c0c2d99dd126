package testrun

import (
	"encoding/json"
	"strings"

	"remit/internal/text/lazy"
)

var (
	goEvent   = lazy.Regexp(`^=== (?:RUN|CONT|NAME) +(\S+)`)
	goResult  = lazy.Regexp(`--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$`) // unanchored: a test may print without a line end
	goPackage = lazy.Regexp(`^(ok  |FAIL)\t(\S+)(.*)$`)
	goLog     = lazy.Regexp(`^\s+(\S.*?\.go):(\d+): ?(.*)$`)
	goCompile = lazy.Regexp(`^(\S.*?\.go):(\d+):\d+: (.+)$`)
)

// goReader follows the output of `go test -v`, which names a package only
// after its tests.
type goReader struct {
	report   Report
	pending  []*Test
	byName   map[string]*Test
	current  *Test
	crash    strings.Builder // a panic and its stack
	compiler []Test
	unbuilt  []string
}

func readGoTest(output string) Report {
	r := goReader{byName: map[string]*Test{}}
	for line := range strings.Lines(unwrapGoJSON(output)) {
		r.line(strings.TrimRight(line, "\r\n"))
	}
	r.endPackage("")
	if len(r.unbuilt) > 0 {
		r.report.Broken = r.compiler
		if len(r.compiler) == 0 {
			r.report.Broken = []Test{{Status: Fail, Message: "cannot build " + strings.Join(r.unbuilt, ", ")}}
		}
	}
	return r.report
}

func (r *goReader) line(line string) {
	if m := goPackage().FindStringSubmatch(line); m != nil {
		if strings.HasSuffix(m[3], " failed]") {
			r.unbuilt = append(r.unbuilt, m[2])
			return
		}
		r.report.saidFailed = r.report.saidFailed || m[1] == "FAIL"
		r.endPackage(m[2])
	} else if r.crash.Len() > 0 || len(r.pending) > 0 && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")) {
		r.crash.WriteString(line + "\n")
	} else if m := goEvent().FindStringSubmatch(line); m != nil {
		r.current = r.test(m[1])
		if r.current.Status != "" { // -count runs it again
			delete(r.byName, m[1])
			r.current = r.test(m[1])
		}
	} else if m := goResult().FindStringSubmatch(line); m != nil {
		r.current = r.test(m[2])
		r.current.Status = Status(strings.ToLower(m[1]))
	} else if m := goCompile().FindStringSubmatch(line); m != nil {
		r.compiler = append(r.compiler, Test{Status: Fail, File: m[1], Line: number(m[2]), Message: m[3]})
	} else if t := r.current; t != nil && line != "FAIL" && line != "PASS" && !strings.HasPrefix(line, "=== ") {
		r.log(t, line)
	}
}

// log keeps a test's output. Go does not mark which lines are failures; the
// last one logged is the likeliest, and is certain after t.Fatal.
func (r *goReader) log(t *Test, line string) {
	if m := goLog().FindStringSubmatch(line); m != nil {
		t.File, t.Line, line = m[1], number(m[2]), m[3]
	}
	t.Message += strings.TrimSpace(line) + "\n"
	if extra := len(t.Message) - maxMessageBytes; extra > 0 {
		t.Message = strings.ToValidUTF8(t.Message[extra:], "")
	}
}

func (r *goReader) test(name string) *Test {
	if r.byName[name] == nil {
		r.byName[name] = &Test{Name: name}
		r.pending = append(r.pending, r.byName[name])
	}
	return r.byName[name]
}

func (r *goReader) endPackage(pkg string) {
	parents, failedBelow := map[string]bool{}, map[string]bool{}
	for _, t := range r.pending {
		if t.Status == "" {
			t.Status, t.Message = Fail, t.Message+"the test did not finish"
		}
		for i, c := range t.Name {
			if c == '/' {
				parents[t.Name[:i]] = true
				failedBelow[t.Name[:i]] = failedBelow[t.Name[:i]] || t.Status == Fail
			}
		}
	}
	if t := r.current; t != nil && r.crash.Len() > 0 && t.Status == Fail {
		t.Message, _, _ = strings.Cut(r.crash.String(), "\n")
		t.File, t.Line = "", 0
		t.locate(r.crash.String())
	}
	for _, t := range r.pending {
		// A parent only sums up its subtests, unless it failed by itself.
		if parents[t.Name] && (t.Status != Fail || failedBelow[t.Name]) {
			continue
		}
		t.Suite = pkg
		if t.Status == Pass {
			t.Message = ""
		}
		r.report.Tests = append(r.report.Tests, *t)
	}
	r.pending, r.current = nil, nil
	r.crash.Reset()
	clear(r.byName)
}

// unwrapGoJSON turns the events of `go test -json`, in which packages
// interleave, back into the text that they carry.
func unwrapGoJSON(output string) string {
	if !strings.Contains(output, `"Action":"`) {
		return output
	}
	var rest strings.Builder
	var order []*strings.Builder
	packages := map[string]*strings.Builder{}
	for line := range strings.Lines(output) {
		var event struct{ Action, Package, Output string }
		if json.Unmarshal([]byte(line), &event) != nil || event.Action == "" {
			rest.WriteString(line)
			continue
		}
		if packages[event.Package] == nil {
			packages[event.Package] = &strings.Builder{}
			order = append(order, packages[event.Package])
		}
		packages[event.Package].WriteString(event.Output)
	}
	for _, text := range order {
		rest.WriteString(text.String())
	}
	return rest.String()
}
