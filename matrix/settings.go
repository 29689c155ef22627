package matrix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var (
	// workerBlocks hold the settings of one kind of worker.
	workerBlocks = []string{"prefill", "decode", "worker"}
	layoutFields = []string{"num-worker", "gpus", "gpus-per-worker", "tp", "ep", "pp", "dcp-size", "pcp-size", "dwdp-size", "dp-attn"}
	defaults     = map[string]string{
		"ep": "1", "pp": "1", "dcp-size": "1", "pcp-size": "1",
		"dp-attn": "false", "disagg": "false", "multinode": "false", "power": "false",
		"spec-decoding": "none", "kv-offloading": "none", "additional-settings": "[]",
	}
)

// overlay returns the inherited settings, overridden by those of one level. The fields named in structure are not settings.
func overlay(inherited []yamlx.Pair, level *yamlx.Node, structure ...string) []yamlx.Pair {
	all := make([]yamlx.Pair, 0, len(level.Fields())+len(inherited))
	for _, pair := range level.Fields() {
		if !pair.Value.Is(yamlx.Null) && !slices.Contains(structure, pair.Key) {
			all = append(all, pair)
		}
	}
	all = append(all, inherited...)
	slices.SortStableFunc(all, func(a, b yamlx.Pair) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(all, func(a, b yamlx.Pair) bool { return a.Key == b.Key })
}

// normalize removes the settings that have their default value. It overwrites pairs.
func normalize(pairs []yamlx.Pair, line int) *yamlx.Node {
	settings := &yamlx.Node{Kind: yamlx.Map, Line: line, Pairs: pairs[:0]}
	for _, pair := range pairs {
		if value, has := defaults[pair.Key]; has && pair.Value.String() == value {
			continue
		}
		if pair.Value.Is(yamlx.Map) && slices.Contains(workerBlocks, pair.Key) {
			pair.Value = normalize(overlay(nil, pair.Value), pair.Value.Line)
		}
		settings.Pairs = append(settings.Pairs, pair)
	}
	if offloading := settings.Get("kv-offloading"); offloading == nil || offloading.String() == "false" {
		settings.Pairs = slices.DeleteFunc(settings.Pairs, func(p yamlx.Pair) bool { return p.Key == "dram-utilization" })
	}
	return settings
}

// workers returns the row's worker blocks, prefill before decode.
func (r *Row) workers() []yamlx.Pair {
	var blocks []yamlx.Pair
	for _, name := range workerBlocks {
		if block, _ := r.Settings.Field(name); block.Value.Is(yamlx.Map) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// MultiNode reports whether the row runs across several nodes.
func (r *Row) MultiNode() bool { return r.Settings.Get("multinode").True() }

// Runner returns the label of the machines that run the row.
func (r *Row) Runner() string { return r.Settings.Get("runner").Str() }

// Setting returns a scalar setting as written, or "".
func (r *Row) Setting(name string) string { return r.Settings.Get(name).Str() }

// Agentic reports whether the row's scenario is one of the agentic ones.
func (r *Row) Agentic() bool { return strings.HasPrefix(r.Scenario, "agentic") }

// GPUs returns how many GPUs one job of the row holds.
func (r *Row) GPUs() int {
	workers := r.workers()
	if _, stated := r.Settings.Get("gpus").Int(); stated || len(workers) == 0 {
		return gpusOfOne(r.Settings, r.Settings.Get("tp").Count(1))
	}
	total := 0
	for _, block := range workers {
		width := max(block.Value.Get("tp").Count(1), block.Value.Get("ep").Count(1))
		total += gpusOfOne(block.Value, width) * block.Value.Get("num-worker").Count(1)
	}
	return total
}

// gpusOfOne returns the GPUs of one server. width is how many GPUs share each layer.
func gpusOfOne(settings *yamlx.Node, width int) int {
	byLayout := width * settings.Get("pp").Count(1) * settings.Get("pcp-size").Count(1) * settings.Get("dwdp-size").Count(1)
	return cmp.Or(settings.Get("gpus").Count(0), settings.Get("gpus-per-worker").Count(0), byLayout)
}

// Layout describes the row's parallel layout, such as "tp8 ep8 dp-attn" or
// "prefill 1×tp4, decode 5×tp8". Equal layouts have equal descriptions.
func (r *Row) Layout() string {
	var parts []string
	if own := describeLayout(r.Settings); own != "" {
		parts = append(parts, own)
	}
	for _, block := range r.workers() {
		parts = append(parts, strings.TrimSpace(block.Key+" "+describeLayout(block.Value)))
	}
	return strings.Join(parts, ", ")
}

func describeLayout(settings *yamlx.Node) string {
	var text strings.Builder
	for _, name := range layoutFields {
		switch value := settings.Get(name); {
		case value == nil:
		case name == "num-worker":
			text.WriteString(value.String() + "×")
		case value.True():
			text.WriteString(name + " ")
		case strings.HasPrefix(name, "gpus"):
			text.WriteString(name + "=" + value.String() + " ")
		default:
			text.WriteString(strings.TrimSuffix(name, "-size") + value.String() + " ")
		}
	}
	return strings.TrimSpace(text.String())
}
