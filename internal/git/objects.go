package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// Objects reads files from git's object store through one git process, which starts
// at the first read. It is safe for concurrent use, and must be closed.
//
// A file is named by its object id, or as REVISION:PATH. A path that is absent, or
// that is not a file, reads as no file. An id that git does not have is an error,
// because a tree that refers to it is damaged or incomplete.
type Objects struct {
	ctx    context.Context
	runner Runner

	mu        sync.Mutex
	process   *exec.Cmd
	requests  io.WriteCloser
	responses *bufio.Reader
}

// Objects returns a reader of the objects that the runner can see.
func (r Runner) Objects(ctx context.Context) *Objects { return &Objects{ctx: ctx, runner: r} }

// Close ends the git process, if one was started.
func (o *Objects) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stop()
}

func (o *Objects) start() error {
	cmd := o.runner.Command(o.ctx, "cat-file", "--batch")
	requests, inErr := cmd.StdinPipe()
	responses, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := Start(cmd); err != nil {
		return err
	}
	o.process, o.requests, o.responses = cmd, requests, bufio.NewReader(responses)
	return nil
}

func (o *Objects) stop() {
	if o.process != nil {
		o.requests.Close()
		_ = o.process.Process.Kill() // It may be in the middle of a response.
		_ = o.process.Wait()
		o.process = nil
	}
}

// Read returns a file as git stores it, or nil if there is no such file. An empty
// file is not nil.
func (o *Objects) Read(name string) (data []byte, err error) {
	err = o.Stream(name, func(content io.Reader, size int64) error {
		data = make([]byte, size)
		_, err := io.ReadFull(content, data)
		return err
	})
	return data, err
}

// Stream passes a file's content to read, which need not consume all of it. If
// there is no such file, read is not called.
func (o *Objects) Stream(name string, read func(content io.Reader, size int64) error) error {
	revision, path, byPath := strings.Cut(name, ":")
	if byPath && strings.ContainsAny(path, "\r\n") { // A request is one line, so use the id.
		entry, err := o.runner.lookUp(o.ctx, revision, path)
		if err != nil || !entry.IsBlob() {
			return err
		}
		name = entry.ID
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.process == nil {
		if err := o.start(); err != nil {
			return err
		}
	}
	exists, err := o.request(name, read)
	if err != nil {
		o.stop() // What is left of this response must not be taken for the next one.
		return fmt.Errorf("reading %s from git: %w", name, err)
	}
	if !exists && !byPath {
		return fmt.Errorf("git has no object %s", name)
	}
	return nil
}

// request asks for one object. The response is a line "ID TYPE SIZE", the content
// and a newline; or, for no object, a line that ends in a word such as "missing".
func (o *Objects) request(name string, read func(io.Reader, int64) error) (exists bool, err error) {
	if _, err := io.WriteString(o.requests, name+"\n"); err != nil {
		return false, err
	}
	header, err := o.responses.ReadString('\n')
	if err != nil {
		return false, err
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return false, nil
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	if err != nil {
		return false, nil
	}
	content := &io.LimitedReader{R: o.responses, N: size}
	if fields[1] == "blob" {
		if err := read(content, size); err != nil {
			return true, err
		}
	}
	_, err = o.responses.Discard(int(content.N) + 1)
	return true, err
}

// ReadObject reads one file as [Objects.Read] does, with a git process of its own.
func (r Runner) ReadObject(ctx context.Context, name string) ([]byte, error) {
	objects := r.Objects(ctx)
	defer objects.Close()
	return objects.Read(name)
}

// ReadFiltered returns a file as a checkout would write it at path, after line-end
// conversion and other filters.
func (r Runner) ReadFiltered(ctx context.Context, name, path string) ([]byte, error) {
	return r.Run(ctx, "cat-file", "--filters", "--path="+path, name)
}

// Sizes returns the size in bytes of each object that git has, without reading it.
func (r Runner) Sizes(ctx context.Context, ids []string) (map[string]int64, error) {
	out, err := r.Pipe(ctx, []byte(strings.Join(ids, "\n")), "cat-file", "--batch-check=%(objectname) %(objectsize)")
	sizes := map[string]int64{}
	for line := range strings.Lines(string(out)) {
		id, number, _ := strings.Cut(strings.TrimSpace(line), " ")
		if size, err := strconv.ParseInt(number, 10, 64); err == nil {
			sizes[id] = size
		}
	}
	return sizes, err
}
