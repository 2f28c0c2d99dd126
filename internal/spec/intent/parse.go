package intent

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

const version = 1

// Set is the intents of one or more files.
type Set struct {
	Intents  []*Intent
	Warnings []string

	file    string // the one that is being read or edited
	top     *yaml.Node
	list    yamlfile.Pair // the first list of intents; it has no key if the whole file is the list
	entries map[*Intent]entry

	byID       map[string]*Intent // only [ParseFiles] sets it
	catalogued *catalogued        // only [FromCatalog] sets it
}

// entry is where an intent is written in the file.
type entry struct {
	file  string
	node  *yaml.Node    // its mapping
	line  int           // where it starts
	scope yamlfile.Pair // the member that lists its scope
}

// Parse reads the content of [File], in any of the spellings that people use.
func Parse(data []byte) (*Set, error) { return parse(File, data) }

// parse reads [File], or a file in [Dir].
func parse(file string, data []byte) (*Set, error) {
	top, err := yamlfile.Parse(file, data)
	if err == nil {
		err = yamlfile.CheckVersion(file, top, version)
	}
	if err != nil {
		return nil, err
	}
	s := &Set{file: file, top: top, entries: map[*Intent]entry{}}
	switch {
	case top == nil:
	case file != File && top.Kind != yaml.MappingNode:
		err = fault.InFile(file, top.Line, "must hold the keys of one intent, as in \"owned_scope: [src]\"")
	case file != File && ownValue(top, []string{"activeintents", "intents"}) == nil:
		return s, s.readEntry(top, strings.TrimSuffix(path.Base(file), path.Ext(file)), top.Line)
	case top.Kind == yaml.SequenceNode:
		err = s.readList(yamlfile.Pair{Value: top})
	case top.Kind == yaml.MappingNode:
		err = s.findLists(top, 1)
	default:
		err = fault.InFile(file, top.Line, "holds plain text; it should start with the line active_intents:")
	}
	if err != nil {
		return nil, err
	}
	if top != nil && s.list.Value == nil {
		s.warn(top.Line, "no intents are declared; they belong in a list under active_intents")
	}
	s.markDuplicates()
	return s, nil
}

// Find returns the intent with the id, or nil.
func (s *Set) Find(id string) *Intent {
	if s.catalogued != nil {
		in, _ := s.catalogued.find(id)
		return in
	} else if s.byID != nil {
		return s.byID[id]
	}
	if i := slices.IndexFunc(s.Intents, func(in *Intent) bool { return in.ID == id }); i >= 0 {
		return s.Intents[i]
	}
	return nil
}

func (s *Set) warn(line int, format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf("%s:%d: %s", s.file, line, fmt.Sprintf(format, args...)))
}

// findLists reads the lists of intents in a mapping, or up to depth levels below.
func (s *Set) findLists(node *yaml.Node, depth int) error {
	for _, pair := range yamlfile.Pairs(node) {
		var err error
		switch key := fold(pair.Key.Value); {
		case key == "activeintents" || key == "intents":
			err = s.readList(pair)
		case looksLikeRule(key):
			s.warn(pair.Key.Line, "%q is not enforced", pair.Key.Value)
		case depth > 0:
			err = s.findLists(pair.Value, depth-1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) readList(list yamlfile.Pair) error {
	if s.list.Value == nil {
		s.list = list
	}
	switch node := list.Value; {
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			if err := s.readEntry(yamlfile.Follow(item), "", item.Line); err != nil {
				return err
			}
		}
	case node.Kind == yaml.MappingNode: // intents by id
		for _, pair := range yamlfile.Pairs(node) {
			if err := s.readEntry(pair.Value, pair.Key.Value, pair.Key.Line); err != nil {
				return err
			}
		}
	case !yamlfile.IsNull(node):
		return fault.InFile(s.file, node.Line, "%s must be a list of intents", list.Key.Value)
	}
	return nil
}

func (s *Set) readEntry(node *yaml.Node, id string, line int) error {
	if node.Kind != yaml.MappingNode {
		return fault.InFile(s.file, line, "each intent must be a list entry with keys, as in \"- id: INT-001\"")
	}
	r := reader{set: s, intent: &Intent{ID: id, OwnedScope: []string{}}, entry: entry{file: s.file, node: node, line: line}}
	if err := r.read(); err != nil {
		return err
	}
	s.Intents = append(s.Intents, r.intent)
	s.entries[r.intent] = r.entry
	return nil
}

// markDuplicates returns the first intent of each id.
func (s *Set) markDuplicates() map[string]*Intent {
	first := map[string]*Intent{}
	for _, in := range s.Intents {
		other := first[in.ID]
		if other == nil {
			first[in.ID] = in
			continue
		}
		here, there := s.entries[in], s.entries[other]
		place := fmt.Sprint("on line ", there.line)
		if there.file != here.file {
			place = "in " + there.file
		}
		if !in.Duplicate { // it has not been reported within its own file
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s:%d: %s is also declared %s, so neither is open", here.file, here.line, in.ID, place))
		}
		in.Duplicate, other.Duplicate = true, true
	}
	return first
}

// looksLikeRule reports whether someone who wrote this folded key would expect
// remit to act on it.
func looksLikeRule(key string) bool {
	return slices.ContainsFunc([]string{
		"allow", "deny", "denied", "forbid", "permi", "require", "max", "limit", "protect", "scope", "path", "file",
		"tool", "approv", "block", "only", "exclu", "depend", "lock", "restrict", "polic", "rule", "expire", "enforce",
	}, func(word string) bool { return strings.Contains(key, word) })
}

// WarningsAbout returns the warnings that name one intent.
func (s *Set) WarningsAbout(in *Intent) []string {
	return slices.DeleteFunc(slices.Clone(s.Warnings), func(warning string) bool {
		return !strings.Contains(warning, ": "+in.ID+": ") && !strings.Contains(warning, ": "+in.ID+" ")
	})
}
