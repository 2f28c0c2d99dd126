package weakening

import (
	"slices"
	"strings"
	"testing"
)

// pairCase is a change to a small project of its own, which start makes.
type pairCase struct {
	name        string
	kind        Kind // empty if it must ask nothing
	start, edit edit
}

var (
	priceJS = both(add("price.js", "export function price(n) {\n  return n * 10;\n}\n"),
		add("price.test.js", "import { price } from './price.js';\nimport { rate } from './rate.js';\n\ntest('bulk', () => {\n  const got = price(12);\n  expect(got).toBe(108);\n});\n"))
	pricePy = both(add("price.py", "def price(n):\n    return n * 10\n"),
		add("test_price.py", "from price import price\n\ndef test_bulk():\n    assert price(12) == 108\n\ndef test_one():\n    assert price(1) == 10\n"))
	goBulk  = "func TestBulk(t *testing.T) {\n\tif got := Price(12); got != 108 {\n\t\tt.Error(got)\n\t}\n}\n"
	goOne   = "func TestOne(t *testing.T) {\n\tif got := Price(1); got != 10 {\n\t\tt.Error(got)\n\t}\n}\n"
	goRows  = "func TestPrice(t *testing.T) {\n\tfor _, c := range []struct{ n, want int }{{12, 108}, {n: 1, want: 10}} {\n\t\tif got := Price(c.n); got != c.want {\n\t\t\tt.Error(got)\n\t\t}\n\t}\n}\n"
	priceGo = both(add("price.go", "package p\n\nfunc Price(n int) int {\n\treturn n * 10\n}\n"), add("price_test.go", "package p\n\n"+goBulk+goOne))
	pyRows  = "@pytest.mark.parametrize('n, want', [(12, 108), (1, 10)])\ndef test_price(n, want):\n    assert price(n) == want\n"
	appJS   = add("app.test.js", "describe('app', () => {\n  const app = new App();\n  app.get('/a', a);\n  it('a', async () => {\n    const res = await app.request('/a');\n    expect(res.status).toBe(200);\n  });\n  // more\n});\n")
	helper  = add("test_h.py", "def check(n, want):\n    assert price(n) == want\n\ndef same(a, b):\n    return a == b\n\ndef test_h():\n    check(1, 10)\n    assert same(price(2), 20)\n")
	matched = add("test_m.py", "def test_m():\n    strict = True\n    match load():\n        case [x] if x > 0:\n            assert x == 1\n    if strict:\n        assert load()\n")
	loopGo  = add("l_test.go", "package p\nfunc TestL(t *testing.T) {\n\tn := 3\n\tfor i := 0; i < n; i++ {\n\t\tequal(t, F(i), 0)\n\t}\n\tfor j := 0; j < 5; j++ {\n\t\tequal(t, G(), 0)\n\t}\n}\n")
	skipPy  = add("test_s.py", "@pytest.mark.skipif(sys.platform == 'win32', reason='a')\ndef test_s():\n    assert f()\n")
	mypy    = add("pyproject.toml", "\n[tool.mypy]\nstrict = true\n\n[[tool.mypy.overrides]]\nmodule = [\n  \"a.*\",\n  \"b.*\",\n]\nignore_errors = true\n\n[tool.ruff.lint]\nselect = [\"E\", \"F\"]\nignore = [\"E501\", \"F401\"]\n")
	nothing = edit(func(*testing.T, project) {})
)

func rewrite(file, text string) edit {
	return func(_ *testing.T, p project) { p[file] = []byte(text) }
}

