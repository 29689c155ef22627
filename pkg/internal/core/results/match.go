package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// matching is which rows are which points'.
type matching struct {
	missing, ambiguous, unexpected []Point
	// rows are the sound rows that are surely a curve's.
	rows map[matrix.Curve][]Row
}

func match(points []matrix.Point, rows []Row) matching {
	m := matching{missing: []Point{}, ambiguous: []Point{}, unexpected: []Point{}, rows: map[matrix.Curve][]Row{}}
	unclaimed := map[identity][]Row{}
	for _, row := range rows {
		unclaimed[row.identity()] = append(unclaimed[row.identity()], row)
	}
	for _, alike := range group.By(points, identityOf) {
		id := identityOf(alike[0])
		m.claim(alike, unclaimed[id])
		delete(unclaimed, id)
	}
	for _, row := range rows {
		if _, is := unclaimed[row.identity()]; is {
			m.unexpected = append(m.unexpected, row.asPoint("it is not in the plan"))
		}
	}
	return m
}

// claim shares out, by image, the rows of points that have one identity.
func (m *matching) claim(points []matrix.Point, rows []Row) {
	byImage := group.By(points, imageOf)
	own := make([][]Row, len(byImage))
	absence := "no row"
	for _, row := range rows {
		at := slices.IndexFunc(byImage, func(twins []matrix.Point) bool { return imageOf(twins[0]) == row.Image })
		if row.Image == "" && len(byImage) == 1 {
			at = 0
		}
		if at >= 0 {
			own[at] = append(own[at], row)
			continue
		}
		absence = "its row has the image " + quote(row.Image)
		stray := row.asPoint("it has the image " + quote(row.Image))
		stray.Curve = points[0].Row.Curve
		m.unexpected = append(m.unexpected, stray)
	}
	for i, twins := range byImage {
		m.assign(twins, own[i], absence)
	}
}

// assign gives rows to points that no row can tell apart, which is mostly just one.
func (m *matching) assign(twins []matrix.Point, rows []Row, absence string) {
	var sound, spare []Row
	recipes := map[string]bool{}
	for _, row := range slices.Backward(rows) { // the newest first
		switch {
		case row.Failure != "":
			absence = row.Failure
		case len(sound) == len(twins), recipes[row.Fingerprint]:
			spare = append(spare, row)
		default:
			sound, recipes[row.Fingerprint] = append(sound, row), row.Fingerprint != ""
		}
	}
	curve := twins[0].Row.Curve
	for _, row := range spare {
		repeat := row.asPoint("its point has another row")
		repeat.Curve = curve
		m.unexpected = append(m.unexpected, repeat)
	}
	for i, point := range twins {
		switch {
		case len(sound) == 0:
			m.missing = append(m.missing, pointOf(point, absence))
		case i >= len(sound):
			m.missing = append(m.missing, pointOf(point, fmt.Sprintf("only %d of %d points that look alike were measured", len(sound), len(twins))))
		case len(twins) > 1:
			m.ambiguous = append(m.ambiguous, pointOf(point, "its row looks like that of another point of "+quote(twins[(i+1)%len(twins)].Row.Config)))
		}
	}
	if !spansCurves(twins) {
		m.rows[curve] = append(m.rows[curve], sound...)
	}
}

func spansCurves(points []matrix.Point) bool {
	return slices.ContainsFunc(points, func(p matrix.Point) bool { return p.Row.Curve != points[0].Row.Curve })
}

func pointOf(point matrix.Point, reason string) Point {
	return Point{Curve: point.Row.Curve, Conc: point.Conc, Layout: identityOf(point).layout, ID: point.ID().String(), Reason: reason}
}

// asPoint names a row, which has no config key, in the way of one.
func (r Row) asPoint(reason string) Point {
	name := strings.Join(slices.DeleteFunc([]string{r.ModelPrefix, r.Precision, r.Runner, r.Framework}, func(part string) bool { return part == "" }), "-")
	curve := matrix.Curve{Config: name, Scenario: cmp.Or(r.Scenario, matrix.FixedSeqLen), ISL: r.ISL, OSL: r.OSL}
	return Point{Curve: curve, Conc: r.Conc, Layout: r.Layout, Reason: reason}
}
