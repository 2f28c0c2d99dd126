package audit

import (
	"cmp"
	"context"
	"slices"

	"remit/internal/git"
	"remit/internal/provenance/blame"
	"remit/internal/provenance/fingerprint"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
)

// edited is one changed file.
type edited struct {
	git.Difference
	old, now             []byte
	text                 *blame.Text
	hunks                []textdiff.Hunk
	oldPrints, nowPrints []fingerprint.Print
}

// countLines attributes every changed line to an intent, or reports it as untraced.
func (a *auditor) countLines(ctx context.Context, head *tree, changed []git.Difference) (err error) {
	var work []git.Difference
	for _, d := range changed {
		if workspace.IsOwn(d.Path) {
			a.untracedPaths[d.Path], a.untracedPaths[d.From] = true, true
		} else {
			work = append(work, d)
		}
	}
	files, err := a.readEdited(ctx, a.store, "", work)
	if err != nil {
		return err
	}
	var texts []*blame.Text
	removedLines := map[fingerprint.Print]bool{}
	for _, f := range files {
		f.text = blame.NewText(f.Path, nil)
		if !hasNoLines(f.Difference) && !textdiff.Binary(f.old) && !textdiff.Binary(f.now) && git.PointsTo(f.now) == "" {
			f.text = blame.NewText(f.Path, f.now)
			f.hunks = textdiff.Compare(textdiff.Lines(f.old), textdiff.Lines(f.now))
			f.oldPrints, f.nowPrints = fingerprint.OfText(f.old), fingerprint.OfText(f.now)
		}
		for _, h := range f.hunks {
			for _, print := range f.oldPrints[h.Old:h.OldEnd] {
				removedLines[print] = print.HasWord()
			}
		}
		texts = append(texts, f.text)
	}
	if a.index, err = blame.OpenIndexed(ctx, head, a.options.Index, a.changedSegments, texts...); err != nil {
		return err
	}
	for _, f := range files {
		if err := cmp.Or(ctx.Err(), a.countFile(f, removedLines)); err != nil {
			return err
		}
	}
	return nil
}

func (a *auditor) countFile(f *edited, removedLines map[fingerprint.Print]bool) error {
	history, err := a.index.History(f.Path)
	if err != nil {
		return err
	}
	whole, err := a.accountsFor(f, history)
	if err != nil {
		return err
	}
	added, err := a.addedBy(f, removedLines)
	if err != nil {
		return err
	}
	removed, err := a.removedBy(f, history)
	if err != nil {
		return err
	}
	untraced := Untraced{Path: f.Path, Ranges: []Lines{}}
	for _, h := range f.hunks {
		earlier := untraced.Added + untraced.Removed
		for i := h.New; i < h.NewEnd; i++ {
			if by := cmp.Or(added[i], whole); by != nil {
				a.credit(by, f.Path, Count{Added: 1})
			} else {
				untraced.add(i + 1)
			}
		}
		for _, print := range f.oldPrints[h.Old:h.OldEnd] {
			if by := cmp.Or(removed.take(print), whole); by != nil {
				a.credit(by, f.Path, Count{Removed: 1})
			} else {
				untraced.Removed++
			}
		}
		if untraced.Added+untraced.Removed-earlier == h.NewEnd-h.New+h.OldEnd-h.Old {
			a.untracedHunks[f.Path] = append(a.untracedHunks[f.Path], h)
		}
	}
	if f.hunks == nil && whole != nil {
		a.credit(whole, f.Path, Count{})
	} else if f.hunks == nil || untraced.Count != (Count{}) {
		a.Untraced = append(a.Untraced, untraced)
		a.untracedPaths[f.Path], a.untracedPaths[f.From] = true, true
	}
	return nil
}

