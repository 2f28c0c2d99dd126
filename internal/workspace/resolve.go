package workspace

import (
	"os"
	"path/filepath"
	"strings"

	"remit/internal/fault"
	"remit/internal/text/winpath"
)

const (
	maxPathBytes = 4096
	maxNameBytes = 255
	maxLinks     = 40
)

// Resolve returns the slash-separated path, from the root, of the file that
// would really be read or written through the given path. The file need not
// exist. The root itself is ".".
func (w *Workspace) Resolve(path string) (string, error) { return w.resolve(path, true) }

// ResolveEntry is [Workspace.Resolve] for moving or deleting: if the path's
// last name is a symbolic link, the result is the link and not its target.
func (w *Workspace) ResolveEntry(path string) (string, error) { return w.resolve(path, false) }

func (w *Workspace) resolve(given string, followLast bool) (string, error) {
	if err := checkSyntax(given); err != nil {
		return "", err
	}
	path := winpath.Native(given)
	if strings.Contains(path, `\`) {
		if _, err := os.Lstat(w.Path(path)); err != nil {
			path = strings.ReplaceAll(path, `\`, "/")
		}
	}
	real, ok := follow(w.Root, path, followLast)
	if !ok {
		return "", fault.New(fault.Validation, "%s leads into a loop of symbolic links", given).
			Then("Use the path of a real file.")
	}
	rel, err := filepath.Rel(w.Root, real)
	if err != nil || !filepath.IsLocal(rel) || strings.HasPrefix(path, "~/") {
		return "", fault.New(fault.OutsideWorkspace, "%s is outside the workspace %s", given, w.Name).
			With("path", given).Then("Use a path inside the repository; no scope reaches beyond it.")
	}
	return filepath.ToSlash(rel), nil
}

func checkSyntax(path string) error {
	const next = "Give a path from the repository root, such as src/main.go."
	switch {
	case strings.TrimSpace(path) == "":
		return fault.New(fault.Validation, "the path is empty").Then(next)
	case len(path) > maxPathBytes:
		return fault.New(fault.TooLarge, "the path is longer than %d bytes", maxPathBytes).Then(next)
	case strings.ContainsFunc(path, func(r rune) bool { return r < ' ' }):
		return fault.New(fault.Validation, "the path %q holds a control character", path).Then(next)
	}
	for name := range strings.SplitSeq(path, "/") {
		if len(name) > maxNameBytes {
			return fault.New(fault.TooLarge, "a name in the path is longer than %d bytes", maxNameBytes).Then(next)
		}
	}
	return nil
}

// follow walks a path from dir name by name, as the kernel would, but goes on
// where names do not exist yet, so that a dangling link shows where it leads.
// It returns false for a loop of links.
func follow(dir, path string, followLast bool) (string, bool) {
	var names []string
	enter := func(path string) {
		if volume := filepath.VolumeName(path); volume != "" || strings.HasPrefix(filepath.ToSlash(path), "/") {
			dir = volume + string(filepath.Separator)
			path = path[len(volume):]
		}
		names = append(strings.FieldsFunc(filepath.ToSlash(path), func(r rune) bool { return r == '/' }), names...)
	}
	enter(path)
	for links := 0; len(names) > 0; {
		next := filepath.Join(dir, names[0])
		names = names[1:]
		target, err := os.Readlink(next)
		keepLink := len(names) == 0 && !followLast
		if err != nil || keepLink {
			dir = next
			continue
		}
		links++
		if links > maxLinks {
			return "", false
		}
		enter(target)
	}
	return dir, true
}

// Within reports whether path is dir or lies beneath it, without resolving links.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// IsOwn reports whether a path from the root is one of remit's files, which no intent changes.
func IsOwn(path string) bool { return strings.HasPrefix(path, Orchestration+"/") }
