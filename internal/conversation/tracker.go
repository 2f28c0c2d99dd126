package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"remit/governance"
	"remit/internal/workspace/state"
	"remit/trace"
)

// Caller is what a hook knows of its conversation.
type Caller struct {
	ID     string `json:"id"`
	Client string `json:"client"`
	Intent string `json:"intent_id,omitempty"`
	Pinned bool   `json:"pinned,omitempty"` // it cannot work under another intent
	// Unavailable is set if it is to get no work: a script runs it and expects only its own answer, it may
	// only plan, or a person has just interrupted it.
	Unavailable bool    `json:"unavailable,omitempty"`
	Process     Process `json:"process,omitzero"`
}

// Tracker takes one hook's reports.
type Tracker struct {
	Repo *governance.Repo
	Caller
	// Bind puts the conversation under an intent, or under none.
	Bind func(intent string) error
}

// report notes that the conversation is alive and in a state, and then changes its record.
func (t Tracker) report(s State, change func(*record)) error {
	return storeOf(t.Repo).update(t.ID, func(rec *record) {
		now := time.Now()
		if rec.State == Idle && s != Idle || rec.Began.IsZero() {
			rec.Began = now
		}
		rec.Caller, rec.State, rec.Seen = t.Caller, s, now
		change(rec)
	})
}

// Enters reports what the conversation does now.
func (t Tracker) Enters(s State) error { return t.report(s, func(*record) {}) }

// Started reports that the conversation has been opened or resumed. Clients also report that
// when they shorten its history, in the middle of a turn.
func (t Tracker) Started(midTurn bool) error {
	state.Sweep(storeOf(t.Repo).dir, 7*24*time.Hour)
	if midTurn {
		return t.Enters(Working)
	}
	return t.Enters(Idle)
}

// headStart is how long a person has to write first in a conversation that they have just opened.
const headStart = 5 * time.Second

// Wake returns the item with which a new conversation is to begin, if one is on offer and the person writes nothing.
func (t Tracker) Wake(ctx context.Context) (message string, err error) {
	opened := time.Now()
	if h, err := t.choose(record{Caller: t.Caller}); h == nil {
		return "", err
	}
	time.Sleep(headStart)
	live, err := List(t.Repo)
	i := slices.IndexFunc(live, func(c Conversation) bool { return c.ID == t.ID })
	if i < 0 || live[i].State != Idle || live[i].record.Prompted.After(opened) {
		return "", err
	}
	return t.take(ctx, live[i].record)
}

// Prompted reports that a person has written to the agent. That comes first, so an item that the conversation holds goes
// back on offer, at the cost of no retry. It returns what there is to tell the agent.
func (t Tracker) Prompted() (notice string, err error) {
	all, err := Handoffs(t.Repo)
	if h := heldBy(all, t.ID); h != nil {
		err = advance(t.Repo, h.ID, Taken, func(h *Handoff) error {
			h.Holder = ""
			h.enter(Offered)
			notice = fmt.Sprintf("remit: the person's prompt comes first, so the plan's item %s is set aside until you end this turn. "+
				"If the prompt is about that item, select %s with select_active_intent, and go on.", h.Item, h.Intent)
			return nil
		})
	}
	var rec record
	err = errors.Join(err, t.report(Working, func(stored *record) { stored.Prompted, rec = stored.Seen, *stored }))
	if notice != "" {
		err = errors.Join(err, t.release(rec))
	}
	return notice, err
}

// Called reports that a tool has run. It returns what there is to tell the agent.
func (t Tracker) Called() (notice string, err error) {
	err = t.report(Working, func(rec *record) { rec.Acted, notice, rec.Notice = rec.Seen, rec.Notice, "" })
	return notice, err
}

// Supervised reports whether the conversation holds an item that a supervisor will check.
func (t Tracker) Supervised() bool {
	all, _ := Handoffs(t.Repo) // Stop reports what cannot be read
	return heldBy(all, t.ID).Supervised(t.Repo)
}

