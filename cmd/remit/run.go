package main

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/conversation"
	"remit/internal/fault"
	"remit/internal/task/supervise"
	"remit/internal/text/term"
)

func init() { register(agents, runCommand) }

func runCommand(a *app) *cobra.Command {
	var s supervise.Supervisor
	var write, watch bool
	cmd := a.withJSON(&cobra.Command{
		Use: "run", Short: "Work through plan.yaml", Args: cobra.NoArgs,
		Long: `Say what is due in .orchestration/plan.yaml, and why, and list the live conversations.
With --write, delegate it, check it and retry it, until all that is left waits for a person or for its next due time; exit 1 unless all is done.

--root may be repeated, and may name a folder of repositories. It is safe to stop at any
point: tasks keep running, and the next run repeats nothing that is finished.`,
		Example: "  remit run\n  remit run --root ~/src --write --watch",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if s.Hub, err = a.hub(); err != nil {
				return err
			}
			switch {
			case write:
				return a.supervise(cmd.Context(), &s, watch)
			case watch:
				return fault.New(fault.Validation, "--watch keeps acting, and so needs --write").Then("Give both, or neither to see what is due.")
			}
			live, err := liveConversations(s.Hub)
			if err != nil {
				return err
			}
			statuses, err := s.Look(cmd.Context())
			if err != nil && (len(live) == 0 || !fault.Is(err, fault.NoWorkspace)) { // conversations are listed without a plan too
				return err
			}
			if err := a.printPlan(statuses, live); err != nil || a.json {
				return err
			}
			if slices.ContainsFunc(statuses, func(s supervise.Status) bool { return s.State == supervise.Due }) {
				a.out.Printf("\nNothing was changed. With --write, what is due is delegated.")
			}
			return nil
		},
	})
	cmd.Flags().BoolVar(&write, "write", false, "delegate what is due, instead of only listing it")
	cmd.Flags().BoolVar(&watch, "watch", false, "keep going until interrupted; with --json, print a line for each change")
	cmd.Flags().StringSliceVar(&s.Again, "again", nil, "restart the `ITEMS`, whether they are done or have failed")
	return cmd
}

func (a *app) supervise(ctx context.Context, s *supervise.Supervisor, watch bool) error {
	if err := governance.PersonOnly("run `remit run --write`"); err != nil {
		return err
	}
	log := a.errs
	if watch {
		log = a.out
	}
	statuses, err := s.Run(ctx, watch, func(s supervise.Status) {
		if watch && a.json {
			_ = json.NewEncoder(log).Encode(s) // a closed pipe ends the process
			return
		}
		log.Printf("%s %s in %s: %s: %s", log.Paint(term.Faint, time.Now().Format(time.TimeOnly)), term.Safe(s.Item), term.Safe(s.Workspace), paintState(log, s.State), term.Safe(s.Why))
	})
	if err != nil || watch {
		return err
	}
	live, err := liveConversations(s.Hub)
	if err != nil {
		return err
	}
	if err := a.printPlan(statuses, live); err != nil {
		return err
	}
	if ctx.Err() != nil || slices.ContainsFunc(statuses, func(s supervise.Status) bool { return s.State != supervise.Done }) {
		return errFailed
	}
	return nil
}

func liveConversations(hub *governance.Hub) ([]conversation.Conversation, error) {
	all := []conversation.Conversation{}
	for _, r := range hub.Repos() {
		live, err := conversation.List(r)
		if err != nil {
			return nil, err
		}
		all = append(all, live...)
	}
	return all, nil
}

func (a *app) printConversations(live []conversation.Conversation) {
	if len(live) == 0 {
		return
	}
	var rows [][]string
	for _, c := range live {
		rows = append(rows, []string{term.Safe(c.ID), term.Safe(c.Workspace), term.Safe(c.Intent), term.Safe(c.Item), string(c.State), c.Seen.Local().Format(time.TimeOnly), term.Safe(c.Why)})
	}
	a.out.Printf("")
	a.out.Table([]string{"CONVERSATION", "WORKSPACE", "INTENT", "ITEM", "STATE", "SEEN", "WHY"}, rows)
}

func (a *app) printPlan(statuses []supervise.Status, live []conversation.Conversation) error {
	if a.json {
		return a.out.JSON(struct {
			Items         []supervise.Status          `json:"items"`
			Conversations []conversation.Conversation `json:"conversations"`
		}{append([]supervise.Status{}, statuses...), live})
	}
	defer a.printConversations(live)
	if len(statuses) == 0 {
		a.out.Printf("The plan has no items.")
		return nil
	}
	var rows [][]string
	for _, s := range statuses {
		rows = append(rows, []string{term.Safe(s.Item), term.Safe(s.Workspace), term.Safe(s.Intent), paintState(a.out, s.State), term.Safe(s.Why)})
	}
	a.out.Table([]string{"ITEM", "WORKSPACE", "INTENT", "STATE", "WHY"}, rows)
	return nil
}

func paintState(p *term.Printer, state supervise.State) string {
	style := term.Cyan
	switch state {
	case supervise.Done:
		style = term.Green
	case supervise.Failed, supervise.Blocked:
		style = term.Red
	case supervise.Asking, supervise.Retrying:
		style = term.Yellow
	}
	return p.Paint(style, string(state))
}
