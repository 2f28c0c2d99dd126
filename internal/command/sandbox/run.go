// Package sandbox runs programs so that none of their processes outlives the call and, on Linux, so that what they
// write can be inspected before it takes effect.
//
// There are three degrees of confinement. [Run] and [Start] only make sure that
// the whole process tree ends. [Guard.Start] also makes some folders read-only.
// [View.Run] shows the program a copy-on-write workspace on a read-only machine,
// and [View.Changes] then lists what it wrote. [StartLive] is its counterpart
// for a server or a watcher, which must see the real workspace as it changes.
//
// On Unix the program's parent is a supervisor: this same binary, started again
// under another name, which the package's init function recognises. So any
// binary that imports the package, a test included, can use it as it is.
package sandbox

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"
)

// Command is a program to run.
type Command struct {
	Args []string // the program, looked up in Env's PATH, and its arguments; see Shell
	Dir  string
	Env  []string // nil means this process's; if a name is repeated, the last value wins

	// A nil Stdin is empty. Stdout and Stderr, if set, receive their whole stream as it is written. The program sees
	// all three as pipes. If the two are the same writer, it gets what the program writes in the order written.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Timeout time.Duration // none when 0
}

// Result says how a program ended. A time-out is a result, not an error.
type Result struct {
	ExitCode int    // 128 plus the signal's number if one ended it
	Output   string // both streams: their head and tail, as valid UTF-8 with no terminal escapes
	TimedOut bool
	// LeftRunning means that the program exited before processes that it had started, which were then ended.
	LeftRunning bool
	Duration    time.Duration
	Hints       []string // explain errors in the output that the sandbox may have caused
}

// ErrUnavailable is wrapped by the error that says why there is no sandbox
// here. The program has then not been started.
var ErrUnavailable = errors.New("no sandbox")

// Process is a running program and all its descendants.
type Process struct {
	tree   *tree
	output *headTail
	done   chan struct{}
	result Result
	err    error
}

// Run runs a program unconfined and waits for it.
func Run(ctx context.Context, c Command) (Result, error) {
	p, err := Start(ctx, c)
	if err != nil {
		return Result{}, err
	}
	return p.Wait()
}

// Start starts a program unconfined. Whatever it starts in turn ends when it
// exits or times out, when ctx is cancelled, and when this process dies.
func Start(ctx context.Context, c Command) (*Process, error) { return start(ctx, c, nil) }

// Wait returns once the whole tree has ended. The error is the context's if
// that ended it; the result then holds the output so far.
func (p *Process) Wait() (Result, error) {
	<-p.done
	return p.result, p.err
}

// Done is closed once the whole tree has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Newest returns the end of what the program has printed so far.
func (p *Process) Newest() string { return p.output.newest() }

// Stop ends the tree: on Unix with SIGTERM, and SIGKILL a moment later.
func (p *Process) Stop() { p.tree.stop() }

func (c Command) environ() []string {
	// exec.Cmd knows how each platform compares names, and keeps the last.
	return (&exec.Cmd{Env: c.Env, Dir: c.Dir}).Environ()
}

func start(ctx context.Context, c Command, j *jail) (*Process, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("no program to run")
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	began := time.Now()
	s, err := openStreams(c)
	if err != nil {
		return nil, err
	}
	t, err := startTree(c, j, s.child)
	s.closeChildEnds()
	if err != nil {
		s.drain()
		return nil, err
	}
	go s.feed(c.Stdin)
	p := &Process{tree: t, output: s.output, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		limited := ctx
		if c.Timeout > 0 {
			var cancel context.CancelFunc
			limited, cancel = context.WithTimeout(ctx, c.Timeout)
			defer cancel()
		}
		unwatch := context.AfterFunc(limited, t.stop)
		p.result.ExitCode, p.result.LeftRunning = t.wait()
		if !unwatch() {
			p.err = ctx.Err()
			p.result.TimedOut = p.err == nil
		}
		s.drain()
		p.result.Output = s.output.text()
		p.result.Duration = time.Since(began)
	}()
	return p, nil
}
