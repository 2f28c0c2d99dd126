package fingerprint

import (
	"slices"
	"strings"
	"testing"

	"remit/internal/text/textdiff"
)

func TestAFingerprintIgnoresFormatting(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"\tx := f(a,b)\r\n", "x:=f( a, b )", true},
		{"say('hi');", `say("hi")`, true},
		{"\uFEFFfirst", "first", true},
		{"x := f(a, b)", "x := f(b, a)", false},
		{"caf\xe9", "caf\xe8", false},
		{"", "\x00", false},
	} {
		if same := Of(c.a) == Of(c.b); same != c.same {
			t.Errorf("%q and %q have the same print: %v", c.a, c.b, same)
		}
	}
	if p := Of("  })"); p.HasWord() || p.Depth() != -2 || p.Len() != 2 {
		t.Errorf("}) has a word: %v, of depth %d and length %d", p.HasWord(), p.Depth(), p.Len())
	}
}

// Records are kept for ever, so the stored form may never change.
func TestTheStoredForm(t *testing.T) {
	before, after := textdiff.Lines([]byte("if a {\nb()\n\nc()\n}\n")), textdiff.Lines([]byte("if a {\n\tb()\n\nd()\n}\n"))
	patches := Patches(before, after, textdiff.Compare(before, after))
	const want = "1 =uhI4KABJ ~33ZAEgA4 = -2-omWQA4 +2F4MoAA4 =303mnwAX"
	if len(patches) != 1 || patches[0].String() != want {
		t.Errorf("got %q, want %q", patches, want)
	}
}

func FuzzSameText(f *testing.F) {
	f.Add("call(first, second)", uint(5))
	f.Add("naïve = 'é'", uint(3))
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		runes := []rune(text)
		if len(runes) >= maxLength {
			t.Skip("too long to be wrapped")
		}
		at := int(cut % uint(len(runes)+1))
		whole, halves := []Print{Of(string(runes))}, []Print{Of(string(runes[:at])), Of(string(runes[at:]))}
		if !SameText(whole, halves) || SameText(whole, append(halves, Of("x"))) {
			t.Errorf("%q, cut at %d, is not recognised", text, at)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"1 +AAAAAAAB = -AAAAAAAC ~", "", "0", "3 ?AAAAAAAB", "3 +AAA", "3  +", "3 +" + strings.Repeat("\n", 8)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var patch, again Patch
		if patch.Parse([]byte(text)) && (!again.Parse([]byte(patch.String())) || again.Start != patch.Start || !slices.Equal(again.Lines, patch.Lines)) {
			t.Errorf("%q was read as %v, and then as %v", text, patch, again)
		}
	})
}
