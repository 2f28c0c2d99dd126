package intent

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"remit/internal/fault"
)

// IgnoreFile is the path, from the workspace root, of the list of restrictions.
const IgnoreFile = ".intentignore"

// Ignore is the content of .intentignore. It only ever restricts.
type Ignore struct {
	Warnings []string
	ids      []string
	rules    []ignoreRule
}

type ignoreRule struct {
	intent  string // empty for every intent
	pattern gitignore.Pattern
	ask     bool
	line    int
}

// ParseIgnore reads .intentignore. A line is a gitignore pattern, an intent's
// id, or intent:ID. A pattern may be prefixed with ID: to bind one intent only,
// and followed by exclude or require_approval.
func ParseIgnore(data []byte) (*Ignore, error) {
	text, _ := decodeText(data)
	ignore := &Ignore{}
	for i, line := range strings.Split(text, "\n") {
		badEncoding := !utf8.ValidString(line) && !strings.HasPrefix(line, "#")
		switch {
		case badEncoding || strings.Contains(line, "\x00"):
			return nil, fault.InFile(IgnoreFile, i+1, "is not UTF-8 text; save the file as UTF-8")
		case strings.HasPrefix(line, "<<<<<<< "):
			return nil, fault.InFile(IgnoreFile, i+1, "holds the markers of an unfinished merge")
		}
		line, _, _ = strings.Cut(strings.ReplaceAll(line, "\t", " "), " #")
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			ignore.add(line, i+1)
		}
	}
	return ignore, nil
}

func (g *Ignore) add(line string, number int) {
	if id, ok := strings.CutPrefix(line, "intent:"); ok {
		g.ids = append(g.ids, strings.TrimSpace(id))
		return
	}
	g.ids = append(g.ids, line)
	rule := ignoreRule{line: number}
	if i := strings.LastIndexByte(line, ' '); i > 0 {
		switch action := line[i+1:]; {
		case action == "exclude" || action == "require_approval":
			line = strings.TrimSpace(line[:i])
			rule.ask = action == "require_approval"
		case strings.HasPrefix(action, "allow"):
			g.Warnings = append(g.Warnings, fmt.Sprintf("%s:%d: %s grants nothing, since this file only restricts", IgnoreFile, number, action))
			return
		}
	}
	if id, pattern, ok := strings.Cut(line, ":"); ok && !strings.ContainsAny(id, "/*[") {
		rule.intent = id
		line = strings.TrimSpace(pattern)
	}
	if foldsCase {
		line = strings.ToLower(line)
	}
	rule.pattern = gitignore.ParsePattern(strings.TrimPrefix(line, "./"), nil)
	g.rules = append(g.rules, rule)
}

// Empty reports whether the file restricts nothing.
func (g *Ignore) Empty() bool { return len(g.ids) == 0 }

// Bars reports whether the intent may not be selected.
func (g *Ignore) Bars(id string) bool {
	return slices.ContainsFunc(g.ids, func(barred string) bool { return strings.EqualFold(barred, id) })
}

// Forbids returns the number of the line that keeps an intent from writing a
// path, or 0.
func (g *Ignore) Forbids(id, file string) int { return g.last(id, file, false) }

// Asks returns the number of the line that wants approval for a path, or 0.
func (g *Ignore) Asks(id, file string) int { return g.last(id, file, true) }

func (g *Ignore) last(id, file string, ask bool) int {
	if foldsCase {
		file = strings.ToLower(file)
	}
	names := strings.Split(file, "/")
	for _, rule := range slices.Backward(g.rules) {
		if rule.ask != ask || rule.intent != "" && rule.intent != id {
			continue
		}
		switch rule.pattern.Match(names, false) {
		case gitignore.Exclude:
			return rule.line
		case gitignore.Include:
			return 0
		}
	}
	return 0
}
