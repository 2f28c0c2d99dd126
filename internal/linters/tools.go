package linters

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"remit/internal/workspace"
)

// prettier also serves oxfmt, which reads the same ignore file.
func (p *project) prettier() []Fix {
	const tool = "prettier"
	isUsed := strings.Contains(p.usage, tool) || strings.Contains(p.usage, "oxfmt")
	if !isUsed && p.matching(".prettier*", "prettier.config.*", ".oxfmtrc*") == nil {
		return nil
	}
	fixes := p.ignoreFile(tool, ".prettierignore", p.settings...)
	// With --ignore-path, prettier does not read .prettierignore. It still reads the settings nearest to each file.
	if regexp.MustCompile(`prettier[^\n&]*--ignore-path`).MatchString(p.usage) {
		fixes = append(fixes, p.ownSettings(tool, ".prettierrc", "# remit writes these files, so prettier skips them.\nrequirePragma: true\n")...)
	}
	return fixes
}

// markdownlint has two command lines. One reads only an ignore file, and the other reads settings folder by folder.
func (p *project) markdownlint() (fixes []Fix) {
	const tool = "markdownlint"
	if !strings.Contains(p.usage, tool) && p.matching(".markdownlint*") == nil {
		return nil
	}
	if !strings.Contains(p.usage, "markdownlint-cli2") && p.matching(".markdownlint-cli2.*") == nil {
		fixes = p.ignoreFile(tool, ".markdownlintignore")
	}
	return append(fixes, p.ownSettings(tool, ".markdownlint.yaml", "# remit writes these files, so no rule applies.\ndefault: false\n")...)
}

func (p *project) yamllint() []Fix {
	const tool, rule = "yamllint", "/" + workspace.Orchestration + "/"
	found := p.matching(".yamllint", ".yamllint.yaml", ".yamllint.yml")
	if found == nil && !strings.Contains(p.usage, tool) {
		return nil
	}
	file := append(found, ".yamllint")[0]
	var settings struct {
		Files yaml.Node `yaml:"ignore-from-file"`
	}
	if yaml.Unmarshal([]byte(p.read(file)), &settings) == nil && !settings.Files.IsZero() {
		for _, named := range append(settings.Files.Content, &settings.Files) {
			if named.Value != "" && named.Value != ".gitignore" { // git must not ignore remit's files
				return p.ignoreFile(tool, named.Value)
			}
		}
	}
	return p.edit(tool, file, "Have it ignore "+rule+".", func(text string) string {
		switch {
		case strings.Contains(text, workspace.Orchestration):
			return text
		case !settings.Files.IsZero():
			return ""
		case text == "":
			text = "---\nextends: default\n"
		}
		edited := addYAMLIgnore(text, rule)
		if yaml.Unmarshal([]byte(edited), &map[string]any{}) != nil {
			return ""
		}
		return edited
	})
}

// addYAMLIgnore adds a rule under the top-level key ignore, which may hold a block of text or a list. For any other
// layout it returns "".
func addYAMLIgnore(text, rule string) string {
	lines := slices.Collect(strings.Lines(endLine(text)))
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "ignore:") })
	if at < 0 {
		return endLine(text) + "ignore: |\n  " + rule + "\n"
	}
	value := strings.TrimSpace(strings.TrimPrefix(lines[at], "ignore:"))
	switch {
	case strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") && value != "[]":
		lines[at] = "ignore: " + strings.TrimSuffix(value, "]") + ", " + rule + "]\n"
		return strings.Join(lines, "")
	case at+1 == len(lines):
		return ""
	case value == "":
		rule = "- " + rule
	case !strings.HasPrefix(value, "|"):
		return ""
	}
	return strings.Join(slices.Insert(lines, at+1, indentOf(lines[at+1])+rule+"\n"), "")
}

// eslint reads JSON, YAML and Markdown only through a plugin, so a project without one needs no fix.
func (p *project) eslint() []Fix {
	const tool = "eslint"
	plugins := `@eslint/(json|markdown)|eslint-plugin-(jsonc?|ya?ml|markdown|mdx|format)"|@antfu/eslint-config`
	if !regexp.MustCompile(plugins).MatchString(p.usage) {
		return nil
	}
	flat := p.matching("eslint.config.*")
	if flat == nil {
		return p.ignoreFile(tool, ".eslintignore", p.settings...)
	}
	globs := p.unlisted(p.read(flat[0]))
	if globs == nil {
		return nil
	}
	return p.edit(tool, flat[0], "Add "+strings.Join(globs, " and ")+" to its global ignores.", func(text string) string {
		return addFlatIgnores(text, globs)
	})
}

// addFlatIgnores adds global ignores to a flat config that ends with its exported list, or with a call of antfu. The
// file is code, so for any other shape it returns "".
func addFlatIgnores(text string, globs []string) string {
	quote := `"`
	if strings.Count(text, "'") > strings.Count(text, `"`) {
		quote = "'"
	}
	export := regexp.MustCompile(`(?m)^(?:export default|module\.exports =) (?:\[|[\w.]+\(\[?)\n((?:[ \t].*\n|\n)+)[\])]+;?\n?\z`)
	if at := export.FindStringSubmatchIndex(text); at != nil && strings.HasSuffix(text[:at[3]], ",\n") {
		var entries strings.Builder
		for _, glob := range globs {
			entries.WriteString(indentOf(text[at[2]:]) + "{ ignores: [" + quote + glob + quote + "] },\n")
		}
		return text[:at[3]] + entries.String() + text[at[3]:]
	}
	call := regexp.MustCompile(`(?m)^export default antfu\((?:.*|\{\n(?:[ \t].*\n|\n)*\})\)(;?\n?)\z`)
	if at := call.FindStringSubmatchIndex(text); at != nil {
		return text[:at[2]] + ".append({ ignores: [" + quote + strings.Join(globs, quote+", "+quote) + quote + "] })" + text[at[2]:]
	}
	return ""
}
