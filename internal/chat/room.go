package chat

import (
	"context"
	"log/slog"
	"maps"
	"time"

	"golang.org/x/time/rate"

	"remit/internal/workspace/state"
)

const (
	keepHeard = 24 * time.Hour // far longer than oldest, which rejects any later copy
	keepSent  = 14 * 24 * time.Hour

	sendTimeout  = 20 * time.Second
	firstRetry   = time.Second
	longestRetry = 5 * time.Minute
	mostUnsent   = 20

	// A chat gets a burst of news, and then one piece in each pause, however much agents ask.
	newsBurst = 10
	newsPause = 6 * time.Second
)

// kind is what a message of the bridge's is about.
type kind string

const (
	aRequest      kind = "request"       // an approval, or a question from outside any task
	aTaskQuestion kind = "task question" // what a task waits for
	aTask         kind = "task"
	aDraft        kind = "draft"
)

// subject is one thing, in the state in which a message showed it.
type subject struct {
	Kind  kind   `json:"kind"`
	ID    string `json:"id"`
	State string `json:"state,omitempty"`

	Sent    time.Time `json:"sent"`
	Updates int       `json:"updates,omitempty"` // how many progress messages a task has had
}

func (s subject) key() string { return string(s.Kind) + " " + s.ID }

// memory is what is stored about one chat.
type memory struct {
	Chat   string               `json:"chat"`
	Group  bool                 `json:"group,omitempty"`
	Heard  map[string]time.Time `json:"heard"`  // by the id of a person's message
	Posts  map[string]subject   `json:"posts"`  // by the id of the bridge's message
	Shown  map[string]subject   `json:"shown"`  // the newest of each subject, by its key
	Places map[string]place     `json:"places"` // by sender
}

func newMemory(chat string, group bool) memory {
	return memory{chat, group, map[string]time.Time{}, map[string]subject{}, map[string]subject{}, map[string]place{}}
}

// room is one chat: what is remembered of it, and what waits to be sent there.
type room struct {
	memory
	service Service
	table   state.Table[memory]

	drafts map[string]draft // by sender
	last   subject          // of the newest message sent
	asked  string           // the id of the newest request or question sent
	news   *rate.Limiter

	unsent []*post
	pause  time.Duration // since the last failure to send; 0 while sending works
	retry  time.Time
}

func (b *Bridge) newRoom(m memory) *room {
	return &room{memory: m, service: b.Service, table: b.memories(), drafts: map[string]draft{}, news: rate.NewLimiter(rate.Every(newsPause), newsBurst)}
}

func (r *room) save() error {
	maps.DeleteFunc(r.Heard, func(_ string, at time.Time) bool { return time.Since(at) > keepHeard })
	forgotten := func(_ string, s subject) bool { return time.Since(s.Sent) > keepSent }
	maps.DeleteFunc(r.Posts, forgotten)
	maps.DeleteFunc(r.Shown, forgotten)
	return r.table.Put(r.Chat, r.memory)
}

// queue adds an answer to those that [room.flush] sends.
func (r *room) queue(p *post) {
	r.unsent = append(r.unsent[max(0, len(r.unsent)-mostUnsent+1):], p)
}

// flush sends the queued answers in order, and reports whether the chat can take more.
func (r *room) flush(ctx context.Context) bool {
	if time.Now().Before(r.retry) {
		return false
	}
	for len(r.unsent) > 0 {
		if !r.send(ctx, r.unsent[0]) {
			if r.pause == longestRetry { // the service may be refusing this very message
				r.unsent = r.unsent[1:]
			}
			return false
		}
		r.unsent = r.unsent[1:]
	}
	return true
}

// send sends a post, and remembers its subject once all of it has gone.
func (r *room) send(ctx context.Context, p *post) bool {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	var ids []string
	for _, parts := range p.messages() {
		id, err := r.service.Send(ctx, r.Chat, parts)
		if err != nil {
			if r.pause == 0 {
				slog.Warn("cannot send to a chat, and will keep trying", "chat", r.Chat, "error", err)
			}
			r.pause = min(max(2*r.pause, firstRetry), longestRetry)
			r.retry = time.Now().Add(r.pause)
			return false
		}
		ids = append(ids, id)
	}
	r.pause, r.last = 0, p.about
	switch p.about.Kind {
	case "":
		return true
	case aRequest, aTaskQuestion:
		r.asked = p.about.ID
	}
	p.about.Sent = time.Now()
	for _, id := range ids {
		r.Posts[id] = p.about
	}
	r.Shown[p.about.key()] = p.about
	if err := r.save(); err != nil {
		slog.Warn("cannot store what was sent", "chat", r.Chat, "error", err)
	}
	return true
}
