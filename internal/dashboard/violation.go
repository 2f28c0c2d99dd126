package dashboard

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/text/words"
)

// breachRow is one file of a standing violation.
type breachRow struct {
	governance.Breach
	Group string `json:"group"` // is shared by the files that one command changed under one intent
	Rule  string `json:"rule"`
	Stamp string `json:"stamp"` // changes when the file or its violation does
}

func breachRows(r *governance.Repo) ([]breachRow, error) {
	standing, err := r.Breaches()
	var rows []breachRow
	for _, b := range standing {
		rows = append(rows, breachRow{b, "vio_" + digest(b.Intent, b.Command), ruleOf(b), digest(b, fileStamp(r.Path(b.Path)))})
	}
	return rows, err
}

// ruleOf says which rule a change broke.
func ruleOf(b governance.Breach) string {
	switch {
	case b.Halts:
		return "Protected: only a person may change this."
	case b.Code == fault.ScopeViolation:
		return "Outside the scope of " + b.Intent + "."
	case b.Code == fault.IntentRequired:
		return "Changed under no open intent."
	case b.Code == fault.ApprovalRequired:
		return "It needed your approval, because " + b.Reason + "."
	}
	return cmp.Or(b.Reason, string(b.Code))
}

// violation is what one command changed against the rules. Diff has a part for each of Files, in the same order.
type violation struct {
	Files []breachRow `json:"files"`
	Diff  string      `json:"diff"`
	Seen  string      `json:"seen"`
}

// violationWith returns the violation that has an id, or that holds the file at that path.
func violationWith(r *governance.Repo, id string) (v violation, err error) {
	rows, err := breachRows(r)
	i := slices.IndexFunc(rows, func(b breachRow) bool { return b.Group == id || b.Path == id })
	if i < 0 {
		return v, cmp.Or(err, error(fault.New(fault.NotFound, "that violation no longer stands").Then("Nothing was done.")))
	}
	group := rows[i].Group
	v.Files = slices.DeleteFunc(rows, func(b breachRow) bool { return b.Group != group })
	v.Seen = digest(v.Files)
	return v, err
}

func violationDiff(req *http.Request, r *governance.Repo) (violation, error) {
	const most = 8 << 20
	v, err := violationWith(r, req.URL.Query().Get("id"))
	var diff strings.Builder
	for _, b := range v.Files {
		text := "(not shown, since the files before it fill the page; `remit resolve --diff PATH` shows it)\n"
		if diff.Len() < most {
			text = r.BreachDiff(b.Breach)
		}
		if !strings.HasPrefix(text, "--- ") { // it says why there is no diff
			text = "--- a/" + words.Visible(b.Path) + "\n+++ b/" + words.Visible(b.Path) + "\n" + words.Visible(strings.TrimSpace(text)) + "\n"
		}
		diff.WriteString(text)
	}
	v.Diff = diff.String()
	return v, err
}

// onViolation accepts or restores the files of a violation, or the one that the action names.
func (a action) onViolation(ctx context.Context, r *governance.Repo) error {
	v, err := violationWith(r, a.ID)
	if err = cmp.Or(err, a.unchanged(v.Seen, "the violation")); err != nil {
		return err
	}
	var paths []string
	for _, b := range v.Files {
		if a.ID == b.Group || a.ID == b.Path {
			paths = append(paths, b.Path)
		}
	}
	if a.Do == "resolve" {
		_, err = r.ResolveBreaches(ctx, paths, a.Text)
		return err
	} else if a.Do != "restore" {
		return a.unknown()
	}
	done, err := r.RestoreBreaches(ctx, paths, a.Text)
	if err != nil || len(done.Left) == 0 {
		return err
	}
	left := slices.Sorted(maps.Keys(done.Left))
	return fault.New(fault.Validation, "%s restored, and not %s: %s", words.Count(len(done.Violations), "file"), words.List(left), done.Left[left[0]]).
		Then("Put back the rest by hand, or accept the change.")
}
