package clients

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// node is an object or an array in a JSON file that may hold comments.
type node struct {
	value  *hujson.Value
	indent string // of the line on which it opens
	step   string // the file's unit of indentation
}

// editJSON lets edit change the file's top object, and keeps every other byte.
func editJSON(data []byte, edit func(top node) error) ([]byte, error) {
	source := data
	if len(bytes.TrimSpace(data)) == 0 {
		source = []byte("{}\n")
	}
	value, err := hujson.Parse(bytes.Clone(source))
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("the file must hold a JSON object")
	}
	top := node{value: &value, step: "  "}
	if len(object.Members) > 0 {
		if indent, _ := lineIndent(object.Members[0].Name.BeforeExtra); indent != "" {
			top.step = indent
		}
	}
	if err := edit(top); err != nil {
		return nil, err
	}
	switch edited := value.Pack(); {
	case bytes.Equal(edited, source):
		return data, nil
	case top.empty() && blank(value.BeforeExtra) && blank(value.AfterExtra):
		return nil, nil
	default:
		return edited, nil
	}
}

func blank(extra hujson.Extra) bool { return len(bytes.TrimSpace(extra)) == 0 }

// lineIndent returns the indentation of what follows extra, if that starts a line.
func lineIndent(extra hujson.Extra) (string, bool) {
	i := bytes.LastIndexByte(extra, '\n')
	if i < 0 || !blank(extra[i:]) {
		return "", false
	}
	return string(extra[i+1:]), true
}

// slot is one member or element: the space before it, and its value.
type slot struct {
	key    string
	before *hujson.Extra
	value  *hujson.Value
}

// slots returns the node's members or elements, and the space before its end.
func (n node) slots() (slots []slot, end *hujson.Extra) {
	switch v := n.value.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			m := &v.Members[i]
			key, _ := m.Name.Value.(hujson.Literal)
			slots = append(slots, slot{key.String(), &m.Name.BeforeExtra, &m.Value})
		}
		end = &v.AfterExtra
	case *hujson.Array:
		for i := range v.Elements {
			slots = append(slots, slot{"", &v.Elements[i].BeforeExtra, &v.Elements[i]})
		}
		end = &v.AfterExtra
	}
	return slots, end
}

// empty reports whether the node holds nothing, not even a comment.
func (n node) empty() bool {
	slots, end := n.slots()
	return end != nil && len(slots) == 0 && blank(*end)
}

func (n node) children() (children []node) {
	slots, _ := n.slots()
	for _, s := range slots {
		indent, ok := lineIndent(*s.before)
		if !ok {
			indent = n.indent + n.step
		}
		children = append(children, node{s.value, indent, n.step})
	}
	return children
}

// index returns the position of a member, or -1. If a name is repeated it returns the last, as the clients do.
func (n node) index(key string) int {
	slots, _ := n.slots()
	for i, s := range slices.Backward(slots) {
		if s.key == key {
			return i
		}
	}
	return -1
}

func (n node) get(key string) (node, bool) {
	if i := n.index(key); i >= 0 {
		return n.children()[i], true
	}
	return node{}, false
}

// decode reads a member into a Go value. If it cannot, the value is unchanged.
func (n node) decode(key string, into any) {
	if member, ok := n.get(key); ok {
		_ = json.Unmarshal(member.standard(), into)
	}
}

func (n node) standard() []byte {
	v := n.value.Clone()
	v.Minimize()
	return v.Pack()
}

// ensure returns the member that is an object ("{}") or an array ("[]"),
// adding an empty one if need be.
func (n node) ensure(key, empty string) (node, error) {
	if member, ok := n.get(key); !ok || member.value.Value.Kind() == 'n' {
		n.set(key, json.RawMessage(empty))
	}
	member, _ := n.get(key)
	if member.value.Value.Kind() != hujson.Kind(empty[0]) {
		return node{}, fmt.Errorf("%q must be a JSON %s", key, map[string]string{"{}": "object", "[]": "array"}[empty])
	}
	return member, nil
}

