package hook

import (
	"cmp"
	"context"
	"slices"

	"remit/governance"
	"remit/internal/clients"
	"remit/internal/text/words"
	"remit/internal/workspace/state"
)

// unsettled is what a conversation's tools may still change although their calls have returned.
type unsettled struct {
	// Command is the key of the baseline of its newest command in the background. A comparison covers all the files,
	// so one baseline does for the older commands too.
	Command string `json:"command,omitempty"`
	Call    string `json:"call,omitempty"` // the client's id for the call that started it
	// Idle is set from the end of a turn to the start of the next.
	Idle bool `json:"idle,omitempty"`
	// Awaited is set if the command's end has begun the next turn, so the agent was waiting for it as for any other.
	Awaited bool      `json:"awaited,omitempty"`
	Unsaved []unsaved `json:"unsaved,omitempty"`
}

// unsaved is an edit that an editor had not yet written to the disk when it reported it.
type unsaved struct {
	Cause governance.Cause        `json:"cause"`
	Key   string                  `json:"key"`
	Files []governance.FileChange `json:"files"` // only their paths
}

const unsettledTable = "hooks-unsettled"

func unsettledIn(r *governance.Repo) state.Table[unsettled] {
	return state.Of[unsettled](r.StateDir, unsettledTable)
}

func (c *call) noteUnsettled(r *governance.Repo, change func(*unsettled)) error {
	return unsettledIn(r).Update(c.id(), func(u *unsettled, _ bool) error {
		change(u)
		return nil
	})
}

// watchCommand follows a command's move to the background. It takes the place of any that was watched before.
func (c *call) watchCommand(key string) error {
	var earlier string
	err := c.noteUnsettled(c.home, func(u *unsettled) { earlier, u.Command, u.Call = u.Command, key, c.CallID })
	if err != nil || earlier == "" || earlier == key {
		return err
	}
	return c.home.EndWatch(earlier)
}

// settle takes to the gate what the conversation's earlier calls have changed since they returned. What it finds is
// told, and is no reason to refuse the present call.
func (c *call) settle(ctx context.Context, a action) (r reply) {
	u, found, err := unsettledIn(c.home).Get(c.id())
	if !found {
		return told(err)
	}
	if c.event.Moment == clients.Prompt {
		if u.Idle && c.agent.CommandEnded(c.Envelope, u.Call) {
			err = c.noteUnsettled(c.home, func(now *unsettled) { now.Awaited = true })
		}
		return told(err)
	}
	stopping := c.event.Moment == clients.Stop
	var saved []unsaved
	for _, edit := range u.Unsaved {
		out, err := c.home.Work(edit.Cause).AfterWrite(ctx, edit.Key, edit.Files)
		if out != nil {
			r = r.and(report(out.Violations, out.Warnings))
		}
		if r = r.and(told(err)); out != nil || err != nil || stopping {
			saved = append(saved, edit)
		}
	}
	// Comparing looks at every file, so it is done only before a verdict and before a command could take the blame.
	due := stopping || u.Idle || c.event.Moment == clients.Before && (a.own || a.command != "" || a.unknown)
	watched := u.Command != "" && due
	if watched {
		r = r.and(c.compareBackground(ctx, u))
	}
	ended := watched && stopping && !c.stillRunning("shell", "monitor")
	if ended {
		err = c.home.EndWatch(u.Command)
	}
	switch {
	case stopping && (ended || u.Command == ""):
		err = cmp.Or(err, unsettledIn(c.home).Delete(c.id()))
	case len(saved) > 0 || u.Idle != stopping:
		err = c.noteUnsettled(c.home, func(now *unsettled) {
			now.Idle, now.Awaited = stopping, false
			now.Unsaved = slices.DeleteFunc(now.Unsaved, func(edit unsaved) bool {
				return slices.ContainsFunc(saved, func(other unsaved) bool { return slices.Equal(edit.Files, other.Files) })
			})
		})
	}
	return r.and(told(err))
}

func (c *call) compareBackground(ctx context.Context, u unsettled) reply {
	cause, err := c.cause(c.home)
	if err != nil {
		return told(err)
	}
	idle := u.Idle && !u.Awaited && !c.agent.CommandEnded(c.Envelope, u.Call)
	found, err := c.home.WatchCommand(ctx, governance.Watch{Key: u.Command, Intent: cause.Intent, Idle: idle})
	if found == nil {
		return told(err)
	}
	if len(found.WhileIdle) > 0 {
		found.Warnings = append(found.Warnings, words.List(found.WhileIdle)+" changed while the agent was not at work and its command ran in the background. "+
			"That is taken for the person's own change, and has no record.")
	}
	return report(found.Violations, found.Warnings).and(told(err))
}
