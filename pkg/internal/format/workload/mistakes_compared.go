package workload

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
)

// These mistakes are found by comparing a workload with its base version, or with other workloads.

// MoreRepetitions reports a config that is repeated more often than before, while the timeout has not grown.
func (f File) MoreRepetitions(before File) []*Problem {
	timeout := count(f.Root.Get("timeout_in_minutes"), defaultTimeout)
	if timeout > count(before.Root.Get("timeout_in_minutes"), defaultTimeout) {
		return nil
	}
	old, most := map[string]int{}, 0
	for _, config := range before.benchConfigs() {
		old[placeOf(config)] = count(config.Get("repetitions"), 1)
		most = max(most, old[placeOf(config)])
	}
	c := &checker{File: f}
	for _, config := range f.benchConfigs() {
		field, _ := config.Field("repetitions")
		was, now := cmp.Or(old[placeOf(config)], most), count(field.Value, 1)
		isRefused := now%2 == 0
		if was > 0 && now > was && !isRefused {
			c.report(field.Line, fmt.Sprint("repetitions ", now),
				"`repetitions` rises from %d to %d, and the job still times out after %d minutes. Raise `timeout_in_minutes` if it needs longer.", was, now, timeout)
			break
		}
	}
	return c.problems
}

var digits = lazy.Regexp(`\d+`)

// MisspeltTasks reports a task whose name is close to a task in use. sweepgate has no list of lm-eval's tasks.
func (f File) MisspeltTasks(inUse []string) []*Problem {
	c := &checker{File: f}
	for _, task := range f.tasks()[:min(len(f.tasks()), maxProblems)] {
		name, _ := task.Field("name")
		word := name.Value.Str()
		meant, edits := spell.Nearest(word, inUse, min(len(word)/2, 2))
		if meant != "" && edits > 0 && digits().ReplaceAllString(word, "0") != digits().ReplaceAllString(meant, "0") {
			c.report(name.Line, "task "+word, "No other workload has the task %s. Did you mean %s?", quote(word), quote(meant))
		}
	}
	return c.problems
}

// SharesName reports that another workload has the same name.
func (f File) SharesName(other string) *Problem {
	c := &checker{File: f}
	return c.report(f.lineOf("name"), "shared name "+f.Name(),
		"%s has the name %s too, so their jobs look alike and their results share a folder. Rename one.", quote(other), quote(f.Name()))
}

// RenamesSince returns a replacer for the subjects of before's problems. It pairs the bench configs that are gone with the new ones, in order.
func (f File) RenamesSince(before File) *strings.Replacer {
	old, now := group.Map(before.benchConfigs(), placeOf), group.Map(f.benchConfigs(), placeOf)
	gone, added := group.Introduced(now, old, group.Self), group.Introduced(old, now, group.Self)
	var pairs []string
	for i := range min(len(gone), len(added)) {
		pairs = append(pairs, gone[i], added[i])
	}
	return strings.NewReplacer(pairs...)
}
