package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/task"
	"remit/internal/task/delegate"
	"remit/internal/text/term"
)

func init() {
	register("task", taskListCommand)
	register("task", taskStatusCommand)
}

func taskListCommand(a *app) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "list", Short: "List the tasks and background processes", Args: cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, _ []string) error { return a.listTasks(ctx, r) }),
	})
}

func (a *app) listTasks(ctx context.Context, r *governance.Repo) error {
	tasks, err := delegate.List(ctx, r)
	if err != nil {
		return err
	}
	jobs, err := r.Jobs()
	jobs = slices.DeleteFunc(jobs, func(job governance.Job) bool { return !job.Background && job.Status != governance.JobRunning })
	switch {
	case err != nil:
		return err
	case a.json:
		return a.out.JSON(struct {
			Tasks []task.Task      `json:"tasks"`
			Jobs  []governance.Job `json:"jobs,omitempty"`
		}{append([]task.Task{}, tasks...), jobs})
	case len(tasks)+len(jobs) == 0:
		a.out.Printf("There are no tasks. `remit task create GOAL` delegates one.")
		return nil
	}
	var rows [][]string
	for _, t := range tasks {
		rows = append(rows, []string{t.ID, a.paintStatus(t.Status), term.Safe(t.Intent), term.Safe(cmp.Or(t.Chosen, t.Agent)), term.Safe(fmt.Sprintf("%.60s", t.Title()))})
	}
	for _, job := range jobs {
		rows = append(rows, []string{job.ID, a.paintStatus(task.Status(job.Status)), term.Safe(job.Intent), term.Safe(job.Actor.Client), term.Safe(fmt.Sprintf("%.60s", job.Title))})
	}
	a.out.Table([]string{"TASK", "STATUS", "INTENT", "AGENT", "GOAL"}, rows)
	return nil
}

func (a *app) paintStatus(status task.Status) string {
	style := map[task.Status]term.Style{task.Completed: term.Green, task.Failed: term.Red, task.WaitingInput: term.Yellow, task.Running: term.Cyan}
	return a.out.Paint(cmp.Or(style[status], term.Faint), string(status))
}

func taskStatusCommand(a *app) *cobra.Command {
	var wait, prompt, log, diff bool
	cmd := a.withJSON(&cobra.Command{
		Use: "status [ID]", Short: "Show a task: its progress, attempts, checks and cost", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeTasks,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, args []string) error {
			if len(args) == 0 {
				return a.listTasks(ctx, r)
			}
			if _, found, _ := r.Job(args[0]); found {
				return a.showJob(ctx, r, args[0], wait)
			}
			wantsPart := prompt || log || diff
			if a.json || !wantsPart {
				return a.showTask(ctx, r, args[0], wait)
			}
			h, err := a.taskHistory(ctx, r, args[0], wait)
			if prompt && err == nil {
				a.printLines("", h.Prompt)
			}
			for _, e := range h.Log {
				if log {
					a.printLines(a.out.Paint(term.Faint, fmt.Sprintf("%s %-8s ", e.At.Format(time.TimeOnly), e.Kind)), e.Text)
				}
			}
			if diff {
				a.out.Diff(h.Diff)
			}
			return err
		}),
	})
	flags := cmd.Flags()
	flags.BoolVar(&wait, "wait", false, "follow it until it ends or asks; exit 1 unless it completed")
	flags.BoolVar(&prompt, "prompt", false, "print the agent's prompt")
	flags.BoolVar(&log, "log", false, "print what the agent and remit did")
	flags.BoolVar(&diff, "diff", false, "print its diff")
	return cmd
}

func (a *app) taskHistory(ctx context.Context, r *governance.Repo, id string, wait bool) (delegate.History, error) {
	return delegate.With(ctx, r, func(d *delegate.Service) (delegate.History, error) {
		if wait {
			if _, err := d.Await(ctx, id, math.MaxInt64, func(t task.Task) {
				a.errs.Printf("%s", a.errs.Paint(term.Faint, id+": "+term.Safe(t.Progress.Message)))
			}); err != nil {
				return delegate.History{}, err
			}
		}
		return d.Recall(ctx, id)
	})
}

