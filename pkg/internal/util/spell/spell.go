// Package spell finds the name that someone probably meant.
package spell

import (
	"slices"

	"github.com/agnivade/levenshtein"
)

// A longer name is not a typo, and comparing it is slow.
const maxLength = 256

// The most pairs of letters that one search compares.
const maxWork = 20_000_000

// Nearest returns the candidate that is the fewest edits from name, and that
// number. The earliest wins a tie. It returns "" if none is within limit edits.
func Nearest(name string, candidates []string, limit int) (nearest string, edits int) {
	edits = limit + 1
	if len(name) > maxLength {
		return "", edits
	}
	work := 0
	for _, candidate := range candidates {
		if gap := len(candidate) - len(name); max(gap, -gap) >= edits {
			continue
		}
		work += len(name) * len(candidate)
		if work > maxWork {
			return "", limit + 1
		}
		if distance := levenshtein.ComputeDistance(name, candidate); distance < edits {
			nearest, edits = candidate, distance
		}
	}
	return nearest, edits
}

// IsOnly reports whether nearest is within two edits of name, and no other candidate is as near.
func IsOnly(name, nearest string, candidates []string) bool {
	edits := levenshtein.ComputeDistance(name, nearest)
	rival, _ := Nearest(name, slices.DeleteFunc(slices.Clone(candidates), func(c string) bool { return c == nearest }), edits)
	return edits <= 2 && rival == ""
}
