package main

import (
	"context"
	_ "embed" // for the manifest
	"encoding/json"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/mod/semver"
)

// manifestBase is the part of an MCPB manifest that is the same in every build.
//
//go:embed manifest.json
var manifestBase []byte

type object = map[string]any

// bundle returns the MCP bundle, which Claude Desktop installs when it is opened.
func (r *release) bundle(ctx context.Context) (file, error) {
	var manifest object
	err := json.Unmarshal(manifestBase, &manifest)
	if err != nil {
		return file{}, err
	}
	if manifest["tools"], err = r.tools(ctx); err != nil {
		return file{}, err
	}
	program := r.program
	program.name = "server/" + program.name
	manifest["version"] = semantic(r.version)
	manifest["server"] = object{"type": "binary", "entry_point": program.name, "mcp_config": launch(runtime.GOOS, program.name)}
	manifest["compatibility"] = object{"platforms": []string{strings.Replace(runtime.GOOS, "windows", "win32", 1)}}
	text, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return file{}, err
	}
	return zipOf(r.name()+".mcpb", slices.Concat([]file{{name: "manifest.json", data: text}, program}, r.legal))
}

func launch(system, program string) object {
	command := []string{"${__dirname}/" + program, "serve-bundle", "${user_config.folders}"}
	if system != "windows" {
		// Some versions of Claude Desktop unpack a bundle without its files' modes.
		command = append([]string{"/bin/sh", "-c", `test -x "$0" || /bin/chmod u+x "$0"; exec "$0" "$@"`}, command...)
	}
	return object{"command": command[0], "args": command[1:]}
}

// semantic returns the semantic version that a manifest needs. An untagged build
// sorts before every release.
func semantic(version string) string {
	version = strings.TrimPrefix(version, "v")
	if semver.IsValid("v"+version) && strings.Count(version, ".") >= 2 {
		return version
	}
	return "0.0.0-dev"
}

// tools returns what the installation dialog lists.
func (r *release) tools(ctx context.Context) (tools []object, err error) {
	transport := &mcp.CommandTransport{Command: exec.CommandContext(ctx, r.binary, "serve")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "dist", Version: r.version}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		tools = append(tools, object{"name": tool.Name, "description": tool.Description})
	}
	return tools, nil
}
