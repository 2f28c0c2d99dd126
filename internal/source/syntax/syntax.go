// Package syntax is the only package that touches tree-sitter. It parses with
// a time limit, and compiles queries on first use.
//
// The grammars reject some valid programs, so a tree with errors is still
// returned: see [Tree.FirstError]. A Tree and its nodes belong to one
// goroutine; a Query may be shared.
package syntax

import (
	"context"
	"fmt"
	"path"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/csharp"
	"github.com/smacker/go-tree-sitter/golang"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

// Grammar names a tree-sitter grammar.
type Grammar string

// The grammars that are linked in.
const (
	Go         Grammar = "go"
	TypeScript Grammar = "typescript"
	TSX        Grammar = "tsx"
	JavaScript Grammar = "javascript"
	Python     Grammar = "python"
	CSharp     Grammar = "csharp"
	Rust       Grammar = "rust"
	Java       Grammar = "java"
)

// Limits on one parse. A tree takes some thirty times the memory of its source.
// A query cannot be interrupted, and its time grows with the square of the depth.
const (
	MaxDepth  = 500
	MaxSize   = 4 << 20
	TimeLimit = 20 * time.Second
)

// For returns the grammar of a file, or "" if there is none.
func For(file string) Grammar {
	switch path.Ext(file) {
	case ".go":
		return Go
	case ".ts", ".mts", ".cts":
		return TypeScript
	case ".tsx":
		return TSX
	case ".js", ".jsx", ".mjs", ".cjs":
		return JavaScript
	case ".py", ".pyi":
		return Python
	case ".cs":
		return CSharp
	case ".rs":
		return Rust
	case ".java":
		return Java
	}
	return ""
}

func (g Grammar) language() (*sitter.Language, error) {
	switch g {
	case Go:
		return golang.GetLanguage(), nil
	case TypeScript:
		return typescript.GetLanguage(), nil
	case TSX:
		return tsx.GetLanguage(), nil
	case JavaScript:
		return javascript.GetLanguage(), nil
	case Python:
		return python.GetLanguage(), nil
	case CSharp:
		return csharp.GetLanguage(), nil
	case Rust:
		return rust.GetLanguage(), nil
	case Java:
		return java.GetLanguage(), nil
	}
	return nil, fmt.Errorf("there is no grammar named %q", g)
}

// Tree is a parsed file. Close it when its nodes are no longer used.
type Tree struct {
	tree    *sitter.Tree
	src     []byte
	grammar Grammar
}

// Parse parses src, giving up at the context's deadline or after TimeLimit.
func Parse(ctx context.Context, g Grammar, src []byte) (*Tree, error) {
	t, err := parse(ctx, g, src)
	if err != nil {
		return nil, err
	}
	if line := tooDeep(t.Root(), MaxDepth); line > 0 {
		t.Close()
		return nil, fmt.Errorf("line %d is nested too deeply: the limit is %d levels", line, MaxDepth)
	}
	return t, nil
}

func parse(ctx context.Context, g Grammar, src []byte) (*Tree, error) {
	language, err := g.language()
	if err != nil {
		return nil, err
	}
	if len(src) > MaxSize {
		return nil, fmt.Errorf("%d bytes is over the parser's limit of %d", len(src), MaxSize)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	limit := TimeLimit
	if deadline, ok := ctx.Deadline(); ok {
		limit = max(min(limit, time.Until(deadline)), time.Microsecond)
	}
	tree := parseWithin(limit, language, src)
	if tree == nil {
		return nil, fmt.Errorf("parsing took longer than %s: %w", limit.Round(time.Millisecond), context.DeadlineExceeded)
	}
	return &Tree{tree, src, g}, nil
}

// overdue holds the hashes of sources whose parse was given up and still runs.
var overdue sync.Map

// parseWithin returns nil if time runs out. tree-sitter does not check its time limit while resolving an ambiguity, so
// a parse that overruns is abandoned, and the same source is not parsed again until it ends.
func parseWithin(limit time.Duration, language *sitter.Language, src []byte) *sitter.Tree {
	key := xxhash.Sum64(src)
	if _, running := overdue.Load(key); running {
		return nil
	}
	done := make(chan *sitter.Tree, 1)
	go func() {
		parser := sitter.NewParser()
		defer parser.Close()
		parser.SetLanguage(language)
		parser.SetOperationLimit(int(limit.Microseconds()))
		// The binding's own cancellation can write to a parser that is already freed.
		tree, _ := parser.ParseCtx(context.Background(), nil, src)
		done <- tree
	}()
	select {
	case tree := <-done:
		return tree
	case <-time.After(limit + time.Second):
		overdue.Store(key, true)
		go func() {
			<-done // a finalizer frees the tree
			overdue.Delete(key)
		}()
		return nil
	}
}

// tooDeep returns a line that lies more than the given levels below n, or 0. Each level takes at least about a byte,
// so short nodes are skipped. A long run of bare punctuation, as unclosed brackets leave, counts too, because it is
// just as slow to query.
func tooDeep(n Node, levels int) int {
	if start, end := n.Span(); end-start <= levels {
		return 0
	} else if levels == 0 || int(n.n.ChildCount()) > 5*int(n.n.NamedChildCount())+4*MaxDepth {
		return n.Line()
	}
	for _, child := range n.Children() {
		if line := tooDeep(child, levels-1); line > 0 {
			return line
		}
	}
	return 0
}

// Close frees the tree.
func (t *Tree) Close() { t.tree.Close() }

// Root returns the node that spans the file.
func (t *Tree) Root() Node { return Node{t.tree.RootNode(), t} }

// FirstError returns the first line that the grammar could not read, or 0.
func (t *Tree) FirstError() int {
	n := t.Root()
	if !n.n.HasError() {
		return 0
	}
	for descended := true; descended; {
		descended = false
		for _, child := range n.AllChildren() {
			if child.n.HasError() {
				n, descended = child, true
				break
			}
		}
	}
	return n.Line()
}
