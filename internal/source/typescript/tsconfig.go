package typescript

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"remit/internal/source/lang"
)

// document is a JSON file that may hold comments. Its members keep their order.
type document struct {
	gjson.Result
	found    bool
	problems []lang.Problem
}

func (r *resolver) document(name string) document {
	return r.documents.Get(name, func(name string) document {
		data := r.tree.Read(name)
		if len(bytes.TrimSpace(data)) == 0 || gjson.ValidBytes(data) {
			return document{Result: gjson.ParseBytes(data), found: data != nil}
		}
		data, err := hujson.Standardize(append(slices.Clone(data), '\n'))
		if err != nil {
			p := lang.Problem{Kind: lang.BadManifest, File: name, Message: strings.TrimPrefix(err.Error(), "hujson: "), Incomplete: true}
			_, _ = fmt.Sscanf(p.Message, "line %d", &p.Line)
			return document{found: true, problems: []lang.Problem{p}}
		}
		return document{Result: gjson.ParseBytes(data), found: true}
	})
}

// config is a tsconfig.json merged with what it extends. Paths are from the root.
type config struct {
	dir, baseURL, rootDir   string
	outDir, declarationDir  string
	paths                   []alias
	pathsDir                string
	rootDirs                []string
	suffixes, conditions    []string
	files, include, exclude []string
	verbatim                bool
	problems                []lang.Problem
}

type alias struct {
	pattern string
	targets []string
}

// configFor returns the project that includes a file, or else the nearest.
func (r *resolver) configFor(file string) *config {
	candidates := r.candidates.Get(path.Dir(file), r.projects)
	if len(candidates) == 0 {
		return &config{suffixes: []string{""}}
	}
	if len(candidates) > 1 {
		if i := slices.IndexFunc(candidates, func(c *config) bool { return c.includes(file) }); i >= 0 {
			return candidates[i]
		}
	}
	return candidates[0]
}

// projects lists projects in the order in which an editor tries them: the
// nearest, those that it references, then those further up.
func (r *resolver) projects(dir string) (list []*config) {
	var names []string
	for _, name := range []string{"tsconfig.json", "jsconfig.json"} {
		if name = path.Join(dir, name); r.tree.IsFile(name) {
			names = append(names, name)
		}
	}
	for i := 0; i < len(names); i++ {
		list = append(list, r.config(names[i]))
		for _, reference := range r.document(names[i]).Get("references.#.path").Array() {
			name := path.Join(path.Dir(names[i]), reference.String())
			if !strings.HasSuffix(name, ".json") {
				name = path.Join(name, "tsconfig.json")
			}
			// Other packages' projects are found from their own folders.
			if path.Dir(name) == dir && !slices.Contains(names, name) && r.document(name).found {
				names = append(names, name)
			}
		}
	}
	if dir == "." || lang.Escapes(dir) {
		return list
	}
	return append(list, r.candidates.Get(path.Dir(dir), r.projects)...)
}

func (c *config) includes(file string) bool {
	matches := func(pattern string) bool {
		return pattern == "." || doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
	}
	if slices.Contains(c.files, file) {
		return true
	}
	all := c.files == nil && c.include == nil
	return (all || slices.ContainsFunc(c.include, matches)) && !slices.ContainsFunc(c.exclude, matches)
}

func (r *resolver) config(name string) *config {
	return r.configs.Get(name, func(name string) *config {
		c := &config{dir: path.Dir(name), suffixes: []string{""}}
		r.merge(c, []string{name})
		return c
	})
}

