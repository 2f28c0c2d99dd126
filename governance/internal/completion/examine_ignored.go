package completion

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"remit/internal/command/shell"
	"remit/internal/git"
	"remit/internal/proof/receipt"
	"remit/internal/source"
	"remit/internal/text/lazy"
)

// ignoredSource is a source file that appeared during the work and that git ignores.
// No clone will have it, unless a build makes it.
type ignoredSource struct {
	path     string
	written  bool   // the ledger shows that the intent wrote it
	importer string // a changed file that seems to import it
}

// certain reports whether the work depends on the file, and no build can make it.
func (f ignoredSource) certain() bool { return f.written && f.importer != "" }

// refuseIgnored adds a failed check that names the files that match, if any do.
func (x *examiner) refuseIgnored(files []ignoredSource, match func(ignoredSource) bool) bool {
	c := receipt.Check{Name: "ignored", Summary: "the work needs source that git ignores, which no clone would have: " +
		"move or delete it, change .gitignore, or have verify.build generate it"}
	for _, f := range files {
		if !match(f) {
			continue
		}
		message := "git ignores it"
		if f.importer != "" {
			message += ", and " + f.importer + " imports it"
		}
		c.Failures = append(c.Failures, receipt.Failure{File: f.path, Message: message})
		x.IgnoredSource = append(x.IgnoredSource, f.path)
	}
	if len(c.Failures) > 0 {
		x.note(c)
	}
	return len(c.Failures) > 0
}

// findIgnoredSource returns the ignored source that the work may depend on: what the
// intent wrote, and what its commands made if a changed file imports it or is compiled with it.
func (x *examiner) findIgnoredSource(ctx context.Context) ([]ignoredSource, error) {
	paths, err := x.newIgnoredFiles(ctx)
	paths = slices.DeleteFunc(slices.AppendSeq(paths, maps.Keys(x.ignored)), func(path string) bool { return !isSource(path) })
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	slices.Sort(paths)
	now, err := x.store.Reader(ctx, x.now)
	if err != nil {
		return nil, err
	}
	changed := slices.DeleteFunc(slices.Clone(x.changed), func(path string) bool { return !isSource(path) || !now.Has(path) })
	imports := map[string][][]string{}
	for _, file := range changed {
		imports[file] = importWords(now.File(file))
	}
	var found []ignoredSource
	for _, file := range slices.Compact(paths) {
		stem := strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), ".d")
		if now.Has(file) || now.Has(stem+".ts") || now.Has(stem+".tsx") { // the latter two are compiled in place
			continue
		}
		f := ignoredSource{path: file}
		_, f.written = x.ignored[file]
		compiledWithChange := false
		for _, other := range changed {
			sameFolder := path.Dir(other) == path.Dir(file)
			compiledWithChange = compiledWithChange || sameFolder && path.Ext(other) == path.Ext(file)
			if slices.ContainsFunc(imports[other], func(line []string) bool { return namesFile(line, file, sameFolder) }) {
				f.importer = other
			}
		}
		if f.written || f.importer != "" || compiledWithChange {
			found = append(found, f)
		}
	}
	return found, now.Err()
}

// newIgnoredFiles returns the ignored files, outside build and dependency folders, that
// have been modified since the work began.
func (x *examiner) newIgnoredFiles(ctx context.Context) (found []string, err error) {
	ws := x.site.Workspace
	if ws.Git == nil {
		return nil, nil
	}
	listed, err := ws.Git.Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, top := range git.Fields(listed) {
		// A folder that cannot be read holds nothing that a check could use.
		_ = filepath.WalkDir(ws.Path(top), func(full string, entry fs.DirEntry, err error) error {
			rel, _ := filepath.Rel(ws.Root, full)
			rel = filepath.ToSlash(rel)
			if err != nil {
				return fs.SkipDir
			}
			if entry.IsDir() && (shell.Rebuildable(rel) || entry.Name() == "vendor" || strings.HasPrefix(entry.Name(), ".")) {
				return fs.SkipDir
			}
			if !entry.Type().IsRegular() || !isSource(rel) {
				return nil
			}
			if info, err := entry.Info(); err == nil && !info.ModTime().Before(x.began) {
				found = append(found, rel)
			}
			return nil
		})
	}
	return found, err
}

func isSource(file string) bool {
	others := strings.Fields(".kt .scala .rb .php .c .h .cc .cpp .hpp .swift .dart .ex .lua .sh")
	return source.Language(file) != "" || slices.Contains(others, path.Ext(file))
}

// importLine matches a line that imports, or a quoted path alone, as in a block of Go's imports.
var importLine = lazy.Regexp(`(?m)^.*\b(?:import|require(?:_relative|_once)?|include)\b.*$|^.*\bfrom ["'].*$|^\s*(?:pub )?(?:use|using|mod|source|\.) .*$|^\s*(?:\w+ )?"[\w./-]+"\s*$`)

// importWords returns the words of each line of a file that imports something.
func importWords(content []byte) (lines [][]string) {
	for _, line := range importLine().FindAll(content, -1) {
		lines = append(lines, wordsOf(string(line)))
	}
	return lines
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' })
}

// namesFile reports whether the words of an import name a file and, from another
// folder, the file's folder too.
func namesFile(line []string, file string, sameFolder bool) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	var needed []string
	if importedByFolder := path.Ext(file) == ".go" || slices.Contains([]string{"index", "__init__", "mod"}, stem); !importedByFolder {
		needed = wordsOf(stem)
	}
	if !sameFolder {
		needed = append(needed, wordsOf(path.Base(path.Dir(file)))...)
	}
	return len(needed) > 0 && !slices.ContainsFunc(needed, func(word string) bool { return !slices.Contains(line, word) })
}
