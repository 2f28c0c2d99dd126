//go:build e2e && linux

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
)

// devServer is a project in which an agent has started a background process.
type devServer struct {
	*remittest.Repo
	client *remittest.Client
	port   string
	id     string
}

// inEachMode starts a command in the background, as an unprivileged user, in the
// sandbox with and without the network, and without the sandbox. PORT stands for a free port.
func inEachMode(t *testing.T, files remittest.Files, prepare func(*remittest.Repo), command string, test func(*testing.T, devServer)) {
	t.Parallel()
	for name, config := range map[string]string{"sandbox": "mode: required", "no network": "mode: required, network: false", "no sandbox": "mode: off"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := remittest.NewRepo(t, files)
			r.Write(".orchestration/active_intents.yaml", "active_intents: [{id: INT-1, name: Work, status: IN_PROGRESS, owned_scope: [src]}]\n")
			r.Write(".orchestration/config.yaml", "sandbox: {"+config+"}\n")
			r.Write(".gitignore", "node_modules/\n__pycache__/\n*.db*\n")
			r.Remit("init").OK()
			prepare(r)
			r.Commit("start")
			serve := r.Command("remit", "serve")
			serve.Stderr = t.Output()
			if os.Geteuid() == 0 {
				base := filepath.Dir(r.Dir)
				r.Run("chmod", "a+rx", filepath.Dir(base), base).OK()
				r.Run("chown", "-R", "4242:4242", r.Dir, r.Home).OK()
				serve.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: commandUser, Gid: commandUser}}
			}
			s := devServer{Repo: r, client: remittest.Dial(t, &mcp.CommandTransport{Command: serve}, remittest.Options{}), port: unusedPort(t)}
			s.client.Select("INT-1")
			s.id = s.client.OK("execute_command", remittest.Args{"command": strings.ReplaceAll(command, "PORT", s.port), "background": true}).Get("taskId")
			test(t, s)
			ended := s.client.OK("task_cancel", remittest.Args{"taskId": s.id})
			if ended.Get("status") != "cancelled" || ended.Get("error")+ended.Get("warnings")+ended.Get("changed") != "" {
				t.Errorf("it ended as %s", ended.Text)
			}
			if got := s.run("git status --porcelain -- ':!.orchestration' ':!src'"); got != "" {
				t.Errorf("it left files behind:\n%s", got)
			}
		})
	}
}

func unusedPort(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return fmt.Sprint(l.Addr().(*net.TCPAddr).Port)
}

func (s devServer) run(command string) string {
	return s.client.OK("execute_command", remittest.Args{"command": strings.ReplaceAll(command, "PORT", s.port)}).Get("output")
}

func (s devServer) edit(path, content string) {
	s.client.OK("read_file", remittest.Args{"path": path})
	s.client.OK("write_to_file", remittest.Args{"path": path, "content": content})
}

// awaitOutput waits until a background process has printed some text.
func (s devServer) awaitOutput(id, text string) {
	s.T.Helper()
	remittest.Eventually(s.T, "the output "+text, func() bool {
		status := s.client.OK("task_status", remittest.Args{"taskId": id})
		printed := strings.Contains(status.Get("task.output"), text)
		if !printed && status.Get("task.status") != "running" {
			s.T.Fatalf("it has ended: %s", status.Text)
		}
		return printed
	})
}

func withNode(r *remittest.Repo) {
	node := commandOutput(r.T.(*testing.T), "node", "-p", "process.execPath")
	if prefix := filepath.Dir(filepath.Dir(node)); prefix != "/usr" {
		commandTools(r, prefix, "node")
	}
}

// Vite 5 writes its temporary config beside vite.config.js, where git does not ignore it.
func TestBackgroundVite(t *testing.T) {
	installed := thirdparty.Npm(t, "vite@5.4.21", "ws@8.18.3", "ms@2.1.3")
	const module = "import ms from 'ms'; import.meta.hot.accept(); console.log(ms(1), '%s');\n"
	files := remittest.Files{
		"package.json":   `{"type": "module"}`,
		"vite.config.js": "export default { clearScreen: false };\n",
		"index.html":     `<script type="module" src="/src/main.js"></script>`,
		"src/main.js":    fmt.Sprintf(module, "old code"),
		"page.js": `import WebSocket from 'ws';
			new WebSocket('ws://localhost:' + process.argv[2], 'vite-hmr').on('message', (message) => console.log(String(message)));`,
	}
	inEachMode(t, files, func(r *remittest.Repo) {
		withNode(r)
		r.Run("cp", "-a", installed+"/node_modules", ".").OK()
	}, "node_modules/.bin/vite --port PORT --strictPort", func(t *testing.T, s devServer) {
		const fetch = "curl -sS --noproxy '*' http://localhost:PORT/src/main.js"
		s.awaitOutput(s.id, "ready in")
		if got := s.run(fetch); !strings.Contains(got, "old code") {
			t.Fatalf("got %s", got)
		}
		page := s.client.OK("execute_command", remittest.Args{"command": "node page.js " + s.port, "background": true}).Get("taskId")
		s.awaitOutput(page, "connected")
		s.edit("src/main.js", fmt.Sprintf(module, "new code"))
		s.awaitOutput(page, `"type":"js-update"`)
		if got := s.run(fetch); !strings.Contains(got, "new code") {
			t.Errorf("got %s", got)
		}
		remittest.Eventually(t, "the optimized dependency", func() bool { return s.Exists("node_modules/.vite/deps/ms.js") })
	})
}

func TestBackgroundNodeWatch(t *testing.T) {
	files := remittest.Files{"src/main.js": "console.log('first version');\n"}
	inEachMode(t, files, withNode, "node --watch src/main.js", func(_ *testing.T, s devServer) {
		s.awaitOutput(s.id, "Completed running")
		s.edit("src/main.js", "console.log('second version');\n")
		s.awaitOutput(s.id, "second version")
	})
}

func TestBackgroundPythonServer(t *testing.T) {
	prefix := thirdparty.Conda(t, "pytest=9.0.3", "python=3.12", "toolz=1.0.0")
	files := remittest.Files{
		"src/page.txt": "old page\n",
		"serve.py":     "import src.app\n",
		"src/app.py": `import http.server, sqlite3, sys
db = sqlite3.connect("dev.db", isolation_level=None)
db.executescript("pragma journal_mode=wal; create table if not exists visits (path)")
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        db.execute("insert into visits values (?)", (self.path,))
        super().do_GET()
server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print("listening")
server.serve_forever()
`,
	}
	inEachMode(t, files, func(r *remittest.Repo) { commandTools(r, prefix, "python") }, "python serve.py PORT", func(t *testing.T, s devServer) {
		const fetch = "curl -sS --noproxy '*' http://127.0.0.1:PORT/src/page.txt"
		s.awaitOutput(s.id, "listening")
		before := s.run(fetch)
		s.edit("src/page.txt", "new page\n")
		if after := s.run(fetch); before != "old page\n" || after != "new page\n" || !s.Exists("src/__pycache__") || !s.Exists("dev.db-wal") {
			t.Errorf("got %q, then %q", before, after)
		}
		s.awaitOutput(s.id, "GET /src/page.txt")
	})
}
