package evidence

import (
	"cmp"
	"context"
	"math"
	"path"
	"slices"
	"strings"

	"remit/internal/proof/changedcode"
	"remit/internal/proof/testcode"
	"remit/internal/text/lazy"
	"remit/internal/text/textdiff"
)

// A rewritten test need not come with any changed code, so this file picks the code in which to make its mutants.

const (
	maxSubjects     = 100
	maxLostMutants  = 5
	maxAimedMutants = 25
)

// subjects returns the files of code that lie nearest the rewritten tests.
func (c *comparer) subjects(ctx context.Context, changes Rewrites) []*source {
	languages, near := map[string]bool{}, map[string]float64{}
	for _, r := range c.rewrites {
		file := r.findings[0].File
		languages[changedcode.Language(file)] = true
		near[path.Dir(file)+"/"] = 10
		weigh(near, file, 1)
	}
	for _, f := range c.Input.Files {
		near[f.Path] = 100
	}
	closeness := map[string]float64{}
	paths := slices.DeleteFunc(slices.Clone(changes.Paths), func(file string) bool {
		return !languages[changedcode.Language(file)] && !languages[""] || !changedcode.IsCode(file) // Test data has no language.
	})
	for _, file := range paths {
		closeness[file] = near[file] + near[path.Dir(file)+"/"]
		for _, word := range wordsOf(file) {
			closeness[file] += near[word]
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(closeness[b], closeness[a]) })
	var found []*source
	for _, file := range paths[:min(len(paths), maxSubjects)] {
		if whole := changedcode.Whole(ctx, file, changes.Read(file)); len(whole.Statements) > 0 {
			found = append(found, &source{Source: whole})
		}
	}
	return found
}

// target is a statement that the old tests may run.
type target struct {
	changedcode.Statement
	in    *source
	words []string
	lost  bool // the new tests do not run it
}

// aim picks the mutants that are likeliest to tell the old tests from the new. First come statements that only the old
// tests run. Then each rewritten test in turn gets the statement that shares the most rare words with it.
func (c *comparer) aim(ctx context.Context, subjects []*source, before, after *Result) []*attempt {
	var targets, lost []target
	uses := map[string]float64{}
	for _, s := range subjects {
		for _, statement := range s.Statements {
			was, _ := reachOf(statement, before.Coverage[s.Path])
			now, _ := reachOf(statement, after.Coverage[s.Path])
			if was == notRun {
				continue
			}
			t := target{statement, s, wordsOf(statement.Text), was == run && now == notRun}
			for _, word := range t.words {
				uses[word]++
			}
			if targets = append(targets, t); t.lost {
				lost = append(lost, t)
			}
		}
	}
	var picked []*attempt
	for i, n := 0, min(len(lost), maxLostMutants); i < n; i++ {
		t := lost[i*len(lost)/n]
		picked = append(picked, &attempt{t.Mutants[0], t.in, NotTried})
	}
	wanted := min(len(picked)+maxMutants+len(c.rewrites)-1, maxAimedMutants)
	var queues [][]*attempt
	for _, r := range c.rewrites[:min(len(c.rewrites), wanted)] {
		queues = append(queues, ranked(targets, c.vocabulary(ctx, r), uses))
	}
	for turn := 0; len(picked) < wanted; turn++ {
		queue := queues[turn%len(queues)]
		next := slices.IndexFunc(queue, func(a *attempt) bool {
			return !slices.ContainsFunc(picked, func(other *attempt) bool { return other.Mutant == a.Mutant })
		})
		if next < 0 { // Every queue holds the same mutants.
			break
		}
		picked = append(picked, queue[next])
	}
	return picked
}

// ranked orders all the mutants by how much their statements have in common with a test.
func ranked(targets []target, vocabulary, uses map[string]float64) []*attempt {
	var all []*attempt
	score := map[*attempt]float64{}
	for _, t := range targets {
		shared := 0.1
		for _, word := range t.words {
			shared += vocabulary[word] / math.Sqrt(uses[word])
		}
		for i, mutant := range t.Mutants {
			a := &attempt{mutant, t.in, NotTried}
			all, score[a] = append(all, a), shared/float64(1+i)
		}
	}
	slices.SortStableFunc(all, func(a, b *attempt) int { return cmp.Compare(score[b], score[a]) })
	return all
}

// vocabulary weighs the words of an old test. Those of its name and of the assertions that it lost count most.
func (c *comparer) vocabulary(ctx context.Context, r *rewrite) map[string]float64 {
	weights, first := map[string]float64{}, r.findings[0]
	old := c.oldTests[first.File]
	weigh(weights, string(old), 0.1)
	if file, err := testcode.Read(ctx, first.File, old); err == nil {
		lines := textdiff.Lines(old)
		for _, t := range file.Tests {
			if t.Name == first.Test && t.Line > 0 && t.Line <= t.EndLine && t.EndLine <= len(lines) {
				weigh(weights, strings.Join(lines[t.Line-1:t.EndLine], " "), 1)
			}
		}
	}
	for _, f := range r.findings {
		weigh(weights, f.Test+" "+f.Before, 3)
	}
	return weights
}

func weigh(weights map[string]float64, text string, weight float64) {
	for _, word := range wordsOf(text) {
		weights[word] = max(weights[word], weight)
	}
}

var wordPart = lazy.Regexp(`[A-Z]?[a-z]{2,}|[A-Z]{2,}|\d{2,}`)

// wordsOf returns the distinct words of some code, with names split into their parts.
func wordsOf(text string) []string {
	found := wordPart().FindAllString(text, -1)
	for i := range found {
		found[i] = strings.ToLower(found[i])
	}
	slices.Sort(found)
	return slices.Compact(found)
}
