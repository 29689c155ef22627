// Package floors reads the file that gives each eval its lowest passing score.
package floors

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Fallback is the floor of a task that the file does not name.
const Fallback = 0.85

// Key names a floor. Model is a model prefix, or "" for a task's default.
type Key struct{ Model, Task string }

func (k Key) lower() Key { return Key{strings.ToLower(k.Model), strings.ToLower(k.Task)} }

// Floor is a lowest passing score, and the line that sets it: 0 for Fallback.
type Floor struct {
	Score float64
	Line  int
}

// Table holds the floors that a file sets. Its keys are in lower case, so that `Heron` has the floor of `heron`.
type Table map[Key]Floor

// Of returns the model's own floor, else the task's default, else Fallback.
func (t Table) Of(key Key) Floor {
	key = key.lower()
	for _, candidate := range []Key{key, {Task: key.Task}} {
		if floor, has := t[candidate]; has {
			return floor
		}
	}
	return Floor{Score: Fallback}
}

// Places lists where the file may be, the preferred first. set is the path in the settings, or "".
func Places(set, root string) []string {
	if set != "" {
		return []string{set}
	}
	var places []string
	for _, folder := range slices.Compact([]string{root, ""}) {
		for _, file := range []string{"infx/evals/thresholds.yaml", "utils/evals/thresholds.yaml", "utils/evals/thresholds.json"} {
			places = append(places, path.Join(folder, file))
		}
	}
	return places
}

// Find returns the first of places that the commit has, or "".
func Find(commit *repo.Commit, places []string) string {
	return cmp.Or(group.Filter(places, commit.Has)...)
}

// Read takes the floors from a parsed file.
func Read(root *yamlx.Node) (Table, *yamlx.Error) {
	defaults, hasDefaults := root.Field("default")
	models, hasModels := root.Field("models")
	fault := cmp.Or(checkKeys(root), checkOtherKeys(root))
	if !hasDefaults && !hasModels { // the whole file is the defaults
		defaults, fault = yamlx.Pair{Line: 1, Value: root}, nil
	}
	table := Table{}
	fault = cmp.Or(fault, table.add("", defaults), checkMapping(models, "`models` is not a mapping.", " Give each model prefix its tasks and their floors."))
	for _, model := range models.Value.Fields() {
		if model.Key != "" { // an empty prefix would be taken for the defaults
			fault = cmp.Or(fault, table.add(model.Key, model))
		}
	}
	if fault != nil {
		return nil, fault
	}
	return table, nil
}

// checkOtherKeys refuses a misspelt `default` or `models`, and a floor that stands beside them.
// Ignoring such a key would silently leave a lower floor in force.
func checkOtherKeys(root *yamlx.Node) *yamlx.Error {
	for _, field := range root.Fields() {
		meant, _ := spell.Nearest(strings.ToLower(field.Key), []string{"default", "models"}, 1)
		if meant != "" && root.Get(meant) == nil {
			return yamlx.Errorf(field.Line, "Nothing reads %s. Did you mean `%s`?", yamlx.Quote(field.Key), meant)
		}
		if score, _ := strconv.ParseFloat(field.Value.Str(), 64); score > 0 && score < 1 {
			return yamlx.Errorf(field.Line, "Nothing reads %s here. Indent it under `default` or a model.", yamlx.Quote(field.Key))
		}
	}
	return nil
}

func checkKeys(mapping *yamlx.Node) *yamlx.Error {
	for _, field := range mapping.Fields() {
		if hint := pasted.Hint(field.Key); hint != "" {
			return &yamlx.Error{Line: field.Line, Message: yamlx.Quote(field.Key) + " names no task or model." + hint}
		}
	}
	return nil
}

// checkMapping refuses a value that is neither a mapping nor empty, and keys with pasted characters.
func checkMapping(field yamlx.Pair, problem, hint string) *yamlx.Error {
	if !field.Value.Is(yamlx.Map) && !field.Value.Is(yamlx.Null) {
		return &yamlx.Error{Line: field.Line, Message: problem + cmp.Or(pasted.Hint(field.Value.Str()), hint)}
	}
	return checkKeys(field.Value)
}

func (t Table) add(model string, tasks yamlx.Pair) *yamlx.Error {
	if fault := checkMapping(tasks, "The floors are not a mapping.", " Give each task its floor, such as `gsm8k: 0.9`."); fault != nil {
		return fault
	}
	for _, task := range tasks.Value.Fields() {
		score, err := strconv.ParseFloat(task.Value.Str(), 64)
		if inRange := score >= 0 && score <= 1; err != nil || !inRange {
			return yamlx.Errorf(task.Line, "The floor of %s is %s. Make it a number from 0 to 1.%s",
				yamlx.Quote(task.Key), yamlx.Quote(task.Value.String()), pasted.Hint(task.Value.Str()))
		}
		if key := (Key{model, task.Key}).lower(); score >= t[key].Score {
			t[key] = Floor{score, task.Line}
		}
	}
	return nil
}
