package lang

import (
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
)

// Ancestors yields a folder and those around it, ending with the root.
func Ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && at != "." && at != "/"; {
			at = path.Dir(at)
		}
	}
}

// Escapes reports whether a clean path leaves the root.
func Escapes(p string) bool { return p == ".." || strings.HasPrefix(p, "../") || path.IsAbs(p) }

// GlobDirs returns the folders that match a pattern from the root.
func GlobDirs(tree Tree, pattern string) []string {
	return globDirs(tree, ".", strings.Split(path.Clean(pattern), "/"))
}

func globDirs(tree Tree, dir string, parts []string) (found []string) {
	switch {
	case !tree.IsDir(dir):
		return nil
	case len(parts) == 0:
		return []string{dir}
	case !strings.ContainsAny(parts[0], "*?["):
		return globDirs(tree, path.Join(dir, parts[0]), parts[1:])
	}
	rest := parts[1:]
	if parts[0] == "**" {
		found, rest = globDirs(tree, dir, rest), parts
	}
	// The depth is bounded because a link can make a folder contain itself.
	for _, name := range tree.List(dir) {
		if ok, _ := path.Match(parts[0], name); ok && name != "node_modules" && name[0] != '.' && strings.Count(dir, "/") < 12 {
			found = append(found, globDirs(tree, path.Join(dir, name), rest)...)
		}
	}
	return found
}

// Memo caches a function's results, and is safe for concurrent use. It holds no lock while computing, so the function
// may call Get recursively, and two goroutines may compute the same value.
type Memo[K comparable, V any] struct{ values sync.Map }

// Get returns the value for a key, computing it if need be.
func (m *Memo[K, V]) Get(key K, compute func(K) V) V {
	value, ok := m.values.Load(key)
	if !ok {
		value, _ = m.values.LoadOrStore(key, compute(key))
	}
	return value.(V)
}

// AddProblems appends the problems that are not in the list yet.
func AddProblems(list []Problem, more ...Problem) []Problem {
	for _, p := range more {
		if !slices.Contains(list, p) {
			list = append(list, p)
		}
	}
	return list
}
