package server

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"remit/internal/fault"
)

const token = "dummy-token-for-tests"

// The requests go straight to the handlers, so no host named here is contacted.
func TestGuard(t *testing.T) {
	guard := Guard{Token: token, Hosts: []string{"Build.Example"}}
	for _, each := range []struct {
		name, host, origin, authorization string
		length                            int64
		status                            int
		code                              fault.Code
	}{
		{"localhost", "localhost:80", "", "Bearer " + token, 0, http.StatusOK, ""},
		{"loopback, from its own page", "[::1]:80", "http://127.0.0.1:80", "bearer " + token, 0, http.StatusOK, ""},
		{"an allowed name", "build.example", "https://build.example", "Bearer " + token, 0, http.StatusOK, ""},
		{"the socket's own address", "192.0.2.1:80", "", "Bearer " + token, 0, http.StatusOK, ""},
		{"another address", "192.0.2.2:80", "", "Bearer " + token, 0, http.StatusForbidden, fault.Forbidden},
		{"another name", "localhost.example", "", "Bearer " + token, 0, http.StatusForbidden, fault.Forbidden},
		{"a page from elsewhere", "localhost", "https://other.example", "Bearer " + token, 0, http.StatusForbidden, fault.Forbidden},
		{"a page with no origin of its own", "localhost", "null", "Bearer " + token, 0, http.StatusForbidden, fault.Forbidden},
		{"no token", "localhost", "", "", 0, http.StatusUnauthorized, fault.Unauthorized},
		{"a wrong token", "localhost", "", "Bearer " + token + "x", 0, http.StatusUnauthorized, fault.Unauthorized},
		{"another scheme", "localhost", "", "Basic " + token, 0, http.StatusUnauthorized, fault.Unauthorized},
		{"too large", "localhost", "", "Bearer " + token, maxRequestBytes + 1, http.StatusRequestEntityTooLarge, fault.TooLarge},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP("192.0.2.1")})
		req := httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp", nil)
		req.Host, req.ContentLength = each.host, each.length
		req.Header.Set("Origin", each.origin)
		req.Header.Set("Authorization", each.authorization)
		got := httptest.NewRecorder()
		guard.checkSite(guard.authorize(http.HandlerFunc(health))).ServeHTTP(got, req)
		if got.Code != each.status || gjson.Get(got.Body.String(), "error.code").Str != string(each.code) {
			t.Errorf("%s: got %d %s", each.name, got.Code, got.Body)
		}
	}
}

func TestAGuardWithoutATokenAdmitsNobody(t *testing.T) {
	req, got := httptest.NewRequest(http.MethodPost, "/mcp", nil), httptest.NewRecorder()
	req.Header.Set("Authorization", "Bearer ")
	Guard{}.authorize(http.HandlerFunc(health)).ServeHTTP(got, req)
	if got.Code != http.StatusUnauthorized {
		t.Errorf("got %d", got.Code)
	}
}

// start runs a server on a port of its own until the test ends, and returns its URL.
func start(t *testing.T, run func(context.Context, net.Listener) error) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	ended := make(chan error)
	go func() { ended <- run(t.Context(), listener) }()
	t.Cleanup(func() { must(t, <-ended) })
	return LocalURL(listener.Addr())
}

type withToken struct{}

func (withToken) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	return http.DefaultTransport.RoundTrip(req)
}

func TestASelectedIntentBelongsToOneHTTPSession(t *testing.T) {
	client := &http.Client{Transport: withToken{}}
	streamable := func(url string) mcp.Transport {
		return &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: client}
	}
	sse := func(url string) mcp.Transport {
		return &mcp.SSEClientTransport{Endpoint: url + "/sse", HTTPClient: client}
	}
	for _, each := range []struct {
		name, version string
		transport     func(url string) mcp.Transport
		afterSelect   fault.Code
	}{
		{"streamable", "2025-06-18", streamable, ""},
		{"legacy SSE", "2024-11-05", sse, ""},
		{"stateless", statelessVersion, streamable, fault.IntentRequired},
	} {
		t.Run(each.name, func(t *testing.T) {
			o := shop(t)
			url := start(t, func(ctx context.Context, l net.Listener) error { return HTTP(ctx, o, l, Guard{Token: token}) })
			var sessions [2]*mcp.ClientSession
			for i := range sessions {
				session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).
					Connect(t.Context(), each.transport(url), &mcp.ClientSessionOptions{ProtocolVersion: each.version})
				must(t, err)
				defer session.Close()
				sessions[i] = session
			}
			expect := func(want fault.Code, session *mcp.ClientSession, tool, arguments string) {
				t.Helper()
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
				must(t, err)
				if result.IsError != (want != "") || result.IsError && !fault.Is(refusalIn(result), want) {
					t.Errorf("%s %s: got %v, want %q", tool, arguments, result.StructuredContent, want)
				}
			}
			expect("", sessions[0], "select_active_intent", `{"intent_id":"INT-auth"}`)
			expect(each.afterSelect, sessions[0], "write_to_file", `{"path":"auth/a.txt","content":"a"}`)
			expect(fault.IntentRequired, sessions[1], "write_to_file", `{"path":"auth/b.txt","content":"b"}`)
			expect("", sessions[1], "write_to_file", `{"path":"pay/c.txt","content":"c","intent_id":"INT-pay"}`)
		})
	}
}

func TestOnlyTheHealthCheckAnswersWithoutACredential(t *testing.T) {
	o := shop(t)
	for name, run := range map[string]func(context.Context, net.Listener) error{
		"serve":     func(ctx context.Context, l net.Listener) error { return HTTP(ctx, o, l, Guard{Token: token}) },
		"dashboard": func(ctx context.Context, l net.Listener) error { return Dashboard(ctx, o.Hub, l, Guard{}) },
	} {
		url := start(t, run)
		for path, open := range map[string]bool{"/healthz": true, "/mcp": false, "/sse": false} {
			res, err := http.Get(url + path)
			must(t, err)
			body, err := io.ReadAll(res.Body)
			must(t, err)
			must(t, res.Body.Close())
			if (res.StatusCode == http.StatusOK) != open || strings.Contains(string(body), "shop") {
				t.Errorf("%s %s: got %d %s", name, path, res.StatusCode, body)
			}
		}
	}
}

func TestLocalURL(t *testing.T) {
	for ip, want := range map[string]string{"0.0.0.0": "http://127.0.0.1:80", "::": "http://127.0.0.1:80", "::1": "http://[::1]:80"} {
		if got := LocalURL(&net.TCPAddr{IP: net.ParseIP(ip), Port: 80}); got != want {
			t.Errorf("%s: got %s", ip, got)
		}
	}
}
