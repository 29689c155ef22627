package yamlx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"gopkg.in/yaml.v3"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const (
	maxDepth = 100
	// maxValues limits memory: a value takes hundreds of bytes while it is parsed.
	maxValues = 500_000
	// maxNestedFields limits time: a field is found by a linear search.
	maxNestedFields = 1000
	// maxAliasWeight limits what aliases expand to. A value weighs its text's length plus valueWeight.
	maxAliasWeight = 20_000_000
	valueWeight    = 10
)

// Document is a parsed file.
type Document struct {
	Root       *Node // nil for an empty file
	Duplicates []Duplicate

	anchored bool
}

// Size returns about how many bytes of memory the document takes.
func (d *Document) Size() int { return d.Root.size() }

// Duplicate is a key that one mapping gives twice. The later value counts.
type Duplicate struct {
	Key       string
	Under     string // the keys that lead to the mapping, joined by dots
	Line      int
	FirstLine int
	// SameValue is set when both give the same value, so that nothing is lost.
	SameValue bool
}

// NewDuplicates returns the duplicates of head that base does not have.
func NewDuplicates(base, head []Duplicate) []Duplicate {
	return group.Introduced(base, head, func(d Duplicate) [2]string { return [2]string{d.Under, d.Key} })
}

// Error says why a file cannot be read, and what to do about it.
type Error struct {
	Line    int
	Message string
	Limit   bool // the file is past a limit, and may well be valid
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Errorf returns the error for a mistake at a line.
func Errorf(line int, format string, args ...any) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

// Parse reads one YAML document. Any error is an *Error.
func Parse(data []byte) (*Document, error) { return parseBelow(data, 0) }

// parseBelow is Parse for a part of a file. It adds linesBefore to each line number.
func parseBelow(data []byte, linesBefore int) (*Document, error) {
	if err := cmp.Or(checkEncoding(data), checkSize(data)); err != nil {
		return nil, err
	}
	root, err := decode(data)
	if err != nil {
		return nil, explain(data, err)
	}
	if root == nil {
		return &Document{}, nil
	}
	b := builder{linesBefore: linesBefore, anchors: map[*yaml.Node]*Node{}}
	node := b.build(root, 0)
	if b.err != nil {
		return nil, b.err
	}
	return &Document{Root: node, Duplicates: b.duplicates, anchored: len(b.anchors) > 0}, nil
}

// checkSize estimates the number of values before parsing, from the characters that can start one.
func checkSize(data []byte) *Error {
	if len(data) <= maxValues {
		return nil
	}
	values, line := 0, 1
	for i, c := range data {
		switch c {
		case '\n':
			line++
		case ',', '[', '{':
			values++
		case ':', '-', '?':
			if i+1 == len(data) || data[i+1] <= ' ' || data[i+1] > '~' {
				values++
			}
		}
		if values > maxValues {
			return &Error{Line: line, Limit: true,
				Message: "The file is past the limit of 500,000 values, counted by its commas, colons and list items. Split it."}
		}
	}
	return nil
}

func decode(data []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	switch err := decoder.Decode(&second); {
	case err == nil:
		return nil, &Error{Line: second.Line, Message: "A second YAML document starts here, but the file must hold just one. Remove the `---`."}
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return first.Content[0], nil
}
