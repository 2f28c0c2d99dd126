package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/task"
	"remit/internal/task/delegate"
)

// AddDelegated gives a server the tools of a task's own agent, and no others.
// They are bound to one task, so none takes a workspace or an intent.
func AddDelegated(server *mcp.Server, link *delegate.Link, patience time.Duration) {
	for _, t := range []tool{askUserInTask(link), reportProgressInTask(link), checkWork(link)} {
		if link.MayCall(t.Name) != nil {
			continue
		}
		server.AddTool(t.describe(), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			out, err := t.run(ctx, &call{req: req})
			if err != nil {
				return refusal(err, ""), nil
			}
			return result(out, ""), nil
		})
	}
}

func askUserInTask(link *delegate.Link) tool {
	d := askUserDefinition()
	d.Name = link.AskTool()
	return define(d, func(ctx context.Context, _ *call, in questionInput) (*answer, error) {
		response, err := link.Ask(ctx, in.Question, in.Options)
		a := &answer{TaskID: link.TaskID(), Status: string(task.Completed), Response: response}
		if response == "" {
			a.Status, a.Next = string(task.WaitingInput), "Nobody has answered yet. End your turn: the answer will be your next message."
		}
		return a, err
	})
}

func reportProgressInTask(link *delegate.Link) tool {
	return define(reportProgressDefinition(), func(_ context.Context, _ *call, in progressInput) (reported, error) {
		advice, err := link.Report(in.Message, *cmp.Or(in.Percent, new(-1)))
		return reported{true, advice}, err
	})
}

func checkWork(link *delegate.Link) tool {
	return define(definition{
		Name: "check_work", Title: "Check the work", Effect: runs, Idempotent: true,
		Description: "Judge the work so far just as it will be judged at the end: its scope, then the project's checks.",
	}, func(ctx context.Context, _ *call, _ struct{}) (any, error) {
		verdict, err := link.Check(ctx)
		if verdict == nil && err == nil {
			return running{link.TaskID(), string(task.Running), "The checks go on. Call check_work again for their result."}, nil
		}
		return verdict, err
	})
}
