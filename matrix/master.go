package matrix

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/conc/iter"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Master is one master file, expanded.
type Master struct {
	Path    string
	Configs []*Config
	used    budget
}

// Config is one top-level key of a master.
type Config struct {
	Key       string
	Path      string
	Line      int
	Source    *yamlx.Node // as written
	Scenarios []string
	Rows      []*Row
	// Problems are known fields that are missing or impossible. A row without a valid concurrency is left out of Rows.
	// A message names no line, so that it stays the same when the config moves.
	Problems []yamlx.Error

	used budget
}

// Reader expands masters. If one yamlx.Parser parsed several versions of a master, their
// unchanged configs are expanded once. The zero value is ready, and safe for concurrent use.
type Reader struct {
	// Workers bounds the goroutines of one call. 0 is one for each processor.
	Workers int

	configs sync.Map
}

// Read expands a parsed master. It fails, with a *yamlx.Error, only for a file
// that is not a mapping or is past a limit.
func (r *Reader) Read(path string, root *yamlx.Node) (*Master, error) {
	if !root.Is(yamlx.Map) && !root.Is(yamlx.Null) {
		return nil, yamlx.Errorf(root.Line, "A master must map config keys to configs. Start each config with `its-key:` in the first column.")
	}
	master := &Master{Path: path}
	r.expandAhead(path, root.Fields())
	for _, pair := range root.Fields() {
		config := r.config(path, pair)
		master.used.add(config.used)
		if err := cmp.Or(config.used.checkConfig(pair.Line), master.used.check(pair.Line)); err != nil {
			return nil, err
		}
		if !config.isTemplate() {
			master.Configs = append(master.Configs, config)
		}
	}
	return master, nil
}

// expandAhead expands configs in parallel, until they are together past a limit.
func (r *Reader) expandAhead(path string, pairs []yamlx.Pair) {
	var points, settingsBytes atomic.Int64
	iter.Iterator[yamlx.Pair]{MaxGoroutines: r.Workers}.ForEach(pairs, func(pair *yamlx.Pair) {
		if points.Load() <= maxPoints && settingsBytes.Load() <= maxSettingsBytes {
			used := r.config(path, *pair).used
			points.Add(int64(used.points))
			settingsBytes.Add(int64(used.settingsBytes))
		}
	})
}

func (r *Reader) config(path string, pair yamlx.Pair) *Config {
	type place struct {
		path string
		yamlx.Pair
	}
	read, _ := r.configs.LoadOrStore(place{path, pair}, sync.OnceValue(func() *Config {
		reader := configReader{Config: &Config{Key: pair.Key, Path: path, Line: pair.Line, Source: pair.Value}, reported: map[yamlx.Error]bool{}}
		reader.read()
		reader.used.points = max(reader.used.points, 1) // a config without rows takes work too
		return reader.Config
	}))
	return read.(func() *Config)() //nolint:errcheck // nothing else is stored
}

type configReader struct {
	*Config
	reported map[yamlx.Error]bool
}

// isTemplate reports whether the key only holds values for aliases to reuse.
func (c *Config) isTemplate() bool {
	return c.Source != nil && c.Source.Anchored && len(c.Scenarios) == 0 && c.Source.Get("scenarios") == nil
}

func (c *configReader) read() {
	if !c.Source.Is(yamlx.Map) {
		c.problem(c.Line, "The config %s is not a mapping. Indent its `image`, `model`, `runner` and `scenarios` under it.", yamlx.Quote(c.Key))
		return
	}
	settings := overlay(nil, c.Source, "scenarios", "seq-len-configs")
	scenarios := slices.Clone(c.Source.Get("scenarios").Fields())
	if oldest, has := c.Source.Field("seq-len-configs"); has {
		oldest.Key = FixedSeqLen
		scenarios = append(scenarios, oldest)
	}
	for _, scenario := range scenarios {
		if scenario.Value.Is(yamlx.Null) || scenario.Value.Is(yamlx.List) && len(scenario.Value.Items) == 0 {
			continue
		}
		c.Scenarios = append(c.Scenarios, scenario.Key)
		c.readScenario(scenario, settings)
	}
	if len(c.Scenarios) == 0 {
		c.problem(c.Line, "The config %s has no scenario. Give it `scenarios`, with a list of blocks under a name such as `fixed-seq-len`.", yamlx.Quote(c.Key))
	}
	c.checkRequired()
}

