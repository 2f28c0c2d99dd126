// Package supervise works through plans: it chooses what is due, delegates it,
// checks what has landed, and tries again what has failed.
//
// A unit is one plan item in one workspace. decide works out what a unit needs from only its record, its task and the
// time. [Supervisor.Look] reports that, and [Supervisor.Run] also does it.
//
// The supervisor keeps no important state in memory. A unit's record names its next task before the task is created,
// so after a kill the task is either found or still to be created, and is never created twice.
package supervise

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/plan"
	"remit/internal/task"
	"remit/internal/task/delegate"
	"remit/internal/workspace/state"
)

// Supervisor runs the plans of a hub's repositories.
type Supervisor struct {
	Hub *governance.Hub
	// Again lists items to treat as never started, unless they are in progress.
	Again []string
}

// State is where a unit stands.
type State string

// The states.
const (
	Due      State = "due"      // a task is to be created
	Running  State = "running"  // a task has it, or it is being checked
	Retrying State = "retrying" // it has failed, and will be due again
	Waiting  State = "waiting"  // for other items
	Asking   State = "asking"   // for a person's answer or approval
	Blocked  State = "blocked"  // by its intent, or by an item that has failed
	Done     State = "done"
	Failed   State = "failed"
)

// Status describes one item in one workspace.
type Status struct {
	Plan      string    `json:"plan"` // the workspace that holds the plan
	Item      string    `json:"item"`
	Workspace string    `json:"workspace"`
	Intent    string    `json:"intent_id"`
	State     State     `json:"state"`
	Why       string    `json:"why"`
	Task      string    `json:"taskId,omitempty"`
	Failures  int       `json:"failures,omitempty"`
	NextDue   time.Time `json:"next_due,omitzero"`
}

// record is what is kept of a unit's latest round of work.
type record struct {
	Origin   string `json:"origin,omitempty"` // the Origin of the task that is to be created, or is running
	Task     string `json:"task,omitempty"`
	Stalled  bool   `json:"stalled,omitempty"`  // the watchdog is cancelling that task
	Reruns   int    `json:"reruns,omitempty"`   // how often the checks were rerun after that task
	Approval string `json:"approval,omitempty"` // the approval request that the next action waits for

	Failures int       `json:"failures,omitempty"`
	Outcome  State     `json:"outcome,omitempty"` // Done or Failed, once the round is over
	Why      string    `json:"why,omitempty"`     // the reason for the outcome, or for the last failure
	At       time.Time `json:"at,omitzero"`       // the time of the outcome, or of the last failure
}

// unit is one item in one workspace.
type unit struct {
	plan       *plan.Plan
	item       *plan.Item
	home, repo *governance.Repo // where the plan is, and where the work is

	record record
	task   *task.Task // the record's task, if the queue has it
	again  bool

	editors
	order      int    // its place among the units
	supervisor string // the presence of the run that acts on it
}

func (u *unit) records() state.Table[record] { return state.Of[record](u.repo.StateDir, "plan") }

// key leaves out the repository's own name, so that its folder can be renamed.
func (u *unit) key() string {
	name := u.item.ID
	if u.home != u.repo {
		name += "\x00" + u.home.Name
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(name)))
}

func (u *unit) save(r record) error {
	u.record = r
	return u.records().Put(u.key(), r)
}

func (u *unit) spec() task.Spec {
	it := u.item
	return task.Spec{
		Goal: it.Goal, Context: it.Context, Intent: it.Intent, Agent: cmp.Or(it.Agent, delegate.Auto), Scope: it.Scope,
		TimeoutMS: int(cmp.Or(it.Timeout, delegate.MaxTimeout*time.Millisecond).Milliseconds()),
		Review:    it.Land == "review", Priority: it.Priority, Origin: u.record.Origin,
	}
}

// Look says where each unit stands, and changes nothing.
func (s *Supervisor) Look(ctx context.Context) ([]Status, error) {
	units, err := s.units()
	if err == nil {
		err = load(ctx, units, false)
	}
	if err != nil {
		return nil, err
	}
	var r round
	for _, u := range units {
		r.add(u, decide(u, r.facts(u, units), time.Now()))
	}
	return r.statuses, nil
}

// units reads every plan afresh. An item comes after those that it depends on.
func (s *Supervisor) units() ([]*unit, error) {
	repos := s.Hub.Repos()
	var units []*unit
	planned := false
	for _, home := range repos {
		p, err := plan.Load(home.Path(plan.File))
		if p != nil {
			planned = true
			units, err = s.expand(units, home, p)
		}
		if err != nil {
			refusal := *fault.From(err)
			if len(repos) > 1 {
				refusal.Message = "In " + home.Name + ": " + refusal.Message
			}
			return nil, refusal.With("workspace", home.Name)
		}
	}
	if !planned {
		return nil, fault.New(fault.NoWorkspace, "no repository here has a %s", plan.File).
			Then("Write one, such as `items: [{id: docs, intent: INT-001, goal: Bring the README up to date}]`, or give --root a folder of repositories.")
	}
	for _, id := range s.Again {
		if !slices.ContainsFunc(units, func(u *unit) bool { return u.item.ID == id }) {
			return nil, fault.New(fault.Validation, "--again names %.100q, which is no item", id).Then("`remit run` lists the items.")
		}
	}
	return units, nil
}

func (s *Supervisor) expand(units []*unit, home *governance.Repo, p *plan.Plan) ([]*unit, error) {
	for i := range p.Items {
		it := &p.Items[i]
		names := it.Workspaces
		if len(names) == 0 {
			names = []string{home.Root}
		}
		for _, name := range names {
			repo, err := s.Hub.Find(name)
			if err != nil {
				return nil, it.Fault("workspaces", name, "%s", fault.From(err).Message).Then("Fix the name, or give --root a folder that holds all the repositories.")
			}
			u := &unit{plan: p, item: it, home: home, repo: repo, again: slices.Contains(s.Again, it.ID), order: len(units)}
			if err := delegate.CheckSpec(u.spec()); err != nil {
				return nil, it.Fault("id", "", "%s", fault.From(err).Message)
			}
			units = append(units, u)
		}
	}
	return units, nil
}

// load gives the units their records and tasks. With wake, it also replaces a
// worker that has died.
func load(ctx context.Context, units []*unit, wake bool) error {
	queues := map[*governance.Repo][]task.Task{}
	for _, u := range units {
		var err error
		if u.record, _, err = u.records().Get(u.key()); err != nil {
			return err
		}
		if err := u.loadEditors(); err != nil {
			return err
		}
		if u.record.Origin == "" {
			if u.again {
				u.record = record{}
			}
			continue
		}
		tasks, listed := queues[u.repo]
		if !listed {
			if tasks, err = delegate.Survey(ctx, u.repo, wake); err != nil {
				return err
			}
			queues[u.repo] = tasks
		}
		if i := slices.IndexFunc(tasks, func(t task.Task) bool { return t.Origin == u.record.Origin }); i >= 0 {
			u.task = &tasks[i]
			if u.task.Status == task.WaitingInput && !delegate.Settled(u.repo, *u.task) {
				u.task.Status, u.task.Progress.At = task.Running, time.Now() // the request is decided, so it is about to resume
			}
		}
	}
	return nil
}
