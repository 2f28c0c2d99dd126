package clients

import (
	"bytes"
	"encoding/json"
)

// Reply is a hook's answer in remit's terms. It has no way to say "allow": the zero reply leaves the call to the
// client's own permissions.
type Reply struct {
	Refuse string          // why the tool may not run, or the agent not stop
	Ask    string          // what the client is to ask the person
	Input  json.RawMessage // the tool's arguments, if they are replaced
	Agent  string          // to add to the agent's context
	Person string          // to show to the person
}

// Encode words a reply as the agent expects it: lines of JSON, or nothing.
func (a *Agent) Encode(r Reply, event Event) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, line := range a.render(r, event) {
		if err := encoder.Encode(line); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

type object map[string]any

// put adds a member unless its text is empty.
func (o object) put(key, text string) object {
	if text != "" {
		o[key] = text
	}
	return o
}

// decide adds the refusal of a tool, or the question about it.
func (o object) decide(r Reply) object {
	switch {
	case r.Refuse != "":
		o["permissionDecision"], o["permissionDecisionReason"] = "deny", r.Refuse
	case r.Ask != "":
		o["permissionDecision"], o["permissionDecisionReason"] = "ask", r.Ask
	}
	return o
}

// block adds the other form of a refusal, which most clients want when an agent stops.
func (o object) block(r Reply) object {
	if r.Refuse != "" {
		o["decision"], o["reason"] = "block", r.Refuse
	}
	return o
}

// around returns the reply with the members that belong to its event, or no line if there is nothing to say.
func (o object) around(specific object, e Event) []object {
	if len(specific) > 0 {
		specific["hookEventName"] = e.Name
		o["hookSpecificOutput"] = specific
	}
	if len(o) == 0 {
		return nil
	}
	return []object{o}
}

// nested words a reply in Claude Code's format, which other clients have taken up. It has only the members that are
// needed, because Codex discards a whole reply that has one that it does not expect.
func nested(r Reply, e Event, inputMember string) []object {
	top, specific := object{}.put("systemMessage", r.Person), object{}.put("additionalContext", r.Agent)
	if e.Moment == Stop {
		top.block(r)
	} else {
		specific.decide(r)
	}
	if r.Input != nil {
		specific[inputMember] = r.Input
	}
	return top.around(specific, e)
}
