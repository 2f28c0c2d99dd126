package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/notify"
	"remit/internal/text/term"
	"remit/internal/workspace/state"
)

func init() {
	register(setup, func(*app) *cobra.Command { return parent("notify", "Try or send notifications") })
	register("notify", notifyTestCommand)
	register("notify", notifySendCommand)
	notify.Sender = []string{"notify", "send", "--root"}
	doctorChecks = append(doctorChecks, examineNotifications)
}

func notifyTestCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "test", Short: "Send a test message to each service that is set up", Args: cobra.NoArgs,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, _ []string) error {
			p, err := r.Policy()
			if err != nil {
				return err
			}
			targets := notify.Targets(p.Config.Notify)
			if len(targets) == 0 {
				return fault.New(fault.Validation, "no notification service is set up").
					Then("Set REMIT_NOTIFY_SLACK, REMIT_NOTIFY_NTFY or REMIT_NOTIFY_WEBHOOK to a URL, or see notify in config.yaml.")
			}
			id := state.NewID("msg")
			m := r.Message(p, governance.Notice{ID: id, Title: "Approvals, questions and finished tasks will arrive here."})
			for _, t := range targets {
				if failure := t.Send(ctx, id, m); failure != nil {
					a.out.Printf("%s %s: %s", a.out.Paint(term.Red, "failed"), t.Service, term.Safe(failure.Error()))
					err = errFailed
				} else {
					a.out.Printf("%s   %s", a.out.Paint(term.Green, "sent"), t.Service)
				}
			}
			return err
		}),
	}
}

func notifySendCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "send", Short: "Deliver the notifications that still wait", Args: cobra.NoArgs,
		Long: "Deliver the notifications that still wait, trying for up to an hour. remit runs this by itself whenever it has one to send.",
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, _ []string) error { return r.SendNotices(ctx) }),
	}
}

func examineNotifications(_ context.Context, r *governance.Repo) (findings []finding) {
	const check = "notifications"
	p, err := r.Policy()
	if err != nil {
		return nil // examinePolicy reports it
	}
	for _, t := range notify.Targets(p.Config.Notify) {
		if err := t.Check(); err != nil {
			findings = append(findings, finding{check, failure, fmt.Sprintf("%s: %v", t.Service, err), "Fix the setting, then run `remit notify test`."})
		} else {
			findings = append(findings, finding{check, fine, string(t.Service) + " is set up", ""})
		}
	}
	letters, err := r.Outbox().Deliveries()
	if err != nil {
		return append(findings, failed(check, err)...)
	}
	for _, l := range letters {
		if l.Failure != "" {
			findings = append(findings, finding{check, warning, fmt.Sprintf("the notification about %s has not reached %s: %s", l.Message.ID, l.Service, l.Failure), "Run `remit notify test`."})
		}
	}
	return findings
}
