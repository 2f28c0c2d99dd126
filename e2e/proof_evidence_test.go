//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/proof/evidence"
	"remit/internal/testing/remittest"
)

// TestProofEvidence adds a function with each toolchain: with no test, with a test that asserts nothing, and with a good one.
func TestProofEvidence(t *testing.T) {
	withProvider := proofNpm("vitest@3.2.4", "vite@6.4.1", "@vitest/coverage-v8@3.2.4")
	for _, c := range []struct {
		name, project, command string
		tools                  proofTools
		uncalled               string
		ran                    string // how many changed lines are known to run at the end
	}{
		{"go", "go", "go test ./...", proofGo, "cart/cart.go:5", "3"},
		{"node", "node", "node --test", proofInstalled, "cart.js:2", "3"},
		{"jest", "jest", "npx jest", proofNpm("jest@30.5.2"), "cart.js:2", "3"},
		{"vitest", "vitest", "npx vitest run", withProvider, "cart.ts:2", "3"},
		{"vitest without a provider", "vitest", "npx vitest run", proofVitest, "", "0"},
		{"pytest", "pytest", "pytest", proofPytest, "cart.py:3", "3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			files := proofFiles(t, "runners/evidence", c.project+"/start")
			files[".gitignore"] = "node_modules\n.pytest_cache\n"
			files[".orchestration/config.yaml"] = "proof: require\nverify: {test: " + c.command + "}\n"
			files[".orchestration/active_intents.yaml"] = "active_intents:\n  - {id: INT-price, name: Price, owned_scope: ['**']}\n"
			repo := remittest.NewRepo(t, files)
			repo.Env = append(append(repo.Env, "PATH="+os.Getenv("PATH")), c.tools(t, repo.Dir)...)
			agent := repo.Connect("--patience", "10m")
			agent.Select("INT-price")
			complete := func(step string) remittest.Result {
				t.Helper()
				for path, content := range proofFiles(t, "runners/evidence", c.project+"/"+step) {
					if err := os.WriteFile(repo.Path(path), []byte(content), 0o644); err != nil {
						t.Fatal(err)
					}
				}
				return agent.OK("complete_intent", nil)
			}

			res := complete("code")
			where := res.Get("checks.1.failures.0.file") + ":" + res.Get("checks.1.failures.0.line")
			if res.Get("passed") != "false" || res.Get("checks.1.name") != "proof" || c.uncalled != "" && where != c.uncalled {
				t.Fatalf("with no test: %s", res.Text)
			}
			if res = complete("empty"); res.Get("passed") != "false" || !strings.Contains(res.Get("checks.1.failures.0.message"), "adds no assertion") ||
				!strings.Contains(res.Get("checks.1.failures.1.message"), "still pass when") {
				t.Fatalf("with no assertion: %s", res.Text)
			}
			res = complete("good")
			before := res.Get("receipt.evidence.new_tests.0.before")
			if res.Get("passed") != "true" || res.Get("evidence.lines_run") != c.ran || before != "failed" && before != "does_not_compile" ||
				strings.Count(res.Get("evidence.mutants"), "killed") != 3 {
				t.Fatalf("with a good test: %s", res.Text)
			}
			if shown := repo.Remit("intent", "show", "INT-price").OK(); !strings.Contains(shown, "caught 3 of 3 mutants") ||
				c.ran == "0" && !strings.Contains(shown, "install @vitest/coverage-v8") {
				t.Errorf("intent show: %s", shown)
			}
		})
	}
}

