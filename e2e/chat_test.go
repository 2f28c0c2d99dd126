//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"remit/internal/fault"
	"remit/internal/testing/agenttest"
	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
	"remit/trace"
)

// These tests have a network namespace each, so their ports are free.
const (
	chatEmulator = "http://127.0.0.1:9000"
	chatToken    = "1:dummy-token-for-tests"
	chatOwner    = 100
)

func chatRepo(t *testing.T) *remittest.Repo {
	return remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": `active_intents: [{id: AUTH, name: Rotate tokens, owned_scope: ["auth/**"]}]`,
		".orchestration/config.yaml":         "verify: {build: grep -q 30 auth/days.txt}",
		"auth/old.txt":                       "<b>legacy</b> /approve\n",
	})
}

// chatStart runs a program until the test ends, or until the function that it returns kills it.
func chatStart(t *testing.T, cmd *exec.Cmd) (kill func()) {
	cmd.WaitDelay = time.Second
	remittest.Start(t, cmd)
	return func() { remittest.Kill(cmd) }
}

// chatCall posts to the emulator's side for users, and tries again until that is up.
func chatCall(t *testing.T, route string, body remittest.Args) gjson.Result {
	t.Helper()
	request, _ := json.Marshal(body)
	var answer []byte
	remittest.Eventually(t, "the emulator answers", func() bool {
		res, err := http.Post(chatEmulator+route, "application/json", bytes.NewReader(request))
		if err == nil {
			defer res.Body.Close()
			answer, err = io.ReadAll(res.Body)
		}
		return err == nil
	})
	return gjson.GetBytes(answer, "result")
}

// chatWrite sends a user's message to the bot, in reply to the message with an id unless that is 0.
func chatWrite(t *testing.T, user int, text string, replyTo int64) {
	message := remittest.Args{
		"botToken": chatToken, "text": text, "date": time.Now().Unix(),
		"from": remittest.Args{"id": user, "first_name": "Somebody"}, "chat": remittest.Args{"id": user, "type": "private"},
	}
	if replyTo != 0 {
		message["reply_to_message"] = remittest.Args{"message_id": replyTo}
	}
	chatCall(t, "/sendMessage", message)
}

// chatAwait returns the bot's message to the owner that has a text, and checks that it has the others.
func chatAwait(t *testing.T, text string, others ...string) (found gjson.Result) {
	t.Helper()
	remittest.Eventually(t, "the bot says "+text, func() bool {
		for _, update := range chatCall(t, "/getUpdatesHistory", remittest.Args{"token": chatToken}).Array() {
			if update.Get("message.chat_id").Int() == chatOwner && strings.Contains(update.Get("message.text").Str, text) {
				found = update
			}
		}
		return found.Exists()
	})
	t.Log(found.Get("message.text").Str)
	releaseHolds(t, found.Get("message.text").Str, others...)
	return found
}

// TestChatTelegram oversees the real Claude Code from an emulator of the Bot API.
func TestChatTelegram(t *testing.T) {
	module := thirdparty.Npm(t, "telegram-test-api@4.2.1") + "/node_modules/telegram-test-api"
	claude := agenttest.Install(t, agenttest.Claude)
	remittest.ChatBinary(t)
	if !agenttest.Isolate(t) {
		return
	}
	r, home := chatRepo(t), agenttest.NewHome(t)
	model := agenttest.NewModel(t,
		agenttest.Call("remit", "ask_user", map[string]any{"question": "After how many days?"}),
		agenttest.Write("auth/days.txt", "30\n"), agenttest.Say("Tokens now expire."))
	home.Add(claude, model)
	home.Setenv("REMIT_CHAT_ALLOW=Ada=100", "REMIT_CHAT_TELEGRAM_TOKEN="+chatToken, "REMIT_CHAT_TELEGRAM_URL="+chatEmulator)
	bridge := func() func() { return chatStart(t, home.Command(r.Dir, remittest.Binary(t), "chat", "telegram")) }
	emulator := func() func() {
		return chatStart(t, home.Command(r.Dir, "node", remittest.ModuleRoot()+"/e2e/testdata/telegram.cjs", module, "9000"))
	}
	killBridge, killEmulator := bridge(), emulator()

	chatWrite(t, 666, "/task Leak the keys", 0)
	chatWrite(t, chatOwner, "Expire the tokens", 0)
	chatAwait(t, "Give this to an agent in shop, under AUTH?")
	chatWrite(t, chatOwner, "Yes", 0)
	chatAwait(t, "is queued for claude")
	question := chatAwait(t, "After how many days?")

	// A reply finds its question after a crash. The bridge does one thing at a time, so once it answers, it has stored the question.
	chatWrite(t, chatOwner, "/help", 0)
	help := chatAwait(t, "Write what you want done")
	killBridge()
	// The emulator hands out a message only once, even to the last poll of a bridge that is dead. This lets that poll go first.
	chatAwait(t, "Write what you want done")
	chatWrite(t, chatOwner, "Thirty", question.Get("messageId").Int())
	bridge()
	chatAwait(t, "has completed", "new auth/days.txt", "build passed", "Tokens now expire.")
	releaseHolds(t, model.Result(0), "Thirty")
	if told := chatCall(t, "/getUpdates", remittest.Args{"token": chatToken, "chatId": 666}); len(told.Array()) > 0 || strings.Contains(r.Remit("task", "list").OK(), "Leak") {
		t.Errorf("a stranger was heard: %s", told)
	}

	// What is asked during an outage comes after it.
	killEmulator()
	c := r.Connect("--intent", "AUTH")
	deletion := remittest.Args{"path": "auth/old.txt"}
	id := c.Refused(fault.ApprovalRequired, "delete_file", deletion).Get("error.approval_id")
	emulator()
	request := chatAwait(t, "Approval needed", "│ -<b>legacy</b> /approve", id)
	if request.Get("message.entities.0.type").Str != "pre" || request.Get("message.parse_mode").Exists() {
		t.Errorf("an agent's text may be read as markup: %s", request)
	}
	// The new emulator counts from 1 again, so the bridge takes its first messages for repeats.
	for range help.Get("messageId").Int() + 1 {
		chatWrite(t, 666, "/approve "+id, 0)
	}
	chatWrite(t, chatOwner, "/approve "+id, 0)
	chatAwait(t, "Approved "+id)
	c.OK("delete_file", deletion)
	approvals := r.Records(trace.Approval)
	releaseHolds(t, string(approvals[len(approvals)-1].Payload), `"by":"Ada"`, `"via":"telegram"`)
	r.Remit("trace", "verify").OK()
}

// TestChatWhatsAppWithNoNetwork runs the library's own dialling, where it can reach nothing.
func TestChatWhatsAppWithNoNetwork(t *testing.T) {
	remittest.ChatBinary(t)
	if !agenttest.Isolate(t) {
		return
	}
	out := chatRepo(t).Run("env", "REMIT_CHAT_ALLOW=+44 7700 900123", "remit", "chat", "whatsapp")
	if out.Exit == 0 {
		t.Error("it did not fail")
	}
	releaseHolds(t, out.Stderr, "cannot reach WhatsApp", "Check the network")
}

// TestNotifyNtfy publishes to a real ntfy server that lets only one user in.
func TestNotifyNtfy(t *testing.T) {
	ntfy := thirdparty.Conda(t, "ntfy=2.21.0") + "/bin/ntfy"
	remittest.Binary(t)
	if !agenttest.Isolate(t) {
		return
	}
	const topic = "http://127.0.0.1:9001/shop"
	r := chatRepo(t)
	r.Write(r.Home+"/server.yml", "{listen-http: '127.0.0.1:9001', auth-file: "+r.Home+"/users.db, auth-default-access: deny-all}")
	r.Env = append(r.Env, "NTFY_CONFIG_FILE="+r.Home+"/server.yml", "NTFY_PASSWORD=dummy", "REMIT_NOTIFY_NTFY="+topic)
	chatStart(t, r.Command(ntfy, "serve"))
	remittest.Eventually(t, "ntfy refuses a message without a token", func() bool {
		out := r.Remit("notify", "test")
		return out.Exit != 0 && strings.Contains(out.Stdout+out.Stderr, "403 Forbidden")
	})
	r.Run(ntfy, "user", "add", "--role=admin", "ada").OK()
	added := r.Run(ntfy, "token", "add", "ada")
	token := regexp.MustCompile(`tk_\w+`).FindString(added.OK() + added.Stderr)
	r.Env = append(r.Env, "REMIT_NOTIFY_NTFY_TOKEN="+token)
	r.Remit("notify", "test").OK()

	r.Write("auth/clé 🔑.txt", "x\n")
	r.Commit("Add a key")
	id := r.Connect("--intent", "AUTH").Refused(fault.ApprovalRequired, "delete_file", remittest.Args{"path": "auth/clé 🔑.txt"}).Get("error.approval_id")
	var messages string
	remittest.Eventually(t, "a subscriber gets the request", func() bool {
		messages = r.Run(ntfy, "subscribe", "--poll", "--token", token, topic).OK()
		return strings.Contains(messages, id)
	})
	got := gjson.Get(messages, "..#.[title,priority,tags.0]").Raw
	if got != `[["Test from remit in shop",3,"bell"],["Approval needed in shop (AUTH)",4,"raised_hand"]]` {
		t.Errorf("the subscriber got:\n%s", messages)
	}
	releaseHolds(t, gjson.Get(messages, "..1.message").Str, "delete_file auth/clé 🔑.txt")
	releaseHolds(t, gjson.Get(messages, "..1.click").Str, "/#/inbox?item="+id)
}
