package typescript

import (
	"path"
	"slices"
	"strings"

	"remit/internal/source/lang"
)

type resolver struct {
	tree              lang.Tree
	documents         lang.Memo[string, document]
	configs           lang.Memo[string, *config]
	candidates        lang.Memo[string, []*config]
	packages          lang.Memo[string, *npmPackage]
	workspaces        lang.Memo[string, map[string]string]
	aliases           lang.Memo[string, []bundlerAlias]
	workspaceProblems lang.Memo[string, []lang.Problem]
}

// Resolver implements lang.Language.
func (Language) Resolver(tree lang.Tree) lang.Resolver { return &resolver{tree: tree} }

// lookup resolves the references of one file.
type lookup struct {
	*resolver
	dir      string
	config   *config
	script   bool // from JavaScript, which loads a.js even if a.ts is beside it
	require  bool
	problems []lang.Problem
}

func (r *resolver) Resolve(file string, scan lang.Scan) ([]lang.Edge, []lang.Problem) {
	if len(scan.Refs) == 0 {
		return nil, nil
	}
	l := lookup{resolver: r, dir: path.Dir(file), config: r.configFor(file), script: Language{}.Name(file) == "javascript"}
	l.problems = slices.Clone(l.config.problems)
	edges := make([]lang.Edge, 0, len(scan.Refs))
	for _, ref := range scan.Refs {
		if ref.Form >= located {
			for _, to := range l.assets(ref) {
				if to != file {
					edges = append(edges, ref.Edge(file, lang.ToFile, to))
				}
			}
			continue
		}
		l.require = ref.Form == required || strings.HasSuffix(file, ".cts")
		if ref.Form == inlineTypes && l.config.verbatim && !isDeclarationFile(file) {
			ref.TypeOnly = false
		}
		kind, to := l.locate(ref)
		if _, inside, ok := strings.Cut("/"+to, "/node_modules/"); ok && kind != lang.ToOutside {
			kind = lang.ToOutside
			to, _ = splitPackage(inside)
		}
		if kind == lang.ToOutside && looksAliased(to) {
			l.problems = append(l.problems, lang.Problem{Kind: lang.Unresolved, File: file, Line: ref.Line,
				Message: "remit cannot find what " + to + " stands for; add it to compilerOptions.paths in tsconfig.json or jsconfig.json"})
		}
		edges = append(edges, ref.Edge(file, kind, to))
	}
	return edges, l.problems
}

// assets returns the files that a URL or a pattern makes a bundler include.
func (l *lookup) assets(ref lang.Ref) []string {
	if ref.Form != located {
		return l.matches(ref)
	}
	specifier, _, _ := strings.Cut(ref.Specifier, "?")
	for _, target := range []string{path.Join(l.dir, specifier), l.anchor(specifier)} {
		if file := l.file(target); file != "" && !l.tree.IsDir(target) {
			return []string{file}
		}
	}
	return nil
}

func isRelative(specifier string) bool {
	return specifier == "." || specifier == ".." || strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "../")
}

func (l *lookup) locate(ref lang.Ref) (lang.Target, string) {
	specifier, _, _ := strings.Cut(ref.Specifier, "?")              // a bundler's query
	specifier = specifier[strings.LastIndexByte(specifier, '!')+1:] // webpack's loaders
	if isRelative(specifier) || ref.Form == referenced {
		return l.relative(specifier)
	}
	if name, ok := strings.CutPrefix(specifier, "node:"); ok {
		name, _ = splitPackage(name)
		return lang.ToStandard, name
	}
	targets, specific := l.config.substitute(specifier)
	for _, target := range targets {
		if file := l.load(target); file != "" {
			return lang.ToFile, file
		}
	}
	if l.config.baseURL != "" {
		if file := l.load(path.Join(l.config.baseURL, specifier)); file != "" {
			return lang.ToFile, file
		}
	}
	aliased := l.aliased(specifier)
	for _, target := range aliased {
		if file := l.load(target); file != "" {
			return lang.ToFile, file
		}
	}
	kind, to := l.bare(specifier)
	switch {
	case kind != lang.ToOutside:
	case specific && len(targets) > 0:
		return lang.ToMissing, targets[0]
	case len(aliased) > 0 && !path.IsAbs(specifier): // which may be a file in public/
		return lang.ToMissing, aliased[0]
	}
	return kind, to
}

