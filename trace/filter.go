package trace

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"remit/internal/spec/intent"
)

// Filter picks records. Each field that is set must match.
type Filter struct {
	Intent       string
	Event        Event
	Path         string // a file, a folder or a glob, as in a scope
	Since, Until time.Time
}

// Match reports whether a record passes the filter.
func (f Filter) Match(e Entry) bool {
	// Most lines can be rejected without being parsed.
	if e.Unreadable || !mayContain(e, f.Intent) || !mayContain(e, string(f.Event)) || !mayContain(e, literalPart(f.Path)) {
		return false
	}
	if f == (Filter{}) {
		return true
	}
	if t, known := e.linkedTime(); known && !f.spans(t) {
		return false
	}
	r := e.Record()
	return (f.Intent == "" || r.IntentID == f.Intent) &&
		(f.Event == "" || r.Event == f.Event) &&
		f.spans(r.Timestamp) &&
		(f.Path == "" || slices.ContainsFunc(r.Paths(), intent.Scope{f.Path}.Owns))
}

func (f Filter) spans(t time.Time) bool {
	return (f.Since.IsZero() || !t.Before(f.Since)) && (f.Until.IsZero() || !t.After(f.Until))
}

// linkedTime reads the time of one of remit's records without parsing the line.
func (e Entry) linkedTime() (t time.Time, known bool) {
	_, rest, _ := bytes.Cut(e.Raw, []byte(`","timestamp":"`))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	known = e.Linked() && t.UnmarshalText(text) == nil
	return t, known
}

// Paths returns the files that a record changed, or that it refused to change.
func (r *Record) Paths() []string {
	var payload struct {
		Paths []string `json:"paths"`
	}
	_ = json.Unmarshal(r.Payload, &payload) // most payloads name no paths
	paths := payload.Paths
	for _, file := range r.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// mayContain reports whether a text could be in the entry, without parsing it.
// It cannot rule out a text with a character that JSON encoders may escape.
func mayContain(e Entry, text string) bool {
	escapable := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\/<>&`, r) })
	return escapable || bytes.Contains(e.Raw, []byte(text))
}

// literalPart returns a glob's first path element, up to its first wildcard.
func literalPart(glob string) string {
	glob = strings.TrimLeft(glob, "./")
	if i := strings.IndexAny(glob, `*?[{/\`); i >= 0 {
		return glob[:i]
	}
	return glob
}
