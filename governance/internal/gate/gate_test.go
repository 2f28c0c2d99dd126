package gate

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"remit/internal/command/shell"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
	"remit/internal/workspace"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // the flag exists, and the command line can still override it
}

const testIntents = `
- {id: A, scope: ["src/**", "!src/keys/**", .gitignore], forbidden: [src/legacy]}
- {id: ALL, scope: "**"}
- {id: NONE}
- {id: DONE, status: done, scope: "**"}
- {id: TWICE, scope: "**"}
- {id: TWICE, scope: "**"}
- {id: BARRED, scope: "**"}
- {id: AFTER-A, scope: "**", depends_on: [A]}
- {id: AFTER-DONE, scope: "**", depends_on: [DONE]}
- {id: AFTER-UNKNOWN, scope: "**", depends_on: [UNKNOWN]}
`

func gateOf(t testing.TB, config string) Gate {
	t.Helper()
	p, err := ParsePolicy(Sources{Fixed: [3][]byte{[]byte(config), []byte(testIntents), []byte("BARRED\nvendor/\nsrc/api/** require_approval\n")}})
	if err != nil {
		t.Fatal(err)
	}
	return Gate{Policy: p}
}

func text(s string) *workspace.Content { return &workspace.Content{Data: []byte(s)} }

// files reads "a" as an edit, "+a" as a new file and "-a" as a deletion.
func files(list string) (all []File) {
	for word := range strings.FieldsSeq(list) {
		path := strings.TrimLeft(word, "+-")
		f := File{Path: path, Before: text("old " + path), After: text("new " + path)}
		switch word[0] {
		case '+':
			f.Before = nil
		case '-':
			f.After = nil
		}
		all = append(all, f)
	}
	return all
}

func under(id, list string) Change { return Change{Cause: Cause{Intent: id}, Files: files(list)} }

func planOf(c Change) Plan {
	plan := Plan{Cause: c.Cause, Command: c.Command}
	for _, f := range c.Files {
		plan.Targets = append(plan.Targets, Target{Path: f.Path, Deleted: f.After == nil})
	}
	return plan
}

