package discover

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"remit/internal/oracle"
	"remit/internal/source/lang"
	"remit/internal/spec/contract"
)

// style is a way to write names.
type style struct{ name, pattern string }

// dialect is a language, or several that share their conventions.
type dialect struct {
	name      string
	languages []string
}

func dialects() []dialect {
	return []dialect{
		{"go", []string{"go"}}, {"js", []string{"typescript", "javascript"}}, {"components", []string{"vue", "svelte", "astro"}},
		{"python", []string{"python"}}, {"csharp", []string{"csharp"}}, {"rust", []string{"rust"}}, {"java", []string{"java"}},
	}
}

// styles returns, for each kind of name, the styles to try. The narrowest and
// most usual comes first, and wins if the names fit several.
func (d dialect) styles(kind string) []style {
	var (
		pascal   = style{"PascalCase", `^_*[A-Z][A-Za-z0-9]*$`}
		camel    = style{"camelCase", `^[_$#]*[a-z][A-Za-z0-9$]*$`}
		snake    = style{"snake_case", `^_*[a-z][a-z0-9_]*$`}
		mixed    = style{"MixedCaps, without underscores", `^_*[A-Za-z$][A-Za-z0-9$]*$`}
		prefixed = style{"PascalCase after an I", `^I[A-Z][A-Za-z0-9]*$`}
	)
	switch d.name + " " + kind {
	case "go file", "python file":
		return []style{{"lower case", `^[a-z0-9_.]+$`}}
	case "js file":
		return []style{{"kebab-case", `^[a-z0-9-]+\.`}, {"camelCase", `^[a-z][A-Za-z0-9]*\.`}, {"snake_case", `^[a-z0-9_]+\.`}, {"PascalCase", `^([A-Z][A-Za-z0-9]*|index)\.`}}
	case "rust file":
		return []style{{"lower case", `^[a-z0-9_.-]+$`}}
	case "java file":
		return []style{{"PascalCase", `^([A-Z][A-Za-z0-9]*|package-info|module-info)\.`}}
	case "csharp file":
		return []style{{"PascalCase", `^_?[A-Z][A-Za-z0-9]*\.`}}
	case "go function", "go method", "go class", "go interface":
		return []style{mixed}
	case "js class", "python class", "csharp class", "csharp method", "js interface", "rust class", "rust interface", "java class", "java interface":
		return []style{pascal}
	case "js function", "js method", "components function", "java method":
		return []style{camel, mixed, snake}
	case "python function", "python method", "rust function", "rust method":
		return []style{snake, camel}
	case "csharp interface":
		return []style{prefixed, pascal}
	}
	return nil
}

const minNames = 3

// names proposes a naming check for each kind of name that keeps one style.
func (c *code) names() (found []*candidate) {
	for _, d := range dialects() {
		for _, kind := range []string{"file", "class", "interface", "function", "method"} {
			names := c.namesOf(d, kind)
			var best *contract.Naming
			label, most := "", 0
			for _, s := range d.styles(kind) {
				pattern := mustCompile(s.pattern)
				fits := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { ok, _ := pattern.Match(name); return !ok }))
				// A later style must do clearly better than an earlier one.
				if fits > most+len(names)/50 {
					best, label, most = &contract.Naming{SymbolType: kind, Pattern: pattern}, s.name, fits
				}
			}
			if len(names) < minNames || 100*most < 95*len(names) || d.name == "js" && kind == "file" && !showsStyle(names) {
				continue
			}
			noun := cmp.Or(map[string]string{"go class": "struct", "rust class": "struct", "rust interface": "trait"}[d.name+" "+kind], kind)
			languages := c.languagesOf(d)
			what := fmt.Sprintf("%s %s names are %s", strings.Join(languages, " and "), noun, label)
			found = append(found, &candidate{
				contract: naming, rule: best, tolerance: maxExempted,
				entry:   contract.Entry{ID: languages[0] + "-" + noun + "-names", Type: "naming", AppliesTo: contract.Selector{Languages: languages}, Fix: "Rename it: " + what + "."},
				finding: Finding{Name: what, Evidence: fmt.Sprintf("%d of %d, such as %s", most, len(names), example(names, best.Pattern)), Confidence: confidence(most, len(names))},
			})
		}
	}
	return found
}

// languagesOf returns those of a dialect's languages that the code uses.
func (c *code) languagesOf(d dialect) []string {
	return slices.DeleteFunc(slices.Clone(d.languages), func(l string) bool { return c.count(l) == 0 })
}

func (c *code) namesOf(d dialect, kind string) (names []string) {
	for i, f := range c.files {
		if !slices.Contains(d.languages, f.Language) {
			continue
		}
		if kind == "file" {
			names = append(names, path.Base(f.Path))
		}
		for _, decl := range c.outlines[i] {
			if decl.Kind == lang.Kind(kind) && oracle.Chosen(decl.Name) {
				names = append(names, decl.Name)
			}
		}
	}
	return names
}

// showsStyle reports whether enough file names have several words or a capital
// to tell one style from another.
func showsStyle(names []string) bool {
	telling := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == strings.ToLower(name) && !strings.ContainsAny(name, "-_") })
	return len(telling) >= minNames
}

// example returns a name that fits, long enough to show the style if one is.
func example(names []string, p contract.Pattern) (best string) {
	for _, name := range names {
		if ok, _ := p.Match(name); ok && len(name) > len(best) && len(best) < 12 {
			best = name
		}
	}
	return best
}

func mustCompile(expr string) contract.Pattern {
	p, err := contract.Compile(expr)
	if err != nil {
		panic(err) // the expressions are this package's own
	}
	return p
}
