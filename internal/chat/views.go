package chat

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/task"
)

// where names an item's repository and intent.
func (it item) where() string {
	var intent string
	if it.task != nil {
		intent = it.task.Intent
	} else {
		intent = it.request.Intent
	}
	if intent == "" {
		return it.repo.Name
	}
	return it.repo.Name + " (" + intent + ")"
}

func (it item) title() string {
	switch {
	case it.request != nil:
		return it.request.Title
	case it.waiting().Kind != "":
		return it.task.Question.Text
	}
	return it.task.Title()
}

// state gives a task's status in words.
func (it item) state() string {
	switch t := it.task; {
	case t.Status == task.Pending:
		return "queued"
	case t.Status != task.WaitingInput:
		return string(t.Status)
	case t.Question.Reason == task.Approval:
		return "waiting for " + cmp.Or(t.Question.ApprovalID, "an approval")
	}
	return "waiting for an answer"
}

// ask adds what an item waits for to a post, and makes that the post's subject.
func (it item) ask(p *post, page int) *post {
	p.about = it.waiting()
	id := it.id()
	if q := it.request; q != nil && !q.Question {
		summary := q.Title
		if len(q.Reasons) > 0 {
			summary += "\nWhy: " + strings.Join(q.Reasons, "; ")
		}
		p.say("Approval needed in %s:", it.where()).page(summary+"\n\n"+q.Detail, id, page).
			say("Reply yes or no, or send\n/approve %s\n/reject %[1]s REASON", id)
		if q.Covers != "" {
			p.say("Adding \"always\" to /approve also allows:").quote(brief(q.Covers, 300))
		}
		return p
	}
	var options []string
	if it.task != nil {
		options = it.task.Question.Options
		p.say("%s asks, in %s:", id, it.where())
	} else {
		options = it.request.Options
		p.say("An agent asks, in %s:", it.where())
	}
	return p.page(it.title(), id, page).list("Options:", options).say("Reply with your answer, or send\n/answer %s TEXT", id)
}

// progress says what a task is doing.
func (it item) progress() *post {
	t := it.task
	return say("%s is %s, with %s, in %s:", t.ID, it.state(), cmp.Or(t.Chosen, t.Agent), it.where()).
		quote(brief(t.Title(), 100) + "\n" + brief(t.Progress.Message, 300))
}

// report says how a task ended: what changed and what was checked. Before that, it gives its progress.
func (it item) report() *post {
	t := it.task
	if !t.Status.Finished() {
		return it.progress()
	}
	outcome := map[task.Status]string{task.Completed: "has completed", task.Failed: "has failed", task.Cancelled: "was cancelled"}[t.Status]
	p := say("%s %s, in %s:", t.ID, outcome, it.where()).quote(brief(t.Title(), 200))
	if t.Error != nil {
		p.say("Why:").quote(brief(t.Error.Message, 500) + "\n" + brief(t.Error.Next, 300))
	}
	result := cmp.Or(t.Result, &task.Result{})
	files := slices.Concat(prefixed("new ", result.FilesCreated), prefixed("edited ", result.FilesModified), prefixed("deleted ", result.FilesDeleted))
	if t.Status == task.Completed {
		p.list("Changed, and not committed:", files)
	} else if p.say("Nothing has landed."); t.Branch != "" {
		p.list("Kept on the branch "+t.Branch+":", files)
	}
	p.list("Checked:", describeChecks(t.Checks)).list("Weakened:", t.Weakened)
	if result.Summary != "" {
		p.say("The agent's own summary:").quote(brief(result.Summary, 500))
	}
	if len(files) > 0 {
		p.say("For the diff, send /show %s", t.ID)
	}
	return p
}

// describeChecks puts failures first, so that a list that is cut short still has them.
func describeChecks(checks []task.Check) []string {
	var failed, passed []string
	for _, c := range checks {
		if c.Passed {
			passed = append(passed, strings.TrimSuffix(c.Name+" passed: "+c.Detail, ": "))
		} else {
			failed = append(failed, strings.TrimSuffix(c.Name+" FAILED: "+c.Detail, ": "))
		}
	}
	return append(failed, passed...)
}

func prefixed(prefix string, names []string) (lines []string) {
	for _, name := range names {
		lines = append(lines, prefix+name)
	}
	return lines
}
