package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// StartLive starts a long-lived program in a live view: the real workspace, mounted read-only on a read-only machine.
// Unlike a [View] it shows each edit at once, file events included. The supervisor makes the program's writes to the
// workspace for it, if allow agrees to all that one system call changes. See ErrUnavailable.
func StartLive(ctx context.Context, b Box, c Command, allow func([]Write) bool) (p *Process, err error) {
	if unavailable := Probe(ctx, b); unavailable != nil {
		return nil, unavailable
	}
	if b.Root, err = filepath.EvalSymlinks(b.Root); err != nil {
		return nil, err
	}
	j := &jail{Sealed: true, NoNetwork: b.NoNetwork, LiveRoot: b.Root}
	j.Mounts = append(j.Mounts, mount{Kind: readOnly, Target: b.Root, Source: b.Root})
	if b.GitDir != "" {
		if b.GitDir, err = filepath.EvalSymlinks(b.GitDir); err != nil {
			return nil, err
		}
		j.Mounts = append(j.Mounts, mount{Kind: readOnly, Target: b.GitDir, Source: b.GitDir})
	}
	if b.Temp == "" {
		return nil, errors.New("a live view needs a folder for /tmp")
	}
	if b.NoNetwork && b.Ports != "" {
		if err := os.MkdirAll(b.Ports, 0o700); err != nil {
			return nil, err
		}
	}
	env := c.environ()
	if err := j.addMounts(b, c.Args, env); err != nil {
		return nil, err
	}
	c.Env = slices.Concat(env, []string{"TMPDIR=/tmp", "REMIT_SANDBOX=1"})

	root, err := os.Open(b.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "writes"), os.NewFile(uintptr(pair[1]), "writes")
	defer theirs.Close()
	go answerWrites(ours, allow)
	j.files = []*os.File{root, theirs} // see liveRootFD and liveSocketFD

	p, err = start(ctx, c, j)
	if setup, ok := errors.AsType[*setupError](err); ok && setup.cause == errNoListener.Error() {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, errNoListener)
	} else if ok {
		return nil, fmt.Errorf("setting up the sandbox: %w", err)
	}
	return p, err
}

// wireWrite is a [Write] between the supervisor and its caller. The path is bytes, because JSON would replace what is
// not UTF-8 in a string.
type wireWrite struct {
	Path []byte
	Kind WriteKind
}

// answerWrites answers a supervisor's questions until it has ended.
func answerWrites(socket *os.File, allow func([]Write) bool) {
	defer socket.Close()
	questions, answers := json.NewDecoder(socket), json.NewEncoder(socket)
	for {
		var asked []wireWrite
		if questions.Decode(&asked) != nil {
			return
		}
		writes := make([]Write, len(asked))
		for i, w := range asked {
			writes[i] = Write{string(w.Path), w.Kind}
		}
		if answers.Encode(allow(writes)) != nil {
			return
		}
	}
}
