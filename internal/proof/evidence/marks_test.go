package evidence

import (
	"reflect"
	"testing"
)

func TestALineIsMarkedAsTestedOnlyIfThatWasMeasured(t *testing.T) {
	e := Evidence{
		ChangedLines: 12, LinesRun: 5, LinesNotRun: 4,
		Files: []File{
			{Path: "a.go", Changed: "3-5, 9", NotRun: "4"},
			{Path: "cut.go", Changed: "1-5", NotRun: "2, 3…"},
			{Path: "bare.ts", Changed: "1-3"},
		},
		Unmeasured: []Unmeasured{{What: "lines", Files: []string{"bare.ts"}}},
		Mutants: []Mutant{
			{File: "a.go", Line: 5, Change: "x", Outcome: Survived}, {File: "a.go", Line: 5, Change: "y", Outcome: Killed},
			{File: "bare.ts", Line: 2, Outcome: Killed}, {File: "bare.ts", Line: 3, Outcome: Invalid},
		},
	}
	tested, missed := Mark{Kind: "tested"}, Mark{Kind: "not-run"}
	want := map[string]map[int]Mark{
		"a.go":    {3: tested, 4: missed, 5: {"survived", []string{"x"}}, 9: tested},
		"cut.go":  {1: tested, 2: missed},
		"bare.ts": {2: tested},
	}
	if got, whole := e.Marks(); whole || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v (whole: %v), want %v", got, whole, want)
	}
}
