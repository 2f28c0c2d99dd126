package clients

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Launch is how a client's settings start remit. Only what remit itself installs is ever returned as one: a project's
// settings may come from anyone, and checking them must not run their commands.
type Launch struct {
	Args []string // the program first
	Dir  string
	Env  []string // nil for the caller's own
}

// launcher is a part that registers the server.
type launcher interface {
	// launch returns no arguments for an entry that a person has rewritten.
	launch(data []byte, root string) Launch
}

// Server returns how the client starts remit's server, and whether that is known.
func (c Client) Server(root string) (Launch, bool) {
	for _, p := range c.parts {
		if l, ok := p.(launcher); ok {
			launch := l.launch(readText(locate(root, p.file())), root)
			overHTTP := slices.ContainsFunc(launch.Args, func(arg string) bool { return strings.HasPrefix(arg, "--http") })
			return launch, len(launch.Args) > 0 && !overHTTP
		}
	}
	return Launch{}, false
}

// readText returns a file without its byte order mark. [Client.Inspect] reports one that cannot be read.
func readText(path string) []byte {
	data, _ := read(path)
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

// decodeAt reads the member at a path of names in a JSON file, if it is there.
func decodeAt(data []byte, into any, path ...string) {
	_, _ = editJSON(data, func(n node) error {
		for _, key := range path[:len(path)-1] {
			var ok bool
			if n, ok = n.get(key); !ok {
				return nil
			}
		}
		n.decode(path[len(path)-1], into)
		return nil
	})
}

type launchEntry struct {
	Command string
	Args    []string
	Env     map[string]string
}

func (s server) launch(data []byte, root string) Launch {
	var entry launchEntry
	decodeAt(data, &entry, s.key, name)
	return s.launchOf(append([]string{entry.Command}, entry.Args...), root)
}

// launchOf accepts a command line that starts as an installation wrote it. Flags for serve may follow.
func (s server) launchOf(line []string, root string) Launch {
	for _, noShell := range []bool{false, true} {
		command, args := s.command(Options{NoShell: noShell})
		if len(line) > len(args) && line[0] == command && slices.Equal(line[1:len(args)+1], args) {
			if i := slices.Index(line, s.root); s.root != "" {
				line[i] = root
			}
			return Launch{Args: line, Dir: root}
		}
	}
	return Launch{}
}

// launch trusts the whole entry, since the file is the user's own. The app starts it at the top of the disk, with little
// of the user's environment.
func (desktopServer) launch(data []byte, root string) Launch {
	var entry launchEntry
	decodeAt(data, &entry, "mcpServers", name)
	launch := Launch{Args: append([]string{entry.Command}, entry.Args...), Dir: filepath.VolumeName(root) + string(filepath.Separator), Env: []string{}}
	for variable := range strings.FieldsSeq("HOME LOGNAME SHELL USER APPDATA LOCALAPPDATA SYSTEMROOT TEMP USERPROFILE") {
		if value, ok := os.LookupEnv(variable); ok {
			launch.Env = append(launch.Env, variable+"="+value)
		}
	}
	for variable, value := range entry.Env {
		launch.Env = append(launch.Env, variable+"="+value)
	}
	return launch
}

// Hook returns how the agent starts remit before each of its tools. It reports false if its settings do that in some
// other way than this remit would install, or only for some tools.
func (a *Agent) Hook(root string) (Launch, bool) {
	event, _ := a.EventAt(Before)
	direct := Launch{Args: []string{name, "hook", a.Name, event.Name}, Dir: root}
	data := readText(locate(root, a.File))
	if a.entry == nil {
		return direct, bytes.Equal(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), pluginSource)
	}
	var entries []struct {
		handler
		group
		Matcher string
	}
	decodeAt(data, &entries, "hooks", event.Name)
	want := hookSettings{a}.command(event, Options{})
	for _, entry := range entries {
		for _, h := range append(entry.Hooks, entry.handler) {
			switch line := h.Command + h.Bash; {
			case entry.Matcher != "" && entry.Matcher != "*":
			case line == want.guarded:
				return Launch{Args: []string{"sh", "-c", line}, Dir: root}, true
			case line == want.direct:
				return direct, true
			}
		}
	}
	return Launch{}, false
}

// TrialWrite returns a payload in which the agent asks to write a file in a folder.
func (a *Agent) TrialWrite(dir string) []byte {
	tool, _, _ := strings.Cut(a.tools.write, " ")
	payload, _ := json.Marshal(object{ // it holds only text
		"session_id": "trial", "cwd": dir, "tool_name": tool, "tool_input": object{"file_path": filepath.Join(dir, "trial.txt"), "content": "trial\n"},
	})
	return payload
}

// offSwitch is a setting that keeps a client from running remit or its hooks.
type offSwitch struct {
	file   string // from the project's root, or from the user's home if it starts with "~/"
	member string // the names that lead to it, with spaces between them
	off    any    // a bool, or the text that a list must not hold
}

// SwitchedOff says which of the client's other settings keeps it from running remit, or "" if none is known to.
func (c Client) SwitchedOff(root string) string {
	for _, s := range c.switches {
		path := locate(root, s.file)
		if rest, ok := strings.CutPrefix(s.file, "~/"); ok {
			home, _ := os.UserHomeDir() // without one there is no such file
			path = locate(home, rest)
		}
		var value any
		members := strings.Fields(s.member)
		decodeAt(readText(path), &value, members...)
		if list, _ := value.([]any); slices.Contains(list, s.off) {
			return fmt.Sprintf("%s lists %v under %s", s.file, s.off, strings.Join(members, "."))
		} else if value == s.off {
			return fmt.Sprintf("%s sets %s to %v", s.file, strings.Join(members, "."), s.off)
		}
	}
	return ""
}
