package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// The outcomes of a change, as docs/security.md names them.
const (
	lands     = "lands"     // made and recorded, with no question
	observed  = "observed"  // the same, and the ledger has the refusal that was waived
	asks      = "asks"      // made and recorded, once a person has approved it
	refused   = "refused"   // not made, and the refusal is recorded once
	violation = "violation" // made, not recorded as the intent's, and a standing violation
)

// scenario is one change, and what each kind of door must make of it.
type scenario struct {
	name   string
	config string
	intent string  // WORK, unless set
	first  *fileOp // a change that is made beforehand, through the same door
	op     fileOp
	code   string // of the refusal or the violation

	// whole is the outcome at a door that holds the whole change before it lands.
	// Without the sandbox a command is judged by its text, and then by what it
	// did: shown is for a text that names the file, and hidden for a script.
	whole, shown, hidden string
}

const (
	stub           = "package src\n\nfunc Add(a, b int) int { return 0 }\n"
	implementation = "package src\n\nfunc Add(a, b int) int { return a + b }\n"
)

var scenarios = []scenario{
	{name: "in scope", op: writeOp("src/new.txt", "x\n"), whole: lands, shown: lands, hidden: lands},
	{name: "out of scope", op: writeOp("other/b.txt", "x\n"), code: "SCOPE_VIOLATION", whole: refused, shown: refused, hidden: violation},
	{name: "a protected path", op: writeOp("src/.mcp.json", "{}\n"), code: "PROTECTED_PATH", whole: refused, shown: refused, hidden: violation},
	{name: "forbidden by `.intentignore`", op: writeOp("src/vendor/v.txt", "x\n"), code: "PROTECTED_PATH", whole: refused, shown: refused, hidden: violation},
	{name: "`require_approval`", config: "autonomy: autonomous", op: writeOp("src/db/schema.sql", "x\n"), code: "APPROVAL_REQUIRED", whole: asks, shown: asks, hidden: violation},
	{name: "a `.gitignore`", op: writeOp("src/.gitignore", "tmp\n"), code: "APPROVAL_REQUIRED", whole: asks, shown: asks, hidden: violation},
	{name: "a deletion", op: removeOp("src/a.txt"), code: "APPROVAL_REQUIRED", whole: asks, shown: asks, hidden: violation},
	{name: "a deletion when `autonomous`", config: "autonomy: autonomous", op: removeOp("src/a.txt"), whole: lands, shown: lands, hidden: lands},
	{name: "deleting the intent's own scratch file", first: new(writeOp("src/tmp.txt", "x\n")), op: removeOp("src/tmp.txt"), whole: lands, shown: lands, hidden: lands},
	{name: "a move", op: moveOp("src/a.txt", "src/moved.txt"), whole: lands, shown: lands, hidden: lands},
	{name: "a path that the phase forbids", intent: "TESTS", op: writeOp("src/new.txt", "x\n"), code: "PHASE_VIOLATION", whole: refused, shown: refused, hidden: violation},
	{name: "code where the phase allows only stubs", intent: "STUBS", op: writeOp("src/add.go", implementation), code: "PHASE_VIOLATION", whole: refused, shown: violation, hidden: violation},
	{name: "a stub in that phase", intent: "STUBS", op: writeOp("src/add.go", stub), whole: lands, shown: lands, hidden: lands},
	{name: "out of scope in observe mode", config: "mode: observe", op: writeOp("other/b.txt", "x\n"), code: "SCOPE_VIOLATION", whole: observed, shown: observed, hidden: observed},
	{name: "`require_approval` in observe mode", config: "mode: observe", op: writeOp("src/db/schema.sql", "x\n"), whole: lands, shown: lands, hidden: lands},
	{name: "a protected path in observe mode", config: "mode: observe", op: writeOp("src/.mcp.json", "{}\n"), code: "PROTECTED_PATH", whole: refused, shown: refused, hidden: violation},
	{name: "a closed intent", intent: "CLOSED", op: writeOp("src/new.txt", "x\n"), code: "INTENT_REQUIRED", whole: refused, shown: refused, hidden: refused},
}

func (s scenario) files(d door) remittest.Files {
	files := remittest.Files{
		".orchestration/config.yaml": s.config + "\n" + d.config + "\n",
		".orchestration/active_intents.yaml": `active_intents:
  - {id: WORK, name: Work, status: IN_PROGRESS, owned_scope: [src]}
  - {id: TESTS, name: Tests first, status: IN_PROGRESS, owned_scope: [src], workflow: tests}
  - {id: STUBS, name: Stubs first, status: IN_PROGRESS, owned_scope: [src], workflow: stubs}
  - {id: CLOSED, name: Finished, status: COMPLETED, owned_scope: [src]}
`,
		".intentignore": "src/vendor/\nsrc/db/** require_approval\n",
	}
	for name, writes := range map[string]string{"tests": "[tests]", "stubs": "[tests, stubs]"} {
		files[".orchestration/workflows/"+name+".yaml"] = fmt.Sprintf("phases:\n  - {name: red, write: %s, run: [\"true\"]}\n", writes)
	}
	maps.Copy(files, remittest.Files{"src/a.txt": "one\ntwo\n", "src/db/schema.sql": "old\n", "src/vendor/v.txt": "old\n", "other/b.txt": "old\n"})
	return files
}