// Stop reports that the agent ends its turn, and returns the message with which it is to go on
// instead, if any: what its item still fails, or the next item. Nothing starts a turn later, so
// Stop waits while the supervisor checks, until ctx ends.
func (t Tracker) Stop(ctx context.Context) (message string, err error) {
	var rec record
	if err := t.report(Idle, func(stored *record) { stored.Notice, rec = "", *stored }); err != nil {
		return "", err
	}
	all, err := Handoffs(t.Repo)
	if h := heldBy(all, t.ID); h != nil {
		err = advance(t.Repo, h.ID, Taken, func(h *Handoff) error {
			h.enter(Stopped)
			return nil
		})
	}
	for err == nil && len(all) > 0 {
		// Read first, since the supervisor offers the next item before it lets go of the last.
		if all, err = Handoffs(t.Repo); err != nil {
			break
		}
		if asks, err := t.asks(); err != nil || asks {
			return "", err
		}
		if message, err = t.take(ctx, rec); message != "" || err != nil {
			return message, err
		}
		held := heldBy(all, t.ID)
		if held == nil {
			break
		} else if held.Stage != Stopped || rec.Unavailable || !held.Supervised(t.Repo) {
			return "", nil
		}
		select {
		case <-ctx.Done():
			return "", nil
		case <-time.After(100 * time.Millisecond):
		}
	}
	if err != nil {
		return "", err
	}
	return "", t.release(rec)
}

// asks reports whether the conversation, or the check of its item, waits for a person.
func (t Tracker) asks() (bool, error) {
	all, err := List(t.Repo)
	return slices.ContainsFunc(all, func(c Conversation) bool { return c.ID == t.ID && c.State == Waiting }), err
}

// release takes back the intent that came with an item, so that the person's next prompt is not put under it.
func (t Tracker) release(rec record) error {
	if rec.Lent == "" {
		return nil
	}
	if rec.Lent == t.Intent {
		if err := t.Bind(""); err != nil {
			return err
		}
		t.Intent = ""
	}
	return t.report(rec.State, func(rec *record) { rec.Lent = "" })
}

// take binds the conversation to the handoff that has a message for it, and returns that message.
func (t Tracker) take(ctx context.Context, rec record) (message string, err error) {
	h, err := t.choose(rec)
	if h == nil {
		return "", err
	}
	err = advance(t.Repo, h.ID, h.Stage, func(h *Handoff) error {
		if chosen, _ := t.choose(rec); chosen == nil || chosen.ID != h.ID { // again, now that nobody else can take one
			return errOvertaken
		}
		if h.Holder = t.ID; h.Began.IsZero() {
			h.Began = time.Now()
		}
		h.enter(Taken)
		if message = h.Message; t.Intent != h.Intent {
			t.Intent, rec.Lent = h.Intent, h.Intent
		}
		if err := t.Bind(h.Intent); err != nil {
			return err
		}
		return t.report(Working, func(stored *record) { stored.Lent = rec.Lent })
	})
	if err != nil || message == "" {
		return "", err
	}
	action, did := "handed_over", " was handed to "
	if h.Stage == SentBack {
		action, did = "sent_back", " was sent back to "
	}
	_, err = t.Repo.Note(ctx, governance.Note{
		Cause: governance.Cause{Intent: h.Intent, Tool: "run", Actor: governance.Actor{URL: URL(t.ID), Client: t.Client}},
		Event: trace.Intent, Action: action, Payload: governance.Payload{"item": h.Item, "message": h.Item + did + t.ID},
	})
	return message, err
}

// choose returns the handoff that has a message for the conversation, or nil. Its agent
// works in the checkout itself, so only one item can be under way there.
func (t Tracker) choose(rec record) (*Handoff, error) {
	all, err := Handoffs(t.Repo)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(h Handoff) bool { return h.Holder != "" && h.Supervised(t.Repo) }); i >= 0 {
		if all[i].Holder != t.ID || all[i].Stage != SentBack {
			return nil, nil
		}
		all = all[i : i+1]
	}
	for _, h := range all {
		if !h.Supervised(t.Repo) {
			continue
		}
		p, err := t.Repo.Policy()
		if err != nil {
			return nil, err
		}
		if _, closed := p.Open(h.Intent); closed == nil && rec.mayTake(p, h.Intent) {
			return &h, nil
		}
	}
	return nil, nil
}
