package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// jail is the confinement that a supervisor sets up. A nil one confines nothing.
type jail struct {
	Mounts    []mount
	Sealed    bool // everything that Mounts does not name is read-only
	NoNetwork bool
	NotBefore int64  // see awaitClock
	LiveRoot  string // the workspace, in a live view
	Ports     string // see Box

	files []*os.File // further descriptors for the supervisor
}

// isolate makes the supervisor start in new namespaces, as the same user, with the capabilities that mounting needs.
func (j *jail) isolate(supervisor *exec.Cmd) {
	if j == nil {
		return
	}
	supervisor.ExtraFiles = append(supervisor.ExtraFiles, j.files...)
	attr := supervisor.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID
	if j.Sealed {
		attr.Cloneflags |= unix.CLONE_NEWIPC
	}
	if j.NoNetwork {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	attr.AmbientCaps = []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_SYS_PTRACE,
		// The overlay copies files up with its mounter's rights.
		unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_FSETID,
	}
	if mapsEveryone() {
		attr.UidMappings, attr.GidMappings = identity("/proc/self/uid_map"), identity("/proc/self/gid_map")
		policy, _ := os.ReadFile("/proc/self/setgroups")
		attr.GidMappingsEnableSetgroups = strings.HasPrefix(string(policy), "allow")
		return
	}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
}

// mapsEveryone reports whether this process may map every user and group into a namespace, as root may. Other users
// can map only their own.
func mapsEveryone() bool {
	var caps [2]unix.CapUserData
	const needed = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &caps[0])
	return err == nil && caps[0].Effective&needed == needed
}

// identity maps each id that this namespace has to itself.
func identity(file string) []syscall.SysProcIDMap {
	table, _ := os.ReadFile(file)
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(table)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

// enter runs in the supervisor, on the thread that then starts the program.
func (j *jail) enter() error {
	if j == nil {
		return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
	relay, err := j.openRelay()
	if err != nil {
		return fmt.Errorf("relaying ports: %w", err)
	}
	if err := j.mountAll(); err != nil {
		return err
	}
	if j.NoNetwork {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("bringing up loopback: %w", err)
		}
		relay.start()
	}
	if err := dropPrivileges(); err != nil {
		return fmt.Errorf("dropping privileges: %w", err)
	}
	if j.Sealed {
		closeAbstractSockets()
	}
	if j.LiveRoot != "" {
		if err := startBroker(j.LiveRoot); err != nil {
			return err
		}
	} else if j.Sealed {
		assistRenames()
	}
	awaitClock(j.NotBefore)
	return os.Chdir("/")
}

// awaitClock waits until the coarse clock used for file timestamps has passed the moment at which the view was opened.
// Anything written after the program could have read it then has a later timestamp than that moment.
func awaitClock(opened int64) {
	for range 100 {
		var now unix.Timespec
		if unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) != nil || now.Nano() > opened {
			return
		}
		time.Sleep(250 * time.Microsecond)
	}
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// dropPrivileges stops the program from changing the mounts, and from taking over the supervisor, which could. If the
// program creates its own user namespace, the kernel locks the mounts together. Root keeps its rights over files and
// users.
func dropPrivileges() error {
	kept := []uintptr{unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID,
		unix.CAP_KILL, unix.CAP_SETGID, unix.CAP_SETUID, unix.CAP_SETFCAP}
	for c := uintptr(0); ; c++ {
		if slices.Contains(kept, c) {
			continue
		}
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the last one that this kernel knows
		} else if err != nil {
			return err
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var caps [2]unix.CapUserData
	if err := unix.Capget(&header, &caps[0]); err != nil {
		return err
	}
	caps[0].Inheritable, caps[1].Inheritable = 0, 0 // which empties the ambient set too
	return errors.Join(
		unix.Capset(&header, &caps[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
	)
}

// closeAbstractSockets blocks abstract Unix sockets, such as an X server's, which have no file that could be hidden.
// It needs Landlock and Linux 6.12, and otherwise does nothing.
func closeAbstractSockets() {
	attr := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno == 0 {
		_, _, _ = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
		_ = unix.Close(int(ruleset))
	}
}
