package typescript

import (
	"path"
	"slices"
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
	"remit/internal/text/lazy"
)

// bundlerAlias maps a specifier, and the paths beneath it, to a path from the root.
type bundlerAlias struct {
	name, target string
	exact        bool
}

var bundlerConfig = lazy.Regexp(`^(vite|vitest|electron\.vite|svelte|astro|nuxt|vue|webpack|rspack|rsbuild|rollup|craco)(\.[\w.]+)?\.(config|conf)(\.\w+)?\.[cm]?[jt]s$`)

// aliased returns the paths that the bundlers of the file's project give to a specifier, best first.
func (l *lookup) aliased(specifier string) (targets []string) {
	for _, a := range l.aliases.Get(l.dir, l.aliasesIn) {
		if rest, ok := strings.CutPrefix(specifier, a.name); ok && (rest == "" || !a.exact && (rest[0] == '/' || strings.HasSuffix(a.name, "/"))) {
			targets = append(targets, path.Join(a.target, rest))
		}
	}
	return targets
}

// aliasesIn returns the aliases that hold in a folder: those of the nearest bundler, then those further up.
func (r *resolver) aliasesIn(dir string) (aliases []bundlerAlias) {
	var implied []bundlerAlias
	for _, name := range r.tree.List(dir) {
		if !strings.Contains(name, ".conf") || !bundlerConfig().MatchString(name) {
			continue
		}
		f := lex.New(name, r.tree.Read(path.Join(dir, name)))
		Language{}.Lex(f)
		f.Finish()
		s := settings{f, dir}
		for _, a := range s.aliases() {
			if r.exists(a.target) { // else it names another package, or was misread
				aliases = append(aliases, a)
			}
		}
		implied = append(implied, r.impliedAliases(s)...)
		f.Release()
	}
	aliases = append(aliases, implied...)
	if dir == "." || lang.Escapes(dir) {
		return aliases
	}
	return append(aliases, r.aliases.Get(path.Dir(dir), r.aliasesIn)...)
}

func (r *resolver) exists(target string) bool {
	return r.tree.IsDir(target) || slices.ContainsFunc([]string{"", ".ts", ".js"}, func(extension string) bool { return r.tree.IsFile(target + extension) })
}

// impliedAliases returns those that a framework defines by itself.
func (r *resolver) impliedAliases(s settings) (aliases []bundlerAlias) {
	add := func(target string, names ...string) {
		for _, name := range names {
			aliases = append(aliases, bundlerAlias{name: name, target: path.Join(s.dir, target)})
		}
	}
	switch tool, _, _ := strings.Cut(s.Path, "."); tool {
	case "svelte":
		add(s.option("lib", "src/lib"), "$lib")
	case "vue":
		add("src", "@")
	case "nuxt":
		if r.tree.IsDir(path.Join(s.dir, "app")) {
			add(s.option("srcDir", "app"), "~", "@")
		}
		add(s.option("srcDir", "."), "~", "@")
		add(".", "~~", "@@")
		add("shared", "#shared")
		add("server", "#server")
	case "vite", "astro":
		add(".", "/")
		if s.imports("@sveltejs/kit/vite") {
			add("src/lib", "$lib")
		}
	}
	return aliases
}

// settings is a bundler's configuration. It is a program, which remit reads and does not run.
type settings struct {
	*lex.File
	dir string
}

func (s settings) imports(module string) bool {
	return slices.ContainsFunc(Language{}.Scan(s.File).Refs, func(r lang.Ref) bool { return r.Specifier == module })
}

// option returns the string that a key has anywhere in the settings.
func (s settings) option(key, otherwise string) string {
	for i := range s.Tokens {
		if s.Is(i, key) && s.Is(i+1, ":") && s.Kind(i+2) == lex.String {
			return s.Unquote(i + 2)
		}
	}
	return otherwise
}

// aliases reads `alias: {name: path}`, `alias: [{find, replacement}]` and `alias.set(name, path)`.
func (s settings) aliases() (aliases []bundlerAlias) {
	add := func(name string, value int) {
		name, exact := strings.CutSuffix(name, "$")
		if target := s.path(value, 0); name != "" && target != "" {
			aliases = append(aliases, bundlerAlias{strings.TrimSuffix(name, "/*"), path.Join(s.dir, strings.TrimSuffix(target, "/*")), exact})
		}
	}
	for i := range s.Tokens {
		switch {
		case s.Is(i, "find") && s.Is(i+1, ":") && s.Is(i+4, "replacement"):
			add(s.key(i+2), i+6)
		case !s.Is(i, "alias"):
		case s.Is(i+1, "."):
			for at := i + 1; s.Is(at, ".") && s.Is(at+1, "set"); at = s.Next(at + 2) {
				add(s.key(at+3), at+5)
			}
		case s.Is(i+1, ":") || s.Is(i+1, "="):
			open := s.definition(i + 2)
			for at := open + 1; s.Is(open, "{") && at < s.Partner(open); at = s.Next(at) {
				if s.Is(at+1, ":") && (at == open+1 || s.Is(at-1, ",")) {
					add(s.key(at), at+2)
				}
			}
		}
	}
	return aliases
}

// key returns a name, a string, or the text that a regular expression such as /^@\// stands for.
func (s settings) key(i int) string {
	switch s.Kind(i) {
	case lex.String:
		return s.Unquote(i)
	case lex.Text:
		return strings.NewReplacer(`\`, "", "^", "").Replace(strings.TrimSuffix(s.Text(i)[1:], "/"))
	}
	return s.Text(i)
}

// definition returns where the value of the constant that token i names starts, or else i.
func (s settings) definition(i int) int {
	for at := 0; s.Kind(i) == lex.Word && !s.Is(i+1, "(") && at < i; at = s.Next(at) {
		if s.Is(at, "const") && s.Is(at+1, s.Text(i)) && s.Is(at+2, "=") {
			return at + 3
		}
	}
	return i
}

// path joins the strings in the expression that starts at a token. That is the value of nearly every way to write a
// path: resolve(__dirname, "src"), fileURLToPath(new URL("./src", import.meta.url)), `${root}/src`.
func (s settings) path(start, depth int) string {
	end := start
	for s.Kind(end) != lex.None && s.Kind(end) != lex.Close && !s.Is(end, ",") && !s.Is(end, ";") && (end == start || !s.First(end)) {
		end = s.Next(end)
	}
	var parts []string
	for i := start; i < min(end, start+64); i++ {
		if kind := s.Kind(i); kind == lex.String || kind == lex.Text {
			parts = append(parts, strings.Trim(s.Text(i), "\"'`$"))
		} else if value := s.definition(i); value != i && depth < 3 && !s.Is(i+1, ".") {
			parts = append(parts, s.path(value, depth+1))
		} else if s.Is(i, "__dirname") || s.Is(i, "dirname") || s.Is(i, "cwd") {
			parts = append(parts, ".")
		}
	}
	return path.Join(parts...)
}

// looksAliased reports whether a specifier can be the name of no package.
func looksAliased(specifier string) bool {
	first, _, _ := strings.Cut(specifier, "/")
	return first == "@" || first == "~" || first == "@@" || first == "~~" || first == "$lib"
}
