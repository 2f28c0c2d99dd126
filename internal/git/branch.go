package git

import (
	"context"
	"slices"
	"strings"
)

// DefaultBranch returns the names under which the project's default branch is
// known here, such as origin/main and main. The remote's comes first, since it
// says what the team has. There is none in a repository with no such branch.
func (r *Repo) DefaultBranch(ctx context.Context) []string {
	out, _ := r.Run(ctx, "for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master", "refs/heads/")
	exists := map[string]bool{}
	candidates, remoteHead := []string{"main", "master"}, ""
	for line := range strings.Lines(string(out)) {
		ref, target, _ := strings.Cut(strings.TrimSpace(line), " ")
		exists[ref] = true
		if name, ok := strings.CutPrefix(target, "refs/remotes/origin/"); ok && ref == "refs/remotes/origin/HEAD" {
			exists[target] = true
			candidates, remoteHead = slices.Insert(candidates, 0, name), name
		}
	}
	for _, name := range candidates {
		var names []string
		if exists["refs/remotes/origin/"+name] {
			names = append(names, "origin/"+name)
		}
		if exists["refs/heads/"+name] {
			names = append(names, name)
		}
		if name == remoteHead {
			names = append(names, "origin/HEAD")
		}
		if names != nil {
			return names
		}
	}
	return nil
}
