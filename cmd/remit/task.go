package main

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/task/delegate"
	"remit/internal/text/term"
)

func init() {
	register(agents, func(*app) *cobra.Command { return parent("task", "Delegate work to a coding agent") })
	register("task", taskCreateCommand)
	register("task", taskRespondCommand)
	register("task", taskGuideCommand)
	register("task", taskCancelCommand)
}

func taskCreateCommand(a *app) *cobra.Command {
	var spec task.Spec
	var land string
	var wait bool
	timeout := milliseconds(delegate.DefaultTimeout)
	cmd := a.withJSON(&cobra.Command{
		Use: "create GOAL", Short: "Have an agent work on a goal", Args: cobra.MinimumNArgs(1),
		Example: `  remit task create --intent INT-001 --wait "Expire refresh tokens after 30 days"`,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			if land != "auto" && land != "review" {
				return fault.New(fault.Validation, "--land is %q", land).Then("Give auto or review.")
			}
			spec.Goal = strings.Join(args, " ")
			spec.Review = land == "review"
			spec.TimeoutMS = int(timeout)
			if p, err := r.Policy(); err == nil && spec.Intent == "" && len(p.OpenIDs()) == 1 {
				spec.Intent = p.OpenIDs()[0]
			}
			t, err := delegate.Create(ctx, r.Work(byPerson(spec.Intent, "task create")), spec)
			if fault.Is(err, fault.IntentRequired) {
				return fault.From(err).Then("Name an open intent with --intent; `remit intent list` shows them.")
			} else if err != nil {
				return err
			}
			if wait {
				return a.showTask(ctx, r, t.ID, true)
			} else if a.json {
				return a.out.JSON(t)
			}
			a.out.Printf("%s is queued for %s: %s.\nFollow it with `remit task status %[1]s --wait`.", t.ID, t.Chosen, t.Why)
			return nil
		}),
	})
	flags := cmd.Flags()
	flags.StringVar(&spec.Intent, "intent", "", "work under the intent `ID`; needed if several are open")
	flags.StringVar(&spec.Agent, "agent", delegate.Auto, "claude, gemini, copilot, codex, or a configured `NAME`")
	flags.StringVar(&spec.Context, "context", "", "longer background `TEXT` for the agent")
	flags.StringArrayVar((*[]string)(&spec.Scope), "scope", nil, "narrow the intent's scope to `GLOB`; may be repeated")
	flags.Var(&timeout, "timeout", "the limit on each of the agent's turns, such as 10m, or in ms")
	flags.StringVar(&land, "land", "auto", "auto, or review to see the diff first")
	flags.IntVar(&spec.Priority, "priority", 0, "higher goes first")
	flags.StringSliceVar(&spec.WaitingOn, "waiting-on", nil, "start once these `TASKS` have completed")
	flags.BoolVar(&wait, "wait", false, "follow it until it ends or asks; exit 1 unless it completed")
	_ = cmd.RegisterFlagCompletionFunc("intent", a.completeIntents) // the flag exists
	return cmd
}

// milliseconds is a flag that takes a duration, or a bare number as the tool does.
type milliseconds int

func (m *milliseconds) Type() string   { return "DURATION" }
func (m *milliseconds) String() string { return (time.Duration(*m) * time.Millisecond).String() }

func (m *milliseconds) Set(text string) error {
	if strings.Trim(text, "0123456789") == "" {
		text += "ms"
	}
	d, err := time.ParseDuration(text)
	*m = milliseconds(min(d.Milliseconds(), math.MaxInt32))
	return err
}

func taskRespondCommand(a *app) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "respond ID ANSWER", Short: "Answer an agent's question", Args: cobra.MinimumNArgs(2), ValidArgsFunction: a.completeTasks,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			id, response := args[0], strings.Join(args[1:], " ")
			if _, err := r.Request(id); fault.Is(err, fault.NotFound) {
				return a.changeTask(ctx, r, "Answered", func(d *delegate.Service) (task.Task, error) { return d.Respond(ctx, id, response) })
			}
			// The id is a request's, so the question comes from an agent outside any task.
			if err := delegate.CheckText("response", response, delegate.MaxResponse); err != nil {
				return err
			}
			q, err := r.Answer(ctx, id, governance.Decision{Text: response, By: r.Person(ctx), Via: "cli"})
			return a.confirm(q, "Answered "+id+".", err)
		}),
	})
}

func taskGuideCommand(a *app) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "guide ID ADVICE", Short: "Send advice to a task's agent", Args: cobra.MinimumNArgs(2), ValidArgsFunction: a.completeTasks,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			return a.changeTask(ctx, r, "Advised", func(d *delegate.Service) (task.Task, error) {
				return d.Guide(ctx, args[0], strings.Join(args[1:], " "))
			})
		}),
	})
}

func taskCancelCommand(a *app) *cobra.Command {
	var reason string
	cmd := a.withJSON(&cobra.Command{
		Use: "cancel ID", Short: "Stop a task; none of it lands", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeTasks,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			id := args[0]
			if job, found, _ := r.Job(id); found {
				return a.confirm(job, "Asked "+id+" to stop.", r.CancelJob(id))
			}
			if _, err := r.Request(id); err == nil {
				q, err := r.Withdraw(ctx, id)
				return a.confirm(q, "Withdrew "+id+".", err)
			}
			return a.changeTask(ctx, r, "Cancelled", func(d *delegate.Service) (task.Task, error) { return d.Cancel(ctx, id, reason) })
		}),
	})
	cmd.Flags().StringVar(&reason, "reason", "", "say `WHY`, for the record")
	return cmd
}

func (a *app) changeTask(ctx context.Context, r *governance.Repo, done string, change func(*delegate.Service) (task.Task, error)) error {
	t, err := delegate.With(ctx, r, change)
	return a.confirm(t, strings.TrimSpace(done+" "+t.ID+". "+delegate.Next(t)), err)
}

func (a *app) confirm(value any, text string, err error) error {
	if err != nil {
		return err
	} else if a.json {
		return a.out.JSON(value)
	}
	a.out.Printf("%s", term.Safe(text))
	return nil
}

func (a *app) completeTasks(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if r, err := a.repo(cmd.Context()); err == nil && len(args) == 0 {
		tasks, _ := delegate.List(cmd.Context(), r) // if the queue is broken, there are no completions
		for _, t := range slices.Backward(tasks) {
			ids = append(ids, cobra.CompletionWithDesc(t.ID, t.Title()))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
