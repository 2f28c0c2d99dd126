package gate

import (
	"remit/internal/command/shell"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/workspace/journal"
)

// Actor is who asks for something.
type Actor struct {
	URL    string `json:"url,omitempty"`    // a URI for the connection or conversation
	Client string `json:"client,omitempty"` // the MCP client or agent CLI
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

// Payload is the free-form part of a record. It never holds file contents.
// Secrets and this machine's paths are masked before it reaches the ledger.
type Payload map[string]any

// File is one path's content before and after a change. A nil content always
// means that there is no file: a path whose content is not known is a [Target].
type File = journal.File

// Change is a set of file changes under one intent. Every door describes what
// an agent wants as one of these.
type Change struct {
	Cause
	Files   []File  // these are written and recorded
	Class   string  // the mutation class that the agent declared
	Payload Payload // goes into the record

	// Uncertain holds the files that someone else may have written, as [trace.FileDetail] says.
	Uncertain map[string]bool

	// Revert is set when a person undoes an intent's changes.
	Revert bool

	// Within, if set, is a task's narrower scope inside that of the intent.
	Within intent.Scope
	// Review holds the reasons why a task's work is shown to a person, whatever
	// the policy says: they asked for that, or its tests were weakened.
	Review []string

	// Command is the command line that made the change, if one did.
	Command *shell.Analysis
	// Announced holds the files and folders that its text says will be deleted or
	// moved. A person was asked about those for the text, where that was called for.
	Announced []string
	Effects
}

// Effects is what a command changed besides files of the working tree that it
// wrote itself. The gate judges these, but they get no record.
type Effects struct {
	GitFiles         []File   // in git's directory, such as its config and hooks
	Unseen           []File   // content that only a new commit or the index holds, and folders' modes
	FromCommits      []File   // files whose content git took from existing commits
	IgnoredUserFiles []string // git-ignored files that no build would make again
	// GitSettings are changes to git's config and hooks that have been set apart from the
	// rest of a command's work. No scope covers them, so a person decides.
	GitSettings []File
	// DroppedStashes are the changes in dropped stashes that no file holds.
	DroppedStashes []File
	// Overwritten is the uncommitted work that git replaced, and that is now nowhere.
	Overwritten []File
	// Published holds the default branch's versions of the protected files among
	// FromCommits, if the command only brought that branch in.
	Published []File
}

// Empty reports whether the change holds nothing for the gate to judge.
func (c *Change) Empty() bool {
	return len(c.Files)+len(c.GitFiles)+len(c.Unseen)+len(c.FromCommits)+len(c.IgnoredUserFiles)+len(c.GitSettings)+len(c.DroppedStashes)+len(c.Overwritten) == 0
}

// Plan is what is known of a change before its contents are.
type Plan struct {
	Cause
	Targets []Target
	// Emptied lists, for each folder from which a command deletes, the files in
	// it. Which of them will go is not known.
	Emptied          [][]Target
	IgnoredUserFiles []string

	// Command is the command line that will make the change, if one will.
	Command   *shell.Analysis
	Announced []string // as in [Change]
	// Sandboxed is set if all that the command changes will be judged before it is written.
	Sandboxed bool
	// OwnShell is set if the agent's client runs the command, and not remit.
	OwnShell bool
	// DroppedStashes is as in [Effects], for a command that will run without the sandbox.
	DroppedStashes []File
	// FromCommits are the protected files that such a command is known to take from commits.
	FromCommits []File
	// Escape is the refusal of a write that the command makes outside the workspace.
	Escape *fault.Error
}

// Target is a path that will change, to a content that is not known yet.
type Target struct {
	Path    string
	Deleted bool // it will be deleted, and not moved
}

// MayChange is false for a command that only reads.
func (p *Plan) MayChange() bool { return p.Command == nil || p.Command.Risk != shell.ReadOnly }

// Paths lists the paths of some files.
func Paths(files []File) []string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	return paths
}
