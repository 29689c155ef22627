package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Alignment is a launch beside its model's official recipe. A launch has one for
// each way in which it comes out for its points.
type Alignment struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Model  string `json:"model"`
	GPU    string `json:"gpu"`
	Engine string `json:"engine"`
	// Points is empty for a workload.
	Points []matrix.Point `json:"points"`
	// URL is the web address of the recipe's file, or "".
	URL string `json:"url"`
	recipe.Comparison

	// ofSomePoints is set when other points of the launch come out otherwise.
	ofSomePoints bool
}

// Differs reports whether the launch departs from a recipe, or runs on a GPU that it does not vouch for.
func (a Alignment) Differs() bool {
	if a.Recipe == "" || a.Kind == recipe.Code {
		return false
	}
	return len(a.Missing)+len(a.Different) > 0 || !a.Verified && a.Kind != recipe.Table
}

// launchID is equal for the alignments of one launch.
type launchID struct {
	path       string
	line       int
	model, gpu string
}

func (a Alignment) launch() launchID { return launchID{a.Path, a.Line, a.Model, a.GPU} }

var recipeAlignment = Rule{
	ID: "recipe-alignment", Level: config.Notice,
	Doc: "A new or edited vLLM or SGLang launch lacks or changes something that the model's official recipe has, or its GPU is not among the recipe's verified ones. " +
		"It only advises, as there are good reasons to depart from a recipe. It needs `recipes` or `cookbook` in the settings, or `check --recipes` or `--cookbook`.",
	run: func(p *ruleRun) {
		for _, outcomes := range group.By(p.alignments, Alignment.launch) {
			if differing := slices.DeleteFunc(slices.Clone(outcomes), func(a Alignment) bool { return !a.Differs() }); len(differing) > 0 {
				reportOutcomes(p, differing, len(differing) < len(outcomes))
			}
		}
		for _, unread := range p.unreadBooks {
			p.report(unread.path, unread.line, unread.source.unreadSubject, "%s: %s.", unread.source.unreadMessage, quote(unread.err.Error()))
		}
	},
}

// reportOutcomes gives one launch one notice.
func reportOutcomes(p *ruleRun, outcomes []Alignment, ofSomePoints bool) {
	first := outcomes[0]
	var departures []string
	for _, a := range outcomes {
		departures = append(departures, strings.ReplaceAll(fmt.Sprint(a.Missing), "--no-", "--")+" "+fmt.Sprint(a.Different))
	}
	slices.Sort(departures)
	cure := "Follow the recipe, or say in the pull request why not."
	if first.Kind == recipe.NoCell {
		cure = "Add one there, or say in the pull request why not."
	}
	p.report(first.Path, first.Line, first.Path+first.Model+first.GPU, "%s %s", describeOutcomes(outcomes, ofSomePoints), cure).
		isAbout(first.Path, first.Model, first.GPU, strings.Join(slices.Compact(departures), " "))
}
