package oracle

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/spec/contract"
	"remit/internal/text/words"
)

// needsParser reports whether a step would check a file, if remit could read its language.
func (s *step) needsParser(file string) bool {
	if s.anyFile || !s.check.Applies(file, "") {
		return false
	}
	layers, ok := s.rule.(*contract.Layers)
	return !ok || slices.ContainsFunc(layers.Layers, func(l contract.Layer) bool { return l.Paths.Match(file) })
}

// unreadLanguage names the language of a program whose imports and names remit does not read, or returns "". Shell, SQL
// and build scripts lie beside the code of every language, and no rule on that code is meant for them.
func unreadLanguage(f *source.File) string {
	name := contract.TextLanguage(f.Path)
	if f.Language != "" || name == "shell" || name == "sql" || strings.HasSuffix(f.Path, ".gradle.kts") {
		return ""
	}
	return name
}

// warnOfUnread counts, by language, the source files that checks apply to and could not read.
func (r *run) warnOfUnread(res *Result) {
	counts, checks := map[string]int{}, map[string]bool{}
	example := ""
	for _, f := range r.files {
		language := unreadLanguage(f)
		if language == "" || !r.isTarget(f.Path) {
			continue
		}
		missed := false
		for _, s := range r.rules.steps {
			if s.needsParser(f.Path) {
				checks[s.check.ID], missed = true, true
			}
		}
		if missed {
			counts[language]++
			if res.unread++; example == "" {
				example = f.Path
			}
		}
	}
	if res.unread == 0 {
		return
	}
	var parts []string
	for _, language := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, words.Count(counts[language], language+" file"))
	}
	// First, so that it survives when the result is shortened.
	res.Warnings = slices.Insert(res.Warnings, 0, fmt.Sprintf(
		"Not checked by %s: %s, such as %s. remit reads these only as text. If that is as intended, add them to exclude_paths.",
		Some(slices.Sorted(maps.Keys(checks)), 5), strings.Join(parts, ", "), example))
}

// warnOfUnresolved names the imports that should lead into the workspace, and could not be followed.
func (r *run) warnOfUnresolved(res *Result) {
	var first source.Problem
	n := 0
	for _, f := range r.files {
		i := slices.IndexFunc(f.Problems, func(p source.Problem) bool { return p.Kind == lang.Unresolved })
		if i < 0 || !r.checksImportsOf(f) {
			continue
		}
		if n++; n == 1 {
			first = f.Problems[i]
		}
	}
	if n > 0 {
		res.warn("In %s an import could not be followed, and so was not checked. %s:%d: %s.", words.Count(n, "file"), first.File, first.Line, first.Message)
	}
}

// warnOfAutoImports says so if rules on imports apply to the components of a Nuxt project, which seldom write theirs.
func (r *run) warnOfAutoImports(res *Result) {
	for _, config := range r.files {
		dir, name := path.Split(config.Path)
		if !strings.HasPrefix(name, "nuxt.config.") {
			continue
		}
		if slices.ContainsFunc(r.files, func(f *source.File) bool {
			return f.Language == "vue" && strings.HasPrefix(f.Path, dir) && r.checksImportsOf(f)
		}) {
			res.warn("Nuxt (%s) imports components and composables by itself. Only the imports that are written out were checked.", config.Path)
			return
		}
	}
}

func (r *run) checksImportsOf(f *source.File) bool {
	return r.isTarget(f.Path) && slices.ContainsFunc(r.rules.state(f.Path).steps, func(s *step) bool { return s.edges != nil })
}
