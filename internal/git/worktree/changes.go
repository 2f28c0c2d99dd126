package worktree

import (
	"context"
	"io/fs"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/workspace"
)

// git's modes for what is not a plain file.
const (
	modeAbsent     = "000000"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeRepository = "160000"
)

// FileDiff is what happens to one file. A nil content is no file.
type FileDiff struct {
	Path          string
	Before, After *workspace.Content

	before, after entry
}

// entry is a file as git stores it.
type entry struct{ mode, object string }

// Changes lists the files in which two commits differ, with their contents as a
// checkout would write them.
func Changes(ctx context.Context, repo *git.Repo, base, commit string) ([]FileDiff, error) {
	out, err := git.Output(command(ctx, repo, "diff-tree", "-r", "-z", "--raw", "--no-renames", base, commit))
	if err != nil {
		return nil, err
	}
	var changes []FileDiff
	for fields := git.Fields(out); len(fields) >= 2; fields = fields[2:] {
		raw := strings.Fields(fields[0][1:]) // old mode, new mode, old object, new object, status
		c := FileDiff{Path: fields[1], before: entry{raw[0], raw[2]}, after: entry{raw[1], raw[3]}}
		if c.before.mode == modeRepository || c.after.mode == modeRepository {
			return nil, fault.New(fault.Validation, "%s is a git repository of its own, and a task cannot add, change or remove one", c.Path).
				Then("Put it back as it was.")
		}
		changes = append(changes, c)
	}
	if err := checkSizes(ctx, repo, changes); err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range changes {
		c := &changes[i]
		group.Go(func() (err error) { c.Before, err = c.before.content(ctx, repo, c.Path); return })
		group.Go(func() (err error) { c.After, err = c.after.content(ctx, repo, c.Path); return })
	}
	return changes, group.Wait()
}

func checkSizes(ctx context.Context, repo *git.Repo, changes []FileDiff) error {
	var objects strings.Builder
	for _, c := range changes {
		objects.WriteString(c.before.object + "\n" + c.after.object + "\n")
	}
	cmd := command(ctx, repo, "cat-file", "--batch-check=%(objectsize)")
	cmd.Stdin = strings.NewReader(objects.String())
	out, err := text(cmd)
	for i, line := range strings.Split(out, "\n") {
		if size, _ := strconv.ParseInt(line, 10, 64); size > workspace.MaxFileBytes { // an absent side has no number
			return workspace.TooLarge(changes[i/2].Path, size)
		}
	}
	return err
}

func (e entry) content(ctx context.Context, repo *git.Repo, path string) (*workspace.Content, error) {
	c, args := &workspace.Content{Mode: 0o644}, []string{"cat-file", "--filters", "--path=" + path, e.object}
	switch e.mode {
	case modeAbsent:
		return nil, nil
	case modeExecutable:
		c.Mode = 0o755
	case modeLink:
		c.Mode, args = fs.ModeSymlink|fs.ModePerm, []string{"cat-file", "blob", e.object}
	}
	var err error
	c.Data, err = git.Output(command(ctx, repo, args...))
	return c, err
}
