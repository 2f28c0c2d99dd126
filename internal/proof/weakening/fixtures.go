package weakening

import (
	"bytes"
	"slices"
	"strings"

	"remit/internal/proof/testcode"
	"remit/internal/text/lazy"
	"remit/internal/text/words"
)

var (
	fixture  = lazy.Regexp(`(^|/)(testdata|__snapshots__)/|\.(snap|snapshot|golden|ambr)$|\.(verified|approved)\.\w+$`)
	data     = lazy.Regexp(`\.(json|jsonl|ya?ml|txt|csv|xml|html|out)$`)
	growable = lazy.Regexp(`\.(txtar|txt|csv|jsonl|ambr)$`)
	expected = lazy.Regexp(`(?i)golden|expect|want|verified|approved`)
)

// isFixture reports whether a file holds what tests read or compare against.
func isFixture(path string) bool {
	if fixture().MatchString(path) {
		return true
	}
	name := path[strings.LastIndex(path, "/")+1:]
	return testcode.IsTest(path) && data().MatchString(path) && !strings.HasPrefix(name, "package") && !strings.HasPrefix(name, "requirements")
}

// entries splits a fixture into independent parts, so that adding a part does not count as a change.
func entries(path string, content []byte) []string {
	parts := []string{string(content)}
	if bytes.Contains(content, []byte("exports[`")) {
		parts = strings.Split(parts[0], "exports[`")[1:]
	} else if growable().MatchString(path) && !expected().MatchString(path) {
		parts = strings.Split(parts[0], "\n")
	}
	for i, part := range parts {
		parts[i] = strings.Join(strings.Fields(part), " ")
		if strings.HasSuffix(path, ".json") {
			parts[i] = strings.Join(strings.Fields(part), "")
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

// changedFixtures finds snapshots and golden files whose existing content has changed.
func changedFixtures(c Input) []Finding {
	kept := map[string]int{}
	for _, path := range c.Paths {
		if isFixture(path) {
			for _, entry := range entries(path, c.After(path)) {
				kept[entry]++
			}
		}
	}
	var found []Finding
	for _, path := range c.Paths {
		if !isFixture(path) {
			continue
		}
		for _, entry := range entries(path, c.Before(path)) {
			kept[entry]--
			if kept[entry] < 0 {
				was, now := difference(string(c.Before(path)), string(c.After(path)))
				found = append(found, Finding{Kind: Changed, File: path, What: "what the tests read or expect was changed", Before: was, After: now})
				break
			}
		}
	}
	return found
}

const maxExcerpt = 300

// difference returns an excerpt of the lines that are only in before, and of those only in after.
func difference(before, after string) (was, now string) {
	only := func(text, other string) string {
		count := map[string]int{}
		for line := range strings.Lines(other) {
			count[strings.TrimSpace(line)]++
		}
		var lines []string
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			count[line]--
			if count[line] < 0 && line != "" {
				lines = append(lines, line)
			}
		}
		return strings.ToValidUTF8(words.Clip(strings.Join(lines, " ⏎ "), maxExcerpt), "")
	}
	return only(before, after), only(after, before)
}
