package clients

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

// hookSettings are remit's hooks in an agent's settings.
type hookSettings struct{ agent *Agent }

func (h hookSettings) file() string { return h.agent.File }

// handler is a hook in the form that the agents' settings use.
type handler struct {
	Type       string `json:"type,omitempty"`
	Command    string `json:"command,omitempty"`
	Bash       string `json:"bash,omitempty"`
	PowerShell string `json:"powershell,omitempty"`
	Windows    string `json:"windows,omitempty"`
	Timeout    int    `json:"timeout,omitempty"`
	TimeoutSec int    `json:"timeoutSec,omitempty"`
	OnFailure  string `json:"onFailure,omitempty"`
	// AsyncRewake runs the hook in the background. If it exits with 2, its standard error starts a turn.
	AsyncRewake bool `json:"asyncRewake,omitempty"`
}

// group has no matcher, so that the client also reports the tools that remit does not know.
type group struct {
	Hooks []handler `json:"hooks"`
}

// hookCommand is how a client is to start remit for an event.
type hookCommand struct {
	Event
	direct string // starts remit
	// guarded is a line for sh that also works for a teammate without remit. With [Options.NoShell] it is direct.
	guarded string
	seconds int
}

// entry returns remit's element of an event's list of hooks.
func (h hookSettings) entry(event Event, o Options) any { return h.agent.entry(h.command(event, o)) }

func (h hookSettings) command(event Event, o Options) hookCommand {
	c := hookCommand{Event: event, direct: fmt.Sprintf("remit hook %s %s", h.agent.Name, event.Name), seconds: 60}
	if event.Moment == Stop {
		c.seconds = 600 // it runs the project's checks
	}
	// A teammate without remit is told so once a conversation, and can go on working.
	var reply Reply
	if event.Moment == Start {
		reply.Person = missing
		if h.agent.tellsThroughAgent {
			reply = Reply{Agent: "Tell the user: " + missing}
		}
	}
	otherwise := "true"
	if text, _ := h.agent.Encode(reply, event); len(text) > 0 {
		otherwise = "echo '" + strings.TrimSpace(string(text)) + "'"
	}
	c.guarded = ifInstalled(c.direct, otherwise)
	if h.agent.editor {
		c.guarded = editorPath + c.guarded
	}
	if o.NoShell {
		c.guarded = c.direct
	}
	return c
}

func ifInstalled(command, otherwise string) string {
	return "command -v remit >/dev/null && exec " + command + "; " + otherwise
}

// ownLine matches the command lines that remit writes for a hook, and those of earlier releases.
var ownLine = lazy.Regexp(`^(?:` + regexp.QuoteMeta(editorPath) + `)?(?:command -v remit >/dev/null && )?(?:exec )?(?:[^\s;&|=]*[/\\])?` +
	`remit hook \S+ \w+(?:; (?:true|echo '[^']*'|echo [^';&|]*))?$`)

// hookLine returns a handler's command line if that runs remit's hook, or else "".
func (h hookSettings) hookLine(handler node) string {
	var command, bash string
	handler.decode("command", &command)
	handler.decode("bash", &bash)
	if !strings.Contains(command+bash, "remit hook "+h.agent.Name+" ") {
		return ""
	}
	return command + bash
}

// calls reports whether a handler runs remit's hook, in a form that remit wrote.
func (h hookSettings) calls(_ string, handler node) bool {
	return ownLine().MatchString(h.hookLine(handler))
}

// customized reports whether a person has added to remit's command for an event. That line is theirs to keep, and
// another beside it would run the hook twice.
func (h hookSettings) customized(hooks node, event Event) bool {
	list, ok := hooks.get(event.Name)
	return ok && slices.ContainsFunc(list.children(), func(entry node) bool {
		handlers := []node{entry}
		if inner, ok := entry.get("hooks"); ok {
			handlers = inner.children()
		}
		return slices.ContainsFunc(handlers, func(n node) bool { return h.hookLine(n) != "" && !h.calls("", n) })
	})
}

// drop removes remit's handlers from an entry, and reports whether the whole entry should go. It stays if a person has
// put their own handler beside remit's.
func (h hookSettings) drop(_ string, entry node) bool {
	return h.calls("", entry) || entry.prune("hooks", h.calls) && entry.index("hooks") < 0
}

func (h hookSettings) add(data []byte, o Options) ([]byte, error) {
	return editJSON(data, func(top node) error {
		if h.agent.versioned {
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
			if h.customized(hooks, event) {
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
			if h.agent.versioned && len(top.children()) == 1 {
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
			if !h.customized(hooks, event) && !hooks.prune(event.Name, h.drop) && event.Moment != Prompt {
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
