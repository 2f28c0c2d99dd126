package typescript

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
)

// bundled reads the ways to import that only a bundler knows, given the token of `import`, `require` or `Astro`.
func bundled(f *lex.File, i int) []lang.Ref {
	name, open := f.Dotted(i)
	if f.Is(open, "<") { // type arguments
		for end := open + 64; open < end && !f.Is(open, "("); {
			open = f.Next(open)
		}
	}
	ref := lang.Ref{Specifier: f.Unquote(open + 1), Line: f.Line(i), Lazy: true}
	switch {
	case name == "import.meta.url" && f.Is(i-1, ",") && f.Is(i-3, "(") && f.Is(i-4, "URL"):
		ref.Specifier, ref.Form = f.Unquote(i-2), located
	case !f.Is(open, "("):
		return nil
	case name == "import.meta.glob" || name == "import.meta.globEager" || name == "Astro.glob":
		return globs(f, open, ref, name == "import.meta.globEager")
	case name == "require.context" && ref.Specifier != "":
		return requireContext(f, open, ref)
	case (name == "import" || name == "require") && f.Kind(open+1) == lex.Text:
		ref.Specifier, ref.Form, ref.Lazy = templateGlob(f, open), globbed, name == "import"
	default:
		return nil
	}
	if ref.Specifier == "" {
		return nil
	}
	return []lang.Ref{ref}
}

// globs reads Vite's import.meta.glob. A reference's Name holds the patterns that it excludes, one a line.
func globs(f *lex.File, open int, ref lang.Ref, eager bool) (refs []lang.Ref) {
	var patterns, excluded []string
	options := f.Next(open + 1)
	for i := open + 1; i < options; i++ {
		if pattern, negated := strings.CutPrefix(f.Unquote(i), "!"); negated {
			excluded = append(excluded, pattern)
		} else if pattern != "" {
			patterns = append(patterns, pattern)
		}
	}
	for i := options; i < min(f.Partner(open), options+64); i++ {
		eager = eager || f.Is(i, "eager") && f.Is(i+2, "true")
	}
	for _, pattern := range patterns {
		refs = append(refs, lang.Ref{Specifier: pattern, Name: strings.Join(excluded, "\n"), Line: ref.Line, Form: globbed, Lazy: !eager})
	}
	return refs
}

// requireContext reads webpack's require.context(folder, recursive, filter, mode). A reference's Name holds the filter.
func requireContext(f *lex.File, open int, ref lang.Ref) []lang.Ref {
	ref.Form, ref.Lazy = filtered, strings.HasPrefix(f.Unquote(open+7), "lazy")
	ref.Specifier = strings.TrimSuffix(ref.Specifier, "/") + "/**/*"
	if f.Is(open+3, "false") {
		ref.Specifier = strings.TrimSuffix(ref.Specifier, "*/*")
	}
	if filter := f.Text(open + 5); f.Is(open+2, ",") && f.Is(open+4, ",") && strings.LastIndexByte(filter, '/') > 0 && filter[0] == '/' {
		end := strings.LastIndexByte(filter, '/')
		if ref.Name = filter[1:end]; strings.Contains(filter[end:], "i") {
			ref.Name = "(?i)" + ref.Name
		}
	}
	return []lang.Ref{ref}
}

// templateGlob turns import(`./pages/${name}.vue`) into the glob of what a bundler includes for it. As in Vite, the
// template must give a folder and an extension.
func templateGlob(f *lex.File, open int) string {
	var glob string
	i := open + 1
	for ; f.Kind(i) == lex.Text && f.Is(i+1, "{"); i = f.Next(i + 1) {
		glob += strings.TrimSuffix(f.Text(i), "$") + "*"
	}
	glob = strings.Trim(glob+f.Text(i), "`")
	fixed, _, _ := strings.Cut(glob, "*")
	if extension := path.Ext(glob); !strings.Contains(fixed, "/") || extension == "" || strings.Contains(extension, "*") {
		return ""
	}
	return strings.ReplaceAll(glob, "**", "*")
}

// matches returns the files that a glob or a require.context takes in.
func (l *lookup) matches(ref lang.Ref) (files []string) {
	pattern := l.anchor(ref.Specifier)
	if pattern == "" {
		return nil
	}
	// The importer's own folder is no pattern, even if it is named [id].
	_, rest := doublestar.SplitPattern(ref.Specifier)
	base := strings.TrimSuffix(strings.TrimSuffix(pattern, rest), "/")
	if base == "" {
		base = "."
	}
	keep := func(file, _ string) bool {
		return !slices.ContainsFunc(strings.Split(ref.Name, "\n"), func(excluded string) bool {
			return doublestar.MatchUnvalidated(excluded, file) || doublestar.MatchUnvalidated(l.anchor(excluded), file)
		})
	}
	if ref.Form == filtered {
		filter, err := regexp.Compile(ref.Name) // one that Go cannot read leaves every file in
		keep = func(_, inside string) bool { return err != nil || filter.MatchString("./"+inside) }
	}
	depth := strings.Count(rest, "/")
	if strings.Contains(rest, "**") {
		depth = 16 // a link can make a folder contain itself
	}
	var walk func(inside string, depth int)
	walk = func(inside string, depth int) {
		for _, name := range l.tree.List(path.Join(base, inside)) {
			entry := path.Join(inside, name)
			switch file := path.Join(base, entry); {
			case name[0] == '.' || name == "node_modules":
			case doublestar.MatchUnvalidated(rest, entry) && l.tree.IsFile(file):
				if keep(file, entry) {
					files = append(files, file)
				}
			case depth > 0 && l.tree.IsDir(file):
				walk(entry, depth-1)
			}
		}
	}
	walk("", depth)
	return files
}

// anchor returns a pattern from the root, or "" if it starts in no folder of the workspace.
func (l *lookup) anchor(pattern string) string {
	if isRelative(pattern) {
		return path.Join(l.dir, pattern)
	}
	if targets, specific := l.config.substitute(pattern); specific && len(targets) > 0 {
		return targets[0]
	}
	if targets := l.aliased(pattern); len(targets) > 0 {
		return targets[0]
	}
	return ""
}
