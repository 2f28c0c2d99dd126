package agenttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/thirdparty"
)

// Tmux returns the path of tmux, which a [Terminal] needs. Like [Install], it comes before [Isolate].
func Tmux(t testing.TB) string {
	t.Helper()
	return filepath.Join(thirdparty.Conda(t, "tmux=3.6a"), "bin", "tmux")
}

// Terminal is a program that runs interactively, with a test at its keyboard.
type Terminal struct {
	t            testing.TB
	home         *Home
	tmux, socket string
}

// Terminal starts a program of Bin in dir, under a tmux server of its own that ends with the test.
func (h *Home) Terminal(dir, program string, args ...string) *Terminal {
	h.t.Helper()
	sockets, err := os.MkdirTemp("", "tmux") // the test's own folder has too long a name for a socket
	if err != nil {
		h.t.Fatal(err)
	}
	term := &Terminal{t: h.t, home: h, tmux: Tmux(h.t), socket: filepath.Join(sockets, "s")}
	h.t.Cleanup(func() {
		if h.t.Failed() {
			h.t.Logf("the screen of %s:\n%s", program, term.Screen())
		}
		term.Close()
		_ = os.RemoveAll(sockets)
	})
	term.must(append([]string{"new-session", "-d", "-x", "100", "-y", "150", "-c", dir, "env", filepath.Join(h.Bin, program)}, args...)...)
	return term
}

func (term *Terminal) run(args ...string) ([]byte, error) {
	cmd := exec.Command(term.tmux, append([]string{"-u", "-f", os.DevNull, "-S", term.socket}, args...)...) //nolint:noctx // it also runs after the test's context has ended
	cmd.Env = term.home.Env()
	return cmd.CombinedOutput()
}

func (term *Terminal) must(args ...string) {
	term.t.Helper()
	if out, err := term.run(args...); err != nil {
		term.t.Fatalf("tmux %s: %v: %s", args[0], err, out)
	}
}

// Screen returns the text that the terminal shows.
func (term *Terminal) Screen() string {
	out, _ := term.run("capture-pane", "-p", "-J") // once the program has ended, it is tmux's error
	return strings.TrimSpace(string(out))
}

// Await waits until the screen shows a text.
func (term *Terminal) Await(text string) {
	term.t.Helper()
	term.until("show "+text, func() bool { return strings.Contains(term.Screen(), text) })
}

// AwaitGone waits until the screen no longer shows a text.
func (term *Terminal) AwaitGone(text string) {
	term.t.Helper()
	term.until("clear "+text, func() bool { return !strings.Contains(term.Screen(), text) })
}

func (term *Terminal) until(what string, happened func() bool) {
	term.t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			term.t.Fatalf("the terminal did not %s", what)
		}
	}
}

// Enter types a line at the prompt, and sends it.
func (term *Terminal) Enter(line string) {
	term.t.Helper()
	term.must("send-keys", "-l", line)
	term.Await(line)
	term.must("send-keys", "Enter")
}

// Choose waits for a menu that has an item with a text, moves the pointer down to it, and picks it.
func (term *Terminal) Choose(item string) {
	term.t.Helper()
	term.Await(item)
	time.Sleep(500 * time.Millisecond) // a menu ignores keys in its first moments; this only spares press a second try
	for range 10 {
		if _, line := term.pointer(); strings.Contains(line, item) {
			term.press("Enter")
			return
		}
		term.press("Down")
	}
	term.t.Fatalf("the menu's pointer never reaches %q", item)
}

// pointer returns the line that a menu's pointer is at, and the one above, which tells one question from the next.
func (term *Terminal) pointer() (above, line string) {
	lines := strings.Split(term.Screen(), "\n")
	for i := 1; i < len(lines); i++ {
		if strings.Contains(lines[i], "❯") {
			above, line = lines[i-1], lines[i]
		}
	}
	return above, line
}

// press presses a key in a menu, and again if that has long had no effect.
func (term *Terminal) press(key string) {
	term.t.Helper()
	wasAbove, was := term.pointer()
	next := time.Now()
	term.until("react to "+key, func() bool {
		above, line := term.pointer()
		if above == wasAbove && line == was && time.Now().After(next) {
			term.must("send-keys", key)
			next = time.Now().Add(15 * time.Second)
		}
		return above != wasAbove || line != was
	})
}

// Close hangs up, as closing the window does, and waits until the program has ended.
func (term *Terminal) Close() {
	term.t.Helper()
	pid, err := term.run("display-message", "-p", "#{pane_pid}")
	if err != nil {
		return // it has ended already
	}
	term.must("kill-server")
	term.until("end", func() bool {
		program, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline") // empty for a zombie
		return len(program) == 0
	})
}
