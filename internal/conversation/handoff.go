package conversation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"remit/governance"
	"remit/internal/workspace/state"
)

// Stage is how far a handoff has come. A conversation moves it to Taken, to Stopped
// and back to Offered, and the supervisor to Offered and to SentBack.
type Stage string

// The stages.
const (
	Offered  Stage = "offered"   // any free conversation may take it
	Taken    Stage = "taken"     // its holder has been given the message
	Stopped  Stage = "stopped"   // its holder has ended a turn, so the work can be checked
	SentBack Stage = "sent_back" // a new message waits for its holder
)

// Handoff is one try at a plan's item in a person's own conversation.
type Handoff struct {
	ID      string `json:"id"`
	Item    string `json:"item"`
	Intent  string `json:"intent_id"`
	Message string `json:"message"` // what the agent is told next
	Order   int    `json:"order"`   // the lowest is taken first
	// Supervisor is the [state.Presence] of the run that watches over it. Without that, nothing is sent.
	Supervisor string `json:"supervisor"`

	Stage  Stage     `json:"stage"`
	Since  time.Time `json:"since"` // when it entered the stage
	Holder string    `json:"holder,omitempty"`
	Began  time.Time `json:"began,omitzero"` // when it was first taken
}

func handoffs(r *governance.Repo) state.Table[Handoff] {
	return state.Of[Handoff](r.StateDir, "handoffs")
}

// Handoffs returns a repository's handoffs, in their order.
func Handoffs(r *governance.Repo) ([]Handoff, error) {
	all, err := handoffs(r).All()
	slices.SortFunc(all, func(a, b Handoff) int { return cmp.Compare(a.Order, b.Order) })
	return all, err
}

func heldBy(all []Handoff, conversation string) *Handoff {
	if i := slices.IndexFunc(all, func(h Handoff) bool { return h.Holder == conversation }); i >= 0 {
		return &all[i]
	}
	return nil
}

// Supervised reports whether the run that watches over the handoff is alive. It is false of nil.
func (h *Handoff) Supervised(r *governance.Repo) bool {
	return h != nil && h.Supervisor != "" && state.Alive(r.StateDir, h.Supervisor)
}

func (h *Handoff) enter(s Stage) { h.Stage, h.Since = s, time.Now() }

// Offer makes an offer, or rewrites one that has not been taken. Of one that has, it
// changes only the supervisor.
func Offer(r *governance.Repo, offer Handoff) error {
	return handoffs(r).Update(offer.ID, func(h *Handoff, _ bool) error {
		if h.Holder == "" {
			offer.Began = h.Began
			*h = offer
			h.enter(Offered)
		}
		h.Supervisor = offer.Supervisor
		return nil
	})
}

// SendBack has the holder of a handoff go on, with a message.
func SendBack(r *governance.Repo, id, message string) error {
	return advance(r, id, Stopped, func(h *Handoff) error {
		h.Message = message
		h.enter(SentBack)
		return nil
	})
}

// Withdraw ends a handoff. An agent that is still at work on it is told so at its next call.
func Withdraw(r *governance.Repo, h Handoff) error {
	if err := handoffs(r).Delete(h.ID); err != nil || h.Stage != Taken {
		return err
	}
	return storeOf(r).update(h.Holder, func(rec *record) {
		rec.Notice = fmt.Sprintf("remit has taken back the plan's item %s, and may give it to another agent. Do no more work on it.", h.Item)
	})
}

// errOvertaken cancels a change that another process has made pointless.
var errOvertaken = errors.New("another process came first")

// advance changes a handoff if it is still at a stage.
func advance(r *governance.Repo, id string, from Stage, change func(*Handoff) error) error {
	err := handoffs(r).Update(id, func(h *Handoff, _ bool) error {
		if h.Stage != from {
			return errOvertaken
		}
		return change(h)
	})
	if errors.Is(err, errOvertaken) {
		return nil
	}
	return err
}

// MayTake reports whether the conversation may be given work under an intent.
func (c Conversation) MayTake(p *governance.Policy, intent string) bool {
	return c.record.mayTake(p, intent)
}

func (rec record) mayTake(p *governance.Policy, intent string) bool {
	if rec.Unavailable {
		return false
	}
	_, closed := p.Open(rec.Intent)
	return rec.Intent == intent || !rec.Pinned && (closed != nil || rec.Intent == rec.Lent)
}
