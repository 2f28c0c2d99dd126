package sandbox

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Without the network each program has a loopback interface of its own, so a command could not reach a background
// server. The supervisors therefore relay TCP between them. That of a live view listens on a Unix socket in the
// workspace's ports folder. A caller sends one line: a port to be connected to, or 0 for the list of open ports.
// Every supervisor opens those ports on its own loopback interface, and passes on what arrives.

const relayInterval = 100 * time.Millisecond

type relay struct {
	dir    string       // the ports folder, by descriptor, since the view hides it
	name   string       // of this supervisor's socket, if it has one
	socket net.Listener // nil unless the program's ports are offered

	mu       sync.Mutex
	mirrored map[remotePort][]net.Listener
}

type remotePort struct {
	socket string
	port   int
}

// openRelay must be called before the mounts are made. It returns nil if there is nothing to relay.
func (j *jail) openRelay() (*relay, error) {
	if j.Ports == "" {
		return nil, nil
	}
	fd, err := unix.Open(j.Ports, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r := &relay{dir: fmt.Sprintf("/proc/self/fd/%d/", fd), mirrored: map[remotePort][]net.Listener{}}
	for _, socket := range r.sockets() {
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
		} else if errors.Is(err, unix.ECONNREFUSED) {
			_ = os.Remove(socket) // its supervisor has ended
		}
	}
	if j.LiveRoot != "" {
		r.name = rand.Text()
		r.socket, err = net.Listen("unix", r.dir+r.name)
	}
	return r, err
}

// start opens the ports that are known now before it returns, so that the program finds them at once.
func (r *relay) start() {
	if r == nil {
		return
	}
	if r.socket != nil {
		go acceptAll(r.socket, r.serve)
	}
	r.mirror()
	go func() {
		for range time.Tick(relayInterval) {
			r.mirror()
		}
	}()
}

// sockets lists the other supervisors' sockets.
func (r *relay) sockets() (paths []string) {
	entries, _ := os.ReadDir(r.dir)
	for _, e := range entries {
		if e.Name() != r.name {
			paths = append(paths, r.dir+e.Name())
		}
	}
	return paths
}

// mirror makes the ports on this loopback interface match those that the others offer.
func (r *relay) mirror() {
	offered := map[remotePort]bool{}
	for _, socket := range r.sockets() {
		conn, err := remotePort{socket, 0}.dial()
		if err != nil {
			continue
		}
		_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
		list, _ := io.ReadAll(conn)
		conn.Close()
		for field := range strings.FieldsSeq(string(list)) {
			if port, err := strconv.Atoi(field); err == nil {
				offered[remotePort{socket, port}] = true
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for remote, listeners := range r.mirrored {
		if !offered[remote] {
			for _, l := range listeners {
				l.Close()
			}
			delete(r.mirrored, remote)
		}
	}
	for remote := range offered {
		if r.mirrored[remote] != nil || slices.Contains(listeningPorts(), remote.port) {
			continue
		}
		for _, address := range loopback(remote.port) {
			if l, err := net.Listen("tcp", address); err == nil {
				r.mirrored[remote] = append(r.mirrored[remote], l)
				go acceptAll(l, func(local net.Conn) {
					if far, err := remote.dial(); err == nil {
						pipe(local, local, far)
					}
				})
			}
		}
	}
}

func (p remotePort) dial() (net.Conn, error) {
	conn, err := net.Dial("unix", p.socket)
	if err == nil {
		_, _ = fmt.Fprintln(conn, p.port) // a broken connection shows when it is read
	}
	return conn, err
}

// serve answers another supervisor.
func (r *relay) serve(conn net.Conn) {
	in := bufio.NewReader(conn)
	line, _ := in.ReadString('\n')
	port, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		return
	}
	if port == 0 {
		for _, own := range r.ownPorts() {
			fmt.Fprintln(conn, own)
		}
		return
	}
	for _, address := range loopback(port) {
		if local, err := net.Dial("tcp", address); err == nil {
			pipe(conn, in, local)
			return
		}
	}
}

// ownPorts lists the ports on which the program listens.
func (r *relay) ownPorts() []int {
	r.mu.Lock()
	defer r.mu.Unlock()
	ports := listeningPorts()
	for remote := range r.mirrored {
		ports = slices.DeleteFunc(ports, func(port int) bool { return port == remote.port })
	}
	return ports
}

func listeningPorts() (ports []int) {
	const listening = "0A"
	for _, file := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(file)
		for line := range strings.Lines(string(table)) {
			// The columns are a number, the local address as "address:port" in hex, the remote one, and the state.
			if columns := strings.Fields(line); len(columns) > 3 && columns[3] == listening {
				_, hex, _ := strings.Cut(columns[1], ":")
				if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
					ports = append(ports, int(port))
				}
			}
		}
	}
	return ports
}

func loopback(port int) []string {
	return []string{fmt.Sprintf("127.0.0.1:%d", port), fmt.Sprintf("[::1]:%d", port)}
}

func acceptAll(l net.Listener, serve func(net.Conn)) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			serve(conn)
		}()
	}
}

// pipe copies both ways between two connections until both directions have ended, and closes far.
func pipe(near net.Conn, fromNear io.Reader, far net.Conn) {
	defer far.Close()
	send := func(to net.Conn, from io.Reader) {
		_, _ = io.Copy(to, from)
		_ = to.(interface{ CloseWrite() error }).CloseWrite()
	}
	var sending sync.WaitGroup
	sending.Go(func() { send(far, fromNear) })
	send(near, far)
	sending.Wait()
}
