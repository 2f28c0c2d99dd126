package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Status is how a working tree differs from HEAD and from its upstream.
type Status struct {
	Ahead, Behind int
	Modified      []string // changed, added or deleted, whether staged or not
	Untracked     []string
}

// Dirty reports whether anything differs from HEAD.
func (s Status) Dirty() bool { return len(s.Modified)+len(s.Untracked) > 0 }

// Status runs git status. A rename is a deletion and an addition.
func (r *Repo) Status(ctx context.Context) (Status, error) {
	out, err := r.Run(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-renames", "--untracked-files=all")
	if err != nil {
		return Status{}, err
	}
	var s Status
	worktrees := r.NestedWorktrees()
	for _, entry := range Fields(out) {
		switch {
		case strings.HasPrefix(entry, "# branch.ab "):
			if _, err := fmt.Sscanf(entry, "# branch.ab +%d -%d", &s.Ahead, &s.Behind); err != nil {
				return s, fmt.Errorf("reading git status line %q: %w", entry, err)
			}
		case entry[0] == '?' && !slices.Contains(worktrees, strings.TrimSuffix(entry[2:], "/")):
			s.Untracked = append(s.Untracked, entry[2:])
		case entry[0] == '1':
			s.Modified = append(s.Modified, strings.SplitN(entry, " ", 9)[8])
		case entry[0] == 'u':
			s.Modified = append(s.Modified, strings.SplitN(entry, " ", 11)[10])
		}
	}
	return s, nil
}
