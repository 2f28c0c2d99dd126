package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/text/term"
)

func init() {
	register(everyday, approvalsCommand)
	register(everyday, func(a *app) *cobra.Command { return decideCommand(a, true) })
	register(everyday, func(a *app) *cobra.Command { return decideCommand(a, false) })
}

// repoRequest is a request, with the repository that it is in.
type repoRequest struct {
	governance.Request
	Workspace string `json:"workspace"`
	repo      *governance.Repo
}

// requests gathers the requests of every repository under the roots.
func (a *app) requests(ctx context.Context) ([]repoRequest, error) {
	hub, err := a.hub()
	if err != nil {
		return nil, err
	}
	if len(hub.Repos()) == 0 {
		_, err := a.repo(ctx)
		return nil, err
	}
	hub.AddWorktrees() // the person's terminal stays behind when an agent moves to one
	all := []repoRequest{}
	for _, r := range hub.Repos() {
		requests, err := r.Requests()
		if err != nil {
			return nil, err
		}
		for _, q := range requests {
			all = append(all, repoRequest{q, r.Name, r})
		}
	}
	return all, nil
}

func (a *app) request(ctx context.Context, id string) (repoRequest, error) {
	all, err := a.requests(ctx)
	if i := slices.IndexFunc(all, func(q repoRequest) bool { return q.ID == id }); i >= 0 {
		return all[i], nil
	}
	if err == nil {
		err = fault.New(fault.NotFound, "there is no approval %q here", id).Then("`remit approvals` lists those that wait; run it in the agent's repository.")
	}
	return repoRequest{}, err
}

func approvalsCommand(a *app) *cobra.Command {
	var all bool
	cmd := a.withJSON(&cobra.Command{
		Use: "approvals [ID]", Short: "Show what waits for a person, and what is always allowed", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			list, err := a.requests(cmd.Context())
			standing := slices.DeleteFunc(append([]repoRequest{}, list...), func(q repoRequest) bool { return !q.Stands() || len(args) == 1 })
			list = slices.DeleteFunc(list, func(q repoRequest) bool { return !all && q.Status != governance.Waiting })
			if len(args) == 1 {
				var one repoRequest
				one, err = a.request(cmd.Context(), args[0])
				list = []repoRequest{one}
			}
			switch {
			case err != nil:
				return err
			case a.json:
				return a.out.JSON(map[string][]repoRequest{"approvals": list, "standing": standing})
			case len(list) == 0:
				a.out.Printf("Nothing waits for you.")
			}
			for _, q := range list {
				a.printRequest(q, len(args) == 1)
			}
			a.printStanding(standing)
			return nil
		},
	})
	cmd.Flags().BoolVar(&all, "all", false, "also show those that no longer wait")
	return cmd
}

func (a *app) printRequest(q repoRequest, inFull bool) {
	const shown = 30
	facts := slices.DeleteFunc([]string{q.Workspace, q.Intent, q.Actor.Client, string(q.Status), q.Ended, time.Since(q.Created).Round(time.Second).String() + " ago"},
		func(fact string) bool { return fact == "" })
	a.out.Printf("%s  %s\n  %s", a.out.Paint(term.Yellow, q.ID), a.out.Paint(term.Bold, term.Safe(q.Title)), a.out.Paint(term.Faint, term.Safe(strings.Join(facts, " · "))))
	for _, line := range slices.Concat(q.Reasons, q.Options) {
		a.out.Printf("  - %s", term.Safe(line))
	}
	lines := slices.Collect(strings.Lines(q.Detail))
	if !inFull && len(lines) > shown {
		lines = append(lines[:shown], "… `remit approvals "+q.ID+"` shows the rest")
	}
	a.out.Diff(strings.Join(lines, ""))
	switch {
	case q.Status != governance.Waiting:
		a.out.Printf("")
	case q.Question:
		a.out.Printf("  remit task respond %s ANSWER\n", q.ID)
	default:
		a.out.Printf("  remit approve %s   or   remit reject %[1]s --reason WHY\n", q.ID)
	}
}

func decideCommand(a *app, approve bool) *cobra.Command {
	d := governance.Decision{Approve: approve, Via: "cli"}
	cmd := a.withJSON(&cobra.Command{
		Use: "reject ID", Short: "Refuse what an agent asked for",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one request's ID, which `remit approvals` shows")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := governance.PersonOnly("decide on an approval"); err != nil {
				return err
			}
			found, err := a.request(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			q, err := found.repo.Settle(cmd.Context(), found.ID, d)
			if err != nil {
				return err
			} else if a.json {
				return a.out.JSON(q)
			}
			a.out.Printf("%s: %s", q.Status, term.Safe(q.Title))
			if q.Stands() {
				a.out.Printf("This also allows %s. `remit revoke %s` ends that.", term.Safe(q.Covers), q.ID)
			}
			return nil
		},
	})
	cmd.Flags().StringVar(&d.Text, "reason", "", "a `NOTE` for the agent and the ledger")
	if approve {
		cmd.Use, cmd.Short = "approve ID", "Allow what an agent asked for, once"
		cmd.Flags().BoolVar(&d.Always, "always", false, "allow similar requests for this intent, until it closes or the approval expires")
	}
	return cmd
}
