package trace

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"remit/internal/provenance/fingerprint"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
)

// FileDetail is what a record keeps of one file's change. It never holds the content.
type FileDetail struct {
	Path       string `json:"path"`
	From       string `json:"from,omitempty"`        // where it was moved from
	BeforeHash string `json:"before_hash,omitempty"` // none if it was created
	AfterHash  string `json:"after_hash,omitempty"`  // none if it was deleted
	Mode       string `json:"mode,omitempty"`        // the new permissions, in octal, if they changed
	Added      int    `json:"added"`
	Removed    int    `json:"removed"`
	// Uncertain means that the file changed while a command ran without the sandbox, and the
	// command's text does not name it. Someone else may have written these lines.
	Uncertain bool `json:"uncertain,omitempty"`
	// Abridged means that the change was too large to describe line by line. It lacks its
	// fingerprints, its ranges, or both.
	Abridged bool `json:"abridged,omitempty"`
	// Fingerprints has a [fingerprint.Patch] for each part of the file that changed.
	Fingerprints []string `json:"fingerprints,omitempty"`
}

// Edit is one file's change, as a record describes it.
type Edit struct {
	Path, From    string
	Before, After *workspace.Content // for a move, Before is the content at From
	Secret        bool               // its lines get no fingerprints
	Uncertain     bool               // see [FileDetail]
}

// Author is who made a change.
type Author struct {
	URL   string // the connection or conversation
	Model string
	Human bool
}

// A record spends at most so many bytes on ranges and fingerprints, which is enough for
// about 50,000 changed lines in one file, and twice that in all.
const (
	maxFileLineBytes   = 512 << 10
	maxRecordLineBytes = 1 << 20

	rangeBytes = 128 // at most, in JSON
	printBytes = 10
)

// AddFile attributes the lines that an edit really changed to its author, under
// the record's intent.
func (r *Record) AddFile(edit Edit, author Author) {
	detail := FileDetail{Path: edit.Path, From: edit.From, BeforeHash: edit.Before.Hash(), AfterHash: edit.After.Hash(), Uncertain: edit.Uncertain}
	if edit.Before != nil && edit.After != nil && edit.Before.Mode != edit.After.Mode {
		detail.Mode = fmt.Sprintf("%04o", edit.After.Mode.Perm())
	}
	conversation := Conversation{URL: author.URL, Contributor: author.contributor(), Ranges: []Range{}}
	if r.IntentID != "" {
		conversation.Related = []Related{{Type: "specification", Value: r.IntentID, URL: intentURL(r.IntentID)}}
	}
	before, after := linesOf(edit.Before), linesOf(edit.After)
	hunks := textdiff.Compare(before, after)
	for _, hunk := range hunks {
		detail.Added += hunk.NewEnd - hunk.New
		detail.Removed += hunk.OldEnd - hunk.Old
	}
	// Fingerprints come first, since ranges hold only until the file changes again.
	room := min(maxFileLineBytes, maxRecordLineBytes-r.lineBytes)
	spend := func(bytes int) bool {
		if bytes > room {
			return false
		}
		room, r.lineBytes = room-bytes, r.lineBytes+bytes
		return true
	}
	if movedAway := r.pairMove(edit); !movedAway && !edit.Secret {
		detail.Fingerprints, detail.Abridged = fingerprints(before, after, hunks, detail, spend)
	}
	if !spend(rangeBytes * len(hunks)) {
		hunks, detail.Abridged = nil, true
	}
	for _, hunk := range hunks {
		if lines := after[hunk.New:hunk.NewEnd]; len(lines) > 0 {
			text := strings.ReplaceAll(strings.Join(lines, ""), "\r\n", "\n")
			conversation.Ranges = append(conversation.Ranges, Range{hunk.New + 1, hunk.NewEnd, workspace.Hash([]byte(text))})
		}
	}
	r.Files = append(r.Files, File{Path: edit.Path, RelativePath: edit.Path, Conversations: []Conversation{conversation}})
	r.Metadata.Files = append(r.Metadata.Files, detail)
}

// fingerprints returns a change's patches in their stored form, unless spend refuses their size.
func fingerprints(before, after []string, hunks []textdiff.Hunk, d FileDetail, spend func(bytes int) bool) (patches []string, abridged bool) {
	if printBytes*max(d.Added, d.Removed) > maxFileLineBytes { // not worth computing
		return nil, true
	}
	size := 0
	for _, patch := range fingerprint.Patches(before, after, hunks) {
		patches = append(patches, patch.String())
		size += len(patches[len(patches)-1]) + len(`"",`)
	}
	if !spend(size) {
		return nil, true
	}
	return patches, false
}

// pairMove keeps a moved file's lines from counting as removed, whichever of
// its two paths is added first. It reports whether the edit is the deletion of
// a moved file's old path.
func (r *Record) pairMove(edit Edit) bool {
	details := r.Metadata.Files
	if edit.From != "" {
		if i := slices.IndexFunc(details, func(d FileDetail) bool { return d.Path == edit.From && d.AfterHash == "" }); i >= 0 {
			details[i].Fingerprints = nil
		}
	}
	return edit.After == nil && slices.ContainsFunc(details, func(d FileDetail) bool { return d.From == edit.Path })
}

// intentURL returns the URI of an intent's resource.
func intentURL(id string) string { return "remit://intents/" + url.PathEscape(id) }

func (a Author) contributor() Contributor {
	if a.Human {
		return Contributor{Type: "human", EntityType: "HUMAN"}
	}
	const longest = 250 // Agent Trace's limit
	model := strings.ToValidUTF8(a.Model[:min(len(a.Model), longest)], "")
	if model == "" {
		model = "unknown"
	}
	return Contributor{Type: "ai", EntityType: "AI", ModelID: model, ModelIdentifier: model}
}

func linesOf(content *workspace.Content) []string {
	if content.IsLink() || textdiff.Binary(content.Bytes()) {
		return nil
	}
	return textdiff.Lines(content.Bytes())
}
