//go:build unix

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

func dashRepo(t *testing.T, config string) *remittest.Repo {
	t.Parallel()
	return remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents: [{id: INT-1, name: Notes, status: IN_PROGRESS, owned_scope: [src]}]\n",
		".orchestration/config.yaml":         config + "\n", "src/a.txt": "a\n", "src/b.txt": "b\n", ".env": "KEY=dummy-value\n",
	})
}

// dashAsk asks to delete a file, which needs approval.
func dashAsk(c *remittest.Client, path string) remittest.Result {
	return c.Refused(fault.ApprovalRequired, "delete_file", remittest.Args{"path": path, "intent_id": "INT-1"})
}

type dashHeaders map[string]string

func dashCall(t *testing.T, url, body string, headers dashHeaders) (status int, header http.Header, text string) {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	req.Host = headers["Host"]
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	data, _ := io.ReadAll(res.Body)
	return res.StatusCode, res.Header, string(data)
}

// dashTicket returns a sign-in file for a dashboard, and the secret in it.
func dashTicket(r *remittest.Repo, base string) (file, secret string) {
	out := r.Remit("dashboard", "--at", base).OK()
	file = strings.Fields(out)[len(strings.Fields(out))-1]
	if secret = dashSecret(r, file); strings.Contains(out, secret) {
		r.T.Errorf("the link was printed to a pipe: %s", out)
	}
	return file, secret
}

func dashSecret(r *remittest.Repo, file string) string {
	return regexp.MustCompile(`ticket=(\w+)`).FindStringSubmatch(r.Read(file))[1]
}

func TestDashboardAdmitsOnlyItsOwnSignedInPage(t *testing.T) {
	r := dashRepo(t, "")
	base := r.ServeHTTP()
	signIn := func(secret string) (int, http.Header, string) {
		return dashCall(t, base+"/api/session", `{"ticket":"`+secret+`"}`, dashHeaders{"Origin": base})
	}
	_, secret := dashTicket(r, base)
	_, header, body := signIn(secret)
	var session struct{ Token string }
	if err := json.Unmarshal([]byte(body), &session); err != nil || !strings.Contains(header.Get("Set-Cookie"), "HttpOnly; SameSite=Strict") {
		t.Fatalf("signing in gave %s, with %v", body, header)
	}
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")

	file, old := dashTicket(r, base)
	if err := os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	for name, ticket := range map[string]func() string{
		"used": func() string { return secret }, "old": func() string { return old }, "the MCP token": func() string { return remittest.Token },
		"for another address": func() string { _, s := dashTicket(r, strings.Replace(base, "127.0.0.1", "localhost", 1)); return s },
	} {
		if status, _, _ := signIn(ticket()); status != http.StatusUnauthorized {
			t.Errorf("a ticket that is %s got %d", name, status)
		}
	}

	c := r.Connect()
	approve := `{"do":"approve","id":"` + dashAsk(c, "src/a.txt").Error.Details["approval_id"].(string) + `"}`
	const act, token = "/api/act?workspace=shop", "X-Remit-Session"
	own := dashHeaders{"Origin": base, "Cookie": cookie, token: session.Token}
	for _, call := range []struct {
		name, path, body string
		headers          dashHeaders
		want             int
	}{
		{"the MCP token", act, approve, dashHeaders{"Origin": base, "Authorization": "Bearer " + remittest.Token}, 401},
		{"the cookie alone", act, approve, dashHeaders{"Origin": base, "Cookie": cookie}, 401},
		{"the page's half alone", act, approve, dashHeaders{"Origin": base, token: session.Token}, 401},
		{"another port's page", act, approve, dashHeaders{"Origin": "http://127.0.0.1:1", "Cookie": cookie, token: session.Token}, 403},
		{"no origin", act, approve, dashHeaders{"Cookie": cookie, token: session.Token}, 403},
		{"an unknown host", act, approve, dashHeaders{"Host": "other.test", "Origin": "http://other.test", "Cookie": cookie, token: session.Token}, 403},
		{"a stranger's look", "/api/live", "", nil, 401},
		{"a broken body", act, "{", own, 400},
		{"an unknown action", act, `{"do":"grant","id":"x"}`, own, 400},
		{"a secrets file", "/api/file?workspace=shop&path=.env", "", own, 403},
		{"git's own file", "/api/file?workspace=shop&path=.git/config", "", own, 403},
		{"a file outside", "/api/file?workspace=shop&path=../home/x", "", own, 400},
		{"a bad offset", "/api/ledger?workspace=shop&to=-1", "", own, 400},
		{"the session at /mcp", "/mcp", "{}", own, 401},
		{"the health route", "/healthz", "", nil, 200},
		{"the page itself", act, approve, own, 200},
		{"a second approval", act, approve, own, 400},
		{"signing out", "/api/signout", "{}", own, 200},
		{"a look after it", "/api/ledger?workspace=shop", "", own, 401},
	} {
		if status, _, text := dashCall(t, base+call.path, call.body, call.headers); status != call.want {
			t.Errorf("%s got %d, want %d: %s", call.name, status, call.want, text)
		}
	}
	c.OK("delete_file", remittest.Args{"path": "src/a.txt", "intent_id": "INT-1"})
	if via := r.Records(trace.Approval)[1].Detail("via"); via != "page" {
		t.Errorf("the ledger says it was approved via %q", via)
	}
	if _, header, _ := dashCall(t, base, "", nil); !strings.Contains(header.Get("Content-Security-Policy"), "default-src 'none'") {
		t.Errorf("the page has no strict policy: %v", header)
	}
	r.Env = append(r.Env, "REMIT_COMMAND=1")
	if out := r.Remit("dashboard", "--at", base); out.Exit != 1 || out.Stdout != "" {
		t.Errorf("an agent's command got a sign-in link: %+v", out)
	}
}

