package history

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"

	"remit/internal/git"
	"remit/internal/workspace"
)

// Objects reads a repository's files as workspace contents. The caller must close it.
type Objects struct {
	// Limit, if set, lowers the size above which a file is read as a placeholder: see [ReadUpTo].
	Limit int64

	ctx    context.Context
	git    git.Runner
	reader *git.Objects
}

// Open returns a reader of the repository's objects. If extra is not empty, it also
// reads that folder, which holds a command's objects that have not landed yet.
func Open(ctx context.Context, repo *git.Repo, extra string) *Objects {
	// A command can write replacement refs and git's caches, so neither is trusted.
	runner := git.Runner{
		Repo: repo, ExtraObjectDir: extra, NoReplace: true, NoInheritedConfig: true,
		Config: []string{"core.commitGraph=false", "core.multiPackIndex=false"},
	}
	return &Objects{ctx: ctx, git: runner, reader: runner.Objects(ctx)}
}

// Close ends the git process that reading may have started.
func (o *Objects) Close() { o.reader.Close() }

// diff compares two commits with one of the runner's methods. An empty id means a
// commit without files.
func (o *Objects) diff(compare func(context.Context, string, string) ([]git.Difference, error), from, to string) ([]git.Difference, error) {
	if from == to {
		return nil, nil
	}
	return compare(o.ctx, cmp.Or(from, git.EmptyTree(to)), cmp.Or(to, git.EmptyTree(from)))
}

// content returns what an entry holds as git stores it, or nil for no entry.
func (o *Objects) content(e git.Entry) (*workspace.Content, error) {
	switch {
	case !e.Exists():
		return nil, nil
	case e.Mode == git.ModeSubmodule:
		return Submodule(e.ID), nil
	}
	c, err := o.read(e.ID, e.Mode)
	if c == nil && err == nil {
		return nil, fmt.Errorf("git has no file %s", e.ID)
	}
	return c, err
}

// Stored returns a file's bytes in a commit as git stores them, or nil.
func (o *Objects) Stored(commit, path string) (*workspace.Content, error) {
	if commit == "" {
		return nil, nil
	}
	return o.read(commit+":"+path, git.ModeFile)
}

// CheckedOut is [Objects.Stored] after line-end conversion and other filters.
func (o *Objects) CheckedOut(commit, path string) ([]byte, error) {
	return o.git.ReadFiltered(o.ctx, commit+":"+path, path)
}

func (o *Objects) read(name string, mode git.Mode) (c *workspace.Content, err error) {
	err = o.reader.Stream(name, func(r io.Reader, size int64) (err error) {
		c, err = ReadUpTo(o.Limit, r, size, mode.FileMode())
		return err
	})
	return c, err
}

// Submodule returns the content that represents a submodule at a commit, as git diff
// prints it.
func Submodule(commit string) *workspace.Content {
	return &workspace.Content{Data: []byte("Subproject commit " + commit + "\n"), Mode: 0o644}
}

const largeFileMarker = "\x00too large to read: "

// IsDigest reports whether a content is only the digest that stands for a file over the size limit.
func IsDigest(c *workspace.Content) bool { return bytes.HasPrefix(c.Bytes(), []byte(largeFileMarker)) }

// ReadUpTo reads a file of the given size. For a file over the limit, which is the
// workspace's if it is 0, it returns a short placeholder with the file's hash, so that
// equal files still compare equal.
func ReadUpTo(limit int64, r io.Reader, size int64, mode fs.FileMode) (*workspace.Content, error) {
	if size <= cmp.Or(limit, workspace.MaxFileBytes) {
		data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err := data.ReadFrom(r)
		return &workspace.Content{Data: data.Bytes(), Mode: mode}, err
	}
	sum := sha256.New()
	_, err := io.Copy(sum, r)
	return &workspace.Content{Data: fmt.Appendf(nil, "%s%x", largeFileMarker, sum.Sum(nil)), Mode: mode}, err
}
