// Package clients knows each MCP client: how to add remit to its settings and remove it, and how its hooks speak.
//
// The files belong to people, so every edit is made in place: comments, order, layout and other servers stay byte for
// byte. A project's settings get committed, so they hold nothing specific to one machine. Only Claude Desktop, which
// has no project settings and starts servers with a bare environment, is given absolute paths.
package clients

import (
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

// name is what remit is called in every client's settings.
const name = "remit"

// Client is a program that remit can be installed in. Each is described in a file of its own, which calls [register].
type Client struct {
	Name  string // as on the command line
	Title string
	Next  string // what a person does after installing
	Agent *Agent // nil for a client without hooks

	order int // its place in lists
	parts []part
	signs signs
	fork  *Client // the Name, Title and Next of another program that reads the same files
	// settings are the files and folders, from a project's root, through which remit or its hooks can be registered,
	// replaced or switched off. userSettings returns the same of the user's own, as absolute paths.
	settings     []setting
	userSettings func(home string) []string
	switches     []offSwitch
}

var all []Client

func register(c Client) {
	i, _ := slices.BinarySearchFunc(all, c.order, func(other Client, order int) int { return other.order - order })
	all = slices.Insert(all, i, c)
}

// part is remit's section of one settings file. Its methods receive the file's content with LF line ends, which is
// empty when there is no file.
type part interface {
	// file is the path from the project's root, or an absolute one.
	file() string
	add(data []byte, o Options) ([]byte, error)
	// remove returns no content when nothing else is left in the file.
	remove(data []byte) ([]byte, error)
}

// Options describe an installation.
type Options struct {
	Root string // the project
	// NoShell starts remit directly. The default goes through sh, which can
	// tell a teammate who lacks remit how to get it, but which Windows lacks.
	NoShell bool
	NoHooks bool
	// Compact writes each hook on one line, for a file that no formatter reads.
	Compact bool

	// For a desktop client.
	Binary string   // absolute
	Roots  []string // absolute; added to those that it already has
	Path   string   // the PATH for git and the project's tools
}

// Desktop is the one client whose settings are the user's, not a project's.
const Desktop = "claude-desktop"

// All lists the clients.
func All() []Client { return slices.Clone(all) }

// Names lists the clients' names.
func Names() (names []string) {
	for _, c := range All() {
		names = append(names, c.Name)
		if c.fork != nil {
			names = append(names, c.fork.Name)
		}
	}
	return names
}

// Find returns the client with this name, or whose agent has this name in `remit hook`.
func Find(client string) (Client, error) {
	if i := slices.IndexFunc(all, func(c Client) bool { return c.Name == client || c.Agent != nil && c.Agent.Name == client }); i >= 0 {
		return all[i], nil
	}
	for _, c := range all {
		if c.fork != nil && c.fork.Name == client {
			c.Title, c.Next = c.fork.Title, c.fork.Next
			return c, nil
		}
	}
	return Client{}, fault.New(fault.Validation, "There is no client named %q. Did you mean %s?", client, yamlfile.Nearest(client, Names())).
		Then("Name one of %s.", strings.Join(Names(), ", "))
}
