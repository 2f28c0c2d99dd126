package gate

import (
	"reflect"
	"slices"
	"strings"

	"remit/internal/clients"
	"remit/internal/spec/intent"
	"remit/internal/spec/lesson"
	"remit/internal/workspace"
	"remit/trace"
)

// protectedNames are protected at any depth: a nested one would be a nested
// repository's policy, or would make a folder look like one.
var protectedNames = []string{".git", workspace.Orchestration, intent.IgnoreFile}

// clientSettings are protected at any depth too: clients look for them in
// whichever folder they start in.
var clientSettings = clients.ProjectSettings()

// Protected reports whether no scope can allow a change to a resolved path.
func (p *Policy) Protected(path string) bool {
	names := strings.Split(strings.ToLower(path), "/")
	for i, name := range names {
		names[i] = canonicalName(name)
	}
	folded := "/" + strings.Join(names, "/") + "/"
	within := func(part string) bool { return strings.Contains(folded, "/"+part+"/") }
	isContract := names[0] == "contracts" && (strings.HasSuffix(folded, ".contract.yaml/") || strings.HasSuffix(folded, ".contract.yml/"))
	isLinkTarget := slices.ContainsFunc(p.linked, func(target string) bool { return strings.HasPrefix(folded, "/"+target+"/") })
	return slices.ContainsFunc(protectedNames, within) || slices.ContainsFunc(clientSettings, within) || isContract || isLinkTarget ||
		p.worktreeOf(path) != ""
}

// canonicalName undoes the other spellings under which Windows and macOS open a
// file: trailing dots and spaces, a stream, a short name, invisible characters.
func canonicalName(name string) string {
	name, _, _ = strings.Cut(name, ":")
	name = strings.Map(func(r rune) rune {
		if r >= 0x200C && r <= 0x200F || r >= 0x202A && r <= 0x202E || r >= 0x206A && r <= 0x206F || r == 0xFEFF {
			return -1
		}
		return r
	}, strings.TrimRight(name, ". "))
	switch short, _, _ := strings.Cut(name, "~"); short {
	case name:
	case "git":
		return ".git"
	case "orches":
		return workspace.Orchestration
	}
	return name
}

// Linkable lists the protected paths at the root that a person may have made
// symbolic links to other places in the tree.
func Linkable() []string {
	return slices.Concat(PolicyFiles[:], clientSettings, []string{workspace.Orchestration, workspace.Orchestration + "/contracts", intent.Dir})
}

// WithLinks returns the policy with some more paths protected: the places, in
// lower case, to which [Linkable] paths really lead.
func (p *Policy) WithLinks(targets []string) *Policy {
	if slices.Equal(p.linked, targets) {
		return p
	}
	linked := *p
	linked.linked = targets
	return &linked
}

// WithWorktrees returns the policy with the working trees that are nested in this one protected. Each has a policy and a
// ledger of its own.
func (p *Policy) WithWorktrees(dirs []string) *Policy {
	if slices.Equal(p.worktrees, dirs) {
		return p
	}
	with := *p
	with.worktrees = dirs
	return &with
}

// worktreeOf returns the nested working tree that holds a path, or "".
func (p *Policy) worktreeOf(path string) string {
	for _, dir := range p.worktrees {
		if strings.HasPrefix(path, dir+"/") {
			return dir
		}
	}
	return ""
}

// RulesIn returns those of the files that git took from existing commits that
// could give an agent more authority, since another branch may have looser rules.
// What the default branch has is the team's own, and does not count.
func (p *Policy) RulesIn(e Effects) []File {
	return slices.DeleteFunc(slices.Clone(e.FromCommits), func(f File) bool {
		published := slices.DeleteFunc(slices.Clone(e.Published), func(other File) bool { return other.Path != f.Path })
		switch {
		case !p.Protected(f.Path), f.Path == trace.LedgerFile, strings.HasPrefix(f.Path, trace.SharedDir+"/"):
			return true
		case intent.IsFile(f.Path):
			return p.opensNothing(f, published)
		case slices.ContainsFunc(published, func(other File) bool { return other.After.Same(f.After) }):
			return true
		}
		return f.Path == lesson.File || f.Path == workspace.Orchestration+"/codebase_profile.yaml"
	})
}

// opensNothing reports whether each open intent in a file's new content is open
// on the same terms now, or in a published version of that file.
func (p *Policy) opensNothing(f File, published []File) bool {
	parse := func(f File) (*intent.Set, error) { return intent.ParseFiles(intent.Files{f.Path: f.After.Bytes()}) }
	known := []*intent.Set{p.Intents}
	for _, version := range published {
		if set, err := parse(version); err == nil {
			known = append(known, set)
		}
	}
	set, err := parse(f)
	return err == nil && !slices.ContainsFunc(set.Intents, func(in *intent.Intent) bool {
		return in.Closed() == "" && !slices.ContainsFunc(known, func(set *intent.Set) bool { return sameTerms(in, set.Find(in.ID)) })
	})
}

// sameTerms reports whether another intent is open, and differs from one only in its status.
func sameTerms(in, other *intent.Intent) bool {
	if other == nil || other.Closed() != "" {
		return false
	}
	terms := *in
	terms.Status, terms.Declared = other.Status, other.Declared
	return reflect.DeepEqual(&terms, other)
}
