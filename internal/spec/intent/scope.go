package intent

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// foldsCase is set where file systems usually ignore letter case. There an
// exclusion must hold however a path is spelled.
const foldsCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// Scope is a list of globs from the repository root, as a person wrote them. A
// glob that starts with ! excludes, and always wins.
type Scope []string

// Owns reports whether the scope covers a clean, slash-separated path.
func (s Scope) Owns(file string) bool { return len(s.Matching(file)) > 0 }

// Matching returns the globs, in their clean form, that put a path in the scope.
// There are none if the path is excluded.
func (s Scope) Matching(file string) []string {
	if s.Excludes(file) {
		return nil
	}
	var found []string
	for _, written := range s {
		if g := parseGlob(written); !g.excludes && g.match(file) {
			found = append(found, g.pattern)
		}
	}
	return found
}

// Excludes reports whether a ! glob covers the path.
func (s Scope) Excludes(file string) bool {
	return slices.ContainsFunc(s, func(written string) bool {
		if !strings.HasPrefix(written, "!") {
			return false
		}
		return parseGlob(written).match(file) || foldsCase && parseGlob(strings.ToLower(written)).match(strings.ToLower(file))
	})
}

// Overlaps reports whether some path may belong to both scopes. Where two
// wildcards make that hard to decide, it answers yes.
func (s Scope) Overlaps(other Scope) bool {
	for _, a := range s.includes() {
		for _, b := range other.includes() {
			if !other.Excludes(a) && !s.Excludes(b) && patternsOverlap(strings.Split(a, "/"), strings.Split(b, "/")) {
				return true
			}
		}
	}
	return false
}

// includes returns the including globs, and adds folder/** for each that may name a folder.
func (s Scope) includes() []string {
	var patterns []string
	for _, written := range s {
		if g := parseGlob(written); !g.excludes && g.pattern != "" {
			patterns = append(patterns, g.pattern)
			if g.beneath && path.Ext(g.pattern) == "" {
				patterns = append(patterns, g.pattern+"/**")
			}
		}
	}
	return patterns
}

// CheckGlob says what is wrong with one entry of a scope, or "" if nothing is.
func CheckGlob(written string) string {
	switch g := parseGlob(written); {
	case g.pattern == "":
		return "is empty"
	case g.pattern == ".." || strings.HasPrefix(g.pattern, "../"):
		return "lies outside the repository, so it matches nothing"
	case !doublestar.ValidatePattern(g.pattern):
		return "is not a valid glob, so it matches only a path spelled just so"
	}
	return ""
}

type glob struct {
	pattern  string
	excludes bool
	beneath  bool // it also covers everything under what it matches
}

func parseGlob(written string) glob {
	text, excludes := strings.CutPrefix(strings.TrimSpace(written), "!")
	text = strings.TrimSpace(text)
	if text == "" {
		return glob{}
	}
	text = strings.ReplaceAll(text, `\`, "/")
	pattern := path.Clean(strings.TrimLeft(text, "/"))
	if pattern == "." {
		pattern = "**"
	}
	folder := strings.HasSuffix(text, "/") || !strings.ContainsAny(path.Base(pattern), "*?")
	return glob{pattern: pattern, excludes: excludes, beneath: excludes || folder}
}

func (g glob) match(file string) bool {
	if g.pattern == "" {
		return false
	}
	if file == g.pattern || strings.HasPrefix(file, g.pattern+"/") {
		return true
	}
	patterns := []string{g.pattern}
	if strings.Contains(g.pattern, "[") { // as in app/[id]/**, where the brackets are part of a name
		patterns = append(patterns, strings.NewReplacer("[", `\[`, "]", `\]`).Replace(g.pattern))
	}
	for _, pattern := range patterns {
		if !g.excludes && strings.HasSuffix(pattern, "/**") {
			pattern += "/*" // what is in the folder, and not a file of the folder's name
		}
		if matches(pattern, file) || g.beneath && matches(pattern+"/**", file) {
			return true
		}
	}
	return false
}

func matches(pattern, name string) bool {
	ok, err := doublestar.Match(pattern, name)
	return ok && err == nil
}

// patternsOverlap reports whether one path can match two patterns, given name by name.
func patternsOverlap(a, b []string) bool {
	known := map[[2]int]bool{}
	var from func(i, j int) bool
	from = func(i, j int) (ok bool) {
		if ok, done := known[[2]int{i, j}]; done {
			return ok
		}
		switch {
		case i < len(a) && a[i] == "**":
			ok = from(i+1, j) || j < len(b) && from(i, j+1)
		case j < len(b) && b[j] == "**":
			ok = from(i, j+1) || i < len(a) && from(i+1, j)
		case i == len(a) || j == len(b):
			ok = i == len(a) && j == len(b)
		default:
			ok = namesOverlap(a[i], b[j]) && from(i+1, j+1)
		}
		known[[2]int{i, j}] = ok
		return ok
	}
	return from(0, 0)
}

func namesOverlap(a, b string) bool {
	const special = "*?[]{}"
	if !strings.ContainsAny(a, special) || !strings.ContainsAny(b, special) {
		return matches(a, b) || matches(b, a)
	}
	headA, headB := a[:strings.IndexAny(a, special)], b[:strings.IndexAny(b, special)]
	tailA, tailB := a[strings.LastIndexAny(a, special)+1:], b[strings.LastIndexAny(b, special)+1:]
	return (strings.HasPrefix(headA, headB) || strings.HasPrefix(headB, headA)) &&
		(strings.HasSuffix(tailA, tailB) || strings.HasSuffix(tailB, tailA))
}
