package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// An overlay that an ordinary user has mounted returns EXDEV when a folder from the lower layer is renamed. mv then
// copies, but git mv, Python and Node.js fail. So the supervisor is notified of each rename before the kernel performs
// it, and first rebuilds such a folder in the upper layer, where it can be renamed. This is for compatibility, not
// security: every call continues to the kernel unchanged.

// renameCalls returns this architecture's AUDIT_ARCH value and its rename system calls, each with the position of the
// old path among its arguments.
func renameCalls() (arch uint32, pathArg map[uint32]int) {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64, map[uint32]int{82: 0, 264: 1, 316: 1}
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64, map[uint32]int{38: 1, 276: 1}
	}
	return 0, nil
}

// assistRenames installs the seccomp filter and starts watching renames. It does nothing where that is impossible,
// such as under another seccomp listener; a hint then explains the EXDEV error.
func assistRenames() {
	arch, calls := renameCalls()
	if arch == 0 {
		return
	}
	left := uint8(len(calls))
	filter := []unix.SockFilter{{Code: bpfLoad, K: 4}, {Code: bpfEquals, K: arch, Jf: left + 1}, {Code: bpfLoad, K: 0}}
	for call := range calls {
		filter = append(filter, unix.SockFilter{Code: bpfEquals, K: call, Jt: left})
		left--
	}
	filter = append(filter, unix.SockFilter{Code: bpfReturn, K: unix.SECCOMP_RET_ALLOW}, unix.SockFilter{Code: bpfReturn, K: unix.SECCOMP_RET_USER_NOTIF})
	if listener, ok := listen(filter); ok {
		go answerNotices(listener, func(n notice) reply {
			if path := n.oldPath(calls[n.call]); path != "" {
				if info, err := os.Lstat(path); err == nil && info.IsDir() {
					copyUp(path)
				}
			}
			return reply{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		})
	}
}

func (n notice) oldPath(arg int) string {
	path := strings.TrimRight(n.text(n.args[arg]), "/")
	switch dir := int32(n.args[0]); {
	case path == "":
		return ""
	case filepath.IsAbs(path):
		return path
	case arg == 0 || dir == unix.AT_FDCWD:
		return fmt.Sprintf("/proc/%d/cwd/%s", n.pid, path)
	default:
		return fmt.Sprintf("/proc/%d/fd/%d/%s", n.pid, dir, path)
	}
}

// copyUp rebuilds dir entirely in the upper layer, with the same contents.
func copyUp(dir string) {
	// filepath.Dir would resolve ".." lexically, which is wrong after a link.
	parent, err := filepath.EvalSymlinks(dir[:strings.LastIndexByte(dir, '/')+1])
	if err != nil {
		return
	}
	dir = filepath.Join(parent, filepath.Base(dir))
	aside := filepath.Join(parent, ".remit-"+rand.Text())
	if move(dir, aside) == nil {
		_ = syscall.Rename(aside, dir)
	}
}

// move renames a file or folder, and rebuilds a folder that cannot be renamed. If it fails, it puts back what it had
// moved.
func move(from, to string) error {
	if err := syscall.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	var old syscall.Stat_t
	entries, err := os.ReadDir(from)
	if err := errors.Join(err, syscall.Lstat(from, &old)); err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	err = errors.Join(os.Chown(to, int(old.Uid), int(old.Gid)), syscall.Chmod(to, old.Mode))
	for _, e := range entries {
		if err == nil {
			err = move(filepath.Join(from, e.Name()), filepath.Join(to, e.Name()))
		}
	}
	if err == nil {
		err = os.Remove(from)
	}
	if err != nil {
		for _, e := range entries {
			_ = syscall.Rename(filepath.Join(to, e.Name()), filepath.Join(from, e.Name()))
		}
		_ = os.Remove(to)
	}
	return err
}
