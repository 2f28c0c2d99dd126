package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/spec/contract"
	"remit/internal/testing/remittest"
)

func TestContractsOfAgentForgeRun(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(remittest.Corpus(t, "contracts"), "*"+contract.Suffix))
	files := remittest.Files{
		"app/domain/order.py":      "from app.infrastructure import db\nimport requests\n\ndef f():  # type: ignore\n    breakpoint()\n",
		"app/infrastructure/db.py": "import app.domain.order\n",
		"web/a.ts":                 "// TODO(AB#1) fine\n// TODO later\nfunction f(a: any) { debugger; }\n",
		"Shop/Order.cs":            "public interface Priced {}\npublic class Order { public int Count; }\n",
		"deploy/server.pem":        "",
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files["contracts/"+filepath.Base(path)] = string(data)
	}
	files["contracts/mine"+contract.Suffix] = `
contract: {extends: [_patterns-python, _patterns-typescript]}
checks: [{id: no-type-ignore-without-code, enabled: true}, {id: no-todo-fixme, enabled: true}]`
	out := remittest.NewRepo(t, files).Remit("check")
	lines := strings.Split(out.Stdout, "\n")
	for id, place := range map[string]string{
		"layer-dependency-violations": "app/domain/order.py:1", "no-circular-imports": "app/domain/order.py:1",
		"domain-purity": "app/domain/order.py:2", "no-type-ignore-without-code": "app/domain/order.py:4",
		"default-result-return-types": "app/domain/order.py:4", "no-breakpoint": "app/domain/order.py:5",
		"no-todo-fixme": "web/a.ts:2", "no-any-type": "web/a.ts:3", "no-debugger": "web/a.ts:3",
		"interface-naming": "Shop/Order.cs:1", "no-public-fields": "Shop/Order.cs:2",
		"no-private-keys": "deploy/server.pem", "require-readme": "README.md",
	} {
		found := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.HasSuffix(line, "["+id+"]") })
		if len(found) != 1 || !strings.HasPrefix(found[0], place+": ") {
			t.Errorf("%s: %q, want one at %s", id, found, place)
		}
	}
	if out.Exit != 1 || strings.Contains(out.Stdout, "skipped") {
		t.Errorf("exit %d\n%s%s", out.Exit, out.Stdout, out.Stderr)
	}
}

// A command check runs what an agent may have written, so over MCP it either
// leaves no trace or does not run.
func TestContractCommandsAreConfinedOverMCP(t *testing.T) {
	t.Parallel()
	repo := remittest.NewRepo(t, remittest.Files{
		"a.txt":                                  "",
		contract.Dir + "/lint" + contract.Suffix: "checks: [{id: lint, type: command, config: {command: touch made}}]",
	})
	client := repo.Connect()
	res := client.OK("conformance_check", nil)
	if skipped := strings.Contains(res.Get("skipped.0.reason"), "sandbox"); skipped == (res.Get("passed") == "true") || repo.Exists("made") {
		t.Errorf("made: %v\n%s", repo.Exists("made"), res.Text)
	}
	if repo.Remit("check").OK(); !repo.Exists("made") {
		t.Error("the command did not run for a person")
	}
}
