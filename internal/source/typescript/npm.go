package typescript

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"remit/internal/source/lang"
)

// npmPackage is a folder's package.json, which may be absent.
type npmPackage struct {
	document
	dir, name string
	linked    map[string]string // the folders of its file: and link: dependencies
}

func (r *resolver) packageAt(dir string) *npmPackage {
	return r.packages.Get(dir, func(dir string) *npmPackage {
		p := &npmPackage{dir: dir}
		if name := path.Join(dir, "package.json"); r.tree.IsFile(name) {
			p.document, p.linked = r.document(name), map[string]string{}
		}
		p.name = p.Get("name").Str
		for _, section := range []string{"dependencies", "devDependencies", "optionalDependencies"} {
			for name, version := range p.Get(section).ForEach {
				protocol, to, _ := strings.Cut(version.Str, ":")
				if protocol == "file" || protocol == "link" || protocol == "portal" || protocol == "workspace" && isRelative(to) {
					p.linked[name.Str] = path.Join(dir, to)
				}
			}
		}
		return p
	})
}

// entries returns the package's entry points.
func (p *npmPackage) entries(script bool) (paths []string) {
	fields := []string{"typings", "types", "main", "module"}
	if script {
		fields = []string{"main", "module", "typings", "types"}
	}
	for _, field := range fields {
		if value := p.Get(field).Str; value != "" {
			paths = append(paths, path.Join(p.dir, value))
		}
	}
	return paths
}

// localPackage returns the folder of a package that is in the workspace and
// that code in dir can import by name, or "".
func (r *resolver) localPackage(dir, name string) string {
	for above := range lang.Ancestors(dir) {
		p := r.packageAt(above)
		if p.name == name && p.Get("exports").Exists() {
			return above
		}
		if home := cmp.Or(p.linked[name], r.workspaces.Get(above, r.members)[name]); home != "" && r.tree.IsDir(home) {
			return home
		}
	}
	return ""
}

// members returns the folders of the workspace whose root is dir, by package name.
func (r *resolver) members(dir string) map[string]string {
	root := r.packageAt(dir)
	var pnpm struct{ Packages []string }
	if name := path.Join(dir, "pnpm-workspace.yaml"); r.tree.IsFile(name) {
		_ = yaml.Unmarshal(r.tree.Read(name), &pnpm) // reported by checkWorkspace
	}
	patterns := pnpm.Packages
	for _, item := range slices.Concat(root.Get("workspaces").Array(), root.Get("workspaces.packages").Array()) {
		if item.Type == gjson.String {
			patterns = append(patterns, item.Str)
		}
	}
	members := map[string]string{}
	for _, pattern := range patterns {
		if excluded, ok := strings.CutPrefix(pattern, "!"); ok {
			maps.DeleteFunc(members, func(_, home string) bool { return doublestar.MatchUnvalidated(path.Join(dir, excluded), home) })
			continue
		}
		for _, home := range lang.GlobDirs(r.tree, path.Join(dir, pattern)) {
			p := r.packageAt(home)
			if len(p.problems) > 0 {
				members[""] = home // its name is unknown
			} else if p.name != "" {
				members[p.name] = home
			}
		}
	}
	return members
}

// checkWorkspace returns the manifest problems that may hide a workspace's package from code in dir.
func (r *resolver) checkWorkspace(dir string) (problems []lang.Problem) {
	if dir != "." && !lang.Escapes(dir) {
		problems = slices.Clone(r.workspaceProblems.Get(path.Dir(dir), r.checkWorkspace))
	}
	problems = lang.AddProblems(problems, r.packageAt(dir).problems...)
	if home, ok := r.workspaces.Get(dir, r.members)[""]; ok {
		problems = lang.AddProblems(problems, r.packageAt(home).problems...)
	}
	if name := path.Join(dir, "pnpm-workspace.yaml"); r.tree.IsFile(name) {
		if err := yaml.Unmarshal(r.tree.Read(name), new(struct{ Packages []string })); err != nil {
			problems = append(problems, lang.Problem{Kind: lang.BadManifest, File: name, Message: err.Error(), Incomplete: true})
		}
	}
	return problems
}