func TestEveryDoorGivesTheSameVerdict(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios {
		for _, d := range doors {
			t.Run(s.name+"/"+d.name, func(t *testing.T) {
				t.Parallel()
				s.check(remittest.NewRepo(t, s.files(d)), d)
			})
		}
	}
}

// check makes the scenario's change through a door, and holds the answer, the
// files, the ledger and the standing violations to the expected outcome.
func (s scenario) check(r *remittest.Repo, d door) {
	t, want := r.T, d.expects(s)
	s.intent = cmp.Or(s.intent, "WORK")
	if s.first != nil {
		if code := d.try(r, s.intent, *s.first); code != "" {
			t.Fatalf("the first change got %s", code)
		}
	}
	earlier := len(r.Records(trace.WriteEnd))

	answer := d.try(r, s.intent, s.op)
	if want == asks {
		if answer != "APPROVAL_REQUIRED" || s.op.done(r) {
			t.Fatalf("want a question first; got %q, and the change is made: %v", answer, s.op.done(r))
		}
		waiting := gjson.Get(r.Remit("approvals", "--json").OK(), "approvals.#.id").Array()
		if len(waiting) != 1 {
			t.Fatalf("want one request, got %v", waiting)
		}
		r.Remit("approve", waiting[0].String()).OK()
		answer = d.resume(r, s.intent, s.op)
	}

	var denials []string
	for _, record := range r.Records(trace.Denied) {
		denials = append(denials, record.Action()+" "+record.Detail("code"))
	}
	if d.name == "task" { // the agent is sent back, and each attempt is refused
		denials = slices.Compact(denials)
	}
	standing := gjson.Get(r.Remit("resolve", "--list", "--json").Stdout, "violations.#.code").Array()
	describe := func(answer string, made bool, records int, denials, standing string) string {
		return fmt.Sprintf("answer %q, made %v, %d records of it, denials %q, standing %q", answer, made, records, denials, standing)
	}
	got := describe(answer, s.op.done(r), len(r.Records(trace.WriteEnd))-earlier, strings.Join(denials, ", "), strings.Trim(fmt.Sprint(standing), "[]"))
	// It is too late to wait for an approval, so the agent is not told to.
	told := strings.Replace(s.code, "APPROVAL_REQUIRED", "FORBIDDEN", 1)
	expected := map[string]string{
		lands:     describe("", true, 1, "", ""),
		asks:      describe("", true, 1, "", ""),
		observed:  describe("", true, 1, "observed "+s.code, ""),
		refused:   describe(s.code, false, 0, "refused "+s.code, ""),
		violation: describe(told, true, 0, "violation "+told, s.code),
	}[want]
	if got != expected {
		t.Fatalf("want %s\n got: %s\nwant: %s", want, got, expected)
	}

	if want == violation || want == asks {
		r.Commit("the change")
		if audit := r.Remit("audit", "HEAD~1..HEAD"); (audit.Exit == 0) != (want == asks) {
			t.Errorf("the audit exits %d:\n%s%s", audit.Exit, audit.Stdout, audit.Stderr)
		}
	}
}

func TestTheSecurityPageHasTheTableOfDoors(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(remittest.ModuleRoot(), "docs", "security.md"))
	must(t, err)
	var table strings.Builder
	for _, s := range scenarios {
		fmt.Fprintf(&table, "| %s | %s | %s | %s |\n", s.name, s.whole, s.shown, s.hidden)
	}
	if !strings.Contains(string(page), table.String()) {
		t.Errorf("docs/security.md must have these rows:\n%s", &table)
	}
}

func TestALinkMadeWhileTheServerRunsIsFollowed(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{"src/cfg/notes.txt": "x\n"})
	c := r.Connect()
	c.Select("ALL")
	c.OK("write_to_file", writing("src/cfg/first.txt", "x\n"))
	must(t, os.Symlink("src/cfg", r.Path(".claude")))
	c.Refused(fault.ProtectedPath, "write_to_file", writing("src/cfg/settings.json", "{}\n"))
	must(t, os.Remove(r.Path(".claude")))
	c.OK("write_to_file", writing("src/cfg/settings.json", "{}\n"))
}

