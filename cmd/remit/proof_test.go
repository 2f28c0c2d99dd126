package main

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/proof/receipt"
	"remit/internal/testing/remittest"
	"remit/trace"
)

const proofPasses = "echo 1..1; echo ok 1 works"

func proofFiles(test string) remittest.Files {
	return remittest.Files{
		".orchestration/active_intents.yaml": "active_intents:\n  - {id: INT-a, name: A, owned_scope: [/src]}\n",
		".orchestration/config.yaml":         fmt.Sprintf("verify: {test: %q}\n", test),
		".gitignore":                         "out/\n",
		".gitattributes":                     "*.txt text\n",
		"src/a.txt":                          "one\n",
	}
}

func TestProofReceiptNamesACommit(t *testing.T) {
	t.Parallel()
	repo := remittest.NewRepo(t, proofFiles(proofPasses))
	agent := repo.Connect()
	agent.Select("INT-a")
	agent.OK("write_to_file", remittest.Args{"path": "src/b é.txt", "content": "two\r\n"}) // git will store it with LF
	agent.OK("complete_intent", nil)
	records := repo.Records(trace.Verification)
	rec, err := receipt.From(records[len(records)-1])
	if err != nil || rec == nil || !records[len(records)-1].Metadata.Shared {
		t.Fatalf("got %+v, %v", rec, err)
	}
	repo.Write("README", "outside the scope")
	repo.Commit("the work")
	repo.Write("src/a.txt", "later\n")
	repo.Commit("a later change")
	for revision, want := range map[string]bool{"HEAD~2": false, "HEAD~": true, "HEAD": false} {
		if got := rec.Content.Names([]byte(repo.Git("ls-tree", "-r", "-z", "--full-tree", revision))); got != want {
			t.Errorf("names %s: %v", revision, got)
		}
	}
}

func TestProofWithoutGit(t *testing.T) {
	t.Parallel()
	files := proofFiles(proofPasses)
	files["src/a.test.js"] = `test("a", () => expect(1).toBe(1))`
	repo := remittest.NewFolder(t, files)
	agent := repo.Connect()
	agent.Select("INT-a")
	repo.Write("src/a.test.js", "")
	agent.Refused(fault.ApprovalRequired, "complete_intent", nil)
	repo.Write("src/a.test.js", files["src/a.test.js"])
	agent.OK("complete_intent", nil)
	if shown := repo.Remit("intent", "show", "INT-a").OK(); !strings.Contains(shown, "The receipt holds") {
		t.Error(shown)
	}
}

func TestProofKeepsOnlyIgnoredOutput(t *testing.T) {
	t.Parallel()
	repo := remittest.NewRepo(t, proofFiles("mkdir -p out; echo 1 >out/log; echo 2 >stray; "+proofPasses))
	res := repo.Connect().OK("complete_intent", remittest.Args{"intent_id": "INT-a"})
	// With no sandbox the stray file cannot be held back, so the check must fail.
	sandboxed := res.Get("checks.0.enforcement") == "sandbox"
	if !repo.Exists("out/log") || repo.Exists("stray") == sandboxed || res.Get("passed") != fmt.Sprint(sandboxed) || !strings.Contains(res.Get("checks.0.summary"), "stray") {
		t.Error(res.Text)
	}
}

// The test command waits for a file, so the call outlasts any patience, and a
// person can edit meanwhile.
func TestProofLongRun(t *testing.T) {
	t.Parallel()
	repo := remittest.NewRepo(t, proofFiles(""))
	signals := repo.In(t.TempDir())
	repo.Write(".orchestration/config.yaml", fmt.Sprintf("sandbox: {writable: [%q]}\nverify: {test: %q}\n",
		signals.Dir, fmt.Sprintf("cd '%s'; echo warming up; : >started; until [ -e go ]; do sleep 0.05; done; %s", signals.Dir, proofPasses)))
	agent := repo.Connect("--patience", "200ms")
	agent.Select("INT-a")
	finish := func(id string) (res remittest.Result) {
		remittest.Eventually(t, "the checks to end", func() bool {
			res = agent.OK("task_status", remittest.Args{"taskId": id, "wait": 1000})
			return res.Get("task.status") != "running"
		})
		return res
	}
	id := agent.OK("complete_intent", nil).Get("taskId")
	remittest.Eventually(t, "the tests to start", func() bool { return signals.Exists("started") })
	remittest.Eventually(t, "the progress to show", func() bool {
		res := agent.OK("task_status", remittest.Args{"taskId": id})
		return res.Get("task.check") == "test" && res.Get("task.output") == "warming up\n" && res.Get("task.elapsed_ms") != ""
	})
	repo.Write("src/a.txt", "changed meanwhile\n")
	signals.Write("go", "")
	if res := finish(id); res.Get("task.result.passed") != "false" || !strings.Contains(res.Text, "src/a.txt") {
		t.Fatalf("content that was not checked: %s", res.Text)
	}
	if id := agent.OK("complete_intent", nil).Get("taskId"); id != "" {
		finish(id)
	}
	if !strings.Contains(repo.Read(".orchestration/active_intents.yaml"), "COMPLETED") {
		t.Error("the second run did not complete the intent")
	}
}

func TestProofContextSaysWhatItCut(t *testing.T) {
	t.Parallel()
	files := proofFiles(proofPasses)
	for i := range 400 {
		files[".orchestration/AGENT.md"] += fmt.Sprintf("- General lesson %d, about <things> & more, at some length.\n", i)
	}
	files[".orchestration/AGENT.md"] += "- The one about the scope. (paths: `src/a.txt`)\n"
	res := remittest.NewRepo(t, files).Connect().Select("INT-a")
	var context struct {
		Lessons []string `xml:"project>lessons>lesson"`
		Cut     struct {
			Count int `xml:"count,attr"`
		} `xml:"cut"`
	}
	if err := xml.Unmarshal([]byte(res.Text), &context); err != nil {
		t.Fatal(err)
	}
	if len(context.Lessons)+context.Cut.Count != 401 || len(res.Text) > 4*2500 || !strings.HasPrefix(context.Lessons[0], "The one") {
		t.Errorf("%d lessons, %d cut, %d bytes", len(context.Lessons), context.Cut.Count, len(res.Text))
	}
	if !strings.Contains(res.Text, res.Get("context")) || res.Get("cut.0.more") != "remit://lessons" {
		t.Errorf("the structured result says less: %s", res.Get("cut"))
	}
}
