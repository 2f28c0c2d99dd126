package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SparsePatterns returns the lines that define a sparse checkout, or nil if it never was one. Git leaves them behind
// when a checkout is made whole again; [Repo.IsSparse] is certain, and slower.
func (r *Repo) SparsePatterns() []string {
	data, err := os.ReadFile(filepath.Join(r.Dir, "info", "sparse-checkout"))
	if err != nil || r.Dir == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
}

// IsSparse reports whether the working tree is a sparse checkout.
func (r *Repo) IsSparse(ctx context.Context) bool {
	return r.SparsePatterns() != nil && r.isSet(ctx, "core.sparseCheckout")
}

func (r *Repo) isSet(ctx context.Context, setting string) bool {
	value, _ := Trimmed(r.Run(ctx, "config", "--type=bool", setting)) // it fails if there is none
	return value == "true"
}

// Include adds folders to a sparse checkout, and returns those that it did not name yet.
func (r *Repo) Include(ctx context.Context, dirs []string) (added []string, err error) {
	patterns := r.SparsePatterns()
	added = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		return slices.Contains(patterns, "/"+dir+"/") && !slices.Contains(patterns, "!/"+dir+"/*/")
	})
	if len(added) == 0 {
		return nil, nil
	}
	args, cone := []string{"sparse-checkout", "add"}, r.isSet(ctx, "core.sparseCheckoutCone")
	for _, dir := range added {
		if !cone {
			dir = "/" + dir + "/"
		}
		args = append(args, dir)
	}
	if _, err = r.Run(ctx, args...); err != nil || slices.Equal(patterns, r.SparsePatterns()) { // a folder above them is in it
		return nil, err
	}
	return added, nil
}

// LeftOut returns the tracked files that a sparse checkout leaves out: all of them, or those at or under some paths.
func (r *Repo) LeftOut(ctx context.Context, paths ...string) (files []string, err error) {
	if r.SparsePatterns() == nil {
		return nil, nil
	}
	out, err := r.Run(ctx, append([]string{"--literal-pathspecs", "ls-files", "-z", "-t", "--"}, paths...)...)
	for _, entry := range Fields(out) {
		if path, skipped := strings.CutPrefix(entry, "S "); skipped {
			if _, err := os.Lstat(filepath.Join(r.Root, path)); err != nil {
				files = append(files, path)
			}
		}
	}
	return files, err
}

// LinkedWorktrees returns the roots of the repository's linked working trees, as git has noted them. Some may have gone.
// The repository may be nil.
func (r *Repo) LinkedWorktrees() (roots []string) {
	if r == nil || r.CommonDir == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // most repositories have no such folder
	for _, entry := range entries {
		gitDir := filepath.Join(r.CommonDir, "worktrees", entry.Name())
		if link := firstLine(filepath.Join(gitDir, "gitdir")); link != "" {
			roots = append(roots, filepath.Dir(relativeTo(gitDir, link)))
		}
	}
	return roots
}

// NestedWorktrees returns those of [Repo.LinkedWorktrees] that lie inside this working tree, as slash-separated paths
// from its root. Their files are no part of it.
func (r *Repo) NestedWorktrees() (dirs []string) {
	for _, root := range r.LinkedWorktrees() {
		rel, err := filepath.Rel(r.Root, root)
		if rel = filepath.ToSlash(rel); err != nil || !filepath.IsLocal(rel) || rel == "." || strings.HasPrefix(rel, ".git/") {
			continue
		}
		if inner := At(root); inner != nil && inner.CommonDir == r.CommonDir { // one that has gone leaves its name free
			dirs = append(dirs, rel)
		}
	}
	return dirs
}

// AddAll is `git add --all` of everything but some folders and the nested working trees. It also adds what has been
// written outside a sparse checkout.
func (r Runner) AddAll(ctx context.Context, flags []string, except ...string) error {
	args := append([]string{"add", "--all"}, flags...)
	if r.Repo.SparsePatterns() != nil {
		args = append(args, "--sparse")
	}
	args = append(args, "--", ".")
	if r.workTree() == r.Repo.Root {
		except = slices.Concat(except, r.Repo.NestedWorktrees())
	}
	for _, dir := range except {
		// Git fails if an ignored path is named outright, even to exclude it. A backslash makes it a pattern.
		var pattern strings.Builder
		for _, c := range []byte(dir) {
			if c != '/' {
				pattern.WriteByte('\\')
			}
			pattern.WriteByte(c)
		}
		args = append(args, ":(exclude,glob)"+pattern.String(), ":(exclude,glob)"+pattern.String()+"/**")
	}
	_, err := r.Run(ctx, args...)
	return err
}

// Submodules returns the folders of the submodules in the index, whether or not they are checked out.
func (r *Repo) Submodules(ctx context.Context) (dirs []string, err error) {
	if _, err := os.Lstat(filepath.Join(r.Root, ".gitmodules")); err != nil {
		return nil, nil
	}
	out, err := r.Run(ctx, "ls-files", "-z", "--stage")
	for _, entry := range Fields(out) {
		if about, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(about, string(ModeSubmodule)) {
			dirs = append(dirs, path)
		}
	}
	return dirs, err
}
