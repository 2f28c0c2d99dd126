package tools

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"remit/internal/fault"
	"remit/internal/text/textdiff"
)

func init() { register("files", readFile) }

type excerpt struct {
	Path       string `json:"path"`
	Hash       string `json:"hash"`
	StartLine  int    `json:"start_line"`
	EndLine    int    `json:"end_line"`
	TotalLines int    `json:"total_lines"`
	Truncated  bool   `json:"truncated"`
	Note       string `json:"note,omitempty"`
	Content    string `json:"content"`
}

// Text leaves the content unescaped, so that an agent can quote it exactly.
func (e *excerpt) Text() string {
	heading := fmt.Sprintf("%s, lines %d-%d of %d, hash %s", e.Path, e.StartLine, e.EndLine, e.TotalLines, e.Hash)
	if e.Truncated {
		heading += ", truncated"
	}
	return strings.TrimSpace(heading+"\n"+e.Note) + "\n\n" + e.Content
}

func readFile() tool {
	type input struct {
		Path      string `json:"path"`
		StartLine int    `json:"start_line,omitempty" min:"1"`
		EndLine   int    `json:"end_line,omitempty" min:"1"`
		Offset    int    `json:"offset,omitempty" min:"0" doc:"Bytes to skip in a very long start_line"`
		underIntent
	}
	return define(definition{
		Name: "read_file", Title: "Read a file", Effect: reads,
		Description: "Read a file, or some of its lines, with its hash. Read a file before replacing it.",
	}, func(ctx context.Context, c *call, in input) (*excerpt, error) {
		w, err := c.reading(ctx, in.underIntent)
		if err != nil {
			return nil, err
		}
		path, content, err := w.Read(ctx, in.Path)
		if err != nil {
			return nil, err
		}
		e := &excerpt{Path: path, Hash: content.Hash(), StartLine: max(in.StartLine, 1)}
		return e, e.fill(content.Data, in.EndLine, in.Offset)
	})
}

// fill takes as many of the wanted lines as fit, and says how to get the rest.
func (e *excerpt) fill(data []byte, last, offset int) error {
	if textdiff.Binary(data) {
		e.Truncated, e.Note = true, fmt.Sprintf("This is a binary file, so all of its %d bytes are left out.", len(data))
		return nil
	}
	e.TotalLines = bytes.Count(data, []byte("\n"))
	if len(data) > 0 && data[len(data)-1] != '\n' {
		e.TotalLines++
	}
	if e.StartLine > max(e.TotalLines, 1) || last != 0 && last < e.StartLine {
		return fault.New(fault.Validation, "%s has %d lines, and none of them is in the range asked for", e.Path, e.TotalLines).
			Then("Give a start_line within the file, and an end_line that is not before it.")
	}
	var content strings.Builder
	number := 0
	room := pageBytes
	for line := range bytes.Lines(data) {
		number++
		if number < e.StartLine {
			continue
		}
		if last != 0 && number > last {
			break
		}
		if number == e.StartLine {
			line = line[min(offset, len(line)):]
		}
		part := fitText(string(line[:min(len(line), room+utf8.UTFMax)]), room)
		e.Truncated = len(part) < len(line)
		if e.Truncated && number > e.StartLine {
			e.Note = fmt.Sprintf("The lines from %d on are left out; pass start_line %[1]d for them.", number)
			break
		}
		content.WriteString(part)
		e.EndLine = number
		room -= wireSize(part)
		if e.Truncated {
			e.Note = fmt.Sprintf("The last %d bytes of line %d are left out; pass start_line %[2]d and offset %d for them.", len(line)-len(part), number, offset+len(part))
			break
		}
	}
	e.Content = content.String()
	if !utf8.ValidString(e.Content) {
		e.Content = strings.ToValidUTF8(e.Content, "\uFFFD")
		e.Note = strings.TrimSpace(e.Note + " Bytes that are not UTF-8 show as \uFFFD: edit_file keeps them, and write_to_file would not.")
	}
	return nil
}
