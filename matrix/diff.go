package matrix

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Diff holds the points that differ between two commits. No list is nil.
type Diff struct {
	Added   []Point  `json:"added"`
	Removed []Point  `json:"removed"`
	Changed []Change `json:"changed"`
	// Touched points keep their settings, but their script or their recipe variant changed.
	Touched []Point `json:"touched"`
}

// Change is a point that keeps its curve, concurrency and parallel layout,
// while other settings differ.
type Change struct {
	Base, Head  Point
	Differences []Difference
}

// Difference is one setting's two values. Nil means that it is not set.
type Difference struct {
	Setting string      `json:"setting"` // such as "image" or "prefill.additional-settings"
	Base    *yamlx.Node `json:"base"`
	Head    *yamlx.Node `json:"head"`
}

// MarshalJSON writes the point as at head, with what differs.
func (c Change) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		pointJSON
		Differences []Difference `json:"differences"`
	}{c.Head.forJSON(), c.Differences})
}

// Empty reports whether no point differs.
func (d Diff) Empty() bool { return len(d.Added)+len(d.Removed)+len(d.Changed)+len(d.Touched) == 0 }

// Subset reports whether every base point is still there at head.
func (d Diff) Subset() bool { return len(d.Removed)+len(d.Changed) == 0 }

// New returns the points that the base lacks: the added ones, then the changed.
func (d Diff) New() []Point {
	points := slices.Clone(d.Added)
	for _, change := range d.Changed {
		points = append(points, change.Head)
	}
	return points
}

// Compare diffs two matrices. filesChanged reports whether the files behind an unchanged row differ at head. It may be nil.
func Compare(base, head *Matrix, filesChanged func(*Row) bool) Diff {
	diff := Diff{Added: []Point{}, Removed: []Point{}, Changed: []Change{}, Touched: []Point{}}
	for _, config := range head.Configs {
		old := base.Config(config.Key)
		if old == config && filesChanged == nil {
			continue
		}
		before, after := old.Points(), config.Points()
		kept := after
		if !slices.EqualFunc(before, after, func(a, b Point) bool { return a.ID() == b.ID() }) {
			var added []Point
			kept, added = split(after, before)
			_, removed := split(before, after)
			diff.pair(removed, added)
		}
		var last *Row
		touched := false
		for _, point := range kept {
			if point.Row != last {
				last, touched = point.Row, filesChanged != nil && filesChanged(point.Row)
			}
			if touched {
				diff.Touched = append(diff.Touched, point)
			}
		}
	}
	for _, config := range base.Configs {
		if head.Config(config.Key) == nil {
			diff.Removed = append(diff.Removed, config.Points()...)
		}
	}
	return diff
}

// split divides points into those that are also among others, and the rest.
func split(points, others []Point) (shared, own []Point) {
	has := make(map[ID]bool, len(others))
	for _, point := range others {
		has[point.ID()] = true
	}
	for _, point := range points {
		if has[point.ID()] {
			shared = append(shared, point)
		} else {
			own = append(own, point)
		}
	}
	return shared, own
}

// slot is what a removed and an added point must share to count as one changed point.
type slot struct {
	Curve
	conc   int
	layout string
}

// If a slot has more possible pairs than this, its points are paired in order, and not by similarity.
const maxPairsCompared = 1000

// pair adds one config's points to Changed, Added or Removed.
func (d *Diff) pair(removed, added []Point) {
	before, after := bySlot(removed), bySlot(added)
	changes := map[ID]Change{}
	replaced := map[ID]bool{}
	for key, heads := range after {
		for _, change := range candidates(before[key], heads) {
			if _, taken := changes[change.Head.ID()]; !taken && !replaced[change.Base.ID()] {
				changes[change.Head.ID()], replaced[change.Base.ID()] = change, true
			}
		}
	}
	for _, point := range added {
		if change, ok := changes[point.ID()]; ok {
			d.Changed = append(d.Changed, change)
		} else {
			d.Added = append(d.Added, point)
		}
	}
	for _, point := range removed {
		if !replaced[point.ID()] {
			d.Removed = append(d.Removed, point)
		}
	}
}

// bySlot groups points, and sorts each group by digest, so that the order of rows does not affect the pairing.
func bySlot(points []Point) map[slot][]Point {
	slots := map[slot][]Point{}
	for _, point := range points {
		key := slot{point.Row.Curve, point.Conc, point.Row.Layout()}
		slots[key] = append(slots[key], point)
	}
	for _, inSlot := range slots {
		slices.SortFunc(inSlot, func(a, b Point) int { return slices.Compare(a.Row.digest[:], b.Row.digest[:]) })
	}
	return slots
}

// candidates lists the ways to pair one slot's points, the most alike first.
func candidates(bases, heads []Point) []Change {
	var changes []Change
	for i, base := range bases {
		partners := heads
		if len(bases)*len(heads) > maxPairsCompared {
			partners = heads[min(i, len(heads)):min(i+1, len(heads))]
		}
		for _, head := range partners {
			changes = append(changes, Change{base, head, differences("", base.Row.Settings, head.Row.Settings)})
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return len(a.Differences) - len(b.Differences) })
	return changes
}

func differences(prefix string, base, head *yamlx.Node) []Difference {
	values := map[string][2]*yamlx.Node{}
	for side, settings := range []*yamlx.Node{base, head} {
		for _, pair := range settings.Fields() {
			both := values[pair.Key]
			both[side] = pair.Value
			values[pair.Key] = both
		}
	}
	var found []Difference
	for name, both := range values {
		switch {
		case both[0].Canonical() == both[1].Canonical():
		case both[0].Is(yamlx.Map) && both[1].Is(yamlx.Map):
			found = append(found, differences(prefix+name+".", both[0], both[1])...)
		default:
			found = append(found, Difference{prefix + name, both[0], both[1]})
		}
	}
	slices.SortFunc(found, func(a, b Difference) int { return strings.Compare(a.Setting, b.Setting) })
	return found
}
