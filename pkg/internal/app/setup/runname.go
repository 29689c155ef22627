package setup

import (
	"regexp"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

var (
	workflowExpression = lazy.Regexp(`(?s)\$\{\{.*?\}\}`)
	// firstInput finds the input that an expression shows, also before an `||`.
	firstInput = lazy.Regexp(`^\$\{\{\s*(?:github\.event\.)?inputs(?:\.|\[')([\w-]+)(?:'\])?\s*(?:\|\||\}\})`)
)

// nameOfRuns derives the template for the runs that a relay starts, from its target's
// `run-name`. It is "" unless they show the pull request and its head.
func (r relay) nameOfRuns(runName string) string {
	name := workflowExpression().ReplaceAllStringFunc(strings.TrimSpace(runName), func(expression string) string {
		if input := firstInput().FindStringSubmatch(expression); input != nil {
			if form, passed := r.input(input[1]); passed {
				return form
			}
		}
		return "*"
	})
	for _, field := range []string{"{pr}", "{sha}"} {
		before, after, found := strings.Cut(name, field)
		if !found {
			return ""
		}
		name = before + field + strings.ReplaceAll(after, field, "*")
	}
	return name
}

// canShow reports whether some inputs make a `run-name` fit a template.
func canShow(runName, template string) bool {
	fixed := workflowExpression().Split(strings.TrimSpace(runName), -1)
	if len(fixed) < 2 || !strings.Contains(runName, "inputs") {
		return false
	}
	wanted := strings.Split(template, "*")
	if len(wanted) == 1 {
		return regexp.MustCompile("^" + strings.Join(group.Map(fixed, regexp.QuoteMeta), ".*") + "$").MatchString(template)
	}
	// Each has room for the other's middle, so only their ends can clash.
	start, wantedStart, end, wantedEnd := fixed[0], wanted[0], fixed[len(fixed)-1], wanted[len(wanted)-1]
	startsFit := strings.HasPrefix(start, wantedStart) || strings.HasPrefix(wantedStart, start)
	endsFit := strings.HasSuffix(end, wantedEnd) || strings.HasSuffix(wantedEnd, end)
	return startsFit && endsFit
}
