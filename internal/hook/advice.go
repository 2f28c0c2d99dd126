package hook

import (
	"context"
	"errors"
	"strings"

	"remit/internal/clients"
	"remit/internal/fault"
)

// watch has the monitor see a tool call from start to end, although each hook is a process of
// its own. Call it before the hook's work, and the function that it returns with the outcome.
// That adds advice, from a person or for an agent that seems stuck.
func (c *call) watch(ctx context.Context, a action) (advise func(reply, error) (reply, error)) {
	cause, unknown := c.cause(c.home)
	work := c.home.Work(cause)
	arguments := c.Input
	if a.command != "" { // without the description, which a model words anew each time
		arguments = []byte(a.command)
	}
	save := func() {}
	if unknown == nil && c.event.Moment == clients.After {
		save = work.ResumeMonitor()
	}
	return func(r reply, err error) (reply, error) {
		switch {
		case unknown != nil:
		case c.event.Moment == clients.After:
			defer save()
			failure := err
			if failure == nil && c.toolFailed() && !a.own { // the server's monitor sees remit's own tools
				failure = errors.New(string(c.Error) + string(c.Response))
			}
			r = r.and(reply{agent: work.Advise(ctx, arguments, failure)})
		case err != nil: // no hook follows a refusal
			defer work.ResumeMonitor()()
			if advice := work.Advise(ctx, arguments, err); advice != "" {
				advised := *fault.From(err)
				advised.Next = strings.TrimSpace(advised.Next + "\n" + advice)
				err = &advised
			}
		}
		return r, err
	}
}
