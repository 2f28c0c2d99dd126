package tools

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"remit/governance"
)

func init() { register("workspaces", workspaceList) }

type repoSummary struct {
	Name     string `json:"name"`
	Path     string `json:"path"`
	Branch   string `json:"branch"`
	Dirty    bool   `json:"dirty"`
	Governed bool   `json:"governed"`
	Problem  string `json:"problem,omitempty"` // why dirty is not known
}

func summarize(ctx context.Context, r *governance.Repo) repoSummary {
	summary := repoSummary{Name: r.Name, Path: r.Root, Branch: r.Head().Branch, Governed: r.Governed()}
	if r.Git != nil {
		ctx, cancel := context.WithTimeout(ctx, governance.Patience(ctx))
		defer cancel()
		status, err := r.Git.Status(ctx)
		summary.Dirty = status.Dirty()
		if err != nil {
			summary.Problem = err.Error()
		}
	}
	return summary
}

func workspaceList() tool {
	type input struct {
		Offset int `json:"offset,omitempty" min:"0"`
	}
	type output struct {
		Repos      []repoSummary `json:"repos"`
		NextOffset int           `json:"next_offset,omitempty"`
	}
	return define(definition{
		Name: "workspace_list", Title: "List workspaces", Effect: reads,
		Description: "List the repositories that this server can work in.",
	}, func(ctx context.Context, c *call, in input) (out output, err error) {
		repos, err := c.session.Hub.Rescan()
		if len(repos) == 0 && err == nil {
			_, err = c.session.Repo("")
		}
		summaries := make([]repoSummary, len(repos))
		var group errgroup.Group
		group.SetLimit(2 * runtime.NumCPU())
		for i := in.Offset; i < len(repos); i++ {
			group.Go(func() error {
				summaries[i] = summarize(ctx, repos[i])
				return nil
			})
		}
		_ = group.Wait() // a problem is part of its summary
		out.Repos, out.NextOffset = page(summaries, in.Offset)
		return out, err
	})
}
