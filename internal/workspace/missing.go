package workspace

import (
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"remit/internal/fault"
)

// Missing returns the refusal of a path at which there is no file. It names a file whose
// path looks the same, as with a screenshot's U+202F or a decomposed accent.
func (w *Workspace) Missing(rel string) error {
	refusal := fault.New(fault.NotFound, "%s does not exist", rel).With("path", rel)
	if similar := w.lookAlike(rel); similar != "" && similar != rel {
		return refusal.With("did_you_mean", similar).Then("%+q exists, and looks like %+q. Use that path, character for character.", similar, rel)
	}
	return refusal.Then("Check the path with list_files; write_to_file creates a file.")
}

// lookAlike returns a path that exists and reads as rel does, or "". It follows no link.
func (w *Workspace) lookAlike(rel string) (found string) {
	for name := range strings.SplitSeq(rel, "/") {
		if kind, _ := w.Kind(found); !kind.IsDir() {
			return ""
		}
		if _, exists := w.Kind(path.Join(found, name)); !exists {
			entries, _ := os.ReadDir(w.Path(found))
			wanted := appearance(name)
			i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return appearance(e.Name()) == wanted })
			if i < 0 {
				return ""
			}
			name = entries[i].Name()
		}
		found = path.Join(found, name)
	}
	return found
}

// appearance drops the differences between names that a reader would overlook.
func appearance(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Pd, r):
			return '-'
		case r == '‘' || r == '’':
			return '\''
		case r == '“' || r == '”':
			return '"'
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}