func (l *lookup) relative(specifier string) (lang.Target, string) {
	target, load := path.Join(l.dir, specifier), l.load
	if base := path.Base(specifier); base == "." || base == ".." || strings.HasSuffix(specifier, "/") {
		load = l.folder
	}
	if file := load(target); file != "" {
		return lang.ToFile, file
	}
	for _, own := range l.config.rootDirs {
		if rest, ok := under(own, target); ok {
			for _, other := range l.config.rootDirs {
				if file := load(path.Join(other, rest)); file != "" {
					return lang.ToFile, file
				}
			}
		}
	}
	return lang.ToMissing, target
}

// under returns a path relative to a folder that holds it.
func under(dir, file string) (string, bool) {
	if dir == "." {
		return file, true
	}
	return strings.CutPrefix(file, dir+"/")
}

// load returns the file that a path means, or "".
func (l *lookup) load(target string) string {
	if file := l.file(target); file != "" {
		return file
	}
	return l.folder(target)
}

func (l *lookup) file(target string) string {
	extension := path.Ext(target)
	var replacements []string
	switch extension {
	case ".js":
		replacements = []string{".ts", ".tsx", ".d.ts", ".js", ".jsx"}
	case ".jsx":
		replacements = []string{".tsx", ".ts", ".d.ts", ".jsx", ".js"}
	case ".mjs":
		replacements = []string{".mts", ".d.mts", ".mjs"}
	case ".cjs":
		replacements = []string{".cts", ".d.cts", ".cjs"}
	}
	if extension != "" && (l.script || replacements == nil) && l.tree.IsFile(target) {
		return target
	}
	if file := l.first(strings.TrimSuffix(target, extension), replacements); file != "" {
		return file
	}
	if l.script {
		return l.first(target, []string{".js", ".jsx", ".json", ".mjs", ".cjs", ".ts", ".tsx", ".d.ts", "", ".vue", ".svelte"})
	}
	return l.first(target, []string{".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".mjs", ".json", ".vue", ".svelte"})
}

func (l *lookup) first(stem string, extensions []string) string {
	for _, extension := range extensions {
		for _, suffix := range l.config.suffixes {
			if file := stem + suffix + extension; l.tree.IsFile(file) {
				return file
			}
		}
	}
	return ""
}

func (l *lookup) folder(dir string) string {
	if !l.tree.IsDir(dir) {
		return ""
	}
	for _, entry := range l.packageAt(dir).entries(l.script) {
		if file := l.fileOrIndex(entry); file != "" {
			return file
		}
	}
	return l.file(path.Join(dir, "index"))
}

func (l *lookup) fileOrIndex(target string) string {
	if file := l.file(target); file != "" {
		return file
	}
	return l.file(path.Join(target, "index"))
}

// splitPackage splits "@scope/name/sub" into its package and "./sub".
func splitPackage(specifier string) (name, subpath string) {
	if strings.Contains(specifier, "://") || strings.HasPrefix(specifier, "/") {
		return specifier, "."
	}
	name, rest, _ := strings.Cut(specifier, "/")
	if strings.HasPrefix(name, "@") && rest != "" {
		var second string
		second, rest, _ = strings.Cut(rest, "/")
		name += "/" + second
	}
	if rest == "" {
		return name, "."
	}
	return name, "./" + rest
}

// builtins are the modules of Node.js that need no "node:" before them.
const builtins = " assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain" +
	" events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream" +
	" string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib "
