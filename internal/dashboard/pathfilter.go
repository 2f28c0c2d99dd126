package dashboard

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"remit/internal/spec/intent"
	"remit/trace"
)

// pathFilter picks the files that a person means by what they typed: a glob or a folder as in
// a scope, or any part of a path from the start of a name. "./" ties it to the root.
type pathFilter struct {
	typed string
	also  []string // the other names that those files have had
}

func (f pathFilter) owns(file string) bool {
	return "./"+file == f.typed || strings.Contains("/"+file, "/"+f.typed) || intent.Scope{f.typed}.Owns(file) || slices.Contains(f.also, file)
}

func (f pathFilter) match(e trace.Entry) bool {
	// Most lines can be rejected without being parsed.
	mentions := func(name string) bool { return bytes.Contains(e.Raw, []byte(path.Base(name))) }
	if mentions(f.typed) || slices.ContainsFunc(f.also, mentions) {
		return slices.ContainsFunc(e.Record().Paths(), f.owns)
	}
	return trace.Filter{Path: f.typed}.Match(e)
}

// otherNames returns the names that a record's moves give to the picked files, or take from them, and that are not picked yet.
func (f pathFilter) otherNames(r *trace.Record) (names []string) {
	for _, file := range r.Metadata.Files {
		if file.From != "" && f.owns(file.From) != f.owns(file.Path) {
			names = append(names, slices.DeleteFunc([]string{file.From, file.Path}, f.owns)...)
		}
	}
	return names
}

// narrow returns a change's record with only the picked files, and how many it left out.
func (f pathFilter) narrow(r *trace.Record) (narrowed *trace.Record, others int) {
	picked := *r
	picked.Files, picked.Metadata.Files = nil, nil
	moved := map[string]bool{}
	for _, file := range r.Metadata.Files {
		if file.From != "" && (f.owns(file.From) || f.owns(file.Path)) {
			moved[file.From], moved[file.Path] = true, true
		}
	}
	for i, file := range r.Metadata.Files[:min(len(r.Metadata.Files), len(r.Files))] {
		if f.owns(file.Path) || moved[file.Path] {
			picked.Files, picked.Metadata.Files = append(picked.Files, r.Files[i]), append(picked.Metadata.Files, file)
		}
	}
	if len(picked.Files) == 0 {
		return r, 0
	}
	return &picked, len(r.Files) - len(picked.Files)
}