func (a *app) showTask(ctx context.Context, r *governance.Repo, id string, wait bool) error {
	h, err := a.taskHistory(ctx, r, id, wait)
	switch {
	case err != nil && ctx.Err() != nil:
		a.errs.Printf("%s is still running; `remit task cancel %[1]s` stops it.", id)
		return errFailed
	case err != nil:
		return err
	case a.json:
		err = a.out.JSON(h)
	default:
		a.printTask(h)
	}
	if err == nil && wait && h.Status != task.Completed {
		return errFailed
	}
	return err
}

// showJob shows a background process or a long call.
func (a *app) showJob(ctx context.Context, r *governance.Repo, id string, wait bool) error {
	job, err := governance.Await(ctx, math.MaxInt64, func() (governance.Job, bool, error) {
		job, _, err := r.Job(id)
		return job, !wait || job.Status != governance.JobRunning, err
	})
	switch {
	case err != nil:
		return err
	case a.json:
		err = a.out.JSON(job)
	default:
		a.out.Printf("%s  %s  %s", a.out.Paint(term.Bold, job.ID), a.paintStatus(task.Status(job.Status)), term.Safe(job.Intent+"  "+job.Title))
		a.printLines("check: ", job.Check)
		a.printLines("  ", job.Output)
		a.printLines("changed: ", strings.Join(job.Changed, "\n"))
		a.printLines("warning: ", strings.Join(job.Warnings, "\n"))
		if job.Error != nil {
			a.printLines("error: ", job.Error.Message)
		}
	}
	if err == nil && wait && job.Status != governance.JobCompleted {
		return errFailed
	}
	return err
}

func (a *app) printTask(h delegate.History) {
	a.out.Printf("%s  %s  %s", a.out.Paint(term.Bold, h.ID), a.paintStatus(h.Status), term.Safe(h.Intent))
	field := func(name, text string) {
		first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
		a.printLines(a.out.Paint(term.Faint, fmt.Sprintf("  %-10s", name)), first)
		a.printLines(strings.Repeat(" ", 12), rest)
	}
	field("goal", h.Goal)
	field("progress", h.Progress.Message)
	if h.Status == task.WaitingInput {
		field("options", strings.Join(h.Question.Options, ", "))
	}
	for i, attempt := range h.Attempts {
		text := fmt.Sprintf("%s (%s): %s", attempt.Agent, attempt.Why, cmp.Or(string(attempt.Outcome), "running"))
		if !attempt.Ended.IsZero() {
			text += " after " + attempt.Ended.Sub(attempt.Started).Round(100*time.Millisecond).String()
			if !attempt.Confined {
				text += ", unconfined"
			}
		}
		field(fmt.Sprint("attempt ", i+1), text)
	}
	for _, check := range h.Checks {
		verdict := map[bool]string{true: "passed", false: "FAILED"}[check.Passed]
		field("check", strings.TrimSuffix(check.Name+" "+verdict+": "+check.Detail, ": "))
	}
	field("weakened", strings.Join(h.Weakened, "\n"))
	if result := h.Result; result != nil {
		field("created", strings.Join(result.FilesCreated, "\n"))
		field("modified", strings.Join(result.FilesModified, "\n"))
		field("deleted", strings.Join(result.FilesDeleted, "\n"))
		field("summary", result.Summary)
		field("record", result.TraceID)
	}
	field("cost", h.Cost.String())
	if h.Error != nil {
		field("next", h.Error.Next)
	}
	field("next", h.Next)
}

// printLines prints an agent's text safely, each line after a label.
func (a *app) printLines(label, text string) {
	for line := range strings.Lines(text) {
		a.out.Printf("%s%s", label, term.Safe(strings.TrimRight(line, "\r\n")))
	}
}
