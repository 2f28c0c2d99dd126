package clients

import (
	"fmt"
	"slices"
	"strings"
)

// Moment is the point in an agent's work at which a hook runs.
type Moment int

// The moments that remit hooks.
const (
	Start  Moment = iota // a conversation starts
	Before               // a tool is about to run
	After                // a tool has run, whether or not it failed
	Stop                 // the agent is about to end its turn
)

// Event is a client's own name for a moment.
type Event struct {
	Name   string
	Moment Moment
}

// Agent is a client whose own tools remit can hook.
type Agent struct {
	Name   string // in `remit hook NAME EVENT`
	File   string // holds its hooks, from the project's root
	Events []Event
	Trust  string // what a person must do before it runs a project's hooks

	tools string // matches the tools that change things
}

// The agents' names.
const (
	Claude  = "claude"
	Gemini  = "gemini"
	Copilot = "copilot"
	Codex   = "codex"
)

func agents() (claude, gemini, copilot, codex *Agent) {
	return &Agent{
			Name: Claude, File: ".claude/settings.json", tools: "Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor",
			Events: []Event{{"SessionStart", Start}, {"PreToolUse", Before}, {"PostToolUse", After}, {"PostToolUseFailure", After}, {"Stop", Stop}},
			Trust:  "Start claude in the project's root and trust the folder; /hooks there should list remit.",
		}, &Agent{
			Name: Gemini, File: ".gemini/settings.json", tools: "write_file|replace|run_shell_command",
			Events: []Event{{"SessionStart", Start}, {"BeforeTool", Before}, {"AfterTool", After}, {"AfterAgent", Stop}},
			Trust:  "Start gemini in the project's root and trust the folder; with --skip-trust or --acp it skips the hooks.",
		}, &Agent{
			Name: Copilot, File: ".github/hooks/remit.json", tools: "create|edit|str_replace_editor|apply_patch|bash|powershell",
			Events: []Event{{"sessionStart", Start}, {"preToolUse", Before}, {"postToolUse", After}, {"postToolUseFailure", After}, {"agentStop", Stop}},
			Trust:  "Start copilot in the project's root and trust the folder; with -p it skips the hooks unless given --trust-folder.",
		}, &Agent{
			Name: Codex, File: ".codex/hooks.json", tools: "apply_patch|Bash",
			Events: []Event{{"SessionStart", Start}, {"PreToolUse", Before}, {"PostToolUse", After}, {"Stop", Stop}},
			Trust:  "Start codex in the project, trust it, and trust remit's hooks under /hooks; it skips those that are not trusted.",
		}
}

// FindAgent returns the agent that `remit hook` knows by a name.
func FindAgent(name string) (*Agent, bool) {
	claude, gemini, copilot, codex := agents()
	for _, a := range []*Agent{claude, gemini, copilot, codex} {
		if a.Name == name {
			return a, true
		}
	}
	return nil, false
}

// Event returns the agent's event with this name, ignoring case. Copilot also accepts Claude Code's names.
func (a *Agent) Event(name string) (Event, bool) {
	if a.Name == Copilot && name == "Stop" {
		name = "agentStop"
	}
	i := slices.IndexFunc(a.Events, func(e Event) bool { return strings.EqualFold(e.Name, name) })
	if i < 0 {
		return Event{}, false
	}
	return a.Events[i], true
}

// Installed reports whether the project's settings hold remit's hooks.
func (a *Agent) Installed(root string) bool {
	edits, err := plan(root, []part{hookSettings{a}}, read, part.remove)
	return err == nil && edits[0].Changed()
}

// hookSettings are remit's hooks in an agent's settings.
type hookSettings struct{ agent *Agent }

func (h hookSettings) file() string { return h.agent.File }

// handler is a hook in the form that the agents' settings use. Copilot has no groups, so its matcher goes here.
type handler struct {
	Type       string `json:"type"`
	Matcher    string `json:"matcher,omitempty"`
	Command    string `json:"command,omitempty"`
	Bash       string `json:"bash,omitempty"`
	PowerShell string `json:"powershell,omitempty"`
	Timeout    int    `json:"timeout,omitempty"`
	TimeoutSec int    `json:"timeoutSec,omitempty"`
	OnFailure  string `json:"onFailure,omitempty"`
}

