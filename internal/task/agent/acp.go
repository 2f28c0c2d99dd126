package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"
)

// acpAuthRequired is the protocol's error code for a missing log-in.
const acpAuthRequired = -32000

// acpAgent is an agent that speaks the Agent Client Protocol. remit offers it no file or terminal methods, so it uses
// its own tools.
type acpAgent struct {
	*Session
	*process
	conn *acp.Connection
	id   acp.SessionId

	stateMu sync.Mutex
	message strings.Builder // the chunks of the message that is still arriving
	reply   string          // the last complete message
}

func openGemini(ctx context.Context, s *Session) (protocol, error) {
	server := &acp.McpServerStdio{Name: s.Server.Name, Command: s.Server.Command, Args: s.Server.Args, Env: []acp.EnvVariable{}}
	for name, value := range s.Server.Env {
		server.Env = append(server.Env, acp.EnvVariable{Name: name, Value: value})
	}
	// Gemini starts no MCP server in a folder that it does not trust yet. These flags trust the folder for this
	// session only, and allow no server but remit's.
	return openACP(ctx, s, []acp.McpServer{{Stdio: server}},
		"--acp", "--approval-mode", "default", "--skip-trust", "--allowed-mcp-server-names", s.Server.Name)
}

func openCopilot(ctx context.Context, s *Session) (protocol, error) {
	entry := s.Server.entry()
	entry["type"], entry["tools"] = "local", []string{"*"}
	servers, err := json.Marshal(object{"mcpServers": object{s.Server.Name: entry}})
	if err != nil {
		return nil, err
	}
	return openACP(ctx, s, []acp.McpServer{}, "--acp", "--additional-mcp-config", string(servers), "--allow-tool", s.Server.Name)
}

func openACP(ctx context.Context, s *Session, servers []acp.McpServer, args ...string) (protocol, error) {
	p, err := s.launch(ctx, args...)
	if err != nil {
		return nil, err
	}
	a := &acpAgent{Session: s, process: p}
	a.conn = p.connect(a.handle)
	hello := acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber}
	if _, err := acp.SendRequest[acp.InitializeResponse](a.conn, ctx, acp.AgentMethodInitialize, hello); err != nil {
		return nil, p.requestFailure(err)
	}
	opened, err := acp.SendRequest[acp.NewSessionResponse](a.conn, ctx, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: s.Dir, McpServers: servers})
	if err != nil {
		return nil, p.requestFailure(err)
	}
	a.id = opened.SessionId
	return a, nil
}

// connect speaks JSON-RPC with the process.
func (p *process) connect(handle acp.MethodHandler) *acp.Connection {
	conn := acp.NewConnection(handle, p.stdin, p.stdout)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	return conn
}

// requestFailure turns the error of a JSON-RPC request into a Failure.
func (p *process) requestFailure(err error) *Failure {
	f := p.disconnected(err)
	if e, ok := errors.AsType[*acp.RequestError](err); ok {
		switch e.Code {
		case acpAuthRequired:
			f.Cause = Login
		case 401, 429: // Gemini passes on the HTTP status
			f = failure(e.Code, "%s: %s", p.name, e.Message)
		}
	}
	return f
}

func (a *acpAgent) turn(ctx context.Context, prompt string) (string, error) {
	request := acp.PromptRequest{SessionId: a.id, Prompt: []acp.ContentBlock{acp.TextBlock(prompt)}}
	response, err := acp.SendRequest[acp.PromptResponse](a.conn, ctx, acp.AgentMethodSessionPrompt, request)
	a.stateMu.Lock()
	a.endMessage()
	reply := a.reply
	a.reply = ""
	a.stateMu.Unlock()
	if err != nil {
		return reply, a.requestFailure(err)
	}
	a.forgot = a.name == "gemini" && response.StopReason == acp.StopReasonCancelled
	if used := response.Usage; used != nil {
		a.updateUsage(func(u *Usage) {
			if a.name == "copilot" { // Copilot reports totals for the session, Gemini for the turn
				u.InputTokens, u.OutputTokens = 0, 0
			}
			*u = u.Plus(Usage{InputTokens: used.InputTokens, OutputTokens: used.OutputTokens})
		})
	}
	// Copilot ends a failed turn like any other, with the error as its last message.
	if a.name == "copilot" && strings.HasPrefix(reply, "Error: ") {
		return "", failure(0, "copilot: %s", strings.TrimPrefix(reply, "Error: "))
	}
	return reply, nil
}

