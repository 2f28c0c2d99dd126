package sandbox

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// streams are a program's three pipes. The program never gets a caller's own file, which it could reopen for writing
// through /proc, or a terminal that it could type into.
type streams struct {
	child      [3]*os.File
	input      *os.File
	ours       []*os.File
	output     *headTail
	copying    sync.WaitGroup
	slowWrites atomic.Int32 // counts writes in progress to a caller's file
}

func openStreams(c Command) (*streams, error) {
	s := &streams{output: newHeadTail(outputLimit)}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.child[0], s.input, s.ours = stdin, input, []*os.File{input}
	if s.child[1], err = s.collect(c.Stdout); err == nil {
		// Using one pipe for both streams keeps their order.
		s.child[2] = s.child[1]
		if c.Stdout != c.Stderr {
			s.child[2], err = s.collect(c.Stderr)
		}
	}
	if err != nil {
		s.closeChildEnds()
		s.drain()
		return nil, err
	}
	return s, nil
}

// feed copies the input to the program. It is called only after a successful start, so that after a failure the input
// is still unread for another attempt, such as one without the sandbox.
func (s *streams) feed(from io.Reader) {
	defer s.input.Close()
	if from != nil {
		_, _ = io.Copy(s.input, from) // a program need not read its input
	}
}

func (s *streams) collect(also io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.ours = append(s.ours, r)
	var to io.Writer = &plainText{to: s.output}
	if file, ok := also.(*os.File); ok {
		also = slowFile{file, &s.slowWrites}
	}
	if also != nil {
		to = io.MultiWriter(to, also)
	}
	s.copying.Go(func() {
		defer r.Close() // when the reader has gone, the program gets SIGPIPE
		_, _ = io.Copy(to, r)
	})
	return w, nil
}

// slowFile is a caller's file, such as a pipe to a pager, to which a write may block for a long time.
type slowFile struct {
	file *os.File
	busy *atomic.Int32
}

func (s slowFile) Write(p []byte) (int, error) {
	s.busy.Add(1)
	defer s.busy.Add(-1)
	return s.file.Write(p)
}

func (s *streams) closeChildEnds() {
	for _, f := range s.child {
		_ = f.Close() // nil, or closed already, where two streams share a pipe
	}
}

// drainLimit bounds the wait for a pipe that a process outside the tree holds open, or that a caller's writer has
// stopped reading.
const drainLimit = 10 * time.Second

func (s *streams) drain() {
	done := make(chan struct{})
	go func() { s.copying.Wait(); close(done) }()
	for waiting := true; waiting; {
		select {
		case <-done:
			waiting = false
		case <-time.After(drainLimit):
			waiting = s.slowWrites.Load() > 0
		}
	}
	for _, f := range s.ours {
		_ = f.Close()
	}
}
