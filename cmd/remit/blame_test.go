package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

const blameIntents = `active_intents:
  - {id: A, name: First, status: IN_PROGRESS, owned_scope: [src/**, src/.env], acceptance_criteria: [{run: "true"}]}
  - {id: B, name: Second, status: IN_PROGRESS, owned_scope: [src/**]}
`

// blameStory is a repository in which two intents' agents and a person take turns.
type blameStory struct {
	*remittest.Repo
	agent *remittest.Client
}

func newBlameStory(t *testing.T, files remittest.Files) *blameStory {
	t.Parallel()
	files[".orchestration/active_intents.yaml"] = blameIntents
	files[".orchestration/config.yaml"] = "autonomy: autonomous\nsandbox: {mode: off}\n"
	repo := remittest.NewRepo(t, files)
	return &blameStory{repo, repo.Connect()}
}

func (s *blameStory) agentWrites(intent, path, content string) {
	s.T.Helper()
	if s.Exists(path) {
		s.agent.OK("read_file", remittest.Args{"path": path, "intent_id": intent})
	}
	s.agent.OK("write_to_file", remittest.Args{"path": path, "content": content, "intent_id": intent, "model": "m1"})
}

func blameOf(r *remittest.Repo, path string) (blame governance.Blame) {
	r.T.Helper()
	if err := json.Unmarshal([]byte(r.Remit("blame", "--json", path).OK()), &blame); err != nil {
		r.T.Fatal(err)
	}
	return blame
}

// expectBlame takes a letter a line: its intent, or a dot if it is untraced.
func expectBlame(r *remittest.Repo, path, want string) {
	r.T.Helper()
	var got string
	for _, each := range blameOf(r, path).Ranges {
		got += strings.Repeat((each.IntentID + ".")[:1], each.EndLine-each.StartLine+1)
	}
	if got != want {
		r.T.Errorf("blame is %s, but should be %s:\n%s", got, want, r.Remit("blame", path).Stdout)
	}
}

const (
	personsFunc = "func old() {\n\tprepare()\n}\n"
	agentsFunc  = "func total(items []Item) int {\n\tsum := addUp(items, \"price\")\n\treturn sum\n}\n"
)

func TestBlameFollowsAPersonsEdits(t *testing.T) {
	s := newBlameStory(t, remittest.Files{"src/a.txt": personsFunc})
	s.agentWrites("A", "src/a.txt", personsFunc+agentsFunc)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(agentsFunc) }
	const another = "func mine() {\n\tfinish()\n}\n"
	for _, c := range []struct{ text, want string }{
		{personsFunc + agentsFunc, "...AAAA"},
		{"// One.\n// Two.\n" + personsFunc + with("\t", "        ", "\n", "\r\n"), ".....AAAA"},
		{personsFunc + with("return sum", "return -sum"), "...AA.A"},
		{personsFunc + with("func total", "func Total"), "....AAA"},
		{personsFunc + agentsFunc + another, "...AAAA..."},
		{personsFunc + another + agentsFunc, "......AAAA"},
		{personsFunc + another, "......"},
		{personsFunc + with("return sum\n", "return sum\n\tif x {\n\t}\n") + another, "...AAA..A..."},
		{personsFunc + with("\treturn sum\n", "\tif x {\n\t\treturn sum\n\t}\n"), "...AA.A.A"},
		{agentsFunc + personsFunc, "AAAA..."},
		{personsFunc + with(`(items, "price")`, "(\n\t\titems,\n\t\t'price',\n\t);"), "...AAAAAAA"},
		{personsFunc + with("{\n", "{ ", ")\n", "); ", "sum\n}", "sum }"), "...A"},
		{"", ""},
	} {
		s.Write("src/a.txt", c.text)
		expectBlame(s.Repo, "src/a.txt", c.want)
	}
}

