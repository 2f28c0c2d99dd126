//go:build unix

package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/notify"
	"remit/internal/testing/remittest"
)

func TestNotificationOutlivesItsProcessAndHoldsNoSecret(t *testing.T) {
	r := dashRepo(t, "notify: {dashboard: 'https://remit.test'}")
	gone, bodies := make(chan struct{}), make(chan []byte, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		select {
		case <-gone:
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(req.Body)
		mac := hmac.New(sha256.New, []byte("dummy"))
		mac.Write([]byte(req.Header.Get("Webhook-Id") + "." + req.Header.Get("Webhook-Timestamp") + "." + string(body)))
		if req.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			t.Errorf("the signature is wrong: %v", req.Header)
		}
		bodies <- body
	}))
	defer receiver.Close()
	r.Env = append(r.Env, "REMIT_NOTIFY_WEBHOOK="+receiver.URL, "REMIT_NOTIFY_WEBHOOK_SECRET=dummy")
	c := r.Connect()
	id := c.Refused(fault.ApprovalRequired, "execute_command", remittest.Args{"intent_id": "INT-1", "command": "API_TOKEN=dummy-secret-value git push " + r.Dir}).Error.Details["approval_id"].(string)
	c.Close()
	close(gone)
	remittest.Eventually(t, "the outbox is empty", func() bool {
		left, _ := filepath.Glob(r.Path(".git/remit/*/outbox/*.*"))
		return len(bodies) > 0 && len(left) == 0
	})
	var got struct{ Data notify.Message }
	body := <-bodies
	if err := json.Unmarshal(body, &got); err != nil || got.Data.Type != "approval.requested" || got.Data.Link != "https://remit.test/#/inbox?item="+id+"&of=shop" ||
		!strings.Contains(got.Data.Title, "git push") || strings.Contains(string(body), "dummy-secret") || strings.Contains(string(body), r.Dir) {
		t.Errorf("the webhook got %s", body)
	}
	if out := r.Remit("notify", "test").OK(); !strings.Contains(out, "sent") || len(bodies) != 1 {
		t.Errorf("remit notify test said %q, and sent %d", out, len(bodies))
	}
	r.Env = append(r.Env, "REMIT_NOTIFY_WEBHOOK_SECRET=")
	if out := r.Remit("doctor"); out.Exit != 1 || !strings.Contains(out.Stdout, "never sent unsigned") {
		t.Errorf("doctor says:\n%s", out.Stdout)
	}
}
