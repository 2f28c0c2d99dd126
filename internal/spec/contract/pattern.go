package contract

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"gopkg.in/yaml.v3"
)

// PatternTimeLimit is how long one search by a backtracking pattern may take.
const PatternTimeLimit = 2 * time.Second

// ErrPatternTooSlow reports a search that reached its time limit.
var ErrPatternTooSlow = errors.New("the pattern backtracks too much and was stopped at its time limit")

// Pattern is a regular expression. It runs in linear time where Go's engine
// can take it. One that needs look-around or a back-reference runs on a
// backtracking engine, under a time limit.
type Pattern struct {
	source    string
	linear    *regexp.Regexp
	backtrack *regexp2.Regexp
	hints     []string // every match holds one of them
	fold      bool     // the hints are in lower case, and match in any case
}

// Compile returns the pattern for an expression.
func Compile(expr string) (Pattern, error) {
	p := Pattern{source: expr}
	var err error
	if p.linear, err = regexp.Compile(expr); err == nil {
		if tree, err := syntax.Parse(expr, syntax.Perl); err == nil {
			p.hints, p.fold = hints(tree), folds(tree)
		}
		for i := 0; p.fold && i < len(p.hints); i++ {
			p.hints[i] = strings.ToLower(p.hints[i])
		}
		return p, nil
	}
	if p.backtrack, err = regexp2.Compile(expr, regexp2.RE2); err != nil {
		return Pattern{}, err
	}
	p.backtrack.MatchTimeout = PatternTimeLimit
	return p, nil
}

// UnmarshalYAML compiles the pattern.
func (p *Pattern) UnmarshalYAML(n *yaml.Node) (err error) {
	if n.Kind != yaml.ScalarNode {
		return errors.New("a pattern must be one string; put it in single quotes")
	}
	*p, err = Compile(n.Value)
	return err
}

// MarshalYAML gives the expression.
func (p Pattern) MarshalYAML() (any, error) { return p.source, nil }

// IsZero reports whether no pattern was given.
func (p Pattern) IsZero() bool { return p.source == "" }

func (p Pattern) String() string { return p.source }

// Backtracks reports whether a search may take more than linear time.
func (p Pattern) Backtracks() bool { return p.backtrack != nil }

// Match reports whether the pattern matches anywhere in text.
func (p Pattern) Match(text string) (bool, error) {
	found, err := p.Find(text, 1)
	return len(found) > 0, err
}

// Find returns the byte ranges of the first n matches, or of all if n < 0.
func (p Pattern) Find(text string, n int) ([][]int, error) {
	if p.backtrack != nil {
		found, err := p.backtrack.FindAllStringIndex(text, n)
		if err != nil {
			return nil, ErrPatternTooSlow
		}
		return found, nil
	}
	if p.linear == nil || !p.MayMatch(text) {
		return nil, nil
	}
	return p.linear.FindAllStringIndex(text, n), nil
}

// MayMatch is a test many times cheaper than a search: if it says no, the
// pattern matches nowhere in text, nor in any part of it.
func (p Pattern) MayMatch(text string) bool {
	if len(p.hints) == 0 {
		return true
	}
	if p.fold {
		// U+017F is the one letter that folds to ASCII without lower-casing to it.
		text = strings.ReplaceAll(strings.ToLower(text), "\u017f", "s")
	}
	return slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(text, hint) })
}

// hints returns literal strings such that every match contains at least one,
// or nil if it finds none.
func hints(re *syntax.Regexp) []string {
	var best []string
	switch re.Op {
	case syntax.OpLiteral:
		if slices.Max(re.Rune) < 0x80 {
			return []string{string(re.Rune)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return hints(re.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			words := hints(sub)
			if words == nil {
				return nil
			}
			best = append(best, words...)
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if words := hints(sub); shortest(words) > shortest(best) {
				best = words
			}
		}
	}
	return best
}

func folds(re *syntax.Regexp) bool {
	return re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, folds)
}

func shortest(words []string) int {
	if len(words) == 0 {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}
