package discover

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"remit/internal/source/lang"
	"remit/internal/spec/contract"
	"remit/internal/text/words"
)

// convention is something that many codebases always or never do. It is proposed if this codebase does the same.
type convention struct {
	id, name string
	mode     contract.Mode
	severity contract.Severity
	pattern  string
	fix      string
}

func (d dialect) conventions() []convention {
	const never, always, warn = contract.Forbid, contract.Require, contract.Warning
	header := convention{"licence-header", "Each file starts with a licence header", always, warn, `\A(?s:.{0,400})(Copyright|SPDX-License-Identifier)`, "Copy the header of a neighbouring file."}
	switch d.name {
	case "go":
		return []convention{
			header,
			{"no-ioutil", "No io/ioutil", never, warn, `\bioutil\.`, "Use the functions of io and os."},
			{"no-panic", "Errors are returned, not panicked", never, warn, `\bpanic\(`, "Return an error."},
			{"no-init", "No init functions", never, warn, `^func init\(\)`, "Set it up in a constructor, or on first use."},
		}
	case "js":
		return []convention{
			header,
			{"no-debugger", "No debugger statements", never, "", `^\s*debugger\b`, "Remove it."},
			{"no-console", "No console.log", never, warn, `\bconsole\.(log|debug)\(`, "Remove it, or use the project's logger."},
			{"named-exports", "Exports are named, never default", never, warn, `^\s*export default\b`, "Export it by name."},
			{"no-var", "Variables are const or let", never, warn, `^\s*var\s`, "Use const or let."},
		}
	case "components":
		return []convention{
			{"no-debugger", "No debugger statements in components", never, "", `^\s*debugger\b`, "Remove it."},
			{"no-console", "No console.log in components", never, warn, `\bconsole\.(log|debug)\(`, "Remove it, or use the project's logger."},
		}
	case "rust":
		return []convention{
			header,
			{"no-dbg", "No dbg!", never, "", `\bdbg!`, "Remove it."},
			{"no-unsafe", "No unsafe code", never, warn, `\bunsafe\b`, "Find a safe way."},
			{"no-todo", "No todo!", never, warn, `\btodo!`, "Finish it, or return an error."},
		}
	case "java":
		return []convention{
			header,
			{"no-system-out", "No printing to System.out or System.err", never, warn, `\bSystem\.(out|err)\.print`, "Use a logger."},
			{"no-stack-traces", "No printStackTrace", never, warn, `\.printStackTrace\(\)`, "Log the exception, or pass it on."},
			{"no-star-imports", "No star imports", never, warn, `^import [\w.]+\.\*`, "Import the names that are used."},
		}
	case "python":
		return []convention{
			header,
			{"no-breakpoints", "No breakpoints", never, "", `^\s*(breakpoint\(\)|i?pdb\.set_trace\()`, "Remove it."},
			{"no-print", "No print calls", never, warn, `^\s*print\(`, "Use logging."},
			{"no-bare-except", "Each except names an exception", never, warn, `^\s*except\s*:`, "Name the exception."},
			{"no-star-imports", "No star imports", never, warn, `^from \S+ import \*`, "Import the names that are used."},
		}
	}
	return []convention{
		header,
		{"no-async-void", "Async methods return a Task", never, warn, `\basync void\b`, "Return a Task, so that callers can await it."},
		{"no-console", "No Console.WriteLine", never, warn, `\bConsole\.Write(Line)?\(`, "Use a logger."},
		{"file-scoped-namespaces", "Namespaces are file-scoped", never, warn, `^namespace [\w.]+\s*(\{|$)`, "End the namespace line with a semicolon."},
	}
}

// subject matches the files that a convention is about, if it is not about all. Files without what it rules on keep it
// trivially, so they are no evidence for it: CommonJS has no "export default" because it has no "export" at all.
func (h convention) subject() string {
	return map[string]string{
		"named-exports": `(?m)^\s*export\s`, "no-async-void": `\basync\s`, "file-scoped-namespaces": `(?m)^\W*namespace\s`,
	}[h.id]
}

// countMatching returns how many of the files in some languages match a pattern.
func (c *code) countMatching(pattern string, languages []string) (n int) {
	compiled := regexp.MustCompile(pattern)
	for _, f := range c.files {
		if !slices.Contains(languages, f.Language) {
			continue
		}
		if data, err := c.graph.Read(f.Path); err == nil && compiled.Match(data) {
			n++
		}
	}
	return n
}

// minFiles is how many files it takes to establish a convention.
const minFiles = 5

