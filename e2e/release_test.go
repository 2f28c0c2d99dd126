//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
	"remit/trace"
)

const releaseName = "remit_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH

// TestRelease installs remit in each way that docs/install.md gives.
func TestRelease(t *testing.T) {
	built := releaseBuild(t)
	t.Run("checksums", func(t *testing.T) {
		r := remittest.NewFolder(t, nil).In(built + "/dist")
		releaseHolds(t, r.Run("sha256sum", "--check", "--strict", "checksums.txt").OK(), releaseName+".tar.gz: OK", releaseName+".mcpb: OK")
	})
	t.Run("git URL", func(t *testing.T) { releaseFromCLI(t, built+"/bin") })
	t.Run("archive", func(t *testing.T) {
		r := remittest.NewFolder(t, nil)
		r.Run("tar", "-xzf", built+"/dist/"+releaseName+".tar.gz").OK()
		r = r.In(releaseName)
		for name, want := range map[string]string{
			"VERSION": "v1.2.3\n", "LICENSE": "Apache License", "THIRD_PARTY_LICENSES": "github.com/spf13/cobra v", "docs/install.md": "# Install",
			"THIRD_PARTY_LICENSES_CHAT": "go.mau.fi/libsignal v", "completions/_remit": "#compdef remit", "completions/remit.fish": "complete -c remit", "completions/remit.ps1": "Register-ArgumentCompleter",
		} {
			releaseHolds(t, r.Read(name), want)
		}
		releaseHolds(t, r.Run("bash", "-c", ". completions/remit.bash && complete -p remit").OK(), "__start_remit")
		releaseFromCLI(t, r.Dir)
		r.Run(remittest.ModuleRoot()+"/.ci/smoke", "./remit").OK()
	})
	t.Run("bundle", func(t *testing.T) { releaseFromBundle(t, built+"/dist/"+releaseName+".mcpb") })
}

// releaseBuild tags the checkout as it now stands in a scratch repository, clones
// that, and returns a folder with the clone's bin and dist. The clone is gone.
func releaseBuild(t *testing.T) string {
	r := remittest.NewFolder(t, nil)
	r.Git("init", "-q", "-b", "main", "origin")
	origin := r.In("origin")
	origin.Git("--work-tree", remittest.ModuleRoot(), "add", "-A")
	origin.Git("commit", "-q", "-m", "Release")
	origin.Git("tag", "v1.2.3")
	r.Git("clone", "-q", "file://"+origin.Dir, "clone")

	clone := r.In("clone")
	// Keep the developer's environment for Go's caches, but drop an outer make's flags.
	clone.Env = append(os.Environ(), "GOBIN="+r.Path("bin"), "MAKEFLAGS=")
	clone.Run("make", "install", "dist", "DIST="+r.Path("dist")).OK()
	if changed := r.In("clone").Git("status", "--porcelain"); changed != "" {
		t.Errorf("building changed the clone:\n%s", changed)
	}
	r.Run("rm", "-rf", "clone", "origin").OK()
	return r.Dir
}

// releaseRepo has git and the system's tools on its PATH, but not the checkout's remit.
func releaseRepo(t *testing.T, path ...string) *remittest.Repo {
	r := remittest.NewRepo(t, remittest.Files{"src/auth/token.txt": "old\n"})
	git := strings.TrimSpace(r.Run("sh", "-c", "command -v git").OK())
	r.Env = append(r.Env, "PATH="+strings.Join(append(path, filepath.Dir(git), "/usr/bin", "/bin"), ":"))
	return r
}

func releaseFromCLI(t *testing.T, bin string) {
	r, remit := releaseRepo(t, bin), bin+"/remit"
	releaseHolds(t, r.Run(remit, "version").OK(), "remit v1.2.3 ")
	releaseHolds(t, r.Run(bin+"/remit-chat", "--version").OK(), "remit-chat v1.2.3")
	releaseHolds(t, r.Run(remit, "chat", "telegram").Stderr, "REMIT_CHAT_ALLOW lists nobody") // which only remit-chat says
	releaseDeclare(r, remit, "grep -q new src/auth/token.txt")
	releaseWork(t, r, remittest.Dial(t, &mcp.CommandTransport{Command: r.Command(remit, "serve")}, remittest.Options{}), remit)
}

