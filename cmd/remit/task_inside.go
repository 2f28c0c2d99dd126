package main

import (
	"context"
	"encoding/json"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/task/delegate"
	"remit/internal/version"
)

// These commands are a task's own tools, for an agent that has a shell and no MCP.
func init() {
	register("task", taskAskCommand)
	register("task", taskProgressCommand)
	register("task", taskCheckCommand)
}

func taskAskCommand(a *app) *cobra.Command {
	options := []string{}
	cmd := &cobra.Command{
		Use: "ask QUESTION", Short: "Inside a task: ask the person, and print the answer", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			reply, err := callInTask(cmd.Context(), "ask_", map[string]any{"question": strings.Join(args, " "), "options": options})
			a.printLines("", reply.Response)
			return err
		},
	}
	cmd.Flags().StringArrayVar(&options, "option", options, "suggest `ANSWER`; may be repeated")
	return cmd
}

func taskProgressCommand(a *app) *cobra.Command {
	var percent int
	cmd := &cobra.Command{
		Use: "progress MESSAGE", Short: "Inside a task: report progress, and print any advice", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			arguments := map[string]any{"message": strings.Join(args, " ")}
			if cmd.Flags().Changed("percent") {
				arguments["percent"] = percent
			}
			reply, err := callInTask(cmd.Context(), "report_progress", arguments)
			a.printLines("", reply.Advice)
			return err
		},
	}
	cmd.Flags().IntVar(&percent, "percent", 0, "how far the work has come, from 0 to 100")
	return cmd
}

func taskCheckCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Inside a task: run the checks on the work so far", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			reply, err := callInTask(cmd.Context(), "check_work", map[string]any{})
			if err != nil {
				return err
			}
			a.printLines("weakened: ", strings.Join(reply.Weakened, "\n"))
			if !reply.Passed {
				a.printLines("", reply.Reasons())
				return errFailed
			}
			a.out.Printf("The work passes.")
			return nil
		},
	}
}

// taskReply has the members of all three tools' results.
type taskReply struct {
	delegate.Verdict
	Status           task.Status
	Response, Advice string
	Error            *fault.Error
}

// callInTask calls a tool of the enclosing task, given a prefix of its name. It
// repeats the call while the tool is still running or waiting for a person.
func callInTask(ctx context.Context, tool string, arguments map[string]any) (taskReply, error) {
	socket := os.Getenv(delegate.SocketVariable)
	if socket == "" {
		return taskReply{}, fault.New(fault.Validation, "this command is for a task's agent, and this is not inside a task").
			Then("See `remit task --help` for the others.")
	}
	conn, err := delegate.Dial(ctx, socket)
	if err != nil {
		return taskReply{}, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "cli", Version: version.String()}, nil)
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
	if err != nil {
		return taskReply{}, err
	}
	defer session.Close()
	for listed, err := range session.Tools(ctx, nil) {
		if err == nil && strings.HasPrefix(listed.Name, tool) {
			tool = listed.Name
		}
	}
	for {
		var reply taskReply
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil {
			return reply, err
		}
		if err := json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), &reply); err != nil {
			return reply, err
		}
		if reply.Error != nil {
			return reply, reply.Error
		}
		if reply.Status != task.WaitingInput && reply.Status != task.Running {
			return reply, nil
		}
	}
}
