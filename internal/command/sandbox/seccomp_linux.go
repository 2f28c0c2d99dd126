package sandbox

import (
	"bytes"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The instructions of a seccomp filter.
const (
	bpfLoad   = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	bpfEquals = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	bpfReturn = unix.BPF_RET | unix.BPF_K
)

// listen installs a seccomp filter on this thread, and returns the descriptor on which its notifications arrive.
func listen(filter []unix.SockFilter) (listener uintptr, ok bool) {
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	for _, extra := range []uintptr{unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, 0} { // the first needs Linux 5.19
		listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags|extra, uintptr(unsafe.Pointer(&program)))
		if errno == 0 {
			return listener, true
		}
	}
	return 0, false
}

// notice and reply are the kernel's seccomp_notif and seccomp_notif_resp.
type notice struct {
	id      uint64
	pid, _  uint32
	call, _ uint32
	_       uint64
	args    [6]uint64
}

type reply struct {
	id, value uint64
	failure   int32 // a negated errno
	flags     uint32
}

// answerNotices answers each notification in turn, until the last process has exited.
func answerNotices(listener uintptr, answer func(notice) reply) {
	for {
		var n notice
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n)))
		if errno != 0 {
			// Either a caller was interrupted, or the last process has exited.
			poll := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
			if _, err := unix.Poll(poll, -1); err == nil && poll[0].Revents&unix.POLLIN == 0 {
				return
			}
			continue
		}
		r := answer(n)
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r)))
	}
}

// read copies from the calling process's memory, and returns how many bytes it got.
func (n notice) read(address uint64, into []byte) int {
	memory, err := unix.Open(fmt.Sprintf("/proc/%d/mem", n.pid), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(memory)
	size, _ := unix.Pread(memory, into, int64(address))
	return max(size, 0)
}

// text reads a path from the calling process's memory. It returns "" if there is none.
func (n notice) text(address uint64) string {
	var buf [unix.PathMax]byte
	if text, _, ended := bytes.Cut(buf[:n.read(address, buf[:])], []byte{0}); ended {
		return string(text)
	}
	return ""
}
