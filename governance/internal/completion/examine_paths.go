package completion

import (
	"iter"
	"path"
	"slices"
	"strings"

	"remit/internal/proof/receipt"
	"remit/internal/spec/config"
	"remit/internal/text/words"
)

// applicable yields the name and the command of each check that the change calls
// for, and notes the others as not run.
func (x *examiner) applicable(kind string, checks config.Checks) iter.Seq2[string, string] {
	return func(yield func(name, line string) bool) {
		for _, c := range checks {
			name := kind
			if len(checks) > 1 {
				name += " " + quote(c.Run)
			}
			if !c.Applies(x.changed) {
				x.note(receipt.Check{
					Name: name, Passed: true, NotRun: true, Command: c.Run, Summary: "the change touches nothing in " + words.List(c.Paths),
				})
				// Documentation needs no check. Any other change that none covers goes to a person.
				x.Tested = x.Tested || !slices.ContainsFunc(x.inScope(slices.Clone(x.changed)), needsCheck)
			} else if !yield(name, c.Run) {
				return
			}
		}
	}
}

// needsCheck reports whether a file is anything but documentation.
func needsCheck(file string) bool {
	name := strings.ToLower(path.Base(file))
	return !slices.Contains([]string{".md", ".mdx", ".rst", ".adoc", ".png", ".jpg", ".gif", ".svg"}, path.Ext(name)) &&
		!slices.Contains([]string{"readme", "license", "changelog", "authors", "notice"}, strings.TrimSuffix(name, ".txt"))
}
