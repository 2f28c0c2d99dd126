//go:build linux

package governance

import (
	"testing"

	"remit/internal/command/transact"
	"remit/internal/fault"
)

func TestTheFirstReleasesNamesGoThroughTheGate(t *testing.T) {
	commandHome(t)
	f := newCommandFixture(t, transact.Unsandboxed, "autonomy: supervised")
	ctx, r := t.Context(), f.Repo
	writing := func(path, text string) Change {
		return Change{Cause: f.Cause, Files: []FileChange{{Path: path, After: &Content{Data: []byte(text)}}}}
	}
	if v, err := r.Decide(writing("out/new", "x")); err != nil || v.Refusal.Code != fault.ScopeViolation {
		t.Errorf("out of scope: %+v, %v", v, err)
	}

	c := writing("in/new", "x")
	v, err := r.Judge(ctx, &c)
	if len(v.Ask) != 1 || !fault.Is(err, fault.ApprovalRequired) {
		t.Fatalf("got %+v, %v", v, err)
	}
	if _, err := r.Settle(ctx, fault.From(err).Details["approval_id"].(string), Decision{Approve: true}); err != nil {
		t.Fatal(err)
	}
	if _, err := r.Judge(ctx, &c); err != nil {
		t.Fatal(err)
	}
	other := writing("in/new", "not what was approved")
	other.Grants = append([]Grant{{ID: "apr_forged"}}, c.Grants...)
	if _, err := r.Apply(ctx, other); !fault.Is(err, fault.ApprovalRequired) {
		t.Errorf("with another change's grant: %v", err)
	}
	if _, err := r.Apply(ctx, c); err != nil || f.person("cat in/new") != "x" {
		t.Errorf("with its own grant: %v", err)
	}

	f.person("printf y > in/made; printf y > in/unasked")
	made := writing("in/made", "y")
	made.Grants = []Grant{{ID: "apr_client", Via: "client"}}
	if out, err := r.Record(ctx, made); err != nil || out.TraceID == "" {
		t.Errorf("approved in a client: %+v, %v", out, err)
	}
	if _, err := r.Record(ctx, writing("in/unasked", "y")); err == nil || f.standing() != "in/unasked" {
		t.Errorf("not approved: %v, and %q stand", err, f.standing())
	}

	cmd := Command{Line: "echo x > in/.gitignore"}
	if j, err := f.JudgeCommand(ctx, cmd); err != nil || !fault.Is(f.ApproveCommand(ctx, cmd, j.Ask), fault.ApprovalRequired) {
		t.Fatalf("got %+v, %v", j, err)
	}
	if err := f.BeginAudit(ctx, "call", cmd); err != nil {
		t.Fatal(err)
	}
	f.person(cmd.Line)
	if got, err := r.EndAudit(ctx, "call"); err != nil || len(got.Changed) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}
