package matrix

import (
	"math"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var (
	countFields = []string{"isl", "osl", "tp", "ep", "pp", "dcp-size", "pcp-size", "dwdp-size", "gpus", "gpus-per-worker", "num-worker"}
	concFields  = []string{"conc-list", "conc-start", "conc-end"}
	flagFields  = []string{"multinode", "disagg", "dp-attn"}
)

// problem records a problem once, even if many rows inherit it.
func (c *configReader) problem(line int, format string, args ...any) {
	problem := *yamlx.Errorf(line, format, args...)
	if !c.reported[problem] {
		c.reported[problem] = true
		c.Problems = append(c.Problems, problem)
	}
}

// shapeProblem records a problem only in a known scenario, as a new scenario may have any shape.
func (c *configReader) shapeProblem(scenario string, line int, format string, args ...any) {
	if scenario == FixedSeqLen || scenario == AgenticCoding || scenario == VideoGeneration {
		c.problem(line, format, args...)
	}
}

func (c *configReader) checkRequired() {
	for _, name := range []string{"image", "model", "runner"} {
		values := []*yamlx.Node{c.Source.Get(name)}
		if len(c.Rows) > 0 {
			values = nil
			for _, row := range c.Rows {
				values = append(values, row.Settings.Get(name))
			}
		}
		for _, value := range values {
			if value.Is(yamlx.Null) {
				c.problem(c.Line, "The config %s has no `%s`. Add it.", yamlx.Quote(c.Key), name)
			} else if strings.TrimSpace(value.Str()) == "" {
				c.problem(value.Line, "`%s` is %s. Make it one name.", name, yamlx.Quote(value.String()))
			}
		}
	}
}

func (c *configReader) checkSettings(row *Row, blockLine int) {
	for _, name := range []string{"isl", "osl"} {
		if row.Scenario == FixedSeqLen && row.Settings.Get(name) == nil {
			c.problem(blockLine, "A `fixed-seq-len` block has no `%s`. Add it.", name)
		}
	}
	c.checkValues(row.Settings)
	for _, block := range row.workers() {
		c.checkValues(block.Value)
	}
}

// checkNames finds a key like `tp：8`, where a full-width colon or comma has joined a field to its value.
func (c *configReader) checkNames(row *yamlx.Node) {
	for _, pair := range row.Fields() {
		if cause := yamlx.FullWidth(pair.Key); cause != "" {
			c.problem(pair.Line, "%s is read as the name of a field.%s", yamlx.Quote(pair.Key), cause)
		} else if slices.Contains(workerBlocks, pair.Key) {
			c.checkNames(pair.Value)
		}
	}
}

func (c *configReader) checkValues(settings *yamlx.Node) {
	for _, pair := range settings.Fields() {
		switch {
		case slices.Contains(countFields, pair.Key):
			c.count(pair.Key, pair.Value)
		case pair.Value.Get("scenarios") != nil || pair.Value.Get("seq-len-configs") != nil:
			c.problem(pair.Line, "%s looks like a config, but is indented, so it is read as a setting of %s. Start it in the first column.",
				yamlx.Quote(pair.Key), yamlx.Quote(c.Key))
		case yamlx.FullWidth(pair.Value.Str()) != "" && (strings.HasSuffix(pair.Value.Text, "，") || !strings.Contains(pair.Value.Text, " ")):
			c.problem(pair.Line, "%s is %s.%s", yamlx.Quote(pair.Key), yamlx.Quote(pair.Value.Text), yamlx.FullWidth(pair.Value.Text))
		case slices.Contains(flagFields, pair.Key) && !pair.Value.True(): // normalize has removed false, which is the default
			c.problem(pair.Line, "`%s` is %s. Make it `true` or `false`.", pair.Key, yamlx.Quote(pair.Value.String()))
		case slices.Contains(workerBlocks, pair.Key) && !pair.Value.Is(yamlx.Map):
			c.problem(pair.Line, "`%s` is %s. Make it a mapping, such as `{ num-worker: 1, tp: 8 }`.", pair.Key, yamlx.Quote(pair.Value.String()))
		}
	}
	tp, hasTP := settings.Get("tp").Int()
	if dcp, _ := settings.Get("dcp-size").Int(); hasTP && dcp > 0 && tp%dcp != 0 {
		c.problem(settings.Get("dcp-size").Line, "`tp` %d is not divisible by `dcp-size` %d. Choose a `dcp-size` that divides it.", tp, dcp)
	}
}

func (c *configReader) count(name string, value *yamlx.Node) (int, bool) {
	least, wanted := 1, "a positive integer"
	if name == "num-worker" {
		least, wanted = 0, "0 or a positive integer"
	}
	count, ok := value.Int()
	switch {
	case ok && count >= least && count <= math.MaxInt32:
		return count, true
	case ok && count > 0:
		wanted = "a number below 2³¹"
	}
	c.problem(value.Line, "`%s` has the value %s. Make it %s.%s", name, yamlx.Quote(value.String()), wanted, yamlx.FullWidth(value.String()))
	return 0, false
}
