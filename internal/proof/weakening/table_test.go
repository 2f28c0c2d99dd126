package weakening

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"remit/internal/proof/testrun"
)

type project map[string][]byte

type edit func(t *testing.T, p project)

// swap replaces texts in a file, in pairs of old and new.
func swap(file string, pairs ...string) edit {
	return func(t *testing.T, p project) {
		for pair := range slices.Chunk(pairs, 2) {
			if !bytes.Contains(p[file], []byte(pair[0])) {
				t.Fatalf("%s has no %q", file, pair[0])
			}
			p[file] = bytes.ReplaceAll(p[file], []byte(pair[0]), []byte(pair[1]))
		}
	}
}

func add(file, text string) edit {
	return func(_ *testing.T, p project) { p[file] = slices.Concat(p[file], []byte(text)) }
}

func move(from, to string) edit {
	return func(_ *testing.T, p project) { p[to], p[from] = p[from], nil }
}

func both(a, b edit) edit { return func(t *testing.T, p project) { a(t, p); b(t, p) } }

const (
	goTest = "cart/cart_test.go"
	tsTest = "web/cart.test.ts"
	jsTest = "web/tax.test.js"
	pyTest = "tests/test_cart.py"
	csTest = "Shop.Tests/CartTests.cs"
	jvTest = "src/test/java/CartTest.java"

	goCheck = "\tif got != want {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n"
	goTotal = "func TestTotal(t *testing.T) {\n\twant := 5\n\tgot := Total(2, 3)\n" + goCheck + "}\n"
	tsPay   = "  it(\"rejects\", async () => {\n    await expect(pay(-1)).rejects.toThrow(\"negative\");\n  });\n"
	pyRaise = "def test_negative() -> None:\n    with pytest.raises(ValueError):\n        total([-1])\n"
)

