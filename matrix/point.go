// Package matrix expands master configs into benchmark points, compares two
// sets of points, and groups points into jobs.
package matrix

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// The scenarios whose shape is known. Others are read in the same way.
const (
	FixedSeqLen     = "fixed-seq-len"
	AgenticCoding   = "agentic-coding"
	VideoGeneration = "video-generation"
)

// IsTextScenario reports whether a scenario is one of the two that have evals, and
// that an entry selects unless it names others.
func IsTextScenario(scenario string) bool {
	return scenario == FixedSeqLen || scenario == AgenticCoding
}

// Curve is a config's scenario, at one pair of sequence lengths where it has them.
type Curve struct {
	Config   string `json:"config"`
	Scenario string `json:"scenario"`
	ISL      int    `json:"isl,omitempty"`
	OSL      int    `json:"osl,omitempty"`
}

// Label names the curve within its config: "8192/1024", or the scenario.
func (c Curve) Label() string {
	switch {
	case c.ISL == 0:
		return c.Scenario
	case c.Scenario == FixedSeqLen:
		return fmt.Sprintf("%d/%d", c.ISL, c.OSL)
	}
	return fmt.Sprintf("%s %d/%d", c.Scenario, c.ISL, c.OSL)
}

// Row is one item of a search space.
type Row struct {
	Curve
	// Settings are the config's, the block's and the row's own, without nulls
	// and defaults.
	Settings *yamlx.Node
	Path     string
	Points   []Point
	digest   [sha256.Size]byte
	size     int // of the settings as text
}

// Point is one concurrency of one row.
type Point struct {
	Row  *Row
	Conc int
	Line int // where the concurrency is written
}

// ID is equal for two points exactly when they are the same point.
type ID struct {
	row  [sha256.Size]byte
	conc int
}

func (id ID) String() string { return hex.EncodeToString(id.row[:]) + "/" + strconv.Itoa(id.conc) }

// ID returns the point's identity.
func (p Point) ID() ID { return ID{p.Row.digest, p.Conc} }

// ConfigKey returns the key of the point's config.
func (p Point) ConfigKey() string { return p.Row.Config }

// ConfigKey returns r.Config. It is a method so that it can be passed as a grouping key.
func (r *Row) ConfigKey() string { return r.Config }

// RowsOf returns the rows of some points, each once.
func RowsOf(points []Point) []*Row {
	var rows []*Row
	seen := map[*Row]bool{}
	for _, point := range points {
		if !seen[point.Row] {
			seen[point.Row], rows = true, append(rows, point.Row)
		}
	}
	return rows
}

// SameSettings reports whether two rows differ in concurrency at most.
func (r *Row) SameSettings(other *Row) bool { return r.digest == other.digest }

func newRow(config, scenario, path string, settings *yamlx.Node) *Row {
	row := &Row{Curve: Curve{Config: config, Scenario: scenario}, Settings: settings, Path: path}
	row.ISL, _ = settings.Get("isl").Int()
	row.OSL, _ = settings.Get("osl").Int()
	const usualSize = 1024
	identity := strconv.AppendQuote(strconv.AppendQuote(make([]byte, 0, usualSize), config), scenario)
	identity = append(identity, settings.Canonical()...)
	row.digest, row.size = sha256.Sum256(identity), len(identity)
	return row
}

type pointJSON struct {
	Curve
	Conc     int         `json:"conc"`
	GPUs     int         `json:"gpus"`
	Settings *yamlx.Node `json:"settings"`
	Path     string      `json:"path"`
	Line     int         `json:"line"`
}

func (p Point) forJSON() pointJSON {
	return pointJSON{p.Row.Curve, p.Conc, p.Row.GPUs(), p.Row.Settings, p.Row.Path, p.Line}
}

// MarshalJSON writes the point with all its settings.
func (p Point) MarshalJSON() ([]byte, error) { return json.Marshal(p.forJSON()) }

// distinct removes repeated points. The result is never nil.
func distinct(points []Point) []Point {
	seen := make(map[ID]bool, len(points))
	kept := make([]Point, 0, len(points))
	for _, point := range points {
		if !seen[point.ID()] {
			seen[point.ID()] = true
			kept = append(kept, point)
		}
	}
	return kept
}
