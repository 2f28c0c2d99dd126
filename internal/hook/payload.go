package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/workspace"
)

// maxPayload leaves room for a file of the greatest size to appear in a
// payload several times over, as it does after an edit.
const maxPayload = 4 * workspace.MaxFileBytes

// payload is what the clients send, in all their spellings.
type payload struct {
	clients.Envelope
	Session      string          `json:"session_id"`
	SessionCamel string          `json:"sessionId"`
	Conversation string          `json:"conversation_id"`
	Cwd          string          `json:"cwd"`
	Roots        []string        `json:"workspace_roots"`
	Model        json.RawMessage `json:"model"`
	Tool         string          `json:"tool_name"`
	ToolCamel    string          `json:"toolName"`
	Input        json.RawMessage `json:"tool_input"`
	InputCamel   json.RawMessage `json:"toolArgs"`
	Response     json.RawMessage `json:"tool_response"`
	Status       json.RawMessage `json:"status"`
	Source       json.RawMessage `json:"source"` // why a conversation starts
	Error        json.RawMessage `json:"error"`
	SubAgent     string          `json:"agent_id"`
	Background   json.RawMessage `json:"background_tasks"`
}

func readPayload(r io.Reader) (payload, error) {
	var p payload
	data, err := io.ReadAll(io.LimitReader(r, maxPayload+1))
	if len(data) > maxPayload {
		return p, fault.New(fault.TooLarge, "The tool call is larger than %d MiB.", maxPayload>>20).Then("Make the change in smaller parts.")
	}
	if err == nil {
		// On Windows, Cursor puts one or two byte order marks first.
		err = json.Unmarshal(bytes.TrimLeft(data, "\ufeff"), &p)
	}
	if err != nil {
		return payload{Envelope: p.Envelope}, unreadable(err) // the refusal must still reach its sender
	}
	p.Session, p.Tool = cmp.Or(p.Conversation, p.Session, p.SessionCamel), cmp.Or(p.Tool, p.ToolCamel)
	if p.Input == nil {
		p.Input = p.InputCamel
	}
	// Copilot sometimes sends the arguments' JSON as a string.
	var text string
	if json.Unmarshal(p.Input, &text) == nil && json.Valid([]byte(text)) {
		p.Input = json.RawMessage(text)
	}
	return p, nil
}

func unreadable(cause error) error {
	return fault.New(fault.Validation, "remit cannot read this tool call, so it cannot judge it: %w", cause).
		Then("Make the change with remit's own tools, and tell the person: the client may be newer than this remit.")
}

func (p payload) model() (name string) {
	_ = json.Unmarshal(p.Model, &name) // a client that names none, or not as text, leaves it empty
	return name
}

// failed reports whether the tool's response says that it failed. Claude Code
// and Copilot have an event of their own for that.
func (p payload) failed() bool {
	var response struct {
		IsError bool
		Error   *json.RawMessage
	}
	return json.Unmarshal(p.Response, &response) == nil && (response.IsError || response.Error != nil)
}

// movedToBackground reports whether a command has gone on running although it was not started so, as when a person
// tires of waiting for it.
func (p payload) movedToBackground() bool {
	var response struct {
		Task string `json:"backgroundTaskId"`
	}
	return json.Unmarshal(p.Response, &response) == nil && response.Task != ""
}

// stillRunning reports whether the client says, as a turn ends, that work of some kinds goes on in the background.
func (p payload) stillRunning(kinds ...string) bool {
	type task struct{ Type string }
	var tasks []task
	return json.Unmarshal(p.Background, &tasks) == nil && slices.ContainsFunc(tasks, func(t task) bool { return slices.Contains(kinds, t.Type) })
}

// roots returns the folders that an editor has open. Cursor gives a drive's as /C:/folder.
func (p payload) roots() (roots []string) {
	for _, root := range p.Roots {
		if onDrive := strings.TrimPrefix(root, "/"); filepath.VolumeName(onDrive) != "" {
			root = onDrive
		}
		roots = append(roots, root)
	}
	return roots
}

// interrupted reports whether a turn has ended because a person or an error stopped it.
func (p payload) interrupted() bool {
	return string(p.Status) == `"aborted"` || string(p.Status) == `"error"`
}

// compacted reports whether a conversation only seems to start, because its client has shortened its history.
func (p payload) compacted() bool { return string(p.Source) == `"compact"` }
