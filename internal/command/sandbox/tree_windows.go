package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Shell returns the arguments that run a command line with the bash of Git for
// Windows: remit reads commands as POSIX shell, so cmd.exe must not run them.
func Shell(line string) []string {
	if git, err := exec.LookPath("git"); err == nil {
		for _, up := range []string{`..`, `..\..`} {
			if bash, err := exec.LookPath(filepath.Join(filepath.Dir(git), up, "bin", "bash.exe")); err == nil {
				return []string{bash, "-c", line}
			}
		}
	}
	return []string{"sh", "-c", line}
}

// tree is a job object, which ends its processes when its last handle closes.
type tree struct {
	cmd  *exec.Cmd
	stop func()
}

func startTree(c Command, _ *jail, stdio [3]*os.File) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("creating a job object: %w", err)
	}
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env = c.Dir, c.environ()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdio[0], stdio[1], stdio[2]
	// Suspended, so that it starts nothing before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	t := &tree{cmd: cmd, stop: sync.OnceFunc(func() {
		_ = windows.TerminateJobObject(job, 128+9)
		_ = windows.CloseHandle(job)
	})}
	if err := cmd.Start(); err != nil {
		t.stop()
		return nil, err
	}
	if err := resumeIn(job, cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		t.wait()
		return nil, fmt.Errorf("putting %s in a job object: %w", c.Args[0], err)
	}
	return t, nil
}

func resumeIn(job windows.Handle, pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, limitErr := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := cmp.Or(limitErr, windows.AssignProcessToJobObject(job, process)); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// wait never reports processes that were left running, since the job also holds the console's own.
func (t *tree) wait() (code int, leftRunning bool) {
	defer t.stop()
	_ = t.cmd.Wait()
	return t.cmd.ProcessState.ExitCode(), false
}
