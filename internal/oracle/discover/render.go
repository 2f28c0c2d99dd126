package discover

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"remit/internal/spec/contract"
)

// A proposed contract starts with a digest of the rest of it, from which a later run can tell whether a person has
// edited the file.
const (
	sealPrefix = "# Proposed by `remit discover`, which leaves it alone once you edit it. "
	modeline   = "# yaml-language-server: $schema=../schemas/contract.schema.json\n"
)

func seal(body []byte) []byte {
	return append(fmt.Appendf(nil, "%s%.6x\n", sealPrefix, sha256.Sum256(body)), body...)
}

// untouched reports whether a file is still as it was proposed, ignoring line ends, which git may have converted.
func untouched(data []byte) bool {
	data = unixLines(data)
	_, body, _ := bytes.Cut(data, []byte("\n"))
	return bytes.Equal(data, seal(body))
}

func unixLines(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

func render(code *code, candidates []*candidate) (contract.Sources, error) {
	sources := contract.Sources{}
	for _, name := range []string{architecture, naming, patterns} {
		file := contract.File{SchemaVersion: contract.Version, Contract: contract.Header{Name: name, Type: name}}
		file.Contract.AppliesTo.ExcludePaths = code.excluded
		notes := map[string]string{}
		for _, c := range candidates {
			if c.contract != name {
				continue
			}
			entry := c.entry
			if err := entry.Config.Encode(c.rule); err != nil {
				return nil, err
			}
			file.Checks = append(file.Checks, entry)
			notes[entry.ID] = fmt.Sprintf("Evidence: %s. Confidence %.2f.", c.finding.Evidence, c.finding.Confidence)
			if len(c.exempt) > 0 {
				e := contract.Exemption{Checks: []string{entry.ID}, Reason: "These files predate the rule."}
				for _, path := range c.exempt {
					e.Paths = append(e.Paths, literal(path))
				}
				file.Exemptions = append(file.Exemptions, e)
			}
		}
		if len(file.Checks) == 0 {
			continue
		}
		body, err := toYAML(file, notes)
		if err != nil {
			return nil, err
		}
		sources[contract.Dir+"/"+name+contract.Suffix] = seal(append([]byte(modeline), body...))
	}
	return sources, nil
}

// toYAML encodes a value as a person would lay it out, with a note above each
// mapping whose id has one.
func toYAML[T contract.File | Profile](value T, notes map[string]string) ([]byte, error) {
	var root yaml.Node
	if err := root.Encode(value); err != nil {
		return nil, err
	}
	layOut(&root, notes)
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	if err := enc.Encode(&root); err != nil {
		return nil, err
	}
	return bytes.ReplaceAll(out.Bytes(), []byte("\n  # Evidence"), []byte("\n\n  # Evidence")), nil
}

func layOut(n *yaml.Node, notes map[string]string) {
	const flowWidth = 80
	width := 0
	for _, child := range n.Content {
		layOut(child, notes)
		width += len(child.Value) + 4
		if child.Kind != yaml.ScalarNode {
			width += flowWidth
		}
	}
	switch {
	case n.Kind == yaml.SequenceNode && width < flowWidth:
		n.Style = yaml.FlowStyle
	case n.Kind == yaml.SequenceNode:
		n.Style = 0
	case n.Kind == yaml.MappingNode && len(n.Content) > 1 && n.Content[0].Value == "id":
		n.HeadComment = strings.Join(strings.Fields(notes[n.Content[1].Value]), " ")
	}
}

// slug turns a path or a name into part of an id.
func slug(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
}

func uniqueIDs(candidates []*candidate) {
	seen := map[string]int{}
	for _, c := range candidates {
		seen[c.entry.ID]++
		if seen[c.entry.ID] > 1 {
			c.entry.ID += fmt.Sprintf(".%d", seen[c.entry.ID])
		}
	}
}
