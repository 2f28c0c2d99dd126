package delegate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"remit/internal/command/sandbox"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/git/worktree"
	"remit/internal/spec/config"
	"remit/internal/task"
	"remit/internal/task/agent"
	"remit/internal/text/words"
)

const setupLimit = 30 * time.Minute

// treeDir returns the folder for a task's worktree. It is outside the checkout and its git directory, where tools
// would find the user's files in parent folders or skip the worktree. It is not in the cache folder, which any
// governed command may write to.
func treeDir(root, id string) (string, error) {
	state := cmp.Or(os.Getenv("XDG_STATE_HOME"), os.Getenv("LOCALAPPDATA"))
	if home, err := os.UserHomeDir(); state == "" && err == nil {
		state = filepath.Join(home, ".local", "state")
	}
	for _, base := range []string{state, os.TempDir()} {
		if rel, err := filepath.Rel(root, base); !filepath.IsAbs(base) || err == nil && filepath.IsLocal(rel) {
			continue
		}
		dir := filepath.Join(base, "remit-worktrees")
		// Chmod fails if another user owns the folder.
		if os.MkdirAll(dir, 0o700) == nil && os.Chmod(dir, 0o700) == nil {
			dir, err := filepath.EvalSymlinks(dir)
			return filepath.Join(dir, id), err
		}
	}
	return "", fault.New(fault.Harness, "there is no place outside the repository for a worktree").
		Then("Set XDG_STATE_HOME or TMPDIR to a folder that remit may write to.")
}

// prepareWorktree creates the task's worktree, with the work so far, unless it already exists.
func (r *run) prepareWorktree(ctx context.Context, t task.Task) error {
	if r.base != "" && len(t.Attempts) > 0 {
		return nil
	}
	r.base, r.unsaved = "", false
	r.claim.Report("Preparing its worktree.")
	var base string
	var shared []string
	var group errgroup.Group
	group.Go(func() (err error) {
		shared, err = worktree.Ignored(ctx, r.Repo.Git, r.config.Tasks.Share)
		return err
	})
	group.Go(func() (err error) {
		if base, err = r.Site.Fetch(ctx, t); err != nil {
			return err
		}
		return r.tree.Add(ctx, cmp.Or(t.Commit, base))
	})
	if err := group.Wait(); err != nil {
		return err
	}
	marker := task.Marker{Task: t.ID, Intent: t.Intent, Root: r.Repo.Root, Scope: t.Scope}
	if err := errors.Join(marker.Leave(r.tree.GitDir), r.tree.Share(shared)); err != nil {
		return err
	}
	if err := r.setUp(ctx); err != nil {
		return err
	}
	r.base = base
	_, err := update(r.claim, func(t *task.Task) { t.Base = base })
	return err
}

func (r *run) setUp(ctx context.Context) error {
	script := r.config.Tasks.Setup
	if script == "" {
		return nil
	}
	r.say("Running tasks.setup: " + script)
	process, _, err := r.confine(ctx, sandbox.Command{Args: sandbox.Shell(script), Dir: r.tree.Dir, Env: r.environment(), Timeout: setupLimit})
	if err != nil {
		return err
	}
	result, err := process.Wait()
	if err == nil && (result.ExitCode != 0 || result.TimedOut) {
		return fault.New(fault.Harness, "tasks.setup failed with exit code %d:\n%s", result.ExitCode, words.Clip(result.Output, maxDetail)).
			Then("A person must fix it in %s.", config.File)
	}
	return err
}

// confine starts a program that cannot write to the checkout, the repository or other tasks' worktrees, on platforms
// that can enforce this.
func (r *run) confine(ctx context.Context, c sandbox.Command) (p *sandbox.Process, confined bool, err error) {
	policy, err := r.Repo.Policy()
	if err != nil {
		return nil, false, err
	}
	site, common := r.Repo.Site(policy), r.Repo.Git.CommonDir
	guard := sandbox.Guard{
		ReadOnly: []string{r.Repo.Root, common, filepath.Dir(r.tree.Dir)},
		Writable: []string{r.tree.Dir, r.tree.GitDir},
		Hidden:   site.Hidden,
	}
	if main := filepath.Dir(common); filepath.Base(common) == ".git" && main != r.Repo.Root {
		guard.ReadOnly = append(guard.ReadOnly, main)
	}
	if site.Mode != transact.Off {
		if p, err = guard.Start(ctx, c); !errors.Is(err, sandbox.ErrUnavailable) {
			return p, true, err
		}
		if site.Mode == transact.Required {
			return nil, false, fault.New(fault.Forbidden, "sandbox.mode is required, and there is %w", err).Then("`remit doctor` says how to get one.")
		}
		r.claim.Log("remit", "Running unconfined: "+err.Error())
	}
	p, err = sandbox.Start(ctx, c)
	return p, false, err
}

// environment returns the user's environment without remit's own credentials, plus the task's variables.
func (r *run) environment() []string {
	env := append(transact.WithoutCredentials(agent.Environment(os.Environ())), DatabaseVariable+"=")
	if self, err := os.Executable(); err == nil { // the prompt and the user's hooks run `remit` by name
		env = append(env, "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(self))
	}
	for name, value := range r.taskVariables() {
		env = append(env, name+"="+value)
	}
	return env
}

func (r *run) taskVariables() map[string]string {
	t, _ := r.claim.Task()
	return map[string]string{TaskVariable: t.ID, IntentVariable: t.Intent, SocketVariable: r.socket}
}
