package testrun

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

var (
	tapPoint    = lazy.Regexp(`^( *)(ok|not ok) \d+(?: -)? ?(.*?)(?: # (?i:(skip|todo))\b.*)?$`)
	tapPlan     = lazy.Regexp(`(?m)^1\.\.\d+`)
	tapeSummary = lazy.Regexp(`(?m)^# tests \d+\r?\n# pass  \d+`)
	specPoint   = lazy.Regexp(`^( *)([✔✖﹣⚠▶]) (.*?)( \([\d.]+m?s\))?( # .*)?$`)
	scriptFile  = lazy.Regexp(`^\S*\.[cm]?[jt]sx?$|^(/|[A-Za-z]:\\).*\.[cm]?[jt]sx?$`)
	thrown      = lazy.Regexp(`(?m)^\w*Error\b.*$`)
)

// point is one result that node:test printed, with the text that belongs to it.
type point struct {
	Test
	indent int
	suite  bool
	before string // what the test's process printed ahead of it
	detail string
}

// readTAP reads the Test Anything Protocol: node:test's format up to Node 22
// when it writes to a pipe, and that of tape and bats.
func readTAP(output string) Report {
	if !tapPlan().MatchString(output) {
		return Report{}
	}
	var points []*point
	var comments strings.Builder
	inBlock := false
	for line := range strings.Lines(output) {
		text := strings.TrimRight(line, "\r\n")
		if len(points) > 0 {
			last := points[len(points)-1]
			margin := strings.Repeat(" ", last.indent+2)
			if text == margin+"---" || inBlock {
				inBlock = text != margin+"..."
				last.detail += strings.TrimPrefix(text, margin) + "\n"
				continue
			}
		}
		if m := tapPoint().FindStringSubmatch(text); m != nil {
			p := &point{Test: Test{Name: strings.NewReplacer(`\#`, "#", `\\`, `\`).Replace(m[3]), Status: Pass}, indent: len(m[1]), before: comments.String()}
			if m[4] != "" {
				p.Status = Skip
			} else if m[2] != "ok" {
				p.Status = Fail
			}
			points = append(points, p)
			comments.Reset()
		} else if comment, ok := strings.CutPrefix(text, "# "); ok && !strings.HasPrefix(comment, "Subtest: ") {
			comments.WriteString(comment + "\n")
		}
	}
	for _, p := range points {
		p.suite = tapField(p.detail, "type") == "suite"
		if p.Status == Fail {
			p.Message = tapField(p.detail, "error")
			p.locate(tapField(p.detail, "location"))
			p.locate(tapField(p.detail, "stack"))
		}
	}
	if tapeSummary().MatchString(output) {
		points = tapeTests(points)
	}
	return gather(points)
}

// tapeTests makes tests of tape's points, which are single assertions. A comment with its name begins each test.
func tapeTests(points []*point) (tests []*point) {
	for _, p := range points {
		comments := strings.Split(strings.TrimSuffix(p.before, "\n"), "\n")
		if p.Status == Fail && p.Message == "" {
			p.Message = p.Name
		}
		if name := comments[len(comments)-1]; name != "" || len(tests) == 0 {
			p.Name = cmp.Or(name, p.Name)
			tests = append(tests, p)
		} else if last := tests[len(tests)-1]; last.Status == Skip || last.Status == Pass && p.Status == Fail {
			p.Name = last.Name
			*last = *p
		}
	}
	return tests
}

// tapField returns a top-level value of a diagnostic block. The block only
// resembles YAML: a real parser rejects some of what Node prints.
func tapField(block, key string) string {
	_, rest, ok := strings.Cut(block, "\n"+key+": ")
	if !ok {
		return ""
	}
	value, rest, _ := strings.Cut(rest, "\n")
	if !strings.HasPrefix(value, "|") {
		if len(value) >= 2 && strings.ContainsAny(value[:1], "'\"`") {
			return value[1 : len(value)-1]
		}
		return value
	}
	value = ""
	for line := range strings.Lines(rest) {
		text, indented := strings.CutPrefix(line, "  ")
		if !indented {
			break
		}
		value += text
	}
	return value
}

// readSpec reads node:test's "spec" format, the default from Node 23 on.
func readSpec(output string) Report {
	if !strings.Contains(output, "ℹ tests ") {
		return Report{}
	}
	var points, repeated []*point
	var last *point
	var printed strings.Builder
	recap, place := false, ""
	for line := range strings.Lines(output) {
		text := strings.TrimRight(line, "\r\n")
		m := specPoint().FindStringSubmatch(text)
		switch {
		case text == "✖ failing tests:":
			recap, last = true, nil
		case recap && strings.HasPrefix(text, "test at "):
			place, last = strings.TrimPrefix(text, "test at "), nil
		case m != nil && m[2] == "▶" && m[4] == "":
			recap, last = false, nil
		case m != nil:
			last = &point{Test: Test{Name: m[3], Status: Pass}, indent: len(m[1]), before: printed.String()}
			printed.Reset()
			if m[5] != "" {
				last.Status = Skip
			} else if m[2] == "✖" {
				last.Status = Fail
			}
			recap = recap && place != ""
			if recap {
				last.locate(place)
				repeated = append(repeated, last)
				place = ""
			} else {
				points = append(points, last)
			}
		case last != nil && (text == "" || strings.HasPrefix(text, strings.Repeat(" ", last.indent+2))):
			last.detail += strings.TrimPrefix(text, strings.Repeat(" ", last.indent+2)) + "\n"
		default:
			last = nil
			printed.WriteString(text + "\n")
		}
	}
	for _, p := range points {
		if p.Status != Fail {
			continue
		}
		// The recap has the error and its place; the first mention may have neither.
		if i := slices.IndexFunc(repeated, func(r *point) bool { return r.Name == p.Name }); i >= 0 {
			p.File, p.Line, p.detail = repeated[i].File, repeated[i].Line, repeated[i].detail
			repeated = slices.Delete(repeated, i, i+1)
		}
		p.Message, _, _ = strings.Cut(p.detail, "\n    at ")
		p.locate(p.detail)
	}
	return gather(points)
}

// gather turns points, in which a group follows its members, into tests.
func gather(points []*point) Report {
	var report Report
	var open []*point
	for _, p := range points {
		first := len(open)
		for first > 0 && open[first-1].indent > p.indent {
			first--
		}
		members := open[first:]
		memberFailed := false
		for _, member := range members {
			member.Name, member.indent = p.Name+" › "+member.Name, p.indent
			memberFailed = memberFailed || member.Status == Fail
		}
		switch {
		case len(members) > 0 || p.suite:
			if p.Status == Fail && !memberFailed {
				open = append(open, p)
			}
		case p.indent == 0 && scriptFile().MatchString(p.Name):
			// Node reports a file as a test when it holds none, or dies outside one.
			if p.Status == Fail {
				t := Test{Status: Fail, File: p.Name, Message: p.Message}
				if cause := thrown().FindString(p.before); cause != "" {
					t.Message = cause
				}
				t.locate(p.before)
				report.Broken = append(report.Broken, t)
			}
		default:
			open = append(open, p)
		}
	}
	for _, p := range open {
		report.Tests = append(report.Tests, p.Test)
	}
	return report
}
