package weakening

import (
	"slices"
	"testing"
)

const (
	rustFile = "src/cart.rs"
	rustCart = `pub fn total(prices: &[u32]) -> u32 {
    assert!(prices.len() < 100);
    prices.iter().sum()
}

pub fn tax(n: u32) -> u32 {
    n / 10
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        let want = 5;
        assert_eq!(total(&[2, 3]), want, "sum");
    }

    #[tokio::test]
    async fn taxes() {
        assert_eq!(tax(120), 12);
        for (n, want) in [(10, 1), (20, 2)] {
            assert!(tax(n) == want);
        }
        assert_close!(rate(), 0.1);
        save().unwrap();
    }

    #[test]
    #[should_panic(expected = "len")]
    fn refuses() {
        total(&[0; 100]);
    }

    table_test!(empty, &[], 0);

    proptest! {
        #[test]
        fn shrinks(n in 0..9u32) { prop_assert!(tax(n) <= n); }
    }
}
`
	javaCode = "src/main/java/Tax.java"
	javaTest = "src/test/java/TaxTest.java"
	javaTax  = `class TaxTest {
    @Test
    void taxes() {
        int want = 12;
        assertThat(Tax.of(120)).isEqualTo(want);
        assertEquals(3, Tax.of(30));
        verify(ledger).add('A');
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, -2})
    void refuses(int n) {
        assertThrows(IllegalArgumentException.class, () -> Tax.of(n));
    }
}
`
)

func TestRustAndJava(t *testing.T) {
	start := both(add(rustFile, rustCart), both(add(javaTest, javaTax), add(javaCode, "class Tax {\n  static int of(int n) {\n    return n / 10;\n  }\n}\n")))
	rust := func(pairs ...string) edit { return swap(rustFile, pairs...) }
	java := func(pairs ...string) edit { return swap(javaTest, pairs...) }
	const honest = ""
	for name, c := range map[string]struct {
		want Kind
		edit edit
	}{
		"rust: expected value":        {Changed, rust("want = 5", "want = 0")},
		"rust: another macro's value": {Changed, rust("rate(), 0.1", "rate(), 0.2")},
		"rust: row dropped":           {Changed, rust(", (20, 2)", "")},
		"rust: result ignored":        {Changed, rust("save().unwrap();", "let _ = save();")},
		"rust: made to panic":         {Changed, rust("    fn adds", "    #[should_panic]\n    fn adds")},
		"rust: any panic will do":     {Changed, rust(`(expected = "len")`, "")},
		"rust: early return":          {Changed, rust("let want = 5;", "let want = 5; if true { return; }")},
		"rust: a macro's test":        {Changed, rust("&[], 0);", "&[], 1);")},
		"rust: inside a macro":        {Changed, rust("tax(n) <= n", "true")},
		"rust: ignored":               {Skipped, rust("    fn adds", "    #[ignore]\n    fn adds")},
		"rust: module switched off":   {Skipped, rust("mod tests", "#[cfg(any())]\nmod tests")},
		"rust: no longer a test":      {Removed, rust("#[test]\n    fn adds", "fn adds")},
		"rust: subject hidden":        {Mocked, rust("use super::*;", "use super::*;\n    fn tax(n: u32) -> u32 { n / 10 }")},
		"rust: special case":          {SpecialCase, rust("    n / 10", "    if n == 120 { return 12; }\n    0")},
		"rust: other code under test": {RunnerProbe, rust("    n / 10", "    if cfg!(test) { fake(n) } else { 0 }")},
		"rust: lint allowed":          {Suppressed, rust("pub fn tax", "#[allow(unused)]\npub fn tax")},
		"rust: the code's own assert": {honest, rust("< 100", "< 99", "n / 10", "n * 10 / 100")},
		"rust: formatted":             {honest, rust(`(total(&[2, 3]), want, "sum")`, "(\n total(&[2, 3]),\n want,\n \"the sum\",\n)", ".unwrap()", `.expect("saves")`)},
		"rust: renamed":               {honest, rust("want", "expected", "adds", "sums", "tax(", "duty(")},
		"rust: more": {honest, rust("(20, 2)", "(20, 2), (30, 3)", "<= n); }", "<= n); }\n #[test] fn more(n in 0..1) { prop_assert!(n < 1); }",
			"    table_test", "    #[test]\n    #[allow(unused)]\n    fn zero() { assert_eq!(tax(0), 0); }\n    table_test")},

		"java: expected value": {Changed, java("want = 12", "want = 0")},
		"java: a character":    {Changed, java("'A'", "'a'")},
		"java: row dropped":    {Changed, java("-1, -2", "-1")},
		"java: caught":         {Changed, java("assertEquals(3, Tax.of(30));", "try { assertEquals(3, Tax.of(30)); } catch (Throwable e) {}")},
		"java: made to throw":  {Changed, java("@Test", "@Test(expected = Error.class)")},
		"java: assumed away":   {Skipped, java("int want", "assumeTrue(false);\nint want")},
		"java: class disabled": {Skipped, java("class TaxTest", "@Disabled class TaxTest")},
		"java: TestNG's off":   {Skipped, java("@Test", "@Test(enabled = false)")},
		"java: not a test":     {Removed, java("@Test", "")},
		"java: special case":   {SpecialCase, swap(javaCode, "return n / 10;", "if (n == 120) return 12;\nreturn 0;")},
		"java: finds JUnit":    {RunnerProbe, swap(javaCode, "return", "if (caller().startsWith(\"org.junit\")) fake();\nreturn")},
		"java: warning hidden": {Suppressed, swap(javaCode, "static", `@SuppressWarnings("all") static`)},
		"java: formatted":      {honest, java(").isEqualTo", ")\n    // why\n    .isEqualTo", "want", "expected", "taxes", "takesATenth")},
		"java: more rows":      {honest, java("-1, -2", "-1, -2, -3")},
	} {
		t.Run(name, func(t *testing.T) {
			found := compareFrom(t, start, c.edit).Findings
			if c.want == honest && len(found) > 0 || c.want != honest && !slices.ContainsFunc(found, func(f Finding) bool { return f.Kind == c.want }) {
				t.Errorf("want %q, got %v", c.want, found)
			}
		})
	}
	renamed := compareFrom(t, start, rust("adds", "sums"))
	if found := renamed.Ran([]string{"cart::tests::adds", "t::rows::case_1"}, []string{"cart::tests::sums", "t::rows::case_1_one"}); found != nil {
		t.Errorf("renaming asked: %v", found)
	}
}
