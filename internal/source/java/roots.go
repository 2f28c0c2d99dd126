package java

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// rootOf returns the folder in which a file's package starts, or "" if its path does not spell the package.
func rootOf(file, pkg string) string {
	dir, folder := path.Dir(file), strings.ReplaceAll(pkg, ".", "/")
	switch root, ok := strings.CutSuffix(dir, "/"+folder); {
	case pkg == "":
		return dir
	case ok:
		return root
	case dir == folder:
		return "."
	}
	return ""
}

// rootsNear returns the source roots of the repository, the nearest to one of them first. Two modules may declare the
// same class, as the variants of a library do.
func (r *resolver) rootsNear(own string) []string {
	roots := slices.Clone(r.allRoots.Get(".", r.rootsBeneath))
	if own != "" && own != "." {
		for _, name := range r.list(path.Dir(own)) {
			if sibling := path.Join(path.Dir(own), name); !slices.Contains(roots, sibling) && r.isDir(sibling) {
				roots = append(roots, sibling)
			}
		}
	}
	shared := func(root string) (n int) {
		for i := 0; i < min(len(root), len(own)) && root[i] == own[i]; i++ {
			if root[i] == '/' {
				n++
			}
		}
		return n
	}
	isTest := func(root string) int { return strings.Count(strings.ToLower(root), "test") }
	slices.SortStableFunc(roots, func(a, b string) int { return cmp.Or(shared(b)-shared(a), isTest(a)-isTest(b)) })
	return roots
}

var (
	buildFiles = []string{"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "build.xml", "BUILD", "BUILD.bazel"}
	rootNames  = []string{"src", "source", "java", "javatests", "test", "tests"}
	noModules  = []string{"target", "build", "out", "node_modules"}
)

// rootsBeneath finds source roots by the layouts of Maven, Gradle, Ant and Bazel. It looks for modules no more than three
// folders below the root or a build file.
func (r *resolver) rootsBeneath(top string) (roots []string) {
	const reach, maxDepth = 3, 10
	var walk func(dir string, left int)
	walk = func(dir string, left int) {
		names := r.list(dir)
		if slices.ContainsFunc(buildFiles, func(name string) bool { return slices.Contains(names, name) }) {
			left = reach
		}
		if slices.Contains(names, "module-info.java") {
			roots = append(roots, dir)
			return
		}
		for _, name := range names {
			switch inner := path.Join(dir, name); {
			case name[0] == '.' || slices.Contains(noModules, name) || !r.isDir(inner):
			case slices.Contains(rootNames, name):
				roots = append(roots, inner)
				for _, set := range r.list(inner) { // as in src/main/java
					for _, language := range r.list(inner + "/" + set) { // java11 and java-templates too
						if root := path.Join(inner, set, language); (strings.HasPrefix(language, "java") || language == "kotlin") && r.isDir(root) {
							roots = append(roots, root)
						}
					}
				}
				if name != "src" && left > 0 {
					walk(inner, 0)
				}
			case left > 0 && strings.Count(inner, "/") < maxDepth:
				walk(inner, left-1)
			}
		}
	}
	walk(top, reach)
	return roots
}

func (r *resolver) list(dir string) []string { return r.listings.Get(dir, r.tree.List) }

func (r *resolver) isDir(dir string) bool { return r.dirs.Get(dir, r.tree.IsDir) }

// place is a package as seen from a source root.
type place struct{ root, pkg string }

// foldersOf returns the folders that a package has, nearest first.
func (r *resolver) foldersOf(p place) (folders []string) {
	for _, root := range r.near.Get(p.root, r.rootsNear) {
		if dir := folderOf(root, p.pkg); root != p.root && p.pkg != "" && r.isDir(path.Join(root, first(p.pkg))) && r.isDir(dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

func folderOf(root, pkg string) string { return path.Join(root, strings.ReplaceAll(pkg, ".", "/")) }
