package sandbox

import (
	"bytes"
	"strings"
	"testing"
)

func TestPlainTextDropsEscapesHoweverTheyAreSplit(t *testing.T) {
	const coloured = "\x1b[1;38;5;196mFAIL\x1b[0m é\x1b(B \x1b]8;;file:///a\x1b\\link\x1b]8;;\a\x1b[?25l\n\x1b]0;never ends\nnext\n"
	for split := range len(coloured) {
		var got strings.Builder
		w := &plainText{to: &got}
		_, _ = w.Write([]byte(coloured[:split]))
		_, _ = w.Write([]byte(coloured[split:]))
		if got.String() != "FAIL é link\n\nnext\n" {
			t.Fatalf("split at %d: got %q", split, got.String())
		}
	}
}

func TestNewestOutputIsTheLastWholeLines(t *testing.T) {
	output := newHeadTail(outputLimit)
	_, _ = output.Write([]byte("first\n" + strings.Repeat("a line\n", outputLimit) + "last"))
	if got := output.newest(); !strings.HasPrefix(got, "a line\n") || !strings.HasSuffix(got, "last") || len(got) > outputLimit/2 {
		t.Errorf("got %d bytes: %.20q", len(got), got)
	}
}

func FuzzPlainText(f *testing.F) {
	f.Add([]byte("\x1b[31mred\x1b[0m \x1b]8;;link\x07text\n"), uint(3))
	f.Fuzz(func(t *testing.T, text []byte, cut uint) {
		var whole, split bytes.Buffer
		_, _ = (&plainText{to: &whole}).Write(text) // a buffer takes every write
		inTwo, at := &plainText{to: &split}, cut%uint(len(text)+1)
		_, _ = inTwo.Write(text[:at])
		_, _ = inTwo.Write(text[at:])
		if whole.String() != split.String() || bytes.Contains(whole.Bytes(), []byte{0x1b}) {
			t.Errorf("got %q whole, and %q in two writes", &whole, &split)
		}
	})
}
