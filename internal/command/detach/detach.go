// Package detach starts processes that outlive the one that started them.
package detach

import "os/exec"

// Start starts a command that neither a client's end nor a terminal's reaches.
// Nobody waits for it, so it has to leave word of how it went by itself.
func Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = attributes()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // or a long-lived server would collect zombies
	return nil
}
