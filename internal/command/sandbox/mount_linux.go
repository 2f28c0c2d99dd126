package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// mountKind is a kind of mount. If two mounts have the same target, the later kind goes on top.
type mountKind int

const (
	readOnly mountKind = iota // Source, read-only
	writable                  // Source, as it is
	overlay                   // Target, with what is written kept in Source
	empty                     // a new folder in memory
	common                    // a new folder in memory that every user may write to
	masked                    // Source over a file, if that is still there
	terminals
	processes
)

type mount struct {
	Kind                 mountKind
	Target, Source, Work string
	Optional             bool // a failure is ignored, because the program then only sees less
}

// mountAll builds the program's file tree. It first creates every mount detached, while the sources can still be
// reached and written. Then it makes the root read-only, and attaches the mounts, parents first.
func (j *jail) mountAll() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("mounting in a user namespace: %w", err)
	}
	mounts := slices.Concat(j.Mounts, []mount{{Kind: processes, Target: "/proc"}})
	if j.Sealed {
		mounts = append(mounts, devices()...)
	}
	slices.SortStableFunc(mounts, func(a, b mount) int {
		if a.Target == b.Target {
			return int(a.Kind - b.Kind)
		}
		return strings.Compare(a.Target, b.Target)
	})
	mounts = slices.Compact(mounts)
	detached := make([]int, len(mounts))
	for i, m := range mounts {
		fd, err := m.detached()
		if err == nil {
			defer unix.Close(fd)
			detached[i] = fd
		} else {
			detached[i] = -1
			if !m.Optional {
				return fmt.Errorf("mounting %s: %w", m.Target, err)
			}
		}
	}
	if j.Sealed {
		attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV}
		if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &attr); err != nil {
			return fmt.Errorf("making the machine read-only, which needs Linux 5.12: %w", err)
		}
	}
	for i, m := range mounts {
		if err := m.attach(detached[i]); err != nil && !m.Optional {
			return fmt.Errorf("attaching %s: %w", m.Target, err)
		}
	}
	if !j.Sealed {
		return nil
	}
	return errors.Join(linkDevices(), sealKernelSettings())
}

func (m mount) detached() (int, error) {
	switch m.Kind {
	case overlay:
		return m.overlay()
	case empty:
		return newFilesystem("tmpfs", "mode=0755")
	case common:
		return newFilesystem("tmpfs", "mode=1777")
	case terminals:
		return newFilesystem("devpts", "ptmxmode=0666", "mode=0620")
	case processes:
		return newFilesystem("proc")
	}
	fd, err := unix.OpenTree(unix.AT_FDCWD, m.Source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	// A device works on a read-only mount, where its mode cannot be changed.
	info, statErr := os.Stat(m.Source)
	isDevice := statErr == nil && info.Mode()&fs.ModeDevice != 0
	if err == nil && (m.Kind != writable || isDevice) {
		err = unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	}
	return fd, err
}

func (m mount) overlay() (int, error) {
	// volatile: otherwise unmounting syncs the whole file system underneath.
	options := []string{"userxattr", "volatile", "index=off", "metacopy=off"}
	for _, dir := range [][2]string{{"lowerdir", m.Target}, {"upperdir", m.Source}, {"workdir", m.Work}} {
		// Pass each folder by descriptor, because options cannot hold long paths, commas or colons.
		fd, err := unix.Open(dir[1], unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return -1, err
		}
		defer unix.Close(fd)
		options = append(options, dir[0]+"=/proc/self/fd/"+strconv.Itoa(fd))
	}
	fd, err := newFilesystem("overlay", options...)
	if err != nil {
		return -1, fmt.Errorf("an overlay needs Linux 5.13, and a folder with no other mount inside it: %w", err)
	}
	return fd, nil
}

func newFilesystem(kind string, options ...string) (int, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(config)
	for _, option := range options {
		if key, value, ok := strings.Cut(option, "="); ok {
			err = unix.FsconfigSetString(config, key, value)
		} else {
			err = unix.FsconfigSetFlag(config, key)
		}
		if err != nil {
			return -1, fmt.Errorf("option %s: %w", option, err)
		}
	}
	if err := unix.FsconfigCreate(config); err != nil {
		return -1, err
	}
	attrs := unix.MOUNT_ATTR_NOSUID
	if kind == "proc" {
		attrs |= unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOEXEC
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, attrs)
}

// attach attaches a detached mount, creating the mount point if /tmp, /dev or a hidden folder lacks it. It follows no
// link, because an earlier program may have left one in /tmp.
func (m mount) attach(fd int) error {
	open := func() (int, error) {
		return unix.Openat2(unix.AT_FDCWD, m.Target, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	}
	point, err := open()
	if errors.Is(err, unix.ENOENT) {
		if m.Kind == masked {
			return nil
		}
		if err = m.makePoint(fd); err == nil {
			point, err = open()
		}
	}
	if err != nil {
		return err
	}
	defer unix.Close(point)
	return unix.MoveMount(fd, "", point, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

func (m mount) makePoint(fd int) error {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return os.MkdirAll(m.Target, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(m.Target), 0o755); err != nil {
		return err
	}
	return os.WriteFile(m.Target, nil, 0o600)
}

// devices returns the mounts for a /dev without disks or other people's terminals.
func devices() []mount {
	mounts := []mount{{Kind: empty, Target: "/dev"}, {Kind: common, Target: "/dev/shm"}, {Kind: terminals, Target: "/dev/pts"}}
	for _, path := range resolve([]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}) {
		mounts = append(mounts, mount{Kind: readOnly, Target: path, Source: path})
	}
	return mounts
}

func linkDevices() error {
	return errors.Join(
		os.Symlink("/proc/self/fd", "/dev/fd"),
		os.Symlink("fd/0", "/dev/stdin"),
		os.Symlink("fd/1", "/dev/stdout"),
		os.Symlink("fd/2", "/dev/stderr"),
		os.Symlink("pts/ptmx", "/dev/ptmx"),
	)
}

// sealKernelSettings makes read-only the parts of /proc that user id 0 may write without any capability.
func sealKernelSettings() error {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, path := range resolve([]string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/fs"}) {
		m := mount{Kind: readOnly, Target: path, Source: path}
		fd, err := m.detached()
		if err == nil {
			err = errors.Join(m.attach(fd), unix.Close(fd))
		}
		if err != nil {
			return fmt.Errorf("sealing %s: %w", path, err)
		}
	}
	return nil
}
