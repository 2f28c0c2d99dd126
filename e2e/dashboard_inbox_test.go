//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/testing/remittest"
)

func TestDashboardDecidesRequests(t *testing.T) {
	dashEverywhere(t, func(t *testing.T, b *dashTab) {
		r := dashRepo(t, "", remittest.Files{"src/a": "a\n", "src/b": "b\n", "src/c": "c\n", "src/d": "d\n", "src/e": "e\n", "src/f": "f\n", "src/long": strings.Repeat("line\n", 3000)})
		out := strings.Fields(r.Remit("dashboard", "--at", r.ServeHTTP()).OK())
		b.open(out[len(out)-1])
		c := r.Connect("--patience", "5m", "--intent", "INT-1")
		remove := func(name string) remittest.Args { return remittest.Args{"path": "src/" + name} }
		var ids []string
		for _, name := range []string{"a", "b", "c", "d"} {
			ids = append(ids, dashAsks(c, "delete_file", remove(name)))
		}
		b.count(".need", 4)

		// The agent withdraws the request under the pointer, and the click approves nothing.
		x, y := b.find(dashItem(ids[0]) + " [data-action=approve]")
		b.point(x, y)
		c.OK("task_cancel", remittest.Args{"taskId": ids[0]})
		b.count(".gone[data-outcome=Withdrawn]", 1)
		b.screenshot("withdrawn")
		b.clickAt(x, y)

		// After a decision by key, j goes to the next request.
		b.write(dashItem(ids[1])+" textarea", "Not that\rone\x1br")
		b.count(dashItem(ids[1])+".settled", 1)
		if reason := c.Refused(fault.Rejected, "delete_file", remove("b")).Error.Details["reason"]; reason != "Not that\none" {
			t.Errorf("the agent was told %q", reason)
		}
		b.press("jjk")
		b.until("document.activeElement.dataset.item === %q", ids[2])
		waiting := dashLater(t, c, "task_status", remittest.Args{"taskId": ids[2], "wait": 45000})
		b.press("a")
		if got := waiting().Get("task.decision"); got != "approved" {
			t.Fatalf("the waiting call got %q", got)
		}
		c.OK("delete_file", remove("c"))

		// An "always" says what it covers, is listed, and can be revoked.
		b.shows(".covers", "deleting any file in scope under INT-1")
		b.write(dashItem(ids[3])+" textarea", "Tidy up")
		b.act(dashItem(ids[3]), "approve-always", "along with deleting any file")
		dashHas(t, c.OK("delete_file", remove("e")).Get("advice"), "Test approved delete_file src/d, and says: Tidy up")
		dashRecorded(r, "Tidy up")
		b.shows(".standing", "Deleting any file in scope", "given by Test")
		b.screenshot("always")
		b.act(".standing", "revoke", "Revoked")
		b.count(".standing", 0)

		// A long diff is folded, and its buttons stay in view when it is not.
		long := dashItem(dashAsks(c, "delete_file", remove("long")))
		b.shows(long+" .rest", "Show the other 2,961 lines")
		b.click(long + " .rest")
		b.count(long+" .removed", 3000)
		b.until("(e => e.top > 0 && e.bottom <= innerHeight)(document.querySelector(%q).getBoundingClientRect())", long+" [data-action=reject]")
		b.screenshot("long")
		b.click(long + " .fold")
		b.count(long+" .removed", 0)
		b.act(long, "reject", "Rejected")
		whole := dashItem(dashAsks(c, "execute_command", remittest.Args{"command": "rm -rf src"}))
		b.shows(whole, "holds 6 files", "src/old.txt")

		// The requests of an intent that is stopped are withdrawn.
		b.visit("#/intents?item=INT-1")
		b.write(".detail textarea", "Wrong approach")
		b.act(".detail", "intent-block", "INT-1 is blocked")
		b.press("1")
		b.shows(whole+".settled", "Withdrawn")
		dashHas(t, c.Call("delete_file", remove("f")).Text, "Wrong approach")
		dashRecorded(r, "Wrong approach")
	})
}

