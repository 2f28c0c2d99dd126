package syntax

import sitter "github.com/smacker/go-tree-sitter"

// Node is a node of a Tree. The zero Node represents an absent one, and its methods return zero values, so lookups can
// be chained. Nodes of one tree compare with ==.
type Node struct {
	n *sitter.Node
	t *Tree
}

func (n Node) wrap(other *sitter.Node) Node {
	if other == nil {
		return Node{}
	}
	return Node{other, n.t}
}

// Exists reports whether the node is there.
func (n Node) Exists() bool { return n.n != nil }

// Type returns the grammar's name for the node.
func (n Node) Type() string {
	if n.n == nil {
		return ""
	}
	return n.n.Type()
}

// Span returns the node's byte offsets.
func (n Node) Span() (start, end int) {
	if n.n == nil {
		return 0, 0
	}
	return int(n.n.StartByte()), int(n.n.EndByte())
}

// Text returns the node's source.
func (n Node) Text() string {
	if n.n == nil {
		return ""
	}
	start, end := n.Span()
	return string(n.t.src[start:end])
}

// Line returns the node's first line, counted from 1.
func (n Node) Line() int {
	if n.n == nil {
		return 0
	}
	return int(n.n.StartPoint().Row) + 1
}

// EndLine returns the node's last line.
func (n Node) EndLine() int {
	if n.n == nil {
		return 0
	}
	end := n.n.EndPoint()
	if end.Column == 0 {
		return max(int(end.Row), n.Line())
	}
	return int(end.Row) + 1
}

// Field returns the child that has the given field name.
func (n Node) Field(name string) Node {
	if n.n == nil {
		return Node{}
	}
	return n.wrap(n.n.ChildByFieldName(name))
}

// Parent returns the node around this one. It searches from the root.
func (n Node) Parent() Node {
	if n.n == nil {
		return Node{}
	}
	return n.wrap(n.n.Parent())
}

// Children returns the named children.
func (n Node) Children() []Node { return n.children(true) }

// AllChildren returns the children, keywords and punctuation included.
func (n Node) AllChildren() []Node { return n.children(false) }

// Child returns the first child of the given type.
func (n Node) Child(nodeType string) Node {
	for _, child := range n.AllChildren() {
		if child.Type() == nodeType {
			return child
		}
	}
	return Node{}
}

func (n Node) children(named bool) []Node {
	if n.n == nil {
		return nil
	}
	cursor := sitter.NewTreeCursor(n.n)
	defer cursor.Close()
	var nodes []Node
	for ok := cursor.GoToFirstChild(); ok; ok = cursor.GoToNextSibling() {
		if child := cursor.CurrentNode(); !named || child.IsNamed() {
			nodes = append(nodes, n.wrap(child))
		}
	}
	return nodes
}

// String returns the node as an S-expression, the notation of queries.
func (n Node) String() string {
	if n.n == nil {
		return "()"
	}
	return n.n.String()
}

// Prefix returns at most limit bytes of the node's source.
func (n Node) Prefix(limit int) string {
	if n.n == nil {
		return ""
	}
	start, end := n.Span()
	return string(n.t.src[start:min(end, start+limit)])
}

// Previous returns the named sibling before this node.
func (n Node) Previous() Node {
	if n.n == nil {
		return Node{}
	}
	return n.wrap(n.n.PrevNamedSibling())
}
