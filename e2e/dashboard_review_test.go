//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
)

const (
	dashPrice = `export function price(count) {
  if (count < 0) {
    throw new Error('no such count');
  }
  return count * 10;
}

export function fee(total) {
  return total + 2;
}
`
	dashOldTest   = "import assert from 'node:assert';\nimport test from 'node:test';\n\ntest('adds', () => {\n  assert.equal(1 + 1, 2);\n});\n"
	dashPriceTest = `import assert from 'node:assert';
import test from 'node:test';
import { fee, price } from './price.mjs';

test('price', () => {
  assert.equal(price(2), 20);
  assert.equal(price(0), 0);
  fee(1);
});
`
)

func TestDashboardReviewsAnIntent(t *testing.T) {
	dashEverywhere(t, func(t *testing.T, b *dashTab) {
		r := dashRepo(t, "proof: require\nverify: {test: node --test}", remittest.Files{"src/old.test.mjs": dashOldTest})
		r.Env = append(r.Env, "PATH="+os.Getenv("PATH"))
		b.open(dashServe(r))
		c := r.Connect("--patience", "5m", "--intent", "INT-1")
		write := func(path, content string) { c.OK("write_to_file", remittest.Args{"path": path, "content": content}) }
		write("src/price.mjs", dashPrice)
		write("src/price.test.mjs", dashPriceTest)
		c.OK("edit_file", remittest.Args{"path": "src/old.test.mjs", "edits": []remittest.Args{{"old_text": "test('adds'", "new_text": "test.skip('adds'"}}})
		c.Refused(fault.ScopeViolation, "write_to_file", remittest.Args{"path": "lib/stray.mjs", "content": "1\n"})
		dashAsks(c, "complete_intent", nil)

		b.click(".need a.review")
		b.shows(".sign-off", "Waits for you")
		b.shows(".diff .tested", "return count * 10")
		b.shows(".diff .not-run", "throw new Error")
		b.shows(".diff .survived", "return total + 2")
		b.shows(".mutant", "The tests still pass when")
		b.shows(".weakening", "src/old.test.mjs")
		b.shows(".record", "lib/stray.mjs")
		b.shows(".checks", "test")
		b.accessible("review")

		// An edit takes the marks away, and with them the approval of what is no longer there.
		r.Write("src/price.mjs", "// Prices.\n"+dashPrice)
		b.shows(".diff .added", "// Prices.")
		b.shows(".sign-off", "Out of date")
		b.count(".diff .tested, [data-action=approve]", 0)
		r.Write("src/price.mjs", dashPrice)
		b.shows(".sign-off", "Waits for you")

		b.write(".view > .actions textarea", "Assert on the fee")
		b.act(".view", "intent-send-back", "Sent back")
		b.shows(".rejection", "by Test: Assert on the fee")
		dashHas(t, c.Refused(fault.Rejected, "complete_intent", nil).Text, "Assert on the fee")
		dashRecorded(r, "Assert on the fee")
		b.click(".heading a")
		b.shows("button.summary", "Sent back")
		b.lacks("checks passed")

		dashAsks(c, "complete_intent", nil)
		b.click("a.review")
		b.write(".view > .actions textarea", "Fine as it is")
		b.act(".view", "approve", "Approved")
		dashHas(t, c.OK("complete_intent", nil).Text, "Fine as it is")
		b.shows(".verdict", "Holds")
		b.shows(".diff .survived", "return total + 2")
		r.Write("src/price.mjs", "// Prices.\n"+dashPrice)
		b.shows(".verdict", "Out of date", "src/price.mjs")
	})
}

