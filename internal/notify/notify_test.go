package notify

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/spec/config"
)

func TestSignatureEqualsOpenSSLs(t *testing.T) {
	for _, secret := range []string{"dummy key", "whsec_ZHVtbXkga2V5"} {
		if got, err := sign(secret, "msg_1", "1700000000", []byte(`{"a":1}`)); got != "v1,xXifY30wayj+e70pXdnf8oAjTeUvo1wwM9rOjMpOusE=" {
			t.Errorf("%s signs as %s, %v", secret, got, err)
		}
	}
}

type received struct {
	*http.Request
	body string
}

// receiver answers with each status in turn, and then with 200.
func receiver(t *testing.T, statuses ...int) (url string, got func() []received) {
	var mu sync.Mutex
	var all []received
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		mu.Lock()
		defer mu.Unlock()
		all = append(all, received{req, string(body)})
		if len(all) <= len(statuses) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(statuses[len(all)-1])
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []received {
		mu.Lock()
		defer mu.Unlock()
		return all
	}
}

func sample() Message {
	return Message{Type: ApprovalRequested, ID: "apr_1", Workspace: "shop", Title: "<!channel> löschen & go", Link: "http://localhost/#/inbox?item=apr_1", Time: time.Now()}
}

func TestEachServiceGetsItsOwnForm(t *testing.T) {
	url, got := receiver(t)
	for _, target := range []Target{{Slack, url + "/hook", ""}, {Ntfy, url + "/base/topic/", "dummy"}} {
		if err := target.Send(t.Context(), "msg_1", sample()); err != nil {
			t.Fatal(err)
		}
	}
	var slack struct{ Text string }
	if err := json.Unmarshal([]byte(got()[0].body), &slack); err != nil || slack.Text != "Approval needed in shop: &lt;!channel&gt; löschen &amp; go" ||
		strings.Contains(got()[0].body, `\u003c!channel`) || !strings.Contains(got()[0].body, sample().Link+"|") {
		t.Errorf("Slack got %s", got()[0].body)
	}
	var ntfy struct{ Topic, Message, Click string }
	if req := got()[1]; json.Unmarshal([]byte(req.body), &ntfy) != nil || req.URL.Path != "/base/" || req.Header.Get("Authorization") != "Bearer dummy" ||
		ntfy.Topic != "topic" || ntfy.Message != sample().Title || ntfy.Click != sample().Link {
		t.Errorf("ntfy got %s at %s", req.body, req.URL)
	}
}

func TestBadSettingsAreNamedWithoutTheirText(t *testing.T) {
	for want, target := range map[string]Target{
		"never sent unsigned": {Webhook, "http://localhost/private", ""},
		"must be base64":      {Webhook, "http://localhost/private", "whsec_!"},
		"must be a URL":       {Slack, "private", ""},
		"must end in a topic": {Ntfy, "http://localhost/?private", ""},
	} {
		if err := target.Check(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATokenIsNeverSentToAnAddressFromTheConfig(t *testing.T) {
	for _, name := range []string{"WEBHOOK", "SLACK", "NTFY"} {
		t.Setenv("REMIT_NOTIFY_"+name, "")
	}
	t.Setenv("REMIT_NOTIFY_NTFY_TOKEN", "dummy")
	if got := Targets(config.Notify{Ntfy: "http://localhost/topic"}); len(got) != 1 || got[0].secret != "" {
		t.Errorf("the targets are %v", got)
	}
}

func TestDrain(t *testing.T) {
	for name, c := range map[string]struct {
		statuses    []int
		settled     bool
		tries, left int
	}{
		"a temporary failure is retried": {statuses: []int{503, 429}, tries: 3},
		"a refusal is given up":          {statuses: []int{404}, tries: 1, left: 1},
		"a redirect is no success":       {statuses: []int{302}, tries: 1, left: 1},
		"a settled message is dropped":   {settled: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, got := receiver(t, c.statuses...)
			outbox, targets := Outbox{StateDir: t.TempDir()}, []Target{{Webhook, url, "dummy"}}
			if err := outbox.Post(targets, sample()); err != nil {
				t.Fatal(err)
			}
			var senders sync.WaitGroup
			for range 3 { // only one of them may send it
				senders.Go(func() { _ = outbox.Drain(context.Background(), targets, func(Message) bool { return !c.settled }) })
			}
			senders.Wait()
			if left, err := outbox.Deliveries(); len(got()) != c.tries || len(left) != c.left || err != nil {
				t.Fatalf("%d tries, and left %v, %v", len(got()), left, err)
			}
			for _, req := range got() {
				if id := req.Header.Get("Webhook-Id"); id == "" || id != got()[0].Header.Get("Webhook-Id") {
					t.Errorf("the id changed between tries, to %q", id)
				}
			}
		})
	}
}
