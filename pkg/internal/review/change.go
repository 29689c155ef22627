package review

import (
	"errors"
	"path"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// change is all that the rules know.
type change struct {
	Input
	reader     *reader
	ruleIDs    []string
	base, head *side
	changed    []string
	markers    map[string]marker // by path
	faults     map[string]*yamlx.Error
	unread     []string
	// matrixWhole is false when a master could not be read, and the configs in
	// it are therefore unknown.
	matrixWhole bool

	log        *changelog.Change
	logRead    bool
	entryFiles entryFiles
	diff       matrix.Diff
	plan       matrix.Plan
	// newRows are those with a point that the base lacks.
	newRows []*matrix.Row
	recipes []recipeUse
	memo    runMemo
	scripts map[string]*launch.Script // by blob id
	// workloads are the changed files under workloads/.
	workloads      []string
	workloadReview workloadReview
	alignments     []Alignment
	unreadBooks    []unreadBook
}

// side is the base or the head.
type side struct {
	commit  *repo.Commit
	layout  config.Layout
	masters []*parsed // in the order of layout.Masters
	matrix  *matrix.Matrix
	files   *matrix.Files
}

func newSide(commit *repo.Commit, paths config.Paths) *side {
	layout := paths.Locate(commit)
	return &side{commit: commit, layout: layout, masters: make([]*parsed, len(layout.Masters)), files: matrix.NewFiles(layout.Root, commit.Paths())}
}

func load(r *reader, in Input) (*change, error) {
	c := &change{
		Input: in, reader: r, ruleIDs: RuleIDs(),
		base: newSide(in.Base, in.Settings.Paths), head: newSide(in.Head, in.Settings.Paths),
		changed: repo.Changed(in.Base, in.Head), faults: map[string]*yamlx.Error{}, unread: []string{}, scripts: map[string]*launch.Script{},
	}
	if err := checkFileCount(in, c.changed); err != nil {
		return nil, err
	}
	logFault := c.readFiles()
	if err := c.reader.err(); err != nil {
		return nil, err
	}
	if logFault != nil {
		c.unread = append(c.unread, c.head.layout.Changelog)
		c.faults[c.head.layout.Changelog] = logFault
	}
	c.readEntryFiles()
	if err := c.joinMasters(); err != nil {
		return nil, err
	}
	if err := c.checkSelection(); err != nil {
		return nil, err
	}
	c.diff = c.compare()
	c.plan = c.selectPlan()
	c.noteFault(c.reader.yaml(c.Head, c.head.layout.Runners), c.base.layout.Runners, c.head.layout.Runners)
	c.newRows = rowsOf(c.diff.New())
	if err := c.loadRecipes(); err != nil {
		return nil, err
	}
	for _, file := range c.changed {
		if isWorkload(file) && c.Head.Has(file) {
			c.workloads = append(c.workloads, file)
		}
	}
	c.loadWorkloads()
	c.alignments, c.unreadBooks = c.align()
	return c, c.reader.err()
}

// readFiles reads and parses, in parallel, all that is known to be needed.
func (c *change) readFiles() (logFault *yamlx.Error) {
	work := pool.New().WithMaxGoroutines(parallelReads)
	for _, s := range []*side{c.head, c.base} {
		for i, file := range s.layout.Masters {
			work.Go(func() { s.masters[i] = c.reader.master(s.commit, file) })
		}
	}
	work.Go(func() { logFault = c.readChangelog() })
	work.Go(func() { c.reader.yaml(c.Head, c.head.layout.Runners) })
	found := make([]marker, len(c.changed))
	for i, file := range c.changed {
		work.Go(func() { found[i] = c.findMarker(file) })
	}
	work.Wait()
	c.markers = map[string]marker{}
	for i, file := range c.changed {
		if found[i].line > 0 || found[i].unreadable {
			c.markers[file] = found[i]
		}
	}
	return logFault
}

func (c *change) readChangelog() *yamlx.Error {
	c.log = &changelog.Change{}
	if c.Base.BlobID(c.base.layout.Changelog) == c.Head.BlobID(c.head.layout.Changelog) {
		c.logRead = true
		return nil
	}
	head, oversized := c.reader.bytes(c.Head, c.head.layout.Changelog)
	if oversized {
		return tooLarge()
	}
	base, oversized := c.reader.bytes(c.Base, c.base.layout.Changelog)
	if oversized {
		c.log.BaseUnreadable = true
		return nil
	}
	log, err := changelog.Compare(base, head)
	if fault, ok := errors.AsType[*yamlx.Error](err); ok {
		return fault
	}
	c.log, c.logRead = log, true
	return nil
}

// noteFault keeps a head file's fault, unless the base had the very same file.
func (c *change) noteFault(file *parsed, basePath, headPath string) {
	if file.fault != nil && c.Base.BlobID(basePath) != c.Head.BlobID(headPath) {
		c.faults[headPath] = file.fault
	}
}

// sameName returns the side's master that has the same file name, wherever it is.
func (s *side) sameName(file string) (string, *parsed) {
	at := slices.Index(s.layout.Masters, file)
	if at < 0 {
		at = slices.IndexFunc(s.layout.Masters, func(own string) bool { return path.Base(own) == path.Base(file) })
	}
	if at < 0 {
		return "", &parsed{}
	}
	return s.layout.Masters[at], s.masters[at]
}

// joinMasters builds both matrices. Where one side's file does not parse, the
// other side's stands in for it, so that its configs look unchanged.
func (c *change) joinMasters() (err error) {
	c.matrixWhole = true
	for _, sides := range [][2]*side{{c.base, c.head}, {c.head, c.base}} {
		own, other := sides[0], sides[1]
		var masters []*matrix.Master
		for i, file := range own.masters {
			name := own.layout.Masters[i]
			otherName, standIn := other.sameName(name)
			if own == c.head {
				c.noteFault(file, otherName, name)
				c.matrixWhole = c.matrixWhole && file.fault == nil
			}
			if file.fault != nil {
				c.unread, file = append(c.unread, name), standIn
			}
			if file.master != nil {
				masters = append(masters, file.master)
			}
		}
		own.matrix = matrix.New(masters...)
		if limit, past := errors.AsType[*yamlx.Error](matrix.CheckTogether(masters...)); past && own == c.head {
			err = pastLimitAt(masters[len(masters)-1].Path, "%s", limit.Message)
		}
	}
	slices.Sort(c.unread)
	c.unread = slices.Compact(c.unread)
	return err
}

func (c *change) touchesOurFiles() bool {
	ours := []string{config.Path}
	for _, s := range []*side{c.base, c.head} {
		ours = append(append(ours, s.layout.Changelog, s.layout.Runners), s.layout.Masters...)
	}
	return len(c.entryFiles.added) > 0 || slices.ContainsFunc(c.changed, func(file string) bool { return slices.Contains(ours, file) })
}

// editedConfigs returns the head's configs, less those that come from the very
// parse that the base's do.
func (c *change) editedConfigs() []*matrix.Config {
	return slices.DeleteFunc(slices.Clone(c.head.matrix.Configs), func(cfg *matrix.Config) bool {
		return c.base.matrix.Config(cfg.Key) == cfg
	})
}

func (s *side) countPoints() (count int) {
	for _, cfg := range s.matrix.Configs {
		count += len(cfg.Points())
	}
	return count
}
