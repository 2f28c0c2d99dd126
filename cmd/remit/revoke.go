package main

import (
	"time"

	"github.com/spf13/cobra"

	"remit/internal/text/term"
)

func init() { register(everyday, revokeCommand) }

func revokeCommand(a *app) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "revoke ID", Short: `End an "always" approval`, Args: cobra.ExactArgs(1),
		Long: "End an \"always\" approval, so that what it covered is asked about again.\n`remit approvals` lists those that stand.",
		RunE: func(cmd *cobra.Command, args []string) error {
			found, err := a.request(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			q, err := found.repo.Revoke(cmd.Context(), found.ID)
			return a.confirm(q, "revoked: "+q.Covers, err)
		},
	})
}

// printStanding lists the "always" approvals that are in force.
func (a *app) printStanding(standing []repoRequest) {
	if len(standing) == 0 {
		return
	}
	a.out.Printf("Always allowed, until the intent closes or `remit revoke ID`:")
	for _, q := range standing {
		a.out.Printf("%s  %s", a.out.Paint(term.Yellow, q.ID), term.Safe(q.Covers))
		facts := q.Workspace + " · " + q.Title + " · by " + q.By + " · expires " + q.Expires.Local().Format(time.DateTime)
		a.out.Printf("  %s", a.out.Paint(term.Faint, term.Safe(facts)))
	}
}
