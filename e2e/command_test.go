//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
	"remit/trace"
)

// commandUser is the user id that root switches to for these tests. It needs no account.
const commandUser = 4242

// commandProject is a published project that remit governs, run by an
// unprivileged user whose commands have no network.
type commandProject struct {
	*remittest.Repo
	t *testing.T
}

func newCommandProject(t *testing.T, source, scope, ignored string, prepare func(*remittest.Repo)) commandProject {
	r := remittest.NewFolder(t, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents: [{id: INT-1, name: Work, status: IN_PROGRESS, owned_scope: [" + scope + "]}]\n",
		".orchestration/config.yaml":         "sandbox: {mode: required, network: false}\n",
	})
	r.Run("cp", "-R", "--no-preserve=mode", source+"/.", ".").OK()
	r.Write(".gitignore", ignored)
	r.Git("init", "-q", "-b", "main")
	r.Remit("init").OK()
	prepare(r)
	r.Commit("start")
	if os.Geteuid() == 0 {
		base := filepath.Dir(r.Dir)
		r.Run("chmod", "a+rx", filepath.Dir(base), base).OK()
		r.Run("chown", "-R", "4242:4242", r.Dir, r.Home).OK()
	}
	return commandProject{r, t}
}

func (p commandProject) asUser(name string, args ...string) ([]byte, error) {
	cmd := p.Command(name, args...)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: commandUser, Gid: commandUser}}
	}
	return cmd.Output()
}

// exec runs a command, which must succeed, print the expected text, and change
// only the expected files.
func (p commandProject) exec(line, prints string, changes ...string) {
	p.t.Helper()
	out, err := p.asUser("remit", "exec", "--json", "--intent", "INT-1", line)
	var got struct {
		Output, Enforcement string
		Changed, Warnings   []string
	}
	if err != nil || json.Unmarshal(out, &got) != nil || got.Enforcement != "sandbox" || !strings.Contains(got.Output, prints) || !slices.Equal(got.Changed, changes) {
		p.t.Fatalf("%s: %v\n%s", line, err, out)
	}
}

// checkClean checks that the tree is clean, and that the ledger has the expected
// number of changes and no approval request.
func (p commandProject) checkClean(changes int) {
	p.t.Helper()
	if status, err := p.asUser("git", "status", "--porcelain"); err != nil || len(status) > 0 {
		p.t.Errorf("git status: %v\n%s", err, status)
	}
	if writes, asked := len(p.Records(trace.WriteEnd)), len(p.Records(trace.Approval)); writes != changes || asked > 0 {
		p.t.Errorf("the ledger has %d changes and %d approvals", writes, asked)
	}
}

// commandTools makes a folder of programs reachable by any user, and puts it on the PATH.
func commandTools(r *remittest.Repo, prefix, name string) {
	shared := filepath.Join(filepath.Dir(r.Dir), name)
	r.Run("sh", "-c", `cp -al "$0" "$1" 2>/dev/null || { rm -rf "$1"; cp -a "$0" "$1"; }`, prefix, shared).OK()
	r.Env = remittest.Env(r.T, r.Home, filepath.Join(shared, "bin"))
}

func commandOutput(t *testing.T, name string, args ...string) string {
	out, err := exec.CommandContext(t.Context(), name, args...).Output()
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return strings.TrimSpace(string(out))
}

func TestCommandGoProject(t *testing.T) {
	t.Parallel()
	source := commandOutput(t, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/google/uuid")
	p := newCommandProject(t, source, "hash.go", "*.test\ncover.out\n", func(r *remittest.Repo) {
		commandTools(r, commandOutput(t, "go", "env", "GOROOT")+"/.", "go")
		r.Env = append(r.Env, "CGO_ENABLED=0", "GOTOOLCHAIN=local")
		r.Write("hash.go", r.Read("hash.go")+"\nvar  Unformatted  =  1\n")
	})
	p.exec("go test -vet=off -run 'UUID|Parse|MD5|JSON' -coverprofile=cover.out ./...", "ok")
	p.checkClean(0)
	if cached, _ := filepath.Glob(p.Home + "/.cache/go-build/*/*-d"); len(cached) == 0 || !p.Exists("cover.out") {
		t.Error("the build cache, or the output, was not kept")
	}
	p.exec("gofmt -w hash.go", "", "hash.go")
	p.exec("git add -A && git commit -m 'Format'", "Format")
	p.checkClean(1)
}

func TestCommandNpmProject(t *testing.T) {
	t.Parallel()
	// The install here fills a cache, from which the one under test needs no network.
	fetched := thirdparty.Install(t, "deep-is 0.1.4, with its lock file and a cache", func(string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "sh", "-ec", `npm pack --silent deep-is@0.1.4; tar xzf deep-is-0.1.4.tgz; cp -R package trial; cd trial
			for how in install ci; do npm $how --ignore-scripts --no-audit --no-fund --no-omit-lockfile-registry-resolved --cache ../cache; done
			cp package-lock.json ../package`)
	})
	registry, node := commandOutput(t, "npm", "config", "get", "registry"), commandOutput(t, "node", "-p", "process.execPath")
	p := newCommandProject(t, fetched+"/package", "index.js", "node_modules/\n", func(r *remittest.Repo) {
		if prefix := filepath.Dir(filepath.Dir(node)); prefix != "/usr" {
			commandTools(r, prefix, "node")
		}
		r.Run("cp", "-R", fetched+"/cache", r.Home+"/.npm").OK()
		r.Env = append(r.Env, "npm_config_offline=true", "npm_config_audit=false", "npm_config_registry="+registry)
	})
	p.exec("npm install", "added")
	p.exec("npm test", "# ok")
	p.exec("npm ci", "added") // npm ci replaces the existing folders
	p.exec("npm test", "# ok")
	p.checkClean(0)
}

func TestCommandPythonProject(t *testing.T) {
	t.Parallel()
	prefix := thirdparty.Conda(t, "pytest=9.0.3", "python=3.12", "toolz=1.0.0")
	p := newCommandProject(t, t.TempDir(), "toolz/utils.py", "__pycache__/\n", func(r *remittest.Repo) {
		commandTools(r, prefix, "python")
		r.Run("cp", "-R", prefix+"/lib/python3.12/site-packages/toolz", ".").OK()
		r.Run("sh", "-c", "find toolz -name __pycache__ -prune -exec rm -r {} +").OK()
	})
	for range 2 {
		p.exec("python -m pytest -q toolz/tests/test_itertoolz.py toolz/tests/test_dicttoolz.py", " passed")
	}
	if !p.Exists(".pytest_cache") || !p.Exists("toolz/__pycache__") {
		t.Error("the caches were not kept")
	}
	p.checkClean(0)
}