func TestOnlyAFileThatIsAllTheIntentsOwnIsScratch(t *testing.T) {
	t.Parallel()
	r := shop(t, nil)
	c := r.Connect()
	as := func(id string, args remittest.Args) remittest.Args { return plus(args, "intent_id", id) }
	for _, name := range []string{"renamed", "saved", "shared"} {
		c.OK("write_to_file", as("AUTH", writing("src/auth/"+name, "one\n")))
	}
	c.OK("move_file", as("AUTH", remittest.Args{"from": "src/auth/renamed", "to": "src/auth/own"}))
	c.OK("edit_file", as("AUTH", editing("src/auth/own", "one", "two")))
	c.OK("delete_file", as("AUTH", atPath("src/auth/own")))

	r.Write("src/auth/saved", "one\na person's line\n")
	c.OK("read_file", as("AUTH", atPath("src/auth/saved")))
	c.OK("edit_file", as("AUTH", editing("src/auth/saved", "one", "two")))
	c.OK("move_file", as("AUTH", remittest.Args{"from": "src/auth/a.txt", "to": "src/auth/tracked"}))
	c.Refused(fault.ApprovalRequired, "delete_file", as("AUTH", atPath("src/auth/saved")))
	c.Refused(fault.ApprovalRequired, "delete_file", as("AUTH", atPath("src/auth/tracked")))
	c.Refused(fault.ApprovalRequired, "delete_file", as("ALL", atPath("src/auth/shared")))
	c.Refused(fault.ApprovalRequired, "execute_command", as("AUTH", remittest.Args{"command": "rm src/auth/shared src/auth/saved"}))

	c.OK("write_to_file", as("AUTH", writing("src/auth/draft", "one\n")))
	c.OK("move_file", as("AUTH", remittest.Args{"from": "src/auth/draft", "to": "src/auth/committed"}))
	r.Commit("Keep it")
	c.Refused(fault.ApprovalRequired, "delete_file", as("AUTH", atPath("src/auth/committed")))
}

func TestAHookAfterWithNoneBeforeSaysSo(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "")
	c.selects("AUTH")
	if reply := c.fire(clients.After, c.shell("ls")); reply != "" {
		t.Errorf("after a command that only reads: %s", reply)
	}
	c.refused(fault.ScopeViolation, c.shell("echo x > pay/b.txt"))
	c.want(c.fire(clients.After, c.shell("echo x > pay/b.txt")).context(), string(fault.Harness), "although remit had refused it")
	c.want(c.fire(clients.After, c.shell("sh stray.sh")).context(), string(fault.Harness), "could not compare")
	c.want(c.fire(clients.After, c.write("auth/a.txt", "x")).context(), string(fault.Harness), "without passing the gate")
	c.want(c.Remit("trace", "log").OK(), "could not compare: sh stray.sh", "auth/a.txt was written without passing the gate")
}

func TestAnApprovalInTheClientCoversOnlyWhatItWasAsked(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "")
	c.Write(".intentignore", "auth/** require_approval\n")
	c.Write("hidden.sh", "echo x >> auth/a.txt\n")
	c.selects("AUTH")
	command := c.shell("echo x > auth/shown.txt; sh hidden.sh")
	before := c.fire(clients.Before, command)
	mustEqual(t, "the decision", before.decision(), "ask")
	command.do()
	c.want(c.fire(clients.After, command).context(), "auth/a.txt changed without the approval")
	c.wantChanges("AUTH auth/shown.txt:1-1")
	mustEqual(t, "the approvals that the change rests on", len(c.Records(trace.WriteEnd)[0].Metadata.Approvals), 1)

	// Putting the file back needs no approval, and is nobody's work.
	if reply := c.use(c.shell(`printf 'one\ntwo\nthree\n' > auth/a.txt`)); reply != "" {
		t.Errorf("after restoring it: %s", reply)
	}
	c.wantChanges("AUTH auth/shown.txt:1-1")
	c.want(c.Remit("resolve", "--list").OK(), "no standing violations")
}

func TestAnApprovedWriteCoversNoLaterOne(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "autonomy: supervised")
	c.selects("AUTH")
	queued := []hookTool{c.edit("auth/a.txt", "one", "1"), c.edit("auth/a.txt", "two", "2")}
	for _, tool := range queued {
		mustEqual(t, "the decision", c.fire(clients.Before, tool).decision(), "ask")
	}
	for _, tool := range queued {
		tool.do()
		mustEqual(t, "the reply", c.fire(clients.After, tool), "")
	}
	unasked := c.edit("auth/a.txt", "three", "3")
	unasked.do()
	c.want(c.fire(clients.After, unasked).context(), "without the approval")
}
