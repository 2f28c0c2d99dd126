//go:build unix

package sandbox

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// Shell returns the arguments that run a command line: bash where there is one,
// since that is what agents write, and otherwise sh.
func Shell(line string) []string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return []string{bash, "-c", line}
	}
	return []string{"/bin/sh", "-c", line}
}

// tree is the caller's end of a supervisor.
type tree struct {
	supervisor *exec.Cmd
	status     *os.File
	reports    *json.Decoder
	stop       func()
}

// setupError is a failure to set up the sandbox, as opposed to a failure to start the program.
type setupError struct{ cause string }

func (e *setupError) Error() string { return e.cause }

func startTree(c Command, j *jail, stdio [3]*os.File) (*tree, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	specPipe, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer specPipe.Close()
	status, statusEnd, err := os.Pipe()
	if err != nil {
		lifeline.Close()
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: []string{supervisorName}, Env: []string{},
		Stdin: stdio[0], Stdout: stdio[1], Stderr: stdio[2],
		ExtraFiles:  []*os.File{specPipe, statusEnd},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	j.isolate(cmd)
	err = cmd.Start()
	statusEnd.Close()
	if err != nil {
		lifeline.Close()
		status.Close()
		if j != nil {
			err = &setupError{fmt.Sprintf("creating a user namespace: %v", err)}
		}
		return nil, err
	}
	specPipe.Close()
	t := &tree{supervisor: cmd, status: status, reports: json.NewDecoder(status)}
	t.stop = sync.OnceFunc(func() {
		lifeline.Close()
		time.AfterFunc(10*grace, func() { _ = cmd.Process.Kill() })
	})

	var first report
	err = json.NewEncoder(lifeline).Encode(launchSpec{Args: toBytes(c.Args), Env: toBytes(c.environ()), Dir: c.Dir, Jail: j})
	if err == nil {
		err = t.reports.Decode(&first)
	}
	switch {
	case err != nil:
		err = fmt.Errorf("the supervisor of %s ended early: %w", c.Args[0], err)
	case first.SetupError != "":
		err = &setupError{first.SetupError}
	case first.NotFound:
		err = &exec.Error{Name: c.Args[0], Err: exec.ErrNotFound}
	case first.Errno != 0:
		err = &fs.PathError{Op: first.Op, Path: first.Path, Err: first.Errno}
	default:
		return t, nil
	}
	t.stop()
	t.wait()
	return nil, err
}

func (t *tree) wait() (code int, leftRunning bool) {
	defer t.stop()
	defer t.status.Close()
	var last report
	if err := t.reports.Decode(&last); err != nil {
		_ = t.supervisor.Wait()
		return exitCode(t.supervisor.ProcessState.Sys().(syscall.WaitStatus)), false
	}
	// The process tree has ended. Unmounting is slow, so do not wait for it.
	go func() { _ = t.supervisor.Wait() }()
	return last.ExitCode, last.LeftRunning
}

func exitCode(s syscall.WaitStatus) int {
	if s.Signaled() {
		return 128 + int(s.Signal())
	}
	return s.ExitStatus()
}

// toBytes protects text that is not UTF-8 from JSON, which would replace it.
func toBytes(texts []string) [][]byte {
	out := make([][]byte, len(texts))
	for i, s := range texts {
		out[i] = []byte(s)
	}
	return out
}

func toStrings(texts [][]byte) []string {
	out := make([]string, len(texts))
	for i, b := range texts {
		out[i] = string(b)
	}
	return out
}
