// Package floors reads the file that gives each eval its lowest passing score.
package floors

import (
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Fallback is the floor of a task that the file does not name.
const Fallback = 0.85

// Key names a floor. Model is a model prefix, or "" for a task's default.
type Key struct{ Model, Task string }

// Floor is a lowest passing score, and the line that sets it: 0 for Fallback.
type Floor struct {
	Score float64
	Line  int
}

// Table holds the floors that a file sets.
type Table map[Key]Floor

// Of returns the model's own floor, else the task's default, else Fallback.
func (t Table) Of(key Key) Floor {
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
	if at := slices.IndexFunc(places, commit.Has); at >= 0 {
		return places[at]
	}
	return ""
}

// Read takes the floors from a parsed file.
func Read(root *yamlx.Node) (Table, *yamlx.Error) {
	table := Table{}
	defaults, hasDefaults := root.Field("default")
	models, hasModels := root.Field("models")
	if !hasDefaults && !hasModels {
		defaults = yamlx.Pair{Line: 1, Value: root}
	}
	if fault := table.add("", defaults); fault != nil {
		return nil, fault
	}
	if !isMapping(models.Value) {
		return nil, &yamlx.Error{Line: models.Line, Message: "`models` is no mapping. Give each model prefix its tasks and their floors."}
	}
	for _, model := range models.Value.Fields() {
		if model.Key == "" {
			continue // it would pass for the defaults
		}
		if fault := table.add(model.Key, model); fault != nil {
			return nil, fault
		}
	}
	return table, nil
}

func isMapping(node *yamlx.Node) bool { return node.Is(yamlx.Map) || node.Is(yamlx.Null) }

func (t Table) add(model string, tasks yamlx.Pair) *yamlx.Error {
	if !isMapping(tasks.Value) {
		return &yamlx.Error{Line: tasks.Line, Message: "The floors are no mapping. Give each task its floor, such as `gsm8k: 0.9`."}
	}
	for _, task := range tasks.Value.Fields() {
		score, err := strconv.ParseFloat(task.Value.Str(), 64)
		if inRange := score >= 0 && score <= 1; err != nil || !inRange {
			return &yamlx.Error{Line: task.Line, Message: fmt.Sprintf("The floor of %s is %s. Make it a number from 0 to 1.", yamlx.Quote(task.Key), yamlx.Quote(task.Value.String()))}
		}
		t[Key{model, task.Key}] = Floor{score, task.Line}
	}
	return nil
}