func TestBlameFollowsMovesAndRenames(t *testing.T) {
	s := newBlameStory(t, remittest.Files{"src/a.txt": personsFunc, "src/b.txt": "// Other.\n"})
	s.agentWrites("A", "src/a.txt", personsFunc+agentsFunc)
	s.Write("src/b.txt", "// Other.\n"+agentsFunc)
	expectBlame(s.Repo, "src/b.txt", ".....") // a copy is the copier's
	s.Write("src/a.txt", personsFunc)
	expectBlame(s.Repo, "src/b.txt", ".AAAA")
	s.Run("mv", "src/b.txt", "src/c.txt").OK()
	expectBlame(s.Repo, "src/c.txt", ".AAAA")

	// Another intent's agent renames, reformats and moves it, and writes none of it.
	s.agent.OK("read_file", remittest.Args{"path": "src/c.txt", "intent_id": "B"})
	s.agent.OK("move_file", remittest.Args{"from": "src/c.txt", "to": "src/d.txt", "intent_id": "B"})
	spaced := strings.ReplaceAll(agentsFunc, "\t", "  ")
	s.agentWrites("B", "src/d.txt", "//   Other.\n"+spaced+"// New.\n")
	expectBlame(s.Repo, "src/d.txt", ".AAAAB")
	s.agentWrites("B", "src/e.txt", "// Totals.\n"+spaced)
	s.agentWrites("B", "src/d.txt", "// Other.\n")
	expectBlame(s.Repo, "src/e.txt", "BAAAA")
}

func TestBlameTellsLikeLinesApart(t *testing.T) {
	same := func(n int) string { return strings.Repeat("x\n", n) }
	s := newBlameStory(t, remittest.Files{"src/a.txt": same(20)})
	s.agentWrites("A", "src/a.txt", same(22))
	s.agentWrites("B", "src/a.txt", same(23))
	expectBlame(s.Repo, "src/a.txt", strings.Repeat(".", 20)+"AAB")
	s.agentWrites("A", "src/tiny.txt", "a\n")
	s.Write("src/tiny.txt", "b\na\nc\n")
	expectBlame(s.Repo, "src/tiny.txt", ".A.")
}

func TestBlameSurvivesGit(t *testing.T) {
	s := newBlameStory(t, remittest.Files{"src/a.txt": personsFunc + "\n"})
	s.Git("switch", "-qc", "one")
	s.agentWrites("A", "src/a.txt", personsFunc+"\n"+agentsFunc)
	s.Commit("One")
	s.Git("switch", "-qc", "two", "main")
	s.agentWrites("B", "src/a.txt", "import \"items\"\n"+personsFunc+"\n")
	s.Commit("Two")

	// Reading, a refusal and a command leave nothing for git to complain of.
	s.agent.OK("trace_blame", remittest.Args{"path": "src/a.txt"})
	s.agent.Refused(fault.ScopeViolation, "write_to_file", remittest.Args{"path": "stray", "content": "x", "intent_id": "A"})
	s.agent.OK("execute_command", remittest.Args{"command": "cat src/a.txt", "intent_id": "A"})
	if status := s.Git("status", "--porcelain"); status != "" {
		t.Errorf("the tree is not clean:\n%s", status)
	}
	for name, steps := range map[string][]string{"merged": {"merge --no-edit one"}, "rebased": {"rebase one"}, "squashed": {"merge --squash one", "commit -m Squash"}} {
		s.Git("switch", "-qc", name, "two")
		for _, step := range steps {
			s.Git(strings.Fields(step)...)
		}
		clone := s.In(filepath.Join(t.TempDir(), name))
		s.Git("clone", "-q", "--depth=1", "--no-local", "-c", "core.autocrlf=true", s.Dir, clone.Dir)
		expectBlame(clone, "src/a.txt", "B....AAAA")
		s.Remit("audit", "main", "--require-trace").OK()
	}
}

func TestBlameUsesEachIntactRecordOnce(t *testing.T) {
	s := newBlameStory(t, remittest.Files{})
	s.agentWrites("A", "src/a.txt", agentsFunc)
	s.Write("src/a.txt", agentsFunc+agentsFunc)
	segment := s.Git("ls-files", "--others", trace.SharedDir)
	records := s.Read(segment)
	s.Write(trace.SharedDir+"/again.jsonl", "not a record\n"+records+records[:100])
	expectBlame(s.Repo, "src/a.txt", "AAAA....")

	forged := strings.ReplaceAll(records, `"A"`, `"B"`)
	s.Write(segment, forged)
	s.Write(trace.SharedDir+"/again.jsonl", "")
	expectBlame(s.Repo, "src/a.txt", "........")
	if blameOf(s.Repo, "src/a.txt").Warnings == nil {
		t.Error("an altered record was passed over in silence")
	}
}

