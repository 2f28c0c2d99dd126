package discover

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"remit/internal/source"
)

// The confidence in a command, by where it comes from.
const (
	declared   = 0.9 // the project names it, as a script or a target
	configured = 0.8 // the project has the tool's settings
	customary  = 0.6 // projects of the kind usually run it
)

// Commands finds how the project is built, tested and linted, without running anything. A task runner at the root
// covers the whole project; otherwise each toolchain's command is included.
func Commands(g *source.Graph) []Command {
	root := project{g, "."}
	all := root.toolchains()
	if len(all) == 0 {
		var dirs []string
		for _, f := range g.Files() {
			if dir, _, nested := strings.Cut(f.Path, "/"); nested && literal(dir) == dir && !strings.ContainsAny(dir, " '\"$`;&|()<>") && !thirdParty().Match(dir) {
				dirs = append(dirs, dir)
			}
		}
		for _, dir := range slices.Compact(dirs) {
			for _, c := range (project{g, dir}).toolchains() {
				c.Run, c.Evidence = "(cd ./"+dir+" && "+c.Run+")", dir+": "+c.Evidence
				all = append(all, c)
			}
		}
	}
	runner := root.taskRunner()
	found := []Command{}
	for _, name := range []string{"build", "test", "lint"} {
		other := func(c Command) bool { return c.Name != name }
		parts := slices.DeleteFunc(slices.Clone(runner), other)
		if len(parts) == 0 {
			parts = slices.DeleteFunc(slices.Clone(all), other)
		}
		if len(parts) == 0 {
			continue
		}
		c := parts[0]
		for _, more := range parts[1:] {
			c.Run, c.Evidence, c.Confidence = c.Run+" && "+more.Run, c.Evidence+"; "+more.Evidence, min(c.Confidence, more.Confidence)
		}
		found = append(found, c)
	}
	return found
}

func command(name, run, evidence string, confidence float64) Command {
	return Command{Finding{Name: name, Evidence: evidence, Confidence: confidence}, run}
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

func (p project) taskRunner() (found []Command) {
	file := p.first("GNUmakefile", "Makefile", "makefile", "justfile", "Justfile")
	tool := "make"
	if strings.EqualFold(file, "justfile") {
		tool = "just"
	}
	for _, name := range []string{"build", "test", "lint"} {
		for line := range strings.Lines(string(p.read(file))) {
			targets, rest, isRule := strings.Cut(line, ":")
			if isRule && line[0] > ' ' && line[0] != '#' && !strings.Contains(targets, "=") && !strings.HasPrefix(rest, "=") && slices.Contains(strings.Fields(targets), name) {
				found = append(found, command(name, tool+" "+name, file+" has the target "+name, declared))
				break
			}
		}
	}
	return found
}

func (p project) toolchains() (found []Command) {
	if p.first("go.mod") != "" {
		lint := command("lint", "go vet ./...", "go.mod", customary)
		if file := p.first(".golangci.*"); file != "" {
			lint = command("lint", "golangci-lint run", file, configured)
		}
		found = append(found, command("build", "go build ./...", "go.mod", configured), command("test", "go test ./...", "go.mod", configured), lint)
	}
	for _, t := range []struct{ manifest, build, test string }{
		{p.first("*.sln", "*.slnx", "*.csproj"), "dotnet build", "dotnet test"},
		{p.first("Cargo.toml"), "cargo build", "cargo test"},
		{p.first("pom.xml"), "mvn -B compile", "mvn -B test"},
		{p.first("gradlew"), "./gradlew assemble", "./gradlew test"},
	} {
		if t.manifest != "" {
			found = append(found, command("build", t.build, t.manifest, configured), command("test", t.test, t.manifest, configured))
		}
	}
	return slices.Concat(found, p.node(), p.python())
}

func (p project) node() (found []Command) {
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
		Manager string            `json:"packageManager"`
	}
	if json.Unmarshal(p.read("package.json"), &manifest) != nil {
		return nil
	}
	named, _, _ := strings.Cut(manifest.Manager, "@")
	tool := "npm"
	for _, t := range []string{"pnpm", "yarn", "bun"} {
		if named == t || named == "" && p.first(t+"-lock.yaml", t+".lock", t+".lockb") != "" {
			tool = t
		}
	}
	for _, s := range []struct{ name, script string }{{"build", "build"}, {"build", "typecheck"}, {"test", "test"}, {"lint", "lint"}} {
		text := manifest.Scripts[s.script]
		taken := slices.ContainsFunc(found, func(c Command) bool { return c.Name == s.name })
		if taken || text == "" || strings.Contains(text, "no test specified") { // what npm init writes
			continue
		}
		run := tool + " run " + s.script
		if s.script == "test" && tool != "bun" { // "bun test" is not the script
			run = tool + " test"
		}
		found = append(found, command(s.name, run, "package.json has the script "+s.script, declared))
	}
	return found
}

func (p project) python() (found []Command) {
	prefix := ""
	switch p.first("uv.lock", "poetry.lock") {
	case "uv.lock":
		prefix = "uv run "
	case "poetry.lock":
		prefix = "poetry run "
	}
	settings := []string{"pyproject.toml", "setup.cfg", "tox.ini", "requirements-dev.txt", "requirements.txt"}
	test := p.first("tests/test_*.py", "test/test_*.py", "test_*.py")
	usesUnittest := p.mentions("unittest", "tests/"+test, "test/"+test, test) != ""
	switch pytest := cmp.Or(p.first("pytest.ini", "conftest.py", "tests/conftest.py"), p.mentions("pytest", settings...)); {
	case pytest != "":
		found = append(found, command("test", prefix+"pytest", pytest+" sets up pytest", configured))
	case p.first("manage.py") != "":
		found = append(found, command("test", prefix+"python3 manage.py test", "manage.py", configured))
	case test != "" && usesUnittest:
		run := prefix + "python3 -m unittest discover"
		if p.first("tests/"+test) != "" && p.first("tests/__init__.py") == "" {
			run += " -s tests"
		}
		found = append(found, command("test", run, test+" uses unittest", customary))
	case test != "":
		found = append(found, command("test", prefix+"python3 -m pytest", test, customary))
	}
	if file := cmp.Or(p.first("ruff.toml", ".ruff.toml"), p.mentions("[tool.ruff", "pyproject.toml")); file != "" {
		// With fix = true in its settings, ruff would fix a copy and report nothing.
		return append(found, command("lint", prefix+"ruff check --no-fix .", file+" sets up ruff", configured))
	}
	if file := cmp.Or(p.first(".flake8"), p.mentions("[flake8]", settings...)); file != "" {
		return append(found, command("lint", prefix+"flake8", file+" sets up flake8", configured))
	}
	return found
}
