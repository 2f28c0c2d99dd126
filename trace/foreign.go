package trace

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// object is a JSON object of unknown shape, with its keys normalised so that
// intent_id and intentId are the same key.
type object map[string]json.RawMessage

// readForeign extracts the fields that it recognises from another tool's record.
func readForeign(raw []byte) *Record {
	o := objectOf(raw)
	r := &Record{
		ID:            o.text("id", "reqid"),
		Event:         Event(o.text("eventtype")),
		IntentID:      o.text("intentid"),
		ToolName:      o.text("toolname", "tool", "operation"),
		MutationClass: o.text("mutationclass"),
		Files:         []File{},
	}
	r.Timestamp, _ = time.Parse(time.RFC3339, o.text("timestamp", "ts")) // a missing or invalid one gives the zero time
	for _, file := range slices.Concat([]object{o}, o.list("files"), o.list("modifiedranges")) {
		path := file.text("path", "relativepath", "relativefilepath", "filepath", "file", "target")
		if path == "" {
			continue
		}
		f := File{Path: path, RelativePath: path}
		for _, conversation := range append(file.list("conversations"), file) {
			r.IntentID = cmp.Or(r.IntentID, conversation.related("intent"), conversation.related("specification"))
			if ranges := conversation.ranges(); ranges != nil {
				f.Conversations = append(f.Conversations, Conversation{Ranges: ranges})
			}
		}
		r.Files = append(r.Files, f)
	}
	return r
}

func objectOf(raw []byte) object {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(raw, &members) // anything but an object has no members
	o := object{}
	for key, value := range members {
		o[strings.ToLower(strings.ReplaceAll(key, "_", ""))] = value
	}
	return o
}

func (o object) text(keys ...string) string {
	for _, key := range keys {
		var text string
		if json.Unmarshal(o[key], &text) == nil && text != "" {
			return text
		}
	}
	return ""
}

func (o object) list(key string) []object {
	var items []json.RawMessage
	_ = json.Unmarshal(o[key], &items) // anything but a list has no items
	objects := make([]object, len(items))
	for i, item := range items {
		objects[i] = objectOf(item)
	}
	return objects
}

func (o object) related(kind string) string {
	for _, related := range o.list("related") {
		if related.text("type") == kind {
			return related.text("value")
		}
	}
	return ""
}

func (o object) ranges() []Range {
	var ranges []Range
	for _, each := range o.list("ranges") {
		r := Range{ContentHash: each.text("contenthash")}
		if json.Unmarshal(each["startline"], &r.StartLine) == nil && json.Unmarshal(each["endline"], &r.EndLine) == nil {
			ranges = append(ranges, r)
		}
	}
	return ranges
}