func TestDashboardNeedsNoTerminal(t *testing.T) {
	dashScreens(t, func(t *testing.T, b *dashTab) {
		r := remittest.NewRepo(t, remittest.Files{"src/a.txt": "a\n", "src/gen/b.txt": "b\n", "docs/c.txt": "c\n"})
		b.open(dashServe(r))
		b.press("2")
		b.click(".add")
		b.click(".editor .cancel")
		b.click(".add")
		field := func(label string) string { return fmt.Sprintf(".field[data-key=%q] textarea", label) }
		b.write(field("Name"), "Tidy up")
		b.act(".editor", "intent-add", "the scope is empty")
		b.write(field("May change"), "src\rnew/**")
		b.shows(".owned", "would own 2 files", "src/gen/b.txt", "No file matches new/**")
		b.write(field("Constraints"), "Keep it short")
		b.write(field("Done when"), "It reads well")
		b.write(field("Commands that must pass"), "echo waiting; until test -e '"+r.Home+"/go'; do sleep 0.1; done")
		b.accessible("new-intent")
		b.act(".editor", "intent-add", "Added INT-tidy-up")
		b.shows(".detail", "Keep it short", "It reads well")

		b.click(".edit-scope")
		b.paste(field("May change"), "../up")
		b.shows(".owned .problem", "../up")
		b.paste(field("May change"), "src\n!src/gen\ndocs")
		b.shows(".owned", "docs/c.txt")
		b.lacks("src/gen/b.txt")
		b.accessible("scope")
		b.act(".editor", "intent-scope", "has its new scope")
		c := r.Connect("--intent", "INT-tidy-up")
		c.OK("write_to_file", remittest.Args{"path": "docs/new.txt", "content": "new\n"})
		c.Refused(fault.ScopeViolation, "write_to_file", remittest.Args{"path": "src/gen/new.txt", "content": "new\n"})

		server := c.OK("execute_command", remittest.Args{"command": "echo listening; sleep 600", "background": true}).Get("taskId")
		b.press("3")
		b.shows(dashItem(server), "Background")
		b.shows(".output", "listening")
		b.act(dashItem(server), "job-cancel", "being stopped")
		b.count(".job", 0)

		b.visit("#/review?of=shop&item=INT-tidy-up")
		b.shows(".diff .added", "+new")
		b.act(".view", "intent-complete", "have started")
		b.shows(".job .progress", "Running")
		b.shows(".job .output", "waiting")
		b.screenshot("checking")
		r.Write(r.Home+"/go", "")
		b.shows(".sign-off", "It reads well")
		b.act(".view", "approve", "Approved")
		b.shows(".receipt", "Holds", "signed off by")
	})
}

func TestDashboardSteersIntents(t *testing.T) {
	dashScreens(t, func(t *testing.T, b *dashTab) {
		const intents = dashIntents + "  - {id: INT-3, name: Later, status: BLOCKED, owned_scope: [later], depends_on: [INT-2]}\n"
		r := dashRepo(t, "", remittest.Files{".orchestration/active_intents.yaml": intents})
		b.open(dashServe(r))
		c := r.Connect()
		c.Select("INT-2")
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
		b.write(".need textarea", "Stay in lib")
		b.act(".need", "intent-guide", "next result")
		b.count(".need:not(.gone)", 0)
		dashHas(t, c.Call("write_to_file", remittest.Args{"path": "lib/a.txt", "content": "1\n"}).Text, "Stay in lib")

		b.click("nav a[href='#/intents']")
		b.click(dashItem("INT-3") + " .summary")
		b.act(".detail", "intent-reopen", "allows no work yet: it depends on INT-2")
		b.shows(dashItem("INT-3"), "Allows no work")

		// The intent is completed after the person has chosen to stop it, and before that reaches remit.
		b.click(dashItem("INT-1") + " .summary")
		b.eval(`(send => { window.fetch = (url, init) => init.method ? new Promise(go => { window.go = go }).then(() => (window.fetch = send)(url, init)) : send(url, init) })(fetch.bind(window))`)
		b.click("[data-action=intent-block]")
		b.until("!!window.go && asked.at(-1).includes('Block INT-1 in shop?')")
		r.Remit("intent", "complete", "--sign-off", "INT-1").OK()
		b.eval("go()")
		b.shows("#toast", "no work to stop")
		b.shows(dashItem("INT-1")+" .summary", "Completed")

		// An approved intent is in force, however old its request is.
		b.press("1")
		proposed := dashItem(dashAsks(c, "propose_intent", remittest.Args{"name": "More", "owned_scope": []string{"more"}}))
		r.Write(".orchestration/config.yaml", "approvals: {expire: 1s}\n")
		b.act(proposed, "approve", "Approved")
		b.shows(dashItem(dashAsks(c, "request_scope_expansion", remittest.Args{"paths": []string{"wider"}, "reason": "More room"}))+".settled", "Expired")
		b.shows(proposed+".settled", "Approved")

		b.press("2")
		r.Write(".orchestration/active_intents.yaml", "active_intents: [{id: \n")
		b.shows(".problem", "active_intents.yaml")
		b.lacks("No intents yet")
		b.screenshot("broken")
	})
}
