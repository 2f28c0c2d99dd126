package changedcode

import (
	"slices"
	"strings"
)

// side is the changed files as they were, or as they are.
type side struct {
	statements []*statement
	declared   []string
	names      map[string]bool
}

func (s *side) add(file parsed) {
	if s.names == nil {
		s.names = map[string]bool{}
	}
	s.declared, s.statements = append(s.declared, file.declared...), append(s.statements, file.statements...)
	for _, statement := range file.statements {
		for _, name := range statement.names {
			s.names[name] = true
		}
	}
}

// renamable returns the names that may have been renamed: those that this side declares, and the other lacks.
func (s *side) renamable(other *side) map[string]bool {
	names := map[string]bool{}
	for _, name := range s.declared {
		names[name] = !other.names[name]
	}
	return names
}

// without returns a statement's tokens with some of its names left blank.
func (s *statement) without(names map[string]bool) string {
	tokens := slices.Clone(s.tokens)
	for i, token := range tokens {
		if names[token] && slices.Contains(s.names, token) {
			tokens[i] = ""
		}
	}
	return strings.Join(tokens, " ")
}

// renamed returns the statements after a change that differ from an earlier one only by a renamed variable or function.
func renamed(before, after *side) map[*statement]bool {
	earlier, found := map[string]bool{}, map[*statement]bool{}
	oldNames, newNames := before.renamable(after), after.renamable(before)
	for _, s := range before.statements {
		if key := s.without(oldNames); key+"\n" != s.key {
			earlier[key] = true
		}
	}
	for _, s := range after.statements {
		found[s] = earlier[s.without(newNames)]
	}
	return found
}
