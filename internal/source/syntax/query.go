package syntax

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"
)

// Query is a compiled tree-sitter query. It may use the predicates #eq?,
// #match? and #any-of?, and their #not- forms.
type Query struct {
	query      *sitter.Query
	captures   []string
	predicates [][]predicate // by pattern
}

// Capture is a node that a query named.
type Capture struct {
	Name string
	Node Node
}

// Match is one place where a pattern of a query fits.
type Match struct {
	Pattern  int
	Captures []Capture
}

// Node returns the first capture of that name.
func (m Match) Node(name string) Node {
	for _, c := range m.Captures {
		if c.Name == name {
			return c.Node
		}
	}
	return Node{}
}

type queryKey struct {
	grammar Grammar
	text    string
}

// queries caches compilations, which take tens of milliseconds each.
var queries sync.Map // queryKey to func() (*Query, error)

// Compile returns the query, compiling it on first use.
func Compile(g Grammar, text string) (*Query, error) {
	once, _ := queries.LoadOrStore(queryKey{g, text}, sync.OnceValues(func() (*Query, error) { return compile(g, text) }))
	return once.(func() (*Query, error))()
}

func compile(g Grammar, text string) (q *Query, err error) {
	language, err := g.language()
	if err != nil {
		return nil, err
	}
	// The binding indexes past the end of a predicate that has too few arguments.
	defer func() {
		if recover() != nil {
			q, err = nil, fmt.Errorf("the query is not valid for %s", g)
		}
	}()
	compiled, err := sitter.NewQuery([]byte(text), language)
	if err != nil {
		return nil, fmt.Errorf("the query is not valid for %s: %w", g, err)
	}
	q = &Query{query: compiled, predicates: make([][]predicate, compiled.PatternCount())}
	if len(q.predicates) == 0 {
		return nil, errors.New("the query has no pattern")
	}
	for id := range compiled.CaptureCount() {
		q.captures = append(q.captures, compiled.CaptureNameForId(id))
	}
	for pattern := range compiled.PatternCount() {
		for _, steps := range compiled.PredicatesForPattern(pattern) {
			p, err := q.predicate(steps[:len(steps)-1])
			if err != nil {
				return nil, err
			}
			q.predicates[pattern] = append(q.predicates[pattern], p)
		}
	}
	return q, nil
}

// Matches runs the query on a node of a tree of the query's grammar.
func (q *Query) Matches(n Node) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		if !n.Exists() {
			return
		}
		cursor := sitter.NewQueryCursor()
		defer runtime.KeepAlive(n.t)
		defer cursor.Close()
		cursor.Exec(q.query, n.n)
		for found, ok := cursor.NextMatch(); ok; found, ok = cursor.NextMatch() {
			m := Match{int(found.PatternIndex), make([]Capture, len(found.Captures))}
			for i, c := range found.Captures {
				m.Captures[i] = Capture{q.captures[c.Index], n.wrap(c.Node)}
			}
			fails := slices.ContainsFunc(q.predicates[m.Pattern], func(p predicate) bool { return !p(m) })
			if !fails && !yield(m) {
				return
			}
		}
	}
}

// Matches compiles a query for the tree's grammar and runs it on the whole tree.
func (t *Tree) Matches(query string) (iter.Seq[Match], error) {
	q, err := Compile(t.grammar, query)
	if err != nil {
		return nil, err
	}
	return q.Matches(t.Root()), nil
}

type predicate func(Match) bool

func (q *Query) predicate(steps []sitter.QueryPredicateStep) (predicate, error) {
	name := q.query.StringValueForId(steps[0].ValueId)
	if len(steps) < 3 || steps[1].Type != sitter.QueryPredicateStepTypeCapture {
		return nil, fmt.Errorf("#%s needs a capture and a value", name)
	}
	var values, others []string
	for _, step := range steps[2:] {
		if step.Type == sitter.QueryPredicateStepTypeCapture {
			others = append(others, q.captures[step.ValueId])
		} else {
			values = append(values, q.query.StringValueForId(step.ValueId))
		}
	}
	holds := func(text string, m Match) bool {
		return slices.Contains(values, text) || slices.ContainsFunc(others, func(o string) bool { return m.Node(o).Text() == text })
	}
	operator, negated := strings.CutPrefix(name, "not-")
	switch {
	case operator == "match?" && len(values) == 1:
		re, err := regexp.Compile(values[0])
		if err != nil {
			return nil, fmt.Errorf("#%s: %w", name, err)
		}
		holds = func(text string, _ Match) bool { return re.MatchString(text) }
	case operator != "eq?" && operator != "any-of?":
		return nil, fmt.Errorf("#%s is not supported: use #eq?, #match?, #any-of? or their #not- forms", name)
	}
	subject := q.captures[steps[1].ValueId]
	return func(m Match) bool {
		for _, c := range m.Captures {
			if c.Name == subject && holds(c.Node.Text(), m) == negated {
				return false
			}
		}
		return true
	}, nil
}