// TestProofCompilesGoMutantsOnce counts the runs of the test command, and checks that sharing one run changes no outcome.
func TestProofCompilesGoMutantsOnce(t *testing.T) {
	const code = `package cart

var Calls int

func Price(n int) int {
	Calls++
	if n > 10 {
		return n * 9
	}
	return n * 10
}
`
	const good = `if Price(2) != 20 || Price(20) != 180 { t.Fail() }`
	for _, c := range []struct {
		name, more, test, want string
		runs                   int
	}{
		// The start, the checks, the batch, the survivor against all tests, and the old code.
		{"one survivor", "", good, "6 survived, 7 killed, 8 killed, 10 killed", 5},
		{
			"one that does not compile", "func Twice(s string) string { return s + s }\n", good + `; Twice("a")`,
			"6 survived, 7 killed, 8 killed, 10 killed, 13 invalid", 8,
		},
		{
			"a test that passes only once", "", good + `; if os.Mkdir(filepath.Join(filepath.Dir(os.Args[0]), "once"), 0700) != nil { t.Fail() }`,
			"6 survived, 7 killed, 8 killed, 10 killed", 10,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			log := filepath.Join(t.TempDir(), "runs")
			repo := remittest.NewRepo(t, remittest.Files{
				"go.mod": "module cart\n\ngo 1.12\n", "old_test.go": "package cart\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) {}\n",
				".orchestration/config.yaml":         "proof: require\nsandbox: {mode: 'off'}\nverify: {test: 'echo >>" + log + "; go test ./...'}\n",
				".orchestration/active_intents.yaml": "active_intents: [{id: INT-price, name: Price, owned_scope: ['**']}]\n",
			})
			repo.Env = append(append(repo.Env, "PATH="+os.Getenv("PATH")), proofGo(t, repo.Dir)...)
			repo.Write("cart.go", code+"\n"+c.more)
			repo.Write("cart_test.go", `package cart; import ("os"; "path/filepath"; "testing"); var _, _ = os.Args, filepath.Dir; func TestPrice(t *testing.T) {`+c.test+"}")
			agent := repo.Connect("--patience", "10m", "--intent", "INT-price")
			var done struct{ Evidence evidence.Evidence }
			if err := json.Unmarshal([]byte(agent.OK("complete_intent", nil).Text), &done); err != nil {
				t.Fatal(err)
			}
			slices.SortFunc(done.Evidence.Mutants, func(a, b evidence.Mutant) int { return a.Line - b.Line })
			var got []string
			for _, m := range done.Evidence.Mutants {
				got = append(got, fmt.Sprint(m.Line, " ", m.Outcome))
			}
			if runs, err := os.ReadFile(log); strings.Join(got, ", ") != c.want || len(runs) != c.runs {
				t.Errorf("got %q in %d runs (%v), want %q in %d", got, len(runs), err, c.want, c.runs)
			}
		})
	}
}

// An editable install points at the checkout. If the starting state's tests loaded that, a test that the change broke
// would seem to have failed before it.
func TestProofStartingStateLoadsItsOwnCode(t *testing.T) {
	for name, install := range map[string]string{
		"a path": `echo "$PWD/src" >$site/cart.pth`,
		"a finder": `echo 'import __editable___cart' >$site/cart.pth
cat >$site/__editable___cart.py <<END
import importlib.util, sys
MAPPING = {"cart": "$PWD/src/cart"}
class Finder:
    def find_spec(name, *rest):
        return importlib.util.spec_from_file_location(name, MAPPING[name] + ".py") if name in MAPPING else None
sys.meta_path.append(Finder)
END`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := remittest.NewRepo(t, remittest.Files{
				".gitignore": "env\n__pycache__\n", "pyproject.toml": "[tool.pytest.ini_options]\n",
				"src/cart.py": "PRICE = 1\n", "tests/test_cart.py": "import cart\n\n\ndef test_price():\n    assert cart.PRICE == 1\n",
			})
			repo.Env = append(repo.Env, proofPytest(t, repo.Dir)...)
			repo.Run("sh", "-ec", "python -m venv --without-pip --system-site-packages env; site=$(echo env/lib/*/site-packages)\n"+install).OK()
			repo.Remit("setup", "--yes").OK()
			repo.Commit("Set up remit")
			agent := repo.Connect("--patience", "10m")
			agent.OK("write_to_file", remittest.Args{"path": "src/cart.py", "content": "PRICE = 20\n"})
			res := agent.OK("complete_intent", nil)
			if res.Get("checks.0.command") != "env/bin/python -m pytest" || res.Get("checks.0.summary") != "0 passed, 1 failed, 0 skipped" {
				t.Error(res.Text)
			}
		})
	}
}
