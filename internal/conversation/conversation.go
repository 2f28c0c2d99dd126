// Package conversation follows the agents that a person has open in an editor or
// a terminal, from what their hooks report, and hands them a plan's items.
//
// Three kinds of process meet here, through small files and no daemon. A hook
// reports through a [Tracker], and gets back what there is to tell its agent. The
// dashboard and `remit run` call [List]. The supervisor offers a plan's item as a
// [Handoff], which a conversation takes when it opens or ends a turn.
package conversation

import (
	"slices"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/text/words"
)

// State is what a conversation is doing.
type State string

// The states.
const (
	Working State = "working"
	Idle    State = "idle"
	Waiting State = "waiting" // for a person's answer or approval
	Stalled State = "stalled" // it began a turn, and has been silent since
)

const (
	// stallAfter is how long a turn may be silent before it is shown as stalled.
	stallAfter = 10 * time.Minute
	// forgetAfter is how long a silent conversation is listed.
	forgetAfter = 8 * time.Hour
)

// Conversation is a live conversation, as a person sees it.
type Conversation struct {
	ID        string    `json:"id"`
	Workspace string    `json:"workspace"`
	Client    string    `json:"client"`
	Intent    string    `json:"intent_id,omitempty"`
	Item      string    `json:"item,omitempty"` // the plan's item that it holds
	State     State     `json:"state"`
	Why       string    `json:"why,omitempty"` // what it waits for
	Seen      time.Time `json:"seen"`          // its last hook

	record record
}

// URL identifies a conversation in the ledger.
func URL(id string) string { return "remit://conversations/" + id }

// List returns a repository's live conversations, by id.
func List(r *governance.Repo) ([]Conversation, error) {
	records, err := storeOf(r).all()
	records = slices.DeleteFunc(records, func(rec record) bool { return !rec.live(records) })
	if err != nil || len(records) == 0 {
		return nil, err
	}
	requests, err := r.Requests()
	if err != nil {
		return nil, err
	}
	handoffs, err := Handoffs(r)
	var all []Conversation
	for _, rec := range records {
		c := Conversation{ID: rec.ID, Workspace: r.Name, Client: rec.Client, Intent: rec.Intent, State: rec.State, Seen: rec.Seen, record: rec}
		if h := heldBy(handoffs, rec.ID); h != nil {
			c.Item = h.Item
		}
		switch i := slices.IndexFunc(requests, c.waitsFor); {
		case i >= 0:
			c.State, c.Why = Waiting, requests[i].ID+": "+words.Line(requests[i].Title, 200)
		case c.State == Waiting:
			c.Why = "it asks in its own window"
		case c.State == Working && time.Since(c.Seen) > stallAfter:
			c.State = Stalled
		}
		all = append(all, c)
	}
	return all, err
}

// waitsFor reports whether a request is the conversation's, and it has done nothing since.
// One that is made through MCP, or by the check of its item, names no conversation, so its intent has to do.
func (c Conversation) waitsFor(q governance.Request) bool {
	rec := c.record
	if q.Status != governance.Waiting || q.Actor.Task != "" {
		return false
	} else if strings.HasPrefix(q.Actor.URL, URL("")) {
		return q.Actor.URL == URL(rec.ID) && (rec.State == Idle || q.Created.After(rec.Acted))
	}
	return rec.Intent != "" && q.Intent == rec.Intent && (q.Actor.URL != "" || c.Item != "") && q.Created.After(rec.Began)
}

// live reports whether the conversation may still be open. A client's process has one
// conversation at a time, so a newer one there has replaced it.
func (rec record) live(others []record) bool {
	running, known := rec.Process.running()
	replaced := func(other record) bool { return other.Process == rec.Process && other.Seen.After(rec.Seen) }
	return time.Since(rec.Seen) < forgetAfter && (!known || running && !slices.ContainsFunc(others, replaced))
}
