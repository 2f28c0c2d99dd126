package clients

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// missing is the message for a teammate who has not installed remit. It has no quotes, so that it can be put inside
// JSON inside a shell's single quotes.
const missing = "This project is governed by remit, which is not on your PATH. To install it, run make install in a clone of remit, then remit doctor here."

// editorPath adds the folders that remit is usually installed in, for a client that is started from a desktop.
const editorPath = `PATH="$PATH:$HOME/go/bin:$HOME/.local/bin"; `

// portable is the entry in the file that several clients read.
var portable = server{path: ".mcp.json", key: "mcpServers", typed: true}

// server is remit's entry in a project's list of MCP servers.
type server struct {
	path, key string
	typed     bool   // the entry names its transport
	editor    bool   // started from a desktop, perhaps without the user's PATH
	root      string // the client's variable for the project's folder
}

func (s server) file() string { return s.path }

func (s server) command(o Options) (string, []string) {
	args := []string{"serve"}
	if s.root != "" {
		args = append(args, "--root", s.root)
	}
	if o.NoShell {
		return name, args
	}
	script := `command -v remit >/dev/null && exec remit "$@"; echo '` + missing + `' >&2; exit 127`
	if s.editor {
		script = editorPath + script
	}
	return "sh", append([]string{"-c", script, name}, args...)
}

// keepFlags returns args plus the flags that a person had added to serve in old.
func keepFlags(args, old []string) []string {
	i := slices.Index(old, "serve")
	if i < 0 {
		return args
	}
	for flags := old[i+1:]; len(flags) > 0; flags = flags[1:] {
		if flags[0] == "--root" && len(flags) > 1 && (filepath.IsAbs(flags[1]) || slices.Contains(args, flags[1])) {
			flags = flags[1:]
		} else {
			args = append(args, flags[0])
		}
	}
	return args
}

func (s server) add(data []byte, o Options) ([]byte, error) {
	return editEntry(data, s.key, func(entry node, old []string) error {
		command, args := s.command(o)
		if s.typed {
			entry.set("type", "stdio")
		}
		entry.set("command", command)
		entry.set("args", keepFlags(args, old))
		return nil
	})
}

func (s server) remove(data []byte) ([]byte, error) {
	return editJSON(data, func(top node) error {
		top.prune(s.key, func(key string, _ node) bool { return key == name })
		return nil
	})
}

// editEntry edits remit's entry, keeping any members that a person added.
func editEntry(data []byte, key string, edit func(entry node, args []string) error) ([]byte, error) {
	return editJSON(data, func(top node) error {
		servers, err := top.ensure(key, "{}")
		if err != nil {
			return err
		}
		entry, err := servers.ensure(name, "{}")
		if err != nil {
			return err
		}
		if entry.index("url") >= 0 || entry.index("httpUrl") >= 0 {
			return errors.New("it already reaches a server named remit over HTTP")
		}
		var args []string
		entry.decode("args", &args)
		return edit(entry, args)
	})
}

// desktopServer is remit's entry in Claude Desktop's settings.
type desktopServer struct{}

func (desktopServer) file() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "Claude", "claude_desktop_config.json")
}

func (desktopServer) add(data []byte, o Options) ([]byte, error) {
	return editEntry(data, "mcpServers", func(entry node, args []string) error {
		if len(args) == 0 || args[0] != "serve" {
			args = []string{"serve"}
		}
		// A folder that has gone would keep the server from starting.
		for _, root := range roots(args) {
			if _, err := os.Stat(root); errors.Is(err, os.ErrNotExist) {
				i := slices.Index(args, root)
				args = slices.Delete(args, i-1, i+1)
			}
		}
		for _, root := range o.Roots {
			if !slices.Contains(roots(args), root) {
				args = append(args, "--root", root)
			}
		}
		entry.set("command", o.Binary)
		entry.set("args", args)
		env, err := entry.ensure("env", "{}")
		if err == nil {
			env.set("PATH", o.Path)
		}
		return err
	})
}

func roots(args []string) (roots []string) {
	for i := 1; i < len(args); i++ {
		if args[i-1] == "--root" {
			roots = append(roots, args[i])
		}
	}
	return roots
}

func (desktopServer) remove(data []byte) ([]byte, error) {
	return server{key: "mcpServers"}.remove(data)
}

func (desktopServer) problem(data []byte) (problem string) {
	_, err := editEntry(data, "mcpServers", func(entry node, args []string) error {
		var command string
		entry.decode("command", &command)
		if _, err := exec.LookPath(command); err != nil || !filepath.IsAbs(command) {
			return fmt.Errorf("it starts %q, which is not the absolute path of a program", command)
		}
		if len(roots(args)) == 0 {
			return errors.New("it names no --root")
		}
		for _, root := range roots(args) {
			if _, err := os.Stat(root); err != nil {
				return fmt.Errorf("its root %s is gone", root)
			}
		}
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return ""
}
