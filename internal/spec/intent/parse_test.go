package intent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/fault"
)

// spellings each declare the intent A, open, with the scope src/**.
var spellings = map[string]string{
	"block":           "active_intents:\n  - id: A\n    status: PENDING # why\n    owned_scope:\n      - src/**\n",
	"flush list":      "# head\nintents:\n- id: A\n  scope: src/**\n\n# foot\nupdated: today\n",
	"top list":        "- intent_id: A\n  ownedScope: ['src/**']\n  status: 'not started'",
	"indented":        "   active_intents:\n     - id: \"A\"\n       status: \"todo\"\n       owned_scopes: [\"src/**\"]\n",
	"nested":          "ledger:\n  intents:\n    - id: A\n      status:\n      metadata:\n        scope:\n          files: [src/**]\n",
	"scope mapping":   "intents:\n  - id: A\n    scope:\n      paths:\n        - \"src/**\"\n",
	"prose beside":    "intents:\n  - id: A\n    scope: |\n      All of the source, which is:\n      - large\n    owned_scope: [src/**]\n",
	"by id":           "intents:\n  A:\n    name: é\n    owned_scope: [src/**]\n",
	"flow":            "active_intents:\n  - {name: é, id: A, owned_scope: [src/**]}\n",
	"json":            `{"active_intents": [{"id": "A", "owned_scope": ["src/**"]}]}`,
	"merged defaults": "defaults: &d\n  status: open\nintents:\n  - <<: *d\n    id: A\n    Owned-Scope: [src/**]\n",
	"windows":         "\uFEFFactive_intents:\r\n  - id: A\r\n    owned_scope:\r\n      - src/**\r\n",
	"page break":      "\f# head\n- {id: A, scope: src/**}\n",
	"utf-16":          "\xFF\xFE" + strings.Join(strings.Split("- id: A\n  scope: src/**\n", ""), "\x00") + "\x00",
}

func mustParse(t *testing.T, text string) *Set {
	t.Helper()
	set, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestSpellings(t *testing.T) {
	for name, text := range spellings {
		set := mustParse(t, text)
		if in := set.Find("A"); in == nil || in.Status != Pending || !slices.Equal(in.OwnedScope, []string{"src/**"}) || len(set.Warnings) > 0 {
			t.Errorf("%s: %+v, %q", name, in, set.Warnings)
		}
	}
}

func TestWhatIsNotEnforcedIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"- {id: A, scope: a, status: someday}":                          `unknown status "someday"`,
		"- {id: A, scope: a}\n- {id: A, scope: b}":                      ":2: A is also declared on line 1",
		"- {id: A, scope: a, constraints: {max_files: 3}}":              `"constraints.max_files" is not enforced`,
		"- {id: A, scope: a, permissions: {delete: false}}":             `"permissions" is not enforced`,
		"- {id: A, scope: a, metadata: {requires_review: true}}":        `"requires_review" is not enforced`,
		"- {id: A, scope: a, allowed_paths: [b]}":                       `"allowed_paths" is not enforced`,
		"- {id: A, scope: a, forbiddin: [b]}":                           `did you mean "forbidden"`,
		"- {id: A, scope: a, acceptance_criteria: [{text: x, cmd: y}]}": `"cmd" is not used`,
		"- {id: A, scope: ../b}":                                        "outside the repository",
		"- {id: A}":                                                     "may write nothing",
		"agents: {planner: A}":                                          "no intents are declared",
	} {
		if got := strings.Join(mustParse(t, text).Warnings, "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: want %q in %q", text, want, got)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"intents:\n  - name: no id\n":                               ":2: this intent has no id",
		"intents:\n  - id: A\n    scope:\n      - !src/keys/**\n":   `:4: a value that starts with ! needs quotes`,
		"intents:\n  - id: A\n    scope:\n      - *.html\n":         `:4: a value that starts with * needs quotes`,
		"intents:\n  - id: A\n\tscope: a\n":                         ":3: is indented with a tab",
		"intents:\n  - id: A\n    scope: a\n    scope: b\n":         `:4: the key "scope" is already set on line 3`,
		"intents:\n  - id: A\n    name: x\n  - id: B\n   name: y\n": ":5: did not find",
		"intents: yes\n":            ":1: intents must be a list",
		"version: 2\nintents: []\n": ":1: has format version 2",
		"- id: A\n---\n- id: B\n":   ":3: a second YAML document",
	} {
		if _, err := Parse([]byte(text)); !fault.Is(err, fault.Config) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}

