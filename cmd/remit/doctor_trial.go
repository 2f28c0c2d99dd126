package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
	"remit/internal/version"
	"remit/internal/workspace/atomicfile"
)

// trialTime is how long a server or a hook may take to answer doctor.
const trialTime = 30 * time.Second

// trialCommand returns a launch as a command, and what that writes to its standard error.
func trialCommand(ctx context.Context, l clients.Launch) (*exec.Cmd, *bytes.Buffer) {
	cmd, stderr := exec.CommandContext(ctx, l.Args[0], l.Args[1:]...), new(bytes.Buffer)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = l.Dir, l.Env, stderr, time.Second
	return cmd, stderr
}

// causeOf prefers what a program said as it failed to how its caller noticed.
func causeOf(err error, stderr *bytes.Buffer) string {
	if said := strings.TrimSpace(stderr.String()); said != "" {
		return words.Line(said, 300)
	}
	return err.Error()
}

// tryServer starts the server as the client's settings do, and talks to it as the client would.
func tryServer(ctx context.Context, r *governance.Repo, client clients.Client) finding {
	launch, known := client.Server(r.Root)
	if !known {
		return finding{client.Name, fine, "installed; not started, since its command is not the one that remit installs", ""}
	}
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	cmd, stderr := trialCommand(ctx, launch)
	answer, err := askServer(ctx, cmd)
	switch {
	case err != nil:
		return finding{client.Name, failure, "its server does not answer: " + causeOf(err, stderr), "Correct remit's entry in its settings, or the remit on your PATH."}
	case answer.roots != nil && !slices.Contains(answer.roots, r.Root):
		return finding{client.Name, warning, "its server answers, but does not serve this repository", fmt.Sprintf("Run `remit install %s` here.", client.Name)}
	case answer.version != version.String():
		return finding{client.Name, warning, fmt.Sprintf("it starts remit %s, and this is %s", answer.version, version.String()), "Put this remit first on your PATH."}
	}
	return finding{client.Name, fine, "installed; its server answers with " + words.Count(answer.tools, "tool"), ""}
}

type serverAnswer struct {
	version string
	tools   int
	roots   []string // nil if it did not list them all
}

func askServer(ctx context.Context, cmd *exec.Cmd) (answer serverAnswer, err error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "remit-doctor", Version: version.String()}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return answer, err
	}
	defer session.Close()
	if info := session.InitializeResult().ServerInfo; info != nil {
		answer.version = info.Version
	}
	listed, err := session.ListTools(ctx, nil)
	if err != nil {
		return answer, err
	}
	answer.tools = len(listed.Tools)
	const listing = "workspace_list"
	if !slices.ContainsFunc(listed.Tools, func(t *mcp.Tool) bool { return t.Name == listing }) {
		return answer, nil
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: listing})
	if err != nil {
		return answer, err
	}
	var page struct {
		Repos      []struct{ Path string }
		NextOffset int `json:"next_offset"`
	}
	if data, err := json.Marshal(result.StructuredContent); err == nil && json.Unmarshal(data, &page) == nil && page.NextOffset == 0 {
		answer.roots = []string{}
		for _, repo := range page.Repos {
			answer.roots = append(answer.roots, repo.Path)
		}
	}
	return answer, nil
}

// tryHook has the agent's hook judge a write that it must refuse. That is in a scratch
// folder, so the repository gains no record and the hook does not count as having fired.
func tryHook(ctx context.Context, agent *clients.Agent, launch clients.Launch) error {
	scratch, err := os.MkdirTemp("", "remit-doctor")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := atomicfile.Write(filepath.Join(scratch, intent.File), []byte("active_intents: []\n"), 0o600); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	cmd, stderr := trialCommand(ctx, launch)
	cmd.Stdin = bytes.NewReader(agent.TrialWrite(scratch))
	reply, err := cmd.Output()
	switch {
	case err != nil:
		return errors.New(causeOf(err, stderr))
	case !bytes.Contains(reply, []byte(fault.IntentRequired)):
		return errors.New("it let a write with no intent pass")
	}
	return nil
}
