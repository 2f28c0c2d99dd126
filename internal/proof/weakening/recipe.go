package weakening

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"remit/internal/proof/testcode"
	"remit/internal/text/lazy"
)

// recipe holds the text of everything that some commands run, by file and
// part: the make targets, package scripts and shell scripts that they reach.
type recipe struct {
	files   Files
	changed []string
	parts   map[part]string
}

type part struct{ file, name string }

// changedRecipes finds changes to what the verify commands run, and to the
// settings of runners and linters.
func changedRecipes(c Input) []Finding {
	var sides [2]recipe
	for i, files := range []Files{c.Before, c.After} {
		sides[i] = recipe{files, c.Paths, map[part]string{}}
		for _, command := range c.Commands {
			sides[i].follow(".", command)
		}
		for _, file := range c.Paths {
			if text := settings(file, files(file)); text != "" && !isFixtureFolder(file) {
				sides[i].parts[part{file, "the settings of a runner or linter"}] = text
			}
		}
	}
	all := maps.Clone(sides[0].parts)
	maps.Copy(all, sides[1].parts)
	var found []Finding
	for _, p := range slices.SortedFunc(maps.Keys(all), func(a, b part) int { return strings.Compare(a.file+a.name, b.file+b.name) }) {
		before, after := sides[0].parts[p], sides[1].parts[p]
		if slices.Contains(c.Paths, p.file) && squeeze(before) != squeeze(after) && !onlyStricter(p.file, before, after) {
			was, now := difference(before, after)
			found = append(found, Finding{Kind: Reconfigure, File: p.file, What: p.name + " changed", Before: was, After: now})
		}
	}
	return found
}

func isFixtureFolder(file string) bool { return strings.Contains("/"+file, "/testdata/") }

var layout = lazy.Regexp(`(?m)^\s*(#( .*|#.*)?|//.*)$|\\\r?\n|[\s,;]`)

// squeeze drops comments and what a formatter may change.
func squeeze(text string) string {
	return strings.ReplaceAll(layout().ReplaceAllString(text, ""), "'", `"`)
}

var (
	separator = lazy.Regexp("&&|\\|\\||[;|&\n`]|\\$\\(shell ")
	// The program of a command, or the file that an interpreter is given.
	program = lazy.Regexp(`^[\s@+({!-]*(?:(?:\w+=\S*|if|then|else|do|exec|env|time|npx|timeout \S+|(?:uv|poetry) run)\s+)*` +
		`(?:(?:\S*/)?(?:(?:ba|da|z)?sh|pwsh|source|\.|node|tsx|ts-node|bun|python[\d.]*|ruby|perl|php)\s+(?:-\S+\s+)*)?["']?([^\s"')]+)`)
	// A check may run the product's own code, and changing that is the work, not a weakening.
	product     = lazy.Regexp(`(^|/)(src|lib|app|cmd|pkg|internal)/`)
	shellScript = lazy.Regexp(`\.(sh|bash|ps1|bat|cmd)$`)
)

// follow adds the targets and scripts that a command line reaches. It errs towards too many: any word that could name
// one is assumed to.
func (r *recipe) follow(dir, line string) {
	line = strings.NewReplacer("$(MAKE)", "make", "${MAKE}", "make", "\\\n", " ").Replace(line)
	for _, command := range separator().Split(line, -1) {
		words := strings.FieldsFunc(command, func(c rune) bool { return strings.ContainsRune(" \t\r\"'()=@", c) })
		if len(words) == 2 && words[0] == "cd" {
			dir = path.Join(dir, words[1])
		}
		for i, word := range words {
			args := words[i+1:]
			switch path.Base(word) {
			case "make", "gmake":
				r.make(option(dir, args, "-C", "--directory"), args, "GNUmakefile", "makefile", "Makefile")
			case "just":
				r.make(dir, args, "justfile", "Justfile", ".justfile")
			case "npm", "pnpm", "yarn", "bun", "turbo", "nx", "lerna", "run-s", "run-p", "npm-run-all":
				r.scripts(option(dir, args, "--prefix", "-C", "--cwd", "--dir"), args)
			}
		}
		if m := program().FindStringSubmatch(command); m != nil {
			r.script(dir, path.Join(dir, m[1]))
		}
	}
}

// option returns dir joined with the value of a flag, if the flag is there.
func option(dir string, args []string, flags ...string) string {
	if i := slices.IndexFunc(args, func(arg string) bool { return slices.Contains(flags, arg) }); i >= 0 && i+1 < len(args) {
		return path.Join(dir, args[i+1])
	}
	return dir
}

// add reports whether the part is new.
func (r *recipe) add(p part, text string) bool {
	_, known := r.parts[p]
	r.parts[p] = text
	return !known
}

func (r *recipe) script(dir, file string) {
	if product().MatchString(file) || testcode.IsTest(file) && !shellScript().MatchString(file) {
		return
	}
	if text := string(r.files(file)); text != "" && r.add(part{file, "a script that the checks run"}, text) {
		r.follow(dir, text)
	}
}

func (r *recipe) scripts(dir string, args []string) {
	manifests := []string{path.Join(dir, "package.json")}
	if slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"run", "-r", "--recursive", "-w", "-ws", "--workspace", "--workspaces", "workspaces", "--filter"}, arg)
	}) {
		for _, file := range r.changed { // the script may belong to a workspace member
			if path.Base(file) == "package.json" && r.files(manifests[0]) != nil {
				manifests = append(manifests, file)
			}
		}
	}
	for _, file := range manifests {
		var manifest struct{ Scripts map[string]string }
		_ = json.Unmarshal(r.files(file), &manifest) // a broken one has no scripts, which is a change too
		for name, text := range manifest.Scripts {
			wanted := slices.ContainsFunc(args, func(arg string) bool {
				if arg == "t" {
					arg = "test"
				}
				matches, _ := path.Match(arg, name)
				return matches || name == "pre"+arg || name == "post"+arg
			})
			if wanted && r.add(part{file, "the script " + name}, text) {
				r.follow(path.Dir(file), text)
			}
		}
	}
}
