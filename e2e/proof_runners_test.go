//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"remit/internal/proof/testrun"
	"remit/internal/testing/thirdparty"
)

// proofTools makes a test runner available to the project in dir, and returns the
// variables that it needs.
type proofTools func(t *testing.T, dir string) []string

func proofInstalled(*testing.T, string) []string { return nil }

// proofOnPath skips a test if the machine lacks a runner that is too large to install for it.
func proofOnPath(program string) proofTools {
	return func(t *testing.T, _ string) []string {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
		return nil
	}
}

func proofPath(dir string) string {
	return "PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")
}

func proofNpm(packages ...string) proofTools {
	return func(t *testing.T, dir string) []string {
		// Each package is linked separately, so that the runner's caches stay in the project.
		from, to := filepath.Join(thirdparty.Npm(t, packages...), "node_modules"), filepath.Join(dir, "node_modules")
		entries, err := os.ReadDir(from)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.Mkdir(to, 0o755); err != nil {
			t.Fatal(err)
		}
		for _, e := range entries {
			if err := os.Symlink(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())); err != nil {
				t.Fatal(err)
			}
		}
		return []string{"npm_config_update_notifier=false"}
	}
}

var proofVitest = proofNpm("vitest@3.2.4", "vite@6.4.1")

func proofPytest(t *testing.T, _ string) []string {
	return []string{proofPath(filepath.Join(thirdparty.Conda(t, "pytest=9.0.3", "python=3.12"), "bin"))}
}

func proofNextest(t *testing.T, dir string) []string {
	proofOnPath("cargo")(t, dir)
	return []string{proofPath(filepath.Join(thirdparty.Conda(t, "cargo-nextest=0.9.132"), "bin"))}
}

func proofDotnet(t *testing.T, _ string) []string {
	root := filepath.Join(thirdparty.Conda(t, "dotnet-sdk=10.0.401"), "lib", "dotnet")
	return []string{
		proofPath(root), "DOTNET_ROOT=" + root, "HOME=" + t.TempDir(), "DOTNET_NOLOGO=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
		"DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1", "DOTNET_GENERATE_ASPNET_CERTIFICATE=false",
	}
}

func TestProofRealRunners(t *testing.T) {
	for _, runner := range []struct {
		name, project, command string
		tools                  proofTools
		test, file             string // the test that fails
		line                   int
	}{
		{"go", "go", "go test ./...", proofInstalled, "TestTotal/adds", "cart/cart_test.go", 9},
		{"go through make", "go", "make test", proofInstalled, "TestTotal/adds", "cart/cart_test.go", 9},
		{"go json", "go", "go test -json ./...", proofInstalled, "TestTotal/adds", "cart/cart_test.go", 9},
		{"node", "node", "npm test", proofNpm("jest@30.5.2"), "cart › adds", "cart.test.js", 6},
		{"node spec", "node", "node --test --test-reporter=spec", proofInstalled, "cart › adds", "cart.test.js", 6},
		{"jest", "jest", "npm test", proofNpm("jest@30.5.2"), "cart › adds", "cart.test.js", 4},
		{"vitest", "vitest", "npm test", proofVitest, "cart › adds", "cart.test.ts", 5},
		{"mocha", "mocha", "npm test", proofNpm("mocha@12.0.3"), "cart › adds", "test/cart.js", 4},
		{"mocha 10, in a child process", "mocha", "npx mocha --expose-gc -R dot", proofNpm("mocha@10.8.2"), "cart › adds", "test/cart.js", 4},
		{"mocha in parallel", "mocha", "npx mocha -p -j 2", proofNpm("mocha@12.0.3"), "cart › adds", "test/cart.js", 4},
		{"rspec", "rspec", "rspec", proofOnPath("rspec"), "cart adds", "spec/cart_spec.rb", 3},
		{"quiet cargo", "cargo", "cargo test -q --lib", proofOnPath("cargo"), "adds", "src/lib.rs", 2},
		{"nextest", "cargo", "cargo nextest run --no-fail-fast", proofNextest, "adds", "src/lib.rs", 2},
		{"pytest", "pytest", "make test", proofPytest, "test_adds", "test_cart.py", 6},
		{"junit", "pytest", "pytest --junitxml=out/mine.xml", proofPytest, "test_adds", "test_cart.py", 6},
		{"unittest", "unittest", "python -m unittest", proofPytest, "test_adds", "test_cart.py", 8},
		{"dotnet", "dotnet", "dotnet test", proofDotnet, "CartTests.Adds", "CartTests.cs", 6},
	} {
		t.Run(runner.name, func(t *testing.T) {
			t.Parallel()
			run := func(variant string, want testrun.Outcome) testrun.Report {
				t.Helper()
				dir := proofProject(t, "runners/"+runner.project, "all", variant)
				report, output := proofProbe(t, dir, runner.command, runner.tools(t, dir))
				if report.Outcome != want {
					t.Fatalf("%s: got %+v, want %s\n%s", variant, report, want, output)
				}
				return report
			}
			if got := run("pass", testrun.Passed).Summary(); got != "1 passed, 0 failed, 1 skipped" {
				t.Errorf("pass: %s", got)
			}
			failed := run("fail", testrun.Failed)
			if got := failed.Summary(); got != "1 passed, 1 failed, 0 skipped" {
				t.Errorf("fail: %s", got)
			}
			for _, got := range failed.Tests {
				if got.Status == testrun.Fail && (got.Name != runner.test || got.File != runner.file || got.Line != runner.line || !strings.Contains(got.Message, "41")) {
					t.Errorf("fail: %+v", got)
				}
			}
			if got := run("broken", testrun.NotCompiled).Broken; len(got) != 1 || got[0].File != runner.file || !strings.Contains(got[0].Message, "Missing") {
				t.Errorf("broken: %+v", got)
			}
			run("none", testrun.NoTests)
		})
	}
}

