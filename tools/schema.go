package tools

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// argument is one field of an argument struct. Its tags are:
//
//	json      its name; it is required unless omitempty
//	doc       its description
//	enum      its values, separated by commas
//	min, max  the bounds of a number, a text's characters or a list's items
type argument struct {
	name     string
	required bool
	field    reflect.StructField
}

// knownArguments holds the result of argumentsOf by type, since every call needs it.
var knownArguments sync.Map

func argumentsOf(t reflect.Type) []argument {
	if known, ok := knownArguments.Load(t); ok {
		return known.([]argument)
	}
	var own, shared []argument
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		arg := argument{name: name, required: options == "", field: field}
		switch {
		case name == "":
		case len(field.Index) > 1:
			shared = append(shared, arg)
		default:
			own = append(own, arg)
		}
	}
	own = append(own, shared...)
	knownArguments.Store(t, own)
	return own
}

func (a argument) bound(tag string) *int {
	n, err := strconv.Atoi(a.field.Tag.Get(tag))
	if err != nil {
		return nil
	}
	return &n
}

func (a argument) values() []string {
	return strings.FieldsFunc(a.field.Tag.Get("enum"), func(r rune) bool { return r == ',' })
}

// schemaOf derives a schema with plain types only. The SDK's own derivation
// gives a list the type ["null", "array"], which several clients reject.
func schemaOf(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer {
		return schemaOf(t.Elem())
	}
	s := &jsonschema.Schema{Type: typeName(t)}
	switch s.Type {
	case "array":
		s.Items = schemaOf(t.Elem())
	case "object":
		s.Properties = map[string]*jsonschema.Schema{}
		for _, arg := range argumentsOf(t) {
			s.Properties[arg.name] = arg.schema()
			s.PropertyOrder = append(s.PropertyOrder, arg.name)
			if arg.required {
				s.Required = append(s.Required, arg.name)
			}
		}
	}
	return s
}

func (a argument) schema() *jsonschema.Schema {
	s := schemaOf(a.field.Type)
	s.Description = a.field.Tag.Get("doc")
	for _, value := range a.values() {
		s.Enum = append(s.Enum, value)
	}
	// A bound is listed only where an agent might run into it.
	switch limit := a.bound("max"); {
	case limit == nil || a.name == "model":
	case s.Type == "string":
		s.MaxLength = limit
	case s.Type == "array":
		s.MaxItems = limit
	default:
		s.Maximum = new(float64(*limit))
		if least := a.bound("min"); least != nil {
			s.Minimum = new(float64(*least))
		}
	}
	return s
}

// typeName returns a type's name in JSON Schema. One that decodes itself is text.
func typeName(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return typeName(t.Elem())
	case kind == reflect.String || decodesItself(t):
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Slice:
		return "array"
	case kind == reflect.Struct:
		return "object"
	case kind == reflect.Float64:
		return "number"
	}
	return "integer"
}

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}
