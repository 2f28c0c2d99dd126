package command

import (
	"context"
	"fmt"

	"remit/governance/internal/change"
	"remit/governance/internal/enforce"
	"remit/governance/internal/gate"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/text/words"
)

// landSettings takes the command's changes to git's settings through the gate, as a
// change of their own. An approval is of their contents, whichever run made them.
func (x *run) landSettings(ctx context.Context, tx *transact.Tx) error {
	settings, err := tx.Settings()
	if err != nil || len(settings) == 0 {
		return err
	}
	c := gate.Change{Cause: x.Cause, Effects: gate.Effects{GitSettings: fileChanges(settings)}}
	call := enforce.Call{Title: "change git's settings, from: " + x.Title(), Intro: x.call.Intro}
	if err := x.s.enforcer.Admit(ctx, c, &call); err != nil {
		return err
	}
	if err := tx.CommitSettings(ctx); err != nil {
		return x.s.store.Refuse(ctx, x.Cause, err)
	}
	for _, grant := range call.Grants {
		if _, err := x.s.store.Note(ctx, change.UseOf(grant, x.Cause)); err != nil {
			return err
		}
	}
	return nil
}

// settleSettings follows the landing of the rest of a change. If the settings cannot
// land, the command has still succeeded, so that is a warning.
func (x *run) settleSettings(ctx context.Context, tx *transact.Tx) {
	err := x.landSettings(ctx, tx)
	if err == nil {
		return
	}
	settings, _ := tx.Settings()
	paths := gate.Paths(fileChanges(settings))
	x.listDropped(paths)
	refusal := fault.From(err)
	warning := fmt.Sprintf("Git's settings (%s) were not changed, and the rest was kept. %s", words.List(paths), refusal.Message)
	if refusal.Code == fault.ApprovalRequired {
		x.result.ApprovalID, _ = refusal.Details["approval_id"].(string)
		warning += " " + refusal.Next
		x.hold(tx.HoldSettings, false)
	}
	x.result.Warnings = append(x.result.Warnings, warning)
}
