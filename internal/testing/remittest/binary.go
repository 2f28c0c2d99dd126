package remittest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// moduleRoot is found at start-up, before a test can change the working directory.
var moduleRoot = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// buildEnv is the environment from before any test changed it.
var buildEnv = os.Environ()

// goTool is found then too. If there is none, the build says so.
var goTool, _ = exec.LookPath("go")

// coverDir is where the binary writes coverage data. `make cover` sets it.
var coverDir = os.Getenv("REMIT_COVERDIR")

// raceEnabled reports whether the tests were built with -race.
var raceEnabled = sync.OnceValue(func() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
})

var (
	buildRemit = sync.OnceValues(func() (string, error) { return build("remit") })
	buildChat  = sync.OnceValues(func() (string, error) { return build("remit-chat") })
)

// build compiles a binary that all the test processes of a checkout share.
// It is kept in the temporary folder, where any user can run it.
func build(program string) (string, error) {
	name := fmt.Sprintf("remit-test-%d-%.6x", os.Getuid(), sha256.Sum256([]byte(moduleRoot)))
	args := []string{"build"}
	if raceEnabled() {
		name += "-race"
		args = append(args, "-race")
	}
	if coverDir != "" {
		name += "-cover"
		args = append(args, "-cover")
	}
	dir := filepath.Join(os.TempDir(), name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + "-" + program + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	args = append(args, "-o", dir+string(filepath.Separator), "./cmd/"+program)
	cmd := exec.CommandContext(context.Background(), cmp.Or(goTool, "go"), args...)
	cmd.Dir, cmd.Env = moduleRoot, buildEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", program, err, out)
	}
	return filepath.Join(dir, program), nil
}

// Binary returns the path of remit, built from this checkout. It has the race
// detector if the tests do, and records coverage under `make cover`.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildRemit()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// ChatBinary builds remit-chat beside [Binary], where `remit chat` finds it, and returns its path.
func ChatBinary(t testing.TB) string {
	t.Helper()
	path, err := buildChat()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// ModuleRoot returns the top of this checkout.
func ModuleRoot() string { return moduleRoot }

// instrumentationEnv returns the variables that a binary built with -cover or
// -race needs. A data race in any process that has them fails the test, even
// if the test ignores that process's output and exit status.
func instrumentationEnv(t testing.TB) []string {
	var env []string
	if coverDir != "" {
		// A remit that runs inside the sandbox must write there too, or it prints
		// an error. The sandbox keeps toolchain caches writable, so the folder is
		// also named as the cache of uv, which these tests do not use.
		env = append(env, "GOCOVERDIR="+coverDir, "UV_CACHE_DIR="+coverDir)
	}
	if raceEnabled() {
		reports := t.TempDir()
		t.Cleanup(func() { failOnRaceReports(t, reports) })
		// By default the race detector sleeps for a second at every exit.
		env = append(env, fmt.Sprintf(`GORACE=atexit_sleep_ms=0 log_path="%s"`, filepath.Join(reports, "race")))
	}
	return env
}

func failOnRaceReports(t testing.TB, dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Error(err)
	}
	for _, entry := range entries {
		report, _ := os.ReadFile(filepath.Join(dir, entry.Name())) // the test fails either way
		t.Errorf("the race detector reported on the remit binary:\n%s", report)
	}
}
