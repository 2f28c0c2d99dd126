package csharp

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/source/lang"
)

// project is what a folder's .csproj files say. Conditions are taken as true.
type project struct {
	dir        string
	references []string // the folders of other projects
	linked     []string // globs of files that it compiles from elsewhere
	usings     []lang.Ref
	packages   []string
	// open is set when its references are not fully known, so it is assumed to see every project.
	open     bool
	loose    bool // it is the implicit project for files outside any other, and every project sees it
	problems []lang.Problem
}

// owner returns the nearest project around a folder. Files without one share an open project.
func (r *resolver) owner(dir string) *project {
	return r.owners.Get(dir, func(dir string) *project {
		p := &project{dir: dir, loose: true}
		for _, name := range r.tree.List(dir) {
			if strings.HasSuffix(name, ".csproj") {
				p.loose = false
				r.load(p, []string{path.Join(dir, name)})
			}
		}
		if p.loose && dir != "." && !lang.Escapes(dir) {
			return r.owner(path.Dir(dir))
		}
		p.open = p.open || p.loose
		for _, name := range []string{"Directory.Build.props", "Directory.Build.targets"} {
			if file := r.above(dir, name); file != "" {
				r.load(p, []string{file})
			}
		}
		return p
	})
}

func (r *resolver) above(dir, name string) string {
	for above := range lang.Ancestors(dir) {
		if file := path.Join(above, name); r.tree.IsFile(file) {
			return file
		}
	}
	return ""
}

// load reads the last file of a chain of imports into the project.
func (r *resolver) load(p *project, chain []string) {
	name := chain[len(chain)-1]
	decoder := xml.NewDecoder(bytes.NewReader(r.tree.Read(name)))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			line, _ := decoder.InputPos()
			p.open = true
			p.problems = append(p.problems, lang.Problem{Kind: lang.BadManifest, File: name, Line: line, Message: err.Error(), Incomplete: true})
			return
		}
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		attributes := map[string]string{}
		for _, a := range element.Attr {
			attributes[a.Name.Local] = a.Value
		}
		if element.Name.Local != "Import" {
			p.addItem(element.Name.Local, attributes, path.Dir(name))
			continue
		}
		file := resolvePath(attributes["Project"], path.Dir(name), path.Dir(name))
		if strings.Contains(attributes["Project"], "GetPathOfFileAbove") && path.Dir(name) != "." {
			file = r.above(path.Dir(path.Dir(name)), path.Base(name))
		}
		if r.tree.IsFile(file) && !slices.Contains(chain, file) && len(chain) < 8 {
			r.load(p, append(slices.Clip(chain), file))
		}
	}
}

func (p *project) addItem(kind string, attributes map[string]string, home string) {
	for include := range strings.FieldsFuncSeq(attributes["Include"], func(r rune) bool { return r == ';' }) {
		switch target := resolvePath(include, p.dir, home); kind {
		case "ProjectReference":
			p.open = p.open || strings.Contains(target, "$(")
			p.references = append(p.references, path.Dir(target))
		case "Compile":
			if !strings.HasPrefix(target, p.dir+"/") && p.dir != "." {
				p.linked = append(p.linked, target)
			}
		case "PackageReference":
			p.packages = append(p.packages, include)
		case "Using":
			ref := lang.Ref{Specifier: strings.TrimSpace(include), Name: attributes["Alias"]}
			if ref.Name != "" {
				ref.Form = usingAlias
			} else if strings.EqualFold(attributes["Static"], "true") {
				ref.Form = usingStatic
			}
			p.usings = append(p.usings, ref)
		}
	}
}

// resolvePath resolves a path from an attribute of a file in the folder home.
func resolvePath(value, base, home string) string {
	value = strings.ReplaceAll(strings.TrimSpace(value), `\`, "/")
	if rest, ok := strings.CutPrefix(value, "$(MSBuildThisFileDirectory)"); ok {
		return path.Join(home, rest)
	}
	return path.Join(base, strings.TrimPrefix(value, "$(MSBuildProjectDirectory)"))
}

func (p *project) links(file string) bool {
	return slices.ContainsFunc(p.linked, func(glob string) bool { return glob == file || doublestar.MatchUnvalidated(glob, file) })
}

// closure returns a project and all that it references, directly or not.
func (r *resolver) closure(p *project) []*project {
	all := []*project{p}
	for i := 0; i < len(all); i++ {
		for _, dir := range all[i].references {
			if other := r.owner(dir); other.dir == dir && !slices.Contains(all, other) {
				all = append(all, other)
			}
		}
	}
	return all
}
