package contract

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Load reads the contracts of the repository at root.
func Load(root string) (*Set, error) {
	sources, err := Read(root)
	if err != nil {
		return nil, err
	}
	return Parse(sources)
}

// Parse gives the checks that the files declare. An error names the file, the
// line and the cause.
//
// The files directly in a contract folder are in force. Those in folders
// below count only where another contract extends them.
func Parse(sources Sources) (*Set, error) {
	l := loader{sources: sources, documents: map[string]*document{}, set: &Set{}}
	var top []*document
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		switch path.Dir(name) {
		case ExemptionDir:
			if err := l.addExemption(name); err != nil {
				return nil, err
			}
		case Dir, legacyDir:
			d, err := l.resolve(name, nil)
			if err != nil {
				return nil, err
			}
			l.set.Files = append(l.set.Files, name)
			if d.inForce() {
				top = append(top, d)
			}
		}
	}
	for _, d := range top {
		if err := l.addChecks(d, top); err != nil {
			return nil, err
		}
	}
	l.warnOfUnusedExemptions()
	return l.set, nil
}

type loader struct {
	sources   Sources
	documents map[string]*document
	set       *Set
}

// lineage is a check's entries in the contracts that declare and override it,
// oldest first.
type lineage struct {
	id      string
	entries []node
	through []*document // the contracts that pass it down, oldest first
}

// resolve reads a contract and those that it extends.
func (l *loader) resolve(name string, children []string) (*document, error) {
	if d := l.documents[name]; d != nil {
		return d, nil
	}
	d, err := readDocument(name, l.sources[name], l.set)
	if err != nil {
		return nil, err
	}
	children = append(children, name)
	at := d.root.get("contract").near("extends")
	for _, ref := range d.Extends {
		file, err := l.find(ref, d)
		switch {
		case err != nil:
			return nil, at.errorf("%v", err)
		case file == "":
			d.missing = append(d.missing, ref)
			continue
		case slices.Contains(children, file):
			return nil, at.errorf("extends forms a cycle: %s -> %s", strings.Join(children, " -> "), file)
		}
		parent, err := l.resolve(file, children)
		if err != nil {
			return nil, err
		}
		d.missing = append(d.missing, parent.missing...)
		for _, c := range parent.checks {
			d.inherit(c)
		}
	}
	for _, entry := range d.entries {
		d.inherit(lineage{id: entry.get("id").Value, entries: []node{entry}})
	}
	l.documents[name] = d
	return d, nil
}

func (d *document) inherit(c lineage) {
	i, known := d.positions[c.id]
	if !known {
		if d.positions == nil {
			d.positions = map[string]int{}
		}
		i = len(d.checks)
		d.positions[c.id] = i
		d.checks = append(d.checks, lineage{id: c.id, through: append(slices.Clone(c.through), d)})
	}
	for _, entry := range c.entries {
		if !slices.Contains(d.checks[i].entries, entry) {
			d.checks[i].entries = append(d.checks[i].entries, entry)
		}
	}
}

// find returns the file that an extends names. For one of AgentForge's
// built-in contracts that is not in the repository, it returns "".
func (l *loader) find(ref string, from *document) (string, error) {
	if strings.Contains(ref, "/") || strings.HasSuffix(ref, ".yaml") || strings.HasSuffix(ref, ".yml") {
		for _, file := range []string{path.Join(path.Dir(from.root.file), ref), path.Clean(ref)} {
			if _, ok := l.sources[file]; ok && path.Dir(file) != ExemptionDir {
				return file, nil
			}
		}
		return "", fmt.Errorf("it extends %s, which is not a file in %s/", ref, Dir)
	}
	name := strings.TrimPrefix(ref, "workspace:")
	var named []string
	for _, file := range slices.Sorted(maps.Keys(l.sources)) {
		if file == from.root.file || path.Dir(file) == ExemptionDir {
			continue
		}
		if stem(file) == name {
			return file, nil
		}
		if root, err := parseYAML(file, l.sources[file]); err == nil && root.get("contract").get("name").text() == name {
			named = append(named, file)
		}
	}
	if len(named) > 0 {
		return named[0], nil
	}
	if strings.HasPrefix(name, "_") {
		return "", nil
	}
	return "", fmt.Errorf("it extends %q, and no contract has that name", ref)
}

// addChecks adds the checks of a contract in force. It skips those that are
// inherited unchanged from another contract in force, so that each runs once.
func (l *loader) addChecks(d *document, top []*document) error {
	for _, ref := range d.missing {
		l.set.Checks = append(l.set.Checks, &Check{
			ID: "extends:" + ref, Contract: d.Name, Severity: Error, File: d.root.file, Line: d.root.get("contract").near("extends").Line,
			Unsupported: fmt.Sprintf("%s is not in this repository; copy its file into %s/builtin/", ref, Dir),
		})
	}
	for _, c := range d.checks {
		if slices.ContainsFunc(c.through, func(parent *document) bool {
			return parent != d && parent.inForce() && slices.Equal(parent.check(c.id).entries, c.entries)
		}) {
			continue
		}
		check, err := build(c, d)
		if err != nil {
			return err
		}
		if check == nil {
			continue
		}
		for _, child := range top {
			switch theirs := child.check(c.id); {
			case child == d || !slices.Contains(theirs.through, d):
			case slices.Equal(theirs.entries, c.entries):
				check.inheritedBy = append(check.inheritedBy, child.Name)
			default:
				check.Overridden = append(check.Overridden, child.AppliesTo)
			}
		}
		l.set.Checks = append(l.set.Checks, check)
	}
	return nil
}

func (d *document) check(id string) lineage {
	if i, known := d.positions[id]; known {
		return d.checks[i]
	}
	return lineage{}
}

func (l *loader) addExemption(name string) error {
	root, err := parseYAML(name, l.sources[name])
	if err != nil {
		return err
	}
	found, err := readExemption(root)
	l.set.Exemptions = append(l.set.Exemptions, found...)
	return err
}

func (l *loader) warnOfUnusedExemptions() {
	for _, e := range l.set.Exemptions {
		if !slices.ContainsFunc(l.set.Checks, e.Names) {
			l.set.Warnings = append(l.set.Warnings, fmt.Sprintf("%s:%d: the exemption names no enabled check (%s).", e.File, e.Line, list(e.Checks)))
		}
	}
}
