package audit

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"remit/internal/git"
	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
	"remit/internal/testing/gittest"
	"remit/internal/workspace"
	"remit/trace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

const intents = `active_intents:
  - {id: A, name: First, status: IN_PROGRESS, owned_scope: [src/**]}
  - {id: B, name: Second, status: IN_PROGRESS, owned_scope: [src/**]}
`

// old is the committed content of src/old.
const old = "the first line of the old file\nthe second line of the old file\nthe third line of the old file\n"

var scope = intent.Scope{"src/**"}

// project is a repository with a real ledger, on a branch that has just left main.
// Its clock gains a second with each record.
type project struct {
	*testing.T
	ws    *workspace.Workspace
	clock time.Time
}

func newProject(t *testing.T) *project {
	root := gittest.Init(t, fmt.Sprintf(`mkdir src .orchestration; printf '%s' >%s; printf '%s' >src/old
		echo %s >.gitignore; commit; git switch -qc work`, intents, intent.File, old, trace.LedgerFile))
	return &project{T: t, ws: gittest.Must(workspace.At(root)), clock: time.Now()}
}

func (p *project) sh(script string) string {
	p.Helper()
	return strings.TrimSpace(gittest.Sh(p, p.ws.Root, script))
}

func (p *project) check(err error) {
	if p.Helper(); err != nil {
		p.Fatal(err)
	}
}

// replace edits a file without a record.
func (p *project) replace(path, old, now string) {
	text := string(gittest.Must(os.ReadFile(p.ws.Path(path))))
	p.check(os.WriteFile(p.ws.Path(path), []byte(strings.Replace(text, old, now, 1)), 0o644))
}

// agent runs a script, and records what it did to the paths under an intent. A path
// of the form "new<old" is a rename.
func (p *project) agent(id, script string, paths ...string) {
	var edits []trace.Edit
	for _, path := range paths {
		path, from, renamed := strings.Cut(path, "<")
		if renamed {
			before := gittest.Must(p.ws.Read(from))
			edits = append(edits, trace.Edit{Path: from, Before: before}, trace.Edit{Path: path, From: from, Before: before})
		} else {
			edits = append(edits, trace.Edit{Path: path, Before: gittest.Must(p.ws.Read(path))})
		}
	}
	p.sh(script)
	record := &trace.Record{Event: trace.WriteEnd, IntentID: id}
	if id != "" {
		record.Metadata.Scope = scope
	}
	for _, edit := range edits {
		edit.After = gittest.Must(p.ws.Read(edit.Path))
		record.AddFile(edit, trace.Author{})
	}
	p.append(record)
}

func (p *project) event(event trace.Event, payload map[string]any) {
	p.append(&trace.Record{Event: event, IntentID: "A", Payload: gittest.Must(json.Marshal(payload))})
}

func (p *project) append(record *trace.Record) {
	p.clock = p.clock.Add(time.Second)
	record.Timestamp, record.Metadata.Shared = p.clock, true
	w := gittest.Must(trace.Open(p.ws).Lock(p.Context()))
	defer w.Unlock()
	p.check(w.Append(record))
}

// markCompleted sets the status of intent A.
func (p *project) markCompleted() { p.replace(intent.File, "IN_PROGRESS", "COMPLETED") }

// complete completes intent A with a receipt for the present files.
func (p *project) complete() {
	tree := p.sh("git add src; git write-tree")
	listing := gittest.Must(git.Runner{Repo: p.ws.Git}.Listing(p.Context(), tree))
	p.event(trace.Verification, map[string]any{"action": receipt.Action, "receipt": receipt.Receipt{
		Version: receipt.Version, Content: receipt.Describe(tree, listing, scope),
		Checks:  []receipt.Check{{Name: "tests", Command: "go test"}, {Name: "lint", NotRun: true}, {Name: "contracts"}},
		SignOff: &receipt.SignOff{By: "Ada"},
	}})
	p.markCompleted()
}

func (p *project) run(o Options) (*Report, error) {
	o.Protected = func(path string) bool { return strings.HasPrefix(path, ".orchestration/") || path == ".mcp.json" }
	return Run(p.Context(), p.ws.Git, o)
}

func (p *project) audit(o Options) *Report {
	p.Helper()
	report, err := p.run(o)
	p.check(err)
	if report.Passed != (len(report.Problems) == 0) {
		p.Errorf("passed is %v with the problems %v", report.Passed, report.Problems)
	}
	return report
}

// lines describes whose the changed lines are, with "?" for those without a record.
func lines(r *Report) string {
	var parts []string
	for _, w := range r.Intents {
		for _, f := range w.Files {
			parts = append(parts, fmt.Sprintf("%s %s %s", w.ID, f.Path, f.text()))
		}
	}
	for _, u := range r.Untraced {
		parts = append(parts, fmt.Sprintf("? %s %s", u.Path, u.text()))
	}
	return strings.Join(parts, ", ")
}

func problems(r *Report) string {
	var kinds []string
	for _, p := range r.Problems {
		kinds = append(kinds, p.Kind)
	}
	return strings.Join(kinds, " ")
}

func notices(r *Report) string {
	var parts []string
	for _, n := range r.Notices {
		parts = append(parts, fmt.Sprintf("%s: %s %s %v", n.Kind, n.Subject, n.Message, n.Details))
	}
	return strings.Join(parts, "; ")
}