// accountsFor returns a file's newest edit if the records form an unbroken chain of
// hashes from the base to the file's present content. Then the whole change is traced,
// even where blame cannot recognise a line.
func (a *auditor) accountsFor(f *edited, history []*blame.Edit) (*blame.Edit, error) {
	hasHash := func(data []byte, hash string) bool {
		return data == nil && hash == "" || data != nil && blame.HasHash(data, hash) || hash != "" && git.PointsTo(data) == hash
	}
	newest := slices.IndexFunc(history, func(c *blame.Edit) bool { return c.Path == f.Path && hasHash(f.now, c.AfterHash) })
	if newest < 0 || f.HasSubmodule() {
		return nil, nil
	}
	last := history[newest]
	if f.hunks == nil && (hasNoLines(f.Difference) || textdiff.Binary(f.now)) && a.isNew[last.Hash] { // A file without lines is replaced whole, so its earlier content does not matter.
		return last, nil
	}
	hash := last.AfterHash
	for _, c := range history[newest:] {
		if c.AfterHash != hash { // This edit is from another branch, or was discarded.
			continue
		}
		old := f.old
		from := cmp.Or(c.From, c.Path)
		if from != f.From {
			var err error
			if old, err = a.objects.Read(a.base + ":" + from); err != nil {
				return nil, err
			}
		}
		hash = c.BeforeHash
		if hasHash(old, hash) {
			return last, nil
		}
	}
	return nil, nil
}

// addedBy returns, for each line that the range adds to a file, the edit that added
// it.
func (a *auditor) addedBy(f *edited, removedLines map[fingerprint.Print]bool) ([]*blame.Edit, error) {
	if f.hunks == nil || f.now == nil {
		return nil, nil
	}
	lines, err := a.index.Blame(f.text)
	if err != nil {
		return nil, err
	}
	by := make([]*blame.Edit, len(lines))
	inHunk := make([]bool, len(lines))
	for _, h := range f.hunks {
		copy(inHunk[h.New:], slices.Repeat([]bool{true}, h.NewEnd-h.New))
	}
	// Among identical lines, this diff may mark a different one as added than the record's
	// diff did. Keep those edits for the lines that have none.
	spare := editsByLine{}
	for i, line := range lines {
		if line.Touched != nil && a.isNew[line.Touched.Hash] && !inHunk[i] {
			spare[f.nowPrints[i]] = append(spare[f.nowPrints[i]], line.Touched)
		}
	}
	for i, line := range lines {
		switch {
		case !inHunk[i]:
		// A record may have been committed before its lines were. But a record from before the
		// range does not explain why an existing line has moved.
		case line.Touched != nil && (a.isNew[line.Touched.Hash] || !removedLines[f.nowPrints[i]]):
			by[i] = line.Touched
		default:
			by[i] = spare.take(f.nowPrints[i])
		}
	}
	return by, nil
}

// removedBy returns the edits that removed lines from a file after the base.
func (a *auditor) removedBy(f *edited, history []*blame.Edit) (editsByLine, error) {
	if f.From != f.Path && !slices.ContainsFunc(history, func(c *blame.Edit) bool { return c.From == f.From }) {
		earlier, err := a.index.History(f.From)
		if err != nil {
			return nil, err
		}
		history = append(history, earlier...)
	}
	pending := slices.IndexFunc(history, func(c *blame.Edit) bool { return c.BeforeHash != "" && blame.HasHash(f.old, c.BeforeHash) })
	removed := editsByLine{}
	for i, c := range history {
		if i <= pending || a.isNew[c.Hash] {
			for _, print := range c.RemovedLines() {
				removed[print] = append(removed[print], c)
			}
		}
	}
	return removed, nil
}

// editsByLine holds edits by the fingerprint of a line. Each accounts for one line.
type editsByLine map[fingerprint.Print][]*blame.Edit

func (c editsByLine) take(print fingerprint.Print) (by *blame.Edit) {
	if len(c[print]) > 0 {
		by, c[print] = c[print][0], c[print][1:]
	}
	return by
}

func (a *auditor) credit(by *blame.Edit, path string, n Count) {
	w := a.work(by.IntentID)
	if len(w.Files) == 0 || w.Files[len(w.Files)-1].Path != path {
		w.Files = append(w.Files, File{Path: path})
	}
	for _, sum := range []*Count{&w.Count, &w.Files[len(w.Files)-1].Count} {
		sum.Added, sum.Removed = sum.Added+n.Added, sum.Removed+n.Removed
	}
}

func (u *Untraced) add(line int) {
	u.Added++
	if last := len(u.Ranges) - 1; last >= 0 && u.Ranges[last].EndLine == line-1 {
		u.Ranges[last].EndLine = line
	} else {
		u.Ranges = append(u.Ranges, Lines{line, line})
	}
}
