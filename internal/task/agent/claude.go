package agent

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// By default Claude Code retries a refused request for three minutes. remit stops it sooner, but allows a few retries:
// the first after a 401 may carry a renewed token, and a 429 is often brief.
const (
	claudeLoginRetries = 2
	claudeQuotaRetries = 5
)

type claude struct {
	*Session
	*process
	sending     sync.Mutex
	ends        chan turnEnd
	interrupted atomic.Bool
}

type turnEnd struct {
	reply string
	err   error
}

// claudeMessage holds the fields that remit reads from any type of message.
type claudeMessage struct {
	Type, Subtype string
	Message       struct {
		Content []struct {
			Type, Text, Name string
			Input            claudeInput
		}
	}
	RequestID string `json:"request_id"`
	Request   struct {
		Subtype  string
		ToolName string `json:"tool_name"`
		Input    json.RawMessage
	}
	Attempt     int
	ErrorStatus int  `json:"error_status"`
	IsError     bool `json:"is_error"`
	APIStatus   int  `json:"api_error_status"`
	Result      string
	Errors      []string
	USD         float64 `json:"total_cost_usd"`
	ModelUsage  map[string]struct{ InputTokens, CacheReadInputTokens, CacheCreationInputTokens, OutputTokens int64 }
}

type claudeInput struct {
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	Command, URL string
	Questions    []struct {
		Question string
		Options  []struct{ Label string }
	}
}

func (in claudeInput) title(tool string) string {
	return strings.TrimSpace(tool + " " + cmp.Or(in.FilePath, in.NotebookPath, in.Command, in.URL))
}

func openClaude(ctx context.Context, s *Session) (protocol, error) {
	servers, err := json.Marshal(object{"mcpServers": object{s.Server.Name: s.Server.entry()}})
	if err != nil {
		return nil, err
	}
	p, err := s.launch(ctx, "--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
		"--permission-prompt-tool", "stdio", "--permission-mode", "default",
		"--mcp-config", string(servers), "--allowedTools", "mcp__"+s.Server.Name)
	if err != nil {
		return nil, err
	}
	c := &claude{Session: s, process: p, ends: make(chan turnEnd, 1)}
	go c.listen(ctx)
	return c, nil
}

// object is a JSON object to send to an agent.
type object = map[string]any

// entry returns the server's definition in the form that all the agents' settings share.
func (s Server) entry() object { return object{"command": s.Command, "args": s.Args, "env": s.Env} }

func (c *claude) turn(ctx context.Context, prompt string) (string, error) {
	c.interrupted.Store(false)
	go c.send(object{"type": "user", "message": object{"role": "user", "content": prompt}})
	select {
	case end, ok := <-c.ends:
		if !ok {
			return "", c.disconnected(io.EOF)
		}
		return end.reply, end.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *claude) interrupt(context.Context) {
	c.interrupted.Store(true)
	c.send(object{"type": "control_request", "request_id": "interrupt", "request": object{"subtype": "interrupt"}})
}

func (c *claude) send(message object) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = json.NewEncoder(c.stdin).Encode(message) // if the process has exited, listen reports it
}

func (c *claude) listen(ctx context.Context) {
	defer close(c.ends)
	for reader := bufio.NewReader(c.stdout); ; {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return
		}
		// A field of an unexpected type is skipped and the rest is still decoded. A line that is not JSON only counts
		// as a sign of life.
		var m claudeMessage
		_ = json.Unmarshal(line, &m)
		if end := c.receive(ctx, &m); end != nil {
			select {
			case c.ends <- *end:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (c *claude) receive(ctx context.Context, m *claudeMessage) *turnEnd {
	c.emit(Alive, "")
	switch {
	case m.Type == "assistant":
		for _, block := range m.Message.Content {
			if block.Type == "tool_use" {
				c.emit(Acted, block.Input.title(block.Name))
			} else {
				c.emit(Said, block.Text)
			}
		}
	case m.Type == "control_request":
		go c.reply(ctx, m)
	case m.Subtype == "api_retry":
		c.emit(Warned, fmt.Sprintf("the model's API answered %d; retry %d", m.ErrorStatus, m.Attempt))
		if m.ErrorStatus == http.StatusUnauthorized && m.Attempt >= claudeLoginRetries ||
			m.ErrorStatus == http.StatusTooManyRequests && m.Attempt >= claudeQuotaRetries {
			return &turnEnd{err: failure(m.ErrorStatus, "claude: the model's API answers %d %s", m.ErrorStatus, http.StatusText(m.ErrorStatus))}
		}
	case m.Type == "result":
		total := Usage{USD: m.USD}
		for _, u := range m.ModelUsage {
			total = total.Plus(Usage{InputTokens: u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens, OutputTokens: u.OutputTokens})
		}
		c.updateUsage(func(u *Usage) { *u = total })
		// The subtype is "success" even when the API refused.
		if m.IsError && !c.interrupted.Load() {
			return &turnEnd{err: failure(m.APIStatus, "claude: %s", cmp.Or(m.Result, strings.Join(m.Errors, "; "), m.Subtype))}
		}
		return &turnEnd{reply: m.Result}
	}
	return nil
}

func (c *claude) reply(ctx context.Context, m *claudeMessage) {
	response := object{"subtype": "error", "request_id": m.RequestID, "error": "remit does not handle this request"}
	if m.Request.Subtype == "can_use_tool" {
		input, err := c.decide(ctx, m.Request.ToolName, m.Request.Input)
		decision := object{"behavior": "allow", "updatedInput": input}
		if err != nil {
			decision = object{"behavior": "deny", "message": err.Error()}
		}
		response = object{"subtype": "success", "request_id": m.RequestID, "response": decision}
	}
	c.send(object{"type": "control_response", "response": response})
}

// decide returns the input with which a tool may run.
func (c *claude) decide(ctx context.Context, tool string, raw json.RawMessage) (object, error) {
	var input object
	if err := json.Unmarshal(raw, &input); err != nil {
		return nil, err
	}
	var known claudeInput
	_ = json.Unmarshal(raw, &known) // other tools may use these field names with other types
	action := Action{Title: known.title(tool)}
	switch tool {
	case "AskUserQuestion":
		answers := map[string]string{}
		for _, q := range known.Questions {
			var options []string
			for _, option := range q.Options {
				options = append(options, option.Label)
			}
			var err error
			if answers[q.Question], err = c.Host.Ask(ctx, q.Question, options); err != nil {
				return nil, err
			}
		}
		return object{"questions": input["questions"], "answers": answers}, nil
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		action.Writes = []string{cmp.Or(known.FilePath, known.NotebookPath)}
	case "Bash", "Monitor":
		action.Command = known.Command
	default:
		action.ReadOnly = slices.Contains([]string{"Read", "Glob", "Grep", "ExitPlanMode"}, tool)
	}
	return input, c.Host.Permit(ctx, action)
}
