//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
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

func TestDashboardShowsEveryViewAtEveryWidth(t *testing.T) {
	b := dashBrowser(t)
	shop, docs := dashShop(t)
	b.open(dashServe(shop, "--root", shop.Dir, "--root", docs.Dir))
	views := []struct {
		address, selector string
		texts             []string
	}{
		{"inbox", ".need", []string{"export const reuse", "git push origin", "version 1?"}},
		{"intents?item=INT-audit-log", ".entry", []string{"Holds", "Each refresh is logged.", "Rewrite the guide", "red"}},
		{"tasks", ".progress", []string{"Adding an index"}},
		{"timeline", ".record", []string{"SCOPE_VIOLATION", "src/auth/session.ts", "version 1?"}},
		{"files?workspace=shop&path=src/auth/session.ts", ".run[data-intent=INT-audit-log]", []string{"audit('refresh'"}},
		{"graph?workspace=shop", ".node.bad, .violation", []string{"1 violation", "src/store/db.ts:1"}},
	}
	for _, screen := range []struct {
		name, theme   string
		width, height int64
	}{{"desktop", "light", 1280, 860}, {"desktop", "dark", 1280, 860}, {"phone", "light", 390, 800}, {"phone", "dark", 390, 800}} {
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		b.eval("document.documentElement.dataset.theme = %q", screen.theme)
		for _, view := range views {
			name, _, _ := strings.Cut(view.address, "?")
			b.visit("#/" + view.address)
			b.shows(view.selector, view.texts...)
			if b.eval("document.documentElement.scrollWidth <= innerWidth") != "true" {
				t.Errorf("%s scrolls sideways on a %s", name, screen.name)
			}
			b.screenshot(name + "-" + screen.name + "-" + screen.theme)
		}
	}
	b.count(".link.bad", 1)
	if outside := b.eval("performance.getEntriesByType('resource').map(e => e.name).filter(url => !url.startsWith(location.origin))"); outside != "" {
		t.Errorf("the page asked for %s", outside)
	}
	b.do(chromedp.KeyEvent("?"))
	b.screenshot("settings")
	b.click("dialog [data-key='Sign out']")
	b.shows(".gate", "not signed in")
}