func command(t testing.TB, line string) *shell.Analysis {
	t.Helper()
	a, err := shell.Analyze(line, "/repo")
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func verdict(waived []*fault.Error, err error) string {
	if q, asks := errors.AsType[*Question](err); asks {
		return "ask: " + strings.Join(q.Reasons(), "; ")
	} else if err != nil {
		return string(fault.From(err).Code)
	} else if len(waived) > 0 {
		return "waive " + string(waived[0].Code)
	}
	return "allow"
}

func admit(g Gate, c Change, consent Consent) string {
	permit, err := g.Admit(c, consent)
	if permit.Valid() != (err == nil) {
		return "a permit and an error must exclude each other"
	} else if err != nil {
		return verdict(nil, err)
	}
	return verdict(permit.Waived(), nil)
}

func TestAdmit(t *testing.T) {
	const supervised, autonomous, observe = "autonomy: supervised", "autonomy: autonomous", "mode: observe"
	for _, each := range []struct {
		config, intent, files string
		command               string
		change                Change
		gate                  Gate
		want                  string
	}{
		{intent: "A", files: "src/a +src/b/c", want: "allow"},
		{intent: "AFTER-DONE", files: "a", want: "allow"},
		{intent: "", files: "src/a", want: "INTENT_REQUIRED"},
		{intent: "unknown", files: "src/a", want: "INTENT_REQUIRED"},
		{intent: "DONE", files: "a", want: "INTENT_REQUIRED"},
		{intent: "TWICE", files: "a", want: "INTENT_REQUIRED"},
		{intent: "BARRED", files: "a", want: "INTENT_REQUIRED"},
		{intent: "AFTER-A", files: "a", want: "INTENT_REQUIRED"},
		{intent: "AFTER-UNKNOWN", files: "a", want: "INTENT_REQUIRED"},
		{intent: "A", files: "src/a docs/b", want: "SCOPE_VIOLATION"},
		{intent: "A", files: "src/keys/k", want: "SCOPE_VIOLATION"},
		{intent: "A", files: "src/legacy/k", want: "SCOPE_VIOLATION"},
		{intent: "NONE", files: "a", want: "SCOPE_VIOLATION"},
		{intent: "A", files: "src/a", change: Change{Within: intent.Scope{"src/b"}}, want: "SCOPE_VIOLATION"},
		{intent: "A", files: "docs/a", change: Change{Within: intent.Scope{"**"}}, want: "SCOPE_VIOLATION"},
		{intent: "A", change: Change{Effects: Effects{Unseen: files("docs/a")}}, want: "SCOPE_VIOLATION"},
		{intent: "ALL", change: Change{Effects: Effects{GitFiles: files(".git/config")}}, want: "PROTECTED_PATH"},
		{intent: "ALL", files: "a .GIT/config", want: "PROTECTED_PATH"},
		{intent: "ALL", files: "GIT~1/config", want: "PROTECTED_PATH"},
		{intent: "ALL", files: "ORCHES~1/config.yaml", want: "PROTECTED_PATH"},
		{intent: "ALL", files: ".g\u200cit/config", want: "PROTECTED_PATH"},
		{intent: "ALL", files: ".orchestration./config.yaml", want: "PROTECTED_PATH"},
		{intent: "ALL", files: "contracts/a.contract.yml", want: "PROTECTED_PATH"},
		{intent: "ALL", files: "a/vendor/b", want: "PROTECTED_PATH"},
		{intent: "ALL", files: ".github/workflows/ci.yml .gitattributes contracts/Token.sol notes~1", want: "allow"},
		{intent: "A", files: "src/a", gate: Gate{Halts: []string{".mcp.json"}}, want: "PROTECTED_PATH"},

		{intent: "A", files: ".gitignore", want: "ask: it changes what git ignores: .gitignore"},
		{intent: "A", files: "-src/a", want: "ask: it deletes a file"},
		{intent: "A", files: "-src/a -src/b", want: "ask: it deletes src/a, src/b"},
		{intent: "A", files: "-src/a", gate: Gate{Scratch: map[string]bool{"src/a": true}}, want: "allow"},
		{intent: "A", files: "-docs/a", want: "SCOPE_VIOLATION"},
		{intent: "A", files: "-src/a", command: "make", want: "ask: it deletes src/a"},
		{intent: "A", files: "-src/a", command: "make && git push", want: "ask: it deletes src/a"},
		{intent: "A", files: "-src/a", command: "rm src/a", change: Change{Announced: []string{"src/a"}}, want: "allow"},
		{intent: "A", files: "-src/a -src/b/c -src/bc", command: "rm -r src/a src/b; make", change: Change{Announced: []string{"src/a", "src/b"}}, want: "ask: it deletes src/bc"},
		{intent: "A", files: "-src/a", command: "git clean -f", change: Change{Announced: []string{"."}}, want: "allow"},
		{intent: "A", files: "-src/a", change: Change{Cause: Cause{Actor: Actor{Task: "tsk_1"}}}, want: "ask: it deletes src/a"},
		{intent: "A", files: ".gitignore src/api/a", gate: Gate{Settled: map[string]bool{".gitignore": true, "src/api/a": true}}, want: "allow"},
		{config: supervised + "\ncommands: {allow: [make]}", intent: "A", files: "src/a", command: "make", want: "ask: autonomy is supervised, so every change is asked"},
		{config: supervised + "\ncommands: {allow: [make]}", intent: "A", command: "make", want: "allow"},
		{intent: "A", command: "make", change: Change{Effects: Effects{IgnoredUserFiles: []string{"dev.db"}}}, want: "ask: it changes ignored files that no build makes: dev.db"},
		{intent: "A", command: "make", change: Change{Effects: Effects{FromCommits: files("docs/a")}}, want: "ask: it brings content from existing commits"},
		{intent: "A", command: "git switch b", change: Change{Effects: Effects{FromCommits: files("docs/a")}}, want: "ask: `git switch b` brings content from existing commits"},
		{intent: "DONE", command: "make", want: "allow"},
		{intent: "DONE", files: "+src/a", command: "make", want: "INTENT_REQUIRED"},
		{config: autonomous, intent: "A", command: "git switch b", change: Change{Effects: Effects{FromCommits: files(".mcp.json")}}, want: "ask: it brings other rules for the agent: .mcp.json"},
		{config: autonomous, intent: "A", files: ".gitignore -src/a", want: "allow"},
		{config: autonomous, intent: "A", files: "src/api/a", want: "ask: .intentignore requires approval for src/api/a"},
		{config: autonomous, intent: "A", files: "src/a", change: Change{Review: []string{"a", "b"}}, want: "ask: a; b"},
		{config: supervised, intent: "A", files: "src/a", want: "ask: autonomy is supervised, so every change is asked"},
		{config: supervised, intent: "A", files: "src/a", command: "make", want: "allow"},
		{config: supervised, intent: "A", files: "src/a", command: "ls", want: "ask: it turned out to change files"},

		{config: observe, intent: "A", files: "docs/a", want: "waive SCOPE_VIOLATION"},
		{config: observe, intent: "", files: "docs/a", want: "waive INTENT_REQUIRED"},
		{config: observe, intent: "A", files: "-src/api/a", want: "allow"},
		{config: observe, intent: "", files: ".orchestration/config.yaml", want: "PROTECTED_PATH"},
		{config: observe, intent: "A", files: "src/a", gate: Gate{Halts: []string{".mcp.json"}}, want: "PROTECTED_PATH"},

		{config: supervised, intent: "DONE", files: "-docs/a", change: Change{Revert: true}, want: "allow"},
		{intent: "DONE", files: ".mcp.json", change: Change{Revert: true}, want: "PROTECTED_PATH"},
	} {
		g, c := each.gate, each.change
		g.Policy = gateOf(t, each.config).Policy
		c.Intent, c.Files = each.intent, files(each.files)
		if each.command != "" {
			c.Command = command(t, each.command)
		}
		if got := admit(g, c, Consent{}); got != each.want {
			t.Errorf("%q, %s changing %q with %q: got %s, want %s", each.config, each.intent, each.files, each.command, got, each.want)
		}
	}
}

func TestPreviewOfACommand(t *testing.T) {
	escape := fault.New(fault.OutsideWorkspace, "outside")
	folder := func(paths ...string) [][]Target {
		var targets []Target
		for _, path := range paths {
			targets = append(targets, Target{Path: path, Deleted: true})
		}
		return [][]Target{targets}
	}
	for _, each := range []struct {
		config, intent, command string
		plan                    Plan
		want                    string
	}{
		{command: "ls", want: "allow"},
		{command: "make", want: "INTENT_REQUIRED"},
		{command: "make", plan: Plan{Sandboxed: true}, want: "allow"},
		{config: "verify: {test: make check}", intent: "DONE", command: "make check && git commit -am x", want: "allow"},
		{intent: "DONE", command: "git commit -m x", plan: Plan{Targets: []Target{{Path: "src/log"}}}, want: "INTENT_REQUIRED"},
		{intent: "DONE", command: "git push", want: "ask: `git push`"},
		{command: "git rebase other", want: "ask: `git rebase other`"},
		{command: "git rebase other", plan: Plan{Sandboxed: true}, want: "allow"},
		{intent: "A", command: "git push", want: "ask: `git push`"},
		{config: "commands: {ask: [ls]}", command: "ls", want: "ask: `ls` matches the ask rule"},
		{config: "commands: {forbid: [ls]}", command: "ls", want: "FORBIDDEN"},
		{config: "commands: {forbid: [ls]}\nmode: observe", command: "ls", want: "waive FORBIDDEN"},
		{config: "mode: observe", command: "git push", want: "allow"},
		{config: "mode: observe", command: "remit approve apr_1", want: "FORBIDDEN"},
		{config: "sandbox: {mode: required}", intent: "A", command: "make", want: "allow"},
		{config: "sandbox: {mode: required}", intent: "A", command: "make", plan: Plan{OwnShell: true}, want: "FORBIDDEN"},
		{config: "sandbox: {mode: required}", command: "ls", plan: Plan{OwnShell: true}, want: "allow"},
		{intent: "A", command: "make", plan: Plan{Escape: escape}, want: "OUTSIDE_WORKSPACE"},
		{config: "mode: observe", intent: "A", command: "make", plan: Plan{Escape: escape}, want: "waive OUTSIDE_WORKSPACE"},
		{intent: "A", command: "make", plan: Plan{Emptied: folder("docs/a", "docs/b")}, want: "SCOPE_VIOLATION"},
		{intent: "A", command: "make", plan: Plan{Emptied: folder("src/a", "src/keys/b")}, want: "ask: it deletes src/a"},
	} {
		plan := each.plan
		plan.Intent, plan.Command = each.intent, command(t, each.command)
		if got := verdict(gateOf(t, each.config).Preview(plan, Consent{})); !strings.HasPrefix(got, each.want) {
			t.Errorf("%q, %s running %q: got %s, want %s", each.config, each.intent, each.command, got, each.want)
		}
	}
}

func phaseOf(writes ...string) *Phase {
	return NewPhase(&workflow.Workflow{Name: "flow", Phases: []workflow.Phase{{Name: "red", Write: writes, Tools: []string{"edit_file"}}}}, "A", "red")
}

func TestAPhaseJudgesInlineTestsApartFromTheirCode(t *testing.T) {
	const code, stub, test = "pub fn a() -> u8 { b() }\n", "pub fn c() -> u8 { todo!() }\n", "#[cfg(test)]\nmod tests { #[test] fn t() { a(); } }\n"
	for after, want := range map[string][3]bool{
		code + test:        {true, true, false},
		code + stub + test: {false, true, false},
		code + code + test: {false, false, false},
		code + code:        {false, false, true},
	} {
		for i, writes := range [][]string{{"tests"}, {"tests", "stubs"}, {"code"}} {
			if got := phaseOf(writes...).MayWrite("src/a.rs", text(code).Bytes, text(after).Bytes); got != want[i] {
				t.Errorf("%v may write %q: %v", writes, after, got)
			}
		}
	}
}

func TestAPhaseTellsUnknownContentsFromNoFile(t *testing.T) {
	g := gateOf(t, "autonomy: autonomous")
	g.Phase = phaseOf("tests", "stubs")
	const code, stub = "package a\nfunc Add(a, b int) int { return a + b }\n", "package a\nfunc Add(a, b int) int { return 0 }\n"
	for _, each := range []struct {
		file File
		want string
	}{
		{File{Path: "src/a.go", After: text(stub)}, "allow"},
		{File{Path: "src/a.go", After: text(code)}, "PHASE_VIOLATION"},
		{File{Path: "src/a.go", Before: text(code)}, "PHASE_VIOLATION"},
		{File{Path: "src/a_test.go", After: text(code)}, "allow"},
	} {
		c := Change{Cause: Cause{Intent: "A"}, Files: []File{each.file}}
		if got := verdict(g.Preview(planOf(c), Consent{})); got != "allow" {
			t.Errorf("%s by its path alone: %s", each.file.Path, got)
		}
		if got := admit(g, c, Consent{}); got != each.want {
			t.Errorf("%s to %q: got %s, want %s", each.file.Path, each.file.After.Bytes(), got, each.want)
		}
		if _, disallowed := g.Reconcile(c, Consent{}); (len(disallowed) == 0) != (each.want == "allow") {
			t.Errorf("%s to %q, on disk: %v", each.file.Path, each.file.After.Bytes(), disallowed)
		}
	}
	if g.CheckTool("edit_file") != nil || !fault.Is(g.CheckTool("execute_command"), fault.PhaseViolation) {
		t.Error("the phase's list of tools is not kept")
	}
	if done := NewPhase(g.Phase.Flow, "A", workflow.Done); done.Rules.Name != "red" || !strings.Contains(done.Guide, "complete_intent") {
		t.Errorf("after the last phase: %+v", done)
	}
}

func approve(t testing.TB, consent *Consent, err error) {
	t.Helper()
	q, asks := errors.AsType[*Question](err)
	if !asks || !strings.Contains(q.Error(), q.Reasons()[0]) {
		t.Fatalf("want a question, got %v", err)
	}
	consent.Accept(q, q.Reasons())
}

func TestConsentCoversWhatWasAskedAndNoMore(t *testing.T) {
	g := gateOf(t, "")
	consent := Consent{Grants: []Grant{{ID: "apr_1"}}}
	if got := admit(g, under("A", "src/api/a"), consent); !strings.HasPrefix(got, "ask") {
		t.Errorf("a grant alone answered a question: %s", got)
	}
	_, err := g.Preview(planOf(under("A", "src/api/a src/api/b")), consent)
	approve(t, &consent, err)
	for list, want := range map[string]string{
		"src/api/a src/api/b": "allow",
		"src/api/b":           "allow",
		"src/api/a src/api/c": "ask: .intentignore requires approval for src/api/c",
		"-src/api/a src/b":    "ask: it deletes src/api/a",
	} {
		if got := admit(g, under("A", list), consent); got != want {
			t.Errorf("%s: got %s, want %s", list, got, want)
		}
	}
	if permit, _ := g.Admit(under("A", "src/api/a"), consent); permit.Grants()[0].ID != "apr_1" || permit.OnDisk() || permit.Policy() != g.Policy {
		t.Errorf("got %+v", permit)
	}
}

func TestAPermitCannotBeMadeOrAltered(t *testing.T) {
	if (*Permit)(nil).Valid() || new(Permit).Valid() {
		t.Error("a permit that the gate did not make is valid")
	}
	c := under("A", "src/a")
	permit, _ := gateOf(t, "").Admit(c, Consent{})
	c.Files[0].Path = "docs/a"
	permit.Change().Files[0].Path = "docs/a"
	if got := permit.Change().Files[0].Path; got != "src/a" {
		t.Errorf("the permit now covers %s", got)
	}
}

func TestReconcileSplitsAChange(t *testing.T) {
	c := under("A", "src/a docs/b src/api/c -src/d")
	c.Files = append(c.Files, File{Path: "docs/old", Before: text("moved\n")}, File{Path: "src/new", After: text("moved\n")})
	c.Command = command(t, "make")
	c.GitFiles, c.FromCommits = files(".git/config"), files(".mcp.json docs/theirs .orchestration/trace/a.jsonl .orchestration/AGENT.md")
	c.Unseen = append(files("docs/committed src/committed"), File{Path: "docs", After: &workspace.Content{Mode: fs.ModeDir}})
	g := gateOf(t, "")
	g.Halts = []string{".intentignore"}
	permit, disallowed := g.Reconcile(c, Consent{})
	var got []string
	for _, o := range disallowed {
		got = append(got, fmt.Sprint(o.Path, " ", o.Code, " ", o.Committed))
	}
	const want = ".git/config PROTECTED_PATH false, docs/b SCOPE_VIOLATION false, src/api/c APPROVAL_REQUIRED false, src/d APPROVAL_REQUIRED false, " +
		"docs/old SCOPE_VIOLATION false, docs/committed SCOPE_VIOLATION true, docs SCOPE_VIOLATION false, .mcp.json PROTECTED_PATH false"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
	if kept := permit.Change().Files; !permit.OnDisk() || fmt.Sprint(Paths(kept)) != "[src/a src/new]" || kept[1].From != "" {
		t.Errorf("permitted %+v", kept)
	}
}

// The three entries never disagree about a change whose paths decide it.
func TestTheEntriesAgree(t *testing.T) {
	paths := rapid.SampledFrom([]string{"src/a", "src/b_test.go", "src/api/c", "src/keys/k", "src/vendor/v", "docs/d", ".gitignore", "src/.mcp.json"})
	rapid.Check(t, func(rt *rapid.T) {
		g := gateOf(t, rapid.SampledFrom([]string{"", "autonomy: supervised", "autonomy: autonomous", "mode: observe"}).Draw(rt, "config"))
		if rapid.Bool().Draw(rt, "phase") {
			g.Phase = phaseOf("tests")
		}
		var list string
		for _, path := range rapid.SliceOfNDistinct(paths, 1, 4, rapid.ID).Draw(rt, "paths") {
			list += " " + rapid.SampledFrom([]string{"", "+", "-"}).Draw(rt, "kind") + path
		}
		c := under(rapid.SampledFrom([]string{"A", "ALL", "DONE"}).Draw(rt, "intent"), list)

		var consent Consent
		_, previewed := g.Preview(planOf(c), consent)
		_, admitted := g.Admit(c, consent)
		if verdict(nil, previewed) != verdict(nil, admitted) {
			rt.Fatalf("Preview says %v, and Admit %v", previewed, admitted)
		}
		if _, asks := errors.AsType[*Question](previewed); asks && rapid.Bool().Draw(rt, "approved") {
			approve(t, &consent, previewed)
			if _, admitted = g.Admit(c, consent); admitted != nil {
				rt.Fatalf("approved, and still %v", admitted)
			}
		}
		permit, disallowed := g.Reconcile(c, consent)
		if (len(disallowed) == 0) != (admitted == nil) {
			rt.Fatalf("Admit says %v, and Reconcile %v", admitted, disallowed)
		}
		if permit != nil && len(permit.Change().Files)+len(disallowed) != len(c.Files) || permit == nil && len(disallowed) != len(c.Files) {
			rt.Fatalf("a file is neither permitted nor disallowed: %v, %v", permit, disallowed)
		}
	})
}

func TestAnApprovalOfALongListCoversNoOtherList(t *testing.T) {
	g := gateOf(t, "")
	const five = "-src/a -src/b -src/c -src/d -src/e "
	_, err := g.Admit(under("A", five+"-src/f"), Consent{})
	var asked Consent
	approve(t, &asked, err)
	stored := Consent{Reasons: asked.Reasons}
	if same, other := admit(g, under("A", five+"-src/f"), stored), admit(g, under("A", five+"-src/g"), stored); same != "allow" || other == "allow" {
		t.Errorf("the same list: %s; another: %s", same, other)
	}
}
