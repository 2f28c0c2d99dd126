package rust

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"remit/internal/source/lang"
)

// manifest is a Cargo.toml. Where a value is `any`, Cargo takes a string or a table.
type manifest struct {
	Package struct {
		Name           string
		Edition, Build any
	}
	Lib                       target
	Bin, Test, Example, Bench []target
	dependencies
	Target    map[string]dependencies
	Patch     map[string]map[string]any
	Workspace *struct{ Dependencies map[string]any }

	dir      string
	problems []lang.Problem
}

type target struct{ Name, Path string }

type dependencies struct {
	Normal map[string]any `toml:"dependencies"`
	Dev    map[string]any `toml:"dev-dependencies"`
	Build  map[string]any `toml:"build-dependencies"`
}

// readManifest returns the manifest in a folder, or nil.
func (r *resolver) readManifest(dir string) *manifest {
	file := path.Join(dir, "Cargo.toml")
	data := r.tree.Read(file)
	if data == nil {
		return nil
	}
	m := &manifest{dir: dir}
	if err := toml.Unmarshal(data, m); err != nil {
		m.problems = []lang.Problem{{Kind: lang.BadManifest, File: file, Message: err.Error(), Incomplete: true}}
	}
	return m
}

// cargoPackage is a library, and the programs and tests that go with it.
type cargoPackage struct {
	*manifest
	library string            // the root file, if it has one
	roots   []string          // those of all its crates, the library first
	crates  map[string]string // by the name that code uses: the dependency's folder, or "" if it is outside
	is2015  bool              // in that edition a `use` starts at the crate's root
	loose   bool              // it has no manifest, as under Bazel
}

func (m *manifest) libraryName() string { return identifier(cmp.Or(m.Lib.Name, m.Package.Name)) }

func identifier(name string) string { return strings.ReplaceAll(name, "-", "_") }

// packageOf returns the package that holds a folder.
func (r *resolver) packageOf(dir string) *cargoPackage {
	for at := range lang.Ancestors(dir) {
		if m := r.manifests.Get(at, r.readManifest); m != nil && (m.Package.Name != "" || m.problems != nil) {
			return r.packages.Get(at, func(string) *cargoPackage { return r.readPackage(m) })
		}
	}
	for at := range lang.Ancestors(dir) {
		if roots := r.existing(at, "lib.rs", "main.rs"); len(roots) > 0 || at == "." {
			return r.packages.Get(at, func(string) *cargoPackage { return &cargoPackage{manifest: &manifest{}, roots: roots, loose: true} })
		}
	}
	return &cargoPackage{manifest: &manifest{}, loose: true}
}

// existing returns those of some files under a folder that exist.
func (r *resolver) existing(dir string, names ...string) (files []string) {
	for _, name := range names {
		if file := path.Join(dir, name); r.tree.IsFile(file) {
			files = append(files, file)
		}
	}
	return files
}

func (r *resolver) readPackage(m *manifest) *cargoPackage {
	p := &cargoPackage{manifest: m, crates: map[string]string{}, is2015: m.Package.Edition == nil && m.problems == nil || m.Package.Edition == "2015"}
	if p.roots = r.existing(m.dir, cmp.Or(m.Lib.Path, "src/lib.rs")); len(p.roots) > 0 {
		p.library, p.crates[m.libraryName()] = p.roots[0], m.dir
	}
	build, _ := m.Package.Build.(string)
	p.roots = append(p.roots, r.existing(m.dir, "src/main.rs", cmp.Or(build, "build.rs"))...)
	for _, t := range slices.Concat(m.Bin, m.Test, m.Example, m.Bench) {
		p.roots = append(p.roots, r.existing(m.dir, t.Path)...)
	}
	for _, folder := range []string{"src/bin", "tests", "examples", "benches"} {
		for _, name := range r.tree.List(path.Join(m.dir, folder)) {
			if !strings.HasSuffix(name, ".rs") {
				name += "/main.rs"
			}
			p.roots = append(p.roots, r.existing(m.dir, folder+"/"+name)...)
		}
	}
	workspace := m
	for at := range lang.Ancestors(m.dir) {
		if w := r.manifests.Get(at, r.readManifest); w != nil && (w.Workspace != nil || w.problems != nil) {
			workspace = w
			break
		}
	}
	p.manifest = new(*m)
	p.problems = lang.AddProblems(slices.Clone(m.problems), workspace.problems...)
	for _, d := range append(slices.Collect(maps.Values(m.Target)), m.dependencies) {
		for _, table := range []map[string]any{d.Normal, d.Dev, d.Build} {
			for key, value := range table {
				name, dir := r.dependency(key, value, m, workspace)
				p.crates[name] = cmp.Or(p.crates[name], dir)
			}
		}
	}
	return p
}

// dependency returns the name by which code knows a dependency, and its folder if that is in the repository.
func (r *resolver) dependency(key string, value any, from, workspace *manifest) (name, dir string) {
	table, _ := value.(map[string]any)
	if table["workspace"] == true && workspace.Workspace != nil {
		table, _ = workspace.Workspace.Dependencies[key].(map[string]any)
		from = workspace
	}
	renamed, _ := table["package"].(string)
	if table["path"] == nil {
		table, _ = workspace.Patch["crates-io"][cmp.Or(renamed, key)].(map[string]any)
		from = workspace
	}
	relative, ok := table["path"].(string)
	if !ok {
		return identifier(key), ""
	}
	m := r.manifests.Get(path.Join(from.dir, relative), r.readManifest)
	switch {
	case m == nil:
		return identifier(key), ""
	case renamed == "":
		return cmp.Or(m.libraryName(), identifier(key)), m.dir
	}
	return identifier(key), m.dir
}
