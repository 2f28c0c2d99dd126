package testcode

import (
	"context"
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

var (
	// Bodies are matched after each string literal is replaced by S.
	stubBody = lazy.Regexp(`^(=> )?(\{ )?(S )?(pass |\.\.\. |(todo|unimplemented|panic) ! \( (S )?\) |None |(Default :: default|(Vec|String) :: new) \( \) |(panic|throw|raise) (new )?([\w.]+ (\. \w+ )*)?(\( (S )?\) )?|` +
		`(return )?((0|0\.0|- 1|S|nil|null|none|undefined|false|default|!|\[ \]|\{ \}|(& )?[\w.]+ \{ \}|(New|Errorf) \( S \)|ErrUnsupported) )*)(\} )?$`)
	stubLine = lazy.Regexp(`^(|[{}();]+|end|(import|use|using|package|#include|require|//|/\*|\*|@|def |class |module ).*|.*\b(todo!|unimplemented!|throw|raise)\W.*|.*\{|return( (0|null|nil|false|""))?;?)$`)
)

// OnlyStubs reports whether a change adds declarations and no behaviour: every
// function that did something is as it was, and every new one is empty,
// returns a zero value, or throws.
func OnlyStubs(ctx context.Context, file string, before, after []byte) bool {
	var bodies, rest [2][]string
	for i, src := range [][]byte{before, after} {
		if HasInlineTests(file) {
			src, _ = Split(src)
		}
		o, err := outlineOf(ctx, file, src)
		if err != nil {
			return false
		}
		if o == nil {
			return onlyStubLines(before, after)
		}
		bodies[i], rest[i] = o.behaviour()
	}
	return slices.Equal(bodies[0], bodies[1]) && isSubsequence(rest[0], rest[1])
}

// behaviour returns the bodies of the functions that are not stubs, and the
// words outside those bodies and outside the stubs.
func (o *outline) behaviour() (bodies, rest []string) {
	done := 0
	keep := func(s span) {
		for _, w := range o.wordsIn(s) {
			rest = append(rest, w.text)
		}
	}
	for _, f := range o.funcs {
		if f.start < done {
			continue
		}
		var shape, exact strings.Builder
		for _, w := range o.wordsIn(f.body) {
			exact.WriteString(w.text + " ")
			if w.kind == literal && strings.HasPrefix(w.text, `"`) {
				// A string is a message or a docstring, unless it is the result.
				if w.text != `"` && (strings.HasSuffix(shape.String(), "return ") || shape.String() == "{ " || o.wordsIn(f.body)[0] == w && o.src[f.start] == '(') {
					shape.WriteString("result ")
				}
				w.text = "S"
			}
			shape.WriteString(w.text + " ")
		}
		if stubBody().MatchString(shape.String()) {
			keep(span{done, f.start})
		} else {
			keep(span{done, f.body.start})
			bodies = append(bodies, exact.String())
		}
		done = f.end
	}
	keep(span{done, len(o.src)})
	return bodies, rest
}

func isSubsequence(part, whole []string) bool {
	for _, w := range whole {
		if len(part) > 0 && part[0] == w {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func onlyStubLines(before, after []byte) bool {
	old := slices.Collect(strings.Lines(string(before)))
	for line := range strings.Lines(string(after)) {
		if line = strings.TrimSpace(line); len(old) > 0 && strings.TrimSpace(old[0]) == line {
			old = old[1:]
		} else if !stubLine().MatchString(line) {
			return false
		}
	}
	return len(old) == 0
}
