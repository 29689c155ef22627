// Package recipe works out the command that an engine's official recipes give for
// a model and a GPU, and compares a launch with it.
package recipe

import (
	released "github.com/sweepgate/sweepgate/pkg/internal/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

type (
	// Comparison is part of review.Alignment.
	Comparison = released.Comparison
	// Difference is part of a Comparison.
	Difference = released.Difference
	// Kind is part of a Comparison.
	Kind = released.Kind
)

// The kinds of comparison.
const (
	Recipe = released.Recipe
	Cell   = released.Cell
	Table  = released.Table
	NoCell = released.NoCell
	Code   = released.Code
	None   = released.None
)

// Book is a copy of one engine's official recipes. It is not safe for concurrent use.
type Book interface {
	Compare(launch.Launch, Target) Comparison
}

// Target is what a launch serves, and on what.
type Target struct{ Model, GPU, Precision string }

// Files are those of a book. The readers return nil for a file that is missing or
// does not parse, and must be safe for concurrent use.
type Files struct {
	// Folder is where Paths start in their repository, or "".
	Folder string
	Paths  []string
	YAML   func(path string) *yamlx.Node
	// Constant reads the literal that a JavaScript file declares under a name, or says why it cannot.
	Constant func(path, name string) (*yamlx.Node, *yamlx.Error)
}
