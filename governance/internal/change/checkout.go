package change

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/text/words"
	"remit/internal/workspace"
	"remit/internal/workspace/state"
)

// includeOwnFolders adds to a sparse checkout the folders that keep remit in force. Git removes them like any other,
// and will not commit the records in one that is left out. In a whole checkout this costs one system call.
func (s *Store) includeOwnFolders() error {
	if s.Git == nil || s.Git.SparsePatterns() == nil {
		return nil
	}
	// Git is asked again only when the answer may have changed.
	situation := func() string {
		_, present := s.Kind(workspace.Orchestration)
		return workspace.Hash(fmt.Append(nil, s.Git.SparsePatterns(), s.Head().Revision, present))
	}
	memo := filepath.Join(s.StateDir, "sparse-checkout")
	if last, _ := os.ReadFile(memo); string(last) == situation() {
		return nil
	}
	ctx := context.Background() // git must not be killed halfway
	if s.Git.IsSparse(ctx) {
		dirs := s.ownFolders(ctx)
		if dirs == nil {
			return nil
		}
		added, err := s.Git.Include(ctx, dirs)
		if err != nil {
			if hidden, _ := s.Git.LeftOut(ctx, dirs...); hidden == nil {
				return nil // the next call tries again
			}
			return fault.New(fault.Config, "the sparse checkout leaves out remit's files, and they could not be added: %w", err).
				Then("A person must run `git sparse-checkout add %s`.", strings.Join(dirs, " "))
		} else if added != nil {
			slog.Warn("added " + words.List(added) + " to the sparse checkout, since remit's rules or hooks are there")
		}
	}
	_ = state.WriteUnsynced(memo, []byte(situation())) // without it, the next call is only slower
	return nil
}

// ownFolders returns the folders that hold the policy, and the clients' settings that name remit. It returns nil
// where remit is not set up.
func (s *Store) ownFolders(ctx context.Context) []string {
	if !s.Governed() && !s.Git.Tracks(ctx, workspace.Orchestration) {
		return nil
	}
	// Each of these fails if it finds nothing.
	contracts, _ := s.Git.Run(ctx, "ls-files", "-z", "--", "contracts/*.contract.yaml", "contracts/*.contract.yml")
	settings, _ := s.Git.Run(ctx, append([]string{"grep", "--cached", "-lz", "remit", "--"}, clients.ProjectSettings()...)...)
	dirs := []string{workspace.Orchestration}
	for _, file := range git.Fields(append(contracts, settings...)) {
		if dir := path.Dir(file); dir != "." && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// CheckCreatable refuses to make a file where git has one that is not checked out. The new file would replace one that
// the agent has never seen, or keep git from checking a submodule out.
func (s *Store) CheckCreatable(ctx context.Context, file string) error {
	if s.Git == nil {
		return nil
	}
	if hidden, err := s.Git.LeftOut(ctx, file); err != nil {
		return err
	} else if hidden != nil {
		return fault.New(fault.AlreadyExists, "git has %s, but the sparse checkout leaves it out", file).With("path", file).
			Then("Ask a person to run `git sparse-checkout add %s`, and then read it.", path.Dir(hidden[0]))
	}
	// Git leaves an empty folder for a submodule that is not checked out.
	dir := path.Dir(file)
	for _, exists := s.Kind(dir); !exists && dir != "."; _, exists = s.Kind(dir) {
		dir = path.Dir(dir)
	}
	if _, hasSubmodules := s.Kind(".gitmodules"); !hasSubmodules || !isEmpty(s.Path(dir)) {
		return nil
	}
	submodules, err := s.Git.Submodules(ctx)
	if slices.Contains(submodules, dir) {
		return fault.New(fault.NotFound, "%s is in the submodule %s, which is not checked out", file, dir).With("path", file).
			Then("Ask a person to run `git submodule update --init %s`.", dir)
	}
	return err
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}
