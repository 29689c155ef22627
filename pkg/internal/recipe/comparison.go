// Package recipe holds the types that review.Alignment exposes. Their import path
// is part of that released API, so they stay here; the code that fills them in is
// under pkg/review/internal.
package recipe

// Comparison is how a launch stands to its model's official recipe. Its lists
// name flags and variables, and are never nil.
type Comparison struct {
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
}

// Difference is a flag or variable with another value than the recipe's.
type Difference struct {
	Name   string `json:"name"`
	Launch string `json:"launch"`
	Recipe string `json:"recipe"`
}
