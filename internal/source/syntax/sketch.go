package syntax

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
	sitter "github.com/smacker/go-tree-sitter"
)

// Part is a node of a sketch: a copy of a tree in Go's memory, which is cheap to walk and may be shared. The zero Part
// represents an absent one.
type Part struct {
	Type       string
	Start, End int32
	Parts      []Part // keywords and punctuation included
}

// Child returns the first part that has one of the types.
func (p Part) Child(types ...string) Part {
	for _, child := range p.Parts {
		if slices.Contains(types, child.Type) {
			return child
		}
	}
	return Part{}
}

// Text returns the part's source.
func (p Part) Text(src []byte) string { return string(src[p.Start:p.End]) }

// maxSketchDepth bounds the recursion of whatever walks a sketch.
const maxSketchDepth = 10_000

type sketchKey struct {
	grammar Grammar
	hash    uint64
}

// recent holds the last few small sketches. One write asks for the same two texts several times, and the next write
// starts from one of them.
var recent struct {
	sync.Mutex
	keys  [4]sketchKey
	parts [4]Part
	next  int
}

const maxRecentSize = 256 << 10

// Sketch parses src and returns a copy of its tree. If the grammar rejects a line, patch, unless nil, may rewrite a copy
// of the text in place. A grammar must always be given the same patch.
func Sketch(g Grammar, src []byte, patch func([]byte) []byte) (Part, error) {
	key := sketchKey{g, xxhash.Sum64(src)}
	recent.Lock()
	if i := slices.Index(recent.keys[:], key); i >= 0 {
		defer recent.Unlock()
		return recent.parts[i], nil
	}
	recent.Unlock()
	root, err := sketch(g, src, patch)
	if err == nil && len(src) <= maxRecentSize {
		recent.Lock()
		defer recent.Unlock()
		recent.keys[recent.next], recent.parts[recent.next] = key, root
		recent.next = (recent.next + 1) % len(recent.keys)
	}
	return root, err
}

func sketch(g Grammar, src []byte, patch func([]byte) []byte) (Part, error) {
	tree, err := parse(context.Background(), g, src)
	if err == nil && patch != nil && tree.Root().n.HasError() {
		if patched := patch(slices.Clone(src)); !bytes.Equal(patched, src) {
			tree.Close()
			tree, err = parse(context.Background(), g, patched)
		}
	}
	if err != nil {
		return Part{}, err
	}
	defer tree.Close()
	c := copier{cursor: sitter.NewTreeCursor(tree.Root().n), types: map[sitter.Symbol]string{}}
	defer c.cursor.Close()
	root := c.part(0)
	if c.tooDeep {
		return Part{}, errors.New("it is nested too deeply")
	}
	return root, nil
}

type copier struct {
	cursor  *sitter.TreeCursor
	types   map[sitter.Symbol]string // saves copying a name from C for each node
	pending []Part                   // the finished children of the nodes that are being copied
	tooDeep bool
}

func (c *copier) part(depth int) Part {
	n := c.cursor.CurrentNode()
	symbol := n.Symbol()
	if c.types[symbol] == "" {
		c.types[symbol] = n.Type()
	}
	p := Part{Type: c.types[symbol], Start: int32(n.StartByte()), End: int32(n.EndByte())}
	if c.tooDeep = c.tooDeep || depth > maxSketchDepth; c.tooDeep || !c.cursor.GoToFirstChild() {
		return p
	}
	first := len(c.pending)
	for more := true; more; more = c.cursor.GoToNextSibling() {
		child := c.part(depth + 1)
		c.pending = append(c.pending, child)
	}
	c.cursor.GoToParent()
	p.Parts, c.pending = slices.Clone(c.pending[first:]), c.pending[:first]
	return p
}
