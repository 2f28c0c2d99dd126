package intent

import (
	"path"
	"slices"
)

// lockFiles holds, for each package manifest, the files that a package manager
// rewrites together with it.
var lockFiles = map[string][]string{
	"package.json":   {"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"},
	"go.mod":         {"go.sum"},
	"pyproject.toml": {"uv.lock", "poetry.lock", "pdm.lock"},
	"Pipfile":        {"Pipfile.lock"},
	"Cargo.toml":     {"Cargo.lock"},
	"Gemfile":        {"Gemfile.lock"},
	"composer.json":  {"composer.lock"},
}

// MissingLockFiles returns the lock files, among a project's files, of the manifests
// that the scope owns, if it neither owns nor excludes them. A workspace keeps its
// lock file in a folder above the manifest.
func (s Scope) MissingLockFiles(files []string) (missing []string) {
	for _, manifest := range files {
		names := lockFiles[path.Base(manifest)]
		if names == nil || !s.Owns(manifest) {
			continue
		}
		lock := nearest(files, path.Dir(manifest), names)
		if path.Base(manifest) == "go.mod" { // always beside it, and made by the first dependency
			lock = path.Join(path.Dir(manifest), names[0])
		}
		if lock != "" && !s.Owns(lock) && !s.Excludes(lock) && !slices.Contains(missing, lock) {
			missing = append(missing, lock)
		}
	}
	return missing
}

// nearest returns the first file with one of the names in a folder or above it, or "".
func nearest(files []string, dir string, names []string) string {
	for ; ; dir = path.Dir(dir) {
		for _, name := range names {
			if file := path.Join(dir, name); slices.Contains(files, file) {
				return file
			}
		}
		if dir == "." {
			return ""
		}
	}
}
