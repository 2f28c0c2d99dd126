//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"remit/internal/testing/remittest"
)

// firefox drives Firefox through Marionette, its built-in WebDriver server. A message is JSON, after its length and a colon.
type firefox struct {
	t       *testing.T
	profile string
	program string // a script that starts it, as BROWSER would name
	conn    net.Conn
	replies *bufio.Reader
}

// It picks a free port, and can look up no host.
const firefoxPreferences = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

func dashFirefox(t *testing.T) *firefox {
	t.Helper()
	path, err := exec.LookPath("firefox-esr")
	if err != nil {
		t.Skip("firefox-esr is not on the PATH")
	}
	home := remittest.NewFolder(t, remittest.Files{"user.js": firefoxPreferences})
	f := &firefox{t: t, profile: home.Dir, program: filepath.Join(home.Home, "browser")}
	script := fmt.Sprintf("#!/bin/sh\necho $$ >>'%[1]s/pids'\nunset DISPLAY\nHOME='%[2]s' exec '%[3]s' --headless --marionette --no-remote --window-size 1280,860 --profile '%[1]s' \"$@\"\n",
		f.profile, home.Home, path)
	f.check(os.WriteFile(f.program, []byte(script), 0o755))
	t.Cleanup(f.quit)
	return f
}

func (f *firefox) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *firefox) start() {
	cmd := exec.Command(f.program)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	f.check(cmd.Start())
	go func() { _ = cmd.Wait() }() // it is killed in the end
}

// started returns the process of each time that the program was run.
func (f *firefox) started() []string {
	pids, _ := os.ReadFile(filepath.Join(f.profile, "pids"))
	return strings.Fields(string(pids))
}

func (f *firefox) quit() {
	for _, text := range f.started() {
		if pid, err := strconv.Atoi(text); err == nil {
			_ = syscall.Kill(-pid, syscall.SIGKILL) // its group, which may have ended
		}
	}
	remittest.Eventually(f.t, "Firefox has stopped writing", func() bool { return os.RemoveAll(filepath.Dir(f.profile)) == nil })
}

func (f *firefox) attach() *dashTab {
	remittest.Eventually(f.t, "Firefox listens", func() bool {
		if port, _ := os.ReadFile(filepath.Join(f.profile, "MarionetteActivePort")); len(port) > 0 {
			f.conn, _ = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return f.conn != nil
	})
	f.t.Cleanup(func() { f.conn.Close() })
	f.check(f.conn.SetDeadline(time.Now().Add(12 * time.Minute)))
	f.replies = bufio.NewReader(f.conn)
	f.read() // its greeting
	f.check(f.call("NewSession", remittest.Args{"unhandledPromptBehavior": "accept"}, nil))
	return &dashTab{f, f.t}
}

func (f *firefox) read() []byte {
	var size int
	_, err := fmt.Fscanf(f.replies, "%d:", &size)
	f.check(err)
	message := make([]byte, size)
	_, err = io.ReadFull(f.replies, message)
	f.check(err)
	return message
}

func (f *firefox) call(command string, parameters remittest.Args, value any) error {
	message, err := json.Marshal([]any{0, 1, "WebDriver:" + command, parameters})
	f.check(err)
	_, err = fmt.Fprintf(f.conn, "%d:%s", len(message), message)
	f.check(err)
	var failure struct{ Error, Message string }
	f.check(json.Unmarshal(f.read(), &[]any{new(int), new(int), &failure, &struct{ Value any }{value}}))
	if failure.Error != "" {
		return fmt.Errorf("%s: %s: %s", command, failure.Error, failure.Message)
	}
	return nil
}

func (f *firefox) navigate(url string) { f.check(f.call("Navigate", remittest.Args{"url": url}, nil)) }

func (f *firefox) evaluate(expression string) (value string) {
	_ = f.call("ExecuteScript", remittest.Args{"script": "return " + expression, "args": []any{}}, &value) // it fails during a navigation
	return value
}

func (f *firefox) perform(kind string, actions ...remittest.Args) {
	f.check(f.call("PerformActions", remittest.Args{"actions": []remittest.Args{{"type": kind, "id": kind, "actions": actions}}}, nil))
}

func (f *firefox) point(x, y float64) {
	f.perform("pointer", remittest.Args{"type": "pointerMove", "x": int(x), "y": int(y), "duration": 0})
}

func (f *firefox) clickAt(x, y float64) {
	f.point(x, y)
	f.perform("pointer", remittest.Args{"type": "pointerDown", "button": 0}, remittest.Args{"type": "pointerUp", "button": 0})
	f.check(f.call("ReleaseActions", remittest.Args{}, nil)) // so that the next click is not the second of a double click
}

func (f *firefox) press(keys string) {
	var actions []remittest.Args
	for _, key := range strings.NewReplacer("\r", "\ue006", "\x1b", "\ue00c").Replace(keys) {
		actions = append(actions, remittest.Args{"type": "keyDown", "value": string(key)}, remittest.Args{"type": "keyUp", "value": string(key)})
	}
	f.perform("key", actions...)
}

func (f *firefox) capture() (image []byte) {
	f.check(f.call("TakeScreenshot", remittest.Args{"full": false}, &image))
	return image
}
