package contract

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"remit/internal/fault"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // the flag exists, and the command line can still override it
}

// parse reads contracts given as name, text, name, text.
func parse(pairs ...string) (*Set, error) {
	sources := Sources{}
	for pair := range slices.Chunk(pairs, 2) {
		sources[Dir+"/"+pair[0]+Suffix] = []byte(pair[1])
	}
	return Parse(sources)
}

func mustParse(t *testing.T, pairs ...string) *Set {
	t.Helper()
	set, err := parse(pairs...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestBrokenContractNamesFileLineAndCause(t *testing.T) {
	const check = "checks:\n  - id: x\n"
	for _, c := range []struct {
		text  string
		line  int
		cause string
	}{
		{"", 1, "empty"},
		{"- a\n", 1, "key: value"},
		{"schema_version: '2.0'\n", 1, "reads up to 1.x"},
		{"contract: {}\ncheck: []\n", 2, `did you mean "checks"`},
		{"contract:\n  extends: nowhere\n", 2, "no contract has that name"},
		{"contract:\n  extends: ../../src/rules.yaml\n", 2, "not a file in"},
		{"contract:\n  extends: ./a.contract.yaml\n", 2, "cycle"},
		{"checks:\n  - type: cycles\n", 2, "needs an id"},
		{check + "    type: cycles\n  - id: x\n", 4, "already declared on line 2"},
		{check, 2, "no type"},
		{check + "    type: cycles\n    severty: info\n", 4, `did you mean "severity"`},
		{check + "    type: cycles\n    severity: fatal\n", 4, "error, warning, info"},
		{check + "    type: cycles\n    applies_to:\n      paths: ['src/[a']\n", 5, "not a valid glob"},
		{check + "    type: imports\n", 2, "needs forbid or allow"},
		{check + "    type: imports\n    config:\n      forbids: [a]\n", 5, `did you mean "forbid"`},
		{check + "    type: regex\n    config:\n      pattern: '(a'\n", 5, "missing closing"},
		{check + "    type: layers\n    config:\n      layers: [{name: a, paths: a}, {name: a, paths: b}]\n", 5, "two layers"},
		{check + "    type: ast_check\n    config:\n      metric: nesting_depth\n      threshold: -1\n", 6, "threshold"},
		{check + "    type: command\n    config:\n      command: make\n      working_dir: ..\n", 6, "inside the repository"},
		{"exemptions:\n  - check: x\n", 2, "reason"},
		{"exemptions:\n  - check: x\n    reason: old\n    expires: 01/02/2030\n", 4, "YYYY-MM-DD"},
	} {
		_, err := parse("a", c.text)
		place := fmt.Sprintf("%s/a%s:%d: ", Dir, Suffix, c.line)
		if !fault.Is(err, fault.Config) || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q\ngave %v\nwant %s...%s", c.text, err, place, c.cause)
		}
	}
}

const base = `
checks:
  - {id: size, type: ast_check, config: {metric: file_length, threshold: 10}}
  - {id: print, type: regex, config: {pattern: print}}
`

// inForce lists the checks that apply to a file, each with its contract,
// severity and rule.
func inForce(set *Set, file, language string) (found []string) {
	for _, c := range set.Checks {
		if c.Applies(file, language) {
			found = append(found, fmt.Sprintf("%s/%s %s %s", c.Contract, c.ID, c.Severity, c.Statement()))
		}
	}
	return found
}

func TestExtendsOverridesOnlyWhereTheChildApplies(t *testing.T) {
	child := `
contract: {extends: base, applies_to: {languages: python}}
checks:
  - {id: size, severity: warning, config: {threshold: 20}}
  - {id: print, enabled: false}
`
	set := mustParse(t, "base", base, "py", child)
	if got, want := inForce(set, "a.py", "python"), []string{"py/size warning Keep file length at 20 or under."}; !slices.Equal(got, want) {
		t.Errorf("for Python: %q", got)
	}
	want := []string{"base/size error Keep file length at 10 or under.", "base/print error Nothing may match `print`."}
	if got := inForce(set, "a.go", "go"); !slices.Equal(got, want) {
		t.Errorf("for Go: %q", got)
	}
}

func TestAParentNotInForceCountsThroughItsChild(t *testing.T) {
	child := "contract: {extends: base, applies_to: {paths: src}}"
	for _, set := range []*Set{
		mustParse(t, "base", "contract: {enabled: false}"+base, "mine", child),
		mustParse(t, "builtin/base", base, "mine", child),
	} {
		if inside, outside := inForce(set, "src/a.go", "go"), inForce(set, "a.go", "go"); len(inside) != 2 || outside != nil {
			t.Errorf("inside: %q, outside: %q", inside, outside)
		}
	}
}

func TestWhatCannotRunSaysWhy(t *testing.T) {
	set := mustParse(t, "a", `
contract: {extends: _base}
quality_gates: {}
checks:
  - {id: inherited, severity: info}
  - {id: typo, type: improts}
  - {id: python, type: custom, config: {module: mine, function: f}}
  - {id: references, type: lsp_query, config: {query: references}}
`)
	for i, want := range []string{"copy its file", "overrides a check of _base", `did you mean "imports"`, "mine.f", "language server"} {
		if c := set.Checks[i]; !strings.Contains(c.Unsupported, want) || c.Rules != nil {
			t.Errorf("%s: %q, want %q", c.ID, c.Unsupported, want)
		}
	}
	if len(set.Warnings) != 1 || !strings.Contains(set.Warnings[0], `:3: remit does not enforce the key "quality_gates"`) {
		t.Errorf("warnings: %q", set.Warnings)
	}
}

func TestGlobs(t *testing.T) {
	set := mustParse(t, "a", `checks: [{id: x, type: cycles, applies_to: {paths: ['./src/', 'lib\core\**', '*.html', 'app/[id]', '!src/gen']}}]`)
	for path, want := range map[string]bool{
		"src/a/b.go": true, "srcs/a.go": false, "src/gen/a.go": false, "lib/core": true, "lib/core/a.ts": true,
		"index.html": true, "docs/index.html": false, "app/[id]/page.tsx": true,
	} {
		if got := set.Checks[0].Applies(path, ""); got != want {
			t.Errorf("%s: %v", path, got)
		}
	}
}

func TestExemptionInAgentForgesForm(t *testing.T) {
	const text = `
schema_version: "1.0"
id: legacy
contract_id: a
check_ids: [print]
reason: Old code
approved_by: someone
expires: 2030-01-31
scope: {type: file_pattern, patterns: [old/**], lines: {start: 5, end: 9}}
status: `
	for status, want := range map[string]int{"active": 1, "under_review": 0} {
		set, err := Parse(Sources{Dir + "/a" + Suffix: []byte(base), ExemptionDir + "/legacy.yaml": []byte(text + status)})
		if err != nil || len(set.Exemptions) != want {
			t.Fatalf("%s: %v, %v", status, set, err)
		}
		for _, e := range set.Exemptions {
			lastDay := time.Date(2030, 1, 31, 23, 0, 0, 0, time.UTC)
			if e.Names(set.Checks[0]) || !e.Names(set.Checks[1]) || !e.Covers("old/a.py", 5, "") || e.Covers("old/a.py", 10, "") ||
				e.Covers("new/a.py", 5, "") || e.Expired(lastDay) || !e.Expired(lastDay.Add(time.Hour)) {
				t.Errorf("misread: %+v", e)
			}
		}
	}
}

func TestLookAroundRunsUnderATimeLimit(t *testing.T) {
	p, err := Compile(`ignore(?!\[)`)
	if err != nil {
		t.Fatal(err)
	}
	if found, _ := p.Find("é ignore[x] ignore", -1); len(found) != 1 || found[0][0] != 13 {
		t.Errorf("found %v", found)
	}
	if p, err = Compile(`^(?=a)(a|aa)+\1$`); err != nil {
		t.Fatal(err)
	}
	p.backtrack.MatchTimeout = time.Millisecond
	if _, err := p.Match(strings.Repeat("a", 200) + "b"); !errors.Is(err, ErrPatternTooSlow) {
		t.Errorf("got %v", err)
	}
}

func TestHintsNeverHideAMatch(t *testing.T) {
	part := rapid.SampledFrom([]string{"s", "K", "sk", "(?i:sk)", "(s|Kk)", "(sk|)", "k?", "(sK)*", "s+", "[sk]", ".", "é", `\b`, "|"})
	rapid.Check(t, func(t *rapid.T) {
		expr := strings.Join(rapid.SliceOfN(part, 1, 4).Draw(t, "parts"), "")
		text := rapid.StringOfN(rapid.RuneFrom([]rune("sSkK\u017f\u212aé ")), 0, 6, -1).Draw(t, "text")
		p, err := Compile(expr)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := p.Match(text); got != regexp.MustCompile(expr).MatchString(text) {
			t.Fatalf("%q on %q: %v", expr, text, got)
		}
	})
}

func TestPublicContractsLoad(t *testing.T) {
	corpus := os.Getenv("REMIT_CORPUS")
	if corpus == "" {
		t.Skip("REMIT_CORPUS is not set")
	}
	set, err := Load(corpus)
	if err != nil || len(set.Files) != 6 || len(set.Warnings) > 0 {
		t.Fatalf("%+v, %v", set, err)
	}
	// The checks that are off by default must run when a person turns them on.
	sources, _ := Read(corpus)
	for name, data := range sources {
		sources[name] = []byte(strings.ReplaceAll(string(data), "enabled: false", "enabled: true"))
	}
	if set, err = Parse(sources); err != nil {
		t.Fatal(err)
	}
	for _, c := range set.Checks {
		if len(c.Rules) == 0 {
			t.Errorf("%s cannot run: %s", c.ID, c.Unsupported)
		}
	}
}

func TestAContractMayNotBeALink(t *testing.T) {
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, Dir), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("../../rules.yaml", filepath.Join(root, Dir, "a"+Suffix)); err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}
	if _, err := Load(root); !fault.Is(err, fault.Config) {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(base, "contract: {extends: a}\nchecks: [{id: size, config: 3}]")
	f.Add("checks: [{id: x, type: custom, config: {module: builtin_checks, function: check_layer_imports}}]", "exemptions: [~, 1]")
	f.Add("checks: [~, 1, [a]]", "contract: 7")
	f.Fuzz(func(t *testing.T, a, b string) {
		set, err := parse("a", a, "b", b)
		if err != nil {
			if !fault.Is(err, fault.Config) && !fault.Is(err, fault.TooLarge) {
				t.Fatalf("an error without its file: %v", err)
			}
			return
		}
		for _, c := range set.Checks {
			if c.Statement() == "" && c.Unsupported == "" {
				t.Fatalf("%s has no rule and no reason", c.ID)
			}
		}
	})
}
