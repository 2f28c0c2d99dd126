package history

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"

	"remit/internal/git"
	"remit/internal/workspace"
)

// Objects reads a repository's trees and files. The caller must close it.
type Objects struct {
	ctx   context.Context
	repo  *git.Repo
	extra string

	batch   *exec.Cmd
	ask     io.WriteCloser
	answers *bufio.Reader
}

// Open returns a reader of the repository's objects and of those in the folder
// extra, if given, which have not landed yet.
func Open(ctx context.Context, repo *git.Repo, extra string) *Objects {
	return &Objects{ctx: ctx, repo: repo, extra: extra}
}

// Close ends the git process that reading may have started.
func (o *Objects) Close() {
	if o.batch != nil {
		o.ask.Close()
		_ = o.batch.Process.Kill() // it may be in the middle of an answer
		_ = o.batch.Wait()
	}
}

func (o *Objects) command(args ...string) *exec.Cmd {
	cmd := o.repo.Command(o.ctx, args...)
	// Only the objects themselves count, not what stands in for them.
	cmd.Env = append(cmd.Env, "GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1",
		"GIT_CONFIG_PARAMETERS='core.commitGraph=false' 'core.multiPackIndex=false'")
	if o.extra != "" {
		cmd.Env = append(cmd.Env, `GIT_ALTERNATE_OBJECT_DIRECTORIES="`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(o.extra)+`"`)
	}
	return cmd
}

func (o *Objects) git(input []string, args ...string) ([]byte, error) {
	cmd := o.command(args...)
	if len(input) > 0 {
		cmd.Stdin = strings.NewReader(strings.Join(input, "\n") + "\n")
	}
	return git.Output(cmd)
}

// entry is a file in a tree. The zero entry is no file.
type entry struct{ mode, id string }

const (
	modeLink      = "120000"
	modeProgram   = "100755"
	modeSubmodule = "160000"
)

// edit is a file that differs between two trees. A renamed one has the path
// that it had before.
type edit struct {
	path, from string
	old, new   entry
}

// diff compares two commits. An empty one is a tree without files. With renames,
// a renamed file is listed under its new path and as removed from the old.
func (o *Objects) diff(from, to string, renames bool) ([]edit, error) {
	if from == to {
		return nil, nil
	}
	if from == "" || to == "" {
		nothing, err := o.git(nil, "hash-object", "-t", "tree", "--stdin")
		if err != nil {
			return nil, err
		}
		if from == "" {
			from = string(bytes.TrimSpace(nothing))
		} else {
			to = string(bytes.TrimSpace(nothing))
		}
	}
	detect := "--no-renames"
	if renames {
		detect = "-M"
	}
	out, err := o.git(nil, "diff-tree", "-r", "-z", "--ignore-submodules=none", detect, from, to)
	if err != nil {
		return nil, err
	}
	return parseDiff(out)
}

func parseDiff(out []byte) ([]edit, error) {
	var edits []edit
	side := func(mode, id string) entry {
		if !isID(id) {
			return entry{}
		}
		return entry{mode, id}
	}
	for fields := git.Fields(out); len(fields) > 0; fields = fields[2:] {
		f := strings.Fields(strings.TrimPrefix(fields[0], ":")) // two modes, two ids, a status
		if len(f) != 5 || len(fields) < 2 || f[4][0] == 'R' && len(fields) < 3 {
			return nil, fmt.Errorf("git diff-tree printed %q", fields[0])
		}
		e := edit{path: fields[1], from: fields[1], old: side(f[0], f[2]), new: side(f[1], f[3])}
		if f[4][0] == 'R' {
			edits = append(edits, edit{path: e.from, from: e.from, old: e.old})
			fields = fields[1:]
			e.path = fields[1]
		}
		edits = append(edits, e)
	}
	return edits, nil
}

// content returns what an entry holds as git stores it.
func (o *Objects) content(e entry) (*workspace.Content, error) {
	if e.mode == modeSubmodule {
		return Submodule(e.id), nil
	}
	c, err := o.blob(e.id)
	switch {
	case e.id != "" && c == nil && err == nil:
		return nil, fmt.Errorf("git has no file %s", e.id)
	case c != nil && e.mode == modeLink:
		c.Mode = fs.ModeSymlink | fs.ModePerm
	case c != nil && e.mode == modeProgram:
		c.Mode = 0o755
	}
	return c, err
}

// Stored returns a file's bytes in a commit as git stores them, or nil.
func (o *Objects) Stored(commit, path string) (*workspace.Content, error) {
	if commit == "" {
		return nil, nil
	}
	if !strings.ContainsAny(path, "\r\n") {
		return o.blob(commit + ":" + path)
	}
	id, err := o.git(nil, "ls-tree", commit, "--", path)
	if f := strings.Fields(string(id)); err == nil && len(f) > 2 {
		return o.blob(f[2])
	}
	return nil, err
}

// CheckedOut is [Objects.Stored] after line-end conversion and other filters.
func (o *Objects) CheckedOut(commit, path string) ([]byte, error) {
	return o.git(nil, "cat-file", "--filters", commit+":"+path)
}

func (o *Objects) blob(name string) (*workspace.Content, error) {
	if name == "" {
		return nil, nil
	}
	if o.batch == nil {
		cmd := o.command("cat-file", "--batch")
		ask, inErr := cmd.StdinPipe()
		answers, outErr := cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr); err != nil {
			return nil, err
		}
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		o.batch, o.ask, o.answers = cmd, ask, bufio.NewReader(answers)
	}
	_, askErr := fmt.Fprintln(o.ask, name)
	header, err := o.answers.ReadString('\n')
	if err := errors.Join(askErr, err); err != nil {
		return nil, fmt.Errorf("reading %s from git: %w", name, err)
	}
	f := strings.Fields(header)
	size, err := strconv.ParseInt(f[len(f)-1], 10, 64)
	if err != nil { // "missing"
		return nil, nil
	}
	c, err := ReadContent(io.LimitReader(o.answers, size), size, 0o644)
	if err == nil {
		_, err = o.answers.Discard(1)
	}
	if err != nil || f[1] != "blob" {
		return nil, err
	}
	return c, nil
}

// Submodule is the content that stands for a submodule at a commit.
func Submodule(commit string) *workspace.Content {
	return &workspace.Content{Data: []byte("Subproject commit " + commit + "\n"), Mode: 0o644}
}

const largeMark = "\x00too large to read: "

// ReadContent reads a file of the given size. For one past the limit it gives a
// short stand-in, which is equal for equal files.
func ReadContent(r io.Reader, size int64, mode fs.FileMode) (*workspace.Content, error) {
	if size <= workspace.MaxFileBytes {
		data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err := data.ReadFrom(r)
		return &workspace.Content{Data: data.Bytes(), Mode: mode}, err
	}
	sum := sha256.New()
	_, err := io.Copy(sum, r)
	return &workspace.Content{Data: fmt.Appendf(nil, "%s%x", largeMark, sum.Sum(nil)), Mode: mode}, err
}