func (a *acpAgent) interrupt(ctx context.Context) {
	_ = a.conn.SendNotification(ctx, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: a.id}) // if the process has exited, turn reports it
}

func (a *acpAgent) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	a.emit(Alive, "")
	switch method {
	case acp.ClientMethodSessionUpdate:
		var n acp.SessionNotification
		if json.Unmarshal(params, &n) == nil {
			a.receive(n.Update)
		}
		return nil, nil
	case acp.ClientMethodSessionRequestPermission:
		var r acp.RequestPermissionRequest
		if err := json.Unmarshal(params, &r); err != nil {
			return nil, acp.NewInvalidParams(err.Error())
		}
		return acp.RequestPermissionResponse{Outcome: a.decide(ctx, r)}, nil
	}
	return nil, acp.NewMethodNotFound(method)
}

func (a *acpAgent) receive(update acp.SessionUpdate) {
	a.stateMu.Lock()
	defer a.stateMu.Unlock()
	switch {
	case update.AgentMessageChunk != nil && update.AgentMessageChunk.Content.Text != nil:
		chunk := update.AgentMessageChunk.Content.Text.Text
		if strings.HasPrefix(chunk, "Error: ") || strings.HasPrefix(a.message.String(), "Info: ") {
			a.endMessage() // each of Copilot's own notices arrives as a single chunk
		}
		a.message.WriteString(chunk)
	case update.ToolCall != nil:
		a.endMessage()
		a.emit(Acted, update.ToolCall.Title)
	case update.UsageUpdate != nil && update.UsageUpdate.Cost != nil && update.UsageUpdate.Cost.Currency == "USD":
		a.updateUsage(func(u *Usage) { u.USD = update.UsageUpdate.Cost.Amount })
	}
}

func (a *acpAgent) endMessage() {
	if a.message.Len() > 0 {
		a.reply = a.message.String()
		a.message.Reset()
		a.emit(Said, a.reply)
	}
}

func (a *acpAgent) decide(ctx context.Context, r acp.RequestPermissionRequest) acp.RequestPermissionOutcome {
	// Never choose "always": the agent would store that in the user's settings.
	want := acp.PermissionOptionKindRejectOnce
	if action := acpAction(r.ToolCall); a.ownTool(r.ToolCall) || a.permits(ctx, action) {
		want = acp.PermissionOptionKindAllowOnce
	}
	for _, option := range r.Options {
		if option.Kind == want {
			return acp.NewRequestPermissionOutcomeSelected(option.OptionId)
		}
	}
	return acp.NewRequestPermissionOutcomeCancelled()
}

// ownTool recognises Gemini's request to call a tool of [Setup.Server].
func (a *acpAgent) ownTool(call acp.ToolCallUpdate) bool {
	return strings.HasPrefix(string(call.ToolCallId), "mcp_"+a.Server.Name+"_")
}

func acpAction(call acp.ToolCallUpdate) Action {
	title, _ := call.Title.Value()
	action := Action{Title: title}
	switch kind, _ := call.Kind.Value(); kind {
	case acp.ToolKindRead, acp.ToolKindSearch, acp.ToolKindThink:
		action.ReadOnly = true
	case acp.ToolKindExecute:
		var input struct{ Command string }
		raw, _ := call.RawInput.Value()
		_ = json.Unmarshal(raw, &input) // if the input has no command, the title is used
		action.Command = cmp.Or(input.Command, title)
	case acp.ToolKindEdit, acp.ToolKindDelete, acp.ToolKindMove:
		locations, _ := call.Locations.Value()
		for _, location := range locations {
			action.Writes = append(action.Writes, location.Path)
		}
		contents, _ := call.Content.Value()
		for _, content := range contents {
			if content.Diff != nil && !slices.Contains(action.Writes, content.Diff.Path) {
				action.Writes = append(action.Writes, content.Diff.Path)
			}
		}
	}
	return action
}
