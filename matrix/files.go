package matrix

import (
	"path"
	"slices"
	"strings"
)

// Recipe is a row's reference to a recipe file.
type Recipe struct {
	Path     string // from the root, which is the changelog's folder
	Selector string // a top-level key of the file, or ""
	Line     int    // of the reference, in the row's master
	// Local is set for srt-recipe and eval-srt-recipe, whose files must be in this repository.
	Local bool
	// Eval is set for eval-srt-recipe.
	Eval bool
}

// Name returns the file's base name, with the selector.
func (r Recipe) Name() string { return strings.TrimSuffix(path.Base(r.Path)+":"+r.Selector, ":") }

// Recipes returns the recipes that the row names.
func (r *Row) Recipes() []Recipe {
	var recipes []Recipe
	add := func(folder, reference string, line int, local, eval bool) {
		file, selector, _ := strings.Cut(reference, ":")
		recipe := Recipe{path.Join(folder, file), selector, line, local, eval}
		if !slices.ContainsFunc(recipes, func(o Recipe) bool { return o.Path == recipe.Path && o.Selector == selector }) {
			recipes = append(recipes, recipe)
		}
	}
	folder := path.Join(recipeFolder(r.MultiNode()), r.Setting("srt-recipe-dir"))
	if reference := r.Settings.Get("srt-recipe"); reference.Str() != "" {
		add(folder, reference.Str(), reference.Line, true, false)
	}
	for _, block := range r.workers() {
		for _, setting := range block.Value.Get("additional-settings").Elements() {
			reference, isRecipe := strings.CutPrefix(setting.Str(), "CONFIG_FILE=")
			if inFolder, ok := strings.CutPrefix(reference, "recipes/"); isRecipe && ok {
				add(recipeFolder(true), inFolder, setting.Line, false, false)
			} else if isRecipe {
				add("", reference, setting.Line, false, false)
			}
		}
	}
	if reference := r.Settings.Get("eval-srt-recipe"); reference.Str() != "" {
		add(folder, reference.Str(), reference.Line, true, true)
	}
	return recipes
}

func recipeFolder(multiNode bool) string {
	if multiNode {
		return "benchmarks/multi_node/srt-slurm-recipes"
	}
	return "benchmarks/single_node/srt-slurm-recipes"
}

// GPU returns the kind of GPU that the row's runner label names.
func (r *Row) GPU() string {
	gpu, _, _ := strings.Cut(strings.TrimPrefix(r.Runner(), "cluster:"), "-")
	return gpu
}

// ScriptStem returns what the names of the row's launch scripts start with.
func (r *Row) ScriptStem() string {
	return r.Setting("model-prefix") + "_" + r.Setting("precision") + "_" + r.GPU()
}

// Files finds the recipes and launch scripts behind rows, in one commit.
type Files struct {
	root    string
	scripts map[scriptKey][]string
}

type scriptKey struct {
	stem    string
	agentic bool
}

// NewFiles indexes a commit's paths. root is the changelog's folder, or "".
func NewFiles(root string, paths []string) *Files {
	files := &Files{root: root, scripts: map[scriptKey][]string{}}
	benchmarks := path.Join(root, "benchmarks")
	for _, file := range paths {
		inside, ok := strings.CutPrefix(file, benchmarks)
		if !ok || !strings.HasPrefix(inside, "/") || path.Ext(file) != ".sh" || strings.Contains(inside, "/deprecated/") {
			continue
		}
		name := strings.TrimSuffix(path.Base(file), ".sh") + "_"
		for i, c := range name {
			if c == '_' && strings.Count(name[:i], "_") >= 2 {
				key := scriptKey{name[:i], strings.Contains(inside, "/agentic/")}
				files.scripts[key] = append(files.scripts[key], file)
			}
		}
	}
	return files
}

// HasScripts reports whether the commit has any launch script.
func (f *Files) HasScripts() bool { return len(f.scripts) > 0 }

// MultiNodeScripts returns the scripts under multi_node/ that are named after a multi-node row's stem and framework.
func (f *Files) MultiNodeScripts(row *Row) []string {
	return slices.DeleteFunc(slices.Clone(f.withStem(row)), func(file string) bool {
		return !row.MultiNode() || !strings.Contains(file, "/multi_node/") || !strings.Contains(path.Base(file), "_"+row.Setting("framework"))
	})
}

// Of returns the paths of a row's recipes, which need not exist. For a single-node row without a recipe, it returns
// OwnScript. If there is none, it returns every script with the row's stem that is not named after another framework.
func (f *Files) Of(row *Row) []string {
	var paths []string
	for _, recipe := range row.Recipes() {
		paths = append(paths, path.Join(f.root, recipe.Path))
	}
	if len(paths) > 0 || row.MultiNode() {
		return paths
	}
	if script := f.OwnScript(row); script != "" {
		return []string{script}
	}
	return slices.DeleteFunc(slices.Clone(f.withStem(row)), row.isForOtherFramework)
}

// OwnScript returns the script that the launcher would find for a row by its name, or "".
func (f *Files) OwnScript(row *Row) string {
	scripts := f.withStem(row)
	// Prefer fixed_seq_len/, as other tools keep scripts with the same names in other folders.
	inOwnFolder := slices.DeleteFunc(slices.Clone(scripts), func(file string) bool { return path.Base(path.Dir(file)) != "fixed_seq_len" })
	for _, among := range [][]string{inOwnFolder, scripts} {
		for _, name := range row.scriptNames() {
			if at := slices.IndexFunc(among, func(file string) bool { return path.Base(file) == name }); at >= 0 {
				return among[at]
			}
		}
	}
	return ""
}

// withStem returns every launch script whose name starts with the row's stem.
func (f *Files) withStem(row *Row) []string {
	return f.scripts[scriptKey{row.ScriptStem(), row.Agentic()}]
}

// scriptNames lists the names that the launcher tries, in order.
func (r *Row) scriptNames() []string {
	stem := r.ScriptStem()
	own := stem + "_" + r.Setting("framework")
	names := []string{own + ".sh", stem + ".sh"}
	if r.Settings.Get("spec-decoding") != nil {
		return append([]string{own + "_mtp.sh", stem + "_mtp.sh"}, names...)
	}
	return names
}

var frameworks = []string{"vllm", "sglang", "trt", "atom", "tilert"}

func (r *Row) isForOtherFramework(script string) bool {
	suffix := strings.TrimPrefix(path.Base(script), r.ScriptStem())
	return slices.ContainsFunc(frameworks, func(name string) bool {
		return strings.Contains(suffix, name) && !strings.Contains(r.Setting("framework"), name)
	})
}
