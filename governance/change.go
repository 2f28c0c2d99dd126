package governance

import (
	"remit/internal/spec/intent"
	"remit/internal/workspace"
	"remit/internal/workspace/journal"
)

// Content is what a path holds; nil is a file that does not exist.
type Content = workspace.Content

// FileChange is one path's content before and after. A move is the deletion of
// the old path, and the creation of the new one with From set.
type FileChange = journal.File

// Actor is who asks for something.
type Actor struct {
	URL    string `json:"url,omitempty"`    // a URI for the connection or conversation
	Client string `json:"client,omitempty"` // the program that it speaks through
	Model  string `json:"model,omitempty"`
	Agent  string `json:"agent,omitempty"` // the delegated CLI, in a task
	Task   string `json:"task,omitempty"`
	Call   string `json:"call,omitempty"` // the client's id for this tool call
	Human  bool   `json:"human,omitempty"`
}

// Cause is who does something, with which tool and under which intent.
type Cause struct {
	Intent string `json:"intent,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Actor  Actor  `json:"actor"`
}

// Change is a set of file changes under one intent: what every door hands to
// the gate. All of it lands, or none.
type Change struct {
	Cause
	Files []FileChange

	Class   string       // the mutation class that the agent declared
	Within  intent.Scope // if set, a further limit inside the intent's scope
	Payload Payload      // goes into the record

	// Risks are the reasons, known to the door, why the change is destructive.
	Risks []string
	// Grants are approvals that the door already holds for this call. They stand
	// in for the question that supervised autonomy asks before every change.
	Grants []Grant
	// Answered are reasons to ask that a person has already approved for this call.
	Answered []string
	// Call identifies the call for approval where repeating it may not give the
	// same bytes, as with a command. By default the contents do.
	Call string
}

// Paths lists the change's files.
func (c *Change) Paths() []string {
	paths := make([]string, len(c.Files))
	for i, f := range c.Files {
		paths[i] = f.Path
	}
	return paths
}

// origins returns, for each moved file's old path, the content that it had.
func origins(files []FileChange) map[string]*Content {
	moved := map[string]*Content{}
	for _, f := range files {
		if f.From != "" {
			moved[f.From] = nil
		}
	}
	for _, f := range files {
		if _, ok := moved[f.Path]; ok {
			moved[f.Path] = f.Before
		}
	}
	return moved
}
