package discover

import (
	"fmt"
	"strings"
	"testing"

	"remit/internal/oracle"
)

func TestChoicesByPath(t *testing.T) {
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"a back end beside a front end at the root": {
			files{"package.json": `{"scripts": {"test": "jest"}}`, "api/pyproject.toml": "[tool.pytest]", "api/uv.lock": "", "examples/a/go.mod": ""},
			"npm test []; (cd ./api && uv run pytest) [api]",
		},
		"a workspace covers its members, but for a script that it lacks": {
			files{
				"package.json": `{"scripts": {"test": "pnpm -r test"}}`, "pnpm-workspace.yaml": "", "pnpm-lock.yaml": "",
				"apps/web/package.json": `{"scripts": {"test": "jest", "build": "vite build"}}`,
				"apps/web/a.ts":         "import '../../libs/ui/b'", "libs/ui/b.ts": "import '../core/c'", "libs/core/c.ts": "",
			},
			"(cd ./apps/web && pnpm run build) [apps/web libs/ui libs/core package.json pnpm-lock.yaml]; pnpm test []",
		},
		"a Python package is no project": {
			files{"pyproject.toml": "", "shop/__init__.py": "", "shop/tests/test_a.py": "", "conftest.py": ""}, "pytest []",
		},
		"Maven or Gradle": {
			files{"mvnw": "", "pom.xml": "", "gradlew": "", "core/pom.xml": ""}, "./mvnw -B compile []; ./mvnw -B test []",
		},
		"a lint script that fixes": {
			files{"package.json": `{"scripts": {"lint": "eslint --fix . && prettier --write src"}}`},
			"npm exec --no -- eslint . && npm exec --no -- prettier --check src []",
		},
		"a script that runs one that fixes": {
			files{"package.json": `{"scripts": {"lint": "run-s lint:*", "lint:js": "xo --fix", "lint:check": "xo"}}`}, "npm run lint:check []",
		},
		"a member's script that fixes": {
			files{
				"package.json": `{"workspaces": ["web"], "scripts": {"lint": "bun run --filter web lint"}}`, "bun.lock": "",
				"web/package.json": `{"scripts": {"lint": "biome check --write --unsafe ./"}}`,
			},
			"(cd ./web && bun run biome check ./) [web package.json bun.lock]",
		},
		"a target whose prerequisite formats": {
			files{"Makefile": "lint: fmt # all\n\tflake8\nfmt:\n\t@black .\ntest:\n\tblack --check .\n", ".flake8": ""}, "make test []; flake8 []",
		},
	} {
		g, err := oracle.New(folder(t, c.files)).Graph(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, choice := range readOnly(Choices(g)) {
			got = append(got, fmt.Sprint(choice.Run, " ", choice.Paths))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %s", name, got, c.want)
		}
	}
}

func TestARuleNeedsFilesThatCouldBreakIt(t *testing.T) {
	for text, want := range map[string]bool{"module.exports = {}": false, "export const a = 1": true} {
		all := files{}
		for i := range 8 {
			all[fmt.Sprintf("lib/part%d.js", i)] = text
		}
		if got := fmt.Sprint(survey(t, folder(t, all)).Profile.Patterns); strings.Contains(got, "Exports are named") != want {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestTheReasonForNoContractsIsTrue(t *testing.T) {
	for want, all := range map[string]files{
		"Most of the code is zig": {"src/main.zig": "pub fn main() void {}"},
		"too little code":         {"a.py": "def f(): ..."},
	} {
		if got := fmt.Sprint(survey(t, folder(t, all)).Profile.Notes); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
