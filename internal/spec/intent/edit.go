package intent

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
	"remit/internal/text/plainjson"
)

// SetStatus returns a file of intents with one intent's status changed.
func SetStatus(file string, data []byte, id string, status Status) ([]byte, error) {
	return editIntent(file, data, id, "set its status to "+string(status), func(s source, e entry, in *Intent) source {
		in.Status, in.Declared = status, ""
		value := ownValue(e.node, statusKeys)
		if value == nil {
			return s.insertMember(e.node, "status", string(status))
		}
		return s.replaceValue(value, quotedLike(value, string(status)))
	})
}

// Widen returns a file of intents with more globs in one intent's scope.
func Widen(file string, data []byte, id string, globs []string) ([]byte, error) {
	return editIntent(file, data, id, "add "+quoteAll(globs)+" to its scope", func(s source, e entry, in *Intent) source {
		in.OwnedScope = append(in.OwnedScope, globs...)
		list := e.scope.Value
		switch {
		case list == nil:
			return s.insertMember(e.node, "owned_scope", "["+quoteAll(globs)+"]")
		case list.Kind != yaml.SequenceNode:
			return s.replaceValue(list, "["+quoteAll(in.OwnedScope)+"]")
		case len(list.Content) == 0:
			return s.insertFirst(list, quoteAll(globs))
		}
		last := list.Content[len(list.Content)-1]
		if list.Style&yaml.FlowStyle != 0 {
			return s.splice(s.end(last), s.end(last), ", "+quoteAll(globs))
		}
		dash := string(s[s.lineStart(last.Line):s.start(last)])
		var lines strings.Builder
		for _, glob := range globs {
			lines.WriteString(dash + quote(glob) + "\n")
		}
		return s.insertLines(last.Line+1, lines.String())
	})
}

// Add returns [File] with one more intent. It goes before the first
// whose id sorts after it, not always at the end, so that two branches that
// each add one seldom touch the same lines.
func Add(data []byte, in Intent) ([]byte, error) {
	return edit(File, data, "add "+in.ID, func(s source, set *Set) (source, error) {
		if set.Find(in.ID) != nil {
			return "", fault.New(fault.AlreadyExists, "the intent %s already exists", in.ID).Then("Choose another id or name.")
		}
		s, at := s.insertIntent(set, &in)
		set.Intents = slices.Insert(set.Intents, at, &in)
		return s, nil
	})
}

func editIntent(file string, data []byte, id, what string, change func(source, entry, *Intent) source) ([]byte, error) {
	return edit(file, data, "find "+id+" and "+what, func(s source, set *Set) (source, error) {
		in := set.Find(id)
		if in == nil || in.Duplicate {
			return "", fault.New(fault.NotFound, "%s does not declare %s exactly once", file, id).Then("`remit intent list` shows the intents.")
		}
		return change(s, set.entries[in], in), nil
	})
}

// edit has change make the same edit to the text and to the parsed intents, and
// accepts the new text only if it parses to exactly those. YAML has more layouts than
// an editor can foresee, and a wrong edit here could widen a scope.
func edit(file string, data []byte, what string, change func(source, *Set) (source, error)) ([]byte, error) {
	text, encode := decodeText(data)
	want, err := parse(file, []byte(text))
	if err != nil {
		return nil, err
	}
	edited, err := change(source(text), want)
	if err != nil {
		return nil, err
	}
	if got, err := parse(file, []byte(edited)); err != nil || !reflect.DeepEqual(got.Intents, want.Intents) {
		return nil, fault.InFile(file, 0, "has a layout that remit cannot edit safely").Then("A person must edit the file: %s.", what)
	}
	return encode(string(edited)), nil
}

// ownValue returns a member that is written in the mapping itself, not merged in.
func ownValue(mapping *yaml.Node, keys []string) *yaml.Node {
	for _, key := range keys {
		for i := 0; i < len(mapping.Content); i += 2 {
			if fold(mapping.Content[i].Value) == key {
				return mapping.Content[i+1]
			}
		}
	}
	return nil
}

func (s source) replaceValue(old *yaml.Node, text string) source {
	from := s.start(old)
	if from > 0 && s[from-1] == ':' && old.Style == 0 { // a key with nothing after it
		text = " " + text
	}
	return s.splice(from, s.end(old), text)
}

func (s source) insertMember(mapping *yaml.Node, key, value string) source {
	if len(mapping.Content) == 0 {
		return s.insertFirst(mapping, key+": "+value)
	}
	first := mapping.Content[0]
	if mapping.Style&yaml.FlowStyle != 0 {
		if first.Style == yaml.DoubleQuotedStyle && value[0] != '[' { // a JSON file must stay valid JSON
			value = quote(value)
		}
		return s.splice(s.start(first), s.start(first), quotedLike(first, key)+": "+value+", ")
	}
	member := strings.Repeat(" ", first.Column-1) + key + ": " + value + "\n"
	if id := ownValue(mapping, idKeys); id != nil {
		return s.insertLines(id.Line+1, member)
	}
	return s.insertLines(first.Line, member)
}

