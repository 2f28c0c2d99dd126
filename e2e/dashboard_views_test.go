//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"remit/internal/task"
	"remit/internal/testing/remittest"
)

func TestDashboardFindsEachChangeInTheTimeline(t *testing.T) {
	dashScreens(t, func(t *testing.T, b *dashTab) {
		var lines strings.Builder
		for i := range 300 {
			fmt.Fprintln(&lines, "line", i+1)
		}
		r := dashRepo(t, "autonomy: autonomous", remittest.Files{"src/shop/cart.ts": lines.String()})
		c := r.Connect("--intent", "INT-1")
		edit := func(path, old, text string) {
			c.OK("edit_file", remittest.Args{"path": path, "edits": []remittest.Args{{"old_text": old, "new_text": text}}})
		}
		edit("src/shop/cart.ts", "line 250\n", "first change\n")
		c.OK("move_file", remittest.Args{"from": "src/shop/cart.ts", "to": "src/basket.ts"})
		edit("src/basket.ts", "first change", "second change")
		c.OK("execute_command", remittest.Args{"command": "for i in $(seq 10 39); do echo made $i >src/made$i.txt; done"})
		for i := range 50 {
			c.OK("write_to_file", remittest.Args{"path": fmt.Sprint("src/more/", i), "content": "1\n"})
		}
		file, server := dashProcess(r)
		b.open(file)

		// One request fails, and the page tries again.
		b.eval(`(send => { window.fetch = () => { window.fetch = send; return Promise.reject(new TypeError('Failed to fetch')) } })(fetch.bind(window))`)
		b.press("4")
		b.count(".record", 50)
		b.count(".problem", 0)
		b.click(".older")
		b.shows(".record", "src/shop/cart.ts:250")
		b.choose("select[aria-label='Kind of record']", "Changes")
		for _, name := range []string{"basket.ts", "cart.ts"} {
			b.paste("input[type=search]", name)
			b.shows(".note", "Also under other names")
			b.count(".record", 3)
		}
		b.click(".record:last-child .what a")
		b.shows(".diff [aria-current][data-number='250']", "+first change")
		b.shows(".diff .removed", "-line 250")
		b.screenshot("record")
		b.click("a.today")
		b.shows(".problem", "shop has no file src/shop/cart.ts now")
		b.lacks("write_to_file")

		b.press("4")
		b.count("input[type=search]", 1)
		b.press("/made39\x1b")
		b.count(".record", 1)
		b.shows(".record", "src/made39.txt", "and 29 other files")
		b.press("j\r")
		b.shows(".diff [aria-current][data-number]", "+made 39")

		// A file follows a person's edit, and a line leads to the change that wrote it.
		b.press("5")
		b.write(".view[data-key=files] input", "basket")
		b.count("main li", 1)
		b.click("main li a.path")
		r.Write("src/basket.ts", "saved in an editor\n"+r.Read("src/basket.ts"))
		b.shows(".code", "saved in an editor")
		b.click(".who a")
		b.shows(".diff .added", "+second change")
		if err := os.RemoveAll(r.Path(".git/remit/main/journal")); err != nil {
			t.Fatal(err)
		}
		b.click(".record:last-child .what a")
		b.shows(".not-kept", "no longer kept")

		// The page says so when it cannot tell that it is true.
		for _, step := range []struct {
			signal syscall.Signal
			says   string
		}{{syscall.SIGSTOP, "Catching up"}, {syscall.SIGCONT, "Live"}, {syscall.SIGTERM, "Offline"}} {
			if err := server.Signal(step.signal); err != nil {
				t.Fatal(err)
			}
			b.shows(".signal", step.says)
		}
	})
}

func TestDashboardKeepsRepositoriesApart(t *testing.T) {
	dashScreens(t, func(t *testing.T, b *dashTab) {
		shop := dashRepo(t, "")
		sibling := func(name string) *remittest.Repo {
			shop.Git("clone", "-q", ".", "../"+name)
			return shop.In("../" + name)
		}
		docs := sibling("handbook")
		shop.Connect("--intent", "INT-1").OK("write_to_file", remittest.Args{"path": "src/a.txt", "content": "of the shop\n"})
		c := docs.Connect("--intent", "INT-1")
		c.OK("write_to_file", remittest.Args{"path": "src/a.txt", "content": "of the handbook\n"})
		c.OK("write_to_file", remittest.Args{"path": "src/chapter.txt", "content": "1\n"})
		dashAsks(c, "delete_file", remittest.Args{"path": "src/old.txt"})
		b.open(dashServe(shop, "--root", shop.Path("..")))

		b.press("2")
		b.click("[data-key='shop/INT-1'] .summary")
		b.count(".detail", 1)
		b.click("a.timeline")
		b.shows(".heading", "The ledger of shop")
		b.shows(".record", "src/a.txt")
		b.lacks("chapter")
		b.write("input[type=search]", "a.txt")
		b.choose("select.workspace", "handbook")
		b.shows(".heading", "The ledger of handbook")
		b.count(".record", 1)
		b.until("document.querySelector('input[type=search]').value === 'a.txt'")
		b.visit("#/timeline")
		b.until("document.querySelector('input[type=search]').value === ''")
		b.choose("select[aria-label=Intent]", "shop · INT-1")
		b.shows(".heading", "The ledger of shop")
		b.press("\x1b1")
		b.click(".elsewhere a")
		b.act(".need", "reject", "handbook: Rejected")

		b.visit("#/intents")
		b.click(".add")
		b.choose(".editor select", "shop")
		b.shows(".editor h2", "A new intent in shop")
		b.write(`.field[data-key="Name"] textarea`, "Only here")
		b.write(`.field[data-key="May change"] textarea`, "src")
		b.act(".editor", "intent-add", "Added INT-only-here")
		shop.Remit("intent", "show", "INT-only-here").OK()
		if docs.Remit("intent", "show", "INT-only-here").Exit == 0 {
			t.Error("the intent was added to the other repository")
		}

		b.visit("#/files?path=src/a.txt")
		b.shows(".code", "of the handbook")
		if err := os.Rename(docs.Dir, shop.Path("../archive")); err != nil {
			t.Fatal(err)
		}
		b.shows(".empty", "There is no repository handbook")
		b.lacks("of the shop")
	})
}

