// Package agenttest runs the real agent CLIs against a scripted model.
//
// A test installs the CLI that it needs, moves into a network namespace that
// has only loopback, starts a [Model] with the steps that the agent is to take,
// and runs the CLI in a scratch [Home]:
//
//	cli := agenttest.Install(t, agenttest.Claude)
//	if !agenttest.Isolate(t) {
//		return
//	}
//	home := agenttest.NewHome(t)
//	model := agenttest.NewModel(t, agenttest.Write("a.txt", "one\n"), agenttest.Say("Done."))
//	home.Add(cli, model)
//	out, err := home.Headless(cli, repo, "go").CombinedOutput()
//
// Nothing of the machine's own agents is used: not their programs, settings or
// credentials.
package agenttest

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"remit/internal/testing/thirdparty"
)

// The agent CLIs, by the name of their command.
const (
	Claude   = "claude"
	Gemini   = "gemini"
	Copilot  = "copilot"
	Codex    = "codex"
	OpenCode = "opencode"
)

// Names lists the agent CLIs that remit can delegate a task to.
func Names() []string { return []string{Claude, Gemini, Copilot, Codex} }

// CLI is an installed agent.
type CLI struct {
	Name    string
	Program string // its executable
	cache   string // where it may unpack itself, once for all tests
}

// Install returns an agent CLI at its pinned version. The first use needs the
// network, so it comes before [Isolate].
func Install(t testing.TB, name string) CLI {
	t.Helper()
	if _, err := exec.LookPath("node"); err != nil {
		t.Fatalf("the agent CLIs need Node.js: %v", err)
	}
	var pkg, entry string
	arch := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	switch name {
	case Claude:
		// The package's install script would only copy this file into place.
		pkg, entry = "@anthropic-ai/claude-code@2.1.358", "@anthropic-ai/claude-code-"+runtime.GOOS+"-"+arch+"/claude"
	case Gemini:
		pkg, entry = "@google/gemini-cli@0.72.0", ".bin/gemini"
	case Copilot:
		pkg, entry = "@github/copilot@1.0.102", ".bin/copilot"
	case Codex:
		pkg, entry = "@openai/codex@0.177.3", ".bin/codex"
	case OpenCode:
		pkg, entry = "opencode-ai@1.19.5", "opencode-"+runtime.GOOS+"-"+arch+"/bin/opencode"
	default:
		t.Fatalf("no agent CLI is named %q", name)
	}
	dir := thirdparty.Npm(t, pkg)
	return CLI{Name: name, Program: filepath.Join(dir, "node_modules", entry), cache: filepath.Join(dir, "cache")}
}
