// Package change loads what the rules look at: both sides of a pull request, and how they differ.
package change

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Input is what a review is made from.
type Input struct {
	// Base is the merge base of the target branch and Head.
	Base, Head *repo.Commit
	// Tip is the target branch's tip. If it is nil, the review does not look for conflicts.
	Tip *repo.Commit
	// Trusted is the default branch's tip, which the schemas are read from. It defaults to Tip, and then to Base.
	Trusted *repo.Commit
	// Unmergeable is true if GitHub says that Head conflicts with the target branch.
	Unmergeable bool
	Settings    config.Settings
	// PR is the pull request's number, or 0 if it is not known.
	PR int
	// Fork is set if the pull request comes from a fork.
	Fork bool
	// RepoURL is the repository's web address. It defaults to the address in the changelog's links.
	RepoURL string
	// Recipes returns the official vLLM recipes. It may be nil, and is called only if there is a launch to compare.
	Recipes func(context.Context) (*repo.Commit, error)
	// Cookbook is like Recipes, for one folder of SGLang's repository. It returns fs.ErrNotExist if there is no such folder.
	Cookbook func(ctx context.Context, folder string) (*repo.Commit, error)
	// Today is compared with the dates on which models are retired.
	Today time.Time
	// SkipInputs saves the work of telling the points' files apart, for a caller that needs no point's ID.
	SkipInputs bool
	// Cache may be nil.
	Cache *Cache
}

// EditsSettings reports whether the change edits the settings file. If the default branch's settings
// are invalid, such a change is reviewed with the defaults, so that it can repair them.
func (in Input) EditsSettings() bool {
	return in.Base.BlobID(config.Path) != in.Head.BlobID(config.Path)
}

// Change is a loaded pull request. Callers must not modify it, or use it from several goroutines.
// Its methods read more files on demand. If a read fails the file looks empty, so check Head.Err at the end.
type Change struct {
	Input
	// Base, Head and Trusted stand for the commits of the same names in Input.
	Base, Head *Side
	Trusted    Tree
	// Changed lists the paths that are added, edited or deleted.
	Changed []string
	// Markers holds the first new conflict marker of each file, and Faults holds why a file does not parse at head.
	Markers map[string]Marker
	Faults  map[string]*yamlx.Error
	// Unread lists the files that do not parse at base or head.
	Unread []string
	// MastersParse is false if a master does not parse at head, so that its configs are not known.
	MastersParse bool

	Log       Log
	Workloads Workloads
	Diff      matrix.Diff
	Plan      matrix.Plan
	// NewRows are the rows that have a point which the base lacks.
	NewRows []*matrix.Row
	// RecipeRefs are the recipes of NewRows, and of the rows whose files are edited.
	RecipeRefs []RecipeRef

	// maybeTouched are the points that both sides have, and that may run an edited file.
	maybeTouched []matrix.Point
	renames      func() map[string]*matrix.Config
}

// Load reads a change. Unless it fails, the caller must call Head.Close. Passing a limit gives a *LimitError.
func Load(ctx context.Context, in Input) (*Change, error) {
	head := OpenTree(ctx, in.Cache, in.Head)
	c := &Change{
		Input: in, Trusted: Tree{cmp.Or(in.Trusted, in.Tip, in.Base), head.reader},
		Base: Tree{in.Base, head.reader}.Side(in.Settings.Paths), Head: head.Side(in.Settings.Paths),
		Changed: repo.Changed(in.Base, in.Head), Markers: map[string]Marker{}, Faults: map[string]*yamlx.Error{}, Unread: []string{},
	}
	c.renames = sync.OnceValue(c.findRenames)
	steps := []func(){c.checkFileCount, c.readFiles, c.readEntryFiles, c.joinMasters, c.checkSelection, c.compare, c.loadRecipes, c.selectPlan, c.loadWorkloads}
	for _, step := range steps {
		step()
		if err := head.Err(); err != nil {
			head.Close()
			return nil, err
		}
	}
	slices.Sort(c.Unread)
	c.Unread = slices.Compact(c.Unread)
	return c, nil
}

