package hook

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/spec/config"
	"remit/internal/workspace"
)

// workspaceOf follows a path's links, and returns the governed workspace that holds
// the file and the file's path in it. It returns no workspace for a file outside all
// of them, such as a client's plan or a temporary file.
func (c *call) workspaceOf(path string, deleting bool) (*governance.Repo, string, error) {
	real, err := realPath(path, deleting)
	if err != nil {
		return nil, "", err
	}
	r := c.home
	if r == nil || !workspace.Within(r.Root, real) {
		r = c.repoAround(filepath.Dir(real))
	} else if inner := c.worktreeAround(filepath.Dir(real)); inner != nil {
		if r = c.repoAround(inner.Root); r == nil || r.Root != inner.Root {
			return nil, "", fault.New(fault.NoWorkspace, "The worktree %s has no %s, so nothing there can be governed.", inner.Root, workspace.Orchestration).
				Then("Work in %s, or ask a person to commit %s to the branch that worktrees start from.", c.home.Root, workspace.Orchestration)
		}
	}
	switch {
	case r != nil:
		rel, err := r.ResolveEntry(real)
		return r, rel, err
	case c.home == nil:
		return nil, "", nil
	case c.repoAround(filepath.Dir(filepath.Clean(path))) != nil:
		// A link inside the repository leads out of it.
		_, err := c.home.Resolve(path)
		if p, policyErr := c.home.Policy(); policyErr == nil && p.Config.Mode == config.Observe {
			err = c.guardSettings(real)
		}
		return nil, "", err
	}
	return nil, "", c.guardSettings(real)
}

// worktreeAround returns the worktree of the conversation's repository that lies inside its workspace and holds a
// folder, or nil. Claude Code makes its worktrees there.
func (c *call) worktreeAround(dir string) *git.Repo {
	if c.home.Git == nil {
		return nil
	}
	for ; dir != c.home.Root && workspace.Within(c.home.Root, dir); dir = filepath.Dir(dir) {
		if inner := git.At(dir); inner != nil && inner.CommonDir == c.home.Git.CommonDir {
			return inner
		}
	}
	return nil
}

// guardSettings refuses a change to the files outside the repository that keep remit
// in force: the clients' user settings, and remit's own state.
func (c *call) guardSettings(real string) error {
	guarded := append(clients.UserSettings(), governance.PrivateDir(), c.home.StateDir)
	if slices.ContainsFunc(guarded, func(path string) bool {
		path, err := realPath(path, false)
		path, real := strings.ToLower(path), strings.ToLower(real)
		return err == nil && (workspace.Within(path, real) || workspace.Within(real, path))
	}) {
		return fault.New(fault.ProtectedPath, "Protected Path: %s holds settings that keep remit in force.", real).With("path", real).
			Then("Leave it as it is. If it must change, ask a person to edit it.")
	}
	return nil
}

// refuse records a refusal that the gate never saw.
func (c *call) refuse(ctx context.Context, err error) error {
	if !c.inCheckout() {
		return err
	}
	cause, _ := c.cause(c.home) // the refusal stands, with or without its intent
	return c.home.Refuse(ctx, cause, err)
}

// realPath follows the links in an absolute path that need not exist. When deleting, a
// link at the end of the path is not followed, since it is the link that goes.
func realPath(path string, deleting bool) (string, error) {
	machine := workspace.Workspace{Root: filepath.VolumeName(path) + string(filepath.Separator)}
	resolve := machine.Resolve
	if deleting {
		resolve = machine.ResolveEntry
	}
	rel, err := resolve(path)
	return machine.Path(rel), err
}

// hiddenBySparseCheckout reports whether a folder is the top of a sparse checkout that leaves out remit's files. Reading
// the policy there brings them back.
func hiddenBySparseCheckout(dir string) bool {
	repo := git.At(dir)
	return repo != nil && repo.SparsePatterns() != nil && repo.Tracks(context.Background(), workspace.Orchestration)
}
