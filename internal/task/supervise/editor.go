package supervise

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/conversation"
	"remit/internal/spec/plan"
	"remit/internal/text/words"
	"remit/internal/workspace/state"
)

// An item with `agent: editor` has a handoff where any other has a task. Its id is the record's Origin.

// editors is what is known of the conversations in a unit's repository.
type editors struct {
	handoff *conversation.Handoff // the unit's, if it has one
	live    []conversation.Conversation
}

func (u *unit) inEditor() bool { return u.item.Agent == plan.Editor }

func (u *unit) loadEditors() error {
	if !u.inEditor() {
		return nil
	}
	all, err := conversation.Handoffs(u.repo)
	u.editors = editors{}
	if i := slices.IndexFunc(all, func(h conversation.Handoff) bool { return h.ID == u.record.Origin }); i >= 0 {
		u.handoff = &all[i]
	}
	if err == nil {
		u.live, err = conversation.List(u.repo)
	}
	return err
}

// followHandoff decides for a unit that has a handoff.
func followHandoff(u *unit, f facts, now time.Time) decision {
	h := u.handoff
	switch {
	case h.Holder == "" && f.completed:
		return decision{action: retract, state: Done, why: u.item.Intent + " is completed"}
	case f.closed != "" && !f.completed:
		return decision{action: retract, state: Blocked, why: f.closed}
	case h.Holder == "" && !h.Supervised(u.repo):
		return decision{action: create, state: Due, why: "no conversation has taken it"}
	case h.Holder == "" && f.editorFree:
		return decision{state: Running, why: "it goes to the next free conversation that opens or ends a turn"}
	case h.Holder == "":
		return decision{state: Asking, why: "no conversation is free for it: open an agent in " + u.repo.Name}
	case !h.Supervised(u.repo):
		return decision{action: create, state: Running, why: h.Holder + " has it, but no run is there to check it"}
	}
	i := slices.IndexFunc(u.live, func(c conversation.Conversation) bool { return c.ID == h.Holder })
	switch {
	case i >= 0 && u.live[i].State == conversation.Waiting:
		return decision{state: Running, why: h.Holder + " waits for a person: " + u.live[i].Why}
	case h.Stage == conversation.Stopped && f.othersRun:
		return decision{state: Waiting, why: "it is checked once the other tasks under " + u.item.Intent + " are over"}
	case h.Stage == conversation.Stopped || f.completed:
		return decision{action: verify, state: Running, why: h.Holder + " has stopped, and the checkout is to be checked"}
	case i < 0:
		return decision{action: countFailure, state: Running, why: h.Holder + " was closed before it had finished"}
	case min(now.Sub(u.live[i].Seen), now.Sub(h.Since)) > u.plan.Stall:
		return decision{action: countFailure, state: Running, why: fmt.Sprintf("%s was silent for %s", h.Holder, u.plan.Stall)}
	}
	return decision{state: Running, why: h.Holder + " has it"}
}

// offer lets a conversation take the item, or takes over a handoff from an earlier run.
func (u *unit) offer() error {
	if r := u.record; u.handoff == nil {
		if r.Outcome != "" {
			r = record{}
		}
		r.Origin, r.Task, r.Approval = state.NewID("plan"), "", ""
		if err := u.save(r); err != nil {
			return err
		}
	}
	lines := []string{fmt.Sprintf("remit: the person's plan has an item for you, %s. If they have asked for something that you have not done yet, do that first.", u.item.ID),
		u.item.Goal, u.item.Context}
	if u.record.Failures > 0 {
		lines = append(lines, "This goal has been tried before, and "+u.record.Why+". Some of that work may be in the files.")
	}
	lines = append(lines, fmt.Sprintf("The repository is at %s. This conversation now works under %s; "+
		"remit's select_active_intent tool gives its scope and rules. Stop when you have finished, and remit will check the work.", u.repo.Root, u.item.Intent))
	if err := conversation.Offer(u.repo, conversation.Handoff{
		ID: u.record.Origin, Item: u.item.ID, Intent: u.item.Intent, Order: u.order, Supervisor: u.supervisor,
		Message: strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n\n"),
	}); err != nil {
		return err
	}
	return u.loadEditors()
}

// changed reports whether anything was recorded under the intent while the item was held.
func (u *unit) changed(ctx context.Context) (bool, error) {
	newest, err := u.repo.Index.Recent(ctx, u.item.Intent, 1)
	return len(newest) > 0 && !newest[0].Time.Before(u.handoff.Began.Truncate(time.Millisecond)), err
}

// sendBack counts a failure of the work, and has a conversation that holds it go on if it has retries left.
func (u *unit) sendBack(ctx context.Context, why string) error {
	r := u.record
	if u.handoff == nil || r.Failures >= u.plan.Retries {
		return u.countFailure(ctx, why)
	}
	r.Failures, r.Why, r.At, r.Approval = r.Failures+1, words.Clip(why, maxWhy), time.Now(), ""
	if err := u.save(r); err != nil {
		return err
	}
	message := fmt.Sprintf("remit: the plan's item %s is not done: %s\n\nPut that right, and stop again. The goal: %s", u.item.ID, r.Why, u.item.Goal)
	if err := conversation.SendBack(u.repo, u.handoff.ID, message); err != nil {
		return err
	}
	return u.loadEditors()
}

// withdrawEnded ends the handoffs that no unit has any more. A conversation waits in its stop hook
// until then, so this comes only once the items that are due have been offered.
func withdrawEnded(r *governance.Repo, units []*unit) error {
	all, err := conversation.Handoffs(r)
	for _, h := range all {
		if !slices.ContainsFunc(units, func(u *unit) bool { return u.handoff != nil && u.handoff.ID == h.ID }) {
			if err := conversation.Withdraw(r, h); err != nil {
				return err
			}
		}
	}
	return err
}
