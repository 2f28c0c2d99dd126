//go:build e2e

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/testing/remittest"
	"remit/trace"
)

const dashIntents = `active_intents:
  - {id: INT-1, name: Notes, status: IN_PROGRESS, owned_scope: ["src/**"]}
  - {id: INT-2, name: Phased, status: IN_PROGRESS, owned_scope: ["lib/**"], workflow: tdflow}
`

func dashRepo(t *testing.T, config string) *remittest.Repo {
	return remittest.NewRepo(t, remittest.Files{".orchestration/active_intents.yaml": dashIntents, ".orchestration/config.yaml": config + "\n", "src/old.txt": "old\n"})
}

// dashAsks makes a call that needs approval, and returns the approval's id.
func dashAsks(c *remittest.Client, tool string, args remittest.Args) string {
	return c.Refused(fault.ApprovalRequired, tool, args).Error.Details["approval_id"].(string)
}

// dashLater makes a call that waits for the person, and returns its result when asked.
func dashLater(t *testing.T, c *remittest.Client, tool string, args remittest.Args) func() remittest.Result {
	done := make(chan remittest.Result, 1)
	go func() {
		result, _ := c.Try(tool, args) // on an error the result is empty, which fails the caller's checks
		done <- result
	}()
	return func() remittest.Result {
		result := <-done
		t.Logf("%s: %s", tool, result.Text)
		return result
	}
}

