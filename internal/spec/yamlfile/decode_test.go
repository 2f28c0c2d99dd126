package yamlfile

import (
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"gopkg.in/yaml.v3"
)

type settings struct {
	Name    string            `yaml:"name"`
	Count   int               `yaml:"count"`
	Enabled *bool             `yaml:"enabled"`
	Wait    time.Duration     `yaml:"wait"`
	Day     time.Time         `yaml:"day"`
	Modes   []string          `yaml:"modes" enum:"fast,safe"`
	Limits  map[string]limits `yaml:"limits"`
	Address address           `yaml:"address"`
	Hidden  string            `yaml:"-"`
}

type limits struct {
	Max int `yaml:"max"`
}

// address decodes and checks itself.
type address string

func (a *address) UnmarshalYAML(node *yaml.Node) error {
	*a = address(node.Value)
	_, err := netip.ParseAddr(node.Value)
	return err
}

func decodeOverDefaults(text string) (settings, error) {
	s := settings{Name: "default"}
	top, err := Parse("f.yaml", []byte(text))
	if err == nil {
		err = Decode("f.yaml", top, &s)
	}
	return s, err
}

func TestDecode(t *testing.T) {
	for text, want := range map[string]settings{
		"":                          {Name: "default"},
		"name:\ncount: \"3\"":       {Name: "default", Count: 3},
		"name: 7\nenabled: false":   {Name: "7", Enabled: new(false)},
		"wait: 90s\nmodes: ' SAFE'": {Name: "default", Wait: 90 * time.Second, Modes: []string{"safe"}},
		"modes: [Fast, safe]":       {Name: "default", Modes: []string{"fast", "safe"}},
		"day: 2026-01-02":           {Name: "default", Day: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)},
		"address: 127.0.0.1":        {Name: "default", Address: "127.0.0.1"},
		"limits: {a: &x {max: 1}, b: *x, c: {<<: *x}}": {Name: "default", Limits: map[string]limits{"a": {1}, "b": {1}, "c": {1}}},
	} {
		if got, err := decodeOverDefaults(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestDecodeSaysWhatAValueMustBe(t *testing.T) {
	for text, cause := range map[string]string{
		"just words":                "the file must hold key: value pairs",
		"count: 1\nenabeld: true":   `unknown key "enabeld"; did you mean "enabled"?`,
		"hidden: x":                 `unknown key "hidden"`,
		"count: many":               "count must be a number",
		"enabled: perhaps":          "enabled must be true or false",
		"name: [a]":                 "name must be text",
		"wait: 90":                  "wait must be a duration such as 90s",
		"day: [1]":                  "day: ",
		"modes:\n- fast\n- slow":    `each entry of modes is "slow", but must be one of: fast, safe`,
		"limits: 3":                 "limits must hold key: value pairs",
		"limits:\n  a:\n    mux: 1": `did you mean "max"?`,
		"address: nowhere":          `address: ParseAddr("nowhere")`,
	} {
		_, err := decodeOverDefaults(text)
		wantError(t, err, strings.Count(text, "\n")+1, cause)
	}
}
