//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// TestWindows runs the Windows binary under Wine. There is no Git for Windows there, so each project is a plain folder.
func TestWindows(t *testing.T) {
	w := newWine(t)
	for name, test := range map[string]func(*testing.T, wine, windowsFolder){
		"write": windowsWrite, "together": windowsTogether, "held": windowsHeldFile, "approval": windowsApproval,
		"hooks": windowsHooks, "desktop": windowsDesktop, "roo": windowsRoo,
	} {
		t.Run(name, func(t *testing.T) {
			f := w.folder(t, remittest.Files{"src/auth/a.txt": "one\r\ntwo\r\n", "src/pay/card.txt": "card\r\n", "CLAUDE.md": "# Notes\r\n"})
			f.Remit("setup", "--yes").OK()
			f.Remit("intent", "add", "Rotate tokens", "--id", "AUTH", "--scope", `src\auth\**`).OK()
			test(t, w, f)
			f.Remit("trace", "verify").OK()
		})
	}
}

func windowsWrite(t *testing.T, _ wine, f windowsFolder) {
	releaseHolds(t, f.Remit("version").OK(), "windows/amd64")
	c := f.start(remitExe, "serve")
	c.Select("AUTH")
	c.OK("edit_file", remittest.Args{"path": `src\auth\a.txt`, "edits": []remittest.Args{{"old_text": "two", "new_text": "two and a half\nthree"}}})
	if got := f.Read("src/auth/a.txt"); got != "one\r\ntwo and a half\r\nthree\r\n" {
		t.Errorf("the file holds %q", got)
	}
	fromDrive := strings.ReplaceAll(f.Native[len("C:"):], `\`, "/")
	for i, root := range []string{f.Native, "c:" + fromDrive, "/c" + fromDrive} {
		name := fmt.Sprintf("src/auth/%d.txt", i)
		if got := c.OK("write_to_file", remittest.Args{"path": root + "/" + name, "content": "x"}).Get("path"); got != name {
			t.Errorf("from %s, wrote %s", root, got)
		}
	}
	for path, code := range map[string]fault.Code{
		`src\auth\..\pay\card.txt`: fault.ScopeViolation, `..\other.txt`: fault.OutsideWorkspace, `D:\src\auth\b.txt`: fault.OutsideWorkspace,
		`src\auth\NUL`: fault.OutsideWorkspace, `src\auth\a.txt:stream`: fault.OutsideWorkspace, `.ORCHESTRATION\config.yaml`: fault.ProtectedPath,
	} {
		c.Refused(code, "write_to_file", remittest.Args{"path": path, "content": "x"})
	}
	c.OK("move_file", remittest.Args{"from": `src\auth\0.txt`, "to": `src\auth\old\0.txt`})
	releaseHolds(t, c.OK("search_files", remittest.Args{"pattern": "half"}).Text, "src/auth/a.txt")
	if blame := f.Remit("blame", `src\auth\a.txt`).OK(); strings.Count(blame, "AUTH") != 2 {
		t.Errorf("two lines are AUTH's:\n%s", blame)
	}
	releaseHolds(t, f.Remit("trace", "log").OK(), "src/auth/a.txt", "Scope Violation")

	// The ledger comes back after it is deleted.
	before := len(f.Records(""))
	c.Close()
	f.Run("rm", trace.LedgerFile).OK()
	f.start(remitExe, "serve").OK("write_to_file", remittest.Args{"intent_id": "AUTH", "path": "src/auth/last.txt", "content": "x"})
	if got := len(f.Records("")); got <= before {
		t.Errorf("the ledger had %d records, and now has %d", before, got)
	}
}

func windowsTogether(t *testing.T, _ wine, f windowsFolder) {
	const each = 20
	var agents sync.WaitGroup
	for _, name := range []string{"ada", "bob"} {
		c := f.start(remitExe, "serve")
		agents.Go(func() {
			for i := range each {
				edit := remittest.Args{"old_text": "one", "new_text": fmt.Sprintf("%s %d\none", name, i)}
				if result, err := c.Try("edit_file", remittest.Args{"intent_id": "AUTH", "path": "src/auth/a.txt", "edits": []remittest.Args{edit}}); err != nil || result.Error != nil {
					t.Errorf("%s's edit %d: %v %s", name, i, err, result.Text)
				}
			}
		})
	}
	agents.Wait()
	if lines, records := strings.Count(f.Read("src/auth/a.txt"), "\n"), len(f.Records(trace.WriteEnd)); lines != 2+2*each || records != 2*each {
		t.Errorf("%d lines and %d records", lines, records)
	}
}

func windowsHeldFile(t *testing.T, _ wine, f windowsFolder) {
	holder := f.Command("wine", `C:\remit\hold.exe`, `src\auth\a.txt`)
	release, _ := holder.StdinPipe() // these fail only after Start
	output, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { release.Close(); _ = holder.Wait() }()
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	c := f.start(remitExe, "serve")
	c.Select("AUTH")
	edit := remittest.Args{"path": "src/auth/a.txt", "edits": []remittest.Args{{"old_text": "two", "new_text": "2"}}}
	releaseHolds(t, c.Refused(fault.Forbidden, "edit_file", edit).Text, "Another program may have it open")
	if f.Read("src/auth/a.txt") != "one\r\ntwo\r\n" || len(f.Records(trace.WriteEnd)) > 0 {
		t.Fatal("the refused edit left a trace")
	}
	// The reader lets go once the new content is waiting to take the file's place.
	done := make(chan string, 1)
	go func() {
		result, err := c.Try("edit_file", edit)
		done <- fmt.Sprint(result.Text, err)
	}()
	remittest.Eventually(t, "the edit is staged", func() bool {
		staged, _ := filepath.Glob(f.Path("src/auth/.remit-*"))
		return len(staged) > 0 || len(done) > 0
	})
	release.Close()
	if result := <-done; f.Read("src/auth/a.txt") != "one\r\n2\r\n" {
		t.Errorf("the edit did not wait: %s", result)
	}
}

// ntfyServer returns a topic's URL, and a function that waits until it has been sent some text.
func ntfyServer(t *testing.T) (url string, await func(text string)) {
	var received sync.Map
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		received.Store(count.Add(1), string(body))
	}))
	t.Cleanup(server.Close)
	return server.URL + "/topic", func(text string) {
		t.Helper()
		remittest.Eventually(t, "a notification has "+text, func() (found bool) {
			for _, body := range received.Range {
				found = found || strings.Contains(body.(string), text)
			}
			return found
		})
	}
}

var approvalID = regexp.MustCompile(`apr_\w+`)

func windowsApproval(t *testing.T, _ wine, f windowsFolder) {
	c := f.start(remitExe, "serve")
	c.Select("AUTH")
	widen := remittest.Args{"paths": []string{"src/pay/**"}, "reason": "the token is there"}
	id := approvalID.FindString(c.Refused(fault.ApprovalRequired, "request_scope_expansion", widen).Text)
	releaseHolds(t, f.Remit("approvals").OK(), id)
	f.Remit("approve", id).OK()
	releaseHolds(t, c.OK("task_status", remittest.Args{"taskId": id}).Text, "approved")
	c.OK("write_to_file", remittest.Args{"path": "src/pay/new.txt", "content": "x"})
}

func windowsHooks(t *testing.T, _ wine, f windowsFolder) {
	releaseHolds(t, f.Read(".claude/settings.json"), `"remit hook claude PreToolUse"`)
	hook := func(client, event, tool string, input remittest.Args) string {
		t.Helper()
		payload, _ := json.Marshal(remittest.Args{"session_id": "s", "cwd": "c" + f.Native[1:], "tool_name": tool, "tool_input": input})
		cmd := f.Command("wine", "cmd", "/c", "remit", "hook", client, event)
		cmd.Stdin = strings.NewReader(string(payload))
		reply, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", payload, err)
		}
		return string(reply)
	}
	allowed := func(reply string) {
		t.Helper()
		if strings.Contains(reply, "permissionDecision") || strings.Contains(reply, `\"error\"`) {
			t.Errorf("got %s", reply)
		}
	}
	hook("claude", "PostToolUse", "mcp__remit__select_active_intent", remittest.Args{"intent_id": "AUTH"})
	hook("codex", "PostToolUse", "mcp__remit__select_active_intent", remittest.Args{"intent_id": "AUTH"})
	inBash := "'/c" + strings.ReplaceAll(f.Native[len("C:"):], `\`, "/") + "'"
	for _, c := range []struct {
		client, tool string
		input        remittest.Args
	}{
		{"claude", "Write", remittest.Args{"file_path": f.Native + `\src\pay\b.txt`, "content": "x"}},
		{"claude", "Bash", remittest.Args{"command": "cd " + inBash + "/src && echo x > pay/b.txt"}},
		{"claude", "PowerShell", remittest.Args{"command": "Set-Content '" + f.Native + `\src\pay\b.txt' x`}},
		{"codex", "Bash", remittest.Args{"command": `if ($true) { echo x > src\pay\b.txt }`}}, // its one shell is PowerShell
	} {
		releaseHolds(t, hook(c.client, "PreToolUse", c.tool, c.input), "deny", "not authorized to edit src/pay/b.txt")
	}
	for _, c := range []struct {
		file, tool string
		input      remittest.Args
	}{
		{"src/auth/b.txt", "Write", remittest.Args{"file_path": f.Native + `\src\auth\b.txt`, "content": "x\r\n"}},
		{"src/auth/c.txt", "PowerShell", remittest.Args{"command": `echo x > src\auth\c.txt`}},
	} {
		allowed(hook("claude", "PreToolUse", c.tool, c.input))
		f.Write(c.file, "x\r\n")
		allowed(hook("claude", "PostToolUse", c.tool, c.input))
		releaseHolds(t, f.Remit("blame", c.file).OK(), "AUTH")
	}
	script := remittest.Args{"command": `.\build.ps1`}
	allowed(hook("claude", "PreToolUse", "PowerShell", script))
	f.Write("src/pay/card.txt", "changed\r\n")
	releaseHolds(t, hook("claude", "PostToolUse", "PowerShell", script), "SCOPE_VIOLATION")
	releaseHolds(t, f.Remit("resolve", "--list").Stdout, "src/pay/card.txt")
}

