package change

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Inputs stand for the files that a point runs. The digests are stored, so they must not change between releases.
type Inputs struct {
	// Own hashes the point's resolved recipes and its scripts, whoever changed them.
	Own string
	// Digest hashes Own, and the other files that the pull request changes and that may reach the point.
	Digest string
	// Files are the paths that Digest covers. The caller must not change the list.
	Files []string
}

// PlanInputs returns the inputs of each point that the new entries select, by its ID, and of each planned workload, by its path.
// A changed file reaches every point, unless it is a launcher, a config's script, a recipe or a workload.
func (c *Change) PlanInputs() map[string]Inputs {
	all, isWorkload := map[string]Inputs{}, c.Workloads.hashedFiles()
	changed := group.Filter(c.Changed, func(file string) bool {
		return !c.isPlanSource(file) && !isMarkdown(file) && !isWorkload[file] && !slices.Contains(c.Log.RewrittenFiles, file)
	})
	for _, planned := range c.Plan.Workloads {
		own := c.Workloads.keyLine(planned)
		all[planned.Path] = Inputs{own, digest.Of(own + c.Head.digestOf(changed)), append([]string{planned.Path, workload.ProfilesPath}, changed...)}
	}
	r := newReach(c, changed)
	for _, ofRow := range group.By(group.FlatMap(c.Log.New, c.PointsOf), func(point matrix.Point) *matrix.Row { return point.Row }) {
		row := ofRow[0].Row
		own, recipes := r.ownFiles(row), c.Head.RecipeFiles(row)
		others := r.changedFilesReaching(row, slices.Concat(own, recipes))
		ownDigest, othersDigest, files := c.Head.digestOf(own), c.Head.digestOf(others), group.Unique(slices.Concat(recipes, own, others), group.Self)
		if !c.Head.reader.spend(row.Path, len(changed)*comparisonBytes/4) {
			break
		}
		for _, point := range ofRow {
			own := digest.Of(ownDigest + c.Head.recipeDigest(point))
			all[point.ID().String()] = Inputs{own, digest.Of(own + othersDigest), files}
		}
	}
	return all
}

// digestOf hashes the paths, modes and contents of files. Paths count from the root, so that moving the root changes nothing.
func (s *Side) digestOf(files []string) string {
	return digest.Of(group.Map(files, func(file string) string {
		entry := s.Entry(file)
		fromRoot, isInside := strings.CutPrefix("/"+file, path.Join("/", s.Root)+"/")
		return fmt.Sprintf("%q %t %s %s", strings.TrimPrefix(fromRoot, "/"), isInside || s.Root == "", entry.ID, strings.TrimPrefix(entry.Mode, "100644"))
	})...)
}
