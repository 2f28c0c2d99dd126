package change

import (
	"bytes"
	"encoding/json"

	"remit/governance/internal/gate"
	"remit/internal/text/mask"
	"remit/internal/text/plainjson"
)

// scrub encodes a payload with every string in it masked.
func (s *Store) scrub(payload gate.Payload) (json.RawMessage, error) {
	if len(payload) == 0 {
		return nil, nil
	}
	encoded, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	return plainjson.Marshal(s.masked(tree))
}

func (s *Store) masked(value any) any {
	switch value := value.(type) {
	case string:
		return mask.Paths(mask.Secrets(value), s.Root)
	case []any:
		for i, item := range value {
			value[i] = s.masked(item)
		}
	case map[string]any:
		for key, member := range value {
			// A receipt's scope and change decide which files it covers, so masking must not alter them.
			// The record of a change keeps its scope unmasked too.
			if key != "scope" && key != "own_change" {
				value[key] = s.masked(member)
			}
		}
	}
	return value
}