// readFiles reads, in parallel, the files that every review needs.
func (c *Change) readFiles() {
	work := pool.New().WithMaxGoroutines(parallelReads)
	for _, s := range []*Side{c.Head, c.Base} {
		for i, file := range s.Masters {
			work.Go(func() { s.masters[i] = s.parseMaster(file) })
		}
	}
	work.Go(c.readChangelog)
	var runners *File
	work.Go(func() { runners = c.Head.YAML(c.Head.Runners) })
	markers := make([]Marker, len(c.Changed))
	for i, file := range c.Changed {
		work.Go(func() { markers[i] = c.findMarker(file) })
	}
	work.Wait()
	c.noteFault(runners, c.Base.Runners, c.Head.Runners)
	for i, marker := range markers {
		if marker != (Marker{}) {
			c.Markers[c.Changed[i]] = marker
		}
	}
}

// noteFault records why a head file does not parse, unless the base has the same content.
func (c *Change) noteFault(file *File, basePath, headPath string) {
	if file.Fault != nil && c.Differs(basePath, headPath) {
		c.Faults[headPath] = file.Fault
	}
}

// joinMasters builds both matrices. A master that does not parse is replaced
// by the other side's version of it, so that its configs look unchanged.
func (c *Change) joinMasters() {
	c.MastersParse = true
	for own, other := range map[*Side]*Side{c.Base: c.Head, c.Head: c.Base} {
		files := slices.Clone(own.masters)
		for i, name := range own.Masters {
			if files[i].Fault == nil {
				continue
			}
			otherName, otherFile := other.Master(name)
			if own == c.Head {
				c.noteFault(files[i], otherName, name)
				c.MastersParse = false
			}
			c.Unread, files[i] = append(c.Unread, name), otherFile
		}
		masters := mastersOf(files)
		own.Matrix = matrix.New(masters...)
		if limit, past := errors.AsType[*yamlx.Error](matrix.CheckTogether(masters...)); past && own == c.Head {
			own.reader.stop(masters[len(masters)-1].Path, limit.Message)
		}
	}
}

// Differs reports whether a file of the base and a file of the head have different content.
func (c *Change) Differs(basePath, headPath string) bool {
	return c.Base.BlobID(basePath) != c.Head.BlobID(headPath)
}

// Edits reports whether the change adds, edits or deletes the file at a path.
func (c *Change) Edits(file string) bool { return c.Differs(file, file) }

// BasePath returns the path that a head file had at base, or "" for a new file.
// A deleted file with the same content or the same name counts as moved.
func (c *Change) BasePath(file string) string {
	if c.Base.Has(file) {
		return file
	}
	for _, old := range c.Changed {
		if !c.Head.Has(old) && (!c.Differs(old, file) || path.Base(old) == path.Base(file)) {
			return old
		}
	}
	return ""
}

// AddsToCode reports whether a changed program gains a word as a string or as a `case` pattern. If so, the change teaches it that word.
func (c *Change) AddsToCode(word string) bool {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(word, ""))
	use := regexp.MustCompile(`["']` + quoted + `["']|(?m:^|[ \t|])` + quoted + `[|)]`)
	return slices.ContainsFunc(c.Changed, func(file string) bool {
		return (path.Ext(file) == ".py" || path.Ext(file) == ".sh") && use.Match(c.Head.Text(file)) && !use.Match(c.Base.Text(c.BasePath(file)))
	})
}

// EditsKnownFiles reports whether the change edits the settings, the runners, a master, the changelog or a workload.
func (c *Change) EditsKnownFiles() bool {
	return c.Workloads.Edited || slices.ContainsFunc(c.Changed, func(file string) bool {
		return c.isPlanSource(file) || file == config.Path || file == c.Base.Runners || file == c.Head.Runners
	})
}

// SendsPlan reports whether the change's sweep goes to a workflow that declares the input `plan`.
func (c *Change) SendsPlan() bool {
	sweep := c.Settings.Sweep
	if c.Plan.Empty() || len(c.Plan.Workloads) > 0 || !sweep.Dispatches(c.Fork) {
		return false
	}
	inputs := c.Trusted.YAML(".github/workflows/"+sweep.Workflow).Root.Get("on", "workflow_dispatch", "inputs")
	return slices.ContainsFunc(inputs.Fields(), func(input yamlx.Pair) bool { return sweep.ValueOf(input.Key) == "plan" })
}

// SettingsMistakes returns the mistakes in the head's settings file.
func (c *Change) SettingsMistakes(ruleIDs []string) config.Mistakes {
	_, err := config.Load(c.Head.reader.ctx, c.Head.Commit, ruleIDs)
	mistakes, invalid := errors.AsType[config.Mistakes](err)
	if !invalid {
		c.Head.reader.fail(err)
	}
	return mistakes
}
