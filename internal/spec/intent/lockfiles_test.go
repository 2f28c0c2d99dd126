package intent

import (
	"strings"
	"testing"
)

func TestALockFileComesWithItsManifest(t *testing.T) {
	files := strings.Fields("package.json pnpm-lock.yaml packages/a/package.json packages/a/src/a.ts api/go.mod py/pyproject.toml")
	for scope, want := range map[string]string{
		"package.json":               "pnpm-lock.yaml",
		"packages/** package.json":   "pnpm-lock.yaml",
		"packages/a/src":             "",
		"packages/a !pnpm-lock.yaml": "",
		"api/go.mod py":              "api/go.sum",
		"**":                         "",
	} {
		if got := strings.Join(Scope(strings.Fields(scope)).MissingLockFiles(files), " "); got != want {
			t.Errorf("%s: %q", scope, got)
		}
	}
}
