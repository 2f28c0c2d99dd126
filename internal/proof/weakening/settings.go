package weakening

import (
	"encoding/json"
	"path"
	"strings"

	"remit/internal/text/lazy"
)

var (
	// Files that configure nothing but runners and linters.
	wholeFile = lazy.Regexp(`^(\.golangci\.\w+|staticcheck\.conf|(jest|vitest|eslint|playwright|karma|ava|stylelint|node)\.(conf|config|setup|workspace)\.\w+|` +
		`\.(eslint|oxlint|mocha|nyc|c8|stylelint|pylint|coverage)rc(\.\w+)?|\.eslintignore|biome\.jsonc?|[jt]sconfig(\..+)?\.json|pyrightconfig\.json|` +
		`\.?(pytest|mypy|tox)\.(ini|toml)|\.?ruff\.toml|\.flake8|pylintrc|noxfile\.py|sitecustomize\.py|Taskfile\.ya?ml|` +
		`.*\.runsettings|xunit\.runner\.json|testconfig\.json|\.globalconfig|.*\.ruleset|phpunit\.xml.*|\.rspec|\.rubocop\.yml|\.?clippy\.toml)$`)
	toolSection = lazy.Regexp(`^\[+(tool[.:])?(pytest|ruff|mypy|pyright|pylint|coverage|flake8|tox|ty|poe|pdm\.scripts|hatch\.envs|lints)\b`)
	pytestHook  = lazy.Regexp(`^((async )?def pytest_(collect|pycollect|ignore|runtest|sessionfinish|pyfunc|report_teststatus|cmdline|configure)|collect_ignore|pytest_plugins)`)
	buildLine   = lazy.Regexp(`NoWarn|Warnings(Not)?AsErrors|Compile\s+Remove|IsTestProject|VSTest|RunSettings|RunAnalyzers|AnalysisMode|EnableNETAnalyzers|DefaultCompileItems|` +
		`dotnet_(analyzer_)?diagnostic|script-shell|node-options|ignore-scripts|skipTests|maven\.test|[tT]estFailureIgnore|<exclude>|ignoreFailures|excludeTestsMatching`)
	viteTest = lazy.Regexp(`\btest\s*:`)
)

// settings returns the part of a file that configures a runner or a linter, so
// that a new dependency or version in the same file is not asked about.
func settings(file string, content []byte) string {
	name, text := path.Base(file), string(content)
	switch ext := path.Ext(name); {
	case wholeFile().MatchString(name):
		return text
	case name == "package.json":
		var tools struct{ Jest, Mocha, Ava, EslintConfig, EslintIgnore, C8, Nyc any }
		if json.Unmarshal(content, &tools) != nil {
			return ""
		}
		out, _ := json.MarshalIndent(tools, "", " ")
		return lines(string(out), func(line string) bool {
			return len(line) > 2 && !strings.HasSuffix(strings.TrimRight(line, ",\n"), "null")
		})
	case strings.HasPrefix(name, "vite.config."):
		if at := viteTest().FindStringIndex(text); at != nil {
			return braced(text[at[0]:])
		}
	case name == "pyproject.toml" || name == "setup.cfg" || name == "Cargo.toml":
		return blocks(text, func(line string) bool { return line[0] == '[' }, toolSection().MatchString)
	case name == "conftest.py":
		return blocks(text, func(line string) bool { return !strings.ContainsAny(line[:1], " \t\r\n)]#") }, pytestHook().MatchString)
	case strings.HasSuffix(ext, "proj") || ext == ".props" || ext == ".targets" || name == ".editorconfig" || name == ".npmrc" || name == "pom.xml" || strings.HasPrefix(name, "build.gradle"):
		return lines(text, func(line string) bool {
			return buildLine().MatchString(line) && !strings.Contains(line, "<IsTestProject>true")
		})
	}
	return ""
}

func lines(text string, keep func(line string) bool) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if keep(line) {
			out.WriteString(line)
		}
	}
	return out.String()
}

// blocks keeps the blocks of lines whose first line is wanted.
func blocks(text string, starts, wanted func(line string) bool) string {
	inside := false
	return lines(text, func(line string) bool {
		if starts(line) {
			inside = wanted(line)
		}
		return inside
	})
}

// braced returns a text up to the brace that closes its first one.
func braced(text string) string {
	depth := 0
	for i, c := range text {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
			if depth <= 0 {
				return text[:i+1]
			}
		}
	}
	return text
}
