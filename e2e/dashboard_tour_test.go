//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
)

// dashShop sets up two repositories with activity to show in every view.
func dashShop(t *testing.T) (shop, docs *remittest.Repo) {
	imports := func(paths ...string) (text string) {
		for _, path := range paths {
			text += "import '../" + path + "';\n"
		}
		return text
	}
	shop = remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": `active_intents:
  - {id: INT-rotate-tokens, name: Rotate refresh tokens, status: IN_PROGRESS, owned_scope: ["src/auth/**"], constraints: [Stay compatible with Basic Auth]}
  - {id: INT-audit-log, name: Log every sign-in, status: IN_PROGRESS, owned_scope: ["src/auth/**", "src/log/**"], acceptance_criteria: [{text: Sign-ins are logged, run: grep -q audit src/auth/session.ts}]}
  - {id: INT-refunds, name: Partial refunds, status: IN_PROGRESS, owned_scope: ["src/billing/**"], workflow: tdflow}
  - {id: INT-search, name: Search by product code, status: IN_PROGRESS, owned_scope: ["src/catalog/**"]}
`,
		".orchestration/config.yaml": `agents: {local: {command: [sh, -c, "cat >/dev/null; echo Adding an index on product codes; sleep 600"]}}` + "\n",
		".orchestration/contracts/layers.contract.yaml": `schema_version: "1.0"
contract: {name: layers, type: architecture}
checks:
  - {id: store-is-below, type: imports, severity: error, applies_to: {paths: ["src/store/**"]}, config: {forbid: ["src/api/**"]}, fix_hint: Pass the value in.}
`,
		"src/api/routes.ts": imports("auth/session", "billing/invoice", "catalog/search"), "src/billing/invoice.ts": imports("store/db", "log/log"),
		"src/catalog/search.ts": imports("store/db"), "src/store/db.ts": imports("api/routes"), "src/log/log.ts": "export {};\n",
		"src/auth/session.ts": "import { db } from '../store/db';\n\nexport async function refresh(token: string) {\n  const session = await db.find(token);\n  return session;\n}\n",
		"src/auth/legacy.ts":  "export const lifetime = Infinity;\nexport const reuse = true;\n",
	})
	docs = shop.In("../handbook")
	docs.Write(".orchestration/active_intents.yaml", "active_intents: [{id: INT-guide, name: Rewrite the guide, owned_scope: [guide]}]\n")
	docs.Git("init", "-q")

	edit := func(c *remittest.Client, old, text string) {
		c.OK("edit_file", remittest.Args{"path": "src/auth/session.ts", "edits": []remittest.Args{{"old_text": old, "new_text": text}}})
	}
	c := shop.Connect()
	c.Select("INT-rotate-tokens")
	edit(c, "  return session;", "  if (session.used) throw new Error('token reused');\n  await db.spend(token);\n  return db.issue(session.user);")
	c.Refused(fault.ScopeViolation, "write_to_file", remittest.Args{"path": "src/billing/tokens.ts", "content": "export {};\n"})
	dashAsks(c, "delete_file", remittest.Args{"path": "src/auth/legacy.ts"})
	dashAsks(c, "execute_command", remittest.Args{"command": "git push origin rotate-tokens"})
	other := shop.Connect("--patience", "5m")
	other.Select("INT-audit-log")
	edit(other, "  await db.spend", "  audit('refresh', session.user);\n  await db.spend")
	if done := other.OK("complete_intent", remittest.Args{"summary": "Each refresh is logged."}); done.Get("passed") != "true" {
		t.Fatal(done.Text)
	}
	docs.Connect("--patience", "1ms").OK("ask_user", remittest.Args{"question": "Should the guide still cover version 1?", "options": []string{"Yes, in an appendix", "No"}})
	shop.Worker()
	shop.Delegate("--intent", "INT-search", "--agent", "local", "Find products by their code")
	return shop, docs
}

// accessible checks the page as it stands, in light and in dark: it fits the screen's width, and axe-core
// finds nothing serious. In Firefox it only takes the screenshots.
func (b *dashTab) accessible(name string) {
	b.t.Helper()
	_, audits := b.dashDriver.(*chromium)
	if audits && b.eval("typeof axe") == "undefined" {
		axe, err := os.ReadFile(filepath.Join(thirdparty.Npm(b.t, "axe-core@4.14.1"), "node_modules/axe-core/axe.min.js"))
		if err != nil {
			b.t.Fatal(err)
		}
		b.evaluate(string(axe))
	}
	for _, theme := range []string{"dark", "light"} {
		b.eval("document.documentElement.dataset.theme = %q, document.getElementById('toast').replaceChildren()", theme)
		b.screenshot(name + "-" + theme)
		if !audits {
			continue
		}
		b.eval(`window.audit = undefined, axe.run({preload: false, resultTypes: ['violations']}).then(found => {
			window.audit = found.violations.filter(v => ['serious', 'critical'].includes(v.impact))
				.flatMap(v => v.nodes.slice(0, 3).map(n => v.id + ' at ' + n.target + ': ' + n.failureSummary)).join('\n');
		}, error => { window.audit = String(error) })`)
		b.until("window.audit !== undefined")
		if found := b.eval("audit"); found != "" {
			b.t.Errorf("%s in %s is not accessible:\n%s", name, theme, found)
		}
	}
	if b.eval("document.documentElement.scrollWidth <= innerWidth") != "true" {
		b.t.Errorf("%s scrolls sideways", name)
	}
}

func TestDashboardShowsEveryView(t *testing.T) {
	dashScreens(t, func(t *testing.T, b *dashTab) {
		shop, docs := dashShop(t)
		b.open(dashServe(shop, "--root", shop.Dir, "--root", docs.Dir))
		for _, view := range []struct {
			keys, click, selector string
			texts                 []string
		}{
			{"1", "", ".need", []string{"export const reuse", "git push origin", "version 1?"}},
			{"2", dashItem("INT-audit-log") + " .summary", ".entry", []string{"Holds", "Each refresh is logged.", "Rewrite the guide", "red"}},
			{"3", ".summary", ".progress, .log", []string{"Adding an index", "Attempt 1"}},
			{"4", ".what a", ".record", []string{"SCOPE_VIOLATION", "+  audit('refresh'", "version 1?"}},
			{"", "a.today", ".run[data-intent=INT-audit-log]", []string{"audit('refresh'"}},
			{"6", "", ".node.bad, .violation", []string{"1 violation", "src/store/db.ts:1"}},
		} {
			b.press(view.keys)
			if view.click != "" {
				b.click(view.click)
			}
			b.shows(view.selector, view.texts...)
			b.accessible(b.eval("document.querySelector('.view').dataset.key"))
		}
		b.count(".link.bad", 1)
		if outside := b.eval("performance.getEntriesByType('resource').map(e => e.name).filter(url => !url.startsWith(location.origin))"); outside != "" {
			t.Errorf("the page asked for %s", outside)
		}

		b.press("?")
		b.click("dialog [data-key=Close]")
		b.count("dialog[open]", 0)
		b.click("footer button")
		for _, theme := range []string{"Light", "Dark", "Auto"} {
			b.click("dialog [data-key=" + theme + "]")
			b.until("document.documentElement.dataset.theme === %q", strings.ToLower(theme))
		}
		b.eval("Notification.requestPermission = async () => { window.alerts = true }") // the question is the browser's own
		b.click("dialog [data-key='Allow alerts']")
		b.until("window.alerts")
		b.click("dialog [data-key='Sign in another']")
		b.shows(".invitation", "ticket=")
		link := b.eval("document.querySelector('.invitation').textContent")
		b.accessible("settings")
		b.click("dialog [data-key='Sign out']")
		b.shows(".gate", "not signed in")
		b.navigate(link)
		b.shows(".need", "git push origin")
	})
}
