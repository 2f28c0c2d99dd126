package chat

import (
	"context"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/task"
	"remit/internal/task/delegate"
)

// reply handles plain text that replies to an approval or a question.
func (t *turn) reply(ctx context.Context, about subject) (*post, error) {
	it, err := t.find(ctx, about.ID)
	if err != nil {
		return nil, err
	} else if it.request == nil || it.request.Question {
		return t.answer(ctx, about.ID+" "+t.Text)
	}
	word, reason := cutWord(t.Text)
	switch yes, isVerdict := verdict(word); {
	case isVerdict && yes && reason == "":
		return t.decide(ctx, true, about.ID)
	case isVerdict && !yes && (reason == "" || strings.ContainsAny(word, ",.:")): // "No problem" is no rejection
		return t.decide(ctx, false, about.ID+" "+reason)
	}
	return nil, refuse(`I did nothing with %s. Reply to it with only "yes", or with "no" or "no, REASON".`, about.ID)
}

// decide approves or rejects.
func (t *turn) decide(ctx context.Context, approve bool, args string) (*post, error) {
	usage, done := "/reject ID REASON", "Rejected"
	if approve {
		usage, done = "/approve ID", "Approved"
	}
	it, rest, err := t.findTarget(ctx, args, usage)
	switch {
	case err != nil:
		return nil, err
	case it.request == nil || it.request.Question:
		return nil, refuse("%s is not an approval. /status %[1]s shows it.", it.id())
	case it.waiting().Kind == "":
		return nil, errSettled(*it.request)
	}
	d := governance.Decision{Approve: approve, Text: rest, By: t.by(), Via: t.via()}
	if approve {
		if d.Always, d.Text = strings.EqualFold(rest, "always"), ""; rest != "" && !d.Always {
			return nil, refuse("An approval takes no conditions, so I did nothing. Send /approve %s alone, or reject it with a reason.", it.id())
		} else if !t.hasSeen(it) {
			return it.ask(say("I had not shown you this, so it is not approved yet."), 1), nil
		}
	}
	q, err := it.repo.Settle(ctx, it.id(), d)
	p := say("%s %s:", done, q.ID).quote(brief(q.Title, 200))
	if q.Stands() {
		p.say("Until `remit revoke %s`, that also allows:", q.ID).quote(brief(q.Covers, 300))
	}
	return p, err
}

func errSettled(q governance.Request) error {
	if q.By != "" {
		return refuse("%s is already %s, by %s.", q.ID, q.Status, q.By)
	}
	return refuse("%s is already %s.", q.ID, q.Status)
}

// hasSeen reports whether the sender had in view what an item waits for now.
func (t *turn) hasSeen(it item) bool {
	now := it.waiting()
	seen := t.repliedTo()
	if seen.key() != now.key() {
		seen = t.room.Shown[now.key()]
	}
	// A message that was written before a task asked can only answer an earlier question.
	// Messages have their time in whole seconds.
	early := it.task != nil && t.repliedTo().key() != now.key() && t.Time.Before(it.task.Question.Asked.Truncate(time.Second))
	return seen.key() == now.key() && seen.State == now.State && !early
}

// answer answers a question: a task's, or that of an agent outside any task.
func (t *turn) answer(ctx context.Context, args string) (*post, error) {
	it, text, err := t.findTarget(ctx, args, "/answer ID TEXT")
	switch {
	case err != nil:
		return nil, err
	case it.request != nil && !it.request.Question:
		return nil, refuse("%s is an approval, which no answer grants. Send /approve %[1]s or /reject %[1]s REASON.", it.id())
	case it.waiting().Kind == "" && it.request != nil:
		return nil, errSettled(*it.request)
	case it.waiting().Kind == "":
		return nil, refuse("%s has no question open, so I did not pass that on. /status %[1]s shows it, and /advise %[1]s TEXT advises it.", it.id())
	case it.task != nil && !t.hasSeen(it):
		return it.ask(say("I did not pass that on, since it may answer another question than this one."), 1), nil
	}
	if err := delegate.CheckText("the answer", text, delegate.MaxResponse); err != nil {
		return nil, err
	}
	if it.request != nil {
		_, err := it.repo.Answer(ctx, it.id(), governance.Decision{Text: text, By: t.by(), Via: t.via()})
		return say("Answered %s.", it.id()), err
	}
	return t.changeTask(ctx, it, "answered", text, func(d *delegate.Service) (task.Task, error) { return d.Respond(ctx, it.id(), text) })
}
