package agenttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Home is a user's home folder in which agents are installed and logged in.
type Home struct {
	Dir string
	Bin string // first on PATH

	t   testing.TB
	env []string
}

// NewHome returns a home without agents. Its PATH has Bin, where the machine's
// node and git are linked, and the system's own folders.
func NewHome(t testing.TB) *Home {
	t.Helper()
	dir := t.TempDir()
	h := &Home{Dir: dir, Bin: filepath.Join(dir, "bin"), t: t}
	h.Write(".gitconfig", "[user]\n\tname = Test\n\temail = test@example.com\n")
	for _, name := range []string{"node", "git"} {
		path, err := exec.LookPath(name)
		if err != nil {
			t.Fatal(err)
		}
		h.Link(name, path)
	}
	h.Setenv("HOME="+dir, "PATH="+h.Bin+":/usr/bin:/bin", "LANG=C.UTF-8", "SHELL=/bin/bash", "GIT_CONFIG_NOSYSTEM=1")
	return h
}

// Env returns the whole environment of the home's user.
func (h *Home) Env() []string { return slices.Clone(h.env) }

// Setenv adds variables, each as NAME=VALUE.
func (h *Home) Setenv(variables ...string) { h.env = append(h.env, variables...) }

// Link puts a program on the PATH.
func (h *Home) Link(name, program string) {
	h.t.Helper()
	if err := os.MkdirAll(h.Bin, 0o755); err != nil {
		h.t.Fatal(err)
	}
	link := filepath.Join(h.Bin, name)
	_ = os.Remove(link) // if this fails, Symlink fails too
	if err := os.Symlink(program, link); err != nil {
		h.t.Fatal(err)
	}
}

// Write writes a file in the home.
func (h *Home) Write(name, content string) {
	h.t.Helper()
	path := filepath.Join(h.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		h.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		h.t.Fatal(err)
	}
}

// Add installs a CLI and logs it in to a model with a dummy key. Its own
// retries are off where it has a setting for that, and so are its updates and
// telemetry. For all but Copilot it writes the user's settings file.
func (h *Home) Add(cli CLI, model *Model) {
	h.t.Helper()
	h.Link(cli.Name, cli.Program)
	switch cli.Name {
	case Claude:
		h.Setenv("ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_MAX_RETRIES=0",
			"DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=false")
		// In a terminal it would first ask for a theme, and whether to use the key.
		h.Write(".claude.json", `{"hasCompletedOnboarding": true, "theme": "dark", "customApiKeyResponses": {"approved": ["dummy"]}}`)
	case Gemini:
		h.Setenv("GOOGLE_GEMINI_BASE_URL="+model.URL, "GEMINI_API_KEY=dummy", "GEMINI_MODEL=gemini-2.5-flash",
			"NODE_COMPILE_CACHE="+cli.cache)
		h.Write(".gemini/settings.json", `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1}
}
`)
	case Copilot:
		h.Setenv("COPILOT_PROVIDER_BASE_URL="+model.URL+"/v1", "COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=gpt-4.1",
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "XDG_CACHE_HOME="+cli.cache)
	case Codex:
		h.Setenv("SCRIPTED_MODEL_KEY=dummy")
		h.Write(".codex/config.toml", fmt.Sprintf(`model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_MODEL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`, model.URL))
	case OpenCode:
		h.Setenv("OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"npm_config_offline=true")
		h.Write(".config/opencode/opencode.json", fmt.Sprintf(`{
  "model": "scripted/model",
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/opencode", "apiKey": "dummy"}, "models": {"model": {}}
  }}
}
`, model.URL))
	}
}

// Command returns a program of Bin, or one given by its path, to be run in dir
// as the home's user. It is killed when the test ends.
func (h *Home) Command(dir, program string, args ...string) *exec.Cmd {
	if !strings.Contains(program, "/") {
		program = filepath.Join(h.Bin, program)
	}
	cmd := exec.CommandContext(h.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, h.Env(), 5*time.Second
	return cmd
}

// Headless returns a command that runs a CLI on one prompt, with the folder
// trusted and every tool approved, so the project's hooks and MCP servers are in force.
// Codex runs only hooks that were trusted one by one, unless args say otherwise.
func (h *Home) Headless(cli CLI, dir, prompt string, args ...string) *exec.Cmd {
	var own []string
	switch cli.Name {
	case Claude:
		own = []string{"-p", prompt, "--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__remit"}
	case Gemini:
		own = []string{"-p", prompt, "-o", "stream-json", "--approval-mode", "yolo"}
	case Copilot:
		own = []string{"-p", prompt, "--output-format", "json", "--allow-all-tools", "--trust-folder"}
	case Codex:
		own = []string{"exec", "--json", "-s", "workspace-write", "--trust", prompt}
	}
	cmd := h.Command(dir, cli.Name, append(own, args...)...)
	cmd.Env = append(cmd.Env, "GEMINI_CLI_TRUST_WORKSPACE=true")
	return cmd
}
