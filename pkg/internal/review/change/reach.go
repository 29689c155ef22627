package change

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
)

// reach tells which changed files a row may run. It goes by file names alone, as scripts build
// their folders from variables. So it may find too many files, which only costs a measurement.
type reach struct {
	*Change
	changed []string
	// isNarrow holds the changed files that only some rows run. isRowFile holds the launch scripts and recipes of all rows.
	isNarrow, isRowFile map[string]bool
	mayStart            func(file string, row *matrix.Row) bool
	byName              map[string][]string
	links, launchers    []string
	references          memo.Map[string, shell.References] // by path
}

func newReach(c *Change, changed []string) *reach {
	all := c.Head.AllPaths()
	r := &reach{
		Change: c, changed: changed, mayStart: c.Head.LauncherTest(),
		links:     group.Filter(all, func(file string) bool { return c.Head.Entry(file).IsLink() }),
		launchers: group.Filter(all, func(file string) bool { return isLauncher(file) || path.Base(file) == "launch.sh" }),
		isRowFile: map[string]bool{}, byName: map[string][]string{},
	}
	for _, file := range all {
		r.byName[path.Base(file)] = append(r.byName[path.Base(file)], file)
	}
	for _, s := range []*Side{c.Base, c.Head} {
		for _, row := range s.Matrix.AllRows() {
			for _, file := range slices.Concat(s.Files.Of(row), s.RecipeFiles(row), s.Files.MultiNodeScripts(row)) {
				r.isRowFile[file] = true
			}
		}
	}
	r.isNarrow = group.Set(group.Filter(changed, func(file string) bool {
		isFindable := slices.Equal(shell.FileNames(path.Base(file)), []string{path.Base(file)})
		return isFindable && (isLauncher(file) || r.isRowFile[file] || r.isRecipe(file))
	}), group.Self)
	return r
}

func isYAML(file string) bool { return path.Ext(file) == ".yaml" || path.Ext(file) == ".yml" }

// isRecipe also knows a recipe that no row names by its path.
func (r *reach) isRecipe(file string) bool {
	has := func(key string) bool { return r.Head.YAML(file).Root.Get(key) != nil }
	return isYAML(file) && strings.Contains(file, "/srt-slurm-recipes/") && slices.ContainsFunc([]string{"base", "model", "roles"}, has)
}

func (r *reach) filesNamed(names []string) []string {
	return group.FlatMap(names, func(name string) []string { return r.byName[name] })
}

// follow returns the given files and all that they lead to. A symbolic link leads to its target, and another file to next(file).
func (t Tree) follow(files []string, next func(file string) []string) []string {
	var found []string
	for seen := map[string]bool{}; len(files) > 0 && t.reader.spend(files[0], comparisonBytes); files = files[1:] {
		if file := files[0]; !seen[file] {
			seen[file], found = true, append(found, file)
			files = append(append(files, t.linkTargets(file)...), next(file)...)
		}
	}
	return found
}

// ownFiles returns a row's launch scripts, with the siblings and other launch scripts that they source or run.
// It adds the files that the row's settings name, such as a recipe that the launcher copies from another folder.
func (r *reach) ownFiles(row *matrix.Row) []string {
	recipes := r.Head.RecipeFiles(row)
	resolved := group.Set(group.Filter(recipes, r.Head.Has), path.Base)
	if slices.Equal(group.Filter(recipes, r.Head.Has), recipes) {
		recipes = nil // otherwise the shared blocks lie under a recipe that is not known, so their bytes count
	}
	named := group.Filter(shell.FileNames(row.Settings.String()), func(name string) bool { return !resolved[name] && (isYAML(name) || path.Ext(name) == ".sh") })
	links := group.Filter(r.links, func(link string) bool { return strings.HasPrefix(path.Base(link), row.ScriptStem()) })
	direct := slices.Concat(recipes, r.Head.Scripts(row), r.Head.Files.MultiNodeScripts(row), links, r.filesNamed(named))
	return r.Head.follow(direct, func(script string) []string {
		if path.Ext(script) != ".sh" {
			return nil
		}
		invoked := r.filesNamed(r.Head.Script(script).SiblingsInvoked())
		return group.Filter(invoked, func(file string) bool { return path.Dir(file) == path.Dir(script) || r.isRowFile[file] })
	})
}

