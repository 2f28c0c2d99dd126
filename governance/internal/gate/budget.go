package gate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"

	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/text/textdiff"
	"remit/internal/text/words"
)

// Spending is what an intent has changed since the last commit, by path. It counts
// the net change, so that an agent can correct its own edit at no further cost.
type Spending map[string]spentFile

type spentFile struct {
	Original string `json:"original"` // the hash that it had before the intent changed it
	// Added and Removed count lines by a hash of their text.
	Added   map[string]int `json:"added,omitempty"`
	Removed map[string]int `json:"removed,omitempty"`
}

// With returns the spending after a further change.
func (s Spending) With(files []File) Spending {
	next := Spending{}
	maps.Copy(next, s)
	origins := Origins(files)
	for _, f := range files {
		if _, moved := origins[f.Path]; moved && f.After == nil {
			delete(next, f.Path)
			continue
		}
		spent, known := s[cmp.Or(f.From, f.Path)]
		if !known {
			spent.Original = f.Before.Hash()
		}
		before := f.Before
		if f.From != "" {
			before = origins[f.From]
		}
		next[f.Path] = spent.with(before.Bytes(), f.After.Bytes())
		if f.From == "" && known && f.After.Hash() == spent.Original {
			delete(next, f.Path)
		}
	}
	return next
}

func (f spentFile) with(before, after []byte) spentFile {
	next := spentFile{f.Original, map[string]int{}, map[string]int{}}
	maps.Copy(next.Added, f.Added)
	maps.Copy(next.Removed, f.Removed)
	if textdiff.Binary(before) || textdiff.Binary(after) {
		return next
	}
	// A line undoes an earlier change if it can, and otherwise adds to the count.
	var added, removed []string
	count := func(lines []string, undoes map[string]int, fresh *[]string) {
		for _, line := range lines {
			if key := fmt.Sprintf("%.8x", sha256.Sum256([]byte(line))); undoes[key] > 0 {
				undoes[key]--
			} else {
				*fresh = append(*fresh, key)
			}
		}
	}
	old, now := textdiff.Lines(before), textdiff.Lines(after)
	for _, h := range textdiff.Compare(old, now) {
		count(old[h.Old:h.OldEnd], next.Added, &removed)
		count(now[h.New:h.NewEnd], next.Removed, &added)
	}
	for _, key := range added {
		next.Added[key]++
	}
	for _, key := range removed {
		next.Removed[key]++
	}
	return next
}

// WithoutUndone leaves out the files that someone has since put back as they were.
func (s Spending) WithoutUndone(presentHash func(path string) string) Spending {
	left := maps.Clone(s)
	maps.DeleteFunc(left, func(path string, f spentFile) bool { return presentHash(path) == f.Original })
	return left
}

// lines returns the number of changed lines. One that is replaced counts once.
func (s Spending) lines() (total int) {
	sum := func(counts map[string]int) (n int) {
		for _, count := range counts {
			n += count
		}
		return n
	}
	for _, f := range s {
		total += max(sum(f.Added), sum(f.Removed))
	}
	return total
}

// checkBudget refuses a change that takes an intent further past its budget.
func (g Gate) checkBudget(in *intent.Intent, c candidate) *fault.Error {
	if in.Budget == (intent.Budget{}) {
		return nil
	}
	next := g.Spent.With(c.files)
	files := len(next)
	if c.entry == previewing && c.command != nil { // only the paths are known; a move has two
		files += len(c.pathsWhere(func(it item) bool {
			_, counted := next[it.Path]
			return !counted && (it.deleted || !c.isAnnounced(it.Path))
		}))
	}
	var over string
	if limit := in.Budget.Files; limit > 0 && files > max(limit, len(g.Spent)) {
		over = fmt.Sprintf("%s, and its budget is %d", words.Count(files, "file"), limit)
	} else if limit := in.Budget.Lines; limit > 0 && next.lines() > max(limit, g.Spent.lines()) {
		over = fmt.Sprintf("%s, and its budget is %d", words.Count(next.lines(), "line"), limit)
	} else {
		return nil
	}
	return WithPaths(c.paths(), fault.New(fault.BudgetExceeded, "Budget Exceeded: since the last commit %s would have changed %s.", in.ID, over)).
		With("budget", in.Budget).Then("This is more than a small change. Call propose_intent for it, or select_active_intent if an open intent fits.")
}
