package workspace

import (
	"encoding/hex"
	"encoding/json"
	"maps"
	"strings"
	"unicode/utf8"
)

// EncodePath returns a path in a form that JSON keeps whole. JSON replaces bytes that are
// not UTF-8, so such a path is given in hex after a NUL, which no path holds.
func EncodePath(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	return "\x00" + hex.EncodeToString([]byte(path))
}

// DecodePath undoes [EncodePath].
func DecodePath(text string) string {
	if digits, encoded := strings.CutPrefix(text, "\x00"); encoded {
		path, _ := hex.DecodeString(digits) // only EncodePath writes these
		return string(path)
	}
	return text
}

// ByPath is a map from paths that keeps its keys whole in JSON.
type ByPath[T any] map[string]T

// MarshalJSON encodes the keys with [EncodePath].
func (m ByPath[T]) MarshalJSON() ([]byte, error) { return json.Marshal(rekeyed(m, EncodePath)) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *ByPath[T]) UnmarshalJSON(data []byte) error {
	var encoded map[string]T
	err := json.Unmarshal(data, &encoded)
	*m = rekeyed(encoded, DecodePath)
	return err
}

// rekeyed returns a map with each key converted. That is nearly always the map itself.
func rekeyed[T any](m map[string]T, convert func(string) string) map[string]T {
	converted, shared := m, true
	for key, value := range m {
		if other := convert(key); other != key {
			if shared {
				converted, shared = maps.Clone(m), false
			}
			delete(converted, key)
			converted[other] = value
		}
	}
	return converted
}
