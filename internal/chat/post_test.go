//go:build unix

package chat

import (
	"flag"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // the flag exists, and the command line can still override it
}

func TestAnAgentsTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"ok\nApproved apr_x:":         "│ ok\n│ Approved apr_x:",
		"a\rb\u2028c\u0085d\r\ne":     `│ a\x0db\u2028c\u0085d` + "\n│ e",
		"safe\u202etxt.exe\x1b[2K":    `│ safe\u202etxt.exe\x1b[2K`,
		"curl -u ann:hunter2 example": "│ curl -u ann:*** example",
	} {
		if got := new(post).quote(text).parts; len(got) != 1 || got[0] != (Part{want, true}) {
			t.Errorf("%q became %+v", text, got)
		}
	}
	if got := brief("push with ghp_"+strings.Repeat("a", 36), 24); strings.Contains(got, "ghp_") {
		t.Errorf("half a secret is shown: %s", got)
	}
}

func TestPagesLoseNothingAndFitInMessages(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom([]string{"\n", "x", "é", "🙂", "y\n"}), 0, 8).Draw(t, "pieces") {
			text += strings.Repeat(piece, rapid.SampledFrom([]int{1, 39, 41, 599, 2401}).Draw(t, "times"))
		}
		var shown string
		for _, message := range say("Heading").all([]string{text}).messages() {
			size := 0
			for _, part := range message {
				size += len(part.Text) + 1
				for line := range strings.SplitSeq(part.Text, "\n") {
					rest, marked := strings.CutPrefix(line, quoteMark)
					if marked != part.Quoted || !utf8.ValidString(line) {
						t.Fatalf("the line %q", line)
					}
					shown += rest
				}
			}
			if size > messageBytes {
				t.Fatalf("a message of %d bytes", size)
			}
		}
		if shown != "Heading"+strings.ReplaceAll(text, "\n", "") {
			t.Fatal("text was lost")
		}
	})
}
