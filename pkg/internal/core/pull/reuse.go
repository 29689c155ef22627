package pull

import (
	"slices"
	"strconv"
	"strings"
)

// needsRunID is the reuse command that means nothing alone.
const needsRunID = "/use"

// ParseReuse finds the last line of a comment that is one of the repository's reuse
// commands, with a run id or without. The id is 0 when it names no run.
func ParseReuse(body string, commands []string) (runID int64, found bool) {
	if !slices.ContainsFunc(commands, func(command string) bool { return strings.Contains(body, command) }) {
		return 0, false
	}
	for _, line := range OwnLines(body) {
		words := strings.Fields(line)
		if len(words) == 0 || !slices.Contains(commands, words[0]) {
			continue
		}
		if len(words) == 1 && words[0] != needsRunID {
			runID, found = 0, true
		} else if id, err := strconv.ParseInt(words[len(words)-1], 10, 64); len(words) == 2 && err == nil && id > 0 {
			runID, found = id, true
		}
	}
	return runID, found
}
