package golang

import (
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"remit/internal/source/lang"
)

// A mount says that the import paths under a prefix live under a folder. The
// folder is empty for a module that comes from outside.
type mount struct{ prefix, dir string }

// module is what the go command knows when it builds in one folder.
type module struct {
	mounts   []mount // longest prefix first
	problems []lang.Problem
}

type resolver struct {
	tree      lang.Tree
	modules   lang.Memo[string, *module]
	packages  lang.Memo[string, bool]
	manifests lang.Memo[string, manifest]
}

// Resolver implements lang.Language.
func (Language) Resolver(tree lang.Tree) lang.Resolver { return &resolver{tree: tree} }

func (r *resolver) Resolve(file string, scan lang.Scan) ([]lang.Edge, []lang.Problem) {
	if len(scan.Refs) == 0 {
		return nil, nil
	}
	m := r.modules.Get(path.Dir(file), r.module)
	edges := make([]lang.Edge, len(scan.Refs))
	for i, ref := range scan.Refs {
		kind, to := r.locate(m, file, ref.Specifier)
		edges[i] = ref.Edge(file, kind, to)
	}
	return edges, m.problems
}

func (r *resolver) locate(m *module, file, specifier string) (lang.Target, string) {
	if specifier[0] == '.' {
		dir := path.Join(path.Dir(file), specifier)
		if r.isPackage(dir) {
			return lang.ToPackage, dir
		}
		return lang.ToMissing, dir
	}
	first, _, _ := strings.Cut(specifier, "/")
	kind, to := lang.ToStandard, specifier
	if strings.Contains(first, ".") {
		kind = lang.ToOutside
	}
	for _, mount := range m.mounts {
		rest, ok := strings.CutPrefix(specifier, mount.prefix)
		if !ok || mount.prefix != "" && rest != "" && rest[0] != '/' {
			continue
		}
		if mount.dir == "" {
			if kind != lang.ToMissing {
				kind = lang.ToOutside
			}
			break
		}
		dir := path.Join(mount.dir, rest)
		if r.isPackage(dir) {
			return lang.ToPackage, dir
		}
		if kind != lang.ToMissing && mount.prefix != "" {
			kind, to = lang.ToMissing, dir
		}
	}
	return kind, to
}

func (r *resolver) isPackage(dir string) bool {
	return r.packages.Get(dir, func(dir string) bool {
		return slices.ContainsFunc(r.tree.List(dir), func(name string) bool { return strings.HasSuffix(name, ".go") })
	})
}

func (r *resolver) module(dir string) *module {
	if !r.tree.IsFile(path.Join(dir, "go.mod")) {
		if dir == "." {
			return &module{}
		}
		return r.modules.Get(path.Dir(dir), r.module)
	}
	m := &module{}
	// If two mounts have the same prefix, the first wins. As in the go command, the order is main modules, the
	// workspace's replacements, the modules' replacements, and requirements.
	members, replaced := r.workspace(dir, m)
	var required []mount
	for _, member := range members {
		mod := r.manifests.Get(path.Join(member, "go.mod"), r.manifest)
		m.problems = append(m.problems, mod.problems...)
		m.mounts = append(m.mounts, mod.own...)
		replaced = append(replaced, mod.replaced...)
		required = append(required, mod.required...)
	}
	m.mounts = slices.Concat(m.mounts, replaced, required)
	slices.SortStableFunc(m.mounts, func(a, b mount) int { return len(b.prefix) - len(a.prefix) })
	return m
}

// workspace returns the main modules of a build in dir, and go.work's replacements.
func (r *resolver) workspace(dir string, m *module) (members []string, replaced []mount) {
	for above := range lang.Ancestors(dir) {
		name := path.Join(above, "go.work")
		data := r.tree.Read(name)
		if data == nil {
			continue
		}
		work, err := modfile.ParseWork(name, data, nil)
		if err != nil {
			m.problems = append(m.problems, broken(name, err))
			break
		}
		for _, use := range work.Use {
			members = append(members, path.Join(above, use.Path))
		}
		if slices.Contains(members, dir) {
			return members, replacements(above, work.Replace)
		}
		break
	}
	return []string{dir}, nil
}

type manifest struct {
	own, replaced, required []mount
	problems                []lang.Problem
}

func (r *resolver) manifest(name string) (m manifest) {
	data, dir := r.tree.Read(name), path.Dir(name)
	switch own := modfile.ModulePath(data); own {
	case "":
	case "std":
		m.own = []mount{{"", dir}}
	default:
		m.own = []mount{{own, dir}}
	}
	file, err := modfile.Parse(name, data, func(_, version string) (string, error) { return version, nil })
	if err != nil {
		m.problems = []lang.Problem{broken(name, err)}
		return m
	}
	m.replaced = replacements(dir, file.Replace)
	for _, required := range file.Require {
		m.required = append(m.required, mount{prefix: required.Mod.Path})
	}
	return m
}

func replacements(dir string, list []*modfile.Replace) (mounts []mount) {
	for _, replace := range list {
		to := path.Join(dir, replace.New.Path)
		if replace.New.Version != "" || path.IsAbs(replace.New.Path) || lang.Escapes(to) {
			to = ""
		}
		mounts = append(mounts, mount{replace.Old.Path, to})
	}
	return mounts
}

func broken(name string, err error) lang.Problem {
	p := lang.Problem{Kind: lang.BadManifest, File: name, Message: err.Error(), Incomplete: true}
	if list, ok := errors.AsType[modfile.ErrorList](err); ok && len(list) > 0 {
		p.Line, p.Message = list[0].Pos.Line, list[0].Err.Error()
	}
	return p
}
