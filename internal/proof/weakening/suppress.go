package weakening

import (
	"path"
	"slices"
	"strings"
	"sync"

	"remit/internal/proof/testcode"
	"remit/internal/text/lazy"
)

// A directive starts its comment: one that is only mentioned suppresses nothing.
var suppression = lazy.Regexp(`(//|/\*+|#|<!--|--)\s*(nolint\b|lint:(file-)?ignore|#?nosec\b|revive:disable|(es|ox|ts|style)lint[-:]disable|eslint\s+[\w@/-]+:\s*["']?(off|0)|` +
	`@ts-(ignore|nocheck|expect-error)|biome-ignore|deno-lint-ignore|(istanbul|c8|v8) ignore|node:coverage (ignore|disable)|(?i:((ruff|flake8):\s*)?noqa)\b|` +
	`(type|pyright|ty|mypy):\s*ignore|pylint:\s*(disable|skip-file)|pragma:?\s*(no cover|warning disable)|nullable disable|ReSharper disable|NOSONAR|NOLINT|nosemgrep|` +
	`rubocop:disable|shellcheck disable)|\bSuppressMessage(Attribute)?\(|@Suppress(Warnings)?\(|#!?\[allow\(`)

var (
	// What follows a directive's rules is the reason for it.
	reason   = lazy.Regexp(`\s+(//|--|-|#)\s.*|\*/.*`)
	ruleList = lazy.Regexp(`^\W*(nolint:|noqa:|type:\s*ignore\[|eslint-disable(?:-next)?-line )\s*([\w@/-]+(?:\s*,\s*[\w@/-]+)*)\]?\s*$`)
	noRules  = lazy.Regexp(`^\W*(@ts-[\w-]+)`)
	// These apply beyond one line or statement.
	wideDirective = lazy.Regexp(`file-ignore|lint[-:]disable(\s|\*|$)|eslint\s|nocheck|ignore-(all|file|start)|ignore (file|start)|(ruff|flake8|mypy):|pylint:|[a-z][ :]disable|#!`)
)

// rulesOf returns a key for each rule that a directive suppresses, so that it may be reworded or lose a rule.
func rulesOf(directive string) []string {
	if m := noRules().FindStringSubmatch(directive); m != nil {
		return m[1:]
	}
	if at := reason().FindStringIndex(directive); at != nil && !suppression().MatchString(directive[at[0]:]) {
		directive = directive[:at[0]]
	}
	m := ruleList().FindStringSubmatch(directive)
	if m == nil {
		return []string{strings.Join(strings.Fields(directive), "")}
	}
	var keys []string
	for rule := range strings.SplitSeq(m[2], ",") {
		keys = append(keys, m[1]+strings.TrimSpace(rule))
	}
	return keys
}

// newSuppressions finds the comments that newly suppress a check. One on test code that is itself new weakens nothing.
func newSuppressions(before, after []source) []Finding {
	oldLines, oldTests := map[string]int{}, map[string]bool{}
	for _, f := range before {
		if testcode.IsTest(f.path) || testcode.HasInlineTests(f.path) {
			oldTests[f.path] = true
			for _, line := range codeLines(f) {
				oldLines[line]++
			}
			for _, t := range f.Tests {
				oldTests[t.Name] = true
			}
		}
	}
	directives := func(f source) []mark {
		var found []mark
		lines := sync.OnceValue(func() []string { return codeLines(f) })
		for _, c := range f.Comments {
			at := suppression().FindStringIndex(c.Source)
			if at == nil {
				continue
			}
			text := testcode.Text{Line: c.Line, Source: c.Source[at[0]:]}
			harmless := testcode.IsTest(f.path) && onNewTestCode(f, lines(), text, oldLines, oldTests)
			if testcode.HasInlineTests(f.path) && strings.TrimSpace(strings.Split(f.shipped(), "\n")[c.Line-1]) == "" {
				harmless = onNewTestCode(f, lines(), text, oldLines, oldTests)
			}
			for _, key := range rulesOf(text.Source) {
				found = append(found, mark{text, key, harmless})
			}
		}
		return found
	}
	return added(before, after, directives, Suppressed, "a new comment suppresses a check")
}

// onNewTestCode reports whether a directive applies only to code that the old tests did not have.
func onNewTestCode(f source, lines []string, directive testcode.Text, oldLines map[string]int, oldTests map[string]bool) bool {
	if !oldTests[f.path] && !slices.ContainsFunc(f.Tests, func(t testcode.Test) bool { return oldTests[t.Name] }) {
		return true
	}
	if wideDirective().MatchString(directive.Source) {
		return false
	}
	below := lines[min(directive.Line-1, len(lines)):]
	i := slices.IndexFunc(below, func(line string) bool { return line != "" })
	if i < 0 || strings.HasPrefix(below[i], "package") {
		return false
	}
	if oldLines[below[i]] == 0 {
		return true
	}
	return slices.ContainsFunc(f.Tests, func(t testcode.Test) bool {
		return t.Line <= directive.Line && directive.Line <= t.EndLine && !oldTests[t.Name]
	})
}

var lineComment = lazy.Regexp(`(^|\s)(//|#|/\*).*|\s`)

// codeLines returns a file's lines without their comments and spaces.
func codeLines(f source) []string {
	lines := strings.Split(f.text, "\n")
	for i, line := range lines {
		if strings.ContainsAny(line, "/#") {
			lines[i] = lineComment().ReplaceAllString(strings.TrimSpace(line), "")
		} else {
			lines[i] = strings.Join(strings.Fields(line), "")
		}
	}
	return lines
}

func isProse(file string) bool {
	return slices.Contains([]string{".md", ".mdx", ".rst", ".txt", ".adoc", ".json", ".jsonl", ".lock"}, strings.ToLower(path.Ext(file)))
}
