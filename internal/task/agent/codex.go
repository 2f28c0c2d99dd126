package agent

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"
)

// codex is Codex's app server. Its JSON-RPC is close enough to the Agent Client Protocol's that the same connection
// type works for both.
type codex struct {
	*Session
	*process
	conn   *acp.Connection
	thread string
	ends   chan turnEnd

	stateMu sync.Mutex
	turnID  string
	reply   string
	patches map[string][]string // the files that each proposed patch writes
}

// codexParams holds the parameters that remit reads from any method.
type codexParams struct {
	ThreadID, ItemID, Command, ServerName, Message string

	Item struct {
		ID, Type, Text, Command, Server, Tool string

		Changes []struct {
			Path string
			Kind struct {
				MovePath string `json:"move_path"`
			}
		}
	}
	Turn struct {
		ID, Status string
		Error      codexError
	}
	Error      codexError
	TokenUsage struct{ Total Usage }
	Questions  []struct {
		ID, Question string
		Options      []struct{ Label string }
	}
}

type codexError struct {
	Message        string
	CodexErrorInfo json.RawMessage
}

func openCodex(ctx context.Context, s *Session) (protocol, error) {
	p, err := s.launch(ctx, "app-server")
	if err != nil {
		return nil, err
	}
	c := &codex{Session: s, process: p, ends: make(chan turnEnd, 1), patches: map[string][]string{}}
	c.conn = p.connect(c.handle)
	if _, err := acp.SendRequest[struct{}](c.conn, ctx, "initialize", object{"clientInfo": object{"name": "remit", "version": "1"}}); err != nil {
		return nil, p.requestFailure(err)
	}
	if err := c.conn.SendNotification(ctx, "initialized", object{}); err != nil {
		return nil, p.requestFailure(err)
	}
	server := s.Server.entry()
	server["required"], server["default_tools_approval_mode"] = true, "approve"
	started, err := acp.SendRequest[struct{ Thread struct{ ID string } }](c.conn, ctx, "thread/start", object{
		"approvalPolicy": "untrusted",
		"sandbox":        "workspace-write",
		"config":         object{"mcp_servers." + s.Server.Name: server},
	})
	if err != nil {
		return nil, p.requestFailure(err)
	}
	c.stateMu.Lock()
	defer c.stateMu.Unlock()
	c.thread = started.Thread.ID
	return c, nil
}

func (c *codex) turn(ctx context.Context, prompt string) (string, error) {
	request := object{"threadId": c.thread, "input": []object{{"type": "text", "text": prompt}}}
	if _, err := acp.SendRequest[struct{}](c.conn, ctx, "turn/start", request); err != nil {
		return "", c.requestFailure(err)
	}
	select {
	case end := <-c.ends:
		return end.reply, end.err
	case <-c.conn.Done():
		return "", c.disconnected(io.EOF)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *codex) interrupt(ctx context.Context) {
	c.stateMu.Lock()
	request := object{"threadId": c.thread, "turnId": c.turnID}
	c.stateMu.Unlock()
	_, _ = acp.SendRequest[struct{}](c.conn, ctx, "turn/interrupt", request) // the turn may have ended by itself
}

func (c *codex) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	c.emit(Alive, "")
	var p codexParams
	_ = json.Unmarshal(params, &p) // a field of an unexpected type is skipped
	verdict := func(action Action) string {
		if c.permits(ctx, action) {
			return "accept"
		}
		return "decline"
	}
	switch method {
	case "item/commandExecution/requestApproval":
		return object{"decision": verdict(Action{Title: p.Command, Command: p.Command})}, nil
	case "item/fileChange/requestApproval":
		c.stateMu.Lock()
		files := c.patches[p.ItemID]
		c.stateMu.Unlock()
		return object{"decision": verdict(Action{Title: "Patch " + strings.Join(files, ", "), Writes: files})}, nil
	case "mcpServer/elicitation/request":
		return object{"action": verdict(Action{Title: p.ServerName + ": " + p.Message}), "content": object{}}, nil
	case "item/tool/requestUserInput":
		return c.answer(ctx, &p)
	}
	c.receive(method, &p)
	return nil, acp.NewMethodNotFound(method) // for a notification, the connection drops this error
}

func (c *codex) answer(ctx context.Context, p *codexParams) (any, *acp.RequestError) {
	answers := object{}
	for _, q := range p.Questions {
		var options []string
		for _, option := range q.Options {
			options = append(options, option.Label)
		}
		answer, err := c.Host.Ask(ctx, q.Question, options)
		if err != nil {
			answer = err.Error()
		}
		answers[q.ID] = object{"answers": []string{answer}}
	}
	return object{"answers": answers}, nil
}

func (c *codex) receive(method string, p *codexParams) {
	c.stateMu.Lock()
	defer c.stateMu.Unlock()
	own := p.ThreadID == c.thread // false for a sub-agent's thread
	switch item := p.Item; {
	case method == "item/started" && item.Type == "fileChange":
		var files []string
		for _, change := range item.Changes {
			files = append(files, change.Path)
			if change.Kind.MovePath != "" {
				files = append(files, change.Kind.MovePath)
			}
		}
		c.patches[item.ID] = files
		c.emit(Acted, "Patch "+strings.Join(files, ", "))
	case method == "item/started":
		c.emit(Acted, item.Command+item.Server+" "+item.Tool)
	case method == "error":
		c.emit(Warned, p.Error.Message)
	case !own:
	case method == "item/completed" && item.Type == "agentMessage":
		c.reply = item.Text
		c.emit(Said, item.Text)
	case method == "thread/tokenUsage/updated":
		c.updateUsage(func(u *Usage) { *u = p.TokenUsage.Total })
	case method == "turn/started":
		c.turnID, c.reply = p.Turn.ID, ""
	case method == "turn/completed":
		end := turnEnd{reply: c.reply}
		if p.Turn.Status == "failed" {
			end.err = failure(0, "codex: %s %s", p.Turn.Error.Message, p.Turn.Error.CodexErrorInfo)
		}
		select {
		case c.ends <- end:
		default: // nobody waits for this turn any more
		}
	}
}
