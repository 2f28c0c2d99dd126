package change

import (
	"cmp"
	"slices"

	"remit/governance/internal/gate"
	"remit/internal/oracle"
	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/trace"
)

// classify returns a change's mutation class. The class that the agent declared is
// used only for files that remit cannot parse.
func classify(files []gate.File, declared string) string {
	class := trace.Refactor
	moved := gate.Origins(files)
	for _, f := range files {
		before := f.Before
		if f.From != "" {
			before = moved[f.From]
		}
		if _, isOrigin := moved[f.Path]; isOrigin && f.After == nil {
			continue
		}
		oldOutline, readBefore := source.Outline(f.Path, before.Bytes())
		newOutline, readAfter := source.Outline(f.Path, f.After.Bytes())
		switch {
		case !readBefore || !readAfter || before.IsLink() || f.After.IsLink():
			class = cmp.Or(declared, trace.Evolution)
		case before == nil || f.After == nil || !source.SameOutline(oldOutline, newOutline):
			return trace.Evolution
		}
	}
	return class
}

// symbolsOf returns the names that a file declares.
func (s *Store) symbolsOf(path string) (names []string) {
	if source.Language(path) == "" {
		return nil
	}
	content, _ := s.Read(path) // a file that cannot be read is listed without symbols
	outline, _ := source.Outline(path, content.Bytes())
	seen := map[string]bool{}
	for _, d := range outline {
		minor := slices.Contains([]lang.Kind{lang.Field, lang.Property, lang.Constructor, lang.Export}, d.Kind)
		if name := d.FullName(); !minor && oracle.Chosen(d.Name) && !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}
