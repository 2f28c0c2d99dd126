package winpath

import (
	"runtime"
	"testing"
)

func TestSpellings(t *testing.T) {
	for path, want := range map[string]string{
		"/c/repo/a.go": "C:/repo/a.go", "/d": "D:/", "/c:/repo": "C:/repo", "/cygdrive/e/repo": "E:/repo", `c:\repo`: `C:\repo`,
		"/tmp": "T:/temp", "/tmp/x": "T:/temp/x",
		"": "", "/": "/", "c/repo": "c/repo", "/tmpfiles": "/tmpfiles", "/dev/null": "/dev/null", "//host/share": "//host/share", "/1/x": "/1/x",
	} {
		if got := native(path, "T:/temp"); got != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
	if got := Native("/c/repo"); (got != "/c/repo") != (runtime.GOOS == "windows") {
		t.Errorf("on %s, got %q", runtime.GOOS, got)
	}
}
