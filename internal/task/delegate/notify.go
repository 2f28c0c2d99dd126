package delegate

import (
	"remit/governance"
	"remit/internal/task"
)

// askAloud is like ask, but also notifies people of the question. Approval requests do not use it, because they send
// their own notification.
func askAloud(repo *governance.Repo, claim *task.Claim, q task.Question) error {
	if err := ask(claim, q); err != nil {
		return err
	}
	t, _ := claim.Task()
	repo.Notify(governance.Notice{Kind: governance.TaskAsks, ID: t.ID, Intent: t.Intent, Title: q.Text, Status: string(task.WaitingInput)})
	return nil
}
