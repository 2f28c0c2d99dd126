//go:build unix

package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/command/sandbox"
	"remit/internal/fault"
)

// lenient allows everything, and picks the last option.
type lenient struct{}

func (lenient) Event(Event)                          {}
func (lenient) Permit(context.Context, Action) error { return nil }
func (lenient) Ask(_ context.Context, _ string, options []string) (string, error) {
	return strings.Join(options[max(0, len(options)-1):], ""), nil
}

func setup(t *testing.T) Setup {
	return Setup{Dir: t.TempDir(), Env: os.Environ(), Host: lenient{}, Start: sandbox.Start}
}

func script(t *testing.T, text string) *Session {
	t.Helper()
	a, err := Find("mine", []string{"sh", "-c", text}, "")
	if err != nil {
		t.Fatal(err)
	}
	s, err := a.Start(t.Context(), setup(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func TestACommandReceivesTheWholeConversation(t *testing.T) {
	s := script(t, "cat")
	for _, turn := range [][2]string{{"--help $(id)", "--help $(id)"}, {"more", "--help $(id)\nmore"}} {
		if got, err := s.Turn(t.Context(), turn[0]); got != turn[1] || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, turn[1])
		}
	}
}

func TestACommandNeedNotReadOrEndItsLines(t *testing.T) {
	got, err := script(t, "sleep 600 & head -c 300000 /dev/zero | tr '\\0' x").Turn(t.Context(), strings.Repeat("long ", 100_000))
	if got != strings.Repeat("x", maxLine) || err != nil {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestCauses(t *testing.T) {
	for text, want := range map[string]Failure{
		"echo 'Error: Not logged in' >&2; exit 1":              {Cause: Login, ExitCode: 1},
		"echo 'HTTP 401' >&2; exit 1":                          {Cause: Login, ExitCode: 1},
		"echo 'Invalid API key'; exit 2":                       {Cause: Login, ExitCode: 2},
		"echo 'status: 429' >&2; exit 1":                       {Cause: Quota, ExitCode: 1},
		"echo 'You exceeded your current quota' >&2; exit 1":   {Cause: Quota, ExitCode: 1},
		"echo 'panic at main.go:401, then at 429' >&2; exit 3": {Cause: Crash, ExitCode: 3, Ended: true},
		"echo 'added a rate limit'; echo oops >&2; exit 1":     {Cause: Crash, ExitCode: 1, Ended: true},
		"kill -9 $$": {Cause: Crash, ExitCode: 137},
	} {
		_, err := script(t, text).Turn(t.Context(), "go")
		got, ok := errors.AsType[*Failure](err)
		if !ok || got.Cause != want.Cause || got.ExitCode != want.ExitCode || got.Ended != want.Ended {
			t.Errorf("%s: %#v, want %+v", text, err, want)
		}
	}
}

func TestABuiltinThatExitsAtOnceIsExplainedByItsStderr(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	for _, name := range Builtin() {
		if _, err := Find(name, nil, ""); !fault.Is(err, fault.Harness) {
			t.Errorf("%s, not installed: %v", name, err)
		}
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho noise; echo Please log in >&2; exit 41\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		a, _ := Find(name, nil, "")
		s, err := a.Start(t.Context(), setup(t))
		if err == nil {
			_, err = s.Turn(t.Context(), "go")
			s.Close()
		}
		if f, ok := errors.AsType[*Failure](err); !ok || f.Cause != Login || !strings.Contains(f.Detail, "exit code 41") {
			t.Errorf("%s: %#v", name, err)
		}
	}
}

func TestEnvironmentDropsAnEnclosingAgentAndKeepsTheLogin(t *testing.T) {
	keep := []string{"ANTHROPIC_API_KEY=k", "CLAUDE_CODE_OAUTH_TOKEN=t", "GEMINI_CLI_HOME=/g", "PATH=/bin"}
	got := Environment(append([]string{"CLAUDECODE=1", "CODEX_SANDBOX_NETWORK_DISABLED=1", "GIT_DIR=/x", "GEMINI_CLI=1"}, keep...))
	if !slices.Equal(got, keep) {
		t.Errorf("got %q", got)
	}
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

// FuzzMessages gives each protocol's reader whatever an agent might send.
func FuzzMessages(f *testing.F) {
	f.Add("item/started", `{"item":{"type":"fileChange","changes":[{"path":"a","kind":{"move_path":"b"}}]}}`)
	f.Add("session/request_permission", `{"sessionId":"s","toolCall":{"toolCallId":"1","kind":"edit","content":[{}]},"options":[]}`)
	f.Add("session/update", `{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"image"}}}`)
	f.Add("AskUserQuestion", `{"type":"assistant","message":{"content":"text"},"questions":[{"options":null}]}`)
	f.Fuzz(func(t *testing.T, method, message string) {
		s, p := &Session{Setup: Setup{Host: lenient{}}}, &process{stdin: discard{io.Discard}}
		c := &claude{Session: s, process: p}
		var m claudeMessage
		_ = json.Unmarshal([]byte(message), &m)
		c.receive(t.Context(), &m)
		_, _ = c.decide(t.Context(), method, []byte(message))
		for _, handle := range []func(context.Context, string, json.RawMessage) (any, error){
			func(ctx context.Context, m string, j json.RawMessage) (any, error) {
				return (&acpAgent{Session: s, process: p}).handle(ctx, m, j)
			},
			func(ctx context.Context, m string, j json.RawMessage) (any, error) {
				return (&codex{Session: s, process: p, patches: map[string][]string{}}).handle(ctx, m, j)
			},
		} {
			reply, _ := handle(t.Context(), method, []byte(message))
			if _, err := json.Marshal(reply); err != nil {
				t.Errorf("the reply cannot be sent: %v", err)
			}
		}
	})
}
