package matrixrules

import (
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// DuplicatePoint reports the points that are newly listed twice, with one finding for each pair of rows.
func DuplicatePoint(p *rules.Pass) {
	for _, cfg := range p.EditedConfigs() {
		added := group.Introduced(duplicatesIn(p.Base.Matrix.Rows(cfg.Key)), duplicatesIn(cfg.Rows), duplicate.subject)
		for _, same := range group.By(added, func(d duplicate) [2]*matrix.Row { return [2]*matrix.Row{d.first.Row, d.again.Row} }) {
			reportDuplicates(p, same)
		}
	}
}

type duplicate struct{ first, again matrix.Point }

// subject leaves the settings out, so that a new image does not make an old duplicate look new.
func (d duplicate) subject() string {
	return fmt.Sprint(d.again.Row.Curve, d.again.Row.Layout(), d.again.Conc)
}

func duplicatesIn(rows []*matrix.Row) []duplicate {
	var duplicates []duplicate
	seen := map[matrix.ID]matrix.Point{}
	for _, point := range group.FlatMap(rows, func(row *matrix.Row) []matrix.Point { return row.Points }) {
		if first, has := seen[point.ID()]; has {
			duplicates = append(duplicates, duplicate{first, point})
		} else {
			seen[point.ID()] = point
		}
	}
	return duplicates
}

func reportDuplicates(p *rules.Pass, same []duplicate) {
	first, again := same[0].first, same[0].again
	values := group.Map(same, func(d duplicate) int { return d.again.Conc })
	where := fmt.Sprintf("is also listed on line %d, with the same settings", first.Line)
	if first.Row == again.Row {
		where = "is listed twice in this row"
	}
	f := p.Report(again.Row.Path, again.Line, same[0].subject(), "Concurrency %s of %s (%s) %s, so it would run twice. Remove one.",
		wording.Numbers(values), quote(again.Row.Config), quote(again.Row.Label()), where).IsAbout(same[0].subject(), fmt.Sprint(values))
	f.Points = group.Map(same, func(d duplicate) matrix.Point { return d.again })
	if first.Row == again.Row {
		f.Suggest(dropRepeatedValues)
	}
}

var (
	flowConcList  = lazy.Regexp(`conc-list:\s*\[\s*([\d,\s]*\d)[\s,]*\]`)
	blockListItem = lazy.Regexp(`^\s*- \d+\s*$`)
)

// dropRepeatedValues fixes a line like `conc-list: [4, 4]`, or deletes a line like `- 4`.
func dropRepeatedValues(line string) (string, bool) {
	at := flowConcList().FindAllStringSubmatchIndex(line, 2)
	if len(at) != 1 {
		return "", blockListItem().MatchString(line)
	}
	start, end := at[0][2], at[0][3]
	values := group.Unique(group.Map(strings.Split(line[start:end], ","), strings.TrimSpace), group.Self)
	return line[:start] + strings.Join(values, ", ") + line[end:] + "\n", true
}
