// Package trace is the ledger: what happened in a checkout, a record a line.
//
// A [Writer] appends records to .orchestration/agent_trace.jsonl, linking each
// to its predecessor by hash, and copies those that a team needs to a file under
// .orchestration/trace/, which is committed. [Scan] reads either, and other
// tools' ledgers too. [Ledger.Verify] reports damage. An [Index] answers queries
// about a ledger of any length in constant time, and can always be rebuilt.
//
// The package decides nothing: governance tells it what to record.
package trace

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"remit/internal/text/plainjson"
	"remit/internal/workspace"
)

const (
	specVersion = "0.1.0" // of Agent Trace
	format      = 1       // of remit's own fields
)

// Event is the kind of a record.
type Event string

// The kinds of record.
const (
	WriteEnd        Event = "write_end"
	Intent          Event = "intent"
	Denied          Event = "denied"
	Approval        Event = "approval"
	ExecutionStart  Event = "execution_start"
	ExecutionEnd    Event = "execution_end"
	Verification    Event = "verification"
	Task            Event = "task"
	PromptGenerated Event = "prompt_generated"
	Archived        Event = "archived"
)

// The mutation classes.
const (
	Refactor  = "AST_REFACTOR"
	Evolution = "INTENT_EVOLUTION"
)

// RevertTool is the tool name of a change that only undid an intent's earlier
// ones. The lines that it put back are not that intent's.
const RevertTool = "intent revert"

// Record is one line of the ledger. Some facts appear under two names, so that
// readers of Agent Trace and of older ledgers both find them.
type Record struct {
	Version       string          `json:"version"`
	ID            string          `json:"id"`
	Timestamp     time.Time       `json:"timestamp"`
	Event         Event           `json:"event_type"`
	IntentID      string          `json:"intent_id,omitempty"`
	ToolName      string          `json:"tool_name,omitempty"`
	MutationClass string          `json:"mutation_class,omitempty"`
	TaskID        string          `json:"task_id,omitempty"`
	ToolCallID    string          `json:"tool_call_id,omitempty"`
	VCS           *VCS            `json:"vcs,omitempty"`
	Tool          Tool            `json:"tool"`
	Files         []File          `json:"files"`
	Payload       json.RawMessage `json:"payload,omitempty"`
	Metadata      Metadata        `json:"metadata"`

	PrevHash       string `json:"prev_hash,omitempty"`        // of the record before, in the whole ledger
	PrevSharedHash string `json:"prev_shared_hash,omitempty"` // of the shared record before
	Hash           string `json:"hash,omitempty"`             // of this line without this member, which is the last

	lineBytes int // what [Record.AddFile] has spent of maxRecordLineBytes
}

// VCS is the revision that was checked out.
type VCS struct {
	Type       string `json:"type"`
	Revision   string `json:"revision"`
	RevisionID string `json:"revision_id"`
}

// Tool is the program that wrote a record.
type Tool struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// File is the attribution of the lines that changed in one file.
type File struct {
	Path          string         `json:"path"`
	RelativePath  string         `json:"relative_path"`
	Conversations []Conversation `json:"conversations"`
}

// Conversation says who wrote some ranges, and for what.
type Conversation struct {
	URL         string      `json:"url,omitempty"`
	Contributor Contributor `json:"contributor"`
	Ranges      []Range     `json:"ranges"`
	Related     []Related   `json:"related,omitempty"`
}

// Contributor is a model or a person.
type Contributor struct {
	Type            string `json:"type"`
	EntityType      string `json:"entity_type"`
	ModelID         string `json:"model_id,omitempty"`
	ModelIdentifier string `json:"model_identifier,omitempty"`
}

// Range is a run of lines after a change, counted from 1 and inclusive.
type Range struct {
	StartLine   int    `json:"start_line"`
	EndLine     int    `json:"end_line"`
	ContentHash string `json:"content_hash"`
}

// Related points from a change to its intent.
type Related struct {
	Type  string `json:"type"`
	Value string `json:"value"`
	URL   string `json:"url"`
}

// Metadata is what blame and audit need beyond Agent Trace's own fields.
type Metadata struct {
	Format        int          `json:"format"`
	Shared        bool         `json:"shared,omitempty"` // the record is also under trace/
	Client        string       `json:"client,omitempty"`
	Model         string       `json:"model,omitempty"` // in a record without files, where no contributor names it
	Agent         string       `json:"agent,omitempty"`
	Scope         []string     `json:"scope,omitempty"`     // under which the change was allowed
	Approvals     []string     `json:"approvals,omitempty"` // the ids of the approvals that allowed it
	Observed      []string     `json:"observed,omitempty"`  // codes of the refusals that observe mode waived
	DeclaredClass string       `json:"declared_mutation_class,omitempty"`
	Files         []FileDetail `json:"files,omitempty"` // in the order of Record.Files
}

// Action returns the payload's "action", which tells records of one event apart.
func (r *Record) Action() string { return r.Detail("action") }

// Detail returns a member of the payload as text, or "" if it has none.
func (r *Record) Detail(key string) string {
	var members map[string]json.RawMessage
	if json.Unmarshal(r.Payload, &members) != nil {
		return ""
	}
	var text string
	if json.Unmarshal(members[key], &text) != nil {
		return string(members[key])
	}
	return text
}

const (
	hashMember = `,"hash":"`
	hashLength = len("sha256:") + 64
	sealLength = len(hashMember) + hashLength + len(`"}`)
)

// seal sets the record's hash and returns its line, which ends in that hash.
func (r *Record) seal() ([]byte, error) {
	r.Hash = ""
	body, err := plainjson.Marshal(r)
	if err != nil {
		return nil, err
	}
	r.Hash = workspace.Hash(body)
	return fmt.Appendf(body[:len(body)-1], "%s%s\"}\n", hashMember, r.Hash), nil
}

// claimedHash returns the hash at the end of one of remit's lines, or "" for
// any other line.
func claimedHash(line []byte) string {
	if len(line) <= sealLength {
		return ""
	}
	seal := line[len(line)-sealLength:]
	if !bytes.HasPrefix(seal, []byte(hashMember+"sha256:")) || !bytes.Contains(line, []byte(`"metadata":{"format":`)) {
		return ""
	}
	return string(seal[len(hashMember):][:hashLength])
}
