package contract

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

// Version is the schema_version that remit writes. It reads any 1.x.
const Version = "1.0"

// File is a contract file as it is written.
type File struct {
	SchemaVersion string      `yaml:"schema_version" doc:"The version of this format."`
	Contract      Header      `yaml:"contract"`
	Checks        []Entry     `yaml:"checks"`
	Exemptions    []Exemption `yaml:"exemptions,omitempty" doc:"Contract violations that are exempt, each for a reason."`
}

// Header says what a contract is, and where it applies.
type Header struct {
	Name        string   `yaml:"name" doc:"The default is the file's name."`
	Type        string   `yaml:"type,omitempty" doc:"A label, such as architecture, naming or patterns."`
	Description string   `yaml:"description,omitempty"`
	Version     string   `yaml:"version,omitempty"`
	Enabled     *bool    `yaml:"enabled,omitempty" doc:"If false, it counts only where another contract extends it."`
	Extends     []string `yaml:"extends,omitempty" doc:"Contracts to inherit checks from, by name or relative path."`
	AppliesTo   Selector `yaml:"applies_to,omitempty" doc:"The files that all its checks are limited to."`
	Tags        []string `yaml:"tags,omitempty"`
}

// Entry is a check as it is written. One that overrides an inherited check
// needs only the id and what differs.
type Entry struct {
	ID          string    `yaml:"id"`
	Name        string    `yaml:"name,omitempty"`
	Description string    `yaml:"description,omitempty" doc:"Why the rule exists. Agents are shown it."`
	Type        string    `yaml:"type,omitempty"`
	Severity    Severity  `yaml:"severity,omitempty" enum:"error,warning,info" doc:"Only error, the default, fails."`
	Enabled     *bool     `yaml:"enabled,omitempty"`
	AppliesTo   Selector  `yaml:"applies_to,omitempty" doc:"The files to check."`
	Config      yaml.Node `yaml:"config,omitempty"`
	Fix         string    `yaml:"fix_hint,omitempty" doc:"What to do about a contract violation."`
	HelpURL     string    `yaml:"documentation_url,omitempty"`
	Tags        []string  `yaml:"tags,omitempty"`
}

// document is a contract file that has been read.
type document struct {
	Header
	root      node
	entries   []node         // its own checks
	checks    []lineage      // its own and the inherited ones
	positions map[string]int // in checks, by id
	missing   []string       // the built-in contracts that it extends and remit lacks
}

func (d *document) inForce() bool {
	dir := path.Dir(d.root.file)
	return (d.Enabled == nil || *d.Enabled) && (dir == Dir || dir == legacyDir)
}

func stem(file string) string {
	name := path.Base(file)
	return strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".contract")
}

// readDocument reads one file, and adds its warnings and exemptions to set.
func readDocument(name string, data []byte, set *Set) (*document, error) {
	root, err := parseYAML(name, data)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(root.get("schema_version")); err != nil {
		return nil, err
	}
	d := &document{root: root}
	if _, err := knownKeysOnly[File](root, set); err != nil {
		return nil, err
	}
	header, err := knownKeysOnly[Header](root.get("contract"), set)
	if err != nil {
		return nil, err
	}
	if err := header.decode(&d.Header); err != nil {
		return nil, err
	}
	d.Name = cmp.Or(d.Name, stem(name))
	lines := map[string]int{} // of each check, by its id
	for _, item := range root.get("checks").items() {
		entry, err := knownKeysOnly[Entry](item, set)
		if err != nil {
			return nil, err
		}
		id := entry.get("id").text()
		if strings.TrimSpace(id) == "" {
			return nil, item.errorf("each check needs an id")
		}
		if line, declared := lines[id]; declared {
			return nil, item.errorf("the check %s is already declared on line %d", id, line)
		}
		lines[id] = entry.Line
		d.entries = append(d.entries, entry)
	}
	for _, item := range root.get("exemptions").items() {
		var e Exemption
		if err := item.decode(&e); err != nil {
			return nil, err
		}
		if err := e.prepare(item); err != nil {
			return nil, err
		}
		if d.Enabled == nil || *d.Enabled {
			set.Exemptions = append(set.Exemptions, e)
		}
	}
	if len(d.entries)+len(d.Extends) == 0 && root.get("exemptions").Node == nil {
		set.Warnings = append(set.Warnings, name+" declares no checks.")
	}
	return d, nil
}

