//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestAnAlwaysIsListedAndRevoked(t *testing.T) {
	r := dashRepo(t, "")
	c := r.Connect()
	id := dashAsk(c, "src/a.txt").Error.Details["approval_id"].(string)
	if out := r.Remit("revoke", id); out.Exit != 2 {
		t.Errorf("a request that waits was revoked: %+v", out)
	}
	wantAll(t, r.Remit("approve", id, "--always", "--reason", "Keep b,\nplease").OK(), "deleting any file in scope under INT-1", "remit revoke "+id)
	wantAll(t, c.OK("delete_file", remittest.Args{"path": "src/a.txt", "intent_id": "INT-1"}).Get("advice"), "and says: Keep b,\nplease")
	wantAll(t, r.Remit("approvals").OK(), "Always allowed", id+"  deleting any file")
	wantAll(t, r.Remit("revoke", id).OK(), "revoked: deleting any file")
	dashAsk(c, "src/b.txt")
	if out := r.Remit("approvals").OK(); strings.Contains(out, id) {
		t.Errorf("it is still listed:\n%s", out)
	}
	wantAll(t, r.Remit("trace", "log").OK(), "revoked")

	asked := c.Refused(fault.ApprovalRequired, "execute_command", remittest.Args{"command": "rm -rf src", "intent_id": "INT-1"})
	wantAll(t, r.Remit("approvals", asked.Error.Details["approval_id"].(string)).OK(), "holds 1 file:", "  src/b.txt")
}

func TestTraceShowHasTheDiffWhileItIsKept(t *testing.T) {
	r := dashRepo(t, "")
	c := r.Connect("--intent", "INT-1")
	for _, content := range []string{"first\n", "second\n", "third\n"} {
		c.OK("write_to_file", remittest.Args{"path": "src/new.txt", "content": content})
	}
	id := r.Records(trace.WriteEnd)[1].ID
	wantAll(t, r.Remit("trace", "log", "--ids").OK(), id[:8])
	wantAll(t, r.Remit("trace", "show", id[:8]).OK(), id, "INT-1", "-first\n", "+second\n")

	// While an entry is being written, the journal does not end in a footer.
	const journal = ".git/remit/main/journal"
	r.Write(journal+"/00000001", r.Read(journal+"/00000001")+`{"version":1,`)
	wantAll(t, r.Remit("trace", "show", "--json", id).OK(), `-first\n+second\n`)

	r.Write(".orchestration/config.yaml", "secrets: [src/new.txt]\n")
	if out := r.Remit("trace", "show", id).OK(); strings.Contains(out, "second") || !strings.Contains(out, "a secrets file") {
		t.Errorf("a secrets file is shown as:\n%s", out)
	}
	if err := os.RemoveAll(r.Path(journal)); err != nil {
		t.Fatal(err)
	}
	wantAll(t, r.Remit("trace", "show", id).OK(), "no longer kept")

	r.Commit("Work")
	r.Git("clone", "-q", ".", "../clone")
	wantAll(t, r.In("../clone").Remit("trace", "show", id[:8]).OK(), "src/new.txt", "another checkout")
	for _, bad := range []string{"ab", "no-such-record"} {
		wantAll(t, r.Remit("trace", "show", bad).Stderr, "--ids")
	}
}