func TestBlameAfterATornLedger(t *testing.T) {
	s := newBlameStory(t, remittest.Files{})
	s.agentWrites("A", "src/a.txt", agentsFunc)
	s.Run("sh", "-c", `printf '{"version":"0.1' >> `+trace.LedgerFile).OK()
	s.agentWrites("B", "src/a.txt", agentsFunc+"// More.\n")
	expectBlame(s.Repo, "src/a.txt", "AAAAB")
	s.Remit("trace", "verify").OK()
}

func TestBlameAfterARevert(t *testing.T) {
	s := newBlameStory(t, remittest.Files{"src/a.txt": personsFunc})
	s.agentWrites("A", "src/a.txt", personsFunc+agentsFunc)
	s.Commit("Total")
	s.agentWrites("B", "src/a.txt", strings.NewReplacer("prepare()", "begin()", "return sum", "return 0").Replace(personsFunc+agentsFunc))
	expectBlame(s.Repo, "src/a.txt", ".B.AABA")
	s.Remit("intent", "revert", "B").OK()
	expectBlame(s.Repo, "src/a.txt", "...AAAA")
}

func TestBlameKeepsNoFingerprintOfASecret(t *testing.T) {
	s := newBlameStory(t, remittest.Files{"src/.env": "HOST=local\n"})
	s.agentWrites("A", "src/.env", "HOST=local\nKEY=dummy\n")
	if strings.Contains(s.Read(trace.LedgerFile), "fingerprints") {
		t.Error("the ledger has fingerprints of a secrets file")
	}
	expectBlame(s.Repo, "src/.env", ".A")
	s.Remit("audit", "--require-trace").OK()
	s.Write("src/.env", "HOST=local\nKEY=other\n")
	expectBlame(s.Repo, "src/.env", "..")
}

func TestBlameNamesTheAgentAndTheReceipt(t *testing.T) {
	s := newBlameStory(t, remittest.Files{"src/a.txt": personsFunc, "src/logo": "\x00\x01"})
	s.agentWrites("A", "src/a.txt", personsFunc+agentsFunc)
	ask := remittest.Args{"path": "src/a.txt", "start_line": 3, "end_line": 5}
	got := s.agent.OK("trace_blame", ask)
	if got.Get("ranges.0.start_line") != "3" || got.Get("ranges.0.trace_id") != "" ||
		got.Get("ranges.1.end_line") != "5" || got.Get("ranges.1.trace_id") != s.Records(trace.WriteEnd)[0].ID ||
		got.Get("ranges.1.contributor.model_id") != "m1" || got.Get("ranges.1.time") == "" || got.Get("ranges.1.receipt") != "" {
		t.Errorf("before completion: %s", got.Text)
	}
	id := s.agent.OK("complete_intent", remittest.Args{"intent_id": "A", "summary": "Done."}).Get("receipt.id")
	if got := s.agent.OK("trace_blame", ask); id == "" || got.Get("ranges.1.receipt.id") != id {
		t.Fatalf("after completion with receipt %q: %s", id, got.Text)
	}
	if text := s.In(s.Path("src")).Remit("blame", "-L", "4,4", "a.txt").OK(); !strings.HasPrefix(text, "A  ") || !strings.HasSuffix(text, "receipt "+id[:8]+"  4) func total(items []Item) int {\n") {
		t.Errorf("the command printed %q", text)
	}
	s.agent.Refused(fault.NotFound, "trace_blame", remittest.Args{"path": "src/none"})
	s.agent.Refused(fault.OutsideWorkspace, "trace_blame", remittest.Args{"path": "../x"})
	s.agent.Refused(fault.Validation, "trace_blame", remittest.Args{"path": "src/logo"})
	s.agent.Refused(fault.Validation, "trace_blame", remittest.Args{"path": "src/a.txt", "start_line": 8})
}
