package linters

import (
	"maps"
	"os"
	"strings"
	"testing"

	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
)

type files map[string]string

func TestPlan(t *testing.T) {
	const plugin, byHand = `{"devDependencies": {"@eslint/json": "1"}}`, "by hand"
	for name, c := range map[string]struct{ have, want files }{
		"no tool reads remit's files": {files{"package.json": `{"devDependencies": {"eslint": "9"}}`, "ruff.toml": ""}, files{}},
		"prettier, with CRLF and no last line end": {
			files{".prettierignore": "dist\r\n.mcp.json"}, files{".prettierignore": "dist\r\n.mcp.json\r\n/.orchestration/\r\n"},
		},
		"biome 1 with tabs": {
			files{"biome.jsonc": "{\n\t\"$schema\": \"https://biomejs.dev/schemas/1.9.4/schema.json\" // pinned\n}\n"},
			files{"biome.jsonc": "{\n\t\"$schema\": \"https://biomejs.dev/schemas/1.9.4/schema.json\",\n\t\"overrides\": [\n\t\t{\n" +
				"\t\t\t\"include\": [\".orchestration/**\", \".mcp.json\"],\n\t\t\t\"formatter\": { \"enabled\": false }\n\t\t}\n\t] // pinned\n}\n"},
		},
		"biome with short lines": {
			files{"biome.json": "{\n \"formatter\": { \"lineWidth\": 40 },\n \"overrides\": [{}]\n}\n"},
			files{"biome.json": "{\n \"formatter\": { \"lineWidth\": 40 },\n \"overrides\": [\n  {},\n  {\n   \"includes\": [\n" +
				"    \".orchestration/**\",\n    \".mcp.json\"\n   ],\n   \"formatter\": { \"enabled\": false }\n  }\n ]\n}\n"},
		},
		"broken biome settings": {files{"biome.json": "{"}, files{"biome.json": byHand}},
		"yamllint with a block": {
			files{".yamllint.yml": "ignore: |\n    dist\nrules: {}\n"}, files{".yamllint.yml": "ignore: |\n    /.orchestration/\n    dist\nrules: {}\n"},
		},
		"yamllint with a list": {files{".yamllint": "ignore:\n- dist\n"}, files{".yamllint": "ignore:\n- /.orchestration/\n- dist\n"}},
		"yamllint with no settings": {
			files{"Makefile": "lint:\n\tyamllint .\n"}, files{".yamllint": "---\nextends: default\nignore: |\n  /.orchestration/\n"},
		},
		"yamllint reading git's rules": {files{".yamllint": "ignore-from-file: .gitignore\n"}, files{".yamllint": byHand}},
		"yamllint with an ignore file": {
			files{".yamllint": "ignore-from-file: [.gitignore, .yamlignore]\n"}, files{".yamlignore": "/.orchestration/\n"},
		},
		"eslint with a list": {
			files{"package.json": plugin, "eslint.config.js": "export default defineConfig([\n  { a: 'b' },\n]);\n"},
			files{"eslint.config.js": "export default defineConfig([\n  { a: 'b' },\n  { ignores: ['.orchestration/**'] },\n  { ignores: ['.mcp.json'] },\n]);\n"},
		},
		"eslint with antfu": {
			files{"package.json": plugin, "eslint.config.js": "export default antfu({\n  type: 'lib',\n})\n"},
			files{"eslint.config.js": "export default antfu({\n  type: 'lib',\n}).append({ ignores: ['.orchestration/**', '.mcp.json'] })\n"},
		},
		"eslint with other code": {files{"package.json": plugin, "eslint.config.js": "export default config\n"}, files{"eslint.config.js": byHand}},
	} {
		t.Run(name, func(t *testing.T) {
			ws, err := workspace.At(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			for file, text := range c.have {
				if err := os.WriteFile(ws.Path(file), []byte(text), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			apply := func() files {
				fixes, err := Plan(t.Context(), ws, []string{".mcp.json", ".codex/config.toml"})
				if err != nil {
					t.Fatal(err)
				}
				got := files{}
				for _, fix := range fixes {
					got[fix.File] = byHand
					if fix.Content == nil {
						continue
					}
					got[fix.File] = string(fix.Content)
					if err := atomicfile.Write(ws.Path(fix.File), fix.Content, 0o644); err != nil {
						t.Fatal(err)
					}
				}
				return got
			}
			if got := apply(); !maps.Equal(got, c.want) {
				t.Errorf("got %q\nwant %q", got, c.want)
			}
			for file, text := range apply() {
				if text != byHand {
					t.Errorf("%s is changed a second time", file)
				}
			}
		})
	}
}

// FuzzEdits checks that an edit to a person's settings only adds to them, apart from white space.
func FuzzEdits(f *testing.F) {
	f.Add("{\n\t\"overrides\": [{}], // why\n}\n")
	f.Add("ignore: |\n  dist\nrules: {}\n")
	f.Add("export default defineConfig([\n  { a: 'b' },\n]);\n")
	f.Fuzz(func(t *testing.T, text string) {
		globs := []string{".orchestration/**"}
		for _, edited := range []string{addOverride(text, "includes", globs), addYAMLIgnore(text, globs[0]), addFlatIgnores(text, globs)} {
			rest := edited
			for _, c := range []byte(strings.Join(strings.Fields(text), "")) {
				var kept bool
				if _, rest, kept = strings.Cut(rest, string([]byte{c})); !kept && edited != "" {
					t.Fatalf("%q became %q", text, edited)
				}
			}
		}
	})
}