// insertIntent returns the new text, and the intent's place among the others.
func (s source) insertIntent(set *Set, in *Intent) (source, int) {
	key, list := set.list.Key, set.list.Value
	inFlowFile := key != nil && set.top.Style&yaml.FlowStyle != 0
	switch {
	case list == nil:
		indent := 0
		if set.top != nil {
			indent = set.top.Column - 1
		}
		return s.insertLines(len(s)+1, strings.Repeat(" ", indent)+"active_intents:\n"+render(in, indent+2, false)), 0
	case len(list.Content) > 0 && list.Style&yaml.FlowStyle != 0 || inFlowFile:
		object, _ := json.Marshal(in) // an Intent holds only text
		if len(list.Content) > 0 {
			object = append(object, ',')
		}
		return s.insertFirst(list, string(object)), 0
	case len(list.Content) == 0:
		from, to := s.start(list), s.end(list)
		if !yamlfile.IsNull(list) {
			to = from + strings.IndexAny(string(s[from:]), "]}") + 1
		}
		indent := 0
		if key != nil {
			indent = key.Column + 1
		}
		s = s.splice(len(strings.TrimRight(string(s[:from]), " ")), to, "")
		return s.insertLines(list.Line+1, render(in, indent, false)), 0
	}
	byID := list.Kind == yaml.MappingNode
	peers := set.Intents[:min(len(set.Intents), len(items(list)))]
	if byID {
		peers = set.Intents[:len(yamlfile.Pairs(list))]
	}
	line := list.Line
	if list.Anchor != "" { // The list then starts at its anchor, above its first entry.
		line = list.Content[0].Line
	}
	indent := indentOf(s.line(line))
	at := slices.IndexFunc(peers, func(other *Intent) bool { return other.ID > in.ID })
	if at < 0 {
		at = len(peers)
	}
	if at > 0 {
		line = s.blockEnd(set.entries[peers[at-1]].line, indent)
	}
	for at == 0 && line > 1 && key != nil && strings.HasPrefix(strings.TrimSpace(s.line(line-1)), "#") {
		line-- // a comment stays with the intent below it
	}
	return s.insertLines(line, render(in, indent, byID)), at
}

func render(in *Intent, indent int, byID bool) string {
	lines := []string{"- id: " + scalar(in.ID)}
	if byID {
		lines = []string{scalar(in.ID) + ":"}
	}
	member := func(key, value string) {
		if value != "" {
			lines = append(lines, "  "+key+": "+scalar(value))
		}
	}
	list := func(key string, values []string, format func(string) string) {
		if len(values) > 0 {
			lines = append(lines, "  "+key+":")
		}
		for _, value := range values {
			lines = append(lines, "    - "+format(value))
		}
	}
	member("name", in.Name)
	member("description", in.Description)
	member("status", string(in.Status))
	if in.Standing {
		lines = append(lines, "  standing: true")
	}
	list("owned_scope", in.OwnedScope, quote)
	if in.Budget != (Budget{}) {
		lines = append(lines, "  budget:")
	}
	if in.Budget.Files > 0 {
		lines = append(lines, fmt.Sprint("    files: ", in.Budget.Files))
	}
	if in.Budget.Lines > 0 {
		lines = append(lines, fmt.Sprint("    lines: ", in.Budget.Lines))
	}
	list("constraints", in.Constraints, scalar)
	var criteria []string
	for _, c := range in.Criteria {
		if c.Run == "" {
			criteria = append(criteria, scalar(c.Text))
		} else {
			criteria = append(criteria, "text: "+scalar(c.Text)+"\n"+strings.Repeat(" ", indent+6)+"run: "+scalar(c.Run))
		}
	}
	list("acceptance_criteria", criteria, func(text string) string { return text })
	member("workflow", in.Workflow)
	list("depends_on", in.DependsOn, scalar)
	margin := strings.Repeat(" ", indent)
	return margin + strings.Join(lines, "\n"+margin) + "\n"
}

// scalar writes text plainly where YAML reads it back the same, else in quotes.
func scalar(text string) string {
	if plain, err := yaml.Marshal(text); err == nil && string(plain) == text+"\n" {
		return text
	}
	return quote(text)
}

func quote(text string) string {
	quoted, _ := plainjson.Marshal(text) // a string always encodes
	return string(quoted)
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return strings.Join(quoted, ", ")
}

func quotedLike(node *yaml.Node, word string) string {
	switch node.Style {
	case yaml.DoubleQuotedStyle:
		return `"` + word + `"`
	case yaml.SingleQuotedStyle:
		return "'" + word + "'"
	}
	return word
}