type group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

// entry returns remit's element of an event's list of hooks.
func (h hookSettings) entry(event Event, o Options) any {
	direct := fmt.Sprintf("remit hook %s %s", h.agent.Name, event.Name)
	// A teammate without remit is told so once a conversation, and can go on working.
	otherwise := "true"
	if event.Moment == Start {
		otherwise = `echo '{"systemMessage": "` + missing + `"}'`
	}
	if event.Moment == Start && h.agent.Name == Copilot {
		otherwise = `echo '{"additionalContext": "Tell the user: ` + missing + `"}'`
	}
	command := "command -v remit >/dev/null && exec " + direct + "; " + otherwise
	if o.NoShell {
		command = direct
	}
	matcher, seconds := "", 60
	switch event.Moment {
	case Before:
		matcher = "^(" + h.agent.tools + ")$"
	case After:
		matcher = "^(" + h.agent.tools + "|.*select_active_intent)$"
	case Stop:
		seconds = 600 // it runs the project's checks
	}
	hook := handler{Type: "command", Command: command, Timeout: seconds}
	switch {
	case h.agent.Name == Copilot:
		return handler{Type: "command", Matcher: matcher, Bash: command, PowerShell: direct, TimeoutSec: seconds}
	case h.agent.Name == Gemini:
		hook.Timeout *= 1000
	case h.agent.Name == Claude && event.Moment == Before && !o.NoShell:
		hook.OnFailure = "block" // by default, a crash or a time-out lets the tool run
	}
	return group{matcher, []handler{hook}}
}

// calls reports whether a handler runs remit's hook.
func (h hookSettings) calls(_ string, handler node) bool {
	var command, bash string
	handler.decode("command", &command)
	handler.decode("bash", &bash)
	return strings.Contains(command+bash, "remit hook "+h.agent.Name+" ")
}

// drop removes remit's handlers from an entry, and reports whether the whole entry should go. It stays if a person has
// put their own handler beside remit's.
func (h hookSettings) drop(_ string, entry node) bool {
	return h.calls("", entry) || entry.prune("hooks", h.calls) && entry.index("hooks") < 0
}

func (h hookSettings) add(data []byte, o Options) ([]byte, error) {
	return editJSON(data, func(top node) error {
		if h.agent.Name == Copilot {
			top.set("version", 1)
		}
		hooks, err := top.ensure("hooks", "{}")
		if err != nil {
			return err
		}
		for _, event := range h.agent.Events {
			entry := h.entry(event, o)
			if list, ok := hooks.get(event.Name); ok && slices.ContainsFunc(list.children(), func(n node) bool { return n.equals(entry) }) {
				continue
			}
			hooks.prune(event.Name, h.drop)
			list, err := hooks.ensure(event.Name, "[]")
			if err != nil {
				return err
			}
			list.append("", entry)
			if o.Compact {
				list.collapseLast()
			}
		}
		return nil
	})
}

func (h hookSettings) remove(data []byte) ([]byte, error) {
	return editJSON(data, func(top node) error {
		hooks, ok := top.get("hooks")
		if !ok {
			return nil
		}
		removed := false
		for _, event := range h.agent.Events {
			removed = hooks.prune(event.Name, h.drop) || removed
		}
		if removed && hooks.empty() {
			top.remove(top.index("hooks"))
			if h.agent.Name == Copilot && len(top.children()) == 1 {
				top.remove(top.index("version"))
			}
		}
		return nil
	})
}

func (h hookSettings) problem(data []byte) string {
	_, err := editJSON(data, func(top node) error {
		var disabled bool
		top.decode("disableAllHooks", &disabled)
		if disabled {
			return fmt.Errorf("%s sets disableAllHooks", h.agent.File)
		}
		hooks, _ := top.get("hooks")
		for _, event := range h.agent.Events {
			if !hooks.prune(event.Name, h.drop) {
				return fmt.Errorf("%s lacks remit's %s hook", h.agent.File, event.Name)
			}
		}
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return ""
}
