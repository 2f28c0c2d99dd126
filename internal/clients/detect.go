package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// signs show that a client is in use.
type signs struct {
	program   string // on the PATH
	inProject string // paths, with spaces between them
	inHome    string // globs, likewise
}

// Detect says what shows that the client is used in a project or on this machine, or "" if nothing does. It starts no
// program.
func (c Client) Detect(root string) string {
	signs := c.signs
	for name := range strings.FieldsSeq(signs.inProject) {
		if _, err := os.Stat(locate(root, name)); err == nil {
			return "the project has " + name
		}
	}
	if _, err := exec.LookPath(signs.program); err == nil {
		return signs.program + " is on the PATH"
	}
	var found []string
	if home, err := os.UserHomeDir(); err == nil {
		for glob := range strings.FieldsSeq(signs.inHome) {
			matches, _ := filepath.Glob(locate(home, glob))
			found = append(found, matches...)
		}
	}
	if file := (desktopServer{}).file(); c.Name == Desktop && file != "" {
		found, _ = filepath.Glob(filepath.Dir(file))
	}
	if len(found) > 0 {
		return "it is installed on this machine"
	}
	return ""
}

// Files returns the project's files that hold remit once the client has it, from the project's root.
func (c Client) Files() (files []string) {
	for _, p := range c.parts {
		if c.Name != Desktop {
			files = append(files, p.file())
		}
	}
	return files
}

// RepeatsNotice reports whether the client's hooks, as an earlier remit wrote them, tell a teammate who lacks remit so
// before every tool call.
func (c Client) RepeatsNotice(root string) (repeats bool) {
	if c.Agent == nil {
		return false
	}
	data, _ := read(locate(root, c.Agent.File)) // Inspect reports a file that is unreadable or broken
	_, _ = editJSON(data, func(top node) error {
		hooks, ok := top.get("hooks")
		for _, event := range c.Agent.Events {
			if ok && event.Moment == Before {
				list, has := hooks.get(event.Name)
				repeats = has && strings.Contains(string(list.standard()), missing)
			}
		}
		return nil
	})
	return repeats
}
