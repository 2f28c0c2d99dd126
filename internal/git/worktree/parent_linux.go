package worktree

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps git from going on with a checkout that the next worker is
// already removing.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
