//go:build unix

package sandbox

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	supervisorName = "remit-supervisor"
	// grace is how long a program has between SIGTERM and SIGKILL: enough for
	// git to remove its lock files.
	grace = time.Second
)

// launchSpec is what a supervisor reads from descriptor 3. The pipe then stays open: when the caller closes it or
// dies, the supervisor ends the process tree.
type launchSpec struct {
	Args, Env [][]byte
	Dir       string
	Jail      *jail
}

// report is what a supervisor writes to descriptor 4: once when the program has
// started or failed to, and once when the last of its tree has gone.
type report struct {
	SetupError  string
	NotFound    bool
	Op, Path    string
	Errno       syscall.Errno
	ExitCode    int
	LeftRunning bool // the program exited, and processes that it had started were still running
}

func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		supervise()
		syscall.Exit(0)
	}
}

func supervise() {
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	lifeline, reports := os.NewFile(3, "lifeline"), json.NewEncoder(os.NewFile(4, "status"))
	var o launchSpec
	if json.NewDecoder(lifeline).Decode(&o) != nil {
		return
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	var pid int
	started := make(chan report)
	go func() {
		// The program inherits this thread's restrictions, and no other has them.
		runtime.LockOSThread()
		var failure report
		pid, failure = launch(o)
		started <- failure
	}()
	first := <-started
	_ = reports.Encode(first) // if the caller has died, the closed lifeline shows it
	if pid == 0 {
		return
	}
	for fd := range 3 {
		_ = syscall.Close(fd)
	}
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		stop <- syscall.SIGTERM
	}()

	exited, empty := make(chan int, 1), make(chan struct{})
	go reap(pid, exited, empty)
	var code int
	var leftRunning bool
	select {
	case code = <-exited:
		leftRunning = outlived(pid, empty)
	case <-stop:
		signalTree(pid, syscall.SIGTERM)
		select {
		case code = <-exited:
		case <-time.After(grace):
			signalTree(pid, syscall.SIGKILL)
			code = <-exited
		}
	}
	// Repeat, because a process may fork while the tree is being listed.
	for gone := false; !gone; {
		signalTree(pid, syscall.SIGKILL)
		select {
		case <-empty:
			gone = true
		case <-time.After(20 * time.Millisecond):
		}
	}
	_ = reports.Encode(report{ExitCode: code, LeftRunning: leftRunning})
}

// outlived reports whether any process outlives a program that has exited. It waits a moment for helpers that are about
// to end, such as git's maintenance.
func outlived(program int, empty <-chan struct{}) bool {
	select {
	case <-empty:
		// Where orphans are not adopted, they still show in the program's process group.
		return syscall.Kill(-program, 0) == nil
	case <-time.After(20 * time.Millisecond):
		// The timer also fires first if reap has not been scheduled yet.
		ended, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		return err == nil && ended == 0
	}
}

// reap collects children, adopted ones too, until there is none.
func reap(program int, exited chan<- int, empty chan<- struct{}) {
	defer close(empty)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == program {
			exited <- exitCode(status)
		} else if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

func launch(o launchSpec) (pid int, failure report) {
	if err := o.Jail.enter(); err != nil {
		return 0, report{SetupError: err.Error()}
	}
	failed := func(op, path string, err error) (int, report) {
		errno, ok := errors.AsType[syscall.Errno](err)
		if !ok {
			errno = syscall.EACCES
		}
		return 0, report{Op: op, Path: path, Errno: errno, NotFound: errors.Is(err, exec.ErrNotFound)}
	}
	if o.Dir != "" {
		if err := os.Chdir(o.Dir); err != nil {
			return failed("chdir", o.Dir, err)
		}
	}
	args, env := toStrings(o.Args), toStrings(o.Env)
	_ = os.Setenv("PATH", getenv(env, "PATH"))
	path, err := exec.LookPath(args[0])
	if err == nil {
		pid, err = syscall.ForkExec(path, args, &syscall.ProcAttr{
			Env: env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
		})
	}
	if err != nil {
		return failed("exec", args[0], err)
	}
	return pid, report{}
}

// descendants lists the processes below this one, given each one's children.
func descendants(children map[int][]int) []int {
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i]) // a reused process id must not cause an endless loop
	}
	return found
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
