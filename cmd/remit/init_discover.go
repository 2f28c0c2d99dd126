package main

import (
	"context"
	"slices"

	"remit/governance"
	"remit/internal/spec/config"
)

// discoverAtInit saves the proposed contracts, and the project's commands as verify.
// The files that init has just made are not reported again.
func (a *app) discoverAtInit(ctx context.Context, r *governance.Repo, made []string) error {
	d, err := a.runDiscovery(ctx, r)
	if err != nil {
		return err
	}
	a.printProfile(d.Profile)
	if err = r.SaveDiscovery(d); err == nil {
		err = r.SaveVerify(d)
	}
	d.Written = slices.DeleteFunc(d.Written, func(path string) bool { return slices.Contains(made, path) })
	a.printProposal(d, true)
	if err == nil && len(d.Profile.Commands) > 0 {
		a.out.Printf("\nAn intent is done only when the commands under verify in %s pass. remit has not run them: see that they pass today.", config.File)
		a.printFindings(slices.DeleteFunc(examineVerify(ctx, r), func(f finding) bool { return f.Level == fine }))
		a.out.Printf("")
	}
	return err
}
