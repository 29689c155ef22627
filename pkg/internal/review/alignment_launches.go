package review

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/recipe"
)

func isWorkload(file string) bool { return path.Dir(file) == "workloads" && path.Ext(file) == ".yaml" }

// servedLaunch is a launch, as it is for some points.
type servedLaunch struct {
	launch.Launch
	path   string
	target recipe.Target
	points []matrix.Point
}

// launchFinder gathers one engine's launches.
type launchFinder struct {
	*change
	engine   *launch.Engine
	follower launch.Follower
	found    []*servedLaunch
	// shared holds the launches that are the same for each point.
	shared map[sharedLaunch][]*servedLaunch
}

type sharedLaunch struct {
	path    string
	variant *variant // nil in a script
	target  recipe.Target
}

// launches returns those that the change writes, or puts to a new model or GPU.
func (c *change) launches(source recipeSource) []*servedLaunch {
	f := &launchFinder{change: c, engine: source.engine, shared: map[sharedLaunch][]*servedLaunch{}}
	for _, file := range c.workloads {
		root := c.reader.yaml(c.Head, file).Root
		if l, serves := f.engine.FromWorkload(root); serves {
			f.add(file, recipe.Target{GPU: strings.ToLower(root.Get("gpu").Str())}, l)
		}
	}
	repurposed := map[string]bool{}
	for _, row := range c.newValues("model", "runner", "framework") {
		repurposed[row.Config] = true
	}
	fresh := c.diff.New()
	for i, point := range slices.Concat(fresh, c.diff.Touched) {
		row := point.Row
		if !strings.Contains(row.Settings.Get("framework").Str(), f.engine.Name) || source.singleNodeOnly && row.MultiNode() {
			continue
		}
		f.addFromRecipes(point, repurposed[row.Config], i >= len(fresh))
		scripts := c.scriptsRun(c.head, row)
		for _, file := range scripts {
			if repurposed[row.Config] || c.Base.BlobID(c.basePath(file)) != c.Head.BlobID(file) {
				f.addFromScript(point, file, scripts)
			}
		}
	}
	return f.found
}

func targetOf(row *matrix.Row) recipe.Target {
	return recipe.Target{Model: row.Settings.Get("model").Str(), GPU: strings.ToLower(row.GPU()), Precision: strings.ToLower(row.Settings.Get("precision").Str())}
}

func (f *launchFinder) add(file string, target recipe.Target, launches ...launch.Launch) []*servedLaunch {
	var added []*servedLaunch
	for _, l := range launches {
		served := &servedLaunch{Launch: l, path: file, target: target}
		served.target.Model = cmp.Or(target.Model, l.Model)
		added = append(added, served)
	}
	f.found = append(f.found, added...)
	return added
}

// share adds a point to launches that are read only for the first point.
func (f *launchFinder) share(key sharedLaunch, point matrix.Point, read func() []launch.Launch) {
	if _, known := f.shared[key]; !known {
		f.shared[key] = f.add(key.path, key.target, read()...)
	}
	for _, served := range f.shared[key] {
		served.points = append(served.points, point)
	}
}

func (f *launchFinder) addFromRecipes(point matrix.Point, repurposed, touched bool) {
	for _, use := range f.head.recipesOf(point.Row) {
		for _, v := range f.choose(f.head, use, point.Conc).nearest {
			f.share(sharedLaunch{use.file, v, targetOf(point.Row)}, point, func() []launch.Launch {
				if !repurposed && !f.isWritten(use, v, touched) {
					return nil
				}
				return f.engine.FromRoles(v.recipe)
			})
		}
	}
}

// isWritten reports whether the base's file offers the row no such variant.
func (c *change) isWritten(use recipeUse, v *variant, touched bool) bool {
	old := use
	old.file = c.basePath(use.file)
	if !touched && c.Base.BlobID(old.file) == c.Head.BlobID(use.file) {
		return false
	}
	before := c.candidates(c.base, old)
	return c.spend(use.file, len(before)*comparisonWeight) && !slices.ContainsFunc(before, func(was *variant) bool { return was.digest() == v.digest() })
}

// addFromScript takes the script as it is written where following it leads to no launch.
func (f *launchFinder) addFromScript(point matrix.Point, file string, together []string) {
	script := f.script(f.Head, file)
	var reached []launch.Launch
	if !f.follower.Spent() {
		reached = f.follower.Launches(script, f.engine, f.variablesFor(point, file, together))
	}
	for _, served := range f.add(file, targetOf(point.Row), reached...) {
		served.points = []matrix.Point{point}
	}
	if len(reached) == 0 {
		f.share(sharedLaunch{path: file, target: targetOf(point.Row)}, point, func() []launch.Launch { return script.Launches(f.engine) })
	}
}

// variablesFor returns what a script starts with: the point's settings under the
// names that the sweep gives them, and whatever the scripts around it may set.
func (c *change) variablesFor(point matrix.Point, file string, together []string) map[string]launch.Word {
	variables := map[string]launch.Word{}
	for _, other := range together {
		if other != file {
			c.scriptIfReadable(c.Head, other).MarkAssigned(variables)
		}
	}
	for name, value := range map[string]string{
		"CONC": strconv.Itoa(point.Conc), "EP_SIZE": "1", "PP_SIZE": "1", "DCP_SIZE": "1", "PCP_SIZE": "1", "DP_ATTENTION": "false",
		"SPEC_DECODING": "none", "KV_OFFLOADING": "none", "KV_OFFLOAD_BACKEND": "", "EVAL_ONLY": "false",
	} {
		variables[name] = launch.Word{Text: value}
	}
	renamed := map[string]string{"ep": "EP_SIZE", "pp": "PP_SIZE", "dp-attn": "DP_ATTENTION"}
	for _, setting := range point.Row.Settings.Fields() {
		name := cmp.Or(renamed[setting.Key], strings.ToUpper(strings.ReplaceAll(setting.Key, "-", "_")))
		// A mapping, such as a backend with its version, goes by its name.
		if value := cmp.Or(setting.Value.Get("name"), setting.Value); value.True() {
			variables[name] = launch.Word{Text: "true"}
		} else if value.IsScalar() {
			variables[name] = launch.Word{Text: value.Str()}
		}
	}
	return variables
}
