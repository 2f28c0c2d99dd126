package intent

import (
	"bytes"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// Catalog returns a text that says where each intent is declared, given the content of
// [File]. With it, [FromCatalog] reads one intent without parsing the others.
//
// It holds no part of any intent. So a false catalog can hide a mistake elsewhere in the
// files, but cannot give an intent terms that nobody wrote there.
func (s *Set) Catalog(main []byte) []byte {
	catalog := []byte{'\n'}
	entries := splitEntries(main)
	if !s.isSplitInto(main, entries) {
		entries = nil
	}
	for i, in := range s.Intents {
		switch file := s.entries[in].file; {
		case in.Duplicate:
		case file != File:
			catalog = fmt.Appendf(catalog, "%q %q\n", in.ID, file)
		case i < len(entries):
			catalog = fmt.Appendf(catalog, "%q %d\n", in.ID, i)
		}
	}
	return catalog
}

// isSplitInto reports whether the parser found one intent in each entry, and none elsewhere
// in [File]. A quoted text can hold lines that only look like an entry.
func (s *Set) isSplitInto(main []byte, entries [][]byte) bool {
	if len(entries) == 0 || len(entries) > len(s.Intents) {
		return false
	}
	head, _, _ := bytes.Cut(main, entries[0])
	end := 1 + bytes.Count(head, []byte("\n"))
	for i, text := range entries {
		start, declared := end, s.entries[s.Intents[i]]
		end += bytes.Count(bytes.TrimSuffix(text, []byte("\n")), []byte("\n")) + 1
		if declared.file != File || declared.line < start || lastLineOf(declared.node) >= end {
			return false
		}
	}
	return len(entries) == len(s.Intents) || s.entries[s.Intents[len(entries)]].file != File
}

// lastLineOf returns the line on which a node's last part starts.
func lastLineOf(node *yaml.Node) int {
	for len(node.Content) > 0 {
		node = node.Content[len(node.Content)-1]
	}
	return node.Line
}

// FromCatalog returns a set that parses an intent only when it is asked for. The files
// must be as they were when the catalog was made. read returns one file of [Dir], and
// readAll all of them, for an intent that the catalog does not lead to.
//
// The set's Intents and Warnings are empty. [Set.All] lists the intents.
func FromCatalog(catalog, main []byte, read func(file string) ([]byte, error), readAll func() (Files, error)) *Set {
	c := &catalogued{catalog: catalog, read: read, found: map[string]excerpt{}}
	c.entries = sync.OnceValue(func() [][]byte { return splitEntries(main) })
	c.whole = sync.OnceValues(func() (*Set, Files) {
		files := Files{File: main}
		others, err := readAll()
		maps.Copy(files, others)
		if set, parseErr := ParseFiles(files); err == nil && parseErr == nil {
			return set, files
		}
		return &Set{}, Files{} // The files have just been broken, and nothing is open.
	})
	return &Set{catalogued: c}
}

type catalogued struct {
	catalog []byte
	read    func(file string) ([]byte, error)
	entries func() [][]byte
	whole   func() (*Set, Files)

	mu    sync.Mutex
	found map[string]excerpt
}

// An excerpt is an intent with the text that declares it: an entry of [File], or a whole other file.
type excerpt struct {
	intent *Intent // nil if the catalog does not lead to it
	file   string
	text   []byte
}

func (c *catalogued) lookUp(id string) excerpt {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, known := c.found[id]; known {
		return e
	}
	_, rest, _ := bytes.Cut(c.catalog, fmt.Appendf(nil, "\n%q ", id))
	place, _, _ := bytes.Cut(rest, []byte("\n"))
	var e excerpt
	if i, err := strconv.ParseUint(string(place), 10, 31); err == nil && int(i) < len(c.entries()) {
		e.file, e.text = File, c.entries()[i]
	} else if file, _ := strconv.Unquote(string(place)); file != File && IsFile(file) {
		e.file = file
		e.text, _ = c.read(file) // A file that cannot be read declares nothing.
	}
	// An entry that needs the rest of its file, as for an alias, does not parse.
	if set, err := parse(e.file, e.text); err == nil {
		e.intent = set.Find(id)
	}
	c.found[id] = e
	return e
}

func (c *catalogued) find(id string) (in *Intent, file string) {
	if e := c.lookUp(id); e.intent != nil || id == "" {
		return e.intent, e.file
	}
	whole, _ := c.whole()
	return whole.Find(id), whole.FileOf(id)
}

// All returns every intent, in the order of the files.
func (s *Set) All() []*Intent {
	if s.catalogued != nil {
		s, _ = s.catalogued.whole()
	}
	return s.Intents
}

// Excerpt returns files that declare an intent and those that it depends on, and perhaps
// others. It returns nil unless the set is from [FromCatalog].
func (s *Set) Excerpt(id string) Files {
	c := s.catalogued
	if c == nil {
		return nil
	}
	ids := []string{id}
	if in := c.lookUp(id).intent; in != nil {
		ids = append(ids, in.DependsOn...)
	}
	files := Files{}
	taken := map[string]bool{}
	for _, id := range ids {
		switch e := c.lookUp(id); {
		case e.intent == nil:
			_, all := c.whole()
			return all
		case e.file != File:
			files[e.file] = e.text
		case !taken[id]:
			taken[id] = true
			files[File] = append(files[File], e.text...)
			if !bytes.HasSuffix(e.text, []byte("\n")) {
				files[File] = append(files[File], '\n')
			}
		}
	}
	return files
}

// splitEntries cuts the list under a top-level active_intents into its entries, by their
// indentation alone. It returns none for a file in another form.
func splitEntries(main []byte) (entries [][]byte) {
	const key = "active_intents:"
	inList, margin := false, -1
	start, at := 0, 0
	for line := range bytes.Lines(main) {
		from := at
		at += len(line)
		if !inList {
			inList = bytes.HasPrefix(line, []byte(key)) && strings.TrimSpace(string(line[len(key):])) == ""
			continue
		}
		indent := 0
		for indent < len(line) && line[indent] == ' ' {
			indent++
		}
		if margin >= 0 && indent > margin {
			continue
		}
		text := bytes.TrimSpace(line)
		if len(text) == 0 || text[0] == '#' {
			continue
		}
		if margin >= 0 {
			entries = append(entries, main[start:from])
		}
		if dash := string(text) == "-" || bytes.HasPrefix(text, []byte("- ")); !dash || indent < margin {
			return entries
		}
		margin, start = indent, from
	}
	if margin >= 0 {
		entries = append(entries, main[start:])
	}
	return entries
}