func TestDashboardPassesOnAnswersWhole(t *testing.T) {
	dashEverywhere(t, func(t *testing.T, b *dashTab) {
		r := dashRepo(t, "")
		b.open(dashServe(r))
		c := r.Connect("--patience", "5m", "--intent", "INT-1")
		const card = ".need:not(.gone):has(.busy)"
		ask := func(question string) func() remittest.Result {
			answer := dashLater(t, c, "ask_user", remittest.Args{"question": question, "options": []string{"red", "blue"}})
			b.until("document.querySelector(%q)?.innerText === %q", card+" h2", question)
			return answer
		}
		want := func(answer func() remittest.Result, text string) {
			t.Helper()
			if got := answer().Get("response"); got != text {
				t.Errorf("the answer is %q, want %q", got, text)
			}
			dashRecorded(r, text)
		}

		answer := ask("Which colour?\nIt is for the logo.")
		b.write(card+" textarea", "gre")
		dashAsks(c, "delete_file", remittest.Args{"path": "src/old.txt"})
		b.count(".need", 2)
		b.press("en\r") // what was typed has survived the update
		want(answer, "green")

		answer = ask("And the text?")
		b.paste(card+" textarea", strings.Repeat("x", 4001))
		b.act(card+" > .actions", "answer", "4001 characters, and the limit is 4000")
		b.until("document.querySelector(%q).value.length === 4001", card+" textarea")
		long := strings.TrimSpace(strings.Repeat("This line of the answer has fifty characters, all.\n", 31))
		b.paste(card+" textarea", long)
		b.act(card+" > .actions", "answer", "Answered")
		want(answer, long)

		answer = ask("And the border?")
		b.write(card+" textarea", "but darker")
		b.act(card, "dismiss", "sends no words")
		b.act(card+" .options", "answer", "Answered")
		want(answer, "red\n\nbut darker")

		answer = ask("And the shadow?")
		b.act(card, "dismiss", "Dismissed")
		if got := answer().Get("response"); got != "" {
			t.Errorf("a dismissed question was answered with %q", got)
		}
	})
}

func TestDashboardShowsOneCardForACommandsViolations(t *testing.T) {
	dashScreens(t, func(t *testing.T, b *dashTab) {
		const paged, plain, negated = "app/[id]/page.tsx", "app/i/page.tsx", "!notes.md"
		r := dashRepo(t, `sandbox: {mode: "off"}`, remittest.Files{
			paged: "one\n", plain: "one\n", "gone.txt": "was here\n", "again.sh": "echo x >again.txt\n",
			"stray.sh": "echo two | tee app/*/page.tsx >'!notes.md'; rm gone.txt; mkdir made; for i in $(seq 56); do echo $i >made/$i; done\n",
		})
		b.open(dashServe(r))
		b.shows(".empty", "All clear")
		c := r.Connect("--intent", "INT-1")
		c.Call("execute_command", remittest.Args{"command": "sh stray.sh"})
		b.shows(".need", "60 files changed", "Outside the scope of INT-1", "sh stray.sh", "-one", "+two", "-was here", "gone.txt (deleted)")
		b.count(".need", 1)
		b.screenshot("violation")
		b.click(".diff > .rest")
		b.count(".file", 60)
		file := func(path string) string { return fmt.Sprintf(".file[data-key=%q]", path) }
		for i, path := range []string{paged, negated} {
			b.act(file(path), "resolve", "Accepted "+path)
			b.count(".file", 59-i)
		}
		r.Write(plain, "edited by the person\n")
		b.shows(file(plain), "+edited by the person")
		b.act(file(plain), "restore", "Restored "+plain)
		b.count(".file", 57)
		b.act(".need > .actions", "restore", "Restored 57 files")
		b.count(".need:not(.gone)", 0)
		if r.Read(paged) != "two\n" || r.Read(plain) != "one\n" || !r.Exists(negated) || !r.Exists("gone.txt") || r.Exists("made") {
			t.Errorf("the files are not as the person decided:\n%s", r.Git("status", "--short"))
		}

		c.Call("execute_command", remittest.Args{"command": "sh again.sh"})
		b.write(".need:not(.gone) textarea", "It is scratch")
		b.act(".need:not(.gone)", "resolve", "Accepted again.txt")
		dashRecorded(r, "It is scratch")
	})
}

func TestDashboardAnswersATasksAgent(t *testing.T) {
	dashScreens(t, func(t *testing.T, b *dashTab) {
		r := dashRepo(t, "agents: {asker: {command: [sh, ask.sh]}}", remittest.Files{"ask.sh": `cat >/dev/null; {
echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}'
echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"ask_user","arguments":{"question":"Which names?"}}}'
until [ -s src/answer.txt ]; do sleep 0.1; done
} | remit serve | grep -m1 '"id":2' >src/answer.txt
`})
		r.Worker()
		b.open(dashServe(r))
		id := r.Delegate("--intent", "INT-1", "--agent", "asker", "Name things")
		b.shows(".need", "Which names?", "From the task: Name things")
		b.write(".need textarea", "Ada\nGrace")
		b.act(".need", "task-respond", "Answered")
		r.AwaitTask(id, task.Completed)
		releaseHolds(t, r.Read("src/answer.txt"), `Ada\nGrace`)
	})
}
