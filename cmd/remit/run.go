package main

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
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
		Long: `Say what is due in .orchestration/plan.yaml, and why. With --write, delegate it, check it and
retry it, until all that is left waits for a person or for its next due time; exit 1 unless all is done.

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
			statuses, err := s.Look(cmd.Context())
			if err != nil {
				return err
			}
			if err := a.printPlan(statuses); err != nil || a.json {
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
	if err := a.printPlan(statuses); err != nil {
		return err
	}
	if ctx.Err() != nil || slices.ContainsFunc(statuses, func(s supervise.Status) bool { return s.State != supervise.Done }) {
		return errFailed
	}
	return nil
}

func (a *app) printPlan(statuses []supervise.Status) error {
	if a.json {
		return a.out.JSON(map[string][]supervise.Status{"items": append([]supervise.Status{}, statuses...)})
	}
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
