package discover

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// toolchain is one family of build tools.
type toolchain struct {
	// choices returns at most one choice each for build, test and lint.
	choices func(project) []Choice
	// covers reports whether a project's build, test or lint command takes in a project below it.
	covers func(parent, child project, name string) bool
	// manifests are the files of a workspace on which its members depend.
	manifests []string
}

func toolchains() []toolchain {
	always := func(project, project, string) bool { return true }
	return []toolchain{
		{project.golang, func(project, project, string) bool { return false }, []string{"go.work"}},
		{project.dotnet, always, []string{"Directory.Build.props", "Directory.Packages.props"}},
		{project.cargo, always, nil},
		{project.jvm, always, nil},
		{project.node, nodeCovers, []string{"package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "tsconfig.json"}},
		{project.python, pythonCovers, []string{"pyproject.toml", "uv.lock", "poetry.lock"}},
	}
}

func (p project) taskRunner() (found []Choice) {
	file := p.first("GNUmakefile", "Makefile", "makefile", "justfile", "Justfile")
	tool := "make"
	if strings.EqualFold(file, "justfile") {
		tool = "just"
	}
	recipes := readRecipes(string(p.read(file)))
	for _, name := range []string{"build", "test", "lint"} {
		if _, exists := recipes[name]; exists {
			c := choice(name, tool+" "+name, file+" has the target "+name, declared)
			c.Rewrites = recipes.rewrites(name)
			found = append(found, c)
		}
	}
	return found
}

func (p project) golang() []Choice {
	if p.first("go.mod") == "" {
		return nil
	}
	lint := choice("lint", "go vet ./...", "go.mod", customary)
	if file := p.first(".golangci.*"); file != "" {
		lint = firstOf(choice("lint", "golangci-lint run", file, configured), lint)
	}
	// In a module with a single program, go build leaves that program in the tree.
	build := firstOf(choice("build", "go build ./...", "go.mod", configured), choice("build", "go build -o /dev/null ./...", "go.mod", configured))
	return []Choice{build, choice("test", "go test ./...", "go.mod", configured), lint}
}

// builder is a tool that builds and tests a project, if the project has its manifest.
type builder struct{ manifest, build, test string }

// buildAndTest returns the commands of the first builder that applies, with the others as fallbacks.
func buildAndTest(builders ...builder) []Choice {
	var builds, tests []Choice
	for _, b := range builders {
		if b.manifest != "" {
			builds = append(builds, choice("build", b.build, b.manifest, configured))
			tests = append(tests, choice("test", b.test, b.manifest, configured))
		}
	}
	if builds == nil {
		return nil
	}
	return []Choice{firstOf(builds...), firstOf(tests...)}
}

func (p project) dotnet() []Choice {
	return buildAndTest(builder{p.first("*.sln", "*.slnx", "*.csproj"), "dotnet build", "dotnet test"})
}

func (p project) cargo() []Choice {
	return buildAndTest(builder{p.first("Cargo.toml"), "cargo build", "cargo test"})
}

// jvm picks one tool, since a project that has both Maven and Gradle builds the same code with each.
func (p project) jvm() []Choice {
	return buildAndTest(
		builder{p.first("mvnw"), "./mvnw -B compile", "./mvnw -B test"},
		builder{p.first("gradlew"), "./gradlew assemble", "./gradlew test"},
		builder{p.first("pom.xml"), "mvn -B compile", "mvn -B test"},
		builder{p.first("build.gradle", "build.gradle.kts"), "gradle assemble", "gradle test"},
	)
}

type packageJSON struct {
	Scripts    scripts         `json:"scripts"`
	Manager    string          `json:"packageManager"`
	Workspaces json.RawMessage `json:"workspaces"`
}

// packageJSON returns the project's package.json, which is empty if it cannot be read.
func (p project) packageJSON() (manifest packageJSON) {
	_ = json.Unmarshal(p.read("package.json"), &manifest)
	return manifest
}

// packageManager returns the tool that the project uses, or else the workspace around it.
func (p project) packageManager() string {
	for _, at := range append([]project{p}, p.parents()...) {
		declared, _, _ := strings.Cut(at.packageJSON().Manager, "@")
		for _, tool := range []string{"pnpm", "yarn", "bun", "npm"} {
			if declared == tool || declared == "" && at.first(tool+"-lock.yaml", tool+".lock", tool+".lockb") != "" {
				return tool
			}
		}
		if at.first("package-lock.json") != "" {
			break
		}
	}
	return "npm"
}

func (p project) node() (found []Choice) {
	own := p.packageJSON().Scripts
	if len(own) == 0 {
		return nil
	}
	tool := p.packageManager()
	for _, kind := range []struct{ name, scripts string }{
		{"build", "build typecheck"}, {"test", "test test:unit"}, {"lint", "lint lint:check lint:ci"},
	} {
		var choices []Choice
		for script := range strings.FieldsSeq(kind.scripts) {
			if own[script] == "" || strings.Contains(own[script], "no test specified") { // what npm init writes
				continue
			}
			run := tool + " run " + script
			if script == "test" && tool != "bun" { // "bun test" is not the script
				run = tool + " test"
			}
			c := choice(kind.name, run, "package.json has the script "+script, declared)
			c.Rewrites = p.scriptRewrites(script)
			choices = append(choices, c)
		}
		if check := checkOnly(own[kind.name], tool); check != "" {
			choices = append(choices, choice(kind.name, check, "package.json's script "+kind.name+", without its fixes", configured))
		}
		if choices != nil {
			found = append(found, firstOf(choices...))
		}
	}
	return found
}

// scriptRewrites is [scripts.rewrites] for a script that may also run those of the workspace's members.
func (p project) scriptRewrites(script string) string {
	all := scripts{}
	for _, f := range p.graph.Files() {
		isBelow := p.dir == "." || strings.HasPrefix(f.Path, p.dir+"/")
		if path.Base(f.Path) != "package.json" || !isBelow || thirdParty().Match(f.Path) {
			continue
		}
		dir := path.Dir(f.Path)
		for name, text := range (project{p.graph, dir}).packageJSON().Scripts {
			if dir != p.dir {
				name = memberPrefix + name
			}
			all[name] += text + "\n"
		}
	}
	return cmp.Or(all.rewrites("pre"+script), all.rewrites(script), all.rewrites("post"+script))
}

func (p project) declaresWorkspace() bool {
	return p.first("pnpm-workspace.yaml", "lerna.json") != "" || p.packageJSON().Workspaces != nil
}

// nodeCovers takes a script to cover the members of its workspace, and any folder that it names.
func nodeCovers(parent, child project, name string) bool {
	if len(readOnly(named(parent.node(), name))) == 0 {
		return false // the members may have commands that are safe to run
	}
	return parent.declaresWorkspace() || strings.Contains(parent.packageJSON().Scripts[name], path.Base(child.dir))
}

// pythonCovers lets a linter cover all below it. Tests are a project's own if it has its own packaging.
func pythonCovers(_, child project, name string) bool {
	return name == "lint" || child.first("pyproject.toml", "setup.py", "manage.py") == ""
}

// pythonTool returns the ways to run a tool: through the project's package manager, from its virtual environment, and
// from the PATH.
func (p project) pythonTool(name, run, evidence string, confidence float64) Choice {
	var runs []string
	for _, at := range append([]project{p}, p.parents()...) {
		if lock := at.first("uv.lock", "poetry.lock", "pdm.lock"); lock != "" {
			runs = append(runs, strings.TrimSuffix(lock, ".lock")+" run "+run)
			break
		}
	}
	environments := []string{".venv", "venv", "env"}
	if i := slices.IndexFunc(environments, func(name string) bool { return p.read(name+"/pyvenv.cfg") != nil }); i >= 0 {
		runs = append(runs, environments[i]+"/bin/"+run, environments[i]+"/bin/python -m "+run)
	}
	runs = append(runs, run)
	if run == "pytest" {
		runs = append(runs, "python3 -m pytest") // which also puts the folder on the import path
	}
	var choices []Choice
	for _, run := range runs {
		choices = append(choices, choice(name, run, evidence, confidence))
	}
	return firstOf(choices...)
}

func (p project) python() (found []Choice) {
	settings := []string{"pyproject.toml", "setup.cfg", "tox.ini", "requirements-dev.txt", "requirements.txt"}
	isPackage := p.first("__init__.py") != "" && p.dir != "."
	if isPackage && p.first(slices.Concat(settings, []string{"setup.py"})...) == "" {
		return nil
	}
	test := p.first("tests/test_*.py", "test/test_*.py", "test_*.py")
	usesUnittest := p.mentions("unittest", "tests/"+test, "test/"+test, test) != ""
	switch pytest := cmp.Or(p.first("pytest.ini", "conftest.py", "tests/conftest.py"), p.mentions("pytest", settings...)); {
	case pytest != "":
		found = append(found, p.pythonTool("test", "pytest", pytest+" sets up pytest", configured))
	case p.first("manage.py") != "":
		found = append(found, p.pythonTool("test", "python3 manage.py test", "manage.py", configured))
	case test != "" && usesUnittest:
		run := "python3 -m unittest discover"
		if p.first("tests/"+test) != "" && p.first("tests/__init__.py") == "" {
			run += " -s tests"
		}
		found = append(found, p.pythonTool("test", run, test+" uses unittest", customary))
	case test != "":
		found = append(found, p.pythonTool("test", "python3 -m pytest", test, customary))
	}
	if file := cmp.Or(p.first("ruff.toml", ".ruff.toml"), p.mentions("[tool.ruff", "pyproject.toml")); file != "" {
		// With fix = true in its settings, ruff would fix a copy and report nothing.
		return append(found, p.pythonTool("lint", "ruff check --no-fix .", file+" sets up ruff", configured))
	}
	if file := cmp.Or(p.first(".flake8"), p.mentions("[flake8]", settings...)); file != "" {
		return append(found, p.pythonTool("lint", "flake8", file+" sets up flake8", configured))
	}
	return found
}
