package remittest

import (
	"os/exec"
	"testing"
)

// Start starts a program that is killed when the test ends, at the latest. Its standard error goes to the test's log.
func Start(t testing.TB, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { Kill(cmd) })
	return cmd
}

// Kill kills a program, and waits for it to end.
func Kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // it may have ended already
	_ = cmd.Wait()
}
