package pull

import (
	"fmt"
	"strconv"
	"strings"
)

// CheckID is what a check run's external id holds. A fork's check events name
// their pull request in no other way.
type CheckID struct {
	Number int
	// Digest is of the check's content.
	Digest string
	// Sweep and Attempt are those that the check shows, if any.
	Sweep   string
	Attempt int
}

func (c CheckID) String() string {
	if c.Sweep == "" {
		return fmt.Sprintf("%d:%s", c.Number, c.Digest)
	}
	return fmt.Sprintf("%d:%s:%s:%d", c.Number, c.Digest, c.Sweep, c.Attempt)
}

// ParseCheckID leaves zero what it cannot read.
func ParseCheckID(text string) CheckID {
	parts := append(strings.Split(text, ":"), "", "", "")
	number, _ := strconv.Atoi(parts[0])
	attempt, _ := strconv.Atoi(parts[3])
	return CheckID{max(number, 0), parts[1], parts[2], attempt}
}