func releaseFromBundle(t *testing.T, bundle string) {
	node, mcpb := mcpNode(t)+"/node", thirdparty.Npm(t, "@anthropic-ai/mcpb@2.1.2")+"/node_modules/@anthropic-ai/mcpb/dist"
	r := releaseRepo(t)
	unpacked, second := r.Home+"/Claude Extensions/remit", r.Home+"/my $other 'work'"
	remit := unpacked + "/server/remit"
	r.Run(node, mcpb+"/cli/cli.js", "unpack", bundle, unpacked).OK()
	releaseHolds(t, r.Run(node, mcpb+"/cli/cli.js", "validate", unpacked+"/manifest.json").OK(), "validation passes")
	releaseHolds(t, r.Read(unpacked+"/manifest.json"), `"version": "1.2.3"`, `"type": "directory"`, `"name": "write_to_file"`)

	// The intent's check is a program that only the login shell's PATH has.
	r.Write(r.Home+"/.profile", `echo Welcome; PATH="$HOME/tools:$PATH"`)
	r.Write(r.Home+"/tools/token-check", "#!/bin/sh\ngrep -q new src/auth/token.txt\n")
	r.Run("chmod", "+x", r.Home+"/tools/token-check").OK()
	releaseDeclare(r, remit, "token-check")
	r.Git("init", "-q", second)
	r.Run("chmod", "600", remit).OK() // as some versions of Claude Desktop leave it

	var launch []string
	script := remittest.ModuleRoot() + "/e2e/testdata/bundle_launch.mjs"
	if err := json.Unmarshal([]byte(r.Run(node, script, mcpb+"/index.js", unpacked, r.Dir, second).OK()), &launch); err != nil {
		t.Fatal(err)
	}
	r.Env = append(r.Env, "SHELL=/bin/bash")
	cmd := r.In("/").Command(launch[0], launch[1:]...)
	cmd.Stderr = t.Output()
	c := remittest.Dial(t, &mcp.CommandTransport{Command: cmd}, remittest.Options{})
	releaseHolds(t, c.OK("workspace_list", nil).Get("repos"), r.Dir, second)
	c.OK("workspace_select", remittest.Args{"name": "shop"})
	releaseWork(t, r, c, remit)
}

func releaseDeclare(r *remittest.Repo, remit, check string) {
	r.Run(remit, "init").OK()
	r.Run(remit, "intent", "add", "Rotate tokens", "--id", "AUTH", "--scope", "src/auth/**", "--check", check).OK()
	r.Commit("Declare the intent")
}

// releaseWork checks the main use: the scope is enforced, the lines are recorded, and
// the intent is done only once its check passes.
func releaseWork(t *testing.T, r *remittest.Repo, c *remittest.Client, remit string) {
	c.Select("AUTH")
	c.Refused(fault.ScopeViolation, "write_to_file", remittest.Args{"path": "src/pay/card.txt", "content": "x"})
	for _, try := range []struct{ content, passed string }{{"wrong\n", "false"}, {"new\n", "true"}} {
		c.OK("read_file", remittest.Args{"path": "src/auth/token.txt"})
		c.OK("write_to_file", remittest.Args{"path": "src/auth/token.txt", "content": try.content})
		if done := c.OK("complete_intent", nil); done.Get("passed") != try.passed {
			t.Fatalf("with %q, want passed: %s, got %s", try.content, try.passed, done.Text)
		}
	}
	if r.Exists("src/pay") || len(r.Records(trace.WriteEnd)) != 2 {
		t.Error("the files or the ledger are not as the results say")
	}
	releaseHolds(t, r.Run(remit, "blame", "src/auth/token.txt").OK(), "AUTH")
	r.Run(remit, "trace", "verify").OK()
}

func releaseHolds(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%.2000s", want, text)
		}
	}
}

func TestReleaseWorkflows(t *testing.T) {
	bin := thirdparty.Conda(t, "actionlint=1.7.12", "shellcheck=0.11.0") + "/bin"
	r := remittest.NewFolder(t, nil).In(remittest.ModuleRoot())
	r.Env = remittest.Env(t, r.Home, bin)
	r.Run("sh", "-ec", "actionlint .github/workflows/*.yml; shellcheck .ci/*").OK()
}