func TestDashboardTakesABareRepositoryToAGovernedWrite(t *testing.T) {
	b := dashBrowser(t)
	r := remittest.NewRepo(t, remittest.Files{"README": "shop\n"})
	opened := r.Home + "/opened"
	if err := os.WriteFile(r.Home+"/browser", []byte("#!/bin/sh\necho \"$@\" >>~/opened\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	r.Env = append(r.Env, "DISPLAY=:none", "BROWSER="+r.Home+"/browser")
	c := r.Connect("--patience", "5m")
	proposal := remittest.Args{"name": "Add notes", "owned_scope": []string{"notes/**"}}
	dashAsks(c, "propose_intent", proposal)
	remittest.Eventually(t, "a browser is started", func() bool { return r.Exists(opened) && strings.HasSuffix(r.Read(opened), "\n") })
	b.open(strings.TrimSpace(r.Read(opened)))
	b.shows(".need", "Add notes", "notes/**")
	if address := b.eval("location.href"); strings.Contains(address, "ticket") {
		t.Errorf("the ticket stays in the address: %s", address)
	}
	b.click("[data-action=approve]")
	b.shows(".settled", "Approved")
	c.Select(c.OK("propose_intent", proposal).Get("intent.id"))
	c.OK("write_to_file", remittest.Args{"path": "notes/a.md", "content": "first\n"})

	// The next request comes to the page that is open, and is rejected by keyboard.
	r.Commit("Add notes") // so that the file is no longer scratch, and deleting it asks
	remove := remittest.Args{"path": "notes/a.md"}
	dashAsks(c, "delete_file", remove)
	b.shows(".need .removed", "-first")
	b.do(chromedp.KeyEvent("j\rkeep it\x1br"))
	b.shows(".settled", "Rejected")
	if reason := c.Refused(fault.Rejected, "delete_file", remove).Error.Details["reason"]; reason != "keep it" {
		t.Errorf("the agent was told %q", reason)
	}
	if n := strings.Count(r.Read(opened), "\n"); n != 1 || !r.Exists("notes/a.md") || len(r.Records(trace.WriteEnd)) != 1 {
		t.Errorf("%d tabs were opened, and %d writes recorded; want one of each, and the file kept", n, len(r.Records(trace.WriteEnd)))
	}
	b.do(chromedp.Reload())
	b.shows(".settled", "keep it")
}

func TestDashboardLetsAWaitingCallThrough(t *testing.T) {
	b := dashBrowser(t)
	r := dashRepo(t, "autonomy: supervised")
	out := strings.Fields(r.Remit("dashboard", "--at", r.ServeHTTP()).OK())
	b.open(out[len(out)-1])
	c := r.Connect("--patience", "5m")
	c.Select("INT-1")
	write := remittest.Args{"path": "src/a.txt", "content": "one\n"}
	id := dashAsks(c, "write_to_file", write)
	b.shows(".need .added", "+one")
	waiting := dashLater(t, c, "task_status", remittest.Args{"taskId": id, "wait": 45000})
	b.click("[data-action=approve]")
	if got := waiting().Get("task.decision"); got != "approved" {
		t.Fatalf("the waiting call got %q", got)
	}
	c.OK("write_to_file", write)

	answer := dashLater(t, c, "ask_user", remittest.Args{"question": "Which colour?", "options": []string{"red", "blue"}})
	b.write(".need input[placeholder='Your answer']", "gre")
	dashAsks(c, "write_to_file", remittest.Args{"path": "src/b.txt", "content": "two\n"})
	b.count(".need", 2)
	b.do(chromedp.KeyEvent("en\r")) // what was typed has survived the update
	b.shows(".settled", "green")
	if got := answer().Get("response"); got != "green" {
		t.Errorf("the answer is %q", got)
	}
}

func TestDashboardKeepsMarkupInert(t *testing.T) {
	const markup = `<img src=x onerror=window.ran=1><b id=made>`
	b := dashBrowser(t)
	r := dashRepo(t, "autonomy: supervised")
	r.Write(".orchestration/active_intents.yaml", strings.Replace(dashIntents, "Notes", `"`+markup+`"`, 1))
	b.open(dashServe(r))
	c := r.Connect()
	c.Select("INT-1")
	write := remittest.Args{"path": "src/" + markup + ".js", "content": "<script>window.ran=1</script>\n"}
	id := dashAsks(c, "write_to_file", write)
	dashAsks(c, "execute_command", remittest.Args{"command": "echo '" + markup + "\u202e' > src/out"})
	b.shows(".need .file", markup)
	b.shows(".need .words", "echo '"+markup+"⟨U+202E⟩")
	inert := func() {
		t.Helper()
		if got := b.eval("window.ran ?? document.querySelector('#made, main img, main script')"); got != "null" {
			t.Errorf("markup came alive at %s: %s", b.eval("location.hash"), got)
		}
	}
	inert()
	r.Remit("approve", id).OK()
	c.OK("write_to_file", write)
	for _, view := range []string{"intents?item=INT-1", "timeline", "graph?under=src", "files"} {
		b.visit("#/" + view)
		b.shows(".view[data-key="+strings.Split(view, "?")[0]+"]", markup[len(markup)-11:])
		inert()
	}
	b.click("a.path")
	b.shows(".run[data-intent=INT-1]", "<script>window.ran=1</script>")
	inert()
	if got := b.eval("(() => { try { document.body.innerHTML = '<i>' } catch (e) { return e.name } })()"); got != "TypeError" {
		t.Errorf("the policy lets a string become markup: %s", got)
	}
}

func TestDashboardTimelineFollowsAMillionRecords(t *testing.T) {
	b := dashBrowser(t)
	r := dashRepo(t, "")
	c := r.Connect()
	c.Select("INT-1")
	c.OK("write_to_file", remittest.Args{"path": "src/first.txt", "content": "1\n"})
	c.Refused(fault.ScopeViolation, "write_to_file", remittest.Args{"path": "no.txt", "content": "1\n"})
	c.Close()
	lines := strings.SplitAfter(r.Read(trace.LedgerFile), "\n")
	ledger, err := os.OpenFile(r.Path(trace.LedgerFile), os.O_APPEND|os.O_WRONLY, 0)
	for i, copies := 0, bytes.Repeat([]byte(lines[len(lines)-2]), 1000); i < 1000 && err == nil; i++ {
		_, err = ledger.Write(copies)
	}
	// Without its saved position, remit continues from the ledger's end, instead
	// of treating a million records as left over from a crash.
	if err := errors.Join(err, ledger.Close(), os.Remove(r.Path(".git/remit/main/head"))); err != nil {
		t.Fatal(err)
	}
	b.open(dashServe(r))
	c = r.Connect("--intent", "INT-1")
	b.visit("#/timeline")
	b.count(".record", 50)
	c.OK("write_to_file", remittest.Args{"path": "src/live.txt", "content": "1\n"})
	b.shows(".record:first-child", "src/live.txt")
	b.click(".older")
	b.count(".record", 100)

	// A filter answers with the newest at once, and keeps searching back to the start.
	b.visit("#/timeline?event=write_end")
	b.count(".record", 2)
	b.shows(".record:last-child", "src/first.txt")
}

func TestDashboardSteersTasksAndIntents(t *testing.T) {
	b := dashBrowser(t)
	r := dashRepo(t, `agents: {script: {command: [sh, -c, "cat >/dev/null; echo reading the code; sleep 600"]}}`)
	r.Worker()
	b.open(dashServe(r))
	b.visit("#/tasks")
	b.shows(".empty", "remit task create")
	id := r.Delegate("--intent", "INT-1", "--agent", "script", "Tidy the notes")
	b.shows(".progress", "reading the code")
	b.click("button.summary")
	b.write(".detail input", "Keep it short\r")
	b.shows(".told", "Keep it short")
	b.shows(".log", "Attempt 1")
	b.screenshot("task")
	b.click("[data-action=task-cancel]")
	r.AwaitTask(id, task.Cancelled)

	c := r.Connect()
	c.Select("INT-2")
	b.visit("#/inbox")
	for i := 0; !strings.Contains(r.Remit("intent", "show", "--json", "INT-2").OK(), `"stuck"`); i++ {
		c.Call("write_to_file", remittest.Args{"path": fmt.Sprint("no", i), "content": "1\n"})
		if i > 30 {
			t.Fatal("the agent never counts as stuck")
		}
	}
	b.shows(".need", "Stuck", "Phased")
	b.screenshot("stuck")
	b.click(".phases [data-key=green]")
	b.shows(".phases .current", "green")
	b.write(".need input", "Stay in lib\r")
	b.count(".need", 0)
	if got := c.Call("write_to_file", remittest.Args{"path": "lib/a.txt", "content": "1\n"}).Text; !strings.Contains(got, "Stay in lib") {
		t.Errorf("the advice did not reach the agent: %s", got)
	}
}

func TestDashboardShowsViolationsAndBrokenFiles(t *testing.T) {
	b := dashBrowser(t)
	r := dashRepo(t, `sandbox: {mode: "off"}`)
	r.Write("stray.sh", "echo x > stray.txt\n")
	b.open(dashServe(r))
	b.shows(".empty", "All clear")
	r.Connect().Call("execute_command", remittest.Args{"command": "sh stray.sh", "intent_id": "INT-1"})
	b.shows(".need", "Standing violation", "stray.txt", "sh stray.sh")
	b.screenshot("violation")
	b.click("[data-action=resolve]")
	b.shows(".empty", "All clear")
	r.Write(".orchestration/config.yaml", "autonomi: cautious\n")
	b.shows(".problem", "config.yaml", "autonomy")
	b.screenshot("broken")
}
