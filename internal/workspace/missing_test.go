package workspace

import (
	"testing"

	"remit/internal/fault"
)

func TestMissingSuggestsAPathThatLooksTheSame(t *testing.T) {
	const shot, resume = "shots/at 9\u202fAM.png", "re\u0301sume\u0301/cv.md"
	w := open(t, tree(t, shot, resume))
	for path, want := range map[string]any{"shots/at 9 AM.png": shot, "r\u00e9sum\u00e9/cv.md": resume, "shots/at 8 AM.png": nil, shot + "/x": nil} {
		if _, exists := w.Kind(path); exists { // macOS takes either form of an accent
			continue
		}
		if got := fault.From(w.Missing(path)); got.Code != fault.NotFound || got.Details["did_you_mean"] != want {
			t.Errorf("%s: %v suggests %v", path, got, got.Details["did_you_mean"])
		}
	}
}
