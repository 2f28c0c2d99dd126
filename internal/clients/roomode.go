package clients

import (
	"bytes"
	_ "embed" // for the mode
	"errors"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"remit/internal/spec/yamlfile"
)

// The mode has no edit and no command group, so Roo Code offers the model no
// way to change a file but remit's tools.
//
//go:embed roomode.yaml
var rooModeText string

// rooMode is remit's mode in .roomodes, which is YAML or JSON. The team may edit it afterwards, so a second
// installation leaves it alone.
type rooMode struct{}

const modesKey = "customModes"

func (rooMode) file() string { return ".roomodes" }

func isJSON(data []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) }

func isRemitMode(_ string, mode node) bool {
	var slug string
	mode.decode("slug", &slug)
	return slug == name
}

func (rooMode) add(data []byte, _ Options) ([]byte, error) {
	if isJSON(data) {
		return editJSON(data, func(top node) error {
			modes, err := top.ensure(modesKey, "[]")
			if err != nil || slices.ContainsFunc(modes.children(), func(mode node) bool { return isRemitMode("", mode) }) {
				return err
			}
			var mode map[string]any
			err = yaml.Unmarshal([]byte(rooModeText), &mode)
			modes.append("", mode)
			return err
		})
	}
	m, err := readModes(data)
	if err != nil || m.ours >= 0 {
		return data, err
	}
	lines, indent := m.lines, "  "
	switch {
	case m.key < 0:
		lines = append(lines, modesKey+":\n")
		m.end = len(lines)
	case len(m.items) == 0:
		lines[m.key] = strings.Replace(strings.Replace(lines[m.key], " []", "", 1), " null", "", 1)
	default:
		indent, _, _ = strings.Cut(lines[m.items[0]], "-")
	}
	item := indent + "- " + strings.ReplaceAll(strings.TrimSpace(rooModeText), "\n", "\n"+indent+"  ") + "\n"
	edited := []byte(strings.Join(slices.Insert(lines, m.end, item), ""))
	if after, err := readModes(edited); err != nil || after.ours != len(m.items) {
		return nil, errNotBlockList
	}
	return edited, nil
}

func (rooMode) remove(data []byte) ([]byte, error) {
	if isJSON(data) {
		return editJSON(data, func(top node) error {
			top.prune(modesKey, isRemitMode)
			return nil
		})
	}
	m, err := readModes(data)
	if err != nil || m.ours < 0 {
		return data, err
	}
	end := m.end
	if m.ours+1 < len(m.items) {
		end = m.contentEnd(m.items[m.ours+1])
	}
	lines := slices.Delete(m.lines, m.items[m.ours], end)
	if len(m.items) == 1 {
		if len(lines) == 1 {
			return nil, nil
		}
		lines[m.key] = strings.Replace(lines[m.key], ":", ": []", 1) // Roo Code wants a list
	}
	edited := []byte(strings.Join(lines, ""))
	if after, err := readModes(edited); err != nil || len(after.items) != len(m.items)-1 {
		return nil, errNotBlockList
	}
	return edited, nil
}

func (rooMode) problem(data []byte) string {
	var file struct {
		Modes []struct {
			Slug   string
			Groups []any // a name, or a name and its options
		} `yaml:"customModes"`
	}
	_ = yaml.Unmarshal(data, &file) // a file that does not decode has no groups to report
	for _, mode := range file.Modes {
		if mode.Slug == name && slices.ContainsFunc(mode.Groups, func(group any) bool {
			if pair, ok := group.([]any); ok && len(pair) > 0 {
				group = pair[0]
			}
			return group == "edit" || group == "command"
		}) {
			return "remit's mode in .roomodes has Roo Code's own edit or command tools"
		}
	}
	return ""
}

var errNotBlockList = errors.New("customModes must be a list with each mode starting on a line of its own, after a dash")

// modes locates the list of modes in YAML, by line from 0.
type modes struct {
	lines    []string
	key, end int   // the key's line or -1, and the line after the last mode
	items    []int // where each mode starts
	ours     int   // remit's index in items, or -1
}

func readModes(data []byte) (modes, error) {
	m := modes{lines: slices.Collect(strings.Lines(string(endLine(bytes.Clone(data))))), key: -1, ours: -1}
	top, err := yamlfile.Parse("YAML", data)
	if err != nil {
		return m, err
	}
	pairs := yamlfile.Pairs(top)
	i := slices.IndexFunc(pairs, func(p yamlfile.Pair) bool { return p.Key.Value == modesKey })
	if i < 0 {
		return m, nil
	}
	m.key, m.end = pairs[i].Key.Line-1, len(m.lines)
	if i+1 < len(pairs) {
		m.end = pairs[i+1].Key.Line - 1
	}
	if m.key >= m.end || m.end > len(m.lines) {
		return m, errNotBlockList
	}
	m.end = m.contentEnd(m.end)
	for i, item := range pairs[i].Value.Content {
		line := item.Line - 1
		if line <= m.key || line >= m.end || !strings.HasPrefix(strings.TrimSpace(m.lines[line]), "-") {
			return m, errNotBlockList
		}
		m.items = append(m.items, line)
		if slices.ContainsFunc(yamlfile.Pairs(item), func(p yamlfile.Pair) bool { return p.Key.Value == "slug" && p.Value.Value == name }) {
			m.ours = i
		}
	}
	return m, nil
}

// contentEnd steps back from a line over the blank lines and comments that belong to the next item. A more deeply
// indented # may be part of a mode's text, so it does not count.
func (m modes) contentEnd(line int) int {
	for line > m.key+1 && (strings.TrimSpace(m.lines[line-1]) == "" || strings.HasPrefix(strings.TrimPrefix(m.lines[line-1], "  "), "#")) {
		line--
	}
	return line
}
