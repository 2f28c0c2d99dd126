package oracle

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"remit/internal/fault"
	"remit/internal/source"
	"remit/internal/spec/contract"
	"remit/internal/workspace"
)

// repo is a real git repository with an oracle that stays alive across edits.
type repo struct {
	*Oracle
	t *testing.T
}

const contractFile = contract.Dir + "/rules" + contract.Suffix

// newRepo commits the files of an archive, whose comment is the contract.
func newRepo(t *testing.T, archive string) repo {
	t.Helper()
	dir := t.TempDir()
	git := exec.CommandContext(t.Context(), "git", "init", "--quiet", dir)
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	ws, err := workspace.At(dir)
	if err != nil {
		t.Fatal(err)
	}
	r, a := repo{New(ws), t}, txtar.Parse([]byte(archive))
	r.write(contractFile, string(a.Comment))
	for _, f := range a.Files {
		r.write(f.Name, string(f.Data))
	}
	r.commit()
	return r
}

func (r repo) commit() {
	r.git("add", "--all")
	r.git("-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false", "commit", "--quiet", "--no-verify", "--message=m")
}

func (r repo) git(args ...string) {
	r.t.Helper()
	if _, err := r.ws.Git.Run(r.t.Context(), args...); err != nil {
		r.t.Fatal(err)
	}
}

func (r repo) write(path, content string) {
	r.t.Helper()
	if err := os.MkdirAll(filepath.Dir(r.ws.Path(path)), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(r.ws.Path(path), []byte(content), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

func (r repo) mustRules() *Rules {
	r.t.Helper()
	rules, err := r.Rules()
	if err != nil {
		r.t.Fatal(err)
	}
	return rules
}

func (r repo) check(req Request) *Result {
	r.t.Helper()
	res, err := r.Check(r.t.Context(), r.mustRules(), req)
	if err != nil {
		r.t.Fatal(err)
	}
	return res
}

// want fails unless the violations are exactly those given as "place check".
func (r repo) want(res *Result, places ...string) {
	r.t.Helper()
	var got []string
	for _, v := range res.Violations {
		got = append(got, v.Place()+" "+v.Check)
		if v.Fix == "" {
			r.t.Errorf("%s has no fix", v)
		}
	}
	slices.Sort(got)
	slices.Sort(places)
	if !slices.Equal(got, places) {
		r.t.Errorf("got %q\nwant %q\n%v\n%v", got, places, res.Violations, res.Skipped)
	}
}

func holds(t *testing.T, text any, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(text), part) {
		t.Errorf("%v\nlacks %q", text, part)
	}
}

// TestRules runs each archive in testdata. A line that breaks checks ends with
// "want" and their ids; a file named want lists those on a file as a whole.
func TestRules(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("no archives")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			a, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var want []string
			for _, f := range a.Files {
				for i, line := range strings.Split(strings.TrimRight(string(f.Data), "\n"), "\n") {
					if f.Name == "want" {
						want = append(want, line)
					} else if _, ids, ok := strings.Cut(line, " want "); ok {
						for id := range strings.FieldsSeq(ids) {
							want = append(want, fmt.Sprintf("%s:%d %s", f.Name, i+1, id))
						}
					}
				}
			}
			r := newRepo(t, string(txtar.Format(a)))
			res := r.check(Request{})
			r.want(res, want...)
			if res.Passed || len(res.Skipped)+len(res.Warnings) > 0 {
				t.Errorf("%s\n%v\n%q", res.Summary, res.Skipped, res.Warnings)
			}
		})
	}
}

const shop = `
checks:
  - {id: pure, type: imports, applies_to: {paths: domain}, config: {forbid: infra, transitive: true}}
  - {id: acyclic, type: cycles}
  - {id: quiet, type: regex, config: {pattern: 'console\.log'}}
  - {id: files, type: file_exists, config: {required_files: README.md, forbidden_files: '**/.env'}}
-- README.md --
-- .gitignore --
out/
-- domain/order.ts --
import "../shared/money";
-- domain/old.ts --
import "../infra/db";
console.log(1);
-- shared/money.ts --
export {};
-- infra/db.ts --
export {};
`

func TestBaselineSurvivesMovesAndCountsRepeats(t *testing.T) {
	r := newRepo(t, shop)
	if n, err := r.UpdateBaseline(t.Context()); n != 2 || err != nil {
		t.Fatal(n, err)
	}
	r.git("mv", "domain/old.ts", "domain/moved.ts")
	r.write("domain/moved.ts", "// a\r\n// b\r\nimport '../infra/db';\r\n   console.log(1);\r\n")
	if res := r.check(Request{}); !res.Passed || res.Baselined != 2 || len(res.Warnings) > 0 {
		t.Errorf("%+v", res)
	}
	r.write("domain/moved.ts", "console.log(1);\nconsole.log(1);\n")
	res := r.check(Request{})
	r.want(res, "domain/moved.ts:2 quiet")
	holds(t, res.Warnings, "1 violation in the baseline no longer")

	r.write(BaselineFile, `{"version": 2}`)
	_, err := r.UpdateBaseline(t.Context())
	holds(t, err, "reads up to 1")
	r.write(BaselineFile, "{\n<<<<<<< ours\n")
	_, err = r.Rules()
	holds(t, err, BaselineFile+":2:")
}

