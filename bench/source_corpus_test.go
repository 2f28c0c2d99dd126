//go:build bench

package bench

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/testing/thirdparty"
)

// sourceCopy copies the files of a tree that keep accepts, to root/under.
func sourceCopy(b *testing.B, from, root, under string, keep func(name string) bool) {
	b.Helper()
	err := fs.WalkDir(os.DirFS(from), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || !keep(name) {
			return err
		}
		data, err := os.ReadFile(filepath.Join(from, name))
		sourceWrite(b, root, path.Join(under, name), string(data))
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
}

func sourceWrite(b *testing.B, root, name, content string) {
	b.Helper()
	file := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		b.Fatal(err)
	}
}

// sourceRun runs a program and returns its output. Checkers exit 1 when they
// find something, so only a failure without output counts as an error.
func sourceRun(b *testing.B, dir string, env []string, argv ...string) []byte {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), argv[0], argv[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil && len(out) == 0 {
		b.Fatalf("%s: %v\n%s", argv[0], err, &stderr)
	}
	return out
}

// sourceNpm returns a folder in which name/ holds the sources of rxjs or effect.
func sourceNpm(b *testing.B, name string) string {
	root := b.TempDir()
	from := filepath.Join(thirdparty.Npm(b, "rxjs@7.8.2", "effect@4.2.1"), "node_modules", name, "src")
	sourceCopy(b, from, root, name, func(name string) bool { return strings.HasSuffix(name, ".ts") })
	return root
}

func sourceDepcruise(b *testing.B) string {
	return filepath.Join(thirdparty.Npm(b, "dependency-cruiser@17.4.3", "typescript@5.9.3"), "node_modules", ".bin", "depcruise")
}

// sourceDjango returns a folder that holds django/, and a Python that has grimp.
func sourceDjango(b *testing.B) (root, python string) {
	prefix := thirdparty.Conda(b, "django=6.0.3", "python=3.12")
	found, _ := filepath.Glob(filepath.Join(prefix, "lib", "python3.*", "site-packages", "django"))
	if len(found) == 0 {
		b.Fatal("Django is not in", prefix)
	}
	root = b.TempDir()
	sourceCopy(b, found[0], root, "django", func(name string) bool { return strings.HasSuffix(name, ".py") })
	return root, filepath.Join(thirdparty.Conda(b, "grimp=3.14"), "bin", "python")
}

func sourceGoroot(b *testing.B) string {
	return strings.TrimSpace(string(sourceRun(b, ".", nil, "go", "env", "GOROOT")))
}

// sourceGoCmd returns a copy of the Go toolchain's cmd module, without vendor and testdata.
func sourceGoCmd(b *testing.B, tests bool) string {
	root := b.TempDir()
	sourceCopy(b, filepath.Join(sourceGoroot(b), "src", "cmd"), root, "", func(name string) bool {
		return !strings.HasPrefix(name, "vendor/") && !strings.Contains(name, "testdata/") &&
			(strings.HasSuffix(name, ".go") || path.Base(name) == "go.mod") && (tests || !strings.HasSuffix(name, "_test.go"))
	})
	return root
}

// sourceCSharp returns the C# solution of React Native for Windows, from the
// last years in which it was written in C#.
func sourceCSharp(b *testing.B) string {
	const pkg = "react-native-windows@0.57.2"
	dir := thirdparty.Install(b, "npm pack "+pkg, func(string) *exec.Cmd {
		return exec.CommandContext(b.Context(), "sh", "-c", "tar xzf $(npm pack --silent "+pkg+")")
	})
	root := b.TempDir()
	sourceCopy(b, filepath.Join(dir, "package", "ReactWindows"), root, "", func(name string) bool {
		return path.Ext(name) == ".cs" || path.Ext(name) == ".csproj" || path.Ext(name) == ".projitems"
	})
	return root
}
