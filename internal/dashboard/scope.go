package dashboard

import (
	"net/http"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
)

// owned is the files that some globs would give an intent.
type owned struct {
	Files     []string `json:"files"` // the first of them
	Total     int      `json:"total"`
	Unmatched []string `json:"unmatched"` // the globs that no file matches yet
}

func scopePreview(req *http.Request, r *governance.Repo) (o owned, err error) {
	const shown = 500
	scope := intent.Scope(words.Distinct(strings.Split(req.URL.Query().Get("globs"), "\n")))
	for _, glob := range scope {
		if problem := intent.CheckGlob(glob); problem != "" {
			return o, fault.New(fault.Validation, "%q %s", glob, problem).Then("Give paths or globs from the repository root, such as `src/auth/**`.")
		}
	}
	p, err := r.Policy()
	if err != nil {
		return o, err
	}
	files, err := r.Files(req.Context())
	for _, glob := range scope {
		if !slices.ContainsFunc(files, intent.Scope{strings.TrimPrefix(glob, "!")}.Owns) {
			o.Unmatched = append(o.Unmatched, glob)
		}
	}
	files = slices.DeleteFunc(files, func(path string) bool { return !scope.Owns(path) || p.Protected(path) })
	o.Files, o.Total = files[:min(len(files), shown)], len(files)
	return o, err
}