func TestLimits(t *testing.T) {
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for _, step := range []string{"01", "12", "23", "34", "45", "56", "67", "78"} {
		aliases += "a" + step[1:] + ": &a" + step[1:] + " [" + strings.Repeat("*a"+step[:1]+", ", 9) + "]\n"
	}
	for name, text := range map[string]string{
		"size": strings.Repeat("#\n", 2<<20), "aliases": aliases, "a cycle": "a: &a [*a]",
		"depth": strings.Repeat("[", 100) + strings.Repeat("]", 100), "the parser's depth": strings.Repeat("[", 50_000),
	} {
		if _, err := Parse([]byte(text)); !fault.Is(err, fault.TooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCorpus(t *testing.T) {
	dir := os.Getenv("REMIT_CORPUS")
	if dir == "" {
		t.Skip("REMIT_CORPUS does not name the corpus of public files")
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	var expected map[string][]struct {
		ID, Status string
		Scopes     []string
	}
	if err := json.Unmarshal([]byte(read("intents/expected.json")), &expected); err != nil || len(expected) == 0 {
		t.Fatal("nothing is expected: ", err)
	}
	for name, want := range expected {
		text := read("intents/" + name)
		set := mustParse(t, text)
		if len(set.Intents) != len(want) {
			t.Fatalf("%s: %d intents, want %d", name, len(set.Intents), len(want))
		}
		for i, in := range set.Intents {
			status := want[i].Status == in.Declared || in.Declared == "" && want[i].Status == string(in.Status)
			if in.ID != want[i].ID || !status || !slices.Equal(in.OwnedScope, want[i].Scopes) {
				t.Errorf("%s: got %+v, want %+v", name, in, want[i])
			}
			checkEdits(t, name, text, in.ID)
		}
		checkEdits(t, name, text, "")
	}
	if _, err := Parse([]byte(read("malformed/intents-01.yaml"))); fault.From(err).Details["line"] != 3 {
		t.Errorf("the malformed file: %v", err)
	}
	names, _ := filepath.Glob(filepath.Join(dir, "intentignore", "*"))
	for _, name := range names {
		if _, err := ParseIgnore([]byte(read("intentignore/" + filepath.Base(name)))); err != nil {
			t.Error(err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range spellings {
		f.Add([]byte(text))
	}
	f.Add([]byte("id: A\nstanding: true\nowned_scope: ['**']\nbudget: {files: 3, lines: 30}\n"))
	f.Add([]byte("{}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ParseIgnore(data)
		const own = Dir + "/A.yaml"
		if set, err := ParseFiles(Files{own: data}); err != nil && fault.From(err).Code == fault.Internal {
			t.Fatal(err)
		} else if err == nil && len(set.Intents) > 0 {
			_, _ = SetStatus(own, data, set.Intents[0].ID, Completed)
			_, _ = Widen(own, data, set.Intents[0].ID, []string{"x"})
		}
		set, err := Parse(data)
		if err != nil {
			if fault.From(err).Code == fault.Internal {
				t.Fatal(err)
			}
			return
		}
		// An edit may be refused, but must not panic.
		_, _ = Add(data, sample)
		for _, in := range set.Intents {
			_, _ = SetStatus(File, data, in.ID, Completed)
			_, _ = Widen(File, data, in.ID, []string{"x"})
		}
	})
}
