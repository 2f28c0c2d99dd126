package yamlfile

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"gopkg.in/yaml.v3"

	"remit/internal/fault"
)

// Decode fills the struct that into points to from a node of the named file.
// Fields that the node leaves out or empty keep their values.
//
// It is strict: an unknown key is an error that suggests the nearest, and a
// field tagged enum:"a,b" takes only those values, in any letter case. A single
// value is read as a list of one, and text in place of a struct sets the field that is
// tagged shorthand:"true".
func Decode(name string, node *yaml.Node, into any) error {
	return decoder{name}.value(node, reflect.ValueOf(into).Elem(), "the file", "")
}

type decoder struct{ file string }

func (d decoder) value(node *yaml.Node, into reflect.Value, key, enum string) error {
	node = Follow(node)
	if IsNull(node) {
		return nil
	}
	_, custom := into.Addr().Interface().(yaml.Unmarshaler)
	short, hasShorthand := Shorthand(into.Type())
	switch kind := into.Kind(); {
	case custom || into.Type() == reflect.TypeFor[yaml.Node]():
		return d.leaf(node, into, key)
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.value(node, into.Elem(), key, enum)
	case hasShorthand && node.Kind != yaml.MappingNode:
		return d.value(node, into.FieldByIndex(short.Index), key, "")
	case (kind == reflect.Struct || kind == reflect.Map) && node.Kind != yaml.MappingNode:
		if into.Type() == reflect.TypeFor[time.Time]() {
			return d.leaf(node, into, key)
		}
		return fault.InFile(d.file, node.Line, "%s must hold key: value pairs", key)
	case kind == reflect.Struct:
		return d.fields(node, into)
	case kind == reflect.Map:
		return d.entries(node, into)
	case kind == reflect.Slice:
		return d.items(node, into, key, enum)
	case enum != "":
		values := strings.Split(enum, ",")
		i := slices.IndexFunc(values, func(v string) bool { return strings.EqualFold(v, strings.TrimSpace(node.Value)) })
		if i < 0 {
			return fault.InFile(d.file, node.Line, "%s is %q, but must be one of: %s", key, node.Value, strings.Join(values, ", "))
		}
		into.SetString(values[i])
		return nil
	}
	return d.leaf(node, into, key)
}

// Shorthand returns the field of a struct that may be written in place of the whole.
func Shorthand(t reflect.Type) (reflect.StructField, bool) {
	if t.Kind() == reflect.Struct {
		for i := range t.NumField() {
			if field := t.Field(i); field.Tag.Get("shorthand") != "" {
				return field, true
			}
		}
	}
	return reflect.StructField{}, false
}

func (d decoder) leaf(node *yaml.Node, into reflect.Value, key string) error {
	_, parseErr := strconv.ParseFloat(node.Value, 64)
	wantsNumber := into.CanInt() || into.CanFloat()
	if wantsNumber && parseErr == nil {
		node = &yaml.Node{Kind: yaml.ScalarNode, Value: node.Value, Line: node.Line} // accept a number in quotes
	}
	err := node.Decode(into.Addr().Interface())
	if err == nil {
		return nil
	}
	_, mistyped := errors.AsType[*yaml.TypeError](err)
	want := ""
	switch {
	case !mistyped: // The type's own UnmarshalYAML failed, and its error says why.
		return fault.InFile(d.file, node.Line, "%s: %v", key, err)
	case into.Type() == reflect.TypeFor[time.Duration]():
		want = "a duration such as 90s or 24h"
	case into.Kind() == reflect.Bool:
		want = "true or false"
	case into.Kind() == reflect.String:
		want = "text"
	case into.CanInt() || into.CanUint() || into.CanFloat():
		want = "a number"
	default:
		return fault.InFile(d.file, node.Line, "%s: %v", key, err)
	}
	return fault.InFile(d.file, node.Line, "%s must be %s", key, want)
}

func (d decoder) fields(node *yaml.Node, into reflect.Value) error {
	known := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			known[name] = field
		}
	}
	for _, pair := range Pairs(node) {
		key := pair.Key.Value
		field, ok := known[key]
		if !ok {
			return fault.InFile(d.file, pair.Key.Line, "unknown key %q; did you mean %q?", key, Nearest(key, slices.Sorted(maps.Keys(known))))
		}
		if err := d.value(pair.Value, into.FieldByIndex(field.Index), key, field.Tag.Get("enum")); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) entries(node *yaml.Node, into reflect.Value) error {
	into.Set(reflect.MakeMap(into.Type()))
	for _, pair := range Pairs(node) {
		entry := reflect.New(into.Type().Elem()).Elem()
		if err := d.value(pair.Value, entry, pair.Key.Value, ""); err != nil {
			return err
		}
		into.SetMapIndex(reflect.ValueOf(pair.Key.Value).Convert(into.Type().Key()), entry)
	}
	return nil
}

func (d decoder) items(node *yaml.Node, into reflect.Value, key, enum string) error {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.value(item, into.Index(i), "each entry of "+key, enum); err != nil {
			return err
		}
	}
	return nil
}

// Nearest returns the choice with the smallest edit distance from a word.
func Nearest(word string, choices []string) string {
	if len(choices) == 0 {
		return ""
	}
	word = strings.ToLower(word[:min(len(word), 100)])
	return slices.MinFunc(choices, func(a, b string) int {
		return levenshtein.ComputeDistance(word, strings.ToLower(a)) - levenshtein.ComputeDistance(word, strings.ToLower(b))
	})
}
