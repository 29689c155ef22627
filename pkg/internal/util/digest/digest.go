// Package digest makes the short hashes that keys are built from. Some are stored, so the hash must not change.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// Of hashes a set of texts. Their order and repeats make no difference.
func Of(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(texts))), "\x00")))
	return hex.EncodeToString(sum[:16])
}
