package workflow

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

// Dir holds a repository's own workflows, each named after its file.
const Dir = ".orchestration/workflows"

const version = 1

//go:embed builtin/*.yaml
var builtin embed.FS

// Load returns a workflow by name. One in the repository at root takes the
// place of a built-in one.
func Load(root, name string) (*Workflow, error) {
	var known []string
	for _, place := range []struct {
		files fs.FS
		dir   string
	}{{os.DirFS(root), Dir}, {builtin, "builtin"}} {
		entries, err := fs.ReadDir(place.files, place.dir)
		if err != nil && !os.IsNotExist(err) {
			return nil, fault.InFile(place.dir, 0, "%v", err)
		}
		for _, entry := range entries {
			ext := path.Ext(entry.Name())
			if ext != ".yaml" && ext != ".yml" {
				continue
			}
			base, file := strings.TrimSuffix(entry.Name(), ext), path.Join(place.dir, entry.Name())
			known = append(known, base)
			if !strings.EqualFold(base, name) {
				continue
			}
			data, err := fs.ReadFile(place.files, file)
			if err != nil {
				return nil, fault.InFile(file, 0, "%v", err)
			}
			return parse(base, file, data)
		}
	}
	slices.Sort(known)
	return nil, fault.New(fault.Config, "There is no workflow %q; there are %s.", name, strings.Join(slices.Compact(known), ", ")).
		Then("A person must correct the intent's workflow, or add %s/%s.yaml.", Dir, name)
}

func parse(name, file string, data []byte) (*Workflow, error) {
	top, err := yamlfile.Parse(file, data)
	if err != nil {
		return nil, err
	}
	w := &Workflow{Name: name}
	if top != nil {
		if err := yamlfile.CheckVersion(file, top, version); err != nil {
			return nil, err
		}
		if err := yamlfile.Decode(file, top, w); err != nil {
			return nil, err
		}
	}
	if len(w.Phases) == 0 {
		return nil, fault.InFile(file, 0, "a workflow needs at least one phase under phases")
	}
	if w.Document != "" {
		w.Document = path.Clean(w.Document)
		if !filepath.IsLocal(w.Document) {
			return nil, fault.InFile(file, member(top, "document").Line, "document must be a path inside the repository")
		}
	}
	for i := range w.Phases {
		w.Phases[i].normalise()
		if key, problem := w.problem(i); problem != "" {
			node := member(top, "phases")
			if node.Kind == yaml.SequenceNode && i < len(node.Content) {
				node = yamlfile.Follow(node.Content[i])
			}
			return nil, fault.InFile(file, member(node, key).Line, "%s", problem)
		}
	}
	return w, nil
}

// normalise accepts the spellings that scopes accept, and checks in any letter case.
func (p *Phase) normalise() {
	for i, check := range p.Checks {
		p.Checks[i] = Check(strings.ToLower(strings.TrimSpace(string(check))))
	}
	for i, entry := range p.Write {
		glob, negated := strings.CutPrefix(strings.TrimSpace(strings.ReplaceAll(entry, `\`, "/")), "!")
		if rest := strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"); rest != glob {
			glob = "{" + strings.TrimSuffix(rest, "/") + "}" // ./tests is the folder, not the kind
		} else if kind := strings.ToLower(glob); slices.Contains([]string{tests, code, stubs, document, dependencies}, kind) {
			glob = kind
		}
		if negated {
			glob = "!" + glob
		}
		p.Write[i] = glob
	}
}

// member returns the value of a key, or the mapping if it has no such key.
func member(node *yaml.Node, key string) *yaml.Node {
	for _, pair := range yamlfile.Pairs(node) {
		if pair.Key.Value == key {
			return pair.Value
		}
	}
	return node
}

// problem returns what is wrong with a phase, and the key at fault.
func (w *Workflow) problem(i int) (key, problem string) {
	p := w.Phases[i]
	earlier := w.Names()[:i]
	known := []string{string(Build), string(Test), string(TestFails), string(NewTestFails), string(Lint), string(Contracts), string(Criteria), string(Settled), string(Approval)}
	for _, check := range p.Checks {
		if !slices.Contains(known, string(check)) {
			return "checks", fmt.Sprintf("unknown check %q; did you mean %s? A command goes under run", check, yamlfile.Nearest(string(check), known))
		}
	}
	for _, tool := range p.Tools {
		if !slices.Contains(restrictable, tool) {
			return "tools", fmt.Sprintf("tools takes %s, not %q; the other tools are always allowed", strings.Join(restrictable, ", "), tool)
		}
	}
	for _, glob := range p.Write {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return "write", fmt.Sprintf("%q is not a valid glob", glob)
		}
	}
	needsDocument := len(p.Sections) > 0 || slices.Contains(p.Checks, Settled) || slices.Contains(p.Write, document)
	switch {
	case p.Name == "" || p.Name == Done:
		return "name", fmt.Sprintf("a phase needs a name other than %q", Done)
	case slices.Contains(earlier, p.Name):
		return "name", fmt.Sprintf("there are two phases named %q", p.Name)
	case len(p.Checks)+len(p.Run)+len(p.Sections) == 0:
		return "name", fmt.Sprintf("nothing ends phase %s: give it checks, run or sections", p.Name)
	case slices.ContainsFunc(p.Run, func(command string) bool { return strings.TrimSpace(command) == "" }):
		return "run", "run holds an empty command"
	case p.OnFail != "" && !slices.Contains(earlier, p.OnFail):
		return "on_fail", fmt.Sprintf("on_fail must name an earlier phase, and %q is none", p.OnFail)
	case w.Document == "" && needsDocument:
		return "name", fmt.Sprintf("phase %s needs the workflow to name a document", p.Name)
	}
	return "", ""
}
