package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"remit/internal/workspace"
)

// Open makes an empty view, which the caller must close. Both it and Run may
// find that there is no sandbox here: see ErrUnavailable.
func Open(b Box) (v *View, err error) {
	lowers, err := b.resolveLowers()
	if err != nil {
		return nil, err
	}
	v = &View{box: b}
	if v.scratch, v.lock, err = newScratch(b.State); err != nil {
		return nil, err
	}
	for i, lower := range lowers {
		l := layer{lower, filepath.Join(v.scratch, "upper"+strconv.Itoa(i))}
		if err := l.create(); err != nil {
			return nil, errors.Join(err, v.Close())
		}
		v.layers = append(v.layers, l)
	}
	if b.Temp == "" {
		v.box.Temp = filepath.Join(v.scratch, "tmp")
		if err := os.Mkdir(v.box.Temp, 0o700); err != nil {
			return nil, errors.Join(err, v.Close())
		}
	}
	v.opened = time.Now()
	return v, nil
}

// resolveLowers resolves the links in the box's own paths, and returns the folders that need an overlay.
func (b *Box) resolveLowers() (lowers []string, err error) {
	if b.Root, err = filepath.EvalSymlinks(b.Root); err != nil {
		return nil, err
	}
	lowers = []string{b.Root}
	if b.GitDir != "" {
		if b.GitDir, err = filepath.EvalSymlinks(b.GitDir); err != nil {
			return nil, err
		}
		if !workspace.Within(b.Root, b.GitDir) {
			lowers = append(lowers, b.GitDir)
		}
	}
	return lowers, nil
}

func (l layer) create() error {
	info, err := os.Stat(l.lower)
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	if !mapsEveryone() && (int(owner.Uid) != os.Geteuid() || int(owner.Gid) != os.Getegid()) {
		return fmt.Errorf("%w: the workspace belongs to %d:%d, and a user namespace can change only files of the user's own %d:%d",
			ErrUnavailable, owner.Uid, owner.Gid, os.Geteuid(), os.Getegid())
	}
	// The root of an overlay takes its owner and mode from the upper folder.
	if err := os.Mkdir(l.upper, 0o700); err != nil {
		return err
	}
	return errors.Join(os.Chown(l.upper, int(owner.Uid), int(owner.Gid)), os.Chmod(l.upper, info.Mode()))
}

// Run runs a program in the view and waits for its whole tree.
func (v *View) Run(ctx context.Context, c Command) (Result, error) {
	if c.Dir == "" {
		c.Dir = v.box.Root
	}
	env := c.environ()
	j, err := v.jail()
	if err != nil {
		return Result{}, err
	}
	if err := j.addMounts(v.box, c.Args, env); err != nil {
		return Result{}, err
	}
	env = append(env, "TMPDIR=/tmp", "REMIT_SANDBOX=1")
	c.Env = env
	p, err := start(ctx, c, j)
	if _, ok := errors.AsType[*setupError](err); ok {
		// Report ErrUnavailable only if a view without the extra mounts fails too. Otherwise a program could leave
		// something behind that disables the sandbox for the next one.
		if unavailable := v.try(ctx); unavailable != nil {
			return Result{}, unavailable
		}
		return Result{}, fmt.Errorf("setting up the sandbox: %w", err)
	} else if err != nil {
		return Result{}, err
	}
	result, err := p.Wait()
	result.Hints = hints(result.Output, v.box.NoNetwork)
	return result, err
}

// jail plans the mounts that every run has.
func (v *View) jail() (*jail, error) {
	j := &jail{Sealed: true, NoNetwork: v.box.NoNetwork, NotBefore: v.opened.UnixNano()}
	for _, l := range v.layers {
		v.runs++ // a volatile mount's work folder cannot be reused
		work := filepath.Join(v.scratch, "work"+strconv.Itoa(v.runs))
		if err := os.Mkdir(work, 0o700); err != nil {
			return nil, err
		}
		j.Mounts = append(j.Mounts, mount{Kind: overlay, Target: l.lower, Source: l.upper, Work: work})
	}
	return j, nil
}

func (v *View) try(ctx context.Context) error {
	j, err := v.jail()
	if err != nil {
		return err
	}
	p, err := start(ctx, Command{Args: []string{"/bin/sh", "-c", ":"}}, j)
	if err != nil {
		return explain(err)
	}
	_, err = p.Wait()
	return err
}

// Start starts a program under the guard, as the package's Start does without
// one. See ErrUnavailable.
func (g Guard) Start(ctx context.Context, c Command) (*Process, error) {
	j := &jail{}
	for _, path := range g.ReadOnly {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil {
			return nil, err
		}
		j.Mounts = append(j.Mounts, mount{Kind: readOnly, Target: resolved, Source: resolved})
	}
	j.share(resolve(g.Writable))
	if err := j.hide(g.Hidden); err != nil {
		return nil, err
	}
	if c.Dir == "" {
		c.Dir, _ = os.Getwd() // enter it again after mounting, so that the guard covers it too
	}
	p, err := start(ctx, c, j)
	return p, explain(err)
}

// explain turns a failed set-up into ErrUnavailable, and names the system
// setting that is the likely cause.
func explain(err error) error {
	if _, ok := errors.AsType[*setupError](err); !ok {
		return err
	}
	for _, s := range []struct{ name, off string }{
		{"user.max_user_namespaces", "0"},
		{"kernel.unprivileged_userns_clone", "0"},
		{"kernel.apparmor_restrict_unprivileged_userns", "1"},
	} {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(s.name, ".", "/"))
		if strings.TrimSpace(string(value)) == s.off {
			return fmt.Errorf("%w: %w (sysctl %s is %s)", ErrUnavailable, err, s.name, s.off)
		}
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

func isWhiteout(info fs.FileInfo) bool {
	return info.Mode()&fs.ModeCharDevice != 0 && info.Sys().(*syscall.Stat_t).Rdev == 0
}

// isOpaque reports whether an upper folder replaces the one below it.
func isOpaque(dir string) bool {
	var value [1]byte
	n, err := unix.Lgetxattr(dir, "user.overlay.opaque", value[:])
	return err == nil && n == 1 && value[0] == 'y'
}

func dropOverlayMarks(file string) { _ = unix.Lremovexattr(file, "user.overlay.origin") }

// changedAt is the inode's change time, which no program can set back.
func changedAt(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}
