package plan

import (
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// SharedChanges returns the files that differ between two commits of the target branch,
// and that any point may run: launchers, shared libraries and recipe blocks, and submodules.
// They replace no sweep, or every merge from main would, but people should know of them.
func SharedChanges(before, after *repo.Commit, root string) []string {
	var shared []string
	for _, file := range repo.Changed(before, after) {
		const submodule = "160000"
		inside, _ := strings.CutPrefix(file, root+"/")
		isSubmodule := before.Entry(file).Mode == submodule || after.Entry(file).Mode == submodule
		if isSubmodule || sharedCode().MatchString(inside) && !notShared().MatchString(inside) {
			shared = append(shared, file)
		}
	}
	return shared
}

var (
	sharedCode = lazy.Regexp(`^(runners/|configs/srt-recipes/|(benchmarks|utils|infx)/.*\.(sh|slurm|sub|py)$)`)
	// Documents, tests, and the recipes and MODEL_PRECISION_GPU scripts of single points.
	notShared = lazy.Regexp(`\.md$|(^|/)(tests?|deprecated|srt-slurm-recipes)/|(^|/)test_|^benchmarks/.*[^/_]_(fp|bf|int|nvfp|mxfp)\d+_[^/]+\.sh$`)
)
