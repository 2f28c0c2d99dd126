package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// withThreeChanges returns a repository whose ledger holds a selection and three changes.
func withThreeChanges(t *testing.T) (*remittest.Repo, *remittest.Client) {
	t.Helper()
	r := shop(t, nil)
	c := r.Connect()
	c.Select("AUTH")
	for _, word := range []string{"one", "two", "three"} {
		c.OK("edit_file", editing("src/auth/a.txt", word, strings.ToUpper(word)))
	}
	return r, c
}

func sharedFiles(r *remittest.Repo) []string {
	names, _ := filepath.Glob(r.Path(trace.SharedDir + "/*.jsonl"))
	return names
}

func TestVerifyNamesDamage(t *testing.T) {
	t.Parallel()
	r, c := withThreeChanges(t)
	c.Close()
	last := func(lines []string) int { return len(lines) - 1 }
	for _, file := range []string{r.Path(trace.LedgerFile), sharedFiles(r)[0]} {
		whole := r.Read(file)
		for _, each := range []struct {
			says   string
			damage func([]string) []string
		}{
			{":2: this record was altered", func(l []string) []string { l[1] = strings.Replace(l[1], "AUTH", "PAYS", 1); return l }},
			{":2: the record before this one", func(l []string) []string { return slices.Delete(l, 1, 2) }},
			{":1: the record", func(l []string) []string { return l[1:] }},
			{"was removed, moved or rewritten", func(l []string) []string { l[1], l[2] = l[2], l[1]; return l }},
			{"was cut", func(l []string) []string { return l[:last(l)] }},
		} {
			r.Write(file, strings.Join(each.damage(slices.Collect(strings.Lines(whole))), ""))
			out := r.Remit("trace", "verify")
			mustEqual(t, "the exit status", out.Exit, 1)
			mustContain(t, out.Stdout, filepath.Base(file), each.says)
			r.Write(file, whole)
			r.Remit("trace", "verify").OK()
		}
	}
}

func TestACutStaysVisibleAfterLaterRecords(t *testing.T) {
	t.Parallel()
	r, c := withThreeChanges(t)
	lines := slices.Collect(strings.Lines(r.Read(trace.LedgerFile)))
	r.Write(trace.LedgerFile, strings.Join(lines[:2], ""))
	c.OK("write_to_file", writing("src/auth/b.txt", "b\n"))
	mustContain(t, r.Remit("trace", "verify").Stdout, "agent_trace.jsonl:3: the record before this one")
}

func TestTheNextRecordStartsOnItsOwnLine(t *testing.T) {
	t.Parallel()
	for ending, says := range map[string]string{
		`{"version":"0.1.0","id":"torn`:         "1 line torn by a crash",
		`{"intent_id":"X","file":"theirs.txt"}`: "1 unlinked",
	} {
		r, c := withThreeChanges(t)
		r.Write(trace.LedgerFile, r.Read(trace.LedgerFile)+ending)
		c.OK("write_to_file", writing("src/auth/b.txt", "b\n"))
		for line := range strings.Lines(r.Read(trace.LedgerFile)) {
			mustEqual(t, "each line is JSON", json.Valid([]byte(line)), true)
		}
		mustContain(t, r.Remit("trace", "verify").OK(), says)
	}
}

func TestTheLedgerOutlivesCleaningAndLostState(t *testing.T) {
	t.Parallel()
	r, c := withThreeChanges(t)
	for i, lose := range []func(){
		func() { r.Git("clean", "-fdxq") },
		func() { r.Write(".git/remit/main/index-2.db", "not a database") },
		func() { must(t, os.RemoveAll(r.Path(".git/remit"))) },
	} {
		remittest.Eventually(t, "the map is written", func() bool { return r.Exists(trace.MapFile) })
		lose()
		c.OK("write_to_file", writing("src/auth/b.txt", strings.Repeat("b\n", i+1)))
		mustContain(t, r.Connect().Select("AUTH").Text, "src/auth/a.txt")
		mustEqual(t, "the changes recorded", len(r.Records(trace.WriteEnd)), 4+i)
		mustEqual(t, "the changes under trace/", strings.Count(r.Remit("trace", "log", "--shared", "--json").OK(), "\n"), 4+i)
		r.Remit("trace", "verify").OK()
	}
}

func TestBranchesMergeWithoutConflict(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{".orchestration/active_intents.yaml": strings.ReplaceAll(shopIntents, "IN_PROGRESS", "PENDING")})
	c := r.Connect()
	for _, branch := range []string{"auth", "pay"} {
		r.Git("switch", "-qc", branch, "main")
		c.OK("write_to_file", plus(writing("src/"+branch+"/new.txt", branch+"\n"), "intent_id", strings.ToUpper(branch)))
		r.Git("add", "-A")
		staged := sharedFiles(r)[0]
		before := r.Read(staged)
		c.OK("write_to_file", plus(writing("src/"+branch+"/more.txt", branch+"\n"), "intent_id", strings.ToUpper(branch)))
		mustEqual(t, "a file that git has hold of", r.Read(staged), before)
		r.Commit(branch)

		c.OK("read_file", atPath("shared.txt"))
		c.Refused(fault.IntentRequired, "write_to_file", writing("other.txt", "x"))
		mustEqual(t, "git status after reading and a refusal", r.Git("status", "--porcelain"), "")
	}
	r.Git("merge", "-q", "--no-edit", "auth")
	r.Remit("trace", "verify").OK()
	r.Git("clone", "-q", ".", "../clone")
	mustContain(t, r.In("../clone").Remit("trace", "log").OK(), "src/auth/new.txt", "src/pay/new.txt")
	mustContain(t, r.In("../clone").Remit("intent", "show", "AUTH").OK(), "src/auth/new.txt")
}