// bare resolves a specifier that names a package, or one of "imports".
func (l *lookup) bare(specifier string) (lang.Target, string) {
	name, subpath := splitPackage(specifier)
	if strings.Contains(builtins, " "+name+" ") {
		return lang.ToStandard, name
	}
	l.problems = lang.AddProblems(l.problems, l.workspaceProblems.Get(l.dir, l.checkWorkspace)...)
	if strings.HasPrefix(specifier, "#") {
		return l.private(specifier)
	}
	home := l.localPackage(l.dir, name)
	if home == "" {
		return lang.ToOutside, name
	}
	p := l.packageAt(home)
	var targets []string
	for _, target := range l.targets(p.Get("exports"), subpath) {
		targets = append(targets, path.Join(home, target))
	}
	if subpath == "." {
		targets = append(targets, p.entries(l.script)...)
	}
	// A path that the package does not export is still a dependency on it.
	return l.inPackage(home, append(targets, path.Join(home, subpath)))
}

func (l *lookup) private(specifier string) (lang.Target, string) {
	for above := range lang.Ancestors(l.dir) {
		p := l.packageAt(above)
		if !p.found {
			continue
		}
		targets := l.targets(p.Get("imports"), specifier)
		if len(targets) == 0 {
			break
		}
		if !isRelative(targets[0]) && !strings.HasPrefix(targets[0], "#") {
			return l.bare(strings.TrimPrefix(targets[0], "node:"))
		}
		for i, target := range targets {
			targets[i] = path.Join(above, target)
		}
		return l.inPackage(above, targets)
	}
	return lang.ToOutside, specifier
}

// targets tries the importer's own module system first, then the other.
func (l *lookup) targets(table gjson.Result, key string) []string {
	own, other := "import", "require"
	if l.require {
		own, other = other, own
	}
	conditions := append([]string{"node"}, l.config.conditions...)
	if !l.script {
		conditions = append(conditions, "types")
	}
	return append(exported(table, key, append(conditions, own)), exported(table, key, append(conditions, other, "types"))...)
}

// exported returns, best first, the targets of a key in "exports" or "imports".
func exported(table gjson.Result, key string, conditions []string) []string {
	var best gjson.Result
	star, longest, keyed := "", -1, false
	if table.IsObject() {
		for pattern, value := range table.ForEach {
			keyed = keyed || strings.HasPrefix(pattern.Str, ".") || strings.HasPrefix(pattern.Str, "#")
			matched, rank := matchStar(pattern.Str, key)
			if rank > longest || rank >= 0 && rank == longest && len(matched) < len(star) {
				best, star, longest = value, matched, rank
			}
		}
	}
	if !keyed && key == "." {
		best = table
	}
	var targets []string
	var collect func(value gjson.Result, depth int)
	collect = func(value gjson.Result, depth int) {
		if value.Type == gjson.String {
			targets = append(targets, strings.ReplaceAll(value.Str, "*", star))
		} else if value.Type == gjson.JSON && depth < 16 {
			for condition, inner := range value.ForEach {
				if value.IsArray() || condition.Str == "default" || slices.Contains(conditions, condition.Str) {
					collect(inner, depth+1)
				}
			}
		}
	}
	collect(best, 0)
	return targets
}

// inPackage returns the first target that exists. A path in the build output resolves to its source file, whether or
// not it has been built.
func (l *lookup) inPackage(home string, targets []string) (lang.Target, string) {
	for _, target := range targets {
		for _, source := range append(l.sources(home, target), target) {
			if file := l.fileOrIndex(source); file != "" {
				return lang.ToFile, file
			}
		}
	}
	return lang.ToMissing, targets[0]
}

func (l *lookup) sources(home, output string) (sources []string) {
	for _, extension := range []string{".d.ts", ".d.mts", ".d.cts", ".js", ".mjs", ".cjs"} {
		output = strings.TrimSuffix(output, extension)
	}
	src := path.Join(home, "src")
	for _, c := range l.candidates.Get(home, l.projects) {
		for _, out := range []string{c.outDir, c.declarationDir} {
			if rest, ok := under(out, output); ok && out != "" && c.dir == home {
				sources = append(sources, path.Join(cmp.Or(c.rootDir, src), rest), path.Join(home, rest))
			}
		}
	}
	// A bundler's settings cannot be read, but nearly all follow this convention.
	rest, _ := under(home, output)
	if first, rest, _ := strings.Cut(rest, "/"); first == "dist" || first == "build" || first == "lib" || first == "out" {
		_, deeper, _ := strings.Cut(rest, "/")
		sources = append(sources, path.Join(src, rest))
		if deeper != "" {
			sources = append(sources, path.Join(src, deeper))
		}
	}
	return sources
}
