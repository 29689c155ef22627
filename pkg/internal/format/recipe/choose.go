package recipe

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Choice says which variants could serve a point. The launcher needs exactly one, with no mismatch.
type Choice struct {
	// Nearest are the variants with the fewest mismatches.
	Nearest []*Variant
	// Mismatches are those of Nearest[0].
	Mismatches []Mismatch
	// Unsure is set when a variant has no known engine or no flags, so that it could serve any point.
	Unsure bool
}

// Mismatch is one property in which a variant differs from a point.
type Mismatch struct{ Name, Point, Variant string }

// Choose compares variants with a single-node point.
func Choose(variants []*Variant, row *matrix.Row, conc int) Choice {
	get := row.Settings.Get
	wanted := []Mismatch{
		{Name: "engine", Point: engineFamily(row.Setting("framework"))},
		{Name: "`tp`", Point: countText(get("tp"), "")},
		{Name: "`ep`", Point: countText(get("ep"), "1")},
		{Name: "expert parallelism", Point: onOff[countText(get("ep"), "1") != "1"]},
		{Name: "`dp-attn`", Point: onOff[get("dp-attn").True()]},
		{Name: "`dcp-size`", Point: countText(get("dcp-size"), "1")},
		{Name: "speculation", Point: onOff[get("spec-decoding") != nil]},
		{Name: "`KV_OFFLOADING`", Point: cmp.Or(row.Setting("kv-offloading"), "none")},
		{Name: "`CONC`", Point: strconv.Itoa(conc)},
		{Name: "GPU count", Point: strconv.Itoa(row.GPUs())},
	}
	var choice Choice
	for _, variant := range variants {
		var mismatches []Mismatch
		for _, m := range wanted {
			if m.Variant = variant.traits().values[m.Name]; m.Variant != "" && m.Point != "" && m.Variant != m.Point {
				mismatches = append(mismatches, m)
			}
		}
		choice.Unsure = choice.Unsure || variant.traits().unsure
		if choice.Nearest == nil || len(mismatches) < len(choice.Mismatches) {
			choice.Nearest, choice.Mismatches = []*Variant{variant}, mismatches
		} else if len(mismatches) == len(choice.Mismatches) {
			choice.Nearest = append(choice.Nearest, variant)
		}
	}
	return choice
}

// traits are what a single-node variant requires of a point.
type traits struct {
	// values is keyed by Mismatch.Name. A missing value fits every point.
	values map[string]string
	unsure bool
}

func traitsOf(root *yamlx.Node) traits {
	role, env := Role{Args: FieldAt(root, "roles", "agg", "args")}, root.Get("benchmark", "env")
	engine := engineFamily(cmp.Or(root.Get("engine").Str(), root.Get("engine", "type").Str()))
	values := map[string]string{
		"engine": engine, "GPU count": countText(root.Get("roles", "agg", "gpus"), ""),
		"`CONC`": countText(env.Get("CONC"), ""), "`KV_OFFLOADING`": env.Get("KV_OFFLOADING").Str(),
	}
	if !slices.Contains([]string{"vllm", "sglang", "trtllm", "atom"}, engine) || len(role.Args.Fields()) == 0 {
		return traits{values, true}
	}
	count := func(flags ...string) string { return countText(role.Flag(flags...).Node, "1") }
	isOn := func(flag string) string { return onOff[role.Flag(flag).True()] }
	values["`tp`"], values["`dp-attn`"] = countText(role.TP().Node, "1"), isOn("enable-dp-attention")
	values["`dcp-size`"] = count("decode-context-parallel-size", "dcp-size")
	switch engine {
	case "vllm":
		dp := role.Flag("data-parallel-size").Count(1)
		values["`tp`"], values["`dp-attn`"] = strconv.Itoa(role.TP().Count(1)*dp), onOff[dp > 1]
		values["expert parallelism"] = isOn("enable-expert-parallel")
	case "sglang":
		values["`ep`"] = count("expert-parallel-size", "ep-size", "ep")
	case "trtllm":
		values["`ep`"], values["`dp-attn`"] = count("moe-expert-parallel-size"), isOn("enable-attention-dp")
	case "atom":
		values["`tp`"], values["expert parallelism"] = values["GPU count"], isOn("enable-expert-parallel")
	}
	// A recipe may declare speculation in SPEC_DECODING without having a flag for it.
	declared := cmp.Or(env.Get("SPEC_DECODING").Str(), "none") != "none"
	values["speculation"] = onOff[declared || hasSpeculationFlag(role.Args.Node, engine)]
	return traits{values: values}
}

func hasSpeculationFlag(args *yamlx.Node, engine string) bool {
	return slices.ContainsFunc(args.Fields(), func(arg yamlx.Pair) bool {
		name := strings.ReplaceAll(arg.Key, "_", "-")
		isSet := len(arg.Value.Fields()) > 0 || arg.Value.Str() != "" && arg.Value.String() != "false"
		return isSet && (name == "speculative-algorithm" || name == "speculative-algo" || strings.HasPrefix(name, "speculative-config") ||
			engine == "atom" && name == "method")
	})
}

// engineFamily gives a framework such as "dynamo-trt" the same name as its engine.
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

func countText(value *yamlx.Node, fallback string) string {
	if count, ok := value.Int(); ok {
		return strconv.Itoa(count)
	}
	return fallback
}

var onOff = map[bool]string{true: "on", false: "off"}