// changedFilesReaching returns the changed files, other than own, that a row may run. A narrow file reaches the row
// if it is the row's launcher, or if a file that the row may run names it or runs a path that cannot be resolved.
func (r *reach) changedFilesReaching(row *matrix.Row, own []string) []string {
	others := group.Filter(r.changed, func(file string) bool { return !slices.Contains(own, file) })
	isCertain := func(file string) bool { return !r.isNarrow[file] || isLauncher(file) && r.mayStart(file, row) }
	if group.CountIf(others, isCertain) == len(others) {
		return others
	}
	launchers := group.Filter(r.launchers, func(file string) bool { return r.mayStart(file, row) })
	run := r.Head.follow(slices.Concat(own, launchers), func(file string) []string {
		return group.Filter(r.filesNamed(r.referencesOf(file).InCode), func(named string) bool {
			return slices.Contains([]string{"", ".sh", ".bash", ".env", ".slurm", ".sub", ".py"}, path.Ext(named))
		})
	})
	return group.Filter(others, func(file string) bool {
		return isCertain(file) || slices.ContainsFunc(run, func(by string) bool { return by == file || r.mayReferTo(by, file) })
	})
}

func (r *reach) mayReferTo(by, file string) bool {
	references := r.referencesOf(by)
	if references.Anywhere[path.Base(file)] {
		return true
	}
	return slices.ContainsFunc(references.Unresolved, func(written string) bool {
		// A launcher builds the path of each row's script or recipe from variables, and launch.sh that of each runner's launcher.
		if strings.Contains("/"+by, "/runners/") {
			return strings.Contains(written, "launch_")
		}
		return path.Base(by) != "launch.sh" && isYAML(written) == isYAML(file)
	})
}

func (r *reach) referencesOf(file string) shell.References {
	return r.references.Get(file, func() shell.References {
		references := shell.ReferencesIn(string(r.Head.Text(file)))
		if isYAML(file) {
			references = shell.References{InCode: references.InCode, Anywhere: group.Set(references.InCode, group.Self)}
		} else if path.Ext(file) != ".py" {
			references.Unresolved = append(references.Unresolved, r.Head.Script(file).UnresolvedTargets()...)
		}
		return references
	})
}

var (
	sharedCode = lazy.Regexp(`^(runners/|(benchmarks|utils|infx)/.*\.(sh|slurm|sub|py)$)`)
	// Documents, tests, and the recipes and MODEL_PRECISION_GPU scripts of single points.
	notShared = lazy.Regexp(`\.md$|(^|/)(tests?|deprecated|srt-slurm-recipes)/|(^|/)test_|^benchmarks/.*[^/_]_(fp|bf|int|nvfp|mxfp)\d+_[^/]+\.sh$`)
)

// IsSharedCode reports whether a path is that of a launcher, or of a library that any point may run.
func IsSharedCode(root, file string) bool {
	inside := strings.TrimPrefix(file, root+"/")
	return sharedCode().MatchString(inside) && !notShared().MatchString(inside)
}

func isLauncher(file string) bool {
	folder, name := path.Split("/" + file)
	return strings.HasSuffix(folder, "/runners/") && strings.HasPrefix(name, "launch_") && strings.HasSuffix(name, ".sh")
}

// LauncherTest returns a test that is false if a file is the launcher only of runners that a row does not use.
// The runner NAME_01 starts runners/launch_NAME.sh, and the runners file lists each label's runners.
func (s *Side) LauncherTest() func(file string, row *matrix.Row) bool {
	root, labelsOf, isListed := s.YAML(s.Runners).Root, map[string][]string{}, map[string]bool{}
	for _, label := range cmp.Or(root.Get("labels"), root).Fields() {
		for _, runner := range label.Value.Elements() {
			name, _, _ := strings.Cut(runner.Str(), "_")
			launcher := path.Join(s.Root, "runners", "launch_"+name+".sh")
			for _, file := range append(s.linkTargets(launcher), launcher) {
				labelsOf[path.Base(file)], isListed[label.Key] = append(labelsOf[path.Base(file)], label.Key), true
			}
		}
	}
	gpus := group.Set(s.Matrix.AllRows(), (*matrix.Row).GPU)
	return func(file string, row *matrix.Row) bool {
		labels := labelsOf[path.Base(file)]
		// The runners file may be out of date. A launcher that it lacks goes by the GPU in its name.
		gpu, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(path.Base(file), "launch_"), ".sh"), "-")
		return !isLauncher(file) || !isListed[row.Runner()] || slices.Contains(labels, row.Runner()) || labels == nil && (gpu == row.GPU() || !gpus[gpu])
	}
}

// linkTargets returns the path that a symbolic link points to, and nothing for another file.
func (t Tree) linkTargets(file string) []string {
	if !t.Entry(file).IsLink() {
		return nil
	}
	target, err := t.ReadLink(t.reader.ctx, file)
	t.reader.fail(err)
	return []string{path.Join(path.Dir(file), target)}
}
