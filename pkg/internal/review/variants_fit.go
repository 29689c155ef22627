package review

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// variantTraits are what a single-node variant demands of a point.
type variantTraits struct {
	// values are by the names that needsOf uses. One that is left out fits every point.
	values map[string]string
	// unsure is set for a recipe without an engine or without flags.
	unsure bool
}

// pointNeed is a point's value for one trait.
type pointNeed struct{ name, value string }

// misfit is a trait in which a variant differs from a point.
type misfit struct {
	pointNeed
	offered string
}

func needsOf(row *matrix.Row, conc int) []pointNeed {
	settings := row.Settings
	return []pointNeed{
		{"engine", engineFamily(settings.Get("framework").Str())},
		{"`tp`", countText(settings.Get("tp"), "")},
		{"`ep`", countText(settings.Get("ep"), "1")},
		{"expert parallelism", onOrOff(countText(settings.Get("ep"), "1") != "1")},
		{"`dp-attn`", onOrOff(settings.Get("dp-attn").True())},
		{"`dcp-size`", countText(settings.Get("dcp-size"), "1")},
		{"speculation", onOrOff(settings.Get("spec-decoding") != nil)},
		{"`KV_OFFLOADING`", cmp.Or(settings.Get("kv-offloading").Str(), "none")},
		{"`CONC`", strconv.Itoa(conc)},
		{"GPU count", strconv.Itoa(row.GPUs())},
	}
}

func (t *variantTraits) misfits(needs []pointNeed) []misfit {
	var found []misfit
	for _, need := range needs {
		if offered := t.values[need.name]; offered != "" && need.value != "" && offered != need.value {
			found = append(found, misfit{need, offered})
		}
	}
	return found
}

func traitsOf(recipe *yamlx.Node) *variantTraits {
	role, env := recipe.Get("roles", "agg"), recipe.Get("benchmark", "env")
	engine := engineFamily(cmp.Or(recipe.Get("engine").Str(), recipe.Get("engine", "type").Str()))
	values := map[string]string{
		"engine": engine, "GPU count": countText(role.Get("gpus"), ""),
		"`CONC`": countText(env.Get("CONC"), ""), "`KV_OFFLOADING`": env.Get("KV_OFFLOADING").Str(),
	}
	flags := roleFlags{}
	for _, pair := range role.Get("args").Fields() {
		flags[strings.ReplaceAll(pair.Key, "_", "-")] = pair.Value
	}
	if engine == "" || len(flags) == 0 {
		return &variantTraits{values, true}
	}
	tp := flags.count("tensor-parallel-size", "tp-size", "tp")
	switch engine {
	case "vllm":
		dp := flags.count("data-parallel-size")
		values["`tp`"], values["`dp-attn`"] = strconv.Itoa(tp*dp), onOrOff(dp > 1)
		values["expert parallelism"] = onOrOff(flags["enable-expert-parallel"].True())
	case "sglang":
		values["`tp`"], values["`dp-attn`"] = strconv.Itoa(tp), onOrOff(flags["enable-dp-attention"].True())
		values["`ep`"] = strconv.Itoa(flags.count("expert-parallel-size", "ep-size", "ep"))
	case "trtllm":
		values["`tp`"], values["`dp-attn`"] = strconv.Itoa(tp), onOrOff(flags["enable-attention-dp"].True())
		values["`ep`"] = strconv.Itoa(flags.count("moe-expert-parallel-size"))
	case "atom":
		values["`tp`"], values["`dp-attn`"] = values["GPU count"], onOrOff(flags["enable-dp-attention"].True())
		values["expert parallelism"] = onOrOff(flags["enable-expert-parallel"].True())
	default:
		return &variantTraits{values, true}
	}
	values["`dcp-size`"] = strconv.Itoa(flags.count("decode-context-parallel-size", "dcp-size"))
	// A recipe that does not draft may still claim the label.
	claimed := cmp.Or(env.Get("SPEC_DECODING").Str(), "none") != "none"
	values["speculation"] = onOrOff(claimed || flags.speculate(engine))
	return &variantTraits{values: values}
}

// roleFlags are a role's arguments, with dashes for underscores.
type roleFlags map[string]*yamlx.Node

// count returns the first of the flags that is a number, or 1.
func (f roleFlags) count(names ...string) int {
	for _, name := range names {
		if count, ok := f[name].Int(); ok {
			return count
		}
	}
	return 1
}

func (f roleFlags) speculate(engine string) bool {
	for name, value := range f {
		turnsOn := name == "speculative-algorithm" || name == "speculative-algo" || strings.HasPrefix(name, "speculative-config") || engine == "atom" && name == "method"
		if turnsOn && (len(value.Fields()) > 0 || value.Str() != "" && value.String() != "false") {
			return true
		}
	}
	return false
}

// engineFamily gives a framework and its engine one name.
func engineFamily(name string) string {
	for _, engine := range []string{"vllm", "sglang", "atom"} {
		if strings.Contains(name, engine) {
			return engine
		}
	}
	if strings.Contains(name, "trt") {
		return "trtllm"
	}
	return name
}

func countText(value *yamlx.Node, otherwise string) string {
	if count, ok := value.Int(); ok {
		return strconv.Itoa(count)
	}
	return otherwise
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
