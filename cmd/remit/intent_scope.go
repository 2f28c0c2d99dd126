package main

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/spec/intent"
	"remit/internal/text/term"
)

// makeGlobsRelative rewrites the globs that were given as absolute paths in the repository,
// which a scope would otherwise read as starting at its root.
func makeGlobsRelative(r *governance.Repo, globs []string) {
	// If a repository at /app has a folder named app, /app/** may mean that
	// folder, so the globs are left alone.
	if _, ambiguous := r.Kind(strings.TrimPrefix(filepath.ToSlash(r.Root), "/")); ambiguous {
		return
	}
	for i, glob := range globs {
		rest, excludes := strings.CutPrefix(glob, "!")
		if rest, inside := strings.CutPrefix(filepath.ToSlash(rest), filepath.ToSlash(r.Root)+"/"); inside && rest != "" {
			globs[i] = rest
			if excludes {
				globs[i] = "!" + rest
			}
		}
	}
}

// noteUnmatchedGlobs prints a note for each glob that matches no writable file.
// That is normal for new code, but may be a typo that would show only as a refusal.
func (a *app) noteUnmatchedGlobs(ctx context.Context, r *governance.Repo, globs []string) {
	files, err := r.Files(ctx)
	p, policyErr := r.Policy()
	if err != nil || policyErr != nil {
		return // the intent is added, and this is only advice
	}
	writable := slices.DeleteFunc(files, p.Protected)
	owns := func(globs ...string) bool { return slices.ContainsFunc(writable, intent.Scope(globs).Owns) }
	cwd, _ := os.Getwd()
	here, _ := r.Resolve(cwd)
	for _, glob := range globs {
		if strings.HasPrefix(glob, "!") || owns(glob) {
			continue
		}
		note := "matches no file yet."
		switch {
		case p.Protected(path.Clean(glob)):
			note = "is protected: no intent may change it."
		case here != "" && owns(path.Join(here, glob)):
			note += " Globs start at the repository's root: did you mean " + path.Join(here, glob) + "?"
		case owns(strings.FieldsFunc(glob, func(c rune) bool { return c == ',' || c == ' ' })...):
			note += " Give each glob its own --scope."
		case owns("**/" + glob):
			note += " Did you mean **/" + glob + "?"
		}
		a.out.Printf("%s %s", a.out.Paint(term.Yellow, "note:"), term.Safe(glob+" "+note))
	}
}
