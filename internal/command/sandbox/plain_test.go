package sandbox

import (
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
