package official

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
)

// target is the model that a launch serves, and the GPU that it runs on.
type target struct{ model, gpu, precision string }

func targetOf(row *matrix.Row) target {
	return target{row.Setting("model"), strings.ToLower(row.GPU()), strings.ToLower(row.Setting("precision"))}
}

// launch is a server's command, with the points that run it.
type launch struct {
	shell.Launch
	target
	engine, path string
	points       []matrix.Point
}

// launchFinder gathers one engine's launches.
type launchFinder struct {
	*change.Change
	engine    *shell.Engine
	evaluator shell.Evaluator
	found     []*launch
	// shared holds the launches that do not depend on the point.
	shared memo.Map[sharedKey, []*launch]
}

type sharedKey struct {
	path    string
	variant *recipe.Variant // nil in a script
	target  target
}

func findLaunches(c *change.Change, engine *shell.Engine) []*launch {
	f := &launchFinder{Change: c, engine: engine}
	for _, file := range c.Changed {
		if path.Dir(file) == workload.Folder && path.Ext(file) == ".yaml" {
			root := c.Head.YAML(file).Root
			if l, hasModel := engine.FromWorkload(root); hasModel {
				f.add(file, target{gpu: strings.ToLower(root.Get("gpu").Str())}, nil, l)
			}
		}
	}
	// In a config with a new model, runner or framework, even an unchanged launch is compared.
	retargeted := group.Set(c.RowsWithNew("model", "runner", "framework"), (*matrix.Row).ConfigKey)
	newPoints := c.Diff.New()
	for i, point := range slices.Concat(newPoints, c.Diff.Touched) {
		row := point.Row
		// Only the cookbook's single-node commands are read.
		if !strings.Contains(row.Setting("framework"), engine.Name) || engine == shell.SGLang && row.MultiNode() {
			continue
		}
		for _, ref := range c.Head.RecipesOf(row) {
			f.addFromRecipe(point, ref, retargeted[row.Config], i >= len(newPoints))
		}
		scripts := c.Head.Scripts(row)
		for _, file := range scripts {
			if retargeted[row.Config] || c.Differs(c.BasePath(file), file) {
				f.addFromScript(point, file, scripts)
			}
		}
	}
	return f.found
}

func (f *launchFinder) add(file string, t target, points []matrix.Point, launches ...shell.Launch) []*launch {
	added := group.Map(launches, func(l shell.Launch) *launch {
		return &launch{l, target{cmp.Or(t.model, l.Model), t.gpu, t.precision}, f.engine.Name, file, points}
	})
	f.found = append(f.found, added...)
	return added
}

// addShared adds a point to some launches. It calls read only for the first point with that key.
func (f *launchFinder) addShared(key sharedKey, point matrix.Point, read func() []shell.Launch) {
	for _, l := range f.shared.Get(key, func() []*launch { return f.add(key.path, key.target, nil, read()...) }) {
		l.points = append(l.points, point)
	}
}

// addFromRecipe skips the variants that the base had too, unless the config is retargeted.
func (f *launchFinder) addFromRecipe(point matrix.Point, ref change.RecipeRef, retargeted, touched bool) {
	for _, variant := range ref.Choose(point.Conc).Nearest {
		f.addShared(sharedKey{ref.File, variant, targetOf(point.Row)}, point, func() []shell.Launch {
			old := ref
			old.Side, old.File = f.Base, f.BasePath(ref.File)
			if retargeted || (touched || f.Differs(old.File, ref.File)) && !old.Offers(variant) {
				return f.engine.FromRoles(variant.Root)
			}
			return nil
		})
	}
}

// addFromScript evaluates a script for one point. If that reaches no launch, it follows all branches.
func (f *launchFinder) addFromScript(point matrix.Point, file string, rowScripts []string) {
	evaluate := func(variables map[string]shell.Word) []shell.Launch {
		all := f.evaluator.Evaluate(f.RequiredScript(file), nil, variables).Launches
		return group.Filter(all, func(l shell.Launch) bool { return l.Engine == f.engine })
	}
	if len(f.add(file, targetOf(point.Row), []matrix.Point{point}, evaluate(f.Head.VariablesFor(point, file, rowScripts))...)) == 0 {
		f.addShared(sharedKey{path: file, target: targetOf(point.Row)}, point, func() []shell.Launch { return evaluate(nil) })
	}
}