func TestANewImportInAKnownCycleIsNew(t *testing.T) {
	r := newRepo(t, "checks: [{id: c, type: cycles}]\n-- a.ts --\nimport './b'\n-- b.ts --\nimport './c'\n-- c.ts --\nimport './a'\n")
	holds(t, r.check(Request{}).Violations, "[a.ts:1: error: import cycle: a.ts -> b.ts -> c.ts -> a.ts [c]]")
	if _, err := r.UpdateBaseline(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.write("b.ts", "import './c'\nimport './a'\n")
	holds(t, r.check(Request{}).Violations, "[b.ts:2: error: import cycle: b.ts -> a.ts -> b.ts [c]]")
}

func TestExemptionsExpire(t *testing.T) {
	r := newRepo(t, `exemptions:
  - {check: pure, paths: domain/old.ts, reason: Being replaced, expires: 2999-01-01}
  - {check: quiet, reason: Debugging, expires: 2001-01-01}`+shop)
	res := r.check(Request{})
	r.want(res, "domain/old.ts:2 quiet")
	if res.Exempted != 1 {
		t.Errorf("exempted %d", res.Exempted)
	}
	holds(t, res.Warnings, "expired on 2001-01-01")
}

func TestPathsChangesAndUnwrittenContent(t *testing.T) {
	r := newRepo(t, shop)
	if res := r.check(Request{Paths: []string{"shared", "domain/order.ts"}}); !res.Passed || res.CheckedFiles != 2 {
		t.Errorf("%+v", res)
	}
	if _, err := r.Check(t.Context(), r.mustRules(), Request{Paths: []string{"nowhere"}}); !fault.Is(err, fault.NotFound) {
		t.Errorf("got %v", err)
	}
	if res := r.check(Request{Since: "HEAD"}); !res.Passed || res.CheckedFiles != 0 {
		t.Errorf("with no change: %+v", res)
	}
	r.want(r.check(Request{Files: source.Overlay{"domain/new.ts": []byte("\nimport '../infra/db'")}}), "domain/new.ts:2 pure")

	r.git("branch", "base")
	r.write("shared/money.ts", "import '../infra/db'")
	r.commit()
	r.write("domain/old.ts", "console.log(2);\nimport '../infra/db';\nconsole.log(1);\n")
	r.want(r.check(Request{Since: "HEAD"}), "domain/old.ts:1 quiet", "domain/old.ts:2 pure", "domain/old.ts:3 quiet")
	res := r.check(Request{Since: "base", OnlyNew: true})
	r.want(res, "domain/old.ts:1 quiet", "domain/order.ts:1 pure")
	holds(t, res.Violations, "domain/order.ts -> shared/money.ts:1 -> infra/db.ts")
}

func TestAWriteReportsOnlyWhatItIntroduced(t *testing.T) {
	r := newRepo(t, shop)
	for _, c := range []struct {
		path, content string
		want          []string
	}{
		{"domain/old.ts", "\nconsole.log(1);\nimport '../infra/db';\n", nil},
		{"domain/old.ts", "console.log(1);\nconsole.log(2);\n", []string{"domain/old.ts:2 quiet"}},
		{"domain/old.ts", "import '../infra/db';\nconsole.log(3);\n", []string{"domain/old.ts:2 quiet"}},
		{"shared/money.ts", "import '../domain/order'", []string{"shared/money.ts:1 acyclic"}},
		{"shared/money.ts", "import '../infra/db'", []string{"domain/order.ts:1 pure"}},
		{"web/.env", "A=1", []string{"web/.env files"}},
		{"out/bundle.js", "console.log(1)", nil},
		{"README.md", "", []string{"README.md files"}},
	} {
		old, _ := os.ReadFile(r.ws.Path(c.path))
		after := source.Overlay{c.path: []byte(c.content)}
		if c.content == "" {
			after[c.path] = nil
		}
		res, err := r.Introduced(t.Context(), r.mustRules(), source.Overlay{c.path: old}, after)
		if err != nil {
			t.Fatal(err)
		}
		r.want(res, c.want...)
	}
}

func TestNeverStale(t *testing.T) {
	r := newRepo(t, shop)
	only := Request{Paths: []string{"shared"}}
	for i := range 10 { // the same size, as fast as it can be written
		r.write("shared/notes.txt", []string{"console.log", "console-log"}[i%2])
		if res := r.check(only); res.Passed != (i%2 == 1) {
			t.Fatalf("edit %d: %s", i, res.Summary)
		}
	}
	r.write(contractFile, "checks: [{id: other, type: regex, config: {pattern: export}}]")
	r.want(r.check(only), "shared/money.ts:1 other")
}

func TestWhatWasNotCheckedHasNotPassed(t *testing.T) {
	const imports = "checks: [{id: x, type: imports, config: {forbid: y}}]"
	for name, c := range map[string]struct{ contract, file, content, says string }{
		"no file":       {"checks: [{id: x, type: cycles, applies_to: {paths: srcs}}]", "src/a.ts", "", "matches no file"},
		"unknown type":  {"checks: [{id: ok, type: cycles}, {id: x, type: advice}]", "a.ts", "", "no check of type"},
		"no runner":     {"checks: [{id: x, type: command, config: {command: 'true'}}]", "a.ts", "", "sandbox"},
		"not parsed":    {imports, "A.kt", "import y", "only as text"},
		"unparsable":    {imports, "a.ts", "const a = `\nimport 'y'", "could not run on a.ts"},
		"huge":          {imports, "a.ts", strings.Repeat(" ", source.MaxSize+1), "the limit is"},
		"minified":      {imports, "a.min.js", strings.Repeat("a(1);", 50_000) + "require('y')", "imports y"},
		"invalid query": {"checks: [{id: x, type: query, config: {query: '(nope) @n'}}]", "a.py", "", contractFile + ":1: the query is not valid"},
		"slow pattern":  {`checks: [{id: x, type: regex, config: {pattern: '^(?=a)(a|aa)+\1$'}}]`, "a.txt", strings.Repeat("a", 200) + "b", "time limit"},
		"UTF-16":        {"checks: [{id: x, type: regex, config: {pattern: ab}}]", "a.txt", "\xff\xfea\x00b\x00", "a.txt:1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, c.contract)
			r.write(c.file, c.content)
			res := r.check(Request{})
			holds(t, fmt.Sprint(res.Violations, res.Skipped, res.Warnings), c.says)
			if res.Passed {
				t.Error(res.Summary)
			}
		})
	}
}

