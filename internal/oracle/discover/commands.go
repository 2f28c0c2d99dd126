package discover

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"remit/internal/source"
	"remit/internal/source/lang"
)

// The confidence in a command, by where it comes from.
const (
	declared   = 0.9 // the project names it, as a script or a target
	configured = 0.8 // the project has the tool's settings
	customary  = 0.6 // projects of the kind usually run it
)

// Choice is a command that may build, test or lint the repository or a part of it, with what to use if it does not work.
type Choice struct {
	Command
	// Paths are the folders and files that the command depends on. None means the whole repository.
	Paths []string
	// Rewrites says how the command's text shows that it rewrites source files. Such a command is never run or proposed.
	Rewrites string
	// Otherwise are the commands that together take its place.
	Otherwise []Choice
}

// Choices finds how the repository is built, tested and linted, in that order, without running anything. A task runner
// at the root covers the whole repository; otherwise each project's command is included.
func Choices(g *source.Graph) (found []Choice) {
	root := project{g, "."}
	runner, projects := root.taskRunner(), root.projects()
	for _, name := range []string{"build", "test", "lint"} {
		parts := named(projects, name)
		if whole := named(runner, name); len(whole) > 0 {
			whole[0].Otherwise = parts
			parts = whole
		}
		found = append(found, parts...)
	}
	return found
}

// Commands returns one command each for build, test and lint: the first [Choices] that rewrite nothing, joined.
func Commands(g *source.Graph) []Command {
	found := []Command{}
	for _, c := range readOnly(Choices(g)) {
		if len(found) == 0 || found[len(found)-1].Name != c.Name {
			found = append(found, c.Command)
			continue
		}
		last := &found[len(found)-1]
		last.Run += " && " + c.Run
		last.Evidence += "; " + c.Evidence
		last.Confidence = min(last.Confidence, c.Confidence)
	}
	return found
}

func readOnly(choices []Choice) (kept []Choice) {
	for _, c := range choices {
		if c.Rewrites == "" {
			kept = append(kept, c)
		} else {
			kept = append(kept, readOnly(c.Otherwise)...)
		}
	}
	return kept
}

func named(choices []Choice, name string) []Choice {
	return slices.DeleteFunc(slices.Clone(choices), func(c Choice) bool { return c.Name != name })
}

func choice(name, run, evidence string, confidence float64) Choice {
	return Choice{Command: Command{Finding{Name: name, Evidence: evidence, Confidence: confidence}, run}}
}

// firstOf returns the first choice, with each of the others as the fallback of the one before it.
func firstOf(choices ...Choice) Choice {
	first := choices[0]
	if len(choices) > 1 {
		first.Otherwise = []Choice{firstOf(choices[1:]...)}
	}
	return first
}

// projects returns the commands of this project and of those up to two folders below it. A project is left out if the
// command of one above it takes it in, as a workspace's does.
func (p project) projects() (found []Choice) {
	dirs := p.folders()
	for _, t := range toolchains() {
		above := map[string][]Choice{}
		for _, dir := range dirs {
			here := project{p.graph, dir}
			for _, c := range t.choices(here) {
				isCovered := slices.ContainsFunc(here.parents(), func(parent project) bool {
					return len(named(above[parent.dir], c.Name)) > 0 && t.covers(parent, here, c.Name)
				})
				if !isCovered {
					above[dir] = append(above[dir], c)
					found = append(found, here.fromRoot(c, t))
				}
			}
		}
	}
	// Order them by folder, with the root first.
	slices.SortStableFunc(found, func(a, b Choice) int { return slices.Compare(a.Paths, b.Paths) })
	return found
}

// folders returns the root, and the folders of the next two levels that may hold a project. Parents come first.
func (p project) folders() []string {
	const maxDepth = 2
	asides := strings.Fields("doc docs example examples sample samples demo demos template templates test tests bench benchmarks hack tools")
	others := thirdParty()
	seen := map[string]bool{}
	dirs := []string{"."}
	for _, f := range p.graph.Files() {
		names := strings.Split(f.Path, "/")
		for depth := 1; depth <= min(maxDepth, len(names)-1); depth++ {
			dir := path.Join(names[:depth]...)
			if seen[dir] {
				continue
			}
			seen[dir] = true
			needsQuotes := literal(dir) != dir || strings.ContainsAny(dir, " \t\n'\"$`;&|()<>")
			isAside := slices.ContainsFunc(names[:depth], func(name string) bool { return slices.Contains(asides, name) })
			if !needsQuotes && !isAside && !others.Match(dir+"/any") {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// parents returns the folders above this one, nearest first.
func (p project) parents() (parents []project) {
	for dir := p.dir; dir != "."; {
		dir = path.Dir(dir)
		parents = append(parents, project{p.graph, dir})
	}
	return parents
}

// fromRoot makes a command of this project one that runs from the repository's root.
func (p project) fromRoot(c Choice, t toolchain) Choice {
	if p.dir == "." {
		return c
	}
	c.Run = "(cd ./" + p.dir + " && " + c.Run + ")"
	c.Evidence = p.dir + ": " + c.Evidence
	c.Paths = p.inputs(t)
	c.Otherwise = slices.Clone(c.Otherwise)
	for i, other := range c.Otherwise {
		c.Otherwise[i] = p.fromRoot(other, t)
	}
	return c
}

// inputs returns the project's folder, the folders that it imports from, directly or not, and the manifests above it.
func (p project) inputs(t toolchain) []string {
	depth := strings.Count(p.dir, "/") + 1
	paths := []string{p.dir}
	for i := 0; i < len(paths); i++ {
		for e := range p.graph.Edges() {
			isLocal := e.Kind == lang.ToFile || e.Kind == lang.ToPackage
			if !isLocal || !strings.HasPrefix(e.From, paths[i]+"/") {
				continue
			}
			names := strings.Split(e.To, "/")
			if target := literal(path.Join(names[:min(depth, len(names))]...)); !slices.Contains(paths, target) {
				paths = append(paths, target)
			}
		}
	}
	if i := slices.Index(paths, "."); i >= 0 {
		paths[i] = "**"
	}
	for _, parent := range p.parents() {
		for _, name := range t.manifests {
			if parent.first(name) != "" {
				paths = append(paths, path.Join(parent.dir, name))
			}
		}
	}
	return paths
}

// project is a folder that may hold manifests.
type project struct {
	graph *source.Graph
	dir   string
}

// first returns the first of the names, which may be globs, that is a file here.
func (p project) first(names ...string) string {
	for _, name := range names {
		if !strings.Contains(name, "*") {
			if p.graph.File(path.Join(p.dir, name)) != nil {
				return name
			}
			continue
		}
		for _, f := range p.graph.Files() {
			if ok, _ := path.Match(path.Join(p.dir, name), f.Path); ok {
				return path.Base(f.Path)
			}
		}
	}
	return ""
}

// read returns a file's text, which is empty if it cannot be read.
func (p project) read(name string) []byte {
	data, _ := p.graph.Read(path.Join(p.dir, name))
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

// mentions returns the first of the files that holds some text.
func (p project) mentions(text string, names ...string) string {
	for _, name := range names {
		if bytes.Contains(p.read(name), []byte(text)) {
			return name
		}
	}
	return ""
}
