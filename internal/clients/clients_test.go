package clients

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"remit/internal/fault"
)

// project returns options for a project in a home of its own.
func project(t *testing.T, files map[string]string) Options {
	t.Helper()
	root := t.TempDir()
	t.Setenv("HOME", root)
	t.Setenv("XDG_CONFIG_HOME", "")
	for file, content := range files {
		if file == Desktop {
			file = desktopServer{}.file()
		}
		if err := Apply([]Edit{{After: []byte(content), path: locate(root, file)}}); err != nil {
			t.Fatal(err)
		}
	}
	return Options{Root: root, Roots: []string{root}, Binary: "/bin/sh", Path: "/opt/node/bin:/usr/bin"}
}

func tree(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(root, file))
			files[file] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func install(t *testing.T, client string, o Options) {
	t.Helper()
	c, _ := Find(client)
	edits, err := c.Install(o)
	if err == nil {
		err = Apply(edits)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func uninstall(t *testing.T, client string, o Options) {
	t.Helper()
	c, _ := Find(client)
	edits, err := c.Uninstall(o.Root)
	if err == nil {
		err = Apply(edits)
	}
	if err != nil {
		t.Fatal(err)
	}
}

const (
	commented = "// ours\n{\n\t\"version\": 1,\n\t\"theme\": \"dark\", /* why */\n\t\"mcpServers\": {\n\t\t// the database\n\t\t\"db\": {\"command\": \"db\"} // last\n\t},\n" +
		"\t\"servers\": {\n\t\t\"db\": {\"command\": \"db\"},\n\t},\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"command\": \"say done\"}]}\n\t\t]\n\t}\n}\n"
	tomlSettings = "# ours\nmodel = \"x\" # why\nnotes = \"\"\"\n[mcp_servers.remit]\n\"\"\"\n\n[mcp_servers.db]\ncommand = \"db\"\n"
	yamlModes    = "# ours\ncustomModes:\n- slug: docs # why\n  name: Docs\n  roleDefinition: |\n    Write.\n    # Heading\n\n# the rest\nother: 1\n"
)

func TestInstallKeepsEverythingAndUninstallRestoresIt(t *testing.T) {
	existing := map[string]string{Desktop: commented, ".codex/config.toml": tomlSettings, ".roomodes": yamlModes}
	for _, file := range ProjectSettings() {
		if strings.HasSuffix(file, ".json") && !strings.HasPrefix(file, ".github") {
			existing[file] = commented
		}
	}
	windows := map[string]string{}
	for file, content := range existing {
		windows[file] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	}
	jsonModes := map[string]string{".roomodes": "{\n  \"customModes\": [\n    {\"slug\": \"docs\"}\n  ]\n}\n"}
	for kind, files := range map[string]map[string]string{"none": nil, "commented": existing, "windows": windows, "json modes": jsonModes} {
		for _, c := range All() {
			t.Run(kind+"/"+c.Name, func(t *testing.T) {
				o := project(t, files)
				c, _ = Find(c.Name)
				before := tree(t, o.Root)
				install(t, c.Name, o)
				installed := tree(t, o.Root)
				if s := c.Inspect(o.Root); s != (Status{Installed: true, Hooks: c.Agent != nil}) {
					t.Errorf("after installing: %+v", s)
				}
				for file, content := range installed {
					protected := slices.Contains(ProjectSettings(), file) || slices.Contains(ProjectSettings(), path.Dir(file))
					if content != before[file] && c.Name != Desktop && (strings.Contains(content, o.Root) || !protected) {
						t.Errorf("%s holds this machine's path, or is not protected:\n%s", file, content)
					}
					if kind == "windows" && before[file] != "" && strings.Count(content, "\n") != strings.Count(content, "\r\n") {
						t.Errorf("%s has mixed line ends", file)
					}
					if kind == "none" && strings.HasSuffix(file, ".json") && !json.Valid([]byte(content)) {
						t.Errorf("%s is not strict JSON:\n%s", file, content)
					}
				}
				install(t, c.Name, o)
				if !maps.Equal(installed, tree(t, o.Root)) {
					t.Errorf("a second run changed %q to %q", installed, tree(t, o.Root))
				}
				uninstall(t, c.Name, o)
				if !maps.Equal(before, tree(t, o.Root)) {
					t.Errorf("uninstalling left\n%q\nwant\n%q", tree(t, o.Root), before)
				}
				if c.Inspect(o.Root).Installed {
					t.Error("still installed")
				}
			})
		}
	}
}

func TestBrokenSettingsChangeNothing(t *testing.T) {
	for _, c := range []struct{ client, file, content, cause string }{
		{"claude-code", ".claude/settings.json", "{\n<<<<<<< HEAD\n}", "line 2"},
		{"claude-code", ".claude/settings.json", `{"hooks": []}`, `"hooks" must be a JSON object`},
		{"cursor", ".cursor/mcp.json", `[]`, "JSON object"},
		{"cursor", ".cursor/mcp.json", `{"mcpServers": {"remit": {"url": "http://localhost/mcp"}}}`, "over HTTP"},
		{"codex", ".codex/config.toml", "a = 1\nb =\n", "line 2"},
		{"codex", ".codex/config.toml", "mcp_servers = {db = {command = 'db'}}\n", "tables"},
		{"roo-code", ".roomodes", "customModes: [{slug: a}]\n", "line of its own"},
		{"roo-code", ".roomodes", "- a list\n", "line of its own"},
	} {
		o := project(t, map[string]string{c.file: c.content})
		client, _ := Find(c.client)
		if edits, err := client.Install(o); edits != nil || !fault.Is(err, fault.Config) || !strings.Contains(err.Error(), c.file) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q: %v, want a refusal that names the file and %q", c.content, err, c.cause)
		}
	}
}

func TestUpdateKeepsWhatAPersonAdded(t *testing.T) {
	o := project(t, map[string]string{
		".roo/mcp.json":      `{"mcpServers": {"remit": {"command": "/old/remit", "args": ["serve", "--root", "/old", "--toolsets", "files"], "alwaysAllow": ["read_file"]}}}`,
		".codex/config.toml": "[mcp_servers.remit]\nargs = [\n  'serve',\n  '--toolsets=files',\n]\n# slow\nstartup_timeout_sec = 30\ncommand = '/old/remit'\n",
		".codex/hooks.json":  `{"hooks": {"Stop": [{"hooks": [{"command": "/old/remit hook codex Stop"}, {"command": "say done"}]}]}}`,
	})
	install(t, "roo-code", o)
	install(t, "codex", o)
	all := strings.Join(slices.Collect(maps.Values(tree(t, o.Root))), "")
	for _, kept := range []string{`"--toolsets"`, "alwaysAllow", "--toolsets=files", "# slow\nstartup_timeout_sec = 30\n", "say done"} {
		if !strings.Contains(all, kept) || strings.Contains(all, "/old") {
			t.Errorf("want %q and no /old in\n%s", kept, all)
		}
	}
}

func TestInstallKeepsAnAdditionToItsHook(t *testing.T) {
	const file, hook = ".codex/hooks.json", "remit hook codex Stop"
	for _, line := range []string{"./notify.sh; " + ifInstalled(hook, "true"), ifInstalled(hook, "true") + "; ./notify.sh", "DEBUG=1 " + hook} {
		o := project(t, map[string]string{file: `{"hooks": {"Stop": [{"hooks": [{"command": "` + line + `"}]}]}}`})
		install(t, "codex", o)
		if got := tree(t, o.Root)[file]; !strings.Contains(got, line) || strings.Count(got, hook) != 1 {
			t.Errorf("want %q, and no other such hook, in\n%s", line, got)
		}
	}
}

func TestSharedEntryStaysForTheOtherClient(t *testing.T) {
	o := project(t, nil)
	install(t, "claude-code", o)
	if copilot, _ := Find("copilot"); copilot.Inspect(o.Root).Installed {
		t.Error("Claude Code's entry counts as Copilot's")
	}
	install(t, "copilot", o)
	uninstall(t, "claude-code", o)
	if tree(t, o.Root)[".mcp.json"] == "" {
		t.Error("Copilot lost its server")
	}
	uninstall(t, "copilot", o)
	if left, _ := os.ReadDir(o.Root); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

type serverEntry struct {
	Command string
	Args    []string
	Env     map[string]string
}

func readEntry(t *testing.T, file string) serverEntry {
	t.Helper()
	var settings struct{ McpServers map[string]serverEntry }
	data, _ := os.ReadFile(file)
	if err := json.Unmarshal(data, &settings); err != nil {
		t.Fatal(err)
	}
	return settings.McpServers[name]
}

func TestDesktopGathersRoots(t *testing.T) {
	o := project(t, nil)
	gone, second := t.TempDir(), t.TempDir()
	o.Roots = []string{gone, o.Root}
	install(t, Desktop, o)
	os.Remove(gone)
	if c, _ := Find(Desktop); !strings.Contains(c.Inspect(o.Root).Problem, gone) {
		t.Errorf("the missing root is not reported: %+v", c.Inspect(o.Root))
	}
	o.Roots = []string{second}
	install(t, Desktop, o)
	entry := readEntry(t, desktopServer{}.file())
	if entry.Command != o.Binary || entry.Env["PATH"] != o.Path || !slices.Equal(entry.Args, []string{"serve", "--root", o.Root, "--root", second}) {
		t.Errorf("entry: %+v", entry)
	}
}

func TestTeammateWithAndWithoutRemit(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
	o := project(t, nil)
	install(t, "cursor", o)
	entry := readEntry(t, filepath.Join(o.Root, ".cursor/mcp.json"))
	run := func(command string, args ...string) (string, error) {
		cmd := exec.Command(command, args...)
		cmd.Env = []string{"HOME=" + o.Root, "PATH=/nowhere"}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := run(entry.Command, entry.Args...); err == nil || !strings.Contains(out, "make install") {
		t.Errorf("the server without remit: %q, %v", out, err)
	}
	claude, _ := FindAgent(Claude)
	for _, event := range claude.Events {
		out, err := run("sh", "-c", hookSettings{claude}.entry(event, o).(group).Hooks[0].Command)
		if told := json.Valid([]byte(out)) && strings.Contains(out, "make install"); err != nil || told != (event.Moment == Start) {
			t.Errorf("%s without remit: %q, %v", event.Name, out, err)
		}
	}
	if err := os.MkdirAll(filepath.Join(o.Root, "go/bin"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("/bin/echo", filepath.Join(o.Root, "go/bin/remit")); err != nil {
		t.Fatal(err)
	}
	if out, err := run(entry.Command, entry.Args...); err != nil || out != "serve --root ${workspaceFolder}\n" {
		t.Errorf("the server with remit off the PATH: %q, %v", out, err)
	}
}

// FuzzEdits checks, for any input that a part accepts, that adding twice changes nothing more and that the addition
// can be removed.
func FuzzEdits(f *testing.F) {
	for _, seed := range []string{"", commented, tomlSettings, yamlModes, `{"hooks":{"Stop":[1 ,2 ]},"mcpServers":null}`, "customModes: []", "{/**/}"} {
		f.Add([]byte(seed))
	}
	claude, _ := FindAgent(Claude)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, p := range []part{server{key: "mcpServers"}, hookSettings{claude}, codexServer{}, rooMode{}} {
			once, err := p.add(data, Options{})
			if err != nil {
				continue
			}
			if twice, err := p.add(once, Options{}); err != nil || string(twice) != string(once) {
				t.Fatalf("%T: %q, then %q, %v", p, once, twice, err)
			}
			removed, err := p.remove(once)
			if err == nil && isJSON(once) && len(removed) > 0 {
				_, err = hujson.Parse(removed)
			}
			if err != nil || string(removed) == string(once) {
				t.Fatalf("%T: removing from %q gave %q, %v", p, once, removed, err)
			}
		}
	})
}

func TestInstallingAgainStopsARepeatedNotice(t *testing.T) {
	old := `{"hooks": {"PreToolUse": [{"hooks": [{"command": "exec remit hook claude PreToolUse; echo ` + missing + `"}]}]}}`
	o := project(t, map[string]string{".claude/settings.json": old})
	claude, _ := Find("claude-code")
	if !claude.RepeatsNotice(o.Root) {
		t.Error("the first release's hook is not recognised")
	}
	install(t, claude.Name, o)
	if claude.RepeatsNotice(o.Root) {
		t.Error("the notice is still repeated")
	}
}
