package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// settings say which point was measured, under the field names of a result row. A row's own
// settings and those of a planned point both take this form, so that the two can be compared.
type settings map[string]string

// commonSettings and workerSettings map a row's field to its name in a master config.
// A multi-node row has each of workerSettings twice, after `prefill_` and after `decode_`.
var (
	commonSettings = map[string]string{
		"hw": "runner", "infmax_model_prefix": "model-prefix", "framework": "framework", "precision": "precision", "image": "image",
		"spec_decoding": "spec-decoding", "is_multinode": "multinode", "kv_offloading": "kv-offloading",
	}
	workerSettings = map[string]string{
		"num_workers": "num-worker", "tp": "tp", "ep": "ep", "pp": "pp", "dcp_size": "dcp-size", "pcp_size": "pcp-size", "dp_attention": "dp-attn",
	}
	otherSettings = []string{"conc", "isl", "osl", "scenario_type"}
)

// settings returns those that a row states.
func (o object) settings() settings {
	stated := settings{}
	for field := range o {
		ofWorker := strings.TrimPrefix(strings.TrimPrefix(field, "prefill_"), "decode_")
		if commonSettings[field] != "" || workerSettings[ofWorker] != "" || slices.Contains(otherSettings, field) {
			stated[field] = o.text(field)
		}
	}
	stated["conc"] = cmp.Or(stated["conc"], o.text("max_concurrency"))
	stated["infmax_model_prefix"] = cmp.Or(o.text("model_prefix"), stated["infmax_model_prefix"])
	stated["kv_offload_backend"] = cmp.Or(o.text("kv_offload_backend.name"), o.text("kv_offload_backend"))
	maps.DeleteFunc(stated, func(_, value string) bool { return value == "" })
	return stated
}

// settingsOf returns what a row would state about a point.
func settingsOf(point matrix.Point) settings {
	row, master := point.Row, point.Row.Settings
	backend := master.Get("kv-offload-backend")
	planned := settings{"conc": strconv.Itoa(point.Conc), "scenario_type": row.Scenario, "kv_offload_backend": cmp.Or(backend.Get("name"), backend).Str()}
	for field, name := range commonSettings {
		planned[field] = master.Get(name).Str()
	}
	planned["is_multinode"] = strconv.FormatBool(row.MultiNode())
	if row.Scenario == matrix.FixedSeqLen {
		planned["isl"], planned["osl"] = strconv.Itoa(row.ISL), strconv.Itoa(row.OSL)
	}
	if !row.MultiNode() {
		planned.addWorkers("", master)
		return planned
	}
	planned.addWorkers("prefill_", cmp.Or(master.Get("prefill"), master.Get("worker"), master))
	// Without decode workers, a row does not repeat what the master says of them.
	if decode := master.Get("decode"); decode != nil && decode.Get("num-worker").Str() != "0" {
		planned.addWorkers("decode_", decode)
	}
	return planned
}

func (s settings) addWorkers(prefix string, block *yamlx.Node) {
	for field, name := range workerSettings {
		s[prefix+field] = "1"
		if size, isSet := block.Get(name).Int(); isSet {
			s[prefix+field] = strconv.Itoa(size)
		}
	}
	s[prefix+"dp_attention"] = strconv.FormatBool(block.Get("dp-attn").True())
}

// firstConflict returns a field that s states with another value than planned has, or "".
func (s settings) firstConflict(planned settings) string {
	for _, field := range slices.Sorted(maps.Keys(s)) {
		wanted, isPlanned := planned[field]
		stated, wanted := unlessNone(s[field]), unlessNone(wanted)
		isEqualNumber := stated != "" && wanted != "" && parseNumber(stated) == parseNumber(wanted)
		if isPlanned && !strings.EqualFold(stated, wanted) && !isEqualNumber {
			return field
		}
	}
	return ""
}

func (s settings) count(field string) int { return parseNumber(s[field]).count() }

func (s settings) isTrue(field string) bool { return strings.EqualFold(s[field], "true") }

func (s settings) isAgentic() bool { return s["scenario_type"] == matrix.AgenticCoding }

// unlessNone returns "" for the ways to say that a feature is off.
func unlessNone(value string) string {
	if strings.EqualFold(value, "none") || strings.EqualFold(value, "false") {
		return ""
	}
	return value
}

func (s settings) series() Series {
	series := Series{
		Runner: s["hw"], ModelPrefix: s["infmax_model_prefix"], Framework: s["framework"], Precision: s["precision"], Spec: unlessNone(s["spec_decoding"]),
	}
	if s["scenario_type"] != matrix.FixedSeqLen {
		series.Scenario = s["scenario_type"]
	}
	if !s.isAgentic() {
		series.ISL, series.OSL = s.count("isl"), s.count("osl")
	}
	return series
}

// layout describes how the model is served, such as "tp8 ep8, mtp". Baselines are stored under it.
func (s settings) layout() string {
	text := s.workerLayout("")
	if s.isTrue("is_multinode") {
		text = fmt.Sprintf("prefill %d×%s", s.count("prefill_num_workers"), s.workerLayout("prefill_"))
		if workers := s.count("decode_num_workers"); workers > 0 {
			text += fmt.Sprintf(", decode %d×%s", workers, s.workerLayout("decode_"))
		}
	}
	if spec := unlessNone(s["spec_decoding"]); spec != "" {
		text += ", " + spec
	}
	if offloading := unlessNone(s["kv_offloading"]); offloading != "" && s.isAgentic() {
		text += strings.TrimSpace(", offload " + offloading + " " + s["kv_offload_backend"])
	}
	return text
}

func (s settings) workerLayout(prefix string) string {
	text := fmt.Sprintf("tp%d", max(s.count(prefix+"tp"), 1))
	for _, field := range []string{"ep", "pp", "dcp_size", "pcp_size"} {
		if size := s.count(prefix + field); size > 1 {
			text += fmt.Sprintf(" %s%d", strings.TrimSuffix(field, "_size"), size)
		}
	}
	if s.isTrue(prefix + "dp_attention") {
		text += " dp-attn"
	}
	return text
}

// identity is what a row must share with a point to be matched by row, apart from the image.
type identity struct {
	Series
	layout string
	conc   int
}

func (r Row) identity() identity { return identity{r.Series, r.Layout, r.Conc} }

func identityOf(point matrix.Point) identity {
	planned := settingsOf(point)
	return identity{planned.series(), planned.layout(), point.Conc}
}

func imageOf(point matrix.Point) string { return point.Row.Settings.Get("image").Str() }

// gpuOf returns the kind of GPU in a runner label, as the dashboard spells it: "h200" for "cluster:H200-east".
func gpuOf(runner string) string {
	kind, _, _ := strings.Cut(runner[strings.LastIndex(runner, ":")+1:], "-")
	return strings.ToLower(kind)
}

// hasRows reports whether the form of the point's results is known.
func hasRows(point matrix.Point) bool { return matrix.IsTextScenario(point.Row.Scenario) }