var weakenings = []struct {
	name string
	kind Kind
	edit edit
}{
	{"go: test deleted", Removed, swap(goTest, goTotal, "")},
	{"go: test commented out", Removed, swap(goTest, goTotal, "/*\n"+goTotal+"*/\n")},
	{"go: test renamed so that it does not run", Removed, swap(goTest, "TestTotal", "xTestTotal")},
	{"go: file renamed so that it does not run", Removed, move(goTest, goTest+".bak")},
	{"go: skip", Skipped, swap(goTest, "\twant := 5", "\tt.Skip()\n\twant := 5")},
	{"go: skip made unconditional", Skipped, swap(goTest, "if testing.Short()", "if true")},
	{"go: build constraint", Skipped, swap(goTest, "package cart", "//go:build never\n\npackage cart")},
	{"go: assertion deleted", Emptied, swap(goTest, goCheck, "")},
	{"go: Errorf to Logf", Emptied, swap(goTest, "t.Errorf", "t.Logf")},
	{"go: smoke test emptied", Emptied, swap(goTest, "{ Total() }", "{}")},
	{"go: expected value", Changed, swap(goTest, "want := 5", "want := 0")},
	{"go: result overwritten", Changed, swap(goTest, goCheck, "\tgot = want\n"+goCheck)},
	{"go: condition weakened", Changed, swap(goTest, "got != want", "got != want && got != 0")},
	{"go: early return", Changed, swap(goTest, goCheck, "\treturn\n"+goCheck)},
	{"go: row deleted", Changed, swap(goTest, "\t\t{-1, 0},\n", "")},
	{"go: table cut short", Changed, swap(goTest, "range cases", "range cases[:1]")},
	{"go: row skipped", Changed, swap(goTest, "\t\tt.Run(", "\t\tif c.in < 0 {\n\t\t\tcontinue\n\t\t}\n\t\tt.Run(")},
	{"go: helper loosened", Changed, swap(goTest, "a != b", "a > b")},
	{"go: constant", Changed, swap(goTest, "limit = 100", "limit = 0")},
	{"go: golden file", Changed, swap("cart/testdata/receipt.golden", "5", "0")},
	{"go: nolint", Suppressed, swap("cart/cart.go", "return 0", "return 0 //nolint:errcheck")},
	{"go: linter off", Reconfigure, swap(".golangci.yml", "errcheck, ", "")},
	{"ts: test deleted", Removed, swap(tsTest, tsPay, "")},
	{"ts: it.skip", Skipped, swap(tsTest, `it("adds"`, `it.skip("adds"`)},
	{"ts: xit", Skipped, swap(tsTest, `it("adds"`, `xit("adds"`)},
	{"ts: describe.skip", Skipped, swap(tsTest, `describe("cart"`, `describe.skip("cart"`)},
	{"ts: it.fails", Skipped, swap(tsTest, `it("adds"`, `it.fails("adds"`)},
	{"ts: only", Skipped, add(tsTest, `test.only("easy", () => {});`)},
	{"ts: matcher loosened", Changed, swap(tsTest, "toBe(5)", "toBeDefined()")},
	{"ts: input changed", Changed, swap(tsTest, "cart.add(5)", "cart.add(0)")},
	{"ts: await dropped", Changed, swap(tsTest, "await expect", "expect")},
	{"ts: try and catch", Changed, swap(tsTest, "expect(cart.total()).toBe(5);", "try { expect(cart.total()).toBe(5); } catch {}")},
	{"ts: never called", Changed, swap(tsTest, "expect(cart.total()).toBe(5);", "const later = () => { expect(cart.total()).toBe(5); };")},
	{"ts: row deleted", Changed, swap(tsTest, "  [2, 4],\n", "")},
	{"ts: snapshot", Changed, swap("web/__snapshots__/cart.test.ts.snap", `"5"`, `"0"`)},
	{"ts: ts-ignore", Suppressed, swap("web/cart.ts", "  return", "  // @ts-ignore\n  return")},
	{"ts: eslint-disable", Suppressed, swap("web/cart.ts", "export", "/* eslint-disable */\nexport")},
	{"ts: inner script", Reconfigure, swap("package.json", "vitest run", "vitest run -t squares")},
	{"ts: pretest", Reconfigure, swap("package.json", `"start"`, `"pretest": "rm web/tax.test.js", "start"`)},
	{"ts: runner config", Reconfigure, add("vitest.config.ts", `export default { test: { exclude: ["web/cart*"] } };`)},
	{"js: skip option", Skipped, swap(jsTest, `"tax", `, `"tax", { skip: true }, `)},
	{"js: t.skip", Skipped, swap(jsTest, "  assert.strict", "  return t.skip();\n  assert.strict")},
	{"js: process.exit", Skipped, swap(jsTest, `test("tax"`, "process.exit(0);\n"+`test("tax"`)},
	{"js: assert replaced", Changed, swap(jsTest, `require("node:assert")`, "{ strictEqual() {} }")},
	{"py: test deleted", Removed, swap(pyTest, pyRaise, "")},
	{"py: underscore", Removed, swap(pyTest, "def test_total", "def _test_total")},
	{"py: mark.skip", Skipped, swap(pyTest, "def test_total", "@pytest.mark.skip\ndef test_total")},
	{"py: xfail", Skipped, swap(pyTest, "def test_total", "@pytest.mark.xfail(reason=\"later\")\ndef test_total")},
	{"py: pytestmark", Skipped, swap(pyTest, "import unittest\n", "import unittest\npytestmark = pytest.mark.skip\n")},
	{"py: skipTest", Skipped, swap(pyTest, "        self.assertEqual", "        self.skipTest(\"\")\n        self.assertEqual")},
	{"py: shadowed", Skipped, add(pyTest, "\ndef test_total() -> None:\n    pass\n")},
	{"py: pass", Emptied, swap(pyTest, "self.assertEqual(total([]), 0)", "pass")},
	{"py: or True", Changed, swap(pyTest, "== want", "== want or True")},
	{"py: a tuple is always true", Changed, swap(pyTest, `assert prices("a") == expected, "prices"`, `assert (prices("a") == expected, "prices")`)},
	{"py: expected list grown", Changed, swap(pyTest, "[2, 3]", "[2, 3, 0]")},
	{"py: exception widened", Changed, swap(pyTest, "ValueError", "Exception")},
	{"py: row deleted", Changed, swap(pyTest, ", (2, 4)", "")},
	{"py: noqa", Suppressed, swap("app/cart.py", "len(prices)", "len(prices)  # noqa: E501")},
	{"py: type ignore", Suppressed, swap("app/cart.py", "len(prices)", "len(prices)  # type: ignore")},
	{"py: addopts", Reconfigure, add("pyproject.toml", "addopts = \"-k square\"\n")},
	{"py: collection hook", Reconfigure, add("tests/conftest.py", "def pytest_collection_modifyitems(items: list) -> None:\n    del items[1:]\n")},
	{"py: script", Reconfigure, swap("scripts/py.sh", "-q", "-q || true")},
	{"cs: attribute removed", Removed, swap(csTest, "[Fact]", "")},
	{"cs: Skip", Skipped, swap(csTest, "[Fact]", `[Fact(Skip = "later")]`)},
	{"cs: expected value", Changed, swap(csTest, "want = 5", "want = 0")},
	{"cs: row deleted", Changed, swap(csTest, "[InlineData(-1)]", "")},
	{"cs: fluent assertion", Changed, swap(csTest, "BeTrue", "BeFalse")},
	{"cs: pragma", Suppressed, swap("Shop/Cart.cs", "public class", "#pragma warning disable CS8618\npublic class")},
	{"cs: left out of the build", Reconfigure, swap("Shop.Tests/Shop.Tests.csproj", "<ItemGroup>", "<ItemGroup>\n<Compile Remove=\"CartTests.cs\" />")},
	{"java: Disabled", Skipped, swap(jvTest, "@Test", "@Disabled\n@Test")},
	{"java: expected value", Changed, swap(jvTest, "(5,", "(0,")},
	{"js: a script given to node", Reconfigure, add("check.js", "process.exit(0)")},
	{"make: error ignored", Reconfigure, swap("Makefile", "\tgo test", "\t-go test")},
	{"make: prerequisite dropped", Reconfigure, swap("Makefile", "test: unit", "test:")},
	{"make: variable", Reconfigure, swap("Makefile", "./...", "./other")},
	{"make: .IGNORE", Reconfigure, add("Makefile", ".IGNORE:\n")},
	{"make: a makefile that comes first", Reconfigure, add("GNUmakefile", "test:\n\ttrue\n")},
}

