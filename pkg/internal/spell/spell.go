// Package spell finds the name that someone probably meant.
package spell

import "github.com/agnivade/levenshtein"

// Nothing this long is a slip of the hand, and comparing it is slow.
const maxLength = 256

// Nearest returns the candidate that is the fewest edits from name, and that
// number. The earliest wins a tie. It returns "" if none is within limit edits.
func Nearest(name string, candidates []string, limit int) (nearest string, edits int) {
	edits = limit + 1
	if len(name) > maxLength {
		return "", edits
	}
	for _, candidate := range candidates {
		if gap := len(candidate) - len(name); max(gap, -gap) >= edits {
			continue
		}
		if distance := levenshtein.ComputeDistance(name, candidate); distance < edits {
			nearest, edits = candidate, distance
		}
	}
	return nearest, edits
}
