package sandbox

import "io"

// plainText passes a stream on without its terminal escape sequences, such as colours and links, which mean nothing to
// a model and take most of the room. A sequence may be split between two writes.
type plainText struct {
	to    io.Writer
	state escapeState
}

type escapeState int

const (
	inText       escapeState = iota
	afterEscape              // ends with one final character
	inControl                // ESC [, which ends with a letter or another final character
	inEscapeText             // ESC ] and its like, which end with BEL or ESC \
)

func (t *plainText) Write(p []byte) (int, error) {
	const escape, bell = 0x1b, 0x07
	kept := make([]byte, 0, len(p))
	for _, c := range p {
		switch {
		case c == escape:
			t.state = afterEscape
		case t.state == inText || c == '\n': // a sequence that never ends costs one line at most
			t.state = inText
			kept = append(kept, c)
		case t.state == afterEscape && c == '[':
			t.state = inControl
		case t.state == afterEscape && (c == ']' || c == 'P' || c == '_'):
			t.state = inEscapeText
		case t.state == afterEscape && c >= '0', t.state == inControl && c >= '@', t.state == inEscapeText && c == bell:
			t.state = inText
		}
	}
	_, err := t.to.Write(kept)
	return len(p), err
}
