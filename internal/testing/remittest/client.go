package remittest

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/fault"
)

// Token is the bearer token of the servers that [Repo.ServeHTTP] starts.
const Token = "dummy-token-for-tests"

// Args is a tool's arguments.
type Args map[string]any

// Client is the Go SDK's client, connected to a remit server.
type Client struct {
	*mcp.ClientSession
	Process *exec.Cmd // over stdio
	t       testing.TB
}

// Options configure a client. The zero value speaks the newest protocol version.
type Options struct {
	mcp.ClientOptions
	Protocol string
}

// Connect starts `remit serve` with the flags, and connects to it over stdio.
func (r *Repo) Connect(flags ...string) *Client {
	r.T.Helper()
	return r.ConnectWith(Options{}, flags...)
}

// ConnectWith is [Repo.Connect] with options for the client.
func (r *Repo) ConnectWith(options Options, flags ...string) *Client {
	r.T.Helper()
	cmd := r.Command("remit", append([]string{"serve"}, flags...)...)
	cmd.Stderr = r.T.Output()
	c := Dial(r.T, &mcp.CommandTransport{Command: cmd}, options)
	c.Process = cmd
	return c
}

// Dial connects over any transport.
func Dial(t testing.TB, transport mcp.Transport, options Options) *Client {
	t.Helper()
	return DialAs(t, mcp.NewClient(&mcp.Implementation{Name: "test-client", Version: "1"}, &options.ClientOptions), transport, options.Protocol)
}

// DialAs is like [Dial] for a client that the test keeps hold of.
func DialAs(t testing.TB, client *mcp.Client, transport mcp.Transport, protocol string) *Client {
	t.Helper()
	session, err := client.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	if err != nil {
		t.Fatalf("connecting: %v", err)
	}
	t.Cleanup(func() { session.Close() })
	return &Client{ClientSession: session, t: t}
}

// ServeHTTP starts `remit serve --http` on a free loopback port, and returns its base URL.
func (r *Repo) ServeHTTP(flags ...string) string {
	r.T.Helper()
	cmd := r.Command("remit", append([]string{"serve", "--http", "0"}, flags...)...)
	cmd.Env = append([]string{"REMIT_TOKEN=" + Token}, cmd.Env...)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		r.T.Fatal(err)
	}
	r.T.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
		_ = cmd.Wait()
	})
	log := bufio.NewReader(stderr)
	line, _ := log.ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, log) }()
	url := regexp.MustCompile(`http://[\d.:]+`).FindString(line)
	if url == "" {
		r.T.Fatalf("the server did not start: %s", line)
	}
	return url
}

// Authorized returns an HTTP client that sends [Token].
func Authorized() *http.Client { return &http.Client{Transport: bearer{}} }

type bearer struct{}

func (bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+Token)
	return http.DefaultTransport.RoundTrip(req)
}

// Result is a tool's answer.
type Result struct {
	Text       string
	Structured json.RawMessage
	Error      *fault.Error // set on a refusal
	t          testing.TB
}

// Try calls a tool, and returns an error only if the protocol failed.
func (c *Client) Try(tool string, args Args) (Result, error) {
	res, err := c.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return Result{}, err
	}
	result := Result{t: c.t}
	for _, content := range res.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			result.Text += text.Text
		}
	}
	result.Structured, err = json.Marshal(res.StructuredContent)
	if err != nil || !res.IsError {
		return result, err
	}
	var refusal struct{ Error *fault.Error }
	err = json.Unmarshal([]byte(result.Text), &refusal)
	result.Error = refusal.Error
	return result, err
}

// Call calls a tool, which may refuse.
func (c *Client) Call(tool string, args Args) Result {
	c.t.Helper()
	result, err := c.Try(tool, args)
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	return result
}

// OK calls a tool, which must not refuse.
func (c *Client) OK(tool string, args Args) Result {
	c.t.Helper()
	result := c.Call(tool, args)
	if result.Error != nil {
		c.t.Fatalf("%s was refused: %s", tool, result.Text)
	}
	return result
}

// Refused calls a tool, which must refuse with the code and a next step.
func (c *Client) Refused(code fault.Code, tool string, args Args) Result {
	c.t.Helper()
	result := c.Call(tool, args)
	if result.Error == nil || result.Error.Code != code || result.Error.Next == "" {
		c.t.Fatalf("%s: want %s with a next step, got %.2000s", tool, code, result.Text)
	}
	return result
}

// Select selects an intent.
func (c *Client) Select(id string) Result {
	c.t.Helper()
	return c.OK("select_active_intent", Args{"intent_id": id})
}

// Into decodes the structured content.
func (r Result) Into(value any) {
	r.t.Helper()
	if err := json.Unmarshal(r.Structured, value); err != nil {
		r.t.Fatalf("decoding %s: %v", r.Structured, err)
	}
}

// Get returns the structured content at a path such as "intents.0.id": text as
// it is, anything else as JSON, and "" if nothing is there.
func (r Result) Get(path string) string {
	value := r.Structured
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		index, err := strconv.Atoi(step)
		switch {
		case json.Unmarshal(value, &object) == nil:
			value = object[step]
		case json.Unmarshal(value, &list) == nil && err == nil && index < len(list):
			value = list[index]
		default:
			return ""
		}
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}
