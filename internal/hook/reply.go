package hook

import (
	"encoding/json"
	"io"
	"strings"

	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/text/plainjson"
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
	text, encodeErr := plainjson.Marshal(map[string]*fault.Error{"error": fault.From(err)})
	if encodeErr != nil {
		return reply{refuse: err.Error()}
	}
	return reply{refuse: string(text)}
}

// told words an error that comes too late to refuse anything, for both the agent and the person.
func told(err error) reply {
	if err == nil {
		return reply{}
	}
	r := reply{agent: refusal(err).refuse, person: "remit: " + err.Error()}
	if fault.From(err).Details["standing"] == true {
		r.person += " The agent has already made this change: restore it, or accept it with `remit resolve`."
	}
	return r
}

// and returns the reply with what another one tells the agent and the person.
func (r reply) and(other reply) reply {
	r.agent = strings.TrimSpace(r.agent + "\n" + other.agent)
	r.person = strings.TrimSpace(r.person + "\n" + other.person)
	return r
}

// send writes a reply in the terms of the client that called.
func (c *call) send(w io.Writer, r reply) error {
	worded := clients.Reply{Refuse: r.refuse, Ask: r.ask, Agent: r.agent, Person: r.person}
	if c.event.Moment == clients.Stop {
		worded.Agent = "" // it is no longer listening
	}
	if r.command != "" {
		var arguments map[string]any
		err := json.Unmarshal(c.Input, &arguments)
		if err != nil {
			return err
		}
		arguments["command"] = r.command
		if worded.Input, err = json.Marshal(arguments); err != nil {
			return err
		}
	}
	text, err := c.agent.Encode(worded, c.event)
	if err == nil && len(text) > 0 {
		_, err = w.Write(text)
	}
	return err
}
