package git

import (
	"os/exec"
	"syscall"
)

// dieWithParent makes the kernel stop git when this process dies. Otherwise git could
// go on writing a checkout that the next worker is already removing.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