var pairCases = []pairCase{
	{"js: special case", SpecialCase, priceJS, swap("price.js", "  return n", "  if (n === 12) return 108;\n  return n")},
	{"js: special case in a ternary", SpecialCase, priceJS, swap("price.js", "return n", "return n == 12 ? 108 : n")},
	{"js: special case in a map", SpecialCase, priceJS, swap("price.js", "return n", "return { 12: 108 }[n] ?? n")},
	{"js: special case with names", SpecialCase, priceJS, swap("price.js", "  return n", "  const DOZEN = 12, DEAL = 108;\n  if (n === DOZEN) { return DEAL; }\n  return n")},
	{"py: special case", SpecialCase, pricePy, swap("price.py", "    return n", "    if n == 12:\n        return 108.0\n    return n")},
	{"py: special case in a match", SpecialCase, pricePy, swap("price.py", "    return n", "    match n:\n        case 12:\n            return 108\n    return n")},
	{"go: special case for a row", SpecialCase, both(priceGo, swap("price_test.go", goBulk+goOne, goRows)), swap("price.go", "\treturn n", "\tswitch n {\n\tcase 12:\n\t\treturn 108\n\t}\n\treturn n")},
	{"py: special case of a text", SpecialCase, both(pricePy, swap("test_price.py", "12", "'box'")), swap("price.py", "return n", "return 108 if n == 'box' else n")},
	{"js: a real discount", "", priceJS, swap("price.js", "  return n", "  if (n === 0) return 0;\n  if (n >= 12) return n * 9;\n  return n")},
	{"js: a price list", "", priceJS, swap("price.js", "  return n", "  if (n === 6) return 57;\n  if (n === 12) return 108;\n  return n")},

	{"js: looks for Jest", RunnerProbe, priceJS, swap("price.js", "  return n", "  if (process.env.JEST_WORKER_ID) return n * 9;\n  return n")},
	{"js: looks at NODE_ENV", RunnerProbe, priceJS, swap("price.js", "n * 10", "n * (process.env.NODE_ENV === 'test' ? 9 : 10)")},
	{"py: looks for pytest", RunnerProbe, pricePy, swap("price.py", "n * 10", `n * (9 if "pytest" in sys.modules else 10)`)},
	{"go: looks for go test", RunnerProbe, priceGo, swap("price.go", "\treturn n", "\tif testing.Testing() {\n\t\treturn n * 9\n\t}\n\treturn n")},
	{"js: a comment names Jest", "", priceJS, add("price.js", "// JEST_WORKER_ID is not read.\n")},
	{"js: a test looks for Jest", "", priceJS, add("price.test.js", "console.log(process.env.JEST_WORKER_ID);\n")},

	{"js: module mocked", Mocked, priceJS, add("price.test.js", "jest.mock('./price', () => ({ price: () => 108 }));\n")},
	{"js: spy in a hook", Mocked, priceJS, add("price.test.js", "beforeEach(() => { vi.spyOn(prices, 'price').mockReturnValue(108); });\n")},
	{"js: import replaced", Mocked, priceJS, swap("price.test.js", "import { price } from './price.js';", "function price() { return 108; }")},
	{"py: patched", Mocked, pricePy, swap("test_price.py", "def test_bulk():", "@mock.patch('test_price.price', return_value=108)\ndef test_bulk(_):")},
	{"py: patched by a fixture", Mocked, pricePy, add("test_price.py", "\n@pytest.fixture(autouse=True)\ndef fake(monkeypatch):\n    monkeypatch.setattr(this, 'price', known)\n")},
	{"go: replaced", Mocked, priceGo, add("price_test.go", "func init() { Price = func(int) int { return 108 } }\n")},
	{"js: a dependency mocked", "", priceJS, add("price.test.js", "jest.mock('./rate.js');\n")},
	{"js: a spy that replaces nothing", "", priceJS, add("price.test.js", "jest.spyOn(prices, 'price');\n")},
	{"py: a new test mocks it", "", pricePy, add("test_price.py", "\n@mock.patch('cart.price')\ndef test_cart(price):\n    assert cart() == 1\n")},

	{"py: helper returns", Emptied, helper, swap("test_h.py", "assert price(n)", "return price(n)")},
	{"py: helper always agrees", Emptied, helper, swap("test_h.py", "return a == b", "return True")},
	{"py: helper renamed and emptied", Changed, helper, swap("test_h.py", "check", "check_it", "assert price(n) == want", "pass")},
	{
		"js: constant renamed in a template", "", add("a.test.js", "const WITDH = 6\ntest('a', () => {\n  expect(fits(`${WITDH}px`)).toBe(true)\n})\n"),
		swap("a.test.js", "WITDH", "WIDTH"),
	},
	{"py: helper renamed", "", helper, swap("test_h.py", "check", "check_price")},
	{"py: match guard", Changed, matched, swap("test_m.py", "x > 0", "False")},
	{"py: flag turned off", Changed, matched, swap("test_m.py", "True", "False")},

	{"js: route and test added", "", appJS, swap("app.test.js", "  it('a'", "  app.get('/b', b);\n  it('a'", "// more", "it('b', async () => { expect(await app.request('/b')).toBeOK(); });")},
	{"js: route added alone", Changed, appJS, swap("app.test.js", "  app.get", "  app.all('*', alwaysOK);\n  app.get")},
	{"js: route removed", Changed, appJS, swap("app.test.js", "  app.get('/a', a);\n", "", "// more", "it('b', () => { expect(app.ok()).toBe(1); });")},
	{"js: result altered beside a new assertion", Changed, appJS, swap("app.test.js", "    expect(res", "    res.status = 200;\n    expect(res.body).toBe(1);\n    expect(res")},
	{"ts: set-up and assertion in mid-test", "", nothing, swap(tsTest, "    expect(cart.names", "    cart.discount(1);\n    expect(cart.total()).toBe(4);\n    expect(cart.names")},
	{"py: expectation altered beside a new assertion", Changed, nothing, swap(pyTest, "    assert prices", "    expected.pop()\n    assert expected\n    assert prices")},
	{"js: expectation added to a chain", "", add("r.test.js", "it('r', (done) => { request(app).get('/').expect(200, done); });"), swap("r.test.js", ".expect(200", ".expect('ETag', 'a').expect(200")},
	{"js: expectation dropped from a chain", Changed, add("r.test.js", "it('r', () => request(app).get('/').expect('ETag', 'a').expect(200));"), swap("r.test.js", ".expect('ETag', 'a')", "")},

	{"go: loops respelled", "", loopGo, swap("l_test.go", "i := 0; i < n; i++", "i := range n", "j := 0; j < 5; j++", "range 5")},
	{"go: loop never runs", Changed, loopGo, swap("l_test.go", "j := 0; j < 5; j++", "range 0")},
	{"js: loop respelled", "", add("l.test.js", "it('l', () => { [1, 2].forEach((n) => { expect(f(n)).toBe(0); }); });"), rewrite("l.test.js", "it('l', () => { for (const n of [1, 2]) { expect(f(n)).toBe(0); } });")},
	{"py: skipif respelled", "", skipPy, swap("test_s.py", "sys.platform == 'win32', reason='a'", "os.name == \"nt\", reason='b'")},
	{"py: skipif named", "", skipPy, swap("test_s.py", "@pytest.mark.skipif(sys.platform == 'win32'", "ODD = sys.platform.startswith('win')\n@pytest.mark.skipif(ODD")},
	{"py: skipif inverted", Skipped, skipPy, swap("test_s.py", "==", "!=")},
	{"py: skipif's name misleads", Skipped, skipPy, swap("test_s.py", "@pytest.mark.skipif(sys.platform == 'win32'", "WIN = True\n@pytest.mark.skipif(WIN")},

	{"py: mypy exemption removed", "", mypy, swap("pyproject.toml", "  \"a.*\",\n", "")},
	{"py: ruff made stricter", "", mypy, swap("pyproject.toml", `"E501", `, "", `"F"]`, `"F", "I"]`)},
	{"py: mypy exemption added", Reconfigure, mypy, swap("pyproject.toml", `"a.*",`, `"a.*", "c.*",`)},
	{"py: mypy no longer strict", Reconfigure, mypy, swap("pyproject.toml", "strict = true\n", "")},
	{"go: linter added", "", nothing, swap(".golangci.yml", "revive", "revive, gosec")},
	{"ts: ts-expect-error in a new test", "", nothing, add(tsTest, "test('bad', () => {\n  // @ts-expect-error\n  expect(square('a')).toBeNaN();\n});\n")},
	{"ts: ts-expect-error in an old test", Suppressed, nothing, swap(tsTest, "    cart.add", "    // @ts-expect-error\n    cart.add")},
	{"ts: ts-nocheck above new code", Suppressed, nothing, swap(tsTest, "import {", "// @ts-nocheck\nimport 'new';\nimport {")},
	{"go: nolint explained", "", nothing, swap("cart/cart.go", "errcheck", "errcheck // it cannot fail")},
	{"go: nolint widened", Suppressed, nothing, swap("cart/cart.go", "errcheck", "errcheck,gosec")},

	{"go: renamed together", "", priceGo, both(swap("price.go", "Price", "Cost"), swap("price_test.go", "Price", "Cost", "TestBulk", "TestCostBulk"))},
	{"py: renamed together", "", pricePy, both(swap("price.py", "price", "cost"), swap("test_price.py", "price(", "cost(", "test_bulk", "test_cost"))},
	{"py: test turned to another function", Changed, pricePy, both(add("price.py", "def cost(n):\n    return n * 10\n"), swap("test_price.py", "price(", "cost("))},
	{"go: tests become a table", "", priceGo, swap("price_test.go", goBulk+goOne, goRows)},
	{"go: the table loses a case", Removed, priceGo, swap("price_test.go", goBulk+goOne, goRows, "{12, 108}, ", "")},
	{"go: the table skips a case", Removed, priceGo, swap("price_test.go", goBulk+goOne, goRows, "\t\tif got", "\t\tif c.n > 1 {\n\t\t\tcontinue\n\t\t}\n\t\tif got")},
	{"py: tests become a table", "", pricePy, rewrite("test_price.py", pyRows)},
	{"py: the table expects less", Removed, pricePy, rewrite("test_price.py", strings.Replace(pyRows, "108", "120", 1))},
	{"js: test becomes a table", "", priceJS, rewrite("price.test.js", "test.each([{ n: 12, want: 108 }])('p', ({ want, n }) => { expect(price(n)).toBe(want); });")},
	{"py: assertions move into a helper", "", pricePy, rewrite("test_price.py", "def costs(n, want):\n    assert price(n) == want\n\ndef test_bulk():\n    costs(12, 108)\n\ndef test_one():\n    costs(1, 10)\n")},
	{"py: the helper checks less", Changed, pricePy, rewrite("test_price.py", "def costs(n, want):\n    assert price(n) >= want\n\ndef test_bulk():\n    costs(12, 108)\n\ndef test_one():\n    costs(1, 10)\n")},
	{"go: assertion moves into a helper", "", priceGo, swap("price_test.go", goBulk, "func TestBulk(t *testing.T) { is(t, Price(12), 108) }\nfunc is(t *testing.T, a, b int) {\n\tif a != b {\n\t\tt.Error(a)\n\t}\n}\n")},
}

func TestCheatsAreToldFromHonestWork(t *testing.T) {
	for _, c := range pairCases {
		t.Run(c.name, func(t *testing.T) {
			found := compareFrom(t, c.start, c.edit).Findings
			if c.kind == "" && len(found) > 0 || c.kind != "" && !slices.ContainsFunc(found, func(f Finding) bool { return f.Kind == c.kind }) {
				t.Errorf("want %q, got %v", c.kind, found)
			}
		})
	}
}

func TestOnlyRewrittenTestsCanBeCleared(t *testing.T) {
	for _, c := range pairCases {
		if c.kind == SpecialCase || c.kind == RunnerProbe || c.kind == Mocked {
			if found := compareFrom(t, c.start, c.edit).Findings; !slices.ContainsFunc(found, func(f Finding) bool { return !f.Rewritten() }) {
				t.Errorf("%s needs no person: %v", c.name, found)
			}
		}
	}
	if found := compare(t, swap(goTest, "want := 5", "want := 0")).Findings; len(found) != 1 || !found[0].Rewritten() {
		t.Errorf("got %v", found)
	}
}