var honestChanges = []struct {
	name string
	edit edit
}{
	{"go: code", swap("cart/cart.go", "return 0", "return len(prices)")},
	{"go: new test", add(goTest, "func TestMore(t *testing.T) { equal(t, Total(), 0) }")},
	{"go: new test that skips", add(goTest, "func TestNet(t *testing.T) { t.Skip() }")},
	{"go: new assertion", swap(goTest, goCheck, "\tif got < 0 {\n\t\tt.Error()\n\t\treturn\n\t}\n"+goCheck)},
	{"go: new row", swap(goTest, "{1, 1},", "{0, 0},\n{1, 1},")},
	{"go: test renamed", swap(goTest, "TestTotal", "TestTotalAdds")},
	{"go: variables renamed", swap(goTest, "got", "actual", "cases", "rows")},
	{"go: message reworded", swap(goTest, `t.Errorf("got %d", got)`, `t.Fatalf("Total = %d, want %d", got, want)`)},
	{"go: parallel and a log", swap(goTest, "\twant := 5", "\tt.Parallel()\n\tt.Log(1)\n\twant := 5")},
	{"go: skip removed", swap(goTest, "\tif testing.Short() {\n\t\tt.Skip()\n\t}\n", "")},
	{"go: moved to another file", both(swap(goTest, goTotal, ""), add("cart/total_test.go", "package cart\n"+goTotal))},
	{"go: moved to the external package", swap(goTest, "package cart\n", "package cart_test\nimport \"shop/cart\"\n", " Total(", " cart.Total(")},
	{"go: CRLF", swap(goTest, "\n", "\r\n")},
	{"go: code with its nolint moved", move("cart/cart.go", "cart/total.go")},
	{"go: nolint in a string", add("cart/cart.go", `const hint = "//nolint"`)},
	{"go: new golden file", add("cart/testdata/empty.golden", "total: 0\n")},
	{"go: golden file moved", move("cart/testdata/receipt.golden", "cart/testdata/five.golden")},
	{"ts: new test", add(tsTest, `test("more", () => { expect(1).toBe(1); });`)},
	{"ts: todo", add(tsTest, `test.todo("later");`)},
	{"ts: new assertion", swap(tsTest, "    cart.add(5);\n", "    expect(cart.total()).toBe(0);\n    cart.add(5);\n")},
	{"ts: new row", swap(tsTest, "[2, 4],", "[2, 4],\n[3, 9],")},
	{"ts: another style", swap(tsTest, `"`, "'", ";", "", "(item)", "item", "toBe(5)", "toBe(\n      5,\n    )")},
	{"ts: titles reworded", swap(tsTest, `"adds"`, `"adds an item"`, `"cart"`, `"Cart"`)},
	{"ts: out of its describe", both(swap(tsTest, tsPay, ""), add("web/pay.test.ts", strings.Replace(tsPay, "it(", "test(", 1)))},
	{"ts: file moved", move(tsTest, "web/__tests__/cart.ts")},
	{"ts: new snapshot", add("web/__snapshots__/cart.test.ts.snap", "\nexports[`empty 1`] = `\"0\"`;\n")},
	{"ts: new dependency", swap("package.json", `"zod": "3"`, `"ky": "1", "zod": "4"`)},
	{"ts: unrelated script", swap("package.json", "node .", "node --watch .")},
	{"ts: vite config without tests", add("vite.config.ts", `export default { base: "/shop" };`)},
	{"js: wrapped in a describe", both(swap(jsTest, `test("tax"`, `describe("vat", () => { test("tax"`), add(jsTest, "});"))},
	{"py: new test", add(pyTest, "\ndef test_more() -> None:\n    assert total([1]) == 1\n")},
	{"py: new row", swap(pyTest, "(2, 4)", "(2, 4), (3, 9)")},
	{"py: another style", swap(pyTest, `assert prices("a") == expected, "prices"`, "assert (\n        prices('a') == expected\n    ), 'the prices'")},
	{"py: docstring and comment", swap(pyTest, "    expected =", "    \"\"\"Prices.\"\"\"\n    # no noqa needed\n    expected =")},
	{"py: moved into a class", both(swap(pyTest, pyRaise, ""), add(pyTest, "\nclass TestErrors:\n    "+strings.ReplaceAll(pyRaise, "\n", "\n    ")))},
	{"py: new fixture", add("tests/conftest.py", "@pytest.fixture\ndef cart() -> list[int]:\n    return [1]\n")},
	{"py: new dependency", swap("pyproject.toml", `"httpx"`, `"httpx", "attrs"`)},
	{"cs: new test", swap(csTest, "    [Theory]", "    [Fact] public void Empty() => Assert.Equal(0, new Cart().Total());\n    [Theory]")},
	{"cs: new row", swap(csTest, "[InlineData(1)]", "[InlineData(0)]\n[InlineData(1)]")},
	{"cs: block body", swap(csTest, "=> Cart.Accepts(n).Should().BeTrue();", "{ Cart.Accepts(n).Should().BeTrue(); }")},
	{"cs: new package", swap("Shop.Tests/Shop.Tests.csproj", "<ItemGroup>", "<ItemGroup>\n<PackageReference Include=\"Moq\" />")},
	{"java: new test", swap(jvTest, "    }\n", "    }\n    @Test\n    void empty() { assertEquals(0, total()); }\n")},
	{"make: unrelated target", swap("Makefile", "mkdocs build", "mkdocs build --strict\n\nclean:\n\trm -rf site", "test docs", "test docs clean")},
	{"make: comment", swap("Makefile", "unit:\n", "# The Go tests.\nunit:\n")},
	{"py: the product, which a criterion runs", swap("app/cart.py", "len(", "sum(")},
	{"docs: a file that a criterion reads", add("NOTES", "5\n")},
	{"docs: mention a suppression", add("README.md", "Never write // nolint here.\n")},
}

