package schemas

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"remit/internal/spec/config"
	"remit/internal/spec/contract"
	"remit/internal/spec/intent"
	"remit/internal/spec/plan"
)

var update = flag.Bool("update", false, "write the schema files")

func TestFilesAreFresh(t *testing.T) {
	files, err := Files()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if *update {
			if err := os.WriteFile(name, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(name); !bytes.Equal(got, want) {
			t.Errorf("%s is stale: run go generate ./schemas", name)
		}
	}
}

// validate checks YAML against a schema, with a validator that remit did not write.
func validate(t *testing.T, name string, text []byte) error {
	t.Helper()
	files, err := Files()
	if err != nil {
		t.Fatal(err)
	}
	doc, err := validator.UnmarshalJSON(bytes.NewReader(files[name+".schema.json"]))
	if err != nil {
		t.Fatal(err)
	}
	compiler := validator.NewCompiler()
	if err := compiler.AddResource(name, doc); err != nil {
		t.Fatal(err)
	}
	var value any
	if err := yaml.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(value)
	if err == nil {
		value, err = validator.UnmarshalJSON(bytes.NewReader(data))
	}
	if err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(name).Validate(value)
}

func TestSchemasAgreeWithTheReaders(t *testing.T) {
	readers := map[string]func([]byte) error{
		"config":  func(data []byte) error { _, err := config.Parse(data); return err },
		"plan":    func(data []byte) error { _, err := plan.Parse(data); return err },
		"intents": func(data []byte) error { _, err := intent.Parse(data); return err },
		"contract": func(data []byte) error {
			_, err := contract.Parse(contract.Sources{contract.Dir + "/a" + contract.Suffix: data})
			return err
		},
	}
	for _, c := range []struct {
		schema, text string
		valid        bool
	}{
		{"config", "{autonomy: supervised, verify: {test: make}, approvals: {expire: 1h30m}, secrets: '*.key'}", true},
		{"config", "autonomy: bold", false},
		{"config", "verify: {tests: make}", false},
		{"config", "approvals: {expire: soon}", false},
		{"intents", "active_intents: [{id: A, owner: me, owned_scope: [src], acceptance_criteria: [Reads well, {text: Tests, run: make}]}]", true},
		{"intents", "active_intents:", true},
		{"plan", "{stall: 5m, items: [{id: a, intent: I, goal: g, workspaces: api, cadence: 3d, land: review}]}", true},
		{"plan", "items: [{id: a, intent: I}]", false},
		{"plan", "items: [{id: a, intent: I, goal: g, cadence: often}]", false},
		{"plan", "items: [{id: a, intent: I, goal: g, after: b}]", false},
		{"intents", "active_intents: [A]", false},
		{"contract", "checks: [{id: a, type: imports, config: {forbid: x, ignore_type_only: true}}]", true},
		{"contract", "checks: [{id: a, type: cycles, config: {forbid: x}}]", false},
		{"contract", "checks: [{id: a, type: naming, config: {pattern: x, symbol_type: klass}}]", false},
		{"contract", "exemptions: [{check: a}]", false},
	} {
		bySchema, byReader := validate(t, c.schema, []byte(c.text)), readers[c.schema]([]byte(c.text))
		if (bySchema == nil) != c.valid || (byReader == nil) != c.valid {
			t.Errorf("%s\nthe schema says %v\nremit says %v", c.text, bySchema, byReader)
		}
	}
}

func TestPublicContractsAreValid(t *testing.T) {
	corpus := os.Getenv("REMIT_CORPUS")
	if corpus == "" {
		t.Skip("REMIT_CORPUS is not set")
	}
	sources, err := contract.Read(corpus)
	if err != nil || len(sources) == 0 {
		t.Fatal(len(sources), err)
	}
	for name, data := range sources {
		if err := validate(t, "contract", data); err != nil {
			t.Errorf("%s: %v", filepath.Base(name), err)
		}
	}
}
