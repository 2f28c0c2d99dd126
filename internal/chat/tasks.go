package chat

import (
	"context"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/task/delegate"
	"remit/internal/workspace/state"
	"remit/trace"
)

const draftLife = 15 * time.Minute

// draft is a task that waits for its author to confirm it. Each person has one in a chat.
type draft struct {
	id      string
	repo    *governance.Repo
	intent  governance.Listed
	goal    string
	written time.Time
}

func (t *turn) newDraft(goal string) (d draft, err error) {
	d = draft{id: state.NewID("draft"), goal: strings.TrimSpace(goal), written: time.Now()}
	if err = delegate.CheckText("the goal", d.goal, delegate.MaxGoal); err != nil {
		return d, err
	}
	if d.repo, err = t.repo(); err == nil {
		d.intent, err = t.intent(d.repo)
	}
	return d, err
}

// propose asks whether plain text is meant as a task.
func (t *turn) propose(ctx context.Context) (*post, error) {
	delete(t.room.drafts, t.Sender)
	d, err := t.newDraft(t.Text)
	if err != nil {
		return nil, err
	}
	t.room.drafts[t.Sender] = d
	p := say("Give this to an agent in %s, under %s?", d.repo.Name, d.intent.ID).quote(d.goal).say("Send /yes or /no.")
	p.about = subject{Kind: aDraft, ID: d.id}
	if asked := t.room.asked; asked != "" {
		if it, err := t.find(ctx, asked); err == nil && it.waiting().Kind != "" {
			p.say("If you meant it for %s, send it as a reply to that message.", asked)
		}
	}
	return p, nil
}

// confirm gives or drops the sender's draft.
func (t *turn) confirm(ctx context.Context, yes bool, args string) (*post, error) {
	d := t.room.drafts[t.Sender]
	switch {
	case args != "" || t.ReplyTo != "" && t.repliedTo().Kind != aDraft:
		return nil, refuse("/yes and /no are only for a new task, and take nothing after them. For a request, send /approve ID, /reject ID REASON or /answer ID TEXT.")
	case time.Since(d.written) > draftLife:
		return nil, refuse("No task of yours waits to be confirmed. Write what you want done.")
	case t.ReplyTo != "" && t.repliedTo().ID != d.id:
		return nil, refuse("That is not your newest draft, so I did nothing. Write the task again.")
	}
	delete(t.room.drafts, t.Sender)
	if !yes {
		return say("Dropped."), nil
	}
	return t.give(ctx, d)
}

func (t *turn) giveAtOnce(ctx context.Context, goal string) (*post, error) {
	if goal == "" {
		return nil, refuse("Say what is to be done: /task GOAL.")
	}
	d, err := t.newDraft(goal)
	if err != nil {
		return nil, err
	}
	return t.give(ctx, d)
}

func (t *turn) give(ctx context.Context, d draft) (*post, error) {
	spec := task.Spec{Goal: d.goal, Intent: d.intent.ID, Agent: delegate.Auto, TimeoutMS: delegate.DefaultTimeout}
	created, err := delegate.Create(ctx, d.repo.Work(t.cause(d.intent.ID)), spec)
	if err != nil {
		return nil, err
	}
	it := item{repo: d.repo, task: &created}
	p := say("%s is queued for %s, in %s. Reply to advise it, or send /cancel %[1]s", created.ID, created.Chosen, it.where())
	p.about = t.room.following(it)
	return p, t.record(ctx, it, "assigned", "")
}

// advise sends advice to a task's agent, or to whichever agent works under an intent.
func (t *turn) advise(ctx context.Context, args string) (*post, error) {
	const usage = "/advise ID TEXT"
	id, advice, err := t.target(args, usage)
	if err != nil {
		if word, advice := cutWord(args); advice != "" && t.repliedTo().Kind == "" {
			return t.adviseIntent(ctx, word, advice)
		}
		return nil, err
	}
	it, err := t.find(ctx, id)
	if err != nil {
		return nil, err
	} else if it.task == nil {
		return nil, refuse("%s is a request, not a task. /status %[1]s shows it.", id)
	}
	return t.changeTask(ctx, it, "advised", advice, func(d *delegate.Service) (task.Task, error) { return d.Guide(ctx, id, advice) })
}

func (t *turn) adviseIntent(ctx context.Context, typed, advice string) (*post, error) {
	r, err := t.repo()
	if err != nil {
		return nil, err
	}
	id, err := findIntent(r, typed)
	if err != nil {
		return nil, err
	}
	return say("The agent that works under %s gets that with its next call.", id), r.Work(t.cause(id)).GuideAs(ctx, t.by(), advice)
}

func (t *turn) cancel(ctx context.Context, args string) (*post, error) {
	_, drafting := t.room.drafts[t.Sender]
	if drafting && args == "" && (t.ReplyTo == "" && t.room.last.Kind == aDraft || t.repliedTo().Kind == aDraft) {
		return t.confirm(ctx, false, "")
	}
	it, reason, err := t.findTarget(ctx, args, "/cancel ID")
	if err != nil {
		return nil, err
	} else if it.task == nil {
		return nil, refuse("%s is a request, not a task. /status %[1]s shows it.", it.id())
	}
	// The queue's own Cancel does not wait for the agent to stop. The task's last message says when it has.
	return t.changeTask(ctx, it, "stopped", reason, func(d *delegate.Service) (task.Task, error) { return d.Queue.Cancel(ctx, it.id(), reason) })
}

// changeTask does something to a task, records who did, and has the chat follow the task.
func (t *turn) changeTask(ctx context.Context, it item, action, text string, change func(*delegate.Service) (task.Task, error)) (*post, error) {
	if _, err := delegate.With(ctx, it.repo, change); err != nil {
		return nil, err
	}
	p := say("I have %s %s.", action, it.id())
	p.about = t.room.following(it)
	return p, t.record(ctx, it, action, text)
}

// record notes in the ledger what the sender did to a task.
func (t *turn) record(ctx context.Context, it item, action, text string) error {
	note := governance.Note{
		Cause: t.cause(it.task.Intent), Event: trace.Task, Action: action,
		Payload: governance.Payload{"title": it.task.Title(), "by": t.by(), "via": t.via()},
	}
	note.Actor.Task = it.id()
	if text != "" {
		note.Payload["response"] = text
	}
	if _, err := it.repo.Note(ctx, note); err != nil {
		return fault.New(fault.Internal, "%s is %s, but the ledger does not say by whom: %w", it.id(), action, err).Then("Do not send it again. `remit doctor` checks the ledger.")
	}
	return nil
}
