package sandbox

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// streams are a program's three pipes. It never gets a caller's own file, which
// it could open again for writing through /proc, nor a terminal to type into.
type streams struct {
	child   [3]*os.File
	input   *os.File
	ours    []*os.File
	output  *clip
	copying sync.WaitGroup
	showing atomic.Int32 // writes under way to a caller's file
}

func openStreams(c Command) (*streams, error) {
	s := &streams{output: newClip(outputLimit)}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.child[0], s.input, s.ours = stdin, input, []*os.File{input}
	if s.child[1], err = s.collect(c.Stdout); err == nil {
		// One pipe for both keeps their order.
		if s.child[2] = s.child[1]; c.Stdout != nil || c.Stderr != nil {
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

// feed is called only once the program has started. If it cannot, the input is
// still whole for another attempt, such as one without the sandbox.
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
	var to io.Writer = s.output
	if file, ok := also.(*os.File); ok {
		also = shown{file, &s.showing}
	}
	if also != nil {
		to = io.MultiWriter(s.output, also)
	}
	s.copying.Go(func() {
		defer r.Close() // when the reader has gone, the program gets SIGPIPE
		_, _ = io.Copy(to, r)
	})
	return w, nil
}

// shown is a file, such as a pipe to a pager, that may take its time.
type shown struct {
	file *os.File
	busy *atomic.Int32
}

func (s shown) Write(p []byte) (int, error) {
	s.busy.Add(1)
	defer s.busy.Add(-1)
	return s.file.Write(p)
}

func (s *streams) closeChildEnds() {
	for _, f := range s.child {
		_ = f.Close() // nil, or closed already, where two streams share a pipe
	}
}

// drainLimit bounds the wait for a pipe that something outside the tree holds
// open, or that a caller's writer has stopped taking from.
const drainLimit = 10 * time.Second

func (s *streams) drain() {
	done := make(chan struct{})
	go func() { s.copying.Wait(); close(done) }()
	for waiting := true; waiting; {
		select {
		case <-done:
			waiting = false
		case <-time.After(drainLimit):
			waiting = s.showing.Load() > 0
		}
	}
	for _, f := range s.ours {
		_ = f.Close()
	}
}
