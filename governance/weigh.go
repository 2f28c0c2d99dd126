package governance

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
)

// weigh takes all that a command did to the gate, and returns the reasons to ask.
func (x *run) weigh(o transact.Outcome) ([]string, error) {
	p := x.policy
	c := &Change{Cause: x.Cause, Files: fileChanges(slices.Concat(o.Git, o.Files, x.Repo.unseen(o.Unseen))), Risks: x.judgement.preciousRisk(o.IgnoredUserFiles)}
	if len(o.FromCommits) > 0 && !x.judgement.History {
		c.Risks = append(c.Risks, "it brings content from existing commits")
	}
	readOnly := x.judgement.Risk == shell.ReadOnly
	if readOnly && len(c.Files)+len(c.Risks) == 0 {
		return nil, nil
	}
	ask, err := x.Repo.admit(p, c)
	if err != nil || p.Config.Mode == config.Observe {
		return nil, err
	}
	if readOnly && p.Config.Autonomy == config.Supervised {
		ask = append(ask, "it turned out to change files")
	}
	if paths := broughtPolicy(p, o.FromCommits); len(paths) > 0 {
		ask = append(ask, "it brings other rules for the agent: "+listPaths(paths))
	}
	return ask, nil
}

// shown is what a person is shown of an outcome.
func (x *run) shown(o transact.Outcome) []FileChange {
	rules := broughtPolicy(x.policy, o.FromCommits)
	brought := slices.DeleteFunc(slices.Clone(o.FromCommits), func(f transact.File) bool { return !slices.Contains(rules, f.Path) })
	return fileChanges(slices.Concat(brought, o.Files, o.Unseen))
}

// unseen leaves out an earlier state of the ledger, which has grown since it
// was staged.
func (r *Repo) unseen(files []transact.File) []transact.File {
	return slices.DeleteFunc(slices.Clone(files), func(f transact.File) bool {
		if !transact.IsLedger(f.Path) || f.After == nil {
			return false
		}
		present, _ := r.Read(f.Path)
		return strings.HasPrefix(string(present.Bytes()), string(f.After.Data)) && strings.HasPrefix(string(f.After.Data), string(f.Before.Bytes()))
	})
}

// broughtPolicy lists the protected files that git has brought, and that could
// give an agent more authority: another branch may have looser rules.
func broughtPolicy(p *Policy, brought []transact.File) []string {
	var paths []string
	for _, f := range brought {
		harmless := transact.IsLedger(f.Path) || f.Path == ".orchestration/AGENT.md" || f.Path == ".orchestration/codebase_profile.yaml" ||
			f.Path == intent.File && opensNothing(p, f.After.Bytes())
		if p.Protected(f.Path) && !harmless {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// opensNothing reports whether each open intent in a version of the intents file
// is open now, on the same terms.
func opensNothing(p *Policy, file []byte) bool {
	set, err := intent.Parse(file)
	return err == nil && !slices.ContainsFunc(set.Intents, func(in *intent.Intent) bool {
		if in.Closed() != "" {
			return false
		}
		now := p.Intents.Find(in.ID)
		if now == nil || now.Closed() != "" {
			return true
		}
		terms := *in
		terms.Status, terms.Declared = now.Status, now.Declared
		return !reflect.DeepEqual(&terms, now)
	})
}

// fileChanges gives each path once, and marks a file that has only been moved.
func fileChanges(files []transact.File) []FileChange {
	type kind struct {
		hash string
		link bool
	}
	byPath := map[string]transact.File{}
	deleted := map[kind][]string{}
	for _, f := range files {
		if _, seen := byPath[f.Path]; seen {
			continue
		}
		if byPath[f.Path] = f; f.After == nil && len(f.Before.Bytes()) > 0 {
			k := kind{f.Before.Hash(), f.Before.IsLink()}
			deleted[k] = append(deleted[k], f.Path)
		}
	}
	var changes []FileChange
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		f := byPath[path]
		c := FileChange{Path: path, Before: f.Before, After: f.After}
		if f.Before == nil && len(deleted) > 0 {
			if k := (kind{f.After.Hash(), f.After.IsLink()}); len(deleted[k]) > 0 {
				c.From, deleted[k] = deleted[k][0], deleted[k][1:]
			}
		}
		changes = append(changes, c)
	}
	return changes
}
