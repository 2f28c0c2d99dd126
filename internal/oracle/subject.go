package oracle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/spec/contract"
)

// sniffSize is how far into a file a NUL marks it as binary, as in git.
const sniffSize = 8000

// subject is a file that rules are checking. It is read and parsed at most once, and only if a rule needs that. If
// that fails, the current check is reported as skipped on this file.
type subject struct {
	*source.File
	ctx   context.Context
	run   *run
	check *contract.Check
	found []finding

	isRead  bool
	data    []byte // UTF-8; nil if it is not text
	readErr error
	moved   bool // the content that was read may not match Version

	str, code string // data as a string with LF line ends; the same without comments and strings
	outline   []source.Declaration
	details   *source.Details
	parseErr  error
}

func (f *subject) add(found finding) {
	found.check, found.file = f.check, f.Path
	// Two references to the same thing on one line give one finding.
	if n := len(f.found); n == 0 || f.found[n-1].check != f.check || f.found[n-1].line != found.line || f.found[n-1].message != found.message {
		f.found = append(f.found, found)
	}
}

func (f *subject) report(line int, key, fix, format string, args ...any) {
	f.add(finding{line: line, key: key, fix: fix, message: fmt.Sprintf(format, args...)})
}

// fail reports that the check could not run on this file.
func (f *subject) fail(err error) {
	key := "unchecked"
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, contract.ErrPatternTooSlow) || f.ctx.Err() != nil {
		key = ""
	}
	f.add(finding{outcome: unchecked, key: key, message: strings.TrimPrefix(err.Error(), f.Path+": ")})
}

func (f *subject) failWith(p source.Problem) {
	cause := p.Message
	switch {
	case p.File != f.Path:
		cause = p.File + ": " + cause
	case p.Line > 0:
		cause = fmt.Sprintf("line %d: %s", p.Line, cause)
	}
	f.fail(errors.New(cause))
}

// reportProblems says so if the file's imports may be missing or wrong.
func (f *subject) reportProblems() {
	if i := slices.IndexFunc(f.Problems, func(p source.Problem) bool { return p.Incomplete }); i >= 0 {
		f.failWith(f.Problems[i])
	}
}

// text returns the content, and whether there is any to check. An image or a link has none, which is not an error.
func (f *subject) text() ([]byte, bool) {
	if !f.isRead {
		f.isRead = true
		f.data, f.readErr = f.load()
	}
	if f.readErr != nil {
		f.fail(f.readErr)
	}
	return f.data, f.data != nil
}

func (f *subject) load() ([]byte, error) {
	data, err := f.run.read(f.Path)
	// A source's Version is the hash of its content, so an edit that is undone brings it back.
	f.moved = f.Language != "" && (err != nil || xxhash.Sum64(data) != f.Version)
	if err != nil {
		if f.Language == "" && notText(f.run.ws.Path(f.Path)) {
			return nil, nil
		}
		return nil, err
	}
	if len(data) > 1 && data[0] >= 0xEF { // perhaps a byte order mark
		if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
			return nil, err
		}
	}
	switch {
	case data == nil:
		return []byte{}, nil
	case f.Language == "" && bytes.IndexByte(data[:min(len(data), sniffSize)], 0) >= 0:
		return nil, nil
	}
	return data, nil
}

func notText(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return err == nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, sniffSize)) // what cannot be read is not known to be binary
	return bytes.IndexByte(head, 0) >= 0
}

// declarations returns what the file declares outside functions, which is far
// cheaper than parsing it.
func (f *subject) declarations() []source.Declaration {
	if data, ok := f.text(); ok && f.outline == nil {
		f.outline, _ = source.Outline(f.Path, data)
	}
	f.malformed()
	return f.outline
}

// parsed returns the symbols and calls, or nil.
func (f *subject) parsed() *source.Details {
	data, ok := f.text()
	if !ok {
		return nil
	}
	if f.details == nil && f.parseErr == nil {
		f.details, f.parseErr = source.Parse(f.ctx, f.Path, data)
	}
	if f.parseErr != nil {
		f.fail(f.parseErr)
		return nil
	}
	if p := f.details.Problem; p != nil && p.Kind == lang.Unsupported {
		f.partlyRead(p.Line)
	} else if p != nil {
		f.failWith(*p)
	}
	return f.details
}

// partlyRead reports syntax that the grammar rejects. If the lexer found the
// file malformed too, it is broken; otherwise it may well be valid.
func (f *subject) partlyRead(line int) {
	if !f.malformed() {
		f.add(finding{outcome: partial, line: line, key: "partial"})
	}
}

// malformed reports, and returns, whether the lexer could not read the file.
func (f *subject) malformed() bool {
	i := slices.IndexFunc(f.Problems, func(p source.Problem) bool { return p.Kind == lang.Unparsable && p.File == f.Path })
	if i >= 0 {
		f.failWith(f.Problems[i])
	}
	return i >= 0
}

// matches tests a name. An empty pattern matches nothing.
func (f *subject) matches(p contract.Pattern, name string) bool {
	return len(f.search(p, name, 1)) > 0
}

// maxTimeouts is how many of a check's searches may time out before the check is abandoned for the whole run. This
// bounds the run's total time.
const maxTimeouts = 2

func (f *subject) search(p contract.Pattern, text string, n int) [][]int {
	timeouts := f.run.timeouts.Get(f.check, newCounter)
	if timeouts.Load() < maxTimeouts {
		found, err := p.Find(text, n)
		if err == nil {
			return found
		}
		if timeouts.Add(1) < maxTimeouts {
			f.fail(err)
			return nil
		}
	}
	if n := len(f.found); n == 0 || f.found[n-1].check != f.check || f.found[n-1].file != "" {
		f.found = append(f.found, cannotRun(f.check, "%v (%s:%d)", contract.ErrPatternTooSlow, f.check.File, f.check.Line))
	}
	return nil
}