// merge applies the last file of a chain of extensions, after those it extends.
func (r *resolver) merge(c *config, chain []string) {
	name := chain[len(chain)-1]
	doc, dir := r.document(name), path.Dir(name)
	c.problems = lang.AddProblems(c.problems, doc.problems...)
	for _, extends := range doc.Get("extends").Array() {
		base := r.extended(dir, extends.String())
		p := lang.Problem{Kind: lang.BadManifest, File: name, Incomplete: true}
		switch {
		case base == "" && (strings.Contains(extends.Str, ".svelte-kit/") || strings.Contains(extends.Str, ".nuxt/")):
			continue // the framework writes it from its own settings, which remit reads
		case base == "":
			// A package that is not installed seldom maps the paths of its users.
			p.Message, p.Incomplete = fmt.Sprintf("it extends %s, which was not found", extends), isRelative(extends.String())
		case slices.Contains(chain, base) || len(chain) > 16:
			p.Message = fmt.Sprintf("it extends %s circularly", extends)
		default:
			r.merge(c, append(slices.Clip(chain), base))
			continue
		}
		c.problems = lang.AddProblems(c.problems, p)
	}
	resolvePath := func(value string) string { return c.resolvePath(dir, value) }
	lists := func(into *[]string, value gjson.Result, convert func(string) string) {
		if value.Exists() {
			*into = []string{}
			for _, item := range value.Array() {
				*into = append(*into, convert(item.String()))
			}
		}
	}
	options := doc.Get("compilerOptions")
	lists(&c.files, doc.Get("files"), resolvePath)
	lists(&c.include, doc.Get("include"), resolvePath)
	lists(&c.exclude, doc.Get("exclude"), resolvePath)
	lists(&c.rootDirs, options.Get("rootDirs"), resolvePath)
	lists(&c.conditions, options.Get("customConditions"), strings.TrimSpace)
	if suffixes := options.Get("moduleSuffixes"); len(suffixes.Array()) > 0 {
		lists(&c.suffixes, suffixes, strings.TrimSpace)
	}
	for key, into := range map[string]*string{"baseUrl": &c.baseURL, "rootDir": &c.rootDir, "outDir": &c.outDir, "declarationDir": &c.declarationDir} {
		if value := options.Get(key); value.Type == gjson.String {
			*into = resolvePath(value.Str)
		} else if value.Exists() {
			*into = ""
		}
	}
	if value := options.Get("verbatimModuleSyntax"); value.Exists() {
		c.verbatim = value.Bool()
	}
	if paths := options.Get("paths"); paths.Exists() {
		c.paths, c.pathsDir = nil, dir
		for pattern, targets := range paths.ForEach {
			a := alias{pattern: pattern.Str}
			lists(&a.targets, targets, strings.TrimSpace)
			c.paths = append(c.paths, a)
		}
	}
}

// resolvePath resolves a path from a setting in a file in dir.
func (c *config) resolvePath(dir, value string) string {
	if rest, ok := strings.CutPrefix(value, "${configDir}"); ok {
		return path.Join(c.dir, rest)
	}
	return path.Join(dir, strings.ReplaceAll(value, `\`, "/"))
}

// extended returns the file that an "extends" names, or "".
func (r *resolver) extended(dir, specifier string) string {
	var tries []string
	if isRelative(specifier) {
		tries = []string{path.Join(dir, specifier)}
	} else {
		name, subpath := splitPackage(specifier)
		var homes []string
		if home := r.localPackage(dir, name); home != "" {
			homes = append(homes, home)
		}
		for above := range lang.Ancestors(dir) {
			homes = append(homes, path.Join(above, "node_modules", name))
		}
		for _, home := range homes {
			manifest := r.document(path.Join(home, "package.json"))
			for _, target := range exported(manifest.Get("exports"), subpath, []string{"require", "types", "node"}) {
				tries = append(tries, path.Join(home, target))
			}
			if field := manifest.Get("tsconfig").Str; field != "" && subpath == "." {
				tries = append(tries, path.Join(home, field))
			}
			tries = append(tries, path.Join(home, subpath))
		}
	}
	for _, try := range tries {
		for _, name := range []string{try, try + ".json", path.Join(try, "tsconfig.json")} {
			if r.document(name).found {
				return name
			}
		}
	}
	return ""
}

// substitute applies "paths". The match is specific unless it is the catch-all "*".
func (c *config) substitute(specifier string) (targets []string, specific bool) {
	var best alias
	star, longest := "", -1
	for _, a := range c.paths {
		if matched, rank := matchStar(a.pattern, specifier); rank > longest {
			best, star, longest = a, matched, rank
		}
	}
	base := c.pathsDir
	if c.baseURL != "" {
		base = c.baseURL
	}
	for _, target := range best.targets {
		targets = append(targets, c.resolvePath(base, strings.Replace(target, "*", star, 1)))
	}
	return targets, longest > 0
}

// matchStar matches a pattern with at most one star. The rank is the length
// before the star, more than any such for an exact match, and -1 for none.
func matchStar(pattern, text string) (star string, rank int) {
	before, after, wild := strings.Cut(pattern, "*")
	switch {
	case !wild && pattern == text:
		return "", len(text) + 1
	case wild && len(text) >= len(before)+len(after) && strings.HasPrefix(text, before) && strings.HasSuffix(text, after):
		return text[len(before) : len(text)-len(after)], len(before)
	}
	return "", -1
}
