package agent

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"
)

// codex is Codex's app server. Its JSON-RPC is close enough to the Agent Client
// Protocol's to share the connection.
type codex struct {
	*Session
	*process
	conn   *acp.Connection
	thread string
	ends   chan turnEnd

	hearing sync.Mutex
	turnID  string
	words   string
	patches map[string][]string // the files that each proposed patch writes
}

// codexParams has the members that remit reads, of every method.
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
		return nil, p.refused(err)
	}
	if err := c.conn.SendNotification(ctx, "initialized", object{}); err != nil {
		return nil, p.refused(err)
	}
	server := s.Server.entry()
	server["required"], server["default_tools_approval_mode"] = true, "approve"
	started, err := acp.SendRequest[struct{ Thread struct{ ID string } }](c.conn, ctx, "thread/start", object{
		"approvalPolicy": "untrusted",
		"sandbox":        "workspace-write",
		"config":         object{"mcp_servers." + s.Server.Name: server},
	})
	if err != nil {
		return nil, p.refused(err)
	}
	c.hearing.Lock()
	defer c.hearing.Unlock()
	c.thread = started.Thread.ID
	return c, nil
}

func (c *codex) turn(ctx context.Context, prompt string) (string, error) {
	request := object{"threadId": c.thread, "input": []object{{"type": "text", "text": prompt}}}
	if _, err := acp.SendRequest[struct{}](c.conn, ctx, "turn/start", request); err != nil {
		return "", c.refused(err)
	}
	select {
	case end := <-c.ends:
		return end.words, end.err
	case <-c.conn.Done():
		return "", c.broke(io.EOF)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *codex) interrupt(ctx context.Context) {
	c.hearing.Lock()
	request := object{"threadId": c.thread, "turnId": c.turnID}
	c.hearing.Unlock()
	_, _ = acp.SendRequest[struct{}](c.conn, ctx, "turn/interrupt", request) // the turn may have ended by itself
}

func (c *codex) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	c.tell(Alive, "")
	var p codexParams
	_ = json.Unmarshal(params, &p) // a member of another shape is skipped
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
		c.hearing.Lock()
		files := c.patches[p.ItemID]
		c.hearing.Unlock()
		return object{"decision": verdict(Action{Title: "Patch " + strings.Join(files, ", "), Writes: files})}, nil
	case "mcpServer/elicitation/request":
		return object{"action": verdict(Action{Title: p.ServerName + ": " + p.Message}), "content": object{}}, nil
	case "item/tool/requestUserInput":
		return c.answer(ctx, &p)
	}
	c.hear(method, &p)
	return nil, acp.NewMethodNotFound(method) // dropped, for a notification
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

func (c *codex) hear(method string, p *codexParams) {
	c.hearing.Lock()
	defer c.hearing.Unlock()
	own := p.ThreadID == c.thread // and not a sub-agent's
	switch item := p.Item; {
	case method == "item/started" && item.Type == "fileChange":
		var files []string
		for _, change := range item.Changes {
			if files = append(files, change.Path); change.Kind.MovePath != "" {
				files = append(files, change.Kind.MovePath)
			}
		}
		c.patches[item.ID] = files
		c.tell(Acted, "Patch "+strings.Join(files, ", "))
	case method == "item/started":
		c.tell(Acted, item.Command+item.Server+" "+item.Tool)
	case method == "error":
		c.tell(Warned, p.Error.Message)
	case !own:
	case method == "item/completed" && item.Type == "agentMessage":
		c.words = item.Text
		c.tell(Said, item.Text)
	case method == "thread/tokenUsage/updated":
		c.count(func(u *Usage) { *u = p.TokenUsage.Total })
	case method == "turn/started":
		c.turnID, c.words = p.Turn.ID, ""
	case method == "turn/completed":
		end := turnEnd{words: c.words}
		if p.Turn.Status == "failed" {
			end.err = failure(0, "codex: %s %s", p.Turn.Error.Message, p.Turn.Error.CodexErrorInfo)
		}
		select {
		case c.ends <- end:
		default: // nobody waits for this turn any more
		}
	}
}
