// Package monitor notices an agent that is stuck, from its calls alone: the
// same failure again and again, lines changed back and forth, or repeated tries
// outside the scope. Each sign raises the level of the advice that it gets.
package monitor

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// Level is how strong the advice is.
type Level int

// The levels, from the mildest.
const (
	Retry    Level = iota + 1 // read the error, then retry
	Study                     // read the related code and rules
	Rethink                   // change approach
	Split                     // split the intent
	Escalate                  // ask a person
	Stop
)

// repeats is how often something must happen to be a sign.
const repeats = 3

// window is how many recent calls are remembered.
const window = 40

// Sign says that an agent seems stuck, and which level of advice it should get.
type Sign struct {
	Level Level
	Again bool // the last sign was already at the highest level
	Cause string
	Paths []string // the files concerned
}

// Call is a call that has ended.
type Call struct {
	Tool       string
	Arguments  string
	Failure    string // empty if the call succeeded
	OutOfScope bool
	Paths      []string
}

// Monitor watches the work under one intent. The zero value is ready, and it
// is safe for concurrent use.
type Monitor struct {
	mu         sync.Mutex
	calls      []seen
	edits      []edit
	level      Level
	quietCalls int // calls that succeeded since the last sign
	next       *Sign
}

type seen struct {
	Call, Failure uint64 // Failure is 0 for a success
	OutOfScope    bool
}

// hash is the same in every process, since a monitor may be stored. It must mix well, or the sums of unrelated edits
// look like an edit and its reverse.
func hash(text string) uint64 { return xxhash.Sum64String(text) }

// Observe takes note of a call, and returns a sign if there is one now.
func (m *Monitor) Observe(c Call) *Sign {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := seen{Call: hash(c.Tool + "\x00" + c.Arguments), OutOfScope: c.OutOfScope}
	if c.Failure != "" {
		now.Failure = hash(normalize(c.Failure)) | 1
	} else if slices.ContainsFunc(m.calls, func(s seen) bool { return s.Call == now.Call && s.Failure != 0 }) {
		// What kept failing works now.
		m.calls = slices.DeleteFunc(m.calls, func(s seen) bool { return s.Call == now.Call })
		m.level = 0
	}
	m.calls = append(m.calls[max(0, len(m.calls)-window+1):], now)

	same, outside := 0, 0
	for _, s := range m.calls {
		if s == now {
			same++
		}
		if s.OutOfScope {
			outside++
		}
	}
	sign := m.next
	m.next = nil
	switch {
	case c.OutOfScope && outside >= repeats:
		sign = &Sign{Cause: fmt.Sprintf("There have been %d tries to write outside the scope.", outside), Paths: c.Paths}
	case c.Failure != "" && same >= repeats:
		sign = &Sign{Cause: fmt.Sprintf("This call of %s has failed %d times in the same way.", c.Tool, same), Paths: c.Paths}
	case sign == nil:
		m.quietCalls++
		if m.quietCalls >= window/2 {
			m.level = max(m.level-1, 0)
			m.quietCalls = 0
		}
		return nil
	}
	sign.Again = m.level == Stop
	m.level = min(m.level+1, Stop)
	m.quietCalls = 0
	sign.Level = m.level
	return sign
}

var volatileText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b\d+(\.\d+)? ?(ms|s|µs|ns|sec\w*)\b|duration_ms:? [\d.]+|0x[0-9a-f]+|\d\d:\d\d:\d\d(\.\d+)?|goroutine \d+|/tmp/\S+`)
})

// normalize drops what differs between two runs that fail in the same way.
func normalize(failure string) string { return volatileText().ReplaceAllString(failure, "") }

// edit identifies a change to a file by the hashes of the added lines, minus those of
// the removed lines. The reverse change has the negative sum, whatever else has
// changed in the file meanwhile.
type edit struct {
	Path string
	Sum  uint64
}

// Edited takes note of a change to a file. Its sign, if any, comes with the next call.
func (m *Monitor) Edited(path string, before, after []byte) {
	sum := lineSum(after) - lineSum(before)
	if sum == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.edits = append(m.edits[max(0, len(m.edits)-window+1):], edit{path, sum})
	flips := 0
	for _, e := range m.edits {
		if e == (edit{path, sum}) || e == (edit{path, -sum}) {
			flips++
		}
	}
	if flips >= repeats && slices.Contains(m.edits, edit{path, -sum}) {
		m.next = &Sign{Cause: fmt.Sprintf("The same lines of %s have been changed back and forth %d times.", path, flips), Paths: []string{path}}
	}
}

func lineSum(content []byte) uint64 {
	var sum uint64
	for line := range bytes.Lines(content) {
		sum += hash(string(bytes.TrimSpace(line)))
	}
	return sum
}
