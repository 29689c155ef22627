package yamlx

import "github.com/sweepgate/sweepgate/pkg/internal/util/group"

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
