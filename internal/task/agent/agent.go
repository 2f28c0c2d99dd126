// Package agent drives coding agents' command-line programs.
//
// Each is spoken to in the protocol in which it can ask for permission: Claude
// Code in its stream of JSON, Gemini and Copilot in the Agent Client Protocol,
// Codex as an app server. Any other program gets its prompt on standard input.
// All run with the user's own log-in, and are configured for one session only.
// A prompt is never an argument, so it cannot become a flag.
//
// The package holds no policy: a [Host] receives the agent's events and answers its requests.
package agent

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/command/sandbox"
	"remit/internal/fault"
	"remit/internal/git"
)

// Builtin lists the agents that need no configuration, in their default order.
func Builtin() []string { return []string{"claude", "codex", "gemini", "copilot"} }

// Agent is an installed program.
type Agent struct {
	Name string
	argv []string
	open func(context.Context, *Session) (protocol, error)
}

// Find looks up an agent's program. If command is given, the agent is that command, and its program may be a path
// relative to root. Otherwise name must be a built-in agent.
func Find(name string, command []string, root string) (Agent, error) {
	a := Agent{Name: name, argv: slices.Clone(command), open: openCommand}
	if len(command) == 0 {
		a.argv = []string{name}
		switch name {
		case "claude":
			a.open = openClaude
		case "codex":
			a.open = openCodex
		case "gemini":
			a.open = openGemini
		case "copilot":
			a.open = openCopilot
		default:
			return Agent{}, fault.New(fault.Validation, "there is no agent named %q", name)
		}
	}
	program := a.argv[0]
	if strings.ContainsAny(program, `/\`) && !filepath.IsAbs(program) {
		program = filepath.Join(root, program)
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return Agent{}, fault.New(fault.Harness, "the agent %s is not installed: remit cannot find the program %s", name, a.argv[0]).
			With("agent", name).Then("Install it on remit's PATH and log in to it, or choose another agent.")
	}
	a.argv[0] = path
	return a, nil
}

// Setup says where and how an agent runs.
type Setup struct {
	Dir    string
	Env    []string
	Server Server
	Host   Host
	Start  func(context.Context, sandbox.Command) (*sandbox.Process, error)
}

// Server is an MCP server on standard input and output, whose tools the agent
// may call without asking.
type Server struct {
	Name    string
	Command string
	Args    []string
	Env     map[string]string
}

// Host receives an agent's events and answers its requests. It is called from several goroutines.
type Host interface {
	// Event receives what the agent says and does.
	Event(Event)
	// Permit allows an action, or returns the reason to give the agent.
	Permit(context.Context, Action) error
	// Ask returns the answer to the agent's question.
	Ask(ctx context.Context, question string, options []string) (string, error)
}

// EventKind classifies events.
type EventKind string

// The kinds of event.
const (
	Said   EventKind = "said"   // a message, or a line of a command's output
	Acted  EventKind = "acted"  // a tool was called
	Warned EventKind = "warned" // a retry, or a line on standard error
	Alive  EventKind = "alive"  // any other sign of life; it has no text
)

// Event is something that the agent said or did.
type Event struct {
	Kind EventKind
	Text string
}

// Action is what an agent asks permission for. If Writes, Command and ReadOnly are all unset, remit knows only its
// title.
type Action struct {
	Title    string
	Writes   []string // file paths, absolute or relative to the working folder
	Command  string   // a shell command
	ReadOnly bool
}

// Usage is what a session has cost, as far as the agent reports it.
type Usage struct {
	InputTokens  int64   `json:"inputTokens,omitempty"`
	OutputTokens int64   `json:"outputTokens,omitempty"`
	USD          float64 `json:"usd,omitempty"`
}

// Plus adds two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.InputTokens + v.InputTokens, u.OutputTokens + v.OutputTokens, u.USD + v.USD}
}

// String formats the usage. It is empty if the agent reported none.
func (u Usage) String() string {
	switch {
	case u == Usage{}:
		return ""
	case u.USD == 0:
		return fmt.Sprintf("%d tokens in, %d out", u.InputTokens, u.OutputTokens)
	}
	return fmt.Sprintf("%d tokens in, %d out, $%.2f", u.InputTokens, u.OutputTokens, u.USD)
}

// Environment returns env without the variables that an enclosing agent or git command has set. An agent that sees
// them refuses to start, joins the enclosing session or works in the wrong repository. Log-ins and settings are kept.
func Environment(env []string) []string {
	prefixes := []string{
		"CLAUDECODE=", "CLAUDE_CODE_ENTRYPOINT=", "CLAUDE_CODE_SESSION_ID=", "CLAUDE_CODE_SSE_PORT=", "CLAUDE_PROJECT_DIR=",
		"CODEX_SANDBOX", "CODEX_THREAD_ID=", "COPILOT_AGENT_SESSION_ID=", "COPILOT_CLI=",
		"GEMINI_CLI=", "GEMINI_CLI_IDE_", "GEMINI_SESSION_ID=", "GEMINI_PROJECT_DIR=",
		"PWD=", "OLDPWD=",
	}
	return slices.DeleteFunc(git.WithoutLocation(env), func(entry string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
}
