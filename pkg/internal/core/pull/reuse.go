package pull

import (
	"strconv"
	"strings"
)

// ParseReuse finds a comment's last `/reuse-sweep-run [ID]` or `/use ID`. The
// id is 0 when it names no run.
func ParseReuse(body string) (runID int64, found bool) {
	if !strings.Contains(body, "/reuse-sweep-run") && !strings.Contains(body, "/use") {
		return 0, false
	}
	for _, line := range OwnLines(body) {
		switch words := strings.Fields(line); {
		case len(words) == 1 && words[0] == "/reuse-sweep-run":
			runID, found = 0, true
		case len(words) == 2 && (words[0] == "/reuse-sweep-run" || words[0] == "/use"):
			if id, err := strconv.ParseInt(words[1], 10, 64); err == nil && id > 0 {
				runID, found = id, true
			}
		}
	}
	return runID, found
}
