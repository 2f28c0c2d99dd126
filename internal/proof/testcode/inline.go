package testcode

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"remit/internal/source/rust"
)

// HasInlineTests reports whether a file of shipped code may hold tests too, as Rust's do.
func HasInlineTests(file string) bool { return strings.HasSuffix(file, ".rs") && !IsTest(file) }

// Split returns the shipped code and the tests of a file that may hold both. Each is the whole text, with spaces in the
// place of the other.
func Split(src []byte) (code, tests []byte) {
	code, tests = slices.Clone(src), slices.Clone(src)
	blank := func(text []byte) {
		for i, c := range text {
			if c != '\n' {
				text[i] = ' '
			}
		}
	}
	done := 0
	for _, r := range rust.TestRanges(src) {
		blank(tests[done:r[0]])
		blank(code[r[0]:r[1]])
		done = r[1]
	}
	blank(tests[done:])
	return code, tests
}

// withoutBlanks returns the lines of a text that hold something, without the spaces around them.
func withoutBlanks(text []byte) (lines []string) {
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			lines = append(lines, string(line))
		}
	}
	return lines
}

// Changed reports whether a change to a file with inline tests touches its shipped code, and whether its tests.
func Changed(before, after []byte) (code, tests bool) {
	oldCode, oldTests := Split(before)
	newCode, newTests := Split(after)
	return !slices.Equal(withoutBlanks(oldCode), withoutBlanks(newCode)), !slices.Equal(withoutBlanks(oldTests), withoutBlanks(newTests))
}

// Graft returns the shipped code of one version of a file, followed by the tests of another. It is not ok if either is
// absent, or has test code nested in shipped code, where it must stay.
func Graft(codeFrom, testsFrom []byte) (grafted []byte, ok bool) {
	for _, src := range [][]byte{codeFrom, testsFrom} {
		if src == nil || slices.ContainsFunc(rust.TestRanges(src), func(r [2]int) bool { return r[0] > 0 && src[r[0]-1] != '\n' }) {
			return nil, false
		}
	}
	code, _ := Split(codeFrom)
	_, tests := Split(testsFrom)
	return slices.Concat(code, []byte("\n"), tests), true
}

// readInline returns the claims of a file's tests, with what [ReadCode] finds in the rest of it.
func readInline(ctx context.Context, file string, src []byte) (*File, error) {
	code, tests := Split(src)
	o, err := outlineOf(ctx, file, tests)
	if err != nil {
		return nil, err
	}
	shipped, err := ReadCode(ctx, file, code)
	if err != nil {
		return nil, err
	}
	f := o.file()
	for i := range f.Declared {
		f.Declared[i].Inline = true
	}
	f.Comments, f.Declared, f.Shortcuts = append(shipped.Comments, f.Comments...), append(shipped.Declared, f.Declared...), shipped.Shortcuts
	return f, nil
}
