package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The first block appears twice, as it does when two programs contain it.
const profile = `mode: set
remit/trace/a.go:1.1,2.1 9 0
remit/trace/a.go:1.1,2.1 9 1
remit/trace/b.go:1.1,2.1 1 0
remit/server/a.go:1.1,2.1 10 0
remit/internal/testing/remittest/a.go:1.1,2.1 80 1
`

func writeProfile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "profile")
	if err := os.WriteFile(path, []byte(profile), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTableCountsOnlyProductCode(t *testing.T) {
	var out strings.Builder
	if err := run(&out, writeProfile(t), []string{"total=45", "trace=90"}); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	if want := "server 0.0% of 10 trace 90.0% of 10 total 45.0% of 20"; got != want {
		t.Errorf("the table is %q, want %q", got, want)
	}
}

func TestUnmetFloorFails(t *testing.T) {
	for floor, want := range map[string]string{
		"total=45.1": "total is at 45.00%",
		"trace=95":   "trace is at 90.00%",
		"missing=0":  "no statements",
		"trace":      "not NAME=PERCENT",
	} {
		err := run(io.Discard, writeProfile(t), []string{"server=0", floor})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", floor, err, want)
		}
	}
}
