package yamlfile

import (
	"strconv"

	"gopkg.in/yaml.v3"

	"remit/internal/fault"
)

// Pair is one member of a mapping.
type Pair struct{ Key, Value *yaml.Node }

// Follow returns the node that an alias refers to, or the node itself.
func Follow(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether a value is absent or left empty.
func IsNull(node *yaml.Node) bool {
	node = Follow(node)
	return node == nil || node.Kind == yaml.ScalarNode && node.Tag == "!!null"
}

// Pairs returns a mapping's members in order, with aliases followed and the
// members that << merges in last. Anything but a mapping has none.
func Pairs(node *yaml.Node) []Pair {
	node = Follow(node)
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	var pairs, merged []Pair
	set := map[string]bool{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], Follow(node.Content[i+1])
		switch {
		case key.Tag != "!!merge":
			pairs = append(pairs, Pair{key, value})
			set[key.Value] = true
		case value.Kind == yaml.SequenceNode:
			for _, each := range value.Content {
				merged = append(merged, Pairs(each)...)
			}
		default:
			merged = append(merged, Pairs(value)...)
		}
	}
	for _, pair := range merged {
		if !set[pair.Key.Value] {
			pairs = append(pairs, pair)
			set[pair.Key.Value] = true
		}
	}
	return pairs
}

// CheckVersion refuses a file whose top-level version is a whole number above
// the newest that this remit reads.
func CheckVersion(name string, top *yaml.Node, newest int) error {
	for _, pair := range Pairs(top) {
		if pair.Key.Value != "version" {
			continue
		}
		if version, err := strconv.Atoi(pair.Value.Value); err == nil && version > newest {
			return fault.InFile(name, pair.Key.Line, "has format version %d, and this remit reads up to %d", version, newest).
				Then("Upgrade remit.")
		}
	}
	return nil
}