func TestATrackedLedgerStillWorks(t *testing.T) {
	t.Parallel()
	r, c := withThreeChanges(t)
	r.Git("add", "-f", trace.LedgerFile)
	r.Commit("track the ledger")
	r.Git("switch", "-qc", "side")
	c.OK("write_to_file", writing("src/auth/side.txt", "x"))
	r.Commit("side")
	r.Git("switch", "-q", "main")
	c.OK("write_to_file", writing("src/auth/main.txt", "x"))
	r.Remit("trace", "verify").OK()
	mustContain(t, r.Remit("doctor").OK(), "git rm --cached "+trace.LedgerFile)
}

func TestTailFollows(t *testing.T) {
	t.Parallel()
	r, c := withThreeChanges(t)
	tail := r.Command("remit", "trace", "tail", "-f", "-n", "1")
	stdout, err := tail.StdoutPipe()
	must(t, err)
	must(t, tail.Start())
	lines := bufio.NewScanner(stdout)
	next := func() string { lines.Scan(); return lines.Text() }
	mustContain(t, next()+next(), "──", "src/auth/a.txt:3")
	c.OK("move_file", remittest.Args{"from": "src/auth/a.txt", "to": "src/auth/b.txt"})
	mustContain(t, next(), "moved", "src/auth/a.txt → src/auth/b.txt")
	must(t, tail.Process.Signal(os.Interrupt))
	must(t, tail.Wait())
}

func TestRecordsAreValidAgentTrace(t *testing.T) {
	t.Parallel()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(remittest.Corpus(t, "agent-trace.schema.json"))
	must(t, err)

	r, c := withThreeChanges(t)
	r.Remit("intent", "add", "Odd id", "--id", "an id/with spaces", "--scope", "**").OK()
	odd := func(args remittest.Args) remittest.Args { return plus(args, "intent_id", "an id/with spaces") }
	c.OK("write_to_file", odd(plus(writing("new file.bin", "\x00"), "model", strings.Repeat("é", 250))))
	c.OK("write_to_file", odd(writing("empty.txt", "")))
	c.OK("move_file", odd(remittest.Args{"from": "empty.txt", "to": "moved.txt"}))
	c.Refused(fault.ScopeViolation, "write_to_file", writing("other.txt", "x"))
	r.Commit("Keep the file, so that deleting it asks")
	r.Remit("approve", c.Refused(fault.ApprovalRequired, "delete_file", odd(atPath("moved.txt"))).Get("error.approval_id")).OK()
	c.OK("delete_file", odd(atPath("moved.txt")))
	c.Call("execute_command", remittest.Args{"command": "echo x > src/auth/shell.txt"})
	c.Call("complete_intent", nil)

	ledger := r.Read(trace.LedgerFile)
	for line := range strings.Lines(ledger) {
		record, err := jsonschema.UnmarshalJSON(strings.NewReader(line))
		must(t, err)
		must(t, schema.Validate(record))
	}
	for _, file := range sharedFiles(r) {
		for line := range strings.Lines(r.Read(file)) {
			mustContain(t, ledger, line)
		}
	}
}

func TestCorpusLedgersAreReadAndNeverRewritten(t *testing.T) {
	t.Parallel()
	var expected map[string]struct {
		Records int
		Paths   []string
	}
	data, err := os.ReadFile(remittest.Corpus(t, "ledgers/expected.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &expected))
	expected["../malformed/ledger-01.jsonl"] = expected["none"]
	for name, want := range expected {
		theirs, err := os.ReadFile(remittest.Corpus(t, "ledgers/"+name))
		must(t, err)
		var paths []string
		records := 0
		for entry, err := range trace.Scan(bytes.NewReader(theirs)) {
			must(t, err)
			if !entry.Unreadable {
				records++
			}
			for _, path := range entry.Record().Paths() {
				if !slices.Contains(paths, path) {
					paths = append(paths, path)
				}
			}
		}
		mustEqual(t, name+"'s records", records, want.Records)
		mustEqual(t, name+"'s paths", strings.Join(paths, " "), strings.Join(want.Paths, " "))

		r := shop(t, remittest.Files{trace.LedgerFile: string(theirs)})
		r.Connect("--intent", "AUTH").OK("write_to_file", writing("src/auth/b.txt", "b\n"))
		mustEqual(t, name+" is kept", strings.HasPrefix(r.Read(trace.LedgerFile), string(theirs)), true)
		mustContain(t, r.Remit("trace", "verify").OK(), "1 record in the ledger", "unlinked")
		mustEqual(t, name+"'s log", strings.Count(r.Remit("trace", "log", "--json").OK(), "\n"), want.Records+1)
	}
}

func TestABranchFromBeforeRemitStaysCleanAndUngoverned(t *testing.T) {
	t.Parallel()
	r := remittest.NewRepo(t, remittest.Files{"a.txt": "a\n"})
	r.Git("switch", "-qc", "governed")
	r.Remit("intent", "add", "Try remit", "--scope", "*.txt").OK()
	r.Commit("set up")
	r.Git("switch", "-q", "main")
	mustEqual(t, "git status", r.Git("status", "--porcelain"), "")
	mustEqual(t, "governed", r.Connect().OK("workspace_status", nil).Get("governed"), "false")
}
