//go:build unix && !linux

package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

func (*jail) isolate(*exec.Cmd) {}
func (*jail) enter() error      { return nil }

// signalTree signals the program's process group and, while it still runs, its
// descendants in other groups. A daemon that has left both is out of reach.
func signalTree(program int, sig syscall.Signal) {
	children := map[int][]int{}
	if syscall.Kill(program, 0) == nil {
		// reap may collect ps first, so its error is meaningless.
		table, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
		for line := range strings.Lines(string(table)) {
			var pid, parent int
			if _, err := fmt.Sscan(line, &pid, &parent); err == nil {
				children[parent] = append(children[parent], pid)
			}
		}
	}
	_ = syscall.Kill(-program, sig)
	for _, pid := range descendants(children) {
		_ = syscall.Kill(pid, sig)
	}
}