func TestCommands(t *testing.T) {
	r := newRepo(t, "checks:\n  - {id: x, type: command, config: {command: my tool, args: [\"it's\", -v], working_dir: sub}}\n-- a.txt --\n")
	exits := func(code int) Request {
		return Request{Run: func(_ context.Context, command, dir string) (int, string, error) {
			return code, dir + "$ " + command, nil
		}}
	}
	if res := r.check(exits(0)); !res.Passed {
		t.Error(res.Summary)
	}
	res := r.check(exits(1))
	r.want(res, contractFile+":2 x")
	holds(t, res.Violations, `sub$ 'my tool' 'it'\''s' -v`)
	holds(t, r.check(exits(exitNotFound)).Skipped, "not installed")
	unwritten := exits(0)
	unwritten.Files = source.Overlay{"b.txt": {}}
	holds(t, r.check(unwritten).Skipped, "not written yet")
}

func FuzzBaseline(f *testing.F) {
	f.Add(`{"version":1,"violations":[{"file":"a","fingerprint":"b","count":-1}]}`)
	f.Add("")
	f.Add("\ufeff{\n")
	f.Fuzz(func(t *testing.T, text string) {
		if b, err := parseBaseline([]byte(text)); (b == nil) != fault.Is(err, fault.Config) {
			t.Fatal(b, err)
		}
	})
}

func TestAnEditOfAFileThatWasNeverReadableIsNotCalledClean(t *testing.T) {
	r := newRepo(t, "checks: [{id: pure, type: imports, config: {forbid: [y]}}]\n-- a.ts --\nconst a = `\n")
	r.write("a.ts", "const a = `\nimport 'y'")
	if res := r.check(Request{Since: "HEAD", OnlyNew: true}); len(res.Skipped) != 1 || res.Skipped[0].Severity != contract.Warning {
		t.Errorf("got %+v", res)
	}
}

func TestANewImportIsFollowedWithoutReadingTheRest(t *testing.T) {
	const project = `-- .orchestration/contracts/rules.contract.yaml --
checks: [{id: acyclic, type: cycles}]
-- .gitignore --
built.ts
-- go.mod --
module m
-- a.ts --
import './b'
-- b.ts --
import './new'
-- leaf.ts --
import './built'
-- built.ts --
-- built/index.ts --
import '../new'
-- alone.ts --
-- p/one.go --
package p
-- p/two.go --
package p
import _ "m/q"
-- q/q.go --
package q
-- r/r.go --
package r
-- r/r_test.go --
package r_test
import _ "m/q"
`
	for _, c := range []struct {
		path, content string
		cycle         bool
	}{
		{"new.ts", "import './alone'", false},
		{"other.ts", "import './a'", false},
		{"new.ts", "import './a'", true},
		{"new.ts", "import './leaf'", true}, // through the file that an ignored one hides
		{"q/new.go", "package q; import _ \"m/r\"", false},
		{"q/new.go", "package q; import _ \"m/p\"", true},
	} {
		r := newRepo(t, project)
		r.write(c.path, c.content)
		res, err := r.Introduced(t.Context(), r.mustRules(), source.Overlay{c.path: nil}, source.Overlay{c.path: []byte(c.content)})
		if err != nil {
			t.Fatal(err)
		}
		if found, readAll := len(res.Violations) > 0, r.listed.Load() != nil; found != c.cycle || readAll != c.cycle {
			t.Errorf("%s with %s: found a cycle: %v; read every file: %v", c.path, c.content, found, readAll)
		}
	}
}
