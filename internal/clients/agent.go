package clients

import (
	"slices"
	"strings"
)

// Moment is the point in an agent's work at which a hook runs.
type Moment int

// The moments that remit hooks.
const (
	Start  Moment = iota // a conversation starts
	Prompt               // a turn begins; nothing is enforced then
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
	// Rewrites is set if a hook can replace a command without also allowing it.
	Rewrites bool
	// SavesLate is set if a file may reach the disk only after the hook that reports its edit.
	SavesLate bool

	tools tools
	// alsoRuns names the agents whose hooks it runs beside its own, and recognise reports whether it sent a payload to
	// one of those. If a project has several of these files, only the first one's hook answers.
	alsoRuns  []string
	recognise func(Envelope) bool
	// asks reports whether it shows a hook's question to a person. It is nil if it never does.
	asks func(Envelope) bool
	// ended reports whether the command that a call started in the background has come to its end. It is nil if that is never known.
	ended  func(e Envelope, callID string) bool
	render func(Reply, Event) []object

	entry             func(hookCommand) any // its form of a hook in File
	versioned         bool                  // File has "version": 1
	editor            bool                  // started from a desktop, perhaps without the user's PATH
	tellsThroughAgent bool                  // it shows a person nothing that a hook says at the start
}

// Envelope holds the members of a hook's payload that show who sent it, and in which mode.
type Envelope struct {
	EventName      string `json:"hook_event_name"`
	CallID         string `json:"tool_use_id"`
	Transcript     string `json:"transcript_path"`
	PermissionMode string `json:"permission_mode"`
	CursorVersion  string `json:"cursor_version"`
	Timestamp      any    `json:"timestamp"` // text or a number
	Prompt         any    `json:"prompt"`
}

// Notice returns the prompt with which a turn begins, if the client wrote it and not a person.
func (e Envelope) Notice() string {
	if text, _ := e.Prompt.(string); strings.HasPrefix(text, "<task-notification>") {
		return text
	}
	return ""
}

// FindAgent returns the agent that `remit hook` knows by a name.
func FindAgent(name string) (*Agent, bool) {
	for i := range all {
		if a := all[i].Agent; a != nil && a.Name == name {
			return a, true
		}
	}
	return nil, false
}

// AgentNames lists the names that `remit hook` knows.
func AgentNames() (names []string) {
	for _, c := range all {
		if c.Agent != nil {
			names = append(names, c.Agent.Name)
		}
	}
	return names
}

// Sender returns the agent that sent a payload to one of a's hooks, which is not always a.
func (a *Agent) Sender(e Envelope) *Agent {
	for i := range all {
		if other := all[i].Agent; other != nil && slices.Contains(other.alsoRuns, a.Name) && other.recognise(e) {
			return other
		}
	}
	return a
}

// Duplicates reports whether the agent, in running another's hook, also runs one of remit's that is to answer instead.
func (a *Agent) Duplicates(other *Agent, root string) bool {
	if other == a {
		return false
	}
	earlier := a.alsoRuns[:slices.Index(a.alsoRuns, other.Name)]
	return a.Installed(root) || slices.ContainsFunc(earlier, func(name string) bool {
		preferred, _ := FindAgent(name)
		return preferred.Installed(root)
	})
}

// Asks reports whether the agent will put a hook's question to a person.
func (a *Agent) Asks(e Envelope) bool { return a.asks != nil && a.asks(e) }

// CommandEnded reports whether the command that a call started in the background is known to have come to its end.
func (a *Agent) CommandEnded(e Envelope, callID string) bool {
	return a.ended != nil && a.ended(e, callID)
}

// Event returns the agent's event with this name, ignoring case. An agent also knows the names of those whose hooks it runs.
func (a *Agent) Event(name string) (Event, bool) {
	if i := slices.IndexFunc(a.Events, func(e Event) bool { return strings.EqualFold(e.Name, name) }); i >= 0 {
		return a.Events[i], true
	}
	for _, otherName := range a.alsoRuns {
		other, _ := FindAgent(otherName)
		if i := slices.IndexFunc(other.Events, func(e Event) bool { return e.Name == name }); i >= 0 {
			return a.EventAt(other.Events[i].Moment)
		}
	}
	return Event{}, false
}

// EventAt returns the first of the agent's events at a moment.
func (a *Agent) EventAt(moment Moment) (Event, bool) {
	if i := slices.IndexFunc(a.Events, func(e Event) bool { return e.Moment == moment }); i >= 0 {
		return a.Events[i], true
	}
	return Event{}, false
}

// Installed reports whether the project's settings hold remit's hooks.
func (a *Agent) Installed(root string) bool {
	c, _ := Find(a.Name)
	edits, err := plan(root, slices.DeleteFunc(slices.Clone(c.parts), func(p part) bool { return !isHooks(p) }), read, part.remove)
	return err == nil && edits[0].Changed()
}

// Kind is what a tool can do to files.
type Kind int

// The kinds of tool.
const (
	Unknown  Kind = iota // it may change any file
	Harmless             // it changes none, or only through calls that are hooked themselves
	Shell
	Write
	Delete
)

// tools lists an agent's own tools by kind, with spaces between their names.
type tools struct{ shell, write, delete, harmless string }

// KindOf returns the kind of one of the agent's tools.
func (a *Agent) KindOf(tool string) Kind {
	for kind, names := range [...]string{Harmless: a.tools.harmless, Shell: a.tools.shell, Write: a.tools.write, Delete: a.tools.delete} {
		for name := range strings.FieldsSeq(names) {
			if name == tool {
				return Kind(kind)
			}
		}
	}
	return Unknown
}
