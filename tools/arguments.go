package tools

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

// decodeArguments fills an argument struct, or says which argument is wrong. An
// unknown one is an error: a misspelled expected_hash must not be dropped.
func decodeArguments(raw []byte, into any) error {
	if isNull(raw) {
		raw = []byte("{}")
	}
	if problem := decodeValue(raw, reflect.ValueOf(into).Elem(), "the arguments"); problem != "" {
		return fault.New(fault.Validation, "%s", problem).Then("Correct that, and call again. Nothing was done.")
	}
	return nil
}

// split takes an object or a list apart without copying, since one argument may be a whole file.
func split(raw []byte, into any) error {
	_, err := json.Parse(raw, into, json.DontCopyRawMessage)
	return err
}

func isNull(raw []byte) bool { return len(raw) == 0 || string(raw) == "null" }

func decodeValue(raw []byte, into reflect.Value, name string) (problem string) {
	kind := typeName(into.Type())
	wrongType := fmt.Sprintf("%s must be of type %s", name, kind)
	switch {
	case isNull(raw):
		return wrongType
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return decodeValue(raw, into.Elem(), name)
	case kind == "object":
		var members map[string]json.RawMessage
		if split(raw, &members) != nil {
			return wrongType
		}
		return decodeMembers(members, into, strings.TrimPrefix(name+".", "the arguments."))
	case kind == "array":
		var items []json.RawMessage
		if split(raw, &items) != nil {
			return wrongType
		}
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i := 0; i < len(items) && problem == ""; i++ {
			problem = decodeValue(items[i], into.Index(i), fmt.Sprintf("%s[%d]", name, i))
		}
		return problem
	case json.Unmarshal(raw, into.Addr().Interface()) != nil:
		return wrongType
	}
	return ""
}

func decodeMembers(members map[string]json.RawMessage, into reflect.Value, prefix string) (problem string) {
	args := argumentsOf(into.Type())
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.name
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		// Agents pass model and intent_id to every tool, so a tool that has no use
		// for them ignores them.
		universal := prefix == "" && (name == "model" || name == "intent_id")
		if !universal && !slices.Contains(names, name) {
			return fmt.Sprintf("there is no argument %.60q; did you mean %q?", prefix+name, prefix+yamlfile.Nearest(name, names))
		}
	}
	for _, arg := range args {
		raw := members[arg.name]
		field := into.FieldByIndex(arg.field.Index)
		if isNull(raw) {
			if arg.required {
				return prefix + arg.name + " is required"
			}
			continue
		}
		if problem = decodeValue(raw, field, prefix+arg.name); problem == "" {
			problem = arg.check(reflect.Indirect(field), prefix+arg.name)
		}
		if problem != "" {
			return problem
		}
	}
	return ""
}

func (a argument) check(value reflect.Value, name string) (problem string) {
	if values := a.values(); len(values) > 0 && value.String() != "" && !slices.Contains(values, value.String()) {
		return fmt.Sprintf("%s must be one of: %s", name, strings.Join(values, ", "))
	}
	least, most := a.bound("min"), a.bound("max")
	var size float64
	verb, unit := "be", ""
	switch {
	case least == nil && most == nil:
		return ""
	case value.Kind() == reflect.String:
		size = float64(utf8.RuneCountInString(strings.TrimSpace(value.String())))
		verb, unit = "have", " characters"
	case value.Kind() == reflect.Slice:
		size = float64(value.Len())
		verb, unit = "have", " items"
	case value.CanInt():
		size = float64(value.Int())
	default:
		size = value.Float()
	}
	switch {
	case least != nil && size == 0 && unit != "":
		return name + " must not be empty"
	case least != nil && size < float64(*least):
		return fmt.Sprintf("%s must %s at least %d%s", name, verb, *least, unit)
	case most != nil && size > float64(*most):
		return fmt.Sprintf("%s must %s at most %d%s", name, verb, *most, unit)
	}
	return ""
}