func TestDashboardReachesEveryContractViolation(t *testing.T) {
	dashScreens(t, func(t *testing.T, b *dashTab) {
		files := remittest.Files{
			".orchestration/contracts/no.contract.yaml": `schema_version: "1.0"
contract: {name: no, type: architecture}
checks: [{id: no-axios, type: imports, severity: error, config: {forbid: [axios]}, fix_hint: Use fetch.}]
`,
			"main.ts": "export {};\n", "src/own.ts": "export {};\n", "src/part70/a.ts": strings.Repeat("import 'axios';\n", 450),
		}
		for i := range 70 {
			files[fmt.Sprintf("src/part%d/a.ts", i)] = "export {};\n"
		}
		r := dashRepo(t, "", files)
		b.open(dashServe(r))
		b.press("6")
		b.click(".node[data-key=src]")
		b.count(".left-out a", 13)
		b.count(".link.bad", 1)
		b.shows(".pager", "1 to 200 of 450")
		b.click(".pager [data-key=Next]")
		b.shows(".pager", "201 to 400")
		b.click(".pager [data-key=Next]")
		b.shows(".violation", "src/part70/a.ts:450")
		b.click(".pager [data-key=Previous]")
		b.shows(".pager", "201 to 400")
		r.Write("src/part70/a.ts", "export {};\n")
		b.shows(".heading", "no new violations")
		b.click(".node[data-key=src]")
		b.count(".node", 1)
		b.click(".node[data-key='src/own.ts']")
		b.shows(".code", "export {};")
	})
}

func TestDashboardFollowsTasks(t *testing.T) {
	dashScreens(t, func(t *testing.T, b *dashTab) {
		r := dashRepo(t, `agents:
  writer: {command: [sh, -c, "cat >/dev/null; seq 400 | sed 's/^/step /'; echo new >src/old.txt"]}
  deaf: {command: [sh, -c, "cat >/dev/null; echo reading the code; sleep 600"]}`)
		r.Worker()
		b.open(dashServe(r))
		b.press("3")
		b.shows(".empty", "remit task create")
		id := r.Delegate("--intent", "INT-1", "--agent", "writer", "--land", "review", "Renew the notes")
		b.shows(dashItem(id), id, "Needs you")
		b.press("j\r")
		b.shows(".detail .diff", "-old", "+new")
		b.until("['step 1', 'step 400'].every(text => [...document.querySelectorAll('.log span')].some(e => e.textContent === text))")
		b.click("a.answer")
		b.act(".need[aria-current]", "approve", "Approved")
		r.AwaitTask(id, task.Completed)
		b.visit("#/tasks?of=shop&item=" + id)
		b.shows(".detail", "What it changed", "+new")
		b.screenshot("task")

		// The second task waits for the first one's files, so its agent never gets the advice.
		first := r.Delegate("--intent", "INT-1", "--agent", "deaf", "--timeout", "1s", "Tidy the notes")
		b.shows(dashItem(first), "Needs you")
		second := r.Delegate("--intent", "INT-1", "--agent", "deaf", "Tidy them again")
		b.click(dashItem(second) + " .summary")
		b.write(".detail textarea", "Keep it short")
		b.act(".detail", "task-guide", "will get it")
		b.shows(".told", "Keep it short", "On its way")
		b.write(".detail textarea", "No longer needed")
		b.act(".detail", "task-cancel", "Cancelled")
		b.shows(".told", "Not delivered")
		dashRecorded(r, "Keep it short")
		dashRecorded(r, "No longer needed")

		b.click(dashItem(first) + " .summary")
		b.click("a.answer")
		b.click(".need[aria-current] .options [data-key=stop]")
		b.shows("#toast", "Answered")
		dashRecorded(r, "stop")
	})
}

func TestDashboardListsConversations(t *testing.T) {
	dashScreens(t, func(t *testing.T, b *dashTab) {
		r := dashRepo(t, "")
		hook := func(event, payload string) string {
			cmd := r.Command("remit", "hook", "claude", event)
			cmd.Stdin = strings.NewReader(`{"session_id": "one"` + payload + "}")
			out, err := cmd.Output()
			if err != nil {
				t.Fatal(event, err)
			}
			return string(out)
		}
		hook("SessionStart", "")
		b.open(dashServe(r))
		b.press("3")
		b.shows(".conversation", "claude", "no intent", "Idle")
		hook("PostToolUse", `, "tool_name": "mcp__remit__select_active_intent", "tool_input": {"intent_id": "INT-1"}`)
		b.shows(".conversation", "INT-1", "Working")
		hook("PreToolUse", `, "tool_name": "AskUserQuestion", "tool_input": {}`)
		b.shows(".conversation", "Needs you", "in its own window")
		b.screenshot("conversations")

		b.click(".conversation .chip")
		b.write(".detail textarea", "Keep it short")
		b.act(".detail", "intent-guide", "next result")
		releaseHolds(t, hook("PostToolUse", `, "tool_name": "Read", "tool_input": {}`), "Keep it short")
	})
}
