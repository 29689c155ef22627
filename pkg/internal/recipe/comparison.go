// Package recipe holds the types that review.Alignment exposes. Their import path
// is part of that released API, so they stay here; the code that fills them in is
// under pkg/internal/review/internal.
package recipe

// Comparison is how a launch stands to its model's official recipe. Its lists
// name flags and variables, and are never nil.
type Comparison struct {
	Kind Kind `json:"kind"`
	// Recipe is the recipe's path, or "" when the model has none.
	Recipe       string       `json:"recipe"`
	Variant      string       `json:"variant"`
	Strategy     string       `json:"strategy"`
	Verified     bool         `json:"verified"`
	VerifiedGPUs []string     `json:"verified_gpus"`
	Matching     []string     `json:"matching"`
	Missing      []string     `json:"missing"`
	Different    []Difference `json:"different"`
	// NotKnown depends on a shell variable.
	NotKnown []string `json:"not_known"`
	// Extra is what only the launch has.
	Extra []string `json:"extra"`
	// Notes are sentences on how far the comparison holds.
	Notes []string `json:"notes"`
}

// Kind says what a launch was compared with, or why it was not.
type Kind string

// The kinds of comparison.
const (
	// Recipe is a model's file in vLLM's recipes.
	Recipe Kind = "recipe"
	// Cell is one command of a page in SGLang's cookbook.
	Cell Kind = "cell"
	// Table is an entry of the cookbook's DeepSeek-R1 table, which says nothing of being verified.
	Table Kind = "table"
	// NoCell is a page that has no command for the checkpoint on the GPU.
	NoCell Kind = "no-cell"
	// Code is a page that only running would make a command of.
	Code Kind = "code"
	// None is a model without a recipe.
	None Kind = "none"
)

// Difference is a flag or variable with another value than the recipe's.
type Difference struct {
	Name   string `json:"name"`
	Launch string `json:"launch"`
	Recipe string `json:"recipe"`
}
