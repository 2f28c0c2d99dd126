package server

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"remit/governance"
	"remit/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shop returns the options of a server for one workspace, named shop, with two intents.
func shop(t *testing.T) Options {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"} {
		t.Setenv(name, home)
	}
	t.Setenv("BROWSER", "none")
	root := filepath.Join(t.TempDir(), "shop")
	must(t, os.MkdirAll(filepath.Join(root, ".orchestration"), 0o755))
	intents := "- {id: INT-auth, owned_scope: [auth]}\n- {id: INT-pay, owned_scope: [pay]}\n"
	must(t, os.WriteFile(filepath.Join(root, ".orchestration", "active_intents.yaml"), []byte(intents), 0o644))
	hub, err := governance.NewHub([]string{root})
	must(t, err)
	t.Cleanup(hub.Close)
	return Options{Hub: hub, Patience: time.Minute}
}

const (
	initialize  = `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
)

func ping(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id) }

// pipe sends a handshake and the input to a server, closes its end, and returns
// the lines that the server wrote, apart from its answer to the handshake.
func pipe(t *testing.T, input string) []gjson.Result {
	t.Helper()
	var out bytes.Buffer
	must(t, Stdio(t.Context(), shop(t), strings.NewReader(initialize+"\n"+initialized+"\n"+input), &out))
	var lines []gjson.Result
	for line := range strings.Lines(out.String()) {
		if !gjson.Valid(line) {
			t.Fatalf("the server wrote a line that is not JSON: %s", line)
		}
		if gjson.Get(line, "id").Str != "hello" {
			lines = append(lines, gjson.Parse(line))
		}
	}
	return lines
}

// outcomes sums up answers, in sorted order, as "id:ok" or "id:code", with a batch in brackets.
func outcomes(answers []gjson.Result) string {
	var all []string
	for _, answer := range answers {
		switch {
		case answer.IsArray():
			all = append(all, "["+outcomes(answer.Array())+"]")
		case answer.Get("error").Exists():
			all = append(all, answer.Get("id").Raw+":"+answer.Get("error.code").Raw)
		default:
			all = append(all, answer.Get("id").Raw+":ok")
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestStdioAnswersEveryLineAndGoesOn(t *testing.T) {
	for _, each := range []struct{ name, input, want string }{
		{"blank lines, CRLF and no last line end", "\n  \r\n" + ping(1) + "\r\n" + ping(2), "1:ok 2:ok"},
		{"not JSON", "hello\n" + ping(1), "1:ok null:-32700"},
		{"cut short, with its id showing", `{"jsonrpc":"2.0","id":"a-7","meth` + "\n" + ping(1), `"a-7":-32700 1:ok`},
		{"an id that is not valid JSON", `{"id":007}` + "\n" + ping(1), "1:ok null:-32700"},
		{"JSON that is no message", `{"id":7,"hello":true}` + "\n" + ping(1), "1:ok 7:-32600"},
		{"an unknown method", `{"jsonrpc":"2.0","id":7,"method":"nothing"}` + "\n" + ping(1), "1:ok 7:-32601"},
		{"a line longer than the buffer", strings.Replace(ping(1), ",", ","+strings.Repeat(" ", 200<<10), 1), "1:ok"},
		{"a batch", "[" + ping(1) + "," + ping(2) + "]\n" + ping(3), "3:ok [1:ok 2:ok]"},
		{"a batch with a notification", `[{"jsonrpc":"2.0","method":"notifications/roots/list_changed"},` + ping(1) + "]", "[1:ok]"},
		{"a batch with a bad entry", "[5," + ping(1) + "]", "[1:ok] null:-32600"},
		{"an empty batch", "[]\n" + ping(1), "1:ok null:-32600"},
		{"a batch cut short", "[\n" + ping(1), "1:ok null:-32700"},
	} {
		t.Run(each.name, func(t *testing.T) {
			if got := outcomes(pipe(t, each.input)); got != each.want {
				t.Errorf("got %s, want %s", got, each.want)
			}
		})
	}
}

func TestStdioRefusesALineThatIsTooLongUnderItsID(t *testing.T) {
	long := `{"jsonrpc":"2.0","method":"ping","params":{"x":"` + strings.Repeat("x", maxRequestBytes) + `"},"id":7}`
	answers := pipe(t, long+"\n"+ping(8))
	if got := outcomes(answers); got != "7:-32600 8:ok" || answers[0].Get("error.data.code").Str != string(fault.TooLarge) {
		t.Errorf("got %s", answers)
	}
}

func TestStdioFinishesACallAfterItsInputEnds(t *testing.T) {
	answers := pipe(t, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_intents"}}`)
	if len(answers) != 1 || answers[0].Get("result.structuredContent.intents.#.id").Raw != `["INT-auth","INT-pay"]` {
		t.Errorf("got %s", answers)
	}
}

func TestStdioEndsWithItsContextWhileInputIsOpen(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	in, client := io.Pipe()
	defer client.Close()
	go func() {
		_, _ = io.WriteString(client, initialize+"\n") // It returns once the server has read the line.
		cancel()
	}()
	must(t, Stdio(ctx, shop(t), in, io.Discard))
}

func TestAnUnknownToolsetStopsTheServer(t *testing.T) {
	o := shop(t)
	o.Toolsets = []string{"nothing"}
	if err := Stdio(t.Context(), o, strings.NewReader(""), io.Discard); !fault.Is(err, fault.Validation) {
		t.Errorf("got %v", err)
	}
}

func TestCompletion(t *testing.T) {
	const prompt, resource = `"ref":{"type":"ref/prompt","name":"start_intent"}`, `"ref":{"type":"ref/resource","uri":"remit://intents/{id}"}`
	for params, want := range map[string]string{
		prompt + `,"argument":{"name":"intent_id","value":"int-p"}`:                                          `["INT-pay"]`,
		resource + `,"argument":{"name":"id","value":""}`:                                                    `["INT-auth","INT-pay"]`,
		prompt + `,"argument":{"name":"workspace","value":"s"}`:                                              `["shop"]`,
		prompt + `,"argument":{"name":"goal","value":""}`:                                                    `[]`,
		prompt + `,"argument":{"name":"intent_id","value":""},"context":{"arguments":{"workspace":"other"}}`: `[]`,
	} {
		answers := pipe(t, `{"jsonrpc":"2.0","id":1,"method":"completion/complete","params":{`+params+`}}`)
		if len(answers) != 1 || answers[0].Get("result.completion.values").Raw != want {
			t.Errorf("%s: got %s", params, answers)
		}
	}
}

func TestCancelledRequestGetsNoAnswer(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"execute_command","arguments":{"command":"sleep 600"}}}`
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`
	lines := []string{fmt.Sprintf(call, 1), fmt.Sprintf(cancel, 1), "[" + fmt.Sprintf(call, 2) + "," + ping(3) + "]", fmt.Sprintf(cancel, 2), fmt.Sprintf(cancel, 4), ping(4)}
	if got := outcomes(pipe(t, strings.Join(lines, "\n")+"\n")); got != "4:ok [3:ok]" {
		t.Errorf("got %s", got)
	}
}
