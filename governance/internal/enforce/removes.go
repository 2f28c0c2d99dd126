package enforce

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"remit/internal/text/words"
)

// describeRemoval lists the files that lie in the paths which a command says it deletes,
// for the person who is asked before it runs.
func (s *Service) describeRemoval(paths []string) string {
	const listed, counted = 500, 20_000
	var list strings.Builder
	n := 0
	add := func(path string) {
		if n++; n <= listed {
			list.WriteString("\n  " + words.Visible(path))
		}
	}
	for _, path := range paths {
		kind, exists := s.store.Kind(path)
		switch {
		case !exists || path == ".": // "." stands for a step that names no path
		case !kind.IsDir():
			add(path)
		default:
			_ = fs.WalkDir(os.DirFS(s.store.Root), path, func(file string, entry fs.DirEntry, err error) error {
				if err != nil || !entry.IsDir() { // a folder that cannot be read is listed itself
					add(file)
				}
				if n >= counted {
					return fs.SkipAll
				}
				return nil
			})
		}
	}
	count := words.Count(n, "file")
	switch {
	case n == 0:
		return ""
	case n >= counted:
		count = "at least " + count
	}
	if n > listed {
		fmt.Fprintf(&list, "\n  … and the rest, after these %d", listed)
	}
	return "What it deletes now holds " + count + ":" + list.String()
}