// equals reports whether the node means the same as a Go value.
func (n node) equals(value any) bool {
	var have, want any
	return json.Unmarshal(n.standard(), &have) == nil && json.Unmarshal(n.render(value, "").Pack(), &want) == nil && reflect.DeepEqual(have, want)
}

// set gives an object's member a value, unless it has that value already.
func (n node) set(key string, value any) {
	member, ok := n.get(key)
	if !ok {
		n.append(key, value)
	} else if !member.equals(value) {
		member.value.Value = n.render(value, member.indent).Value
	}
}

// render formats a value as JSON. It panics if that fails, because every value comes from this package.
func (n node) render(value any, indent string) *hujson.Value {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, n.step)
	encodeErr := encoder.Encode(value)
	rendered, err := hujson.Parse(bytes.TrimSpace(b.Bytes()))
	if err := errors.Join(encodeErr, err); err != nil {
		panic(err)
	}
	return &rendered
}

// append adds a member or an element on a line of its own, after any comment
// that ends the node.
func (n node) append(key string, value any) {
	slots, end := n.slots()
	indent := n.indent + n.step
	if len(slots) > 0 {
		indent = n.children()[len(slots)-1].indent
	}
	comment := bytes.TrimRight(*end, " \t\r\n")
	before := hujson.Extra(string(comment) + "\n" + indent)
	if _, ok := lineIndent(*end); ok {
		*end = (*end)[len(comment):]
	} else {
		*end = hujson.Extra("\n" + n.indent)
	}
	added := *n.render(value, indent)
	if len(slots) > 0 && slots[len(slots)-1].value.AfterExtra != nil {
		added.AfterExtra = hujson.Extra{} // keeps the trailing comma
	}
	switch v := n.value.Value.(type) {
	case *hujson.Object:
		added.BeforeExtra = hujson.Extra(" ")
		v.Members = append(v.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(key)}, Value: added})
	case *hujson.Array:
		added.BeforeExtra = before
		v.Elements = append(v.Elements, added)
	}
}

// collapseLast puts the node's last member or element on one line.
func (n node) collapseLast() {
	children := n.children()
	last := children[len(children)-1]
	minimal := last.value.Clone()
	minimal.Minimize()
	last.value.Value = minimal.Value
}

// remove takes out a member or an element, and keeps the comments around it.
func (n node) remove(i int) {
	slots, next := n.slots()
	if i < 0 {
		return
	}
	switch {
	case i+1 < len(slots):
		next = slots[i+1].before
	case i > 0 && slots[i].value.AfterExtra == nil:
		// The one before becomes the last, and must not gain a trailing comma.
		*slots[i].before = slices.Concat(slots[i-1].value.AfterExtra, *slots[i].before)
		slots[i-1].value.AfterExtra = nil
	case i > 0 && slots[i-1].value.AfterExtra == nil:
		slots[i-1].value.AfterExtra = hujson.Extra{}
	}
	comments := bytes.TrimRight(slices.Concat(*slots[i].before, slots[i].value.AfterExtra), " \t\r\n")
	if len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
		comments = append(comments, '\n')
	}
	*next = slices.Concat(comments, *next)
	if len(slots) == 1 && blank(*next) {
		*next = nil
	}
	switch v := n.value.Value.(type) {
	case *hujson.Object:
		v.Members = slices.Delete(v.Members, i, i+1)
	case *hujson.Array:
		v.Elements = slices.Delete(v.Elements, i, i+1)
	}
}

// prune removes the children of a member that drop selects, and the member
// itself if that empties it. It reports whether it removed anything.
func (n node) prune(key string, drop func(key string, child node) bool) (removed bool) {
	member, ok := n.get(key)
	if !ok {
		return false
	}
	slots, _ := member.slots()
	for i, s := range slices.Backward(slots) {
		if drop(s.key, member.children()[i]) {
			member.remove(i)
			removed = true
		}
	}
	if removed && member.empty() {
		n.remove(n.index(key))
	}
	return removed
}
