//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

const token = "1:dummy-token-for-tests"

// newShop returns a repository, and settings under which nothing can dial a real service.
func newShop(t *testing.T, agent string) *remittest.Repo {
	t.Parallel()
	remittest.ChatBinary(t)
	r := remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": `active_intents: [{id: AUTH, name: Rotate tokens, owned_scope: ["auth/**"]}]`,
		".orchestration/config.yaml":         "agents: {script: {command: [sh, agent.sh]}}",
		"agent.sh":                           agent,
	})
	closed := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(closed.Close)
	r.Env = append(r.Env, "REMIT_CHAT_ALLOW=100", "REMIT_CHAT_TELEGRAM_TOKEN="+token, "REMIT_CHAT_TELEGRAM_URL="+closed.URL, "HTTPS_PROXY="+closed.URL)
	return r
}

func TestItDoesNotStartUnlessAllIsInOrder(t *testing.T) {
	r := newShop(t, "")
	for command, want := range map[string]string{
		"REMIT_CHAT_ALLOW= remit chat telegram":          "lists nobody",
		"REMIT_CHAT_ALLOW= remit chat whatsapp":          "lists nobody",
		"REMIT_CHAT_TELEGRAM_TOKEN= remit chat telegram": "is not a token",
		"remit chat whatsapp --pair 07700":               "not a phone number",
		"remit chat telegram --trigger 'hey you'":        "Give one word",
		"remit chat telegram --root ~":                   "no repository",
		"REMIT_COMMAND=1 remit chat telegram":            "only a person",
		"REMIT_TASK=tsk_x remit-chat telegram":           "only a person",
		"remit-chat":                                     "name a service",
		"remit-chat signal":                              "cannot run",
		"remit-chat telegram --loud":                     "not defined",

		`cp "$(command -v remit)" ~ && ~/remit chat telegram`: "remit-chat is not installed",
	} {
		if out := r.Run("sh", "-c", command); out.Exit == 0 || !strings.Contains(out.Stderr, want) {
			t.Errorf("%s: exit %d: %s", command, out.Exit, out.Stderr)
		}
	}
	if out := r.Run("sh", "-ec", "remit-chat --version; remit-chat --help").OK(); !strings.HasPrefix(out, "remit-chat ") || !strings.Contains(out, "Usage") {
		t.Error(out)
	}
}

func TestAnAgentGetsNoneOfTheBridgesCredentials(t *testing.T) {
	r := newShop(t, `mkdir auth; { env; ls -R ~/.config/remit/private; remit chat telegram; } >auth/seen.txt 2>&1; echo The token is `+token)
	var command sync.Once
	said := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		result := `{"id": 1, "message_id": 2}`
		switch body, _ := io.ReadAll(req.Body); path.Base(req.URL.Path) {
		case "sendMessage":
			said <- string(body)
		case "getUpdates":
			result = "[]"
			command.Do(func() {
				result = fmt.Sprintf(`[{"update_id": 1, "message": {"message_id": 1, "date": %d, "from": {"id": 100}, "chat": {"id": 100}, "text": "/task Look around"}}]`, time.Now().Unix())
			})
		}
		fmt.Fprintf(w, `{"ok": true, "result": %s}`, result)
	}))
	defer server.Close()
	r.Env = append(r.Env, "REMIT_CHAT_TELEGRAM_URL="+server.URL)
	bridge := r.Command("remit", "chat", "telegram")
	bridge.Stderr = t.Output()
	if err := bridge.Start(); err != nil {
		t.Fatal(err)
	}
	var chat string
	remittest.Eventually(t, "the task is reported", func() bool {
		for len(said) > 0 {
			chat += <-said
		}
		return strings.Contains(chat, "has completed")
	})
	if !strings.Contains(chat, "The token is ***") || strings.Contains(chat, token) {
		t.Errorf("the chat has: %s", chat)
	}
	seen := r.Read("auth/seen.txt")
	if strings.Contains(seen, "REMIT_CHAT_") || !strings.Contains(seen, "only a person") {
		t.Errorf("the agent saw:\n%s", seen)
	}
	stored := r.Run("ls", r.Home+"/.config/remit/private/chat").OK()
	if confined := r.Task(r.Records(trace.Task)[0].TaskID).Attempts[0].Confined; confined == strings.Contains(seen, stored) {
		t.Errorf("confined is %v, the bridge's folder is %q, and the agent saw:\n%s", confined, stored, seen)
	}
	c := r.Connect("--intent", "AUTH")
	if env := c.OK("execute_command", remittest.Args{"command": "env"}).Text; strings.Contains(env, "REMIT_CHAT_") {
		t.Errorf("a command has:\n%s", env)
	}
	c.Refused(fault.Forbidden, "execute_command", remittest.Args{"command": "remit-chat telegram"})

	if err := bridge.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := bridge.Wait(); err != nil {
		t.Errorf("it ended with: %v", err)
	}
	remittest.Eventually(t, "the idle worker has left", func() bool { return !r.HasWorker() })
}
