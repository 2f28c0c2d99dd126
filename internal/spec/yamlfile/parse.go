// Package yamlfile reads the YAML that people write. Every mistake in it is a
// CONFIG_ERROR with the file, the line and the cause.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sort"
	"strings"
	"syscall"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/workspace/busy"
)

// The limits on one file. Values are counted with aliases expanded.
const (
	MaxBytes  = 2 << 20
	maxDepth  = 64
	maxValues = 500_000
)

// Read returns the bytes of the file at path, which errors call name. A file
// that does not exist is empty.
func Read(path, name string) ([]byte, error) {
	var f *os.File
	err := busy.Retry(func() (err error) {
		// Without O_NONBLOCK a pipe would hang, and Go makes four more system calls.
		f, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		return err
	})
	var data []byte
	if err == nil {
		defer f.Close()
		switch info, err := f.Stat(); {
		case err == nil && !info.Mode().IsRegular():
			return nil, fault.InFile(name, 0, "is not a regular file")
		case err == nil && info.Size() > MaxBytes:
			return nil, tooLarge(name, fmt.Sprintf("is larger than %d MiB", MaxBytes>>20))
		}
		data, err = io.ReadAll(f)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fault.InFile(name, 0, "cannot be read: %v", errors.Unwrap(err))
	}
	return data, nil
}

// Parse returns the file's top node, or nil if it holds nothing.
func Parse(name string, data []byte) (*yaml.Node, error) {
	if len(data) > MaxBytes {
		return nil, tooLarge(name, fmt.Sprintf("is larger than %d MiB", MaxBytes>>20))
	}
	if utf8.Valid(data) { // YAML forbids the page breaks (form feeds) that some editors insert invisibly
		data = bytes.ReplaceAll(data, []byte("\f"), nil)
	}
	lines := bytes.SplitAfter(data, []byte("\n"))
	for i, line := range lines {
		if cause := strayText(string(line)); cause != "" {
			return nil, fault.InFile(name, i+1, "%s", cause)
		}
	}
	docs, err := documents(data)
	switch {
	case err != nil:
		return nil, syntaxError(name, lines, err)
	case len(docs) == 0:
		return nil, nil
	case len(docs) > 1:
		return nil, fault.InFile(name, docs[1].Line, "a second YAML document starts here; remove the --- before it")
	}
	budget := maxValues
	if err := inspect(name, docs[0], 0, &budget); err != nil {
		return nil, err
	}
	if bytes.Contains(data, []byte("! ")) {
		var characters [][]rune
		for _, line := range lines {
			characters = append(characters, bytes.Runes(bytes.TrimPrefix(line, []byte("\uFEFF"))))
		}
		restoreNegations(docs[0], characters)
	}
	return docs[0], nil
}

// restoreNegations puts back the "! " that starts an unquoted value. YAML reads
// it as an empty tag and drops it, which would turn the exclusion "! src/keys"
// into a grant, and the check "! grep x" into its opposite.
func restoreNegations(node *yaml.Node, lines [][]rune) {
	unquoted := node.Kind == yaml.ScalarNode && node.Style == 0 && node.Value != ""
	if unquoted && node.Line <= len(lines) {
		if line := lines[node.Line-1]; node.Column <= len(line) && line[node.Column-1] == '!' {
			node.Tag = "!!str"
			node.Value = "! " + node.Value
		}
	}
	for _, child := range node.Content {
		restoreNegations(child, lines)
	}
}

// strayText describes any text that a merge or a paste left on a line. YAML
// would read some such text as part of a value, with no error.
func strayText(line string) string {
	const noBreakSpace = "\u00A0"
	body := strings.TrimLeft(line, " -")
	key, rest, _ := strings.Cut(body, ":")
	afterColon := strings.HasPrefix(rest, noBreakSpace) && !strings.ContainsAny(key, " #\"'")
	switch {
	case strings.HasPrefix(line, "<<<<<<< ") || strings.HasPrefix(line, ">>>>>>> "):
		return "holds the markers of an unfinished merge"
	case strings.HasPrefix(line, "```"):
		return "is a Markdown code fence; remove it"
	case strings.HasPrefix(body, noBreakSpace) || afterColon:
		return "has a no-break space where YAML needs an ordinary one"
	}
	return ""
}

func documents(data []byte) ([]*yaml.Node, error) {
	var docs []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		if len(doc.Content) > 0 && !IsNull(doc.Content[0]) {
			docs = append(docs, doc.Content[0])
		}
	}
}

// syntaxError finds the line at fault. The parser names the start of the
// enclosing block, which is often far above it. So this searches for the
// shortest prefix of the file that fails in the same way, and names its last line.
func syntaxError(name string, lines [][]byte, err error) error {
	from, cause := splitLine(err.Error())
	if strings.Contains(cause, "exceeded max depth") {
		return tooLarge(name, fmt.Sprintf("is nested more than %d deep", maxDepth))
	}
	from = min(max(from, 1), len(lines))
	line := from + sort.Search(len(lines)-from, func(i int) bool {
		_, err := documents(bytes.Join(lines[:from+i], nil))
		if err == nil {
			return false
		}
		_, same := splitLine(err.Error())
		return same == cause
	})
	text := lines[line-1]
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte("\t")):
		cause = "is indented with a tab; YAML needs spaces"
	case strings.Contains(cause, "UTF-8"):
		cause = "is not UTF-8 text; save the file as UTF-8"
	case bytes.Contains(text, []byte("*")) && (strings.Contains(cause, "alphabetic") || strings.Contains(cause, "anchor")):
		cause = `a value that starts with * needs quotes, as in "*.html"`
	case strings.Contains(cause, "escape") || strings.Contains(cause, "hexdecimal"):
		cause += "; put a value with backslashes in single quotes"
	}
	return fault.InFile(name, line, "%s", cause)
}

func splitLine(message string) (line int, cause string) {
	cause = strings.TrimPrefix(message, "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	return line, cause
}

// inspect enforces the limits, and refuses what YAML would read as something
// other than what its writer meant.
func inspect(name string, node *yaml.Node, depth int, budget *int) error {
	if depth > maxDepth {
		return tooLarge(name, fmt.Sprintf("is nested more than %d deep", maxDepth))
	}
	*budget--
	if *budget < 0 {
		return tooLarge(name, fmt.Sprintf("holds more than %d values", maxValues))
	}
	node = Follow(node)
	if strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!") {
		return fault.InFile(name, node.Line, "a value that starts with ! needs quotes, as in %q", node.Tag)
	}
	if node.Kind == yaml.MappingNode {
		seen := map[string]int{}
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			if first, twice := seen[key.Value]; twice && key.Kind == yaml.ScalarNode {
				return fault.InFile(name, key.Line, "the key %q is already set on line %d", key.Value, first)
			}
			seen[key.Value] = key.Line
		}
	}
	for _, child := range node.Content {
		if err := inspect(name, child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

func tooLarge(name, cause string) error {
	return fault.New(fault.TooLarge, "%s %s", name, cause).With("file", name).
		Then("A person must make %s smaller.", name)
}
