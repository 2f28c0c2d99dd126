package chat

import (
	"context"
	"time"

	"remit/internal/task"
	"remit/internal/workspace"
)

// ended is the state of a task's subject once a chat has had its report.
const ended = "ended"

// progressPauses holds the least time before each of a task's progress messages. After
// the last, the chat hears only of the task's questions and its end.
var progressPauses = [...]time.Duration{0, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute}

// watch tells each chat what it has not yet been told. News is never queued: what cannot be
// sent now is worked out again next time, so nobody is asked what was settled meanwhile.
func (b *Bridge) watch(ctx context.Context) {
	var items []item
	for _, r := range b.Hub.Repos() {
		found, err := survey(ctx, r)
		if ctx.Err() != nil {
			return
		}
		b.complain(r.Root, err)
		items = append(items, found...)
	}
	for _, r := range b.rooms {
		if !r.flush(ctx) {
			continue
		}
		for _, it := range items {
			if p := r.newsOf(it); p != nil && (!r.news.Allow() || !r.send(ctx, p)) {
				break
			}
		}
	}
}

// newsOf returns what a chat should be told of an item, or nil. A person is told of every
// request. A group is told only of the tasks that it follows, since others read it too.
func (r *room) newsOf(it item) *post {
	taskID := it.id()
	if it.request != nil {
		taskID = it.request.Actor.Task
	}
	told, follows := r.Shown[subject{Kind: aTask, ID: taskID}.key()]
	if now := it.waiting(); now.Kind != "" {
		if shown, asked := r.Shown[now.key()]; asked && shown.State == now.State || r.Group && !follows {
			return nil
		}
		return it.ask(new(post), 1)
	}
	if !follows || told.State == ended {
		return nil
	}
	var p *post
	switch now := r.following(it); {
	case now.State == ended:
		p = it.report()
		p.about = now
	case it.task.Status == task.Running && now.State != told.State && told.Updates < len(progressPauses) && time.Since(told.Sent) >= progressPauses[told.Updates]:
		p = it.progress()
		p.about = now
		p.about.Updates++
	}
	return p
}

// following returns the subject of a message about a task. A chat that has been sent one
// follows the task to its end.
func (r *room) following(it item) subject {
	s := subject{Kind: aTask, ID: it.id(), State: ended}
	s.Updates = r.Shown[s.key()].Updates
	if it.task.Step != "" { // until its last step is over, its result may change
		s.State = workspace.Hash([]byte(it.task.Progress.Message))
	}
	return s
}