// dashDisplay gives the repository a browser that notes its arguments in a file.
func dashDisplay(r *remittest.Repo, display string) (opened string) {
	if err := os.WriteFile(r.Home+"/browser", []byte("#!/bin/sh\necho \"$@\" >>~/opened\n"), 0o755); err != nil {
		r.T.Fatal(err)
	}
	r.Env = append(r.Env, "SSH_CONNECTION=remote", "DISPLAY="+display, "BROWSER="+r.Home+"/browser")
	return r.Home + "/opened"
}

func TestApprovalPageOpensWithoutRevealingItsCredential(t *testing.T) {
	r := dashRepo(t, "")
	opened := dashDisplay(r, ":none")
	c := r.Connect()
	seen := dashAsk(c, "src/a.txt").Text
	if !strings.Contains(seen, "in the person's browser") {
		t.Errorf("the agent is not told of the page: %s", seen)
	}
	remittest.Eventually(t, "a browser is started", func() bool { return r.Exists(opened) && strings.HasSuffix(r.Read(opened), "\n") })
	file := strings.TrimSpace(r.Read(opened))
	secret := dashSecret(r, file)
	seen += r.Read(opened) + r.Read(trace.LedgerFile)
	if read := c.Call("execute_command", remittest.Args{"command": "cat " + file, "intent_id": "INT-1"}); read.Get("enforcement") != "audit" {
		seen += read.Text
	}
	if strings.Contains(seen, secret) {
		t.Errorf("the ticket shows in:\n%s", seen)
	}
	c.Close()
	if r.Exists(file) {
		t.Error("the ticket outlives its server")
	}
}

func TestApprovalPageStaysShut(t *testing.T) {
	for name, c := range map[string]struct{ config, display string }{
		"with no display": {"", ""}, "by the setting": {"approvals: {open_browser: false}", ":none"},
	} {
		t.Run(name, func(t *testing.T) {
			r := dashRepo(t, c.config)
			opened := dashDisplay(r, c.display)
			if text := dashAsk(r.Connect(), "src/a.txt").Text; strings.Contains(text, "browser") || r.Exists(opened) {
				t.Errorf("a page was opened: %s", text)
			}
		})
	}
}
