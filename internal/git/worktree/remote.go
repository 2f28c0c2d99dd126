package worktree

import (
	"cmp"
	"context"
	"encoding/hex"
	"strings"
	"time"

	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/text/mask"
)

// transferTimeout ends a push or a fetch that hangs.
const transferTimeout = 15 * time.Minute

// Remote is a git remote through which commits pass between machines. Using it
// moves no ref of the repository, and runs none of its hooks.
type Remote struct {
	Repo *git.Repo
	Name string
}

// Check refuses a remote that the repository does not have.
func (r Remote) Check(ctx context.Context) error {
	if _, err := runner(r.Repo).Text(ctx, "remote", "get-url", "--", r.Name); err != nil {
		return fault.New(fault.Validation, "code passes between machines through the git remote %q, and there is none", r.Name).
			Then("Add it with `git remote add`, or name another with `git config remit.remote NAME`.")
	}
	return nil
}

// Put points one of the remote's refs at a commit, whatever it held.
func (r Remote) Put(ctx context.Context, ref, commit string) error {
	return r.push(ctx, "--force", commit+":"+ref)
}

// Swap points one of the remote's branches at a commit, but only if it still points at
// old. An empty old means that the branch must not exist.
func (r Remote) Swap(ctx context.Context, branch, old, commit string) error {
	ref := "refs/heads/" + branch
	if err := r.push(ctx, "--force-with-lease="+ref+":"+old, commit+":"+ref); err != nil {
		return err
	}
	// The push made a remote-tracking branch. Another machine will delete the branch
	// itself, so nothing else would ever remove this copy.
	_, _ = runner(r.Repo).Text(ctx, "update-ref", "-d", "refs/remotes/"+r.Name+"/"+branch)
	return nil
}

// Delete removes refs from the remote, whether or not it has them.
func (r Remote) Delete(ctx context.Context, refs ...string) error {
	return r.push(ctx, "--delete", refs...)
}

func (r Remote) push(ctx context.Context, how string, refspecs ...string) error {
	_, err := r.transfer(ctx, append([]string{"push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", how, "--", r.Name}, refspecs...)...)
	return err
}

// Tip returns the commit of one of the remote's branches, or "" if it has none.
func (r Remote) Tip(ctx context.Context, branch string) (string, error) {
	out, err := r.transfer(ctx, "ls-remote", "--", r.Name, "refs/heads/"+branch)
	commit, _, _ := strings.Cut(out, "\t")
	return commit, err
}

// Fetch gets the commits of one of the remote's refs.
func (r Remote) Fetch(ctx context.Context, ref string) error {
	_, err := r.transfer(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance",
		"--recurse-submodules=no", "--refmap=", "--", r.Name, ref)
	return err
}

func (r Remote) transfer(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	cmd := runner(r.Repo).Command(ctx, args...)
	cmd.WaitDelay = time.Second // ssh may outlive git
	out, err := git.Trimmed(git.Output(cmd))
	if err != nil {
		return "", fault.New(fault.Harness, "the git remote %s cannot be used: %s", r.Name, mask.Secrets(err.Error())).
			Then("Check that `git fetch %s` and `git push %[1]s` work there without a prompt, and create the task again.", r.Name)
	}
	return out, nil
}

// Has reports whether commit is the full id of a commit that the repository holds with
// all its files. A fetch that was killed may have left only some.
func Has(ctx context.Context, repo *git.Repo, commit string) bool {
	if _, err := hex.DecodeString(commit); err != nil || len(commit) < 40 {
		return false
	}
	_, err := runner(repo).Text(ctx, "rev-list", "--quiet", "--objects", "--max-count=1", commit+"^{commit}", "--")
	return err == nil
}

// Uncommitted lists the files that a [Snapshot] adds to HEAD, or changes.
func Uncommitted(ctx context.Context, repo *git.Repo, snapshot string) ([]string, error) {
	head := cmp.Or(repo.Head().Revision, git.EmptyTree(snapshot))
	differences, err := runner(repo).Diff(ctx, head, snapshot)
	paths := []string{}
	for _, d := range differences {
		if d.After.Exists() {
			paths = append(paths, d.Path)
		}
	}
	return paths, err
}
