package review

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var pointsRemoved = Rule{
	ID: "points-removed", Level: config.Notice,
	Doc: "Points are removed. It is a warning when they are over half of the matrix.",
	run: func(p *ruleRun) {
		if len(p.diff.Removed) == 0 {
			return
		}
		configs, total := group.By(p.diff.Removed, configOf), p.base.countPoints()
		first, from := configs[0][0].Row, plural(len(configs), "config")
		if len(configs) == 1 {
			from = quote(first.Config)
		}
		file, line := first.Path, 1
		if moved, _ := p.head.sameName(file); moved != "" {
			file = moved
		}
		if cfg := p.head.matrix.Config(first.Config); cfg != nil {
			file, line = cfg.Path, cfg.Line
		}
		finding := p.report(file, line, "", "The change removes %s of the matrix's %s, from %s. If that is not meant, put them back.",
			humanize.Comma(int64(len(p.diff.Removed))), plural(total, "point"), from).isAbout(positionsOf(p.diff.Removed))
		if 2*len(p.diff.Removed) > total {
			finding.Severity = config.Warning
		}
	},
}

var runnerUnknown = Rule{
	ID: "runner-unknown", Level: config.Warning,
	Doc: "A config's new `runner` is neither a label in the runners file nor used by a base config, so its jobs may wait for ever. Or a label that a config uses is taken out of that file.",
	run: func(p *ruleRun) {
		runners := p.reader.yaml(p.Head, p.head.layout.Runners).Root
		if !runners.Is(yamlx.Map) {
			return
		}
		known := map[string]bool{}
		for _, label := range labelsIn(runners) {
			known[label.Key] = true
		}
		p.reportRemovedLabels(known)
		for row := range p.base.rows() {
			known[row.Runner()] = true
		}
		for _, row := range p.newValues("runner") {
			if known[row.Runner()] {
				continue
			}
			cure := "Add it there, or use a label that it lists."
			if nearest, _ := spell.Nearest(row.Runner(), slices.Sorted(maps.Keys(known)), len(row.Runner())/2); nearest != "" {
				cure = fmt.Sprintf("Add it there, or did you mean %s?", quote(nearest))
			}
			p.report(row.Path, row.Settings.Get("runner").Line, row.Config+row.Runner(), "The runner %s is not in %s, and no config used it before. %s", quote(row.Runner()), quote(p.head.layout.Runners), cure)
		}
	},
}

func labelsIn(runners *yamlx.Node) []yamlx.Pair {
	return cmp.Or(runners.Get("labels"), runners).Fields()
}

// reportRemovedLabels tells of the base's labels that are no longer listed, and still used.
func (p *ruleRun) reportRemovedLabels(listed map[string]bool) {
	file := p.head.layout.Runners
	if p.Base.BlobID(p.base.layout.Runners) == p.Head.BlobID(file) {
		return
	}
	for _, label := range labelsIn(p.reader.yaml(p.Base, p.base.layout.Runners).Root) {
		if listed[label.Key] {
			continue
		}
		for row := range p.head.rows() {
			if row.Runner() == label.Key {
				p.report(row.Path, row.Settings.Get("runner").Line, label.Key, "The runner %s is taken out of %s, but %s still uses it. Put it back, or move its configs to another.", quote(label.Key), quote(file), quote(row.Config))
				break
			}
		}
	}
}

func (s *side) rows() iter.Seq[*matrix.Row] {
	return func(yield func(*matrix.Row) bool) {
		for _, cfg := range s.matrix.Configs {
			for _, row := range cfg.Rows {
				if !yield(row) {
					return
				}
			}
		}
	}
}

func lengthsOf(row *matrix.Row) string { return fmt.Sprintf("%d/%d", row.ISL, row.OSL) }

var sequenceNotRun = Rule{
	ID: "sequence-not-run", Level: config.Warning,
	Doc: "New points use an `isl`/`osl` that is not under `sequences` in the settings or, without that setting, that no base config uses. A workflow has a job for each pair, so it would skip them.",
	run: func(p *ruleRun) {
		run, source := p.Settings.Sequences, "the settings list only"
		if run == nil {
			source = "the base's configs use only"
			for row := range p.base.rows() {
				if row.ISL != 0 && !slices.Contains(run, lengthsOf(row)) {
					run = append(run, lengthsOf(row))
				}
			}
		}
		for _, rows := range group.By(p.newRows, func(row *matrix.Row) matrix.Curve { return row.Curve }) {
			if row := rows[0]; row.ISL != 0 && run != nil && !slices.Contains(run, lengthsOf(row)) {
				p.report(row.Path, row.Settings.Get("isl").Line, row.Config+row.Label(), "%s has new points at `%s`, but %s %s. Use one of those, or make sure that the workflow has a job for it.",
					quote(row.Config), lengthsOf(row), source, quote(strings.Join(run, ", ")))
			}
		}
	},
}

const maxMatrixJobs = 256

var matrixLimit = Rule{
	ID: "matrix-limit", Level: config.Error,
	Doc: "The plan has over 256 jobs of one node kind at one `isl`/`osl` or scenario. GitHub refuses a larger matrix.",
	run: func(p *ruleRun) {
		kindOf := func(job matrix.Job) string { return job.NodeKind() + " jobs at " + quote(job.Row.Label()) }
		for _, jobs := range group.By(p.plan.Jobs(), kindOf) {
			if len(jobs) > maxMatrixJobs {
				p.report(p.fileOf(p.log.New[0]), p.log.New[0].Line, kindOf(jobs[0]), "The new entries select %d %s, and GitHub runs at most %d in one matrix. Split the change over several pull requests.",
					len(jobs), kindOf(jobs[0]), maxMatrixJobs)
			}
		}
	},
}

var modelRetired = Rule{
	ID: "model-retired", Level: config.Warning,
	Doc: "New points have a `model-prefix`, or a prefix and a scenario, that `retired` in the settings has taken out of the benchmark by today.",
	run: func(p *ruleRun) {
		for _, retired := range p.Settings.Retired {
			points := slices.DeleteFunc(p.diff.New(), func(point matrix.Point) bool {
				row := point.Row
				isRetired := strings.EqualFold(row.Settings.Get("model-prefix").Str(), retired.ModelPrefix) && cmp.Or(retired.Scenario, row.Scenario) == row.Scenario
				return !isRetired || p.Today.Before(retired.Since)
			})
			what := quote(retired.ModelPrefix)
			if retired.Scenario != "" {
				what += " in " + quote(retired.Scenario)
			}
			what += " is retired"
			if !retired.Since.IsZero() {
				what += " since " + retired.Since.Format(time.DateOnly)
			}
			for _, own := range group.By(points, configOf) {
				p.report(own[0].Row.Path, p.firstEditedLine(own[0]), configOf(own[0])+retired.Scenario, "%s has %s, but %s. Take them out, or give the reason in the sign-off.",
					quote(configOf(own[0])), plural(len(own), "new point"), what).isAbout(positionsOf(own))
			}
		}
	},
}