func checkVersion(version node) error {
	text, _, _ := strings.Cut(cmp.Or(version.text(), Version), ".")
	major, err := strconv.Atoi(strings.TrimSpace(text))
	switch {
	case err != nil:
		return version.errorf("schema_version is %q; write %q", version.text(), Version)
	case major > 1:
		return fault.InFile(version.file, version.Line, "has schema_version %s, and this remit reads up to 1.x", version.text()).Then("Upgrade remit.")
	}
	return nil
}

// knownKeysOnly returns a mapping without the keys that T lacks. Other tools add keys
// of their own, so those get a warning; but a likely typo is an error.
func knownKeysOnly[T any](n node, set *Set) (node, error) {
	var keys []string
	for field := range reflect.TypeFor[T]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		keys = append(keys, key)
	}
	for _, pair := range yamlfile.Pairs(n.Node) {
		key := pair.Key.Value
		if slices.Contains(keys, key) || key == "$schema" || strings.HasPrefix(key, "generation") || strings.HasPrefix(key, "x-") {
			continue
		}
		if meant := likelyTypo(key, keys); meant != "" {
			return n, fault.InFile(n.file, pair.Key.Line, "unknown key %q; did you mean %q?", key, meant)
		}
		set.Warnings = append(set.Warnings, fmt.Sprintf("%s:%d: remit does not enforce the key %q.", n.file, pair.Key.Line, key))
	}
	return n.only(keys...), nil
}

func likelyTypo(word string, choices []string) string {
	word = strings.ToLower(word[:min(len(word), 40)])
	nearest := yamlfile.Nearest(word, choices)
	letters := func(s string) []byte { return slices.Sorted(slices.Values([]byte(s))) }
	if levenshtein.ComputeDistance(word, nearest) <= min(2, len(nearest)/3) || slices.Equal(letters(word), letters(nearest)) {
		return nearest
	}
	return ""
}

// build puts a check together from its lineage. It returns nil for one that
// is disabled.
func build(c lineage, d *document) (*Check, error) {
	var e Entry
	var configs []node
	for _, entry := range c.entries {
		inherited := e.Type
		if err := entry.decode(&e); err != nil {
			return nil, err
		}
		if e.Type != inherited {
			configs = nil
		}
		if config := entry.get("config"); config.Node != nil {
			configs = append(configs, config)
		}
	}
	if e.Enabled != nil && !*e.Enabled {
		return nil, nil
	}
	last := c.entries[len(c.entries)-1]
	check := &Check{
		ID: c.id, Contract: d.Name, Type: strings.ToLower(strings.TrimSpace(e.Type)), Name: e.Name, Description: e.Description,
		Severity: cmp.Or(e.Severity, Error), Fix: strings.TrimSpace(e.Fix), HelpURL: e.HelpURL, File: last.file, Line: last.Line,
	}
	for _, parent := range c.through {
		check.Selectors = append(check.Selectors, parent.AppliesTo)
	}
	check.Selectors = append(check.Selectors, e.AppliesTo)

	var err error
	switch {
	case check.Type != "":
		check.Rules, err = rules(check.Type, configs)
	case len(d.missing) > 0:
		err = unsupportedError("it overrides a check of " + d.missing[0] + ", which is not in this repository")
	default:
		err = errors.New("it has no type, and overrides no inherited check")
	}
	if reason, ok := errors.AsType[unsupportedError](err); ok {
		check.Rules, check.Unsupported = nil, string(reason)
		return check, nil
	}
	if _, located := errors.AsType[*fault.Error](err); err == nil || located {
		return check, err
	}
	if e, ok := errors.AsType[*keyError](err); ok {
		last = last.near("config").near(e.key)
	}
	return nil, last.errorf("check %s: %v", c.id, err)
}

func rules(kind string, configs []node) (rules []Rule, err error) {
	switch rule := Types()[kind]; {
	case kind == "custom":
		if rules, err = customRules(configs); err != nil {
			return nil, err
		}
	case rule == nil:
		reason := fmt.Sprintf("remit has no check of type %q", kind)
		if meant := likelyTypo(kind, slices.Sorted(maps.Keys(Types()))); meant != "" {
			reason += fmt.Sprintf("; did you mean %q?", meant)
		}
		return nil, unsupportedError(reason)
	default:
		for _, config := range configs {
			if err := config.decode(rule); err != nil {
				return nil, err
			}
		}
		rules = []Rule{rule}
	}
	for _, rule := range rules {
		if err := rule.prepare(); err != nil {
			return nil, err
		}
	}
	return rules, nil
}
