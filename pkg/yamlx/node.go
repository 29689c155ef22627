// Package yamlx reads YAML the way a YAML 1.1 loader does, keeps every value's
// position, and bounds what a file can cost.
package yamlx

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	List
	Map
)

// Node is a value with its aliases and merge keys resolved. Nodes are shared,
// so treat them as read-only. Every method treats a nil *Node as a null.
type Node struct {
	Kind Kind
	Line int
	Text string // a scalar as written, without its quotes
	// Anchored is set for a value that has an anchor.
	Anchored bool
	Items    []*Node
	Pairs    []Pair // each key once
}

// Pair is one field of a mapping.
type Pair struct {
	Key   string
	Line  int
	Value *Node
}

// Is reports whether n has the given kind.
func (n *Node) Is(kind Kind) bool {
	if n == nil {
		return kind == Null
	}
	return n.Kind == kind
}

// IsScalar reports whether n is a single value other than null.
func (n *Node) IsScalar() bool { return !n.Is(Null) && !n.Is(List) && !n.Is(Map) }

// Fields returns a mapping's fields, and nothing for any other kind.
func (n *Node) Fields() []Pair {
	if n == nil {
		return nil
	}
	return n.Pairs
}

// SortedFields is Fields in the order of their keys.
func (n *Node) SortedFields() []Pair {
	fields := slices.Clone(n.Fields())
	slices.SortFunc(fields, func(a, b Pair) int { return strings.Compare(a.Key, b.Key) })
	return fields
}

// Elements returns a list's items, and nothing for any other kind.
func (n *Node) Elements() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// AsList is Elements, but takes any value other than null for a list of one.
func (n *Node) AsList() []*Node {
	if n.Is(List) || n.Is(Null) {
		return n.Elements()
	}
	return []*Node{n}
}

// Field looks a key up in a mapping.
func (n *Node) Field(key string) (Pair, bool) {
	for _, pair := range n.Fields() {
		if pair.Key == key {
			return pair, true
		}
	}
	return Pair{}, false
}

// Get follows keys through nested mappings. It returns nil where one is missing.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		pair, _ := n.Field(key)
		n = pair.Value
	}
	return n
}

// Without returns a copy of a mapping that lacks one key. Any other value is returned as it is.
func (n *Node) Without(key string) *Node {
	if !n.Is(Map) {
		return n
	}
	return &Node{Kind: Map, Line: n.Line, Pairs: group.Filter(n.Pairs, func(pair Pair) bool { return pair.Key != key })}
}

// Str returns a scalar as written, and "" for anything else.
func (n *Node) Str() string {
	if !n.IsScalar() {
		return ""
	}
	return n.Text
}

// Int returns the value of an integer, quoted or not.
func (n *Node) Int() (int, bool) {
	if !n.Is(Int) && !n.Is(String) {
		return 0, false
	}
	value, err := strconv.Atoi(n.scalar())
	return value, err == nil
}

// MaxCount is above any real number of GPUs, nodes or workers. A product of five such counts does not overflow.
const MaxCount = 4096

// Count returns a non-negative integer, capped at MaxCount. For any other value it returns fallback.
func (n *Node) Count(fallback int) int {
	if count, ok := n.Int(); ok && count >= 0 {
		return min(count, MaxCount)
	}
	return fallback
}

// True reports whether n is the boolean true, quoted or not.
func (n *Node) True() bool { return n.IsScalar() && n.scalar() == "true" }

// size counts an aliased value once for each use, as later work is repeated that often.
func (n *Node) size() int {
	const overhead = 128
	if n == nil {
		return 0
	}
	size := overhead + len(n.Text)
	for _, item := range n.Items {
		size += item.size()
	}
	for _, pair := range n.Pairs {
		size += len(pair.Key) + pair.Value.size()
	}
	return size
}

// Canonical returns the same text for two values exactly when they mean the same. It ignores key order, quoting and a number's spelling.
func (n *Node) Canonical() string {
	const usualSize = 1024
	return string(n.appendCanonical(make([]byte, 0, usualSize)))
}

func (n *Node) appendCanonical(out []byte) []byte {
	switch {
	case n.Is(Null):
		return append(out, '~')
	case n.Kind == List:
		out = append(out, '[')
		for _, item := range n.Items {
			out = item.appendCanonical(out)
		}
		return append(out, ']')
	case n.Kind == Map:
		out = append(out, '{')
		for _, pair := range n.SortedFields() {
			out = pair.Value.appendCanonical(appendCounted(out, pair.Key))
		}
		return append(out, '}')
	default:
		return appendCounted(out, n.scalar())
	}
}

// appendCounted puts the length before a text, so that no text can be mistaken for brackets.
func appendCounted(out []byte, text string) []byte {
	out = strconv.AppendInt(out, int64(len(text)), 10)
	return append(append(out, ':'), text...)
}

// String returns the value on one line, in flow style, for people to read.
func (n *Node) String() string {
	switch {
	case n.Is(Null):
		return "null"
	case n.Kind == List:
		return "[" + strings.Join(group.Map(n.Items, (*Node).String), ", ") + "]"
	case n.Kind == Map:
		return "{" + strings.Join(group.Map(n.Pairs, func(pair Pair) string { return pair.Key + ": " + pair.Value.String() }), ", ") + "}"
	default:
		return n.scalar()
	}
}

// MarshalJSON makes encoding/json use JSON.
func (n *Node) MarshalJSON() ([]byte, error) { return []byte(n.JSON()), nil }

// JSON writes the value with its YAML 1.1 type.
func (n *Node) JSON() string {
	switch {
	case n.Is(List):
		return "[" + strings.Join(group.Map(n.Items, (*Node).JSON), ",") + "]"
	case n.Is(Map):
		return "{" + strings.Join(group.Map(n.Pairs, func(pair Pair) string { return jsonString(pair.Key) + ":" + pair.Value.JSON() }), ",") + "}"
	case n.Is(String):
		return jsonString(n.Text)
	}
	return n.String()
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