func (c *code) patterns() (found []*candidate) {
	for _, d := range dialects() {
		languages, n := c.languagesOf(d), c.count(d.languages...)
		if n < minFiles {
			continue
		}
		for _, h := range d.conventions() {
			n := n
			if subject := h.subject(); subject != "" {
				n = c.countMatching(subject, d.languages)
			}
			if n < minFiles {
				continue
			}
			rule := &contract.Regex{Pattern: mustCompile(h.pattern), CodeOnly: true}
			if h.mode == contract.Require {
				rule.Mode, rule.Multiline, rule.CodeOnly = h.mode, true, false
			}
			found = append(found, &candidate{
				contract: patterns, rule: rule, tolerance: min(n/50, maxExempted),
				entry: contract.Entry{ID: languages[0] + "-" + h.id, Name: h.name, Type: "regex", Severity: h.severity, AppliesTo: contract.Selector{Languages: languages}, Fix: h.fix},
				finish: func(c *candidate) {
					kept := n - len(c.exempt)
					c.finding = Finding{Name: h.name, Evidence: fmt.Sprintf("%d of %d %s files", kept, n, strings.Join(languages, " and ")), Confidence: confidence(kept, n)}
				},
			})
		}
		if d.name != "go" && d.name != "rust" {
			found = append(found, c.families(d)...)
		}
	}
	return append(found, c.testsStayOut()...)
}

const (
	minFamily   = 4
	maxFamilies = 8
)

// families finds the endings of class names, such as Controller, whose classes
// all derive from one base.
func (c *code) families(d dialect) (found []*candidate) {
	type class struct {
		name  string
		words []string // those of its signature that follow its name
	}
	bySuffix := map[string][]class{}
	for i, f := range c.files {
		for _, decl := range c.outlines[i] {
			start := strings.LastIndexFunc(decl.Name, unicode.IsUpper)
			if decl.Kind != lang.Class || start < 1 || len(decl.Name)-start < 4 || !slices.Contains(d.languages, f.Language) {
				continue
			}
			_, bases, _ := strings.Cut(decl.Signature, decl.Name)
			words := strings.FieldsFunc(bases, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
			bySuffix[decl.Name[start:]] = append(bySuffix[decl.Name[start:]], class{decl.Name, words})
		}
	}
	suffixes := slices.Sorted(maps.Keys(bySuffix))
	slices.SortStableFunc(suffixes, func(a, b string) int { return len(bySuffix[b]) - len(bySuffix[a]) })
	for _, suffix := range suffixes {
		classes := bySuffix[suffix]
		for _, base := range slices.Concat(classes[0].words, classes[len(classes)-1].words) {
			members := slices.DeleteFunc(slices.Clone(classes), func(c class) bool { return c.name == base })
			lacks := func(c class) bool { return !slices.Contains(c.words, base) }
			if len(base) < 3 || !unicode.IsUpper(rune(base[0])) || len(members) < minFamily || slices.ContainsFunc(members, lacks) {
				continue
			}
			pattern := "." + regexp.QuoteMeta(suffix) + "$"
			if len(members) < len(classes) {
				pattern = "^(?!" + base + "$).+" + regexp.QuoteMeta(suffix) + "$"
			}
			languages, what := c.languagesOf(d), fmt.Sprintf("Classes named *%s derive from %s", suffix, base)
			found = append(found, &candidate{
				contract: patterns, rule: &contract.Shape{ClassPattern: mustCompile(pattern), MustImplement: []string{base}},
				entry:   contract.Entry{ID: slug(suffix) + "-classes", Type: "ast", Severity: contract.Warning, AppliesTo: contract.Selector{Languages: languages}},
				finding: Finding{Name: what, Evidence: fmt.Sprintf("all %d, such as %s", len(members), members[0].name), Confidence: confidence(len(members), len(members))},
			})
			break
		}
	}
	return found[:min(len(found), maxFamilies)]
}

// testsStayOut proposes that shipped code import nothing from the tests.
func (c *code) testsStayOut() []*candidate {
	rule := &contract.Imports{}
	tests := 0
	for _, f := range c.tests {
		if glob := testGlobs(f.Language).Best(f.Path); glob != "" && f.Language != "go" && f.Language != "rust" { // their compilers see to it
			tests++
			if !slices.Contains(rule.Forbid, glob) {
				rule.Forbid = append(rule.Forbid, glob)
			}
		}
	}
	if tests == 0 || len(c.files) == 0 {
		return nil
	}
	return []*candidate{{
		contract: patterns, rule: rule,
		entry:   contract.Entry{ID: "tests-stay-out", Type: "imports", Description: "Shipped code imports nothing from the tests.", Fix: "Move what both need out of the tests."},
		finding: Finding{Name: "Shipped code imports no test", Evidence: "none of " + words.Count(tests, "test file") + " is imported by it", Confidence: confidence(tests, tests)},
	}}
}
