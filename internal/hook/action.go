package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/clients"
	"remit/internal/text/textdiff"
	"remit/internal/text/winpath"
	"remit/internal/workspace"
)

// action is a tool call in remit's terms. At most one of its kinds is set, and
// none for a tool that changes nothing.
type action struct {
	own        bool   // the tool is one of remit's
	selects    string // an intent's id, if it is the tool that selects one
	command    string
	dir        string // where the command starts
	background bool   // the command goes on after the call has returned
	writes     []write
	unknown    bool // the tool may change any file, and its arguments do not say which
}

// write is what a tool is asked to do to one file.
type write struct {
	path    string  // absolute
	content *string // the whole new content; if nil, the edits apply
	edits   []textdiff.Edit
	delete  bool
	from    string // the file to which the edits apply, when it is moved to path
}

// input holds the arguments of every tool that remit governs, in all their spellings.
type input struct {
	Intent string `json:"intent_id"`

	Command          string `json:"command"`
	Dir              string `json:"dir_path"`
	Workdir          string `json:"workdir"`
	WorkingDirectory string `json:"working_directory"`
	Cwd              string `json:"cwd"`
	InBackground     bool   `json:"run_in_background"`
	IsBackground     bool   `json:"is_background"`
	BackgroundCamel  bool   `json:"isBackground"`
	Mode             string `json:"mode"`

	Patch      string `json:"patch"`
	PatchText  string `json:"patchText"`
	PatchInput string `json:"input"`
	fileInput
	Replacements []fileInput `json:"replacements"`
}

// fileInput is the arguments that concern one file.
type fileInput struct {
	FilePath     string  `json:"file_path"`
	PathCamel    string  `json:"filePath"`
	Path         string  `json:"path"`
	NotebookPath string  `json:"notebook_path"`
	Content      *string `json:"content"`
	Contents     *string `json:"contents"`
	FileText     *string `json:"file_text"`
	// These give new text without saying exactly where it goes.
	NewSource string          `json:"new_source"`
	Code      string          `json:"code"`
	NewCode   json.RawMessage `json:"newCode"` // text, or a list of lines
	replacement
	Edits []replacement `json:"edits"`
}

type replacement struct {
	OldString string `json:"old_string"`
	NewString string `json:"new_string"`
	OldCamel  string `json:"oldString"`
	NewCamel  string `json:"newString"`
	OldStr    string `json:"old_str"`
	NewStr    string `json:"new_str"`
	All       bool   `json:"replace_all"`
	AllCamel  bool   `json:"replaceAll"`
	Multiple  bool   `json:"allow_multiple"`
}

func (r replacement) edit() textdiff.Edit {
	return textdiff.Edit{Old: r.OldString + r.OldCamel + r.OldStr, New: r.NewString + r.NewCamel + r.NewStr, All: r.All || r.AllCamel || r.Multiple}
}

// action reads the tool call.
func (p payload) action(agent *clients.Agent) (action, error) {
	kind := agent.KindOf(p.Tool)
	own := ownTool(p.Tool)
	switch {
	case p.Tool == "":
		return action{}, unreadable(errors.New("it names no tool"))
	case own == "select_active_intent":
	case kind == clients.Harmless || own != "":
		return action{own: own != ""}, nil
	case kind == clients.Unknown:
		return action{unknown: true}, nil
	}
	var in input
	if json.Unmarshal(p.Input, &in.Patch) != nil {
		if err := json.Unmarshal(p.Input, &in); err != nil {
			return action{}, unreadable(fmt.Errorf("the arguments of %s: %w", p.Tool, err))
		}
	}
	switch {
	case own != "":
		return action{own: true, selects: in.Intent}, nil
	case p.Tool == "Monitor" && in.Command == "":
		return action{}, nil // it can also watch a socket
	case kind == clients.Shell:
		in.InBackground = in.InBackground || p.Tool == "Monitor" || p.movedToBackground()
		return in.shell(p.Cwd)
	}
	writes, err := in.files(p.Cwd, kind == clients.Delete)
	return action{writes: writes}, err
}

// distinctTools are the tools of remit's whose names no other server is likely to use.
const distinctTools = "select_active_intent list_intents propose_intent complete_intent request_scope_expansion conformance_check " +
	"tdflow_verify record_lesson report_progress trace_blame ask_user task_status task_respond workspace_list workspace_select workspace_status"

// ownTool returns the name that remit gives a tool, or "" if it is not remit's. Each client joins the names of the
// server and the tool in its own way, Cursor leaves the server's out, and a person may have renamed it.
func ownTool(name string) string {
	for _, prefix := range []string{"mcp__remit__", "mcp_remit_", "remit-", "remit_"} {
		if tool, ok := strings.CutPrefix(name, prefix); ok {
			return tool
		}
	}
	for tool := range strings.FieldsSeq(distinctTools) {
		if strings.HasSuffix(name, tool) {
			return tool
		}
	}
	return ""
}

func (in input) shell(cwd string) (action, error) {
	if in.Command == "" {
		return action{}, unreadable(errors.New("it has no command"))
	}
	return action{
		command: in.Command, dir: absolute(cwd, cmp.Or(in.Dir, in.Workdir, in.WorkingDirectory, in.Cwd)),
		background: in.InBackground || in.IsBackground || in.BackgroundCamel || in.Mode == "async",
	}, nil
}

func (in input) files(cwd string, deletes bool) (writes []write, err error) {
	switch {
	case in.Command == "view":
		return nil, nil
	case len(in.Replacements) == 0 && in.path() == "":
		return parsePatch(cmp.Or(in.Patch, in.PatchText, in.PatchInput, in.Command), cwd)
	case len(in.Replacements) == 0:
		in.Replacements = []fileInput{in.fileInput}
	}
	for _, f := range in.Replacements {
		if f.path() == "" {
			return nil, unreadable(errors.New("one of its edits names no file"))
		}
		writes = append(writes, write{path: absolute(cwd, f.path()), content: cmp.Or(f.Content, f.Contents, f.FileText), edits: f.edits(), delete: deletes})
	}
	return writes, nil
}

func (f fileInput) path() string { return cmp.Or(f.FilePath, f.PathCamel, f.Path, f.NotebookPath) }

func (f fileInput) edits() (edits []textdiff.Edit) {
	for _, r := range f.Edits {
		edits = append(edits, r.edit())
	}
	if len(edits) == 0 {
		f.NewString += f.NewSource + f.Code + string(f.NewCode)
		edits = []textdiff.Edit{f.edit()}
	}
	return edits
}

// absolute joins without cleaning, since "link/.." is not the folder that holds link.
func absolute(cwd, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			cwd, path = home, rest
		}
	}
	switch path = winpath.Native(path); {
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
