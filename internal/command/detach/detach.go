// Package detach starts processes that outlive the one that started them.
package detach

import "os/exec"

// Start starts a command that keeps running when the MCP client exits or the terminal closes. Its exit status is
// discarded, so it must record its own outcome.
func Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = attributes()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // reap it, or a long-lived server would accumulate zombies
	return nil
}
