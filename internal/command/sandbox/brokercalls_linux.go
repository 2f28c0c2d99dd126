package sandbox

import (
	"cmp"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// arguments are those of a system call.
type arguments = [6]uint64

// brokeredCall is a system call that the broker makes for a program.
type brokeredCall struct {
	handle func(r *request, a arguments) error
	// If onlyWith is set, the call is brokered only when the argument at flagsAt has one of its bits.
	flagsAt, onlyWith uint32
}

// brokeredCalls returns this architecture's calls by number. An older call is handled as its "at" form.
func brokeredCalls() map[uint32]brokeredCall {
	const writing = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	const cwd = 1<<32 + unix.AT_FDCWD
	call := func(handle func(*request, arguments) error) brokeredCall { return brokeredCall{handle: handle} }
	renameat := call(func(r *request, a arguments) error { return r.rename(a[0], a[1], a[2], a[3], 0) })
	calls := map[uint32]brokeredCall{
		unix.SYS_OPENAT:     {func(r *request, a arguments) error { return r.openFile(a[0], a[1], a[2], a[3]) }, 2, writing},
		unix.SYS_FACCESSAT:  {func(r *request, a arguments) error { return r.access(a[0], a[1], a[2]) }, 2, unix.W_OK},
		unix.SYS_FACCESSAT2: {func(r *request, a arguments) error { return r.access(a[0], a[1], a[2]) }, 2, unix.W_OK},
		unix.SYS_MKDIRAT:    call(func(r *request, a arguments) error { return r.mkdir(a[0], a[1], a[2]) }),
		unix.SYS_UNLINKAT:   call(func(r *request, a arguments) error { return r.unlink(a[0], a[1], a[2]) }),
		unix.SYS_RENAMEAT2:  call(func(r *request, a arguments) error { return r.rename(a[0], a[1], a[2], a[3], a[4]) }),
		unix.SYS_LINKAT:     call(func(r *request, a arguments) error { return r.link(a[0], a[1], a[2], a[3], a[4]) }),
		unix.SYS_SYMLINKAT:  call(func(r *request, a arguments) error { return r.symlink(a[0], a[1], a[2]) }),
		unix.SYS_FCHMODAT:   call(func(r *request, a arguments) error { return r.chmod(a[0], a[1], a[2], 0) }),
		unix.SYS_FCHMODAT2:  call(func(r *request, a arguments) error { return r.chmod(a[0], a[1], a[2], a[3]) }),
		unix.SYS_FCHOWNAT:   call(func(r *request, a arguments) error { return r.chown(a[0], a[1], a[2], a[3], a[4]) }),
		unix.SYS_UTIMENSAT:  call(func(r *request, a arguments) error { return r.setTimes(a[0], a[1], a[2], a[3]) }),
		unix.SYS_TRUNCATE:   call(func(r *request, a arguments) error { return r.truncate(cwd, a[0], a[1]) }),
	}
	// Copying programs fail on a read-only file system, and go on where extended attributes are not supported.
	for _, number := range []uint32{unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR} {
		calls[number] = call(func(r *request, a arguments) error {
			_, err := r.existing(cwd, a[0], false)
			return cmp.Or(err, error(unix.EOPNOTSUPP))
		})
	}
	if runtime.GOARCH == "arm64" {
		calls[38] = renameat
		return calls
	}
	maps.Copy(calls, map[uint32]brokeredCall{
		2:   {func(r *request, a arguments) error { return r.openFile(cwd, a[0], a[1], a[2]) }, 1, writing},
		21:  {func(r *request, a arguments) error { return r.access(cwd, a[0], a[1]) }, 1, unix.W_OK},
		82:  call(func(r *request, a arguments) error { return r.rename(cwd, a[0], cwd, a[1], 0) }),
		83:  call(func(r *request, a arguments) error { return r.mkdir(cwd, a[0], a[1]) }),
		84:  call(func(r *request, a arguments) error { return r.unlink(cwd, a[0], unix.AT_REMOVEDIR) }),
		85:  call(func(r *request, a arguments) error { return r.openFile(cwd, a[0], writing&^unix.O_RDWR, a[1]) }),
		86:  call(func(r *request, a arguments) error { return r.link(cwd, a[0], cwd, a[1], 0) }),
		87:  call(func(r *request, a arguments) error { return r.unlink(cwd, a[0], 0) }),
		88:  call(func(r *request, a arguments) error { return r.symlink(a[0], cwd, a[1]) }),
		90:  call(func(r *request, a arguments) error { return r.chmod(cwd, a[0], a[1], 0) }),
		92:  call(func(r *request, a arguments) error { return r.chown(cwd, a[0], a[1], a[2], 0) }),
		94:  call(func(r *request, a arguments) error { return r.chown(cwd, a[0], a[1], a[2], unix.AT_SYMLINK_NOFOLLOW) }),
		264: renameat,
	})
	return calls
}

func (r *request) openFile(dir, path, flags, mode uint64) error {
	// The program never gets a writable folder's descriptor, from which it could reach any file.
	if flags&(unix.O_DIRECTORY|unix.O_PATH) != 0 {
		return errContinue
	}
	exclusive := flags&(unix.O_CREAT|unix.O_EXCL) == unix.O_CREAT|unix.O_EXCL
	t, err := r.locate(dir, path, flags&unix.O_NOFOLLOW == 0 && !exclusive)
	if err != nil {
		return err
	}
	writes := flags&(unix.O_WRONLY|unix.O_RDWR|unix.O_TRUNC) != 0
	if t.info == nil && flags&unix.O_CREAT == 0 || t.info != nil && (exclusive || !writes) {
		return errContinue
	}
	fd, err := r.openTarget(t, int(flags), mode)
	if err != nil {
		return err
	}
	return r.give(fd, flags&unix.O_CLOEXEC != 0)
}

// openTarget opens a regular file for writing, if the caller permits that.
func (r *request) openTarget(t target, flags int, mode uint64) (int, error) {
	kind := Update
	if t.info == nil || flags&unix.O_TRUNC != 0 {
		kind = Replace
	}
	if t.info != nil && !t.info.Mode().IsRegular() {
		return -1, errContinue
	}
	if err := r.permitInPlace(t, kind); err != nil {
		return -1, err
	}
	fd, err := unix.Openat(t.dir, t.name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, r.masked(mode))
	if err == nil {
		r.open = append(r.open, fd)
	}
	return fd, err
}

// permitInPlace asks about a change to a file's content or mode. A file with a second hard link is never changed,
// since its other name is not known.
func (r *request) permitInPlace(t target, kind WriteKind) error {
	switch {
	case t.info != nil && t.info.IsDir():
		kind = Modes
	case t.info != nil && t.info.Sys().(*syscall.Stat_t).Nlink > 1:
		return unix.EROFS
	}
	return r.permit(Write{t.path, kind})
}

// existing is locate for a call that needs the file to be there. The read-only mount would report EROFS for some that
// are missing.
func (r *request) existing(dir, path uint64, follow bool) (target, error) {
	t, err := r.locate(dir, path, follow)
	if err == nil && t.info == nil {
		err = unix.ENOENT
	}
	return t, err
}

// access answers by the file's permissions alone, since programs check a folder before they make their output in it.
func (r *request) access(dir, path, mode uint64) error {
	t, err := r.existing(dir, path, true)
	if err != nil {
		return err
	}
	return unix.Faccessat(t.dir, t.name, uint32(mode), unix.AT_EACCESS)
}

func (r *request) truncate(dir, path, size uint64) error {
	t, err := r.existing(dir, path, true)
	if err != nil {
		return err
	}
	if err := r.permitInPlace(t, Replace); err != nil {
		return err
	}
	fd, err := r.openTarget(t, unix.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return unix.Ftruncate(fd, int64(size))
}

func (r *request) mkdir(dir, path, mode uint64) error {
	t, err := r.creating(dir, path, Folder)
	if err != nil {
		return err
	}
	return unix.Mkdirat(t.dir, t.name, r.masked(mode))
}

func (r *request) symlink(content, dir, path uint64) error {
	t, err := r.creating(dir, path, Replace)
	if err != nil {
		return err
	}
	return unix.Symlinkat(r.text(content), t.dir, t.name)
}

// creating locates a name that must be new, and asks about it.
func (r *request) creating(dir, path uint64, kind WriteKind) (target, error) {
	t, err := r.locate(dir, path, false)
	if err != nil {
		return t, err
	} else if t.info != nil {
		return t, unix.EEXIST
	}
	return t, r.permit(Write{t.path, kind})
}

func (r *request) unlink(dir, path, flags uint64) error {
	t, err := r.existing(dir, path, false)
	if err != nil {
		return err
	}
	kind := Remove
	if t.info.IsDir() {
		kind = Folder
	} else if flags&unix.AT_REMOVEDIR != 0 {
		return unix.ENOTDIR
	}
	if err := r.permit(Write{t.path, kind}); err != nil {
		return err
	}
	return unix.Unlinkat(t.dir, t.name, int(flags))
}

func (r *request) rename(fromDir, fromPath, toDir, toPath, flags uint64) error {
	from, err := r.existing(fromDir, fromPath, false)
	if err != nil {
		return err
	}
	to, err := r.locate(toDir, toPath, false)
	if err != nil {
		return err
	} else if flags&^unix.RENAME_NOREPLACE != 0 {
		return unix.EINVAL // as on a file system that cannot exchange two names
	}
	// Moving a folder moves every file in it.
	var writes []Write
	top := filepath.Join(r.root, from.path)
	err = filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		inside := path[len(top):]
		if d.IsDir() {
			writes = append(writes, Write{from.path + inside, Folder}, Write{to.path + inside, Folder})
		} else {
			writes = append(writes, Write{from.path + inside, Remove}, Write{to.path + inside, Replace})
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := r.permit(writes...); err != nil {
		return err
	}
	return unix.Renameat2(from.dir, from.name, to.dir, to.name, uint(flags))
}

func (r *request) link(fromDir, fromPath, toDir, toPath, flags uint64) error {
	from, err := r.existing(fromDir, fromPath, flags&unix.AT_SYMLINK_FOLLOW != 0)
	if err != nil {
		return err
	}
	to, err := r.locate(toDir, toPath, false)
	if err != nil {
		return err
	} else if to.info != nil {
		return unix.EEXIST
	}
	if r.permit(Write{from.path, Link}, Write{to.path, Link}) != nil {
		return unix.EXDEV // programs then copy the file
	}
	return unix.Linkat(from.dir, from.name, to.dir, to.name, 0)
}

// changing locates a file whose mode, owner or times will change, and asks about it.
func (r *request) changing(dir, path, flags uint64) (target, error) {
	t, err := r.existing(dir, path, flags&unix.AT_SYMLINK_NOFOLLOW == 0)
	if err != nil {
		return t, err
	}
	return t, r.permitInPlace(t, Update)
}

func (r *request) chmod(dir, path, mode, flags uint64) error {
	t, err := r.changing(dir, path, flags)
	if err != nil {
		return err
	} else if t.info.Mode()&fs.ModeSymlink != 0 {
		return unix.EOPNOTSUPP
	}
	return unix.Fchmodat(t.dir, t.name, uint32(mode&0o777), 0)
}

func (r *request) chown(dir, path, user, group, flags uint64) error {
	t, err := r.changing(dir, path, flags)
	if err != nil {
		return err
	}
	return unix.Fchownat(t.dir, t.name, int(int32(user)), int(int32(group)), unix.AT_SYMLINK_NOFOLLOW)
}

func (r *request) setTimes(dir, path, address, flags uint64) error {
	t, err := r.changing(dir, path, flags)
	if err != nil {
		return err
	}
	times := [2]unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
	raw := unsafe.Slice((*byte)(unsafe.Pointer(&times)), unsafe.Sizeof(times))
	if address != 0 && r.read(address, raw) != len(raw) {
		return unix.EFAULT
	}
	return unix.UtimesNanoAt(t.dir, t.name, times[:], unix.AT_SYMLINK_NOFOLLOW)
}
