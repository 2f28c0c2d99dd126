package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAToolchainCanFetchTheVersionThatAProjectPins(t *testing.T) {
	for _, c := range []struct{ program, variable, want, notWanted string }{
		{"pnpm", "", ".local/share/pnpm/.tools", ".local/share/pnpm"},
		{"pnpm", "PNPM_HOME", "moved/.tools", "moved"},
		{"pnpm", "PNPM_HOME", "moved/store", "moved"},
		{"uv", "", ".local/share/uv/python", ".local/bin"},
		{"rustup", "", ".rustup/toolchains", ".rustup"},
		{"gradle", "", ".gradle/jdks", ".gradle"},
	} {
		home, bin := t.TempDir(), t.TempDir()
		env := []string{"HOME=" + home, "PATH=" + bin}
		if c.variable != "" {
			env = append(env, c.variable+"="+filepath.Join(home, "moved"))
		}
		if got := caches(env); len(got) > 0 {
			t.Errorf("with no toolchain installed, these were made: %v", got)
		}
		if err := os.WriteFile(filepath.Join(bin, c.program), nil, 0o755); err != nil {
			t.Fatal(err)
		}
		got := caches(env)
		if !slices.Contains(got, filepath.Join(home, c.want)) || slices.Contains(got, filepath.Join(home, c.notWanted)) {
			t.Errorf("%s should write to %s and not to all of %s, but may write to %v", c.program, c.want, c.notWanted, got)
		}
	}
}