func (c *configReader) readScenario(scenario yamlx.Pair, inherited []yamlx.Pair) {
	if !scenario.Value.Is(yamlx.List) {
		c.shapeProblem(scenario.Key, scenario.Line, "The scenario %s is not a list. Start each of its blocks with `-`.", yamlx.Quote(scenario.Key))
	}
	for _, block := range scenario.Value.Elements() {
		if c.used.checkConfig(0) != nil {
			return
		}
		rows := block.Get("search-space").Elements()
		if len(rows) == 0 {
			c.used.spend(1, 0)
			c.shapeProblem(scenario.Key, block.Line, "A block of %s has no rows. List them under `search-space`, or remove the block.", yamlx.Quote(scenario.Key))
		}
		settings := overlay(inherited, block, "search-space")
		for _, row := range rows {
			if c.used.checkConfig(0) != nil {
				return
			}
			c.readRow(scenario.Key, block.Line, row, settings)
		}
	}
}

func (c *configReader) readRow(scenario string, blockLine int, source *yamlx.Node, inherited []yamlx.Pair) {
	if !source.Is(yamlx.Map) {
		c.used.spend(1, 0)
		c.shapeProblem(scenario, source.Line, "The row %s is not a mapping. Write it like `{ tp: 8, conc-list: [4] }`.", yamlx.Quote(source.String()))
		return
	}
	fields := &yamlx.Node{Kind: yamlx.Map, Line: source.Line, Pairs: overlay(inherited, source)}
	settings := slices.DeleteFunc(slices.Clone(fields.Pairs), func(p yamlx.Pair) bool { return slices.Contains(concFields, p.Key) })
	row := newRow(c.Key, scenario, c.Path, normalize(settings, source.Line))
	c.checkNames(source)
	c.checkSettings(row, blockLine)
	row.Points = c.concurrencies(row, fields)
	c.used.spend(max(len(row.Points), len(fields.Get("conc-list").Elements()), 1), row.size)
	if len(row.Points) > 0 {
		c.Rows = append(c.Rows, row)
	}
}

// concurrencies expands the row's one form of concurrency into points.
func (c *configReader) concurrencies(row *Row, fields *yamlx.Node) []Point {
	list, start, end := fields.Get("conc-list"), fields.Get("conc-start"), fields.Get("conc-end")
	switch {
	case list != nil && (start != nil || end != nil):
		c.problem(list.Line, "The row has both `conc-list` %s and a `conc-start` or `conc-end`. Keep one form.", yamlx.Quote(list.String()))
	case list != nil:
		return c.listed(row, list)
	case start != nil && end != nil:
		return c.ranged(row, start, end)
	case start != nil:
		c.problem(start.Line, "The row has `conc-start` %s but no `conc-end`. Add it.", yamlx.Quote(start.String()))
	case end != nil:
		c.problem(end.Line, "The row has `conc-end` %s but no `conc-start`. Add it.", yamlx.Quote(end.String()))
	default:
		c.shapeProblem(row.Scenario, fields.Line, "The row has no concurrency. Give it `conc-list`, or `conc-start` and `conc-end`.")
	}
	return nil
}

func (c *configReader) listed(row *Row, list *yamlx.Node) []Point {
	if len(list.Elements()) == 0 {
		c.problem(list.Line, "`conc-list` is %s. Make it a list of at least one number, such as `[4, 8]`.", yamlx.Quote(list.String()))
	}
	points := make([]Point, 0, len(list.Elements()))
	for _, item := range list.Elements() {
		if conc, ok := c.count("conc-list", item); ok {
			points = append(points, Point{row, conc, item.Line})
		}
	}
	return points
}

func (c *configReader) ranged(row *Row, startNode, endNode *yamlx.Node) []Point {
	start, startOK := c.count("conc-start", startNode)
	end, endOK := c.count("conc-end", endNode)
	if !startOK || !endOK {
		return nil
	}
	if start > end {
		c.problem(startNode.Line, "`conc-start` %d is above `conc-end` %d. Swap them, or correct one.", start, end)
		return nil
	}
	var points []Point
	for conc := start; conc < end; conc *= 2 {
		points = append(points, Point{row, conc, startNode.Line})
	}
	return append(points, Point{row, end, endNode.Line})
}
