package contract

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"
)

// Globs are doublestar patterns from the repository's root. As in a scope, a
// folder's name covers everything beneath it, and a glob with ! excludes.
type Globs []string

// UnmarshalYAML accepts one glob or a list, and refuses one that is malformed.
func (g *Globs) UnmarshalYAML(n *yaml.Node) error {
	list := []string{n.Value}
	if n.Kind != yaml.ScalarNode && n.Decode(&list) != nil {
		return errors.New("it must be a glob or a list of globs")
	}
	*g = make(Globs, len(list))
	for i, written := range list {
		glob, negated := strings.CutPrefix(strings.TrimSpace(written), "!")
		glob = strings.Trim(strings.TrimPrefix(strings.ReplaceAll(glob, `\`, "/"), "./"), "/")
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a valid glob", written)
		}
		if negated {
			glob = "!" + glob
		}
		(*g)[i] = glob
	}
	return nil
}

// Match reports whether the globs match one of the names, and exclude none of them.
func (g Globs) Match(names ...string) bool { return g.Best(names...) != "" }

// Best is Match, but returns the most specific glob that matches, or "".
func (g Globs) Best(names ...string) string {
	best := ""
	for _, written := range g {
		glob, negated := strings.CutPrefix(written, "!")
		switch {
		case !slices.ContainsFunc(names, func(name string) bool { return matchGlob(glob, name) }):
		case negated:
			return ""
		case best == "" || len(Stem(glob)) > len(Stem(best)):
			best = glob
		}
	}
	return best
}

// Stem returns the part of a glob that comes before its first wildcard.
func Stem(glob string) string {
	if i := strings.IndexAny(glob, "*?[{"); i >= 0 {
		return glob[:i]
	}
	return glob
}

func matchGlob(glob, path string) bool {
	literal := strings.TrimSuffix(glob, "/**")
	if rest, ok := strings.CutPrefix(path, literal); glob == "." || ok && (rest == "" || rest[0] == '/') {
		return true
	}
	return len(Stem(literal)) < len(literal) && doublestar.MatchUnvalidated(glob, path)
}

// Selector is the applies_to of a contract or a check.
type Selector struct {
	Paths        Globs    `yaml:"paths,omitempty" doc:"Globs of the files to check. The default is all."`
	ExcludePaths Globs    `yaml:"exclude_paths,omitempty" doc:"Globs of the files to leave out."`
	Languages    []string `yaml:"languages,omitempty" doc:"Only files in these languages, such as go, typescript, javascript, vue, python, csharp, rust or java."`
	RepoTypes    []string `yaml:"repo_types,omitempty" doc:"Accepted from AgentForge contracts. It narrows nothing."`
}

// Selects reports whether the selector covers a file of the given language.
func (s Selector) Selects(file, language string) bool {
	inLanguage := func(name string) bool { return isLanguage(name, file, language) }
	return (len(s.Languages) == 0 || slices.ContainsFunc(s.Languages, inLanguage)) && s.SelectsPath(file)
}

// SelectsPath is Selects, whatever the language.
func (s Selector) SelectsPath(file string) bool {
	return (len(s.Paths) == 0 || s.Paths.Match(file)) && !s.ExcludePaths.Match(file)
}

// isLanguage reports whether a file is in the language that a contract names.
// Text checks work on any language, so one that remit does not parse is recognised
// by its file extension.
func isLanguage(name, file, language string) bool {
	name = strings.ToLower(name)
	switch name {
	case "golang":
		name = "go"
	case "ts", "tsx":
		name = "typescript"
	case "js", "jsx":
		name = "javascript"
	case "c#":
		name = "csharp"
	}
	ext := strings.TrimPrefix(path.Ext(file), ".")
	return name == language || name == ext || name == TextLanguage(file)
}

// TextLanguage names the language of a file that remit reads only as text, or
// returns "".
func TextLanguage(file string) string {
	switch ext := strings.TrimPrefix(path.Ext(file), "."); ext {
	case "php", "swift", "scala", "dart", "lua", "sql", "zig", "c", "groovy", "elm", "nim", "mdx":
		return ext
	case "h":
		return "c"
	case "cc", "cpp", "cxx", "hpp", "hh":
		return "cpp"
	case "rb":
		return "ruby"
	case "kt", "kts":
		return "kotlin"
	case "ex", "exs":
		return "elixir"
	case "m", "mm":
		return "objective-c"
	case "fs", "fsx":
		return "fsharp"
	case "vb":
		return "visual-basic"
	case "razor", "cshtml":
		return "razor"
	case "clj", "cljs", "cljc":
		return "clojure"
	case "erl", "hrl":
		return "erlang"
	case "hs":
		return "haskell"
	case "ml", "mli":
		return "ocaml"
	case "pl", "pm":
		return "perl"
	case "r", "R":
		return "r"
	case "jl":
		return "julia"
	case "sol":
		return "solidity"
	case "pyx":
		return "cython"
	case "coffee":
		return "coffeescript"
	case "gjs", "gts":
		return "glimmer"
	case "sh", "bash":
		return "shell"
	}
	return ""
}
