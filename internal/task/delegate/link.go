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
	run  *run
	life context.Context

	mu       sync.Mutex
	checking *checking // begun, and not yet collected
}

type checking struct {
	done    chan struct{}
	verdict Verdict
	err     error
}

// TaskID names the task.
func (l *Link) TaskID() string { return l.run.id }

// AskTool is the name under which the agent is to find ask_user.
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

// Ask returns the answer to a question, or "" if ctx's deadline comes first. The
// question then stands, and the answer is the agent's next prompt.
func (l *Link) Ask(ctx context.Context, question string, options []string) (string, error) {
	return host{l.run}.Ask(ctx, question, options)
}

// Report sets the task's progress, and returns the advice that has come for the
// agent. A negative percent leaves that as it is.
func (l *Link) Report(message string, percent int) (advice string, err error) {
	r := l.run
	r.heard.Add(1)
	message = r.plain(message)
	r.claim.Log("reported", message)
	_, err = update(r.claim, func(t *task.Task) {
		if t.Report(message); percent >= 0 {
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
			// After a pass, nothing may take the place of the commit that passed.
			if c.err = task.ErrFinished; !l.run.passed {
				c.verdict, c.err = l.run.judge(l.life)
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
