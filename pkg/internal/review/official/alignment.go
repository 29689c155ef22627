// Package official compares the launches in a change with vLLM's recipes and SGLang's cookbook.
package official

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Result is the outcome of comparing a change's launches.
type Result struct {
	Alignments []Alignment // never nil
	Failures   []Failure
}

// Failure says why an engine's recipes could not be read. Path and Line are those of the first launch that needed them.
type Failure struct {
	Engine *shell.Engine
	Path   string
	Line   int
	Err    error
}

// Alignment compares a launch with its model's official recipe. If the launch's points
// give different comparisons, there is one Alignment for each.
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
	Comparison

	// ofSomePoints is set if the launch has other alignments too.
	ofSomePoints bool
}

// Differs reports whether the launch departs from the recipe, or runs on a GPU that the recipe has not verified.
func (a Alignment) Differs() bool {
	return a.Recipe != "" && a.Kind != Code && (len(a.Missing)+len(a.Different) > 0 || !a.Verified && a.Kind != Table)
}

// LaunchKey is equal for the alignments of one launch.
func (a Alignment) LaunchKey() [4]string {
	return [4]string{a.Path, strconv.Itoa(a.Line), a.Model, a.GPU}
}

// recipeSource is one engine's official recipes. It is not safe for concurrent use.
type recipeSource interface {
	compare(shell.Launch, target) Comparison
	// Err and Close are those of change.Tree. A source has its own tree, so that a failed read does not fail the review.
	Err() error
	Close()
}

// Compare compares the launches that a change writes, or uses for a new model or GPU.
func Compare(ctx context.Context, c *change.Change) Result {
	result := Result{Alignments: []Alignment{}}
	add := func(engine *shell.Engine, repository string, open func(context.Context, change.Input) (recipeSource, error)) {
		launches := findLaunches(c, engine)
		if len(launches) == 0 {
			return
		}
		source, err := open(ctx, c.Input)
		if err == nil {
			defer source.Close()
			alignments := align(source, launches, repositoryURL(c.RepoURL, repository))
			if err = source.Err(); err == nil {
				result.Alignments = append(result.Alignments, alignments...)
				return
			}
		}
		result.Failures = append(result.Failures, Failure{engine, launches[0].path, launches[0].Line, err})
	}
	enabled := c.Settings.Rules["recipe-alignment"] != config.Off
	if enabled && c.Recipes != nil {
		add(shell.VLLM, cmp.Or(c.Settings.Recipes, "vllm-project/recipes"), openVLLMRecipes)
	}
	if enabled && c.Cookbook != nil {
		add(shell.SGLang, cmp.Or(c.Settings.Cookbook, "sgl-project/sglang"), openCookbook)
	}
	return result
}

// repositoryURL returns the address of the files of another repository, on the same host as ownURL.
func repositoryURL(ownURL, repository string) url.URL {
	address := url.URL{Scheme: "https", Host: "github.com", Path: "/" + repository + "/blob/HEAD/"}
	if own, err := url.Parse(ownURL); err == nil && own.Host != "" {
		address.Scheme, address.Host = own.Scheme, own.Host
	}
	return address
}

// align compares each launch, and merges the points of a launch that have the same comparison.
func align(source recipeSource, launches []*launch, files url.URL) []Alignment {
	all := group.Map(launches, func(l *launch) Alignment {
		return Alignment{Path: l.path, Line: l.Line, Model: l.model, GPU: l.gpu, Engine: l.engine, Points: l.points, Comparison: source.compare(l.Launch, l.target)}
	})
	var merged []Alignment
	for _, ofLaunch := range group.By(all, Alignment.LaunchKey) {
		outcomes := group.By(ofLaunch, func(a Alignment) string { return fmt.Sprintf("%#v", a.Comparison) })
		for _, same := range outcomes {
			a, address := same[0], files
			a.Points, a.ofSomePoints = append([]matrix.Point{}, slices.Compact(pointsOf(same))...), len(outcomes) > 1
			if address.Path += a.Recipe; a.Recipe != "" {
				a.URL = address.String()
			}
			merged = append(merged, a)
		}
	}
	return merged
}

func pointsOf(alignments []Alignment) []matrix.Point {
	return group.FlatMap(alignments, func(a Alignment) []matrix.Point { return a.Points })
}
