package governance

import (
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/clients"
	"remit/internal/spec/intent"
	"remit/internal/workspace"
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
	return slices.ContainsFunc(protectedNames, within) || slices.ContainsFunc(clientSettings, within) ||
		names[0] == "contracts" && (strings.HasSuffix(folded, ".contract.yaml/") || strings.HasSuffix(folded, ".contract.yml/")) ||
		slices.ContainsFunc(p.linked, func(real string) bool { return strings.HasPrefix(folded, "/"+real+"/") })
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

// linkedProtected returns the places in the tree that protected paths lead to.
func (r *Repo) linkedProtected() []string {
	paths := slices.Concat(policyFiles[:], clientSettings, []string{workspace.Orchestration, workspace.Orchestration + "/contracts"})
	if r.Git != nil {
		paths = append(paths, r.Git.CommonDir, filepath.Join(r.Git.CommonDir, "hooks"))
	}
	var linked []string
	for _, path := range paths {
		if real, err := r.Resolve(path); err == nil && real != path && real != "." {
			linked = append(linked, strings.ToLower(real))
		}
	}
	return linked
}
