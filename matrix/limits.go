package matrix

import (
	"cmp"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	maxPoints = 100_000
	// Each point inherits settings, so a small file can expand to a large size.
	maxSettingsBytes = 64 << 20
	// Some rules compare every pair of points in a config.
	maxConfigPoints = 5000
)

// CheckTogether applies a master's limits to the sum of several. Any error is a *yamlx.Error.
func CheckTogether(masters ...*Master) error {
	var sum budget
	for _, master := range masters {
		sum.add(master.used)
	}
	return sum.check(1)
}

// Size returns about how many bytes the master's points would take if written out. It is 0 for nil.
func (m *Master) Size() int { return cmp.Or(m, &Master{}).used.settingsBytes }

// budget counts what has been expanded. A row that gives no point counts as one.
type budget struct{ points, settingsBytes int }

func (b *budget) add(other budget) {
	b.points, b.settingsBytes = b.points+other.points, b.settingsBytes+other.settingsBytes
}

func (b *budget) spend(points, bytesEach int) { b.add(budget{points, points * bytesEach}) }

func (b *budget) checkConfig(line int) error {
	if b.points > maxConfigPoints {
		return &yamlx.Error{Line: line, Limit: true, Message: "This config is past the limit of 5,000 points. Split it, or list fewer."}
	}
	return b.check(line)
}

func (b *budget) check(line int) error {
	switch {
	case b.points > maxPoints:
		return &yamlx.Error{Line: line, Limit: true, Message: "The matrix is past the limit of 100,000 points. List fewer."}
	case b.settingsBytes > maxSettingsBytes:
		return &yamlx.Error{Line: line, Limit: true,
			Message: "The points' settings, written out for each, are past the limit of 64 MiB. Shorten them, or list fewer points."}
	}
	return nil
}
