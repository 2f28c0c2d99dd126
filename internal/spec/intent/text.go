package intent

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

const byteOrderMark = "\uFEFF"

// decodeText returns a file as UTF-8 without a byte order mark, and a function
// that gives text the file's own encoding again.
func decodeText(data []byte) (string, func(string) []byte) {
	var order interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
	switch {
	case bytes.HasPrefix(data, []byte(byteOrderMark)):
		return string(data[len(byteOrderMark):]), func(text string) []byte { return []byte(byteOrderMark + text) }
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		order = binary.BigEndian
	default:
		return string(data), func(text string) []byte { return []byte(text) }
	}
	var units []uint16
	for i := 2; i+1 < len(data); i += 2 {
		units = append(units, order.Uint16(data[i:]))
	}
	return string(utf16.Decode(units)), func(text string) (out []byte) {
		for _, unit := range utf16.Encode([]rune(byteOrderMark + text)) {
			out = order.AppendUint16(out, unit)
		}
		return out
	}
}

// source is the text of a YAML file, addressed by the positions of its nodes.
type source string

// lineStart returns the offset of a line, counted from 1, or the text's length.
func (s source) lineStart(line int) int {
	at := 0
	for ; line > 1; line-- {
		next := strings.IndexByte(string(s[at:]), '\n')
		if next < 0 {
			return len(s)
		}
		at += next + 1
	}
	return at
}

func (s source) line(n int) string { return string(s[s.lineStart(n):s.lineStart(n+1)]) }

// start returns the offset at which a node begins.
func (s source) start(node *yaml.Node) int {
	at := s.lineStart(node.Line)
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(string(s[at:]))
		at += size
	}
	return at
}

// end returns the offset just past a scalar or an alias that is on one line.
func (s source) end(node *yaml.Node) int {
	at := s.start(node)
	if node.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) == 0 {
		return at + max(0, strings.Index(string(s[at:]), node.Value)) + len(node.Value)
	}
	at += max(0, strings.IndexAny(string(s[at:]), `"'`))
	for i := at + 1; i < len(s); i++ {
		switch quote := s[at]; {
		case quote == '"' && s[i] == '\\', quote == '\'' && strings.HasPrefix(string(s[i:]), "''"):
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	return len(s)
}

// blockEnd returns the line after the last one that belongs to what starts on
// the given line: the lines that are indented further than the column.
func (s source) blockEnd(line, column int) int {
	end := line + 1
	n := line
	for text := range strings.Lines(string(s[s.lineStart(line+1):])) {
		n++
		body := strings.TrimLeft(text, " ")
		if len(text)-len(body) > column && strings.TrimSpace(body) != "" {
			end = n + 1
		} else if body = strings.TrimSpace(body); body != "" && body[0] != '#' {
			break
		}
	}
	return end
}

// splice replaces a span, giving the new text the file's line ends.
func (s source) splice(from, to int, text string) source {
	if strings.Contains(string(s), "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return s[:from] + source(text) + s[to:]
}

// insertFirst puts text just inside the opening bracket of a flow-style list or
// mapping, which may come after an anchor.
func (s source) insertFirst(node *yaml.Node, text string) source {
	at := s.start(node)
	at += strings.IndexAny(string(s[at:]), "[{") + 1
	return s.splice(at, at, text)
}

// insertLines puts whole lines before a line, or at the end.
func (s source) insertLines(line int, text string) source {
	at := s.lineStart(line)
	if at > 0 && s[at-1] != '\n' {
		text = "\n" + text
	}
	return s.splice(at, at, text)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
