package setup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

var (
	// Only scripts that are named for merging are read, as each file costs the doctor a call.
	mergeScript = lazy.Regexp(`(?i)(?:merge|\bland)[^/.]*(?:\.(?:sh|bash|py|[cm]?js|ts))?$`)
	testFile    = lazy.Regexp(`(?i)(?:^|[^a-z])tests?[^a-z]`)
	watchCall   = lazy.Regexp(`\bgh\W+pr\W+checks\b.*--watch\b`)
	waitAction  = lazy.Regexp(`\buses:.*/(?:wait-on-check-action|wait-for-status-checks|merge-gatekeeper|allcheckspassed)@`)
	namedChecks = lazy.Regexp(`(?m)^\s*(?:check-name|check-regexp|match_pattern|checks_include):`)
)

// findWaiter returns FILE:LINE of a merge script or workflow that waits for every check, or "".
func findWaiter(ctx context.Context, commit *repo.Commit) (string, error) {
	for _, file := range commit.Paths() {
		merges := mergeScript().MatchString(file) && !testFile().MatchString(file)
		if !merges && !actions.IsWorkflow(file) {
			continue
		}
		data, err := commit.Read(ctx, file)
		if err != nil && !errors.Is(err, repo.ErrTooLarge) {
			return "", err
		}
		if line := waitsAt(string(data)); line > 0 {
			return fmt.Sprintf("%s:%d", file, line), nil
		}
	}
	return "", nil
}

// waitsAt returns the line at which a file waits for every check, or 0.
func waitsAt(text string) int {
	var command string
	first := 1
	for i, line := range strings.Split(text, "\n") {
		line, continues := strings.CutSuffix(strings.TrimSpace(line), `\`)
		command += line
		if continues {
			continue
		}
		watchesAll := watchCall().MatchString(command) && !strings.Contains(command, "--required")
		awaitsAll := waitAction().MatchString(command) && !namedChecks().MatchString(text)
		if !strings.HasPrefix(command, "#") && (watchesAll || awaitsAll) {
			return first
		}
		command, first = "", i+2
	}
	return 0
}
