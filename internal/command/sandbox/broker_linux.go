package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"remit/internal/workspace"
)

// In a live view the workspace is mounted read-only, and that alone keeps the program from changing it. The broker is
// the part of the supervisor that makes the exceptions. The kernel notifies it of each system call that would write.
// It copies the call's paths, asks its caller about those in the workspace, and makes the change itself through a
// writable descriptor that the program cannot reach. Every other call continues, and meets the read-only mount.

// The descriptors that a live view's supervisor inherits.
const (
	liveRootFD   = 5 // the workspace, writable
	liveSocketFD = 6 // to the caller, who decides
)

var errNoListener = errors.New("a background process needs to intercept system calls, which takes amd64 or arm64, and no other tool doing so")

type broker struct {
	root     string
	listener uintptr
	calls    map[uint32]brokeredCall
	ask      *json.Encoder
	answers  *json.Decoder
}

// startBroker installs the seccomp filter on this thread, and answers its notifications from another.
func startBroker(root string) error {
	syscall.CloseOnExec(liveRootFD)
	syscall.CloseOnExec(liveSocketFD)
	arch, _ := renameCalls()
	if arch == 0 {
		return errNoListener
	}
	calls := brokeredCalls()
	listener, ok := listen(writeFilter(arch, calls))
	if !ok {
		return errNoListener
	}
	socket := os.NewFile(liveSocketFD, "writes")
	b := &broker{root: root, listener: listener, calls: calls, ask: json.NewEncoder(socket), answers: json.NewDecoder(socket)}
	go func() {
		runtime.LockOSThread()
		dropFileRights()
		answerNotices(listener, b.answer)
	}()
	return nil
}

// dropFileRights makes file permissions count for this thread as they do for the program.
func dropFileRights() {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var caps [2]unix.CapUserData
	if os.Geteuid() != 0 && unix.Capget(&header, &caps[0]) == nil {
		caps[0].Effective, caps[1].Effective = caps[0].Effective&(1<<unix.CAP_SYS_PTRACE), 0
		_ = unix.Capset(&header, &caps[0]) // on failure the caller still decides which files may be written
	}
}

// writeFilter notifies the broker of the calls that it handles, but not of an open that only reads.
func writeFilter(arch uint32, calls map[uint32]brokeredCall) []unix.SockFilter {
	const hasBits = unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
	allow := unix.SockFilter{Code: bpfReturn, K: unix.SECCOMP_RET_ALLOW}
	notify := unix.SockFilter{Code: bpfReturn, K: unix.SECCOMP_RET_USER_NOTIF}
	filter := []unix.SockFilter{{Code: bpfLoad, K: 4}, {Code: bpfEquals, K: arch, Jt: 1}, allow, {Code: bpfLoad, K: 0}}
	on := func(call uint32, steps ...unix.SockFilter) {
		filter = append(append(filter, unix.SockFilter{Code: bpfEquals, K: call, Jf: uint8(len(steps))}), steps...)
	}
	for number, call := range calls {
		if call.onlyWith == 0 {
			on(number, notify)
		} else {
			on(number, unix.SockFilter{Code: bpfLoad, K: 16 + 8*call.flagsAt}, unix.SockFilter{Code: hasBits, K: call.onlyWith, Jf: 1}, notify, allow)
		}
	}
	// A filter cannot see what these two would open. Programs fall back to the older calls.
	for _, number := range []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_OPENAT2} {
		on(number, unix.SockFilter{Code: bpfReturn, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)})
	}
	return append(filter, allow)
}

// errContinue leaves a call to the kernel.
var errContinue = errors.New("not brokered")

// request is one system call that waits for the broker.
type request struct {
	*broker
	notice
	value uint64 // what the call returns if it succeeds
	open  []int  // descriptors to close afterwards
}

