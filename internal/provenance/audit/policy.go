package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/git"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/spec/lesson"
	"remit/internal/text/mask"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
	"remit/trace"
)

// checkPolicy reads the intents at both ends of the range, and adds a notice for each
// change to the intents, the contracts or the configuration.
func (a *auditor) checkPolicy(ctx context.Context, changed []git.Difference) error {
	old, err := a.intentFiles(ctx, a.base)
	if err != nil {
		return err
	}
	now, err := a.intentFiles(ctx, a.head)
	if err != nil {
		return err
	}
	if a.after, err = intent.ParseFiles(now); err != nil {
		return err
	}
	a.before, err = intent.ParseFiles(old)
	if err != nil { // A range that fixes a broken file must be able to pass.
		a.before = &intent.Set{}
	}
	a.noIntentsBefore = len(old) == 0 || err != nil
	a.compareIntents()
	for _, d := range changed {
		kind := cmp.Or(a.policyKind(d.Path), a.policyKind(d.From))
		if kind == "" {
			continue
		}
		old, now, err := a.contents(d)
		if err != nil {
			return err
		}
		switch {
		case !d.Before.Exists() && d.Path == config.File:
			a.notice(kind, "was added", d.Path, changedLines(nil, now)...)
		case !d.Before.Exists():
			a.notice(kind, "was added", d.Path)
		case !d.After.Exists():
			a.notice(kind, "was removed", d.Path)
		case d.From != d.Path:
			a.notice(kind, "was moved", d.From, append([]string{"to " + d.Path}, changedLines(old, now)...)...)
		default:
			a.notice(kind, "was changed", d.Path, changedLines(old, now)...)
		}
	}
	return nil
}

// policyKind says which part of the policy a path is, if any.
func (a *auditor) policyKind(path string) string {
	switch {
	case intent.IsFile(path) || path == lesson.File || path == workspace.Orchestration+"/codebase_profile.yaml" || !a.options.Protected(path):
		return ""
	case strings.HasPrefix(path, trace.SharedDir+"/") || strings.HasPrefix(path, workspace.Orchestration+"/schemas/"):
		return ""
	case strings.Contains("/"+path, "/contracts/") || strings.HasSuffix(path, "/baseline.json"):
		return "contract"
	}
	return "config"
}

// changedLines returns the start of a diff, without comments or secrets.
func changedLines(old, now []byte) (lines []string) {
	const shown = 8
	if textdiff.Binary(old) || textdiff.Binary(now) {
		return nil
	}
	before, after := textdiff.Lines(old), textdiff.Lines(now)
	add := func(sign string, changed []string) {
		for _, line := range changed {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				lines = append(lines, sign+line)
			}
		}
	}
	for _, h := range textdiff.Compare(before, after) {
		add("- ", before[h.Old:h.OldEnd])
		add("+ ", after[h.New:h.NewEnd])
	}
	if more := len(lines) - shown; more > 0 {
		lines = append(lines[:shown], fmt.Sprintf("and %d more", more))
	}
	for i, line := range lines {
		lines[i] = mask.Secrets(line)
	}
	return lines
}

func (a *auditor) compareIntents() {
	for _, in := range a.after.Intents {
		was := a.before.Find(in.ID)
		if was == nil {
			a.notice("scope", "was added, with its scope", in.ID, in.Scope()...)
			continue
		}
		if details := listChanges(was.Scope(), in.Scope()); details != nil {
			a.notice("scope", "had its scope changed", in.ID, details...)
		}
		if details := listChanges(requirements(was), requirements(in)); details != nil {
			a.notice("criteria", "had its terms changed", in.ID, details...)
		}
		if was.Closed() != "" && in.Closed() == "" {
			a.notice("intent", "was opened for work", in.ID, "was "+string(was.Status))
		}
	}
	for _, was := range a.before.Intents {
		if a.after.Find(was.ID) == nil {
			a.notice("intent", "was removed", was.ID)
		}
	}
}

// requirements lists what an intent must satisfy.
func requirements(in *intent.Intent) []string {
	all := slices.Clone(in.Constraints)
	for _, c := range in.Criteria {
		all = append(all, mask.Secrets(cmp.Or(c.Run, c.Text)))
	}
	for _, id := range in.DependsOn {
		all = append(all, "depends_on: "+id)
	}
	if in.Workflow != "" {
		all = append(all, "workflow: "+in.Workflow)
	}
	return all
}

func listChanges(before, after []string) (details []string) {
	for _, each := range before {
		if !slices.Contains(after, each) {
			details = append(details, "- "+each)
		}
	}
	for _, each := range after {
		if !slices.Contains(before, each) {
			details = append(details, "+ "+each)
		}
	}
	return details
}
