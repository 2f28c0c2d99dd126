package audit

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/git"
	"remit/trace"
)

// readEdited returns both sides of each difference as they were in the working tree, since that is what the records
// describe. A submodule in which the range has records is replaced by its own changed files.
func (a *auditor) readEdited(ctx context.Context, from *store, prefix string, changed []git.Difference) (files []*edited, err error) {
	paths := make([]string, len(changed))
	for i, d := range changed {
		paths[i] = d.Path
	}
	conversions, err := git.Runner{Repo: from.git.Repo}.Conversions(ctx, paths)
	if err != nil {
		return nil, err
	}
	for _, d := range changed {
		if inner, opened, err := a.readSubmodule(ctx, from, prefix, d); err != nil {
			return nil, err
		} else if opened {
			files = append(files, inner...)
			continue
		}
		f := &edited{Difference: d}
		if f.old, f.now, err = from.contents(d); err != nil {
			return nil, err
		}
		if !hasNoLines(d) {
			from.convert(ctx, f, conversions[d.Path])
		}
		f.Path, f.From = prefix+d.Path, prefix+d.From
		files = append(files, f)
	}
	return files, nil
}

// convert undoes what git did to a file when it stored it. If this clone cannot, the file stays as it is, and so
// matches no record.
func (s *store) convert(ctx context.Context, f *edited, c git.Conversion) {
	for side, entry := range map[*[]byte]git.Entry{&f.old: f.Before, &f.now: f.After} {
		switch {
		case !entry.Exists():
		case c.Filtered:
			if data, err := s.git.ReadFiltered(ctx, entry.ID, f.Path); err == nil {
				*side = append([]byte{}, data...)
			}
		case c.Ident && f.Before.Exists(): // an edit leaves the id of the version that was checked out
			*side = append([]byte{}, bytes.ReplaceAll(*side, []byte("$Id$"), []byte("$Id: "+f.Before.ID+" $"))...)
		}
	}
}

// readSubmodule reads the files that differ between two commits of a submodule. It does not open one in which no
// agent worked, or one that lacks the commits: that is then a single change with no record.
func (a *auditor) readSubmodule(ctx context.Context, from *store, prefix string, d git.Difference) (files []*edited, opened bool, err error) {
	prefix += d.Path + "/"
	worksInside := func(r *trace.Record) bool {
		return isWork(r) && slices.ContainsFunc(r.Files, func(f trace.File) bool { return strings.HasPrefix(f.Path, prefix) })
	}
	if d.Before.Mode != git.ModeSubmodule || d.After.Mode != git.ModeSubmodule || d.From != d.Path || !slices.ContainsFunc(a.newRecords, worksInside) {
		return nil, false, nil
	}
	var changed []git.Difference
	runner := git.Runner{Repo: git.At(filepath.Join(from.git.Repo.Root, d.Path)), NoReplace: true, NoHooks: true}
	if runner.Repo != nil {
		changed, _ = runner.DiffWithRenames(ctx, d.Before.ID, d.After.ID)
	}
	if len(changed) == 0 {
		a.notice("range", "is a submodule whose changes could not be read; check it out with its history", strings.TrimSuffix(prefix, "/"))
		return nil, false, nil
	}
	inner := &store{git: runner, objects: runner.Objects(ctx)}
	defer inner.objects.Close()
	if from == a.store {
		a.submodules = append(a.submodules, d.Path)
	}
	files, err = a.readEdited(ctx, inner, prefix, changed)
	return files, true, err
}

// entryOf returns the path under which the repository's own tree has a file: its own, or its submodule's.
func (a *auditor) entryOf(path string) string {
	for _, dir := range a.submodules {
		if strings.HasPrefix(path, dir+"/") {
			return dir
		}
	}
	return path
}
