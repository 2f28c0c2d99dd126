package agent

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"remit/internal/command/sandbox"
	"remit/internal/fault"
)

const (
	maxLine   = 4 << 10 // bytes in a line of plain output; the rest is dropped
	tailLines = 12
)

// process is a running agent.
type process struct {
	name   string
	stdin  io.WriteCloser
	stdout *io.PipeReader // reaches EOF once the process has exited and its output has been read
	stderr tail
	done   chan struct{}
	code   int // its exit code, once done is closed
}

func (s *Session) launch(ctx context.Context, args ...string) (*process, error) {
	stdinEnd, stdin := io.Pipe()
	stdout, stdoutEnd := io.Pipe()
	stderr, stderrEnd := io.Pipe()
	p := &process{name: s.agent.Name, stdin: stdin, stdout: stdout, done: make(chan struct{})}
	tree, err := s.Start(ctx, sandbox.Command{
		Args: slices.Concat(s.agent.argv, args), Dir: s.Dir, Env: s.Env,
		Stdin: stdinEnd, Stdout: stdoutEnd, Stderr: stderrEnd,
	})
	if err != nil {
		stdinEnd.Close()
		if _, refused := errors.AsType[*fault.Error](err); refused {
			return nil, err
		}
		return nil, failure(0, "%s did not start: %v", p.name, err)
	}
	stderrDone := make(chan struct{})
	go func() {
		defer close(stderrDone)
		eachLine(stderr, func(line string) {
			p.stderr.add(line)
			s.emit(Warned, line)
		})
	}()
	// A reader that has stopped reading must not block Wait.
	release := context.AfterFunc(ctx, func() { stdout.CloseWithError(os.ErrClosed) })
	s.running.Go(func() {
		defer release()
		result, _ := tree.Wait() // Wait fails only with ctx's error
		p.code = result.ExitCode
		stdinEnd.Close()
		stderrEnd.Close()
		<-stderrDone
		close(p.done)
		stdoutEnd.Close()
	})
	return p, nil
}

// disconnected returns the Failure for a lost connection. If the process has exited, it gives the exit code and the
// end of standard error in place of err.
func (p *process) disconnected(err error) *Failure {
	select {
	case <-p.done:
		return failure(0, "%s ended before it had finished, with exit code %d\n%s", p.name, p.code, p.stderr.text())
	default:
		return failure(0, "%s: %v", p.name, err)
	}
}

// eachLine calls f for each line of r, truncated to maxLine bytes.
func eachLine(r io.Reader, f func(string)) {
	reader := bufio.NewReaderSize(r, maxLine)
	for midLine := false; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		if !midLine {
			f(strings.ToValidUTF8(string(line), "\uFFFD"))
		}
		midLine = more
	}
}

// tail keeps the last lines of some output.
type tail struct {
	mu    sync.Mutex
	lines []string
}

func (t *tail) add(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines[max(0, len(t.lines)-tailLines+1):], line)
}

func (t *tail) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(t.lines, "\n")
}
