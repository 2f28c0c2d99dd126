package completion

import (
	"iter"
	"path"
	"slices"
	"strings"

	"remit/internal/proof/changedcode"
	"remit/internal/proof/receipt"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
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

// unchecked returns the changed files of code that lie in the paths of no command.
func (x *examiner) unchecked(changed []string) []string {
	verify := x.policy.Config.Verify
	all := slices.Concat(verify.Build, verify.Test, verify.Lint)
	if len(all) == 0 || slices.ContainsFunc(x.in.Criteria, func(c intent.Criterion) bool { return c.Run != "" }) {
		return nil
	}
	return slices.DeleteFunc(x.inScope(changed), func(file string) bool { return !changedcode.IsCode(file) || len(all.For([]string{file})) > 0 })
}

// needsCheck reports whether a file is anything but documentation.
func needsCheck(file string) bool {
	name := strings.ToLower(path.Base(file))
	return !slices.Contains([]string{".md", ".mdx", ".rst", ".adoc", ".png", ".jpg", ".gif", ".svg"}, path.Ext(name)) &&
		!slices.Contains([]string{"readme", "license", "changelog", "authors", "notice"}, strings.TrimSuffix(name, ".txt"))
}
