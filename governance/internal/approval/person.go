package approval

import (
	"cmp"
	"context"
	"os"
	"strings"

	"remit/internal/fault"
)

// PersonOnly refuses something that only a person may do, if this process was
// started by a governed command or a delegated agent.
func PersonOnly(what string) error {
	if os.Getenv("REMIT_COMMAND") == "" && os.Getenv("REMIT_TASK") == "" {
		return nil
	}
	return fault.New(fault.Forbidden, "only a person may %s, and this was started by an agent's command", what).
		Then("Ask the person to do it in their own terminal.")
}

// Person names the person at this machine, as their commits would.
func (s *Service) Person(ctx context.Context) string {
	var name []byte
	if s.store.Git != nil {
		name, _ = s.store.Git.Run(ctx, "config", "user.name") // fails if there is none
	}
	return cmp.Or(strings.TrimSpace(string(name)), os.Getenv("USER"), os.Getenv("USERNAME"), "a person")
}
