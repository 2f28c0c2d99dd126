package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Files lists the files that are tracked, or untracked and not ignored, as
// sorted slash-separated paths from the root. It includes those of submodules
// and nested repositories, and leaves out tracked files that were deleted and
// the repository's other working trees.
func (r *Repo) Files(ctx context.Context) ([]string, error) { return r.files(ctx, "--deleted") }

// NamesOutside is like [Repo.Files] without one folder. It looks at no tracked file, so it also has those that were deleted.
func (r *Repo) NamesOutside(ctx context.Context, dir string) ([]string, error) {
	return r.files(ctx, "--exclude=/"+dir+"/", "--", ":(exclude)"+dir) // the first keeps git from searching it
}

func (r *Repo) files(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Run(ctx, append([]string{"ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard"}, args...)...)
	if err != nil {
		return nil, err
	}
	var files []string
	deleted, worktrees := map[string]bool{}, r.NestedWorktrees()
	for _, entry := range Fields(out) {
		tag, path := entry[0], entry[2:]
		nested := strings.HasSuffix(path, "/")
		if tag != '?' {
			nested = strings.HasPrefix(path, string(ModeSubmodule))
			_, path, _ = strings.Cut(path, "\t")
		}
		switch {
		case tag == 'R':
			deleted[path] = true
		case nested && slices.Contains(worktrees, strings.TrimSuffix(path, "/")):
		case nested:
			inner, err := r.nestedFiles(ctx, strings.TrimSuffix(path, "/"))
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		case tag == 'S': // skip-worktree: absent from a sparse checkout
			if _, err := os.Lstat(filepath.Join(r.Root, path)); err == nil {
				files = append(files, path)
			}
		default:
			files = append(files, path)
		}
	}
	files = slices.DeleteFunc(files, func(path string) bool { return deleted[path] })
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (r *Repo) nestedFiles(ctx context.Context, dir string) ([]string, error) {
	inner := At(filepath.Join(r.Root, dir))
	if inner == nil { // a submodule that is not checked out
		return nil, nil
	}
	files, err := inner.Files(ctx)
	for i := range files {
		files[i] = dir + "/" + files[i]
	}
	return files, err
}

// Show returns a file as a checkout of the revision would write it, and whether
// the revision has it.
func (r *Repo) Show(ctx context.Context, revision, path string) ([]byte, bool, error) {
	runner := Runner{Repo: r}
	entry, err := runner.lookUp(ctx, revision, path)
	if err != nil || !entry.IsBlob() {
		return nil, false, err
	}
	data, err := runner.ReadFiltered(ctx, revision+":"+path, path)
	return data, err == nil, err
}

// Committed reports whether HEAD holds exactly this content at the path, once
// git's own line-end conversion is allowed for. It is false if git cannot tell.
func (r *Repo) Committed(ctx context.Context, path string, content []byte) bool {
	committed, err := r.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD:"+path)
	if err != nil {
		return false
	}
	present, err := Runner{Repo: r}.Pipe(ctx, content, "hash-object", "--stdin", "--path", path)
	return err == nil && bytes.Equal(committed, present)
}

// Tracks reports whether the index has the path.
func (r *Repo) Tracks(ctx context.Context, path string) bool {
	out, err := r.Run(ctx, "--literal-pathspecs", "ls-files", "--", path)
	return err == nil && len(out) > 0
}

// Ignores reports whether git's ignore rules cover the path, tracked or not.
func (r *Repo) Ignores(ctx context.Context, path string) bool {
	_, err := r.Run(ctx, "check-ignore", "--quiet", "--no-index", "--", path)
	return err == nil
}

// IgnoresNone reports whether git's ignore rules are known to cover none of the paths.
func (r *Repo) IgnoresNone(ctx context.Context, paths []string) bool {
	input := []byte("./" + strings.Join(paths, "\x00./") + "\x00") // so that a colon starts no pathspec magic
	_, err := Runner{Repo: r, Buffered: true}.Pipe(ctx, input, "check-ignore", "--no-index", "-z", "--stdin")
	return ExitCode(err) == 1
}
