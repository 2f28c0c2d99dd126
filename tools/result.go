package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/fault"
	"remit/internal/text/plainjson"
)

const (
	// maxResultBytes bounds a whole result, text and structure together, with
	// room for the envelope under 40,000 bytes.
	maxResultBytes = 39_000
	// pageBytes is how much content a tool that pages should put in one result.
	pageBytes = 17_500
)

// texter is a result that reads better as something other than JSON. Its text
// must say all that its fields do.
type texter interface{ Text() string }

func refusal(err error, advice string) *mcp.CallToolResult {
	e := fault.From(err)
	if advice != "" {
		e = e.With("advice", advice)
	}
	res := result(map[string]*fault.Error{"error": e}, "")
	res.IsError = true
	return res
}

// result gives a value as text and as structured content, since some clients
// show only one of them.
func result(out any, advice string) *mcp.CallToolResult {
	structured, err := plainjson.Marshal(out)
	if err != nil {
		return refusal(err, "")
	}
	text := ""
	if t, ok := out.(texter); ok {
		text = t.Text()
	}
	if advice != "" {
		structured = withMember(structured, "advice", advice)
		if text != "" {
			text += "\n\nAdvice: " + advice
		}
	}
	if text == "" {
		text = string(structured)
	}
	if len(structured)+wireSize(text) > maxResultBytes {
		structured = shrink(structured)
		if _, ok := out.(texter); !ok {
			text = string(structured)
		} else if room := maxResultBytes - len(structured) - 200; wireSize(text) > room {
			text = fitText(text, room) + "\n" + cutNotice
		}
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, StructuredContent: json.RawMessage(structured)}
}

func withMember(object []byte, key, text string) []byte {
	value, _ := plainjson.Marshal(text) // a string always encodes
	object = object[:len(object)-1]
	if len(object) > 1 {
		object = append(object, ',')
	}
	return fmt.Appendf(object, "%q:%s}", key, value)
}

const cutNotice = "This result was cut to fit. Ask for less at a time, or use the remit command of the same purpose with --json."

// shrink is the last resort for a tool that does not page: it shortens the longest
// lists and texts until the result fits as both text and structure, and says so.
func shrink(structured []byte) []byte {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(structured))
	decoder.UseNumber()
	_ = decoder.Decode(&tree) // it was just encoded
	for items, chars := 512, 16_000; ; items, chars = items*3/4, chars*3/4 {
		cut, _ := plainjson.Marshal(bounded(tree, max(items, 1), max(chars, 400)))
		if len(cut)+wireSize(string(cut)) <= maxResultBytes-2*len(cutNotice)-100 || chars == 0 {
			return withMember(cut, "cut", cutNotice)
		}
	}
}

func bounded(value any, items, chars int) any {
	switch value := value.(type) {
	case string:
		return clip(value, chars)
	case []any:
		list := slices.Clone(value[:min(len(value), items)])
		for i, item := range list {
			list[i] = bounded(item, items, chars)
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value))[:min(len(value), max(items, 40))] {
			object[key] = bounded(value[key], items, chars)
		}
		return object
	}
	return value
}

// clip shortens text to some bytes, keeping its start and its end.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit*2/3], "") + "…" + strings.ToValidUTF8(text[len(text)-limit/3:], "")
}

// wireSize is the most that text can take as a JSON string.
func wireSize(text string) (size int) {
	for _, r := range text {
		size += runeSize(r)
	}
	return size
}

func runeSize(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n' || r == '\t' || r == '\r':
		return 2
	case r < ' ' || r == '<' || r == '>' || r == '&' || r == utf8.RuneError || r == '\u2028' || r == '\u2029':
		return 6
	}
	return utf8.RuneLen(r)
}

// fitText returns the longest start of a text that takes at most some bytes.
func fitText(text string, room int) string {
	for i, r := range text {
		room -= runeSize(r)
		if room < 0 {
			return text[:i]
		}
	}
	return text
}

// page returns as many items as fit in a result, from an offset on, and the
// offset of the rest, or 0 if there is none.
func page[T any](items []T, offset int) (shown []T, next int) {
	shown = []T{}
	room := pageBytes * 9 / 10
	for i := offset; i < len(items); i++ {
		encoded, _ := plainjson.Marshal(items[i]) // if it does not encode, neither will the result
		room -= wireSize(string(encoded)) + 1
		if room < 0 && len(shown) > 0 {
			return shown, i
		}
		shown = append(shown, items[i])
	}
	return shown, 0
}
