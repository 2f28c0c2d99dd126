// Package schemas derives the JSON Schemas of the files that people edit from
// the types that read them, so that an editor completes what remit accepts.
//
// The .json files beside this one are its output. A repository gets copies of
// its own, which need no public address.
package schemas

//go:generate go test . -run TestFilesAreFresh -update

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"gopkg.in/yaml.v3"

	"remit/internal/spec/config"
	"remit/internal/spec/contract"
	"remit/internal/spec/yamlfile"
)

// Dir is where a repository keeps its copies.
const Dir = ".orchestration/schemas"

type schema = jsonschema.Schema

// Files returns each schema by the name of its file.
func Files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for name, s := range map[string]*schema{"config": of(reflect.TypeFor[config.Config](), ""), "contract": contractSchema(), "intents": intentsSchema(), "plan": planSchema()} {
		s.Schema, s.Title = "http://json-schema.org/draft-07/schema#", "remit "+name
		data, err := json.MarshalIndent(s, "", "  ")
		if err != nil {
			return nil, err
		}
		files[name+".schema.json"] = append(data, '\n')
	}
	return files, nil
}

// of describes a type as package yamlfile reads it, by the same tags.
func of(t reflect.Type, enum string) *schema {
	switch t {
	case reflect.TypeFor[time.Duration]():
		return &schema{Type: "string", Pattern: `^(0|([0-9.]+(ns|us|ms|s|m|h))+)$`}
	case reflect.TypeFor[contract.Pattern]():
		return &schema{Type: "string"}
	case reflect.TypeFor[yaml.Node]():
		return &schema{Type: "object"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return of(t.Elem(), enum)
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Float32, reflect.Float64:
		return &schema{Type: "number"}
	case reflect.String:
		s := &schema{Type: "string"}
		for value := range strings.FieldsFuncSeq(enum, func(r rune) bool { return r == ',' }) {
			s.Enum = append(s.Enum, value)
		}
		return s
	case reflect.Slice:
		s := &schema{Type: "array", Items: of(t.Elem(), enum)}
		if t.Elem().Kind() == reflect.String { // one value is read as a list of one
			s.Type, s.Types = "", []string{"array", "string"}
		}
		if _, ok := yamlfile.Shorthand(t.Elem()); ok {
			return &schema{AnyOf: []*schema{s, of(t.Elem(), enum)}}
		}
		return s
	case reflect.Map:
		return &schema{Type: "object", AdditionalProperties: of(t.Elem(), "")}
	case reflect.Struct:
		s := object(t)
		if _, ok := yamlfile.Shorthand(t); ok {
			s.Type, s.Types = "", []string{"object", "string"}
		}
		return s
	}
	return &schema{Type: "integer"}
}

func object(t reflect.Type) *schema {
	s := &schema{Type: "object", Properties: map[string]*schema{}, AdditionalProperties: &schema{Not: &schema{}}}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			s.Properties[name] = of(field.Type, field.Tag.Get("enum"))
			s.Properties[name].Description = field.Tag.Get("doc")
			s.PropertyOrder = append(s.PropertyOrder, name)
		}
	}
	return s
}

// contractSchema gives each check the config of its type.
func contractSchema() *schema {
	s := of(reflect.TypeFor[contract.File](), "")
	check := s.Properties["checks"].Items
	check.Required = []string{"id"}
	s.Properties["exemptions"].Items.Required = []string{"check", "reason"}
	for _, open := range []*schema{s, check} { // Both accept the keys that generators add.
		open.PatternProperties = map[string]*schema{"^(generation|x-)": {}}
	}
	types := contract.Types()
	for _, name := range slices.Sorted(maps.Keys(types)) {
		check.Properties["type"].Enum = append(check.Properties["type"].Enum, name)
		check.AllOf = append(check.AllOf, &schema{
			If:   &schema{Required: []string{"type"}, Properties: map[string]*schema{"type": {Enum: []any{name}}}},
			Then: &schema{Properties: map[string]*schema{"config": of(reflect.TypeOf(types[name]), "")}},
		})
	}
	check.Properties["type"].Enum = append(check.Properties["type"].Enum, "custom")
	return s
}
