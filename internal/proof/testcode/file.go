// Package testcode extracts the claims of test files: each assertion, with the values that it depends on and the
// conditions under which it runs. A claim stays the same when its test is moved or reformatted or its local variables
// are renamed, so two versions of a suite can be compared.
//
// Go, JavaScript, TypeScript, Python, C#, Rust and Java are parsed. Other
// languages are read line by line.
package testcode

import (
	"context"
	"path"
	"slices"
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// File is what one source file holds.
type File struct {
	Tests     []Test
	Helpers   []Test   // the named functions that are not tests, and the assertions outside any function
	Data      []Claim  // values declared outside any function
	DataKeys  []string // every key that those values can have, whichever way the tests use them
	Declared  []Declaration
	Shortcuts []Shortcut // only from [ReadCode]
	Focused   []Text     // marks such as .only, which turn the other tests off
	Comments  []Text     // every line, if the language is not parsed
}

// Test is a function and its claims.
type Test struct {
	Name     string
	Line     int
	EndLine  int
	Claims   []Claim
	Uses     []Claim // the functions that it calls
	Mocks    []Mock  // what is replaced while it runs
	Constant bool    // it is a helper that returns the same value whatever it is given
}

// Claim is an assertion, or a row of a table that feeds one.
type Claim struct {
	Text
	Key    string // equal for claims that say the same
	Guards []Guard
	Given  []string // the values of its variables, for a person to read
	Steps  []Step   // the set-up of the objects that it uses, in order; no part of the key
	expand func() []Expansion
}

// Step is a statement that prepares an object, such as adding a route to an app.
type Step struct {
	Key    string
	Shared bool // it is outside the claim's test
}

// Guard is something that can keep a claim from being checked.
type Guard struct {
	Text
	Key  string
	Skip bool // it skips the test, as opposed to branching within it
}

// Text is a piece of source.
type Text struct {
	Line   int
	Source string
}

var (
	testName = lazy.Regexp(`_(test|spec)\.\w+$|[.-](test|spec|cy)(-d)?\.[cm]?[jt]sx?$|^test(-.*)?\.[cm]?[jt]s$|^(test_.*|tests?|conftest)\.py$|(^|_)tests\.rs$|` +
		`[a-z0-9](Tests?|IT)\.(cs|fs|vb|java|kt|scala|php|swift)$|\.(bats|snap|golden|feature)$`)
	testFolder = lazy.Regexp(`(^|/)(tests?|spec|e2e|__tests__|__snapshots__|__mocks__|testdata|[^/]+\.\w*Tests?|Tests?)/`)
)

// IsTest reports whether a path holds tests, or what only tests use.
func IsTest(file string) bool {
	if path.Ext(file) == ".go" && !slices.Contains(strings.Split(file, "/"), "testdata") && !strings.HasSuffix(file, "_test.go") {
		return strings.HasPrefix(file, "test/") || strings.HasPrefix(file, "tests/")
	}
	return testName().MatchString(path.Base(file)) || testFolder().MatchString(file)
}

// Read returns what a file holds.
func Read(ctx context.Context, file string, src []byte) (*File, error) {
	if HasInlineTests(file) {
		return readInline(ctx, file, src)
	}
	o, err := outlineOf(ctx, file, src)
	if err != nil {
		return nil, err
	}
	if o == nil {
		return readLines(string(src)), nil
	}
	return o.file(), nil
}

// ReadCode returns the comments, declarations and shortcuts of a file that holds no tests.
func ReadCode(ctx context.Context, file string, src []byte) (*File, error) {
	o, err := outlineOf(ctx, file, src)
	if err != nil {
		return nil, err
	}
	if o == nil {
		return &File{Comments: readLines(string(src)).Comments}, nil
	}
	o.index()
	return &File{Comments: o.texts(o.comments), Declared: o.declarations(), Shortcuts: o.shortcuts()}, nil
}

// outlineOf returns nil for a language that is not parsed.
func outlineOf(ctx context.Context, file string, src []byte) (*outline, error) {
	switch grammar := syntax.For(file); grammar {
	case "":
		return nil, nil
	case syntax.Go:
		return outlineGo(file, src), nil
	default:
		return outlineTree(ctx, grammar, src)
	}
}

var (
	lineClaim = lazy.Regexp(`(?i)\b(assert|expect|verify|should|require_)|@(\w*Test|test)\b|#\[(\w+::)?test\b|^\s*(it|test) ['"]|\bEXPECT_|^\s*\[\[? `)
	lineSkip  = lazy.Regexp(`@(Disabled|Ignore)\w*|#\[ignore|\bassume(True|False|That)\b|^\s*(x(it|describe)|skip|pending)\b|markTestSkipped|GTEST_SKIP|\bDISABLED_`)
	lineNote  = lazy.Regexp(`^\s*(//|/\*|\*|#[^\[]|--)`)
)

// readLines treats the lines that look like assertions as the claims of a single test.
func readLines(src string) *File {
	var f File
	var all Test
	var skips []Guard
	for i, line := range strings.Split(src, "\n") {
		text, key := Text{i + 1, strings.TrimSpace(line)}, strings.Join(strings.Fields(line), "")
		f.Comments = append(f.Comments, text)
		switch {
		case lineNote().MatchString(line) || strings.HasPrefix(text.Source, "import "):
		case lineSkip().MatchString(line):
			skips = append(skips, Guard{text, key, true})
		case lineClaim().MatchString(line):
			all.Claims = append(all.Claims, Claim{Text: text, Key: key})
		}
	}
	for i := range all.Claims {
		all.Claims[i].Guards = skips
	}
	f.Tests = []Test{all}
	return &f
}
