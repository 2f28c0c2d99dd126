package setup

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/spec/yamlfile"
)

// HasSetting reports whether the config has a top-level key, whatever its value.
func (s *Service) HasSetting(key string) (bool, error) {
	_, member, err := s.readConfig(key)
	return member.Key != nil, err
}

// AddSetting adds a top-level key, under a comment, to a config that lacks it. The rest of the file stays as it is.
func (s *Service) AddSetting(key, value, comment string) error {
	old, _, err := s.readConfig(key)
	if err != nil {
		return err
	}
	addition := fmt.Sprintf("\n# %s\n%s: %s\n", comment, key, value)
	return s.insert(old, len(old), addition, func(*config.Config) bool { return true })
}

// AddChecks adds checks to the config's verify, which must have none of their kinds yet.
func (s *Service) AddChecks(checks []config.NamedCheck) error {
	old, verify, err := s.readConfig("verify")
	if err != nil {
		return err
	}
	areAdded := func(c *config.Config) bool {
		return !slices.ContainsFunc(checks, func(want config.NamedCheck) bool {
			return !slices.ContainsFunc(c.Verify.All(), func(got config.NamedCheck) bool { return reflect.DeepEqual(got, want) })
		})
	}
	if verify.Key == nil {
		return s.insert(old, len(old), "\n# What must pass before an intent is done.\nverify:\n"+renderChecks(checks, "  "), areAdded)
	}
	indent := "  "
	if verify.Value.Kind == yaml.MappingNode && len(verify.Value.Content) > 0 {
		indent = strings.Repeat(" ", verify.Value.Content[0].Column-1)
	}
	lines := bytes.SplitAfter(old, []byte("\n"))
	afterKey := len(slices.Concat(lines[:min(verify.Key.Line, len(lines))]...))
	return s.insert(old, afterKey, renderChecks(checks, indent), areAdded)
}

// renderChecks returns the members of verify. The checks of one kind must be next to each other.
func renderChecks(checks []config.NamedCheck, indent string) string {
	var text strings.Builder
	for i, c := range checks {
		isFirst := i == 0 || checks[i-1].Kind != c.Kind
		isLast := i == len(checks)-1 || checks[i+1].Kind != c.Kind
		if isFirst && isLast && len(c.Paths) == 0 {
			fmt.Fprintf(&text, "%s%s: %q\n", indent, c.Kind, c.Run)
			continue
		}
		if isFirst {
			fmt.Fprintf(&text, "%s%s:\n", indent, c.Kind)
		}
		fmt.Fprintf(&text, "%s  - run: %q\n", indent, c.Run)
		if len(c.Paths) > 0 {
			fmt.Fprintf(&text, "%s    paths: [\"%s\"]\n", indent, strings.Join(c.Paths, `", "`))
		}
	}
	return text.String()
}

// readConfig returns the config's text, and its top-level member with a key, if there is one.
func (s *Service) readConfig(key string) (text []byte, member yamlfile.Pair, err error) {
	if text, err = yamlfile.Read(s.store.Path(config.File), config.File); err != nil {
		return nil, member, err
	}
	top, err := yamlfile.Parse(config.File, text)
	for _, pair := range yamlfile.Pairs(top) {
		if pair.Key.Value == key {
			member = pair
		}
	}
	return text, member, err
}

// insert saves the config with whole lines added at an offset, provided that it then parses to what isRight expects.
func (s *Service) insert(old []byte, at int, lines string, isRight func(*config.Config) bool) error {
	addition := lines
	if at > 0 && old[at-1] != '\n' {
		addition = "\n" + addition
	}
	if bytes.Contains(old, []byte("\r\n")) {
		addition = strings.ReplaceAll(addition, "\n", "\r\n")
	}
	text := slices.Concat(old[:at], []byte(addition), old[at:])
	if c, err := config.Parse(text); err != nil || !isRight(c) {
		return fault.InFile(config.File, 0, "a setting cannot be added to it as it is laid out").Then("Add this by hand:\n%s", lines)
	}
	return s.Save(config.File, text, new([]string))
}
