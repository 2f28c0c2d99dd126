package hook

import (
	"encoding/json"
	"io"
	"strings"

	"remit/internal/clients"
	"remit/internal/fault"
)

// reply is a hook's answer in remit's terms. It has no way to say "allow":
// the zero reply leaves the call to the client's own permissions.
type reply struct {
	refuse  string // why the tool may not run, or the agent not stop
	ask     string // what the client is to ask the person
	command string // to run in place of the agent's
	agent   string // to add to the agent's context
	person  string // to show to the person
}

// refusal gives the same JSON that remit's own tools refuse with.
func refusal(err error) reply {
	var text strings.Builder
	if encode(&text, object{"error": fault.From(err)}) != nil {
		return reply{refuse: err.Error()}
	}
	return reply{refuse: strings.TrimSpace(text.String())}
}

type object map[string]any

// put adds a member unless its text is empty.
func (o object) put(key, text string) {
	if text != "" {
		o[key] = text
	}
}

func encode(w io.Writer, value object) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// write renders the reply for a client. It sends only the members that are needed,
// because Codex discards a whole reply that has one that it does not expect.
func (r reply) write(w io.Writer, client string, event clients.Event, input json.RawMessage) error {
	if r == (reply{}) {
		return nil
	}
	top := object{}
	specific := object{}
	if client == clients.Copilot {
		specific = top
		// Copilot shows a person nothing but progress lines.
		if r.person != "" {
			if err := encode(w, object{"type": "progress", "message": r.person}); err != nil {
				return err
			}
		}
	} else {
		top.put("systemMessage", r.person)
	}
	specific.put("additionalContext", r.agent)
	switch {
	case r.refuse != "" && (event.Moment == clients.Stop || client == clients.Gemini):
		top["decision"], top["reason"] = "block", r.refuse
	case r.refuse != "":
		specific["permissionDecision"], specific["permissionDecisionReason"] = "deny", r.refuse
	case r.ask != "":
		specific["permissionDecision"], specific["permissionDecisionReason"] = "ask", r.ask
	}
	if r.command != "" {
		arguments := object{}
		if err := json.Unmarshal(input, &arguments); err != nil {
			return err
		}
		arguments["command"] = r.command
		specific[rewriteMember(client)] = arguments
	}
	if client != clients.Copilot && len(specific) > 0 {
		specific["hookEventName"] = event.Name
		top["hookSpecificOutput"] = specific
	}
	return encode(w, top)
}

// rewriteMember names the member in which a client takes other arguments for a
// tool. Codex has none that works without also answering "allow".
func rewriteMember(client string) string {
	switch client {
	case clients.Claude:
		return "updatedInput"
	case clients.Gemini:
		return "tool_input"
	case clients.Copilot:
		return "modifiedArgs"
	}
	return ""
}
