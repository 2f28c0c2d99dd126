package clients

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/command/loginshell"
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
	bare      bool   // the client passes on only the variables that the entry names, as ${env:NAME}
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
		if !s.bare {
			return nil
		}
		return restoreEnvironment(entry, displayVariables+" "+loginVariables, func(name string) string { return "${env:" + name + "}" })
	})
}

// The desktop sets these variables, so a login shell does not know them.
const (
	displayVariables = "DISPLAY WAYLAND_DISPLAY XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS"
	loginVariables   = "XAUTHORITY SSH_AUTH_SOCK" // they change with each login
)

// restoreEnvironment makes an entry ask for the login environment, and gives it some variables besides. What the entry
// has already stays.
func restoreEnvironment(entry node, names string, value func(name string) string) error {
	env, err := entry.ensure("env", "{}")
	if err != nil {
		return err
	}
	if env.index(loginshell.Variable) < 0 {
		env.set(loginshell.Variable, "1")
	}
	for name := range strings.FieldsSeq(names) {
		if env.index(name) < 0 && value(name) != "" {
			env.set(name, value(name))
		}
	}
	return nil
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
