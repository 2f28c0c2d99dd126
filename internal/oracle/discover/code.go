package discover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"remit/internal/oracle"
	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/spec/contract"
	"remit/internal/text/words"
)

// code is the part of a repository that its maintainers wrote and ship.
type code struct {
	graph    *source.Graph
	files    []*source.File
	outlines [][]source.Declaration // by the index of the file
	tests    []*source.File
	excluded contract.Globs // all that the contracts leave out
	notes    []string
}

// thirdParty lists the folders that hold other people's code, or code used as data.
func thirdParty() contract.Globs {
	return contract.Globs{
		"**/vendor/**", "**/_vendor/**", "**/third_party/**", "**/node_modules/**", "**/site-packages/**", "**/dist/**/*.js",
		"**/dist/**/*.d.ts", "**/obj/**/*.cs", "**/testdata/**", "**/fixtures/**", "**/__fixtures__/**", "**/migrations/**",
		"**/Migrations/**", "**/*.min.js", ".*/**",
	}
}

func testGlobs(language string) contract.Globs {
	switch language {
	case "go":
		return contract.Globs{"**/*_test.go"}
	case "python":
		return contract.Globs{"**/tests/**", "test/**", "**/test_*.py", "**/*_test.py", "**/tests.py", "**/conftest.py"}
	case "csharp":
		return contract.Globs{"**/*Tests/**", "**/*.Test/**", "**/tests/**", "test/**"}
	case "rust":
		return contract.Globs{"**/tests/**", "**/benches/**", "**/examples/**/*.rs", "**/tests.rs", "**/*_tests.rs"}
	case "java":
		return contract.Globs{"**/src/*[tT]est*/**", "test/**", "**/javatests/**"}
	}
	return contract.Globs{"**/*.test.*", "**/*.spec.*", "**/__tests__/**", "**/tests/**", "test/**"}
}

func readCode(ctx context.Context, g *source.Graph) (*code, error) {
	c := &code{graph: g}
	others := thirdParty()
	var odd []string
	for _, f := range g.Files() {
		if f.Language == "" {
			continue
		}
		if glob := others.Best(f.Path); glob != "" {
			c.exclude(glob)
			continue
		}
		c.exclude(testGlobs(f.Language)...)
		c.files = append(c.files, f)
	}
	c.files = slices.DeleteFunc(c.files, func(f *source.File) bool {
		switch {
		case c.excluded.Match(f.Path):
			c.tests = append(c.tests, f)
		case slices.ContainsFunc(f.Problems, func(p source.Problem) bool {
			return !slices.Contains([]lang.ProblemKind{lang.BadManifest, lang.Unsupported, lang.Unresolved}, p.Kind)
		}):
			odd = append(odd, f.Path)
		default:
			return false
		}
		return true
	})
	if len(odd) > 0 {
		c.exclude(c.cover(odd)...)
		c.notes = append(c.notes, fmt.Sprintf("Left out as generated, minified, huge or unreadable: %s.", oracle.Some(odd, 5)))
	}
	c.outlines = make([][]source.Declaration, len(c.files))
	err := source.Each(ctx, len(c.files), func(i int) {
		if data, err := g.Read(c.files[i].Path); err == nil {
			c.outlines[i], _ = source.Outline(c.files[i].Path, data)
		}
	})
	return c, err
}

func (c *code) exclude(globs ...string) {
	for _, glob := range globs {
		if !slices.Contains(c.excluded, glob) {
			c.excluded = append(c.excluded, glob)
		}
	}
}

// cover returns a few globs that match the given files and none of the code.
func (c *code) cover(files []string) (globs contract.Globs) {
	for _, file := range files {
		if globs.Match(file) {
			continue
		}
		dir, name := path.Split(file)
		tail := name[max(0, strings.LastIndexAny(strings.TrimSuffix(name, path.Ext(name)), "._")):]
		best, most := literal(file), 1
		globsToTry := []string{"**/*" + literal(tail), literal(dir) + "**", literal(dir) + "*" + literal(tail)}
		for n := range name {
			if n >= 4 && n <= 10 {
				globsToTry = append(globsToTry, literal(dir+name[:n])+"*")
			}
		}
		for _, glob := range globsToTry {
			g := contract.Globs{glob}
			n := len(slices.DeleteFunc(slices.Clone(files), func(f string) bool { return !g.Match(f) }))
			if n > most && !slices.ContainsFunc(c.files, func(f *source.File) bool { return g.Match(f.Path) }) {
				best, most = glob, n
			}
		}
		globs = append(globs, best)
	}
	return globs
}

// literal returns a glob that matches a path, even if the path contains glob characters.
func literal(path string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(`*[]{}\!`, r) {
			return '?'
		}
		return r
	}, path)
}

// count returns how many of the files are in one of the languages.
func (c *code) count(languages ...string) (n int) {
	for _, f := range c.files {
		if slices.Contains(languages, f.Language) {
			n++
		}
	}
	return n
}

func (c *code) languages() []Language {
	files, bytes, total := map[string]int{}, map[string]int64{}, int64(0)
	others := thirdParty()
	for _, f := range c.graph.Files() {
		if name := cmp.Or(f.Language, contract.TextLanguage(f.Path)); name != "" && !others.Match(f.Path) {
			files[name]++
			bytes[name] += f.Size
			total += f.Size
		}
	}
	found := []Language{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		share := math.Round(1000*float64(bytes[name])/float64(max(total, 1))) / 10
		evidence := fmt.Sprintf("%s, %d kB", words.Count(files[name], "file"), (bytes[name]+999)/1000)
		found = append(found, Language{Finding{Name: name, Evidence: evidence, Confidence: confidence(files[name], files[name])}, files[name], share})
	}
	slices.SortStableFunc(found, func(a, b Language) int { return cmp.Compare(b.Percentage, a.Percentage) })
	return found
}

// unparsed returns the language of most of the code, if remit does not read that language's imports and names.
func (c *code) unparsed() string {
	found := c.languages()
	if len(found) == 0 || slices.ContainsFunc(c.graph.Files(), func(f *source.File) bool { return f.Language == found[0].Name }) {
		return ""
	}
	return found[0].Name
}
