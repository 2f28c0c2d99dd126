package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/fault"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
)

// maxPayload leaves room for a file of the greatest size to appear in a
// payload several times over, as it does after an edit.
const maxPayload = 4 * workspace.MaxFileBytes

// payload is what the four clients send, in all their spellings.
type payload struct {
	Session        string          `json:"session_id"`
	SessionCamel   string          `json:"sessionId"`
	Cwd            string          `json:"cwd"`
	Model          json.RawMessage `json:"model"`
	Tool           string          `json:"tool_name"`
	ToolCamel      string          `json:"toolName"`
	Input          json.RawMessage `json:"tool_input"`
	InputCamel     json.RawMessage `json:"toolArgs"`
	CallID         string          `json:"tool_use_id"`
	Response       json.RawMessage `json:"tool_response"`
	PermissionMode string          `json:"permission_mode"`
	Timestamp      json.RawMessage `json:"timestamp"`
}

func readPayload(r io.Reader) (payload, error) {
	var p payload
	data, err := io.ReadAll(io.LimitReader(r, maxPayload+1))
	if len(data) > maxPayload {
		return p, fault.New(fault.TooLarge, "The tool call is larger than %d MiB.", maxPayload>>20).Then("Make the change in smaller parts.")
	}
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	if err != nil {
		return payload{}, unreadable(err)
	}
	p.Session, p.Tool = cmp.Or(p.Session, p.SessionCamel), cmp.Or(p.Tool, p.ToolCamel)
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

// action is a tool call in remit's terms. At most one of its kinds is set, and
// none for a tool that changes nothing.
type action struct {
	selects string // an intent's id
	command string
	dir     string // where the command starts
	writes  []write
}

// write is what a tool is asked to do to one file.
type write struct {
	path    string  // absolute
	content *string // the whole new content; if nil, the edits apply
	edits   []textdiff.Edit
	delete  bool
	from    string // the file to which the edits apply, when it is moved to path
}

// input holds the arguments of every tool that remit governs.
type input struct {
	Intent       string `json:"intent_id"`
	Command      string `json:"command"`
	Dir          string `json:"dir_path"`
	FilePath     string `json:"file_path"`
	Path         string `json:"path"`
	NotebookPath string `json:"notebook_path"`
	Patch        string `json:"patch"`
	PatchInput   string `json:"input"`
	Content      *string
	FileText     *string `json:"file_text"`
	NewSource    string  `json:"new_source"`
	replacement
	Edits []replacement
}

type replacement struct {
	OldString string `json:"old_string"`
	NewString string `json:"new_string"`
	OldStr    string `json:"old_str"`
	NewStr    string `json:"new_str"`
	All       bool   `json:"replace_all"`
	Multiple  bool   `json:"allow_multiple"`
}

func (r replacement) edit() textdiff.Edit {
	return textdiff.Edit{Old: r.OldString + r.OldStr, New: r.NewString + r.NewStr, All: r.All || r.Multiple}
}

// action reads the tool call. Tools are known by name alone, whichever client
// calls: Copilot also runs Claude Code's hooks, with those names and its own keys.
func (p payload) action() (action, error) {
	var kind func(input, string) (action, error)
	switch p.Tool {
	case "Bash", "bash", "PowerShell", "powershell", "Monitor", "run_shell_command":
		kind = input.shell
	case "Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace", "create", "edit", "str_replace_editor", "apply_patch":
		kind = input.files
	case "":
		return action{}, unreadable(errors.New("it names no tool"))
	default:
		if !strings.HasSuffix(p.Tool, "select_active_intent") {
			return action{}, nil
		}
		kind = func(in input, _ string) (action, error) { return action{selects: in.Intent}, nil }
	}
	var in input
	if json.Unmarshal(p.Input, &in.Patch) != nil {
		if err := json.Unmarshal(p.Input, &in); err != nil {
			return action{}, unreadable(fmt.Errorf("the arguments of %s: %w", p.Tool, err))
		}
	}
	if p.Tool == "Monitor" && in.Command == "" {
		return action{}, nil // it can also watch a socket
	}
	return kind(in, p.Cwd)
}

func (in input) shell(cwd string) (action, error) {
	if in.Command == "" {
		return action{}, unreadable(errors.New("it has no command"))
	}
	return action{command: in.Command, dir: absolute(cwd, in.Dir)}, nil
}

func (in input) files(cwd string) (action, error) {
	path := cmp.Or(in.FilePath, in.Path, in.NotebookPath)
	switch {
	case path == "":
		writes, err := parsePatch(cmp.Or(in.Patch, in.PatchInput, in.Command), cwd)
		return action{writes: writes}, err
	case in.Command == "view":
		return action{}, nil
	}
	w := write{path: absolute(cwd, path), content: cmp.Or(in.Content, in.FileText)}
	for _, r := range in.Edits {
		w.edits = append(w.edits, r.edit())
	}
	if len(w.edits) == 0 {
		in.NewString += in.NewSource
		w.edits = []textdiff.Edit{in.edit()}
	}
	return action{writes: []write{w}}, nil
}

// absolute joins without cleaning, since "link/.." is not the folder that holds link.
func absolute(cwd, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			cwd, path = home, rest
		}
	}
	switch {
	case filepath.IsAbs(path):
		return path
	case path == "":
		return cwd
	}
	return cwd + string(filepath.Separator) + path
}

// predict returns what the file will hold. An edit that does not apply as
// written may still be applied by a client that matches loosely, so it is
// judged as if its new text were added; the record is made from the disk.
func (w write) predict(before *workspace.Content) *workspace.Content {
	if w.delete {
		return nil
	}
	after := &workspace.Content{Data: before.Bytes()}
	if before != nil {
		after.Mode = before.Mode
	}
	if w.content != nil {
		after.Data = []byte(*w.content)
		return after
	}
	for _, edit := range w.edits {
		edited, err := textdiff.Apply(after.Data, []textdiff.Edit{edit}, workspace.MaxFileBytes)
		if err != nil {
			edited = []byte(string(after.Data) + cmp.Or(edit.New, "\n"))
		}
		after.Data = edited
	}
	return after
}
