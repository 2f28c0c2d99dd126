package changedcode

import (
	"bytes"
	"slices"
	"strings"
)

// side is the changed files as they were, or as they are.
type side struct {
	statements []*statement
	text       []byte
	names      map[string]bool
}

func (s *side) add(src []byte, statements []*statement) {
	if s.names == nil {
		s.names = map[string]bool{}
	}
	s.text, s.statements = append(s.text, src...), append(s.statements, statements...)
	for _, statement := range statements {
		for _, name := range statement.names {
			s.names[name] = true
		}
	}
}

// blanked returns a statement's key without the names that may have been renamed: those that the other side lacks, and
// that occur at least twice, as a declaration and a use do.
func (s *side) blanked(statement *statement, other *side) string {
	tokens := slices.Clone(statement.tokens)
	for i, token := range tokens {
		if slices.Contains(statement.names, token) && !other.names[token] && bytes.Count(s.text, []byte(token)) > 1 {
			tokens[i] = ""
		}
	}
	return strings.Join(tokens, " ")
}

// renamed returns the statements after a change that differ from an earlier one only by a renamed variable or function.
func renamed(before, after *side) map[*statement]bool {
	earlier, found := map[string]bool{}, map[*statement]bool{}
	for _, s := range before.statements {
		if key := before.blanked(s, after); key+"\n" != s.key {
			earlier[key] = true
		}
	}
	for _, s := range after.statements {
		found[s] = earlier[after.blanked(s, before)]
	}
	return found
}
