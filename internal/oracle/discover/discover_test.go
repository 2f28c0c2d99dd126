package discover

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/oracle"
	"remit/internal/source"
	"remit/internal/spec/contract"
	"remit/internal/workspace"
)

type files map[string]string

func write(t *testing.T, ws *workspace.Workspace, all files) {
	t.Helper()
	for name, text := range all {
		if err := os.MkdirAll(filepath.Dir(ws.Path(name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(ws.Path(name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func folder(t *testing.T, all files) *workspace.Workspace {
	t.Helper()
	ws, err := workspace.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	write(t, ws, all)
	return ws
}

func survey(t *testing.T, ws *workspace.Workspace) *Proposal {
	t.Helper()
	o := oracle.New(ws)
	g, err := o.Graph(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	p, err := Survey(t.Context(), o, g)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// shop is a layered service with one stray import, and files that are not its own.
func shop() files {
	all := files{
		"src/domain/stray.ts":     "import '../api/router';",
		"src/api/router.ts":       "export abstract class Controller {}",
		"src/api/api.test.ts":     "import './router'; console.log(1)",
		"src/gen/client.ts":       "// @generated\nimport '../api/router'; class bad_name {}",
		"src/[broken].ts":         "const a = `",
		"vendor/lib/some_file.js": "debugger",
	}
	for _, name := range strings.Fields("Order Cart User Price Stock Refund Coupon Invoice Basket Review") {
		file := strings.ToLower(name)
		all["src/domain/"+file+".ts"] = fmt.Sprintf("export class %s {}", name)
		all["src/store/"+file+"-store.ts"] = fmt.Sprintf("import 'pg'; import '../domain/%s'; export function load%s() {}", file, name)
		all["src/api/"+file+"-routes.ts"] = fmt.Sprintf("import 'express'; import '../domain/%s'; import '../store/%[1]s-store'; export class %sController extends Controller {}", file, name)
	}
	return all
}

func TestProposalsPassTodayAndCatchBrokenConventions(t *testing.T) {
	ws := folder(t, shop())
	p := survey(t, ws)
	rules, o := p.Rules, oracle.New(ws)
	res, err := o.Check(t.Context(), rules, oracle.Request{})
	if err != nil || !res.Passed || len(res.Violations)+len(res.Skipped)+len(res.Warnings) > 0 || res.Exempted != 1 {
		t.Fatalf("%+v, %v\n%s", res, err, slices.Collect(maps.Values(p.Contracts)))
	}
	for check, planted := range map[string][2]string{
		"src-layers":             {"src/domain/tax.ts", "import '../store/order-store'"},
		"no-cycles":              {"src/domain/stray.ts", "import './stray-two'"},
		"pg-stays-in-store":      {"src/api/raw.ts", "import 'pg'"},
		"typescript-file-names":  {"src/domain/TaxRate.ts", ""},
		"typescript-class-names": {"src/domain/tax.ts", "class tax_rate {}"},
		"typescript-no-console":  {"src/domain/tax.ts", "console.log(1)"},
		"controller-classes":     {"src/api/tax.ts", "class TaxController {}"},
		"tests-stay-out":         {"src/api/tax.ts", "import './api.test'"},
	} {
		overlay := source.Overlay{planted[0]: []byte(planted[1]), "src/domain/stray-two.ts": []byte("import './stray'")}
		res, err := o.Check(t.Context(), rules, oracle.Request{Files: overlay})
		if err != nil || len(res.Violations) != 1 || res.Violations[0].Check != check {
			t.Errorf("%s: %+v, %v", check, res, err)
		}
	}
	if got := p.Profile.Layers[0].Name; got != "src: api > store > domain" {
		t.Errorf("layers: %s", got)
	}
	if got := fmt.Sprint(p.Profile.Frameworks); !strings.Contains(got, "Express imported by 10 files, such as src/api/basket-routes.ts 0.92") {
		t.Errorf("frameworks: %s", got)
	}
}

func TestRustAndJavaGetRules(t *testing.T) {
	const java = "src/main/java/shop/"
	all := files{
		"Cargo.toml": "[package]\nname = 'shop'\nedition = '2021'", "src/lib.rs": "mod domain; mod store;", "tests/buy.rs": "fn t() { dbg!(1); }",
		"src/test/java/shop/CartTest.java": "package shop; class CartTest { void adds_two() { System.out.println(); } }",
	}
	for _, name := range strings.Fields("Order Cart User Price Stock Refund") {
		file := strings.ToLower(name)
		all["src/domain/mod.rs"] += "pub mod " + file + ";"
		all["src/store/mod.rs"] += "pub mod " + file + ";"
		all["src/domain/"+file+".rs"] = "pub struct " + name + ";"
		all["src/store/"+file+".rs"] = fmt.Sprintf("use sqlx::Pool; pub fn load_%s() -> crate::domain::%[1]s::%s {}", file, name)
		all[java+"domain/"+name+".java"] = "package shop.domain; public class " + name + " {}"
		all[java+"web/"+name+"Page.java"] = fmt.Sprintf("package shop.web; import shop.domain.*; public class %sPage extends Page { %[1]s showIt() {} }", name)
	}
	ws := folder(t, all)
	rules, o := survey(t, ws).Rules, oracle.New(ws)
	for check, planted := range map[string][2]string{
		"src-layers":                {"src/domain/tax.rs", "fn f() { crate::store::cart::load_cart(); }"},
		"sqlx-stays-in-store":       {"src/domain/tax.rs", "use sqlx::Pool;"},
		"rust-function-names":       {"src/domain/tax.rs", "fn taxRate() {}"},
		"rust-no-dbg":               {"src/domain/tax.rs", "fn f() { dbg!(1); }"},
		"src-main-java-shop-layers": {java + "domain/Tax.java", "package shop.domain; class Tax { shop.web.CartPage page; }"},
		"java-method-names":         {java + "domain/Tax.java", "package shop.domain; class Tax { void tax_rate() {} }"},
		"page-classes":              {java + "web/TaxPage.java", "package shop.web; class TaxPage {}"},
	} {
		res, err := o.Check(t.Context(), rules, oracle.Request{Files: source.Overlay{planted[0]: []byte(planted[1])}})
		if err != nil || len(res.Violations) != 1 || res.Violations[0].Check != check {
			t.Errorf("%s: %+v, %v", check, res, err)
		}
	}
}

func TestAnEditedContractStays(t *testing.T) {
	ws := folder(t, shop())
	p := survey(t, ws)
	path := func(name string) string { return contract.Dir + "/" + name + contract.Suffix }
	statuses := func(p *Proposal) (all []Status) {
		contracts, err := p.Compare(ws)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range contracts {
			all = append(all, c.Status)
		}
		return all
	}
	if got := statuses(p); !slices.Equal(got, []Status{New, New, New}) {
		t.Errorf("at first: %v", got)
	}
	write(t, ws, files{
		path(architecture): strings.ReplaceAll(string(p.Contracts[path(architecture)]), "\n", "\r\n"),
		path(naming):       string(p.Contracts[path(naming)]) + "# mine\n",
		path(patterns):     string(p.Contracts[path(patterns)]),
	})
	if got := statuses(survey(t, ws)); !slices.Equal(got, []Status{Unchanged, Edited, Unchanged}) {
		t.Errorf("on the same code: %v", got)
	}
	write(t, ws, files{"src/domain/stray.ts": ""})
	if got := statuses(survey(t, ws)); got[0] != Changed || got[1] != Edited {
		t.Errorf("on other code: %v", got)
	}
}

func TestNothingIsProposedWithoutEvidence(t *testing.T) {
	if p := survey(t, folder(t, files{"README.md": "", "a.py": "def f(): ..."})); len(p.Contracts) > 0 {
		t.Errorf("%s", slices.Collect(maps.Values(p.Contracts)))
	}
}

func TestCommands(t *testing.T) {
	for want, manifests := range map[string]files{
		"go build ./...; make test; golangci-lint run": {"go.mod": "", ".golangci.yml": "", "Makefile": ".PHONY: build\nlint := x\n# build: no\ncheck test: a\n\tlint: x\n"},
		"pnpm run typecheck; pnpm test":                {"package.json": `{"scripts": {"typecheck": "tsc", "test": "vitest"}}`, "pnpm-lock.yaml": ""},
		"":                                             {"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
		"uv run pytest; uv run ruff check --no-fix .":                                     {"pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff]", "uv.lock": ""},
		"python3 -m unittest discover -s tests":                                           {"tests/test_a.py": "import unittest"},
		"(cd ./api && dotnet build); (cd ./api && dotnet test) && (cd ./web && npm test)": {"api/Shop.sln": "", "web/package.json": `{"scripts": {"test": "jest"}}`},
	} {
		g, err := oracle.New(folder(t, manifests)).Graph(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, c := range Commands(g) {
			got = append(got, c.Run)
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