// These runners cannot show all four outcomes, or take too long to.
func TestProofOtherRunners(t *testing.T) {
	for _, runner := range []struct {
		program, project, command string
		test, file                string // the test that fails
		needs                     string // a file from Debian's packages
	}{
		{"phpunit", "phpunit", "phpunit tests", "testAdds", "tests/CartTest.php", ""},
		{"ctest", "ctest", "ctest", "adds", "", ""},
		{"mvn", "java", "mvn -o -B -Dmaven.repo.local=/usr/share/maven-repo test", "adds", "CartTest.java", "/usr/share/maven-repo/org/apache/maven/surefire/surefire-junit4"},
		{"gradle", "java", "gradle --offline test", "adds", "CartTest.java", "/usr/share/java/junit4.jar"},
	} {
		t.Run(runner.program, func(t *testing.T) {
			t.Parallel()
			proofOnPath(runner.program)(t, "")
			if _, err := os.Stat(runner.needs); runner.needs != "" && err != nil {
				t.Skip(err)
			}
			env := []string{"GRADLE_USER_HOME=" + t.TempDir()}
			dir := proofProject(t, "runners/"+runner.project, "all", "pass")
			for range 2 { // the second time, Gradle finds the tests up to date
				if report, output := proofProbe(t, dir, runner.command, env); report.Outcome != testrun.Passed || report.Summary() != "1 passed, 0 failed, 1 skipped" {
					t.Fatalf("got %+v\n%s", report, output)
				}
			}
			report, output := proofProbe(t, proofProject(t, "runners/"+runner.project, "all", "fail"), runner.command, env)
			failures := report.Failures()
			if report.Summary() != "1 passed, 1 failed, 0 skipped" || failures[0].Name != runner.test || failures[0].File != runner.file ||
				!strings.Contains(failures[0].Message, "41") {
				t.Errorf("got %+v\n%s", report, output)
			}
			if runner.project == "java" {
				report, output = proofProbe(t, proofProject(t, "runners/java", "all", "broken"), runner.command, env)
				if report.Outcome != testrun.NotCompiled || len(report.Broken) != 1 || report.Broken[0].File != "src/test/java/CartTest.java" {
					t.Errorf("got %+v\n%s", report, output)
				}
			}
		})
	}
}

// proofFiles returns the files under the named folders of an archive in testdata.
func proofFiles(t *testing.T, name string, layers ...string) map[string]string {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, layer := range layers {
		for _, f := range archive.Files {
			if path, ok := strings.CutPrefix(f.Name, layer+"/"); ok {
				files[path] = string(f.Data)
			}
		}
	}
	return files
}

func proofProject(t *testing.T, name string, layers ...string) string {
	t.Helper()
	dir := t.TempDir()
	for path, text := range proofFiles(t, name, layers...) {
		file := filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func proofProbe(t *testing.T, dir, command string, env []string) (testrun.Report, string) {
	t.Helper()
	probe, err := testrun.NewProbe(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer probe.Close()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), env...), probe.Env()...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	report, err := probe.Read(testrun.Run{Command: command, ExitCode: cmd.ProcessState.ExitCode(), Output: string(output)})
	if err != nil {
		t.Fatal(err)
	}
	return report, string(output)
}
