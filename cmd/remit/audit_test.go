package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/provenance/audit"
	"remit/internal/spec/intent"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// expectAudit audits a range, and takes the kinds of problem that it must find.
func expectAudit(r *remittest.Repo, args, want string) (report audit.Report) {
	r.T.Helper()
	out := r.Remit(strings.Fields("audit --json " + args)...)
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil {
		r.T.Fatal(err)
	}
	var kinds []string
	for _, p := range report.Problems {
		kinds = append(kinds, p.Kind)
	}
	if strings.Join(kinds, " ") != want || out.Exit != min(len(want), 1) {
		r.T.Errorf("audit %s should find %q, but exited %d with:\n%s%s", args, want, out.Exit, out.Stdout, out.Stderr)
	}
	return report
}

func TestAuditFailsOnADamagedRecord(t *testing.T) {
	s := newBlameStory(t, remittest.Files{})
	for _, name := range []string{"a", "b", "c"} {
		s.agentWrites("A", "src/"+name, name+"\n")
	}
	s.Commit("Work")
	segment := s.Git("ls-files", trace.SharedDir)
	records := strings.SplitAfter(s.Read(segment), "\n")
	for _, c := range []struct{ content, want string }{
		{strings.Replace(s.Read(segment), `"intent_id":"A"`, `"intent_id":"B"`, 1), "record_altered"},
		{records[0] + records[1], "record_removed"},
		{records[0] + records[2], "record_removed record_removed"},
		{strings.ReplaceAll(s.Read(segment), "\n", "\r\n"), ""},
	} {
		s.Write(segment, c.content)
		s.Commit("Tamper")
		expectAudit(s.Repo, "HEAD~1", c.want)
		expectAudit(s.Repo, "HEAD~2", c.want) // the range that added the record, too
		s.Git("reset", "-q", "--hard", "HEAD~1")
	}
	s.Git("rm", "-q", segment)
	expectAudit(s.Repo, "--staged", "record_removed record_removed record_removed")
}

func TestAuditDemandsAReceiptForWhatWasCommitted(t *testing.T) {
	s := newBlameStory(t, remittest.Files{"src/a.txt": personsFunc})
	s.Git("switch", "-qc", "work")
	s.agentWrites("A", "src/a.txt", personsFunc+agentsFunc)
	s.agent.OK("complete_intent", remittest.Args{"intent_id": "A", "summary": "Done."})
	s.Write("src/a.txt", agentsFunc)
	expectAudit(s.Repo, "", "no_receipt")
	s.Write("src/a.txt", personsFunc+agentsFunc)
	s.Commit("Complete")
	if report := expectAudit(s.Repo, "main", ""); report.Intents[0].Receipt == nil || !report.Intents[0].Receipt.Current {
		t.Errorf("the receipt is %+v", report.Intents[0].Receipt)
	}
	s.agentWrites("B", "src/b.txt", "Later work.\n")
	s.Commit("Go on")
	if report := expectAudit(s.Repo, "main --require-trace", ""); report.Intents[0].Receipt == nil || report.Intents[0].Receipt.Current {
		t.Errorf("after later work the receipt is %+v", report.Intents[0].Receipt)
	}
	s.Write(intent.File, strings.ReplaceAll(s.Read(intent.File), "IN_PROGRESS", "done"))
	s.Commit("Declare it done")
	expectAudit(s.Repo, "main", "no_receipt")
}

func TestAuditFailsOnAStandingViolation(t *testing.T) {
	s := newBlameStory(t, remittest.Files{"src/stray.sh": "echo stray > notes.md\n"})
	s.agent.Call("execute_command", remittest.Args{"command": "sh src/stray.sh '`@all <img src=x>`'", "intent_id": "A"})
	expectAudit(s.Repo, "--staged", "standing_violation")
	s.Commit("Stray")
	clone := s.In(filepath.Join(t.TempDir(), "clone"))
	s.Git("clone", "-q", s.Dir, clone.Dir)
	expectAudit(clone, "HEAD~1", "standing_violation")
	if text := clone.Remit("audit", "HEAD~1", "--markdown").Stdout; !strings.Contains(text, "  - command `` sh src/stray.sh '`@all <img src=x>`' ``\n") {
		t.Errorf("the command is not kept as text in:\n%s", text)
	}
	clone.Git("rm", "-q", "notes.md")
	clone.Commit("Restore")
	expectAudit(clone, "HEAD~2", "")
	s.Remit("resolve", "--reason", "My notes.").OK()
	s.Commit("Resolve")
	notices := expectAudit(s.Repo, "HEAD~2", "").Notices
	if len(notices) != 1 || notices[0].Subject != "notes.md" || !slices.Contains(notices[0].Details, "reason: My notes.") {
		t.Errorf("the acceptance is pointed out as %+v", notices)
	}
}

func TestAuditLeavesAProtectedFileToAPerson(t *testing.T) {
	s := newBlameStory(t, remittest.Files{})
	s.Write(".mcp.json", "{}\n")
	expectAudit(s.Repo, "", "")
	expectAudit(s.Repo, "--require-trace", "untraced")
	if text := s.Remit("audit", "--require-trace").Stdout; !strings.Contains(text, "No intent may change a protected file") || strings.Contains(text, "again under an intent") {
		t.Errorf("the next step cannot be taken in:\n%s", text)
	}
}

func TestAuditCountsWholeFilesAndDeletions(t *testing.T) {
	s := newBlameStory(t, remittest.Files{"src/gone": "gone\n", "src/old": personsFunc, "src/guard": "check()\nrun()\n", "src/logo": "\x00a"})
	for _, path := range []string{"src/gone", "src/old"} {
		s.agent.OK("read_file", remittest.Args{"path": path, "intent_id": "A"})
	}
	s.agent.OK("delete_file", remittest.Args{"path": "src/gone", "intent_id": "A"})
	s.agent.OK("move_file", remittest.Args{"from": "src/old", "to": "src/new", "intent_id": "A"})
	s.agentWrites("A", "src/icon", "\x00b")
	if report := expectAudit(s.Repo, "--require-trace", ""); len(report.Intents) != 1 || len(report.Intents[0].Files) != 3 {
		t.Errorf("the work is %+v", report.Intents)
	}
	s.Write("src/guard", "run()\n")
	s.Write("src/logo", "\x00c")
	expectAudit(s.Repo, "--require-trace", "untraced untraced")
}
