package sandbox

import (
	"fmt"
	"strings"
	"sync"
)

// outputLimit is small enough for a tool result to hold the output twice: as text and as structured content.
const outputLimit = 16 << 10

// headTail keeps the start and the end of a stream, in bounded memory. The end gets the larger share, because programs
// print their result last.
type headTail struct {
	mu               sync.Mutex
	head, tail       []byte
	headMax, tailMax int
	total            int64
}

func newHeadTail(limit int) *headTail {
	return &headTail{headMax: limit / 3, tailMax: limit - limit/3}
}

func (c *headTail) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(p))
	n := min(len(p), c.headMax-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[n:]...)
	if len(c.tail) > 2*c.tailMax {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.tailMax:]...)
	}
	return len(p), nil
}

func (c *headTail) text() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	tail := c.tail[max(0, len(c.tail)-c.tailMax):]
	gap := ""
	if omitted := c.total - int64(len(c.head)+len(tail)); omitted > 0 {
		gap = fmt.Sprintf("\n[... %d bytes left out ...]\n", omitted)
	}
	return strings.ToValidUTF8(string(c.head)+gap+string(tail), "\uFFFD")
}

// newest returns the last lines, as many as fit in half of the limit.
func (c *headTail) newest() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	const limit = outputLimit / 2 // less than tailMax, so that the gap after the head is never shown
	text := string(c.head) + string(c.tail)
	if len(text) > limit {
		text = text[len(text)-limit:]
		if _, lines, _ := strings.Cut(text, "\n"); lines != "" {
			text = lines
		}
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// hints explains the errors in a program's output that it would not have met
// outside the sandbox.
func hints(output string, noNetwork bool) []string {
	output = strings.ToLower(output)
	var found []string
	add := func(hint string, signs ...string) {
		for _, sign := range signs {
			if strings.Contains(output, sign) {
				found = append(found, hint)
				return
			}
		}
	}
	add("In the sandbox only the workspace, /tmp and toolchain caches can be written. A person can add a path to sandbox.writable in .orchestration/config.yaml.",
		"read-only file system", "erofs", "no such file or directory, mkdir '/") // the last is how Node's mkdir reports it
	add("EXDEV: in the sandbox the workspace is a file system of its own, and some folders in it cannot be renamed in one step. Use `mv` or `cp`, which cope with that.",
		"cross-device link", "exdev")
	add("EOVERFLOW: the sandbox cannot change a file, or anything in a folder, whose owner or group is not the user's own. Use the file tools, or ask a person to run `chgrp -R \"$(id -g)\"` on it.",
		"value too large for", "eoverflow")
	add("The sockets of the machine's services are closed to the sandbox. A person can add one to sandbox.writable in .orchestration/config.yaml.",
		"docker.sock", "podman.sock", ".s.pgsql", "mysqld.sock", "connect to bus")
	if noNetwork {
		add("The network is off for commands (sandbox.network in .orchestration/config.yaml).",
			"network is unreachable", "could not resolve", "name resolution", "eai_again", "enetunreach", "dial tcp")
	}
	return found
}
