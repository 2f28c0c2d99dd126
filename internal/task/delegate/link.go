package delegate

import (
	"context"
	"strings"
	"sync"

	"remit/internal/task"
)

// Link is all that an agent can do through its connection. Nothing here
// approves, changes the intent or delegates.
type Link struct {
	run    *run
	runCtx context.Context

	mu       sync.Mutex
	checking *checking // a check that has started and whose result has not been collected
}

type checking struct {
	done    chan struct{}
	verdict Verdict
	err     error
}

// TaskID returns the task's id.
func (l *Link) TaskID() string { return l.run.id }

// AskTool returns the name under which this agent is offered ask_user.
func (l *Link) AskTool() string {
	t, _ := l.run.claim.Task()
	return askTool(t)
}

// MayCall refuses a tool that the intent's phase does not allow.
func (l *Link) MayCall(tool string) error {
	t, _ := l.run.claim.Task()
	c := cause(t)
	c.Tool = tool
	return l.run.Repo.Work(c).MayCall()
}

// Ask returns the answer to a question, or "" if ctx's deadline comes first. In that case the question stays open, and
// the answer becomes the agent's next prompt.
func (l *Link) Ask(ctx context.Context, question string, options []string) (string, error) {
	return host{l.run}.Ask(ctx, question, options)
}

// Report sets the task's progress, and returns any new advice for the agent. A negative percent leaves the percentage
// unchanged.
func (l *Link) Report(message string, percent int) (advice string, err error) {
	r := l.run
	r.eventCount.Add(1)
	message = r.plain(message)
	r.claim.Log("reported", message)
	_, err = update(r.claim, func(t *task.Task) {
		t.Report(message)
		if percent >= 0 {
			t.Progress.Percent = percent
		}
		told := len(t.Told)
		takeAdvice(t)
		advice = strings.Join(t.Told[told:], "\n")
	})
	return advice, err
}

// Check judges the work as it stands, just as it will be judged at the end. If
// ctx ends first it returns nil, and the next call waits for the same verdict.
func (l *Link) Check(ctx context.Context) (*Verdict, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.checking == nil {
		c := &checking{done: make(chan struct{})}
		l.checking = c
		go func() {
			defer close(c.done)
			l.run.judging.Lock()
			defer l.run.judging.Unlock()
			// Once a commit has passed, a later check must not replace it.
			if l.run.passed {
				c.err = task.ErrFinished
			} else {
				c.verdict, c.err = l.run.judge(l.runCtx)
			}
		}()
	}
	select {
	case <-l.checking.done:
		c := l.checking
		l.checking = nil
		return &c.verdict, c.err
	case <-ctx.Done():
		return nil, nil
	}
}