// serverEntry is remit's entry in a client's settings.
type serverEntry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

func readServerEntry(r *remittest.Repo, file string) serverEntry {
	var settings struct{ McpServers map[string]serverEntry }
	if err := json.Unmarshal([]byte(r.Read(file)), &settings); err != nil {
		r.T.Fatal(err)
	}
	return settings.McpServers["remit"]
}

func windowsDesktop(t *testing.T, w wine, f windowsFolder) {
	const file = "/Claude/claude_desktop_config.json"
	plain := w.onHost(f.variable("APPDATA")) + file
	packaged := w.onHost(f.variable("LOCALAPPDATA")) + "/Packages/Claude_abc123/LocalCache/Roaming" + file
	f.Remit("install", "claude-desktop").OK()
	releaseHolds(t, f.Read(plain), "remit")

	// Once the MSIX app has settings of its own, it no longer reads the others.
	f.Write(packaged, "{\r\n  \"mcpServers\": {\"other\": {\"command\": \"x\"}}\r\n}\r\n")
	f.Remit("install", "claude-desktop").OK()
	releaseHolds(t, f.Read(packaged), `"other"`)
	entry := readServerEntry(f.Repo, packaged)
	elsewhere := windowsFolder{Repo: f.In(w.drive + "/windows/system32")}
	elsewhere.start(append([]string{entry.Command}, entry.Args...)...).
		OK("write_to_file", remittest.Args{"intent_id": "AUTH", "path": "src/auth/b.txt", "content": "x"})
	f.Remit("uninstall", "claude-desktop").OK()
	if !f.Exists("src/auth/b.txt") || strings.Contains(f.Read(packaged), "remit") {
		t.Errorf("the write is missing, or remit is still in %s", f.Read(packaged))
	}
}

// Roo Code starts the entry through cmd.exe, and without the user's variables.
func windowsRoo(t *testing.T, _ wine, f windowsFolder) {
	topic, notified := ntfyServer(t)
	f.Run("wine", "reg", "add", `HKCU\Environment`, "/v", "REMIT_NOTIFY_NTFY", "/d", topic).OK()
	defer f.Run("wine", "reg", "delete", `HKCU\Environment`, "/v", "REMIT_NOTIFY_NTFY", "/f")
	f.Remit("install", "zoo-code").OK()
	entry := readServerEntry(f.Repo, ".roo/mcp.json")
	for name, value := range entry.Env {
		f.Env = append(f.Env, name+"="+value)
	}
	// Wine would add the user's variables again, so cmd takes this one away.
	c := f.start("cmd", "/c", "set REMIT_NOTIFY_NTFY=&& "+entry.Command+" "+strings.Join(entry.Args, " "))
	c.Select("AUTH")
	c.Refused(fault.ApprovalRequired, "request_scope_expansion", remittest.Args{"paths": []string{"docs/**"}, "reason": "to explain it"})
	notified("let AUTH change docs/**")
}
