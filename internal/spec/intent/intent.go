// Package intent reads what people declare: the intents in active_intents.yaml
// and in intents/, their scopes, and .intentignore. It edits the files in place, so that
// comments, order and layout stay as they were.
package intent

import (
	"fmt"
	"strings"
	"unicode"
)

// File is the intents file's path from the workspace root.
const File = ".orchestration/active_intents.yaml"

// Dir holds further intents, one in each file, so that branches which change
// different intents never conflict.
const Dir = ".orchestration/intents"

// Status is the stage that an intent has reached.
type Status string

// The statuses. Unknown is for a word that remit cannot map to the others.
const (
	Draft      Status = "DRAFT"
	Pending    Status = "PENDING"
	InProgress Status = "IN_PROGRESS"
	Blocked    Status = "BLOCKED"
	Completed  Status = "COMPLETED"
	Abandoned  Status = "ABANDONED"
	Unknown    Status = "UNKNOWN"
)

// Intent is one piece of work that a person has declared.
type Intent struct {
	ID          string      `json:"id"`
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	Status      Status      `json:"status"`
	Declared    string      `json:"declared_status,omitempty"` // the status as written, if spelled otherwise
	OwnedScope  []string    `json:"owned_scope"`
	Forbidden   []string    `json:"forbidden,omitempty"`
	Constraints []string    `json:"constraints,omitempty"`
	Criteria    []Criterion `json:"acceptance_criteria,omitempty"`
	Workflow    string      `json:"workflow,omitempty"`
	DependsOn   []string    `json:"depends_on,omitempty"`
	Standing    bool        `json:"standing,omitempty"` // completing it gives a receipt, and leaves it open
	Budget      Budget      `json:"budget,omitzero"`
	Duplicate   bool        `json:"duplicate,omitempty"` // another intent has the same id
}

// Budget limits how much an intent may change since the last commit. A limit of
// 0 is no limit.
type Budget struct {
	Files int `json:"files,omitempty" yaml:"files"`
	Lines int `json:"lines,omitempty" yaml:"lines" doc:"A line that is replaced counts once."`
}

// Criterion is a condition for "done". A machine decides one that has a
// command; a person decides the others.
type Criterion struct {
	Text string `json:"text"`
	Run  string `json:"run,omitempty"`
}

// Scope returns what the intent may write.
func (i *Intent) Scope() Scope {
	scope := append(Scope{}, i.OwnedScope...)
	for _, glob := range i.Forbidden {
		scope = append(scope, "!"+strings.TrimPrefix(glob, "!"))
	}
	return scope
}

// Closed says why the intent's own entry allows no work, or "" if it does.
func (i *Intent) Closed() string {
	switch {
	case i.Duplicate:
		return "is declared more than once"
	case i.Status == Unknown:
		return fmt.Sprintf("has the unknown status %q", i.Declared)
	case i.Status != Pending && i.Status != InProgress:
		return "is " + string(i.Status)
	}
	return ""
}

// ParseStatus maps a status, however it is spelled, to one of remit's.
func ParseStatus(text string) Status {
	switch fold(text) {
	case "", "pending", "planned", "todo", "open", "created", "available", "notstarted":
		return Pending
	case "inprogress", "active":
		return InProgress
	case "draft", "proposed":
		return Draft
	case "blocked", "onhold", "paused":
		return Blocked
	case "completed", "complete", "done", "finished", "closed":
		return Completed
	case "abandoned", "cancelled", "canceled":
		return Abandoned
	}
	return Unknown
}

// IDFor makes an id from a name, so that two branches do not both take the next
// number. taken reports whether an id is in use.
func IDFor(name string, taken func(id string) bool) string {
	const longest = 40
	slug := ""
	for _, word := range strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if slug != "" && len(slug)+len(word) >= longest {
			break
		}
		slug += "-" + strings.ToValidUTF8(word[:min(len(word), longest)], "")
	}
	if slug == "" {
		slug = "-intent"
	}
	id := "INT" + slug
	for n := 2; taken(id); n++ {
		id = fmt.Sprintf("INT%s-%d", slug, n)
	}
	return id
}

// fold drops case and separators, so that owned_scope, ownedScope and "Owned scope" compare equal.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, word)
}
