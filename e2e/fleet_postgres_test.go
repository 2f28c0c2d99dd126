//go:build e2e && linux

package e2e

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
)

const (
	fleetPassword = "dummy-horse-battery"
	fleetNobody   = 65534
)

// fleetPostgres is a PostgreSQL server on loopback, which requires a password.
type fleetPostgres struct {
	t                 *testing.T
	URL               string
	prefix, dir, port string
	server            *exec.Cmd
}

func fleetStartPostgres(t *testing.T) *fleetPostgres {
	t.Helper()
	// PostgreSQL refuses to run as root, and another user can enter neither root's cache nor t.TempDir.
	if os.Getuid() == 0 {
		t.Setenv("REMIT_TOOLS", "/var/cache/remit-tools")
	}
	prefix := thirdparty.Conda(t, "postgresql=18.6")
	dir, err := os.MkdirTemp("", "remit-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	p := &fleetPostgres{t: t, prefix: prefix, dir: dir}
	err = os.WriteFile(filepath.Join(dir, "password"), []byte(fleetPassword), 0o644)
	if os.Getuid() == 0 {
		err = cmp.Or(err, os.Chown(dir, fleetNobody, fleetNobody))
	}
	if err != nil {
		t.Fatal(err)
	}
	if out, err := p.command("initdb", "-D", "data", "-U", "remit", "--pwfile", "password", "--auth", "scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, p.port, _ = net.SplitHostPort(listener.Addr().String())
	listener.Close()
	p.URL = fmt.Sprintf("postgres://remit:%s@127.0.0.1:%s/postgres?sslmode=disable", fleetPassword, p.port)
	t.Cleanup(p.Crash)
	p.Start()
	return p
}

func (p *fleetPostgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.prefix, "bin", name), args...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=GMT0"}
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: fleetNobody, Gid: fleetNobody}}
	}
	return cmd
}

// Start returns once the server answers. Only its processes ever crash, not the
// machine, so it loses nothing without fsync.
func (p *fleetPostgres) Start() {
	p.t.Helper()
	p.server = p.command("postgres", "-D", "data", "-p", p.port, "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=",
		"-c", "fsync=off", "-c", "log_min_messages=fatal")
	p.server.Stderr = p.t.Output()
	if err := p.server.Start(); err != nil {
		p.t.Fatal(err)
	}
	remittest.Eventually(p.t, "PostgreSQL answers", func() bool {
		conn, err := pgx.Connect(p.t.Context(), p.URL)
		return err == nil && conn.Close(p.t.Context()) == nil
	})
}

// Crash ends the server without a checkpoint, so that it must recover.
func (p *fleetPostgres) Crash() {
	if p.server != nil && p.server.Process != nil {
		_ = p.server.Process.Signal(syscall.SIGQUIT)
		_ = p.server.Wait()
		p.server = nil
	}
}
