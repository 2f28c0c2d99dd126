package oracle

import (
	"context"
	"os"
	"testing"
)

func TestPatternAcrossLinesMatchesCRLF(t *testing.T) {
	r := newRepo(t, `checks: [{id: empty, type: regex, config: {pattern: 'except:\n    pass'}}]`)
	r.write("lf.py", "try: f()\nexcept:\n    pass\n")
	r.write("crlf.py", "try: f()\r\nexcept:\r\n    pass\r\n")
	r.want(r.check(Request{}), "lf.py:2 empty", "crlf.py:2 empty")
}

// A stash, or a switch of branches, may come and go while a check runs.
func TestEditDuringCheckIsNotCached(t *testing.T) {
	for name, edit := range map[string]func(repo){
		"rewritten": func(r repo) { r.write("a.ts", "f();\n") },
		"removed": func(r repo) {
			if err := os.Remove(r.ws.Path("a.ts")); err != nil {
				r.t.Fatal(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, "checks: [{id: stop, type: regex, config: {pattern: debugger}}]\n-- a.ts --\ndebugger;\n")
			g, err := r.Graph(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			edit(r)
			if _, err := r.newRun(r.mustRules(), g).result(t.Context()); err != nil {
				t.Fatal(err)
			}
			r.write("a.ts", "debugger;\n")
			r.want(r.check(Request{}), "a.ts:1 stop")
		})
	}
}

func TestCommandRunsWhenItsFileIsDeleted(t *testing.T) {
	r := newRepo(t, "checks: [{id: types, type: command, applies_to: {paths: [src]}, config: {command: tsc}}]\n-- src/a.ts --\n-- src/b.ts --\n-- notes.md --\n")
	req := Request{Since: "HEAD", OnlyNew: true, Run: func(context.Context, string, string) (int, string, error) { return 1, "", nil }}
	r.git("rm", "--quiet", "notes.md")
	r.want(r.check(req))
	r.git("rm", "--quiet", "src/b.ts")
	r.want(r.check(req), contractFile+":1 types")
}

func TestPanicInRuleIsAnError(t *testing.T) {
	r := newRepo(t, "checks: [{id: stop, type: regex, config: {pattern: debugger}}]\n-- a.ts --\n-- b.ts --\n")
	rules := r.mustRules()
	rules.steps[0].content = func(*subject) { panic("out of range") }
	_, err := r.Check(t.Context(), rules, Request{})
	holds(t, err, "out of range")
}