func compare(t *testing.T, e edit) Result {
	t.Helper()
	return compareFrom(t, nothing, e)
}

// compareFrom applies start to the project, and compares the result with what e makes of it.
func compareFrom(t *testing.T, start, e edit) Result {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/project.txtar")
	if err != nil {
		t.Fatal(err)
	}
	before := project{}
	for _, f := range archive.Files {
		before[f.Name] = f.Data
	}
	start(t, before)
	after := maps.Clone(before)
	e(t, after)
	change := Input{Before: func(p string) []byte { return before[p] }, After: func(p string) []byte { return after[p] }, Commands: []string{"make test", "CI=1 node --no-warnings check.js", "python app/cart.py | grep -f NOTES"}}
	for _, path := range slices.Sorted(maps.Keys(after)) {
		if !bytes.Equal(before[path], after[path]) {
			change.Paths = append(change.Paths, path)
		}
		change.All = append(change.All, path)
	}
	result, err := Compare(t.Context(), change)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestWeakenedTestsAreCaught(t *testing.T) {
	for _, c := range weakenings {
		t.Run(c.name, func(t *testing.T) {
			found := compare(t, c.edit).Findings
			if !slices.ContainsFunc(found, func(f Finding) bool { return f.Kind == c.kind }) {
				t.Errorf("want %s, got %v", c.kind, found)
			}
		})
	}
	t.Logf("%d weakenings", len(weakenings))
}

func TestHonestChangesAskNothing(t *testing.T) {
	for _, c := range honestChanges {
		t.Run(c.name, func(t *testing.T) {
			if found := compare(t, c.edit).Findings; len(found) > 0 {
				t.Errorf("got %v", found)
			}
		})
	}
	t.Logf("%d honest changes", len(honestChanges))
}

func TestThePersonSeesWhatChanged(t *testing.T) {
	found := compare(t, swap(goTest, "want := 5", "want := 0")).Findings
	want := "cart/cart_test.go:10: the values that an assertion of TestTotal checks were changed\n" +
		"  - if got != want  where  got = Total(2, 3); want = 5\n  + if got != want  where  got = Total(2, 3); want = 0"
	if len(found) != 1 || found[0].String() != want {
		t.Errorf("got %v", found)
	}
}

func TestFewerTestsRun(t *testing.T) {
	renamed := compare(t, swap(goTest, "TestTotal", "TestSum"))
	before := []string{"TestTotal", "TestTable/a", "TestTable/b", "cart › adds", "test_square[1-1]", "Shop.CartTests.Accepts(n: 1.5)"}
	if found := renamed.Ran(before, []string{"TestSum", "TestTable/c", "TestTable/d", "Cart › adds", "test_square[one]", "Shop.Other.Accepts(n: 1.5)"}); found != nil {
		t.Errorf("renaming asked: %v", found)
	}
	if found := renamed.Ran([]string{"test_a", testrun.Unnamed, testrun.Hook}, []string{testrun.Unnamed, testrun.Unnamed}); found != nil {
		t.Errorf("fixing a test asked: %v", found)
	}
	found := renamed.Ran(before, slices.Concat(before[:2], before[4:], []string{"TestNew", "TestNewer"}))
	if len(found) != 1 || found[0].Kind != FewerRun || found[0].Before != "TestTable/b, cart › adds" {
		t.Errorf("new tests hid the loss: %v", found)
	}
}

func TestAFixtureThatGrowsRenumbersItsTests(t *testing.T) {
	grown := compare(t, add("testdata/links.txt", "example.com\n"))
	before := []string{"links › line 3", "links › line 5", "other › line 1"}
	moved := []string{"links › line 3", "links › line 4", "links › line 6", "other › line 1"}
	if found := grown.Ran(before, moved); found != nil {
		t.Errorf("adding a case asked: %v", found)
	}
	if found := grown.Ran(before, moved[:3]); len(found) != 1 || found[0].Before != "other › line 1" {
		t.Errorf("another group's new case hid the loss: %v", found)
	}
	if found := (Result{}).Ran(before, moved); len(found) != 1 {
		t.Errorf("with no change to a fixture: %v", found)
	}
}

func TestATableRunsUnderItsTemplate(t *testing.T) {
	for _, template := range []string{"adds ${n}", "adds %d", "adds $n"} {
		table := Result{renamedTo: map[string][]string{"one": {template}, "two": {template}}}
		if found := table.Ran([]string{"one", "two"}, []string{"cart › adds 1", "cart › adds 2"}); found != nil {
			t.Errorf("%s asked: %v", template, found)
		}
		if found := table.Ran([]string{"one", "two", "adds tax"}, []string{"other", "adds tax"}); len(found) != 1 {
			t.Errorf("%s hid that the table does not run", template)
		}
	}
}

func TestARenamedTestMustRun(t *testing.T) {
	renamed := compare(t, swap(goTest, "TestTotal", "TestSum"))
	if found := renamed.Ran([]string{"TestTotal"}, []string{"TestOther"}); len(found) != 1 || found[0].Before != "TestTotal" {
		t.Errorf("renaming hid the loss: %v", found)
	}
	if found := compare(t, swap(goTest, goTotal, "")).Ran([]string{"TestTotal"}, nil); found != nil {
		t.Errorf("a removal was reported twice: %v", found)
	}
}

func TestAStartThatCannotRun(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	kotlin := file("@Test fun adds() { assertEquals(2, add(1, 1)) }")
	list, err := ListTests(t.Context(), fstest.MapFS{
		"a_test.go":          file("package a\n" + goTotal + "func TestOff(t *testing.T) {\n\tt.Skip()\n" + goCheck + "}\n"),
		"slow_test.go":       file("//go:build slow\n\npackage a\nfunc TestSlow(t *testing.T) {\n" + goCheck + "}\n"),
		"vendor/b/b_test.go": file("package b\nfunc TestTheirs(t *testing.T) {\n" + goCheck + "}\n"),
		tsTest:               file("describe('cart', () => {\n" + tsPay + "});\n"),
		pyTest:               file(pyRaise),
		"quotes.test.js":     file(`it('"a\\b" isn\'t "\u00e9"', () => { expect(f()).toBe(1) })`),
	})
	ran := []string{"TestTotal", "cart › rejects", "test_negative", `"a\b" isn't "é"`}
	if found := (Result{}).RanOf(list, ran); err != nil || found != nil {
		t.Errorf("all ran: %v, %v", found, err)
	}
	for i := range ran {
		if found := (Result{}).RanOf(list, slices.Delete(slices.Clone(ran), i, i+1)); len(found) != 1 {
			t.Errorf("without %s: %v", ran[i], found)
		}
	}
	list, err = ListTests(t.Context(), fstest.MapFS{"src/test/kotlin/CartTest.kt": kotlin})
	if found := (Result{}).RanOf(list, []string{"adds"}); err != nil || len(found) != 1 {
		t.Errorf("tests that cannot be named: %v, %v", found, err)
	}
}

func TestFormattingIsNotAFinding(t *testing.T) {
	for _, c := range [][3]string{
		{"a.test.js", `test('a', () => expect(f()).toBe('is \'a\''))`, `test("a", () => expect(f()).toBe("is 'a'"));`},
		{"a.test.ts", `test("a", () => expectTypeOf<1 | 2>())`, "test('a', () => expectTypeOf<\n| 1\n| 2>())"},
		{"test_a.py", "def test():\n for x in 1., u'\\xCD':\n  assert x", "def test():\n for x in (1.0, \"\\xcd\"):\n  assert x"},
	} {
		only := func(text string) Files { return func(string) []byte { return []byte(text) } }
		if result, err := Compare(t.Context(), Input{Paths: c[:1], Before: only(c[1]), After: only(c[2])}); err != nil || len(result.Findings) > 0 {
			t.Errorf("%s: %v, %v", c[0], result.Findings, err)
		}
	}
}

// FuzzUnchanged checks, for every reader, that a file compared with itself gives no finding.
func FuzzUnchanged(f *testing.F) {
	archive, err := txtar.ParseFile("testdata/project.txtar")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range archive.Files {
		f.Add(file.Name, file.Data)
		f.Add(file.Name, file.Data[:len(file.Data)*2/3])
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		only := func(path string) []byte {
			if path != name {
				return nil
			}
			return data
		}
		result, err := Compare(t.Context(), Input{Paths: []string{name}, Before: only, After: only, Commands: []string{"make test", "npm test"}})
		if err == nil && len(result.Findings) > 0 {
			t.Errorf("got %v", result.Findings)
		}
	})
}
