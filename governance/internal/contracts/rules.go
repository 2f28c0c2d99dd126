package contracts

import (
	"context"
	"path"
	"slices"
	"strings"

	"remit/internal/oracle"
	"remit/internal/spec/contract"
	"remit/internal/spec/intent"
)

// RulesFor returns the rules that apply to the files in a scope, including files that
// do not exist yet. Each is one line, and the most severe come first.
func (s *Service) RulesFor(ctx context.Context, scope intent.Scope) ([]string, error) {
	rules, err := s.Oracle().Rules()
	if err != nil || rules.Empty() {
		return nil, err
	}
	return s.RulesOf(ctx, rules, scope)
}

// RulesOf is like [Service.RulesFor], for the given rules.
func (s *Service) RulesOf(ctx context.Context, rules *oracle.Rules, scope intent.Scope) ([]string, error) {
	files, err := s.store.Names(ctx)
	if err != nil {
		return nil, err
	}
	// To cover files that do not exist yet, add a made-up file with each extension to
	// each folder that the scope or a check names.
	extensions := map[string]bool{}
	globs := slices.Clone(scope)
	for _, file := range files {
		extensions[path.Ext(file)] = true
	}
	for _, c := range rules.Set.Checks {
		globs = append(globs, c.Paths()...)
	}
	for _, glob := range globs {
		stem := strings.Trim(path.Clean(contract.Stem(glob)), "/")
		extensions[path.Ext(glob)] = true
		namesOneFile := path.Ext(stem) != "" && glob == contract.Stem(glob)
		if namesOneFile {
			files = append(files, stem)
			continue
		}
		for extension := range extensions {
			files = append(files, path.Join(stem, "new"+extension))
		}
	}
	var lines []string
	for _, c := range rules.Applying(slices.DeleteFunc(files, func(file string) bool { return !scope.Owns(file) })) {
		lines = append(lines, c.Brief())
	}
	return lines, nil
}
