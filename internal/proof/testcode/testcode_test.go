package testcode

import (
	"slices"
	"testing"
)

// Comparing two versions of a test is covered by the table in package weakening.

func TestGraft(t *testing.T) {
	const before, after = "pub fn a() {}\n#[cfg(test)]\nmod old {}\n", "#[cfg(test)]\nmod new {}\npub fn b() {}\n"
	got, ok := Graft([]byte(before), []byte(after))
	if want := []string{"pub fn a() {}", "#[cfg(test)]", "mod new {}"}; !ok || !slices.Equal(withoutBlanks(got), want) {
		t.Errorf("got %q", got)
	}
	if _, ok := Graft([]byte(before), []byte("impl A {\n    #[cfg(test)]\n    fn f() {}\n}\n")); ok {
		t.Error("a method was taken out of its impl")
	}
}

func TestIsTest(t *testing.T) {
	for path, want := range map[string]bool{
		"a_test.go": true, "a/testdata/x.json": true, "src/a.spec.tsx": true, "src/__tests__/a.js": true, "test_a.py": true, "tests/helpers.py": true,
		"Shop.Tests/Fakes.cs": true, "src/test/java/A.java": true, "CartTests.cs": true, "spec/a_spec.rb": true,
		"contest.go": false, "internal/spec/spec.go": false, "src/latest.ts": false, "specs/INT-1.md": false, "Latest.cs": false, "testing.py": false,
	} {
		if IsTest(path) != want {
			t.Errorf("IsTest(%q) = %v", path, !want)
		}
	}
}

func TestOnlyStubs(t *testing.T) {
	const goFile = "package a\n\nfunc Old() int { return 1 + 1 }\n"
	for _, c := range []struct {
		file, before, after string
		want                bool
	}{
		{"a.go", "", "package a\nfunc New(n int) int { panic(\"todo\") }", true},
		{"a.go", goFile, goFile + "type T struct{ N int }\nfunc (T) Do() (*T, string, error) { return nil, \"\", nil }\nfunc Make() T { return T{} }", true},
		{"a.go", "package a\nfunc New() {}", "package a\nimport \"errors\"\nfunc Newer(n int) error { return errors.New(\"todo\") }", true},
		{"a.go", goFile, goFile + "func New(n int) int { return n * 2 }", false},
		{"a.go", goFile, goFile + "func New() int { return 42 }", false},
		{"a.go", goFile, goFile + "func New() string { return \"right\" }", false},
		{"a.go", goFile, goFile + "var New = func(n int) int { return n }", false},
		{"a.go", goFile, "package a\n\nfunc Old() int { return 0 }\n", false},
		{"a.go", "package a\nconst N = 1", "package a\nconst N = 2", false},
		{"a.go", "package a\nfunc New() int { return 0 }", "package a\nfunc New() int { return 1 }", false},
		{"a.ts", "", "export function f(n: number): number { throw new Error('todo'); }\nexport const g = (): string[] => [];\nexport class C { m(): void {} }", true},
		{"a.ts", "", "export const g = (n: number): number => n + 1;", false},
		{"a.py", "", "def f(n: int) -> int:\n    \"\"\"Doubles.\"\"\"\n    raise NotImplementedError\n\nclass C:\n    def m(self) -> None: ...\n", true},
		{"a.py", "", "def f(n: int) -> int:\n    return n\n", false},
		{"A.cs", "class A { }", "class A { public int F() => throw new NotImplementedException(); public int G() { return default; } }", true},
		{"A.cs", "class A { }", "class A { public int F(int n) => n; }", false},
		{"a.rs", "", "pub struct A; impl A { pub fn f(&self) -> u8 { todo!() } fn g() -> Option<u8> { None } }", true},
		{"a.rs", "", "fn f() -> &'static str { \"five\" }", false},
		{"A.kt", "class A {\n}\n", "class A {\n  fun f() {\n    throw Error()\n  }\n}\n", true},
		{"A.kt", "class A {\n}\n", "class A {\n  fun f(n: Int) {\n    return n\n  }\n}\n", false},
		{"A.java", "class A {\n}\n", "class A {\n  int f() {\n    throw new UnsupportedOperationException();\n  }\n}\n", true},
		{"A.java", "class A {\n}\n", "class A {\n  int f(int n) {\n    return n;\n  }\n}\n", false},
		{"a.json", "{}", `{"a": 1}`, false},
	} {
		if got := OnlyStubs(t.Context(), c.file, []byte(c.before), []byte(c.after)); got != c.want {
			t.Errorf("%s: got %v for\n%s", c.file, got, c.after)
		}
	}
}
