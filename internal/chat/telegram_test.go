//go:build unix

package chat

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"reflect"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"remit/internal/fault"
	"remit/internal/testing/gittest"
)

// botServer returns a bot whose server gives the answers in order. It hangs up in place of an
// empty one. The tests against an emulator are in e2e; these are for what that cannot do.
func botServer(t *testing.T, answers ...string) (bot *Telegram, requests chan string) {
	queue, requests := make(chan string, len(answers)), make(chan string, len(answers)+1)
	for _, answer := range answers {
		queue <- answer
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- path.Base(r.URL.Path) + " " + string(body)
		answer := <-queue
		if answer == "" {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return gittest.Must(NewTelegram("1:dummy", server.URL+"/")), requests
}

func TestTelegramKeepsPollingUntilItsTokenIsRefused(t *testing.T) {
	t.Parallel()
	const from = `"date": 1700000000, "from": {"id": 100, "first_name": "Ada", "last_name": "L"}, "chat": {"id": 100}`
	var updates []json.RawMessage
	for i, update := range []string{
		`"message": {"message_id": 1, "text": "yes", "reply_to_message": {"message_id": 9}, ` + from + `}`,
		`"message": {"message_id": 2, "text": "a", "reply_to_message": {"message_id": 9, "forum_topic_created": {"name": "n"}}, ` + from + `}`,
		`"message": {"message_id": 3, "text": "b", "forward_origin": {"type": "hidden_user", "sender_user_name": "x"}, ` + from + `}`,
		`"message": {"message_id": 4, "voice": {"file_id": "f"}, ` + from + `}`,
		`"message": {"message_id": 5, "new_chat_title": "t", ` + from + `}`,
		`"edited_message": {"message_id": 1, "text": "no", ` + from + `}`,
		`"message": {"message_id": 6, "text": "c", "sender_chat": {"id": -5}, ` + from + `}`,
		`"message": {"message_id": 7, "text": "d", "from": {"id": 100, "is_bot": true}, "chat": {"id": 100}}`,
	} {
		updates = append(updates, fmt.Appendf(nil, `{"update_id": %d, %s}`, i+1, update))
	}
	bot, requests := botServer(t,
		"", `{"ok": true, "result": {"id": 1, "username": "shop_bot"}}`,
		"<h1>Bad Gateway</h1>", `{"ok": false, "error_code": 409}`,
		fmt.Sprintf(`{"ok": true, "result": %s}`, gittest.Must(json.Marshal(updates))),
		`{"ok": false, "error_code": 401}`)
	var heard []Message
	online := 0
	err := bot.Listen(t.Context(), func() { online++ }, func(m Message) { heard = append(heard, m) })
	if !fault.Is(err, fault.Unauthorized) || online != 1 {
		t.Errorf("online %d times, and then: %v", online, err)
	}
	at := time.Unix(1700000000, 0)
	if want := []Message{
		{ID: "1", Chat: ada, Sender: ada, Name: "Ada L", Time: at, Text: "yes", ReplyTo: "9"},
		{ID: "2", Chat: ada, Sender: ada, Name: "Ada L", Time: at, Text: "a"},
		{ID: "3", Chat: ada, Sender: ada, Name: "Ada L", Time: at, Text: "b", Forwarded: true},
		{ID: "4", Chat: ada, Sender: ada, Name: "Ada L", Time: at},
	}; !reflect.DeepEqual(heard, want) {
		t.Errorf("heard %+v", heard)
	}
	for range 5 {
		<-requests
	}
	holds(t, <-requests, "getUpdates", `"offset":9`)
}

func TestTelegramSendsQuotedTextAsPreformatted(t *testing.T) {
	t.Parallel()
	bot, requests := botServer(t, `{"ok": true, "result": {"message_id": 12}}`, `{"ok": false, "error_code": 403}`)
	id, err := bot.Send(t.Context(), group, []Part{{Text: "🙂 asks:"}, {Text: `│ <b>"/approve"</b>`, Quoted: true}})
	if id != "12" || err != nil {
		t.Fatal(id, err)
	}
	_, body := cutWord(<-requests)
	got := gjson.Get(body, "[chat_id,parse_mode,link_preview_options.is_disabled,entities.#.type,entities.0.offset,entities.0.length]").Raw
	if got != `[-42,true,["pre"],9,19]` || gjson.Get(body, "text").Str != "🙂 asks:\n│ <b>\"/approve\"</b>" {
		t.Errorf("sent %s", body)
	}
	if _, err := bot.Send(t.Context(), ada, []Part{{Text: "x"}}); err == nil {
		t.Error("a refusal passed for success")
	}
}

func TestTelegramsSettings(t *testing.T) {
	const server = "http://127.0.0.1:1"
	for _, bad := range [][2]string{{"", server}, {"1:a/../b", server}, {"1:a", "127.0.0.1"}} {
		if _, err := NewTelegram(bad[0], bad[1]); !fault.Is(err, fault.Config) {
			t.Errorf("%q: %v", bad, err)
		}
	}
	dir := func(token string) string { return gittest.Must(NewTelegram(token, server)).Dir() }
	if dir("1:old") != dir("1:renewed\n") || dir("1:old") == dir("2:old") {
		t.Error("what is remembered does not follow the bot")
	}
}