func (b *broker) answer(n notice) reply {
	r := &request{broker: b, notice: n}
	err := b.calls[n.call].handle(r, n.args)
	for _, fd := range r.open {
		_ = unix.Close(fd)
	}
	if err == nil {
		return reply{id: n.id, value: r.value}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return reply{id: n.id, failure: -int32(errno)}
	}
	return reply{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
}

// target is a name in a folder of the workspace.
type target struct {
	path string      // from the root
	dir  int         // the folder, writable
	name string      // in the folder
	info fs.FileInfo // nil if nothing has the name
}

// locate reads a path from the program's memory and finds it in the workspace. It returns errContinue for a path that
// is elsewhere or cannot be resolved.
func (r *request) locate(dirFD, address uint64, follow bool) (target, error) {
	path := r.text(address)
	if path == "" {
		return target{}, errContinue
	}
	if !filepath.IsAbs(path) {
		link := fmt.Sprintf("/proc/%d/fd/%d", r.pid, int32(dirFD))
		if int32(dirFD) == unix.AT_FDCWD {
			link = fmt.Sprintf("/proc/%d/cwd", r.pid)
		}
		base, err := os.Readlink(link)
		if err != nil || !filepath.IsAbs(base) {
			return target{}, errContinue
		}
		path = base + "/" + path
	}
	path, ok := resolveEntry(path, follow)
	if !ok || !workspace.Within(r.root, path) {
		return target{}, errContinue
	}
	// A hidden folder inside the workspace is a writable mount of its own, and needs no help.
	var mounted unix.Statfs_t
	if path != r.root && (unix.Statfs(filepath.Dir(path), &mounted) != nil || mounted.Flags&unix.ST_RDONLY == 0) {
		return target{}, errContinue
	}
	t := target{}
	t.path, _ = filepath.Rel(r.root, path) // it is within the root
	t.name = filepath.Base(t.path)
	var err error
	// With no link allowed on the way, the path that is asked about is the path that is written.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS}
	if t.dir, err = unix.Openat2(liveRootFD, filepath.Dir(t.path), &how); err != nil {
		return target{}, errContinue
	}
	r.open = append(r.open, t.dir)
	if t.info, err = lstat(path); err != nil {
		return target{}, errContinue
	}
	return t, nil
}

// resolveEntry resolves the links in an absolute path whose last name need not exist. A link in that place is
// resolved only if follow is set.
func resolveEntry(path string, follow bool) (string, bool) {
	const mostLinks = 40
	for range mostLinks {
		// filepath.Dir would resolve ".." lexically, which is wrong after a link.
		dir, name := filepath.Split(strings.TrimRight(path, "/"))
		dir, err := filepath.EvalSymlinks(dir)
		if err != nil || workspace.Within("/proc", dir) { // /proc/self would be the supervisor
			return "", false
		}
		path = filepath.Join(dir, name)
		next, err := os.Readlink(path)
		switch {
		case err != nil || !follow:
			return path, true
		case filepath.IsAbs(next):
			path = next
		default:
			path = dir + "/" + next
		}
	}
	return "", false
}

// permit asks the caller about all that one system call changes.
func (r *request) permit(writes ...Write) error {
	asked := make([]wireWrite, len(writes))
	for i, w := range writes {
		asked[i] = wireWrite{[]byte(w.Path), w.Kind}
	}
	var allowed bool
	if r.ask.Encode(asked) != nil || r.answers.Decode(&allowed) != nil || !allowed {
		return unix.EROFS
	}
	return nil
}

// give makes a descriptor the call's result.
func (r *request) give(fd int, closeOnExec bool) error {
	add := struct { // the kernel's seccomp_notif_addfd
		id                     uint64
		_, source, _, newFlags uint32
	}{id: r.id, source: uint32(fd)}
	if closeOnExec {
		add.newFlags = unix.O_CLOEXEC
	}
	given, _, errno := unix.Syscall(unix.SYS_IOCTL, r.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&add)))
	if errno != 0 {
		return errno
	}
	r.value = uint64(given)
	return nil
}

// masked applies the program's umask to the mode of a new file or folder.
func (r *request) masked(mode uint64) uint32 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.pid))
	_, rest, _ := bytes.Cut(status, []byte("Umask:\t"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	umask, _ := strconv.ParseUint(string(line), 8, 32) // if it is unknown, the supervisor's own still applies
	return uint32(mode & 0o777 &^ umask)
}
