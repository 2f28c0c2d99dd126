package contract

import (
	"slices"

	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

// node is a value in a contract file. A check may be put together from
// several files, so each value remembers its own. Node is nil if it is absent.
type node struct {
	file string
	*yaml.Node
}

func parseYAML(name string, data []byte) (node, error) {
	root, err := yamlfile.Parse(name, data)
	n := node{name, root}
	switch {
	case err != nil:
		return n, err
	case root == nil:
		return n, fault.InFile(name, 1, "it is empty")
	case root.Kind != yaml.MappingNode:
		return n, n.errorf("it must hold key: value pairs")
	}
	return n, nil
}

func (n node) get(key string) node {
	for _, pair := range yamlfile.Pairs(n.Node) {
		if pair.Key.Value == key && !yamlfile.IsNull(pair.Value) {
			return node{n.file, pair.Value}
		}
	}
	return node{file: n.file}
}

// near returns the node whose line an error about a key should name: the key's
// value, or else the mapping.
func (n node) near(key string) node {
	if value := n.get(key); value.Node != nil {
		return value
	}
	return n
}

func (n node) text() string {
	if n.Node == nil {
		return ""
	}
	return n.Value
}

// items returns the entries of a list, or the value as a list of one.
func (n node) items() []node {
	if n.Node == nil {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []node{n}
	}
	items := make([]node, len(n.Content))
	for i, item := range n.Content {
		items[i] = node{n.file, yamlfile.Follow(item)}
	}
	return items
}

// only returns a mapping without the members that are not named.
func (n node) only(keys ...string) node {
	if n.Node == nil || n.Kind != yaml.MappingNode {
		return n
	}
	kept := &yaml.Node{Kind: yaml.MappingNode, Line: n.Line}
	for _, pair := range yamlfile.Pairs(n.Node) {
		if slices.Contains(keys, pair.Key.Value) {
			kept.Content = append(kept.Content, pair.Key, pair.Value)
		}
	}
	return node{n.file, kept}
}

func (n node) decode(into any) error { return yamlfile.Decode(n.file, n.Node, into) }

func (n node) errorf(format string, args ...any) error {
	line := 1
	if n.Node != nil {
		line = n.Line
	}
	return fault.InFile(n.file, line, format, args...)
}
