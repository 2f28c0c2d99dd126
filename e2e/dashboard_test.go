//go:build e2e

package e2e

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
	"remit/trace"
)

const dashIntents = `active_intents:
  - {id: INT-1, name: Notes, status: IN_PROGRESS, owned_scope: ["src/**"]}
  - {id: INT-2, name: Phased, status: IN_PROGRESS, owned_scope: ["lib/**"], workflow: tdflow}
`

func dashRepo(t *testing.T, config string, more ...remittest.Files) *remittest.Repo {
	files := remittest.Files{".orchestration/active_intents.yaml": dashIntents, ".orchestration/config.yaml": config + "\n", "src/old.txt": "old\n"}
	for _, each := range more {
		maps.Copy(files, each)
	}
	r := remittest.NewRepo(t, files)
	r.Git("config", "user.name", "Test")
	return r
}

// dashAsks makes a call that needs approval, and returns the approval's id.
func dashAsks(c *remittest.Client, tool string, args remittest.Args) string {
	return c.Refused(fault.ApprovalRequired, tool, args).Error.Details["approval_id"].(string)
}

// dashItem selects what shows the item with an id.
func dashItem(id string) string { return "[data-item='" + id + "']" }

// dashLater makes a call that waits for the person, and returns its result when asked.
func dashLater(t *testing.T, c *remittest.Client, tool string, args remittest.Args) func() remittest.Result {
	done := make(chan remittest.Result, 1)
	go func() {
		result, _ := c.Try(tool, args) // on an error the result is empty, which fails the caller's checks
		done <- result
	}()
	return func() remittest.Result {
		result := <-done
		t.Logf("%s: %.300s", tool, result.Text)
		return result
	}
}

// dashRecorded fails unless the ledger has some words, whole, with the name of the person who wrote them.
func dashRecorded(r *remittest.Repo, text string) {
	r.T.Helper()
	for _, record := range r.Records("") {
		if record.Detail("response") == text && record.Detail("by") == "Test" {
			return
		}
	}
	r.T.Errorf("the ledger lacks %q with the person's name", text)
}

func dashHas(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is missing from: %s", part, text)
	}
}

func TestDashboardCodePassesTsc(t *testing.T) {
	t.Parallel()
	tsc := filepath.Join(thirdparty.Npm(t, "typescript@5.9.3"), "node_modules/typescript/bin/tsc")
	if out, err := exec.CommandContext(t.Context(), "node", tsc, "--project", "../internal/dashboard").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// Here `serve` itself starts the browser, which is Firefox.
func TestDashboardTakesABareRepositoryToAGovernedWrite(t *testing.T) {
	t.Parallel()
	f := dashFirefox(t)
	r := remittest.NewRepo(t, remittest.Files{"README": "shop\n"})
	r.Env = append(r.Env, "DISPLAY=:none", "BROWSER="+f.program)
	c := r.Connect("--patience", "5m")
	proposal := remittest.Args{"name": "Add notes", "owned_scope": []string{"notes/**"}}
	dashAsks(c, "propose_intent", proposal)
	b := f.attach()
	b.signedIn()
	b.shows(".need", "Add notes", "notes/**")
	if address := b.eval("location.href"); strings.Contains(address, "ticket") {
		t.Errorf("the ticket stays in the address: %s", address)
	}
	b.act(".need", "approve", "Approved")
	c.Select(c.OK("propose_intent", proposal).Get("intent.id"))
	c.OK("write_to_file", remittest.Args{"path": "notes/a.md", "content": "first\n"})

	// The next request comes to the page that is open, and is rejected by keyboard.
	r.Commit("Add notes") // so that the file is no longer scratch, and deleting it asks
	remove := remittest.Args{"path": "notes/a.md"}
	dashAsks(c, "delete_file", remove)
	b.shows(".need .removed", "-first")
	b.press("j\rkeep it\x1br")
	b.shows(".settled", "Rejected")
	if reason := c.Refused(fault.Rejected, "delete_file", remove).Error.Details["reason"]; reason != "keep it" {
		t.Errorf("the agent was told %q", reason)
	}
	if n := len(f.started()); n != 1 || !r.Exists("notes/a.md") || len(r.Records(trace.WriteEnd)) != 1 {
		t.Errorf("%d tabs were opened, and %d writes recorded; want one of each, and the file kept", n, len(r.Records(trace.WriteEnd)))
	}
	b.eval("window.old = true, location.reload()")
	b.until("!window.old")
	b.shows(".settled", "keep it")
}

func TestDashboardKeepsMarkupInert(t *testing.T) {
	const markup = `<img src=x onerror=window.ran=1><b id=made>`
	t.Parallel()
	b := &dashTab{dashChromium(t, 1280, 860), t}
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
	for _, view := range []string{"intents?item=INT-1", "review?item=INT-1", "timeline", "graph?under=src", "files"} {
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
	t.Parallel()
	b := &dashTab{dashChromium(t, 1280, 860), t}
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

	// A filter answers with the newest at once, and keeps searching back to the start.
	b.visit("#/timeline?event=write_end")
	b.count(".record", 2)
	b.shows(".record:last-child", "src/first.txt")
}
