package reciperules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/hardware"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// comparison compares a row with one variant of its recipe, for recipe-mismatch.
type comparison struct {
	ref   change.RecipeRef
	root  *yamlx.Node
	found []mismatch
}

func compare(ref change.RecipeRef, root *yamlx.Node) []mismatch {
	c, row := comparison{ref: ref, root: root}, ref.Row
	c.checkValue("image", "the image", row.Settings.Get("image"), recipe.FieldAt(root, "model", "container"), sameImage)
	gpu := recipe.FieldAt(root, "resources", "gpu_type")
	if inRow, inRecipe := hardware.ParseGPU(row.GPU()), hardware.ParseGPU(gpu.Str()); inRow != "" && inRecipe != "" && inRow != inRecipe {
		c.add("gpu", "the GPU "+quote(row.GPU()), row.Settings.Get("runner"), gpu, gpu.Text)
	}
	for _, name := range []string{"prefill", "decode", "agg"} {
		role := recipe.RoleOf(root, name)
		c.checkWorkers(role)
		c.checkNodes(role)
		c.checkContextLength(role)
	}
	if setsLoad(ref) {
		c.checkValue("isl", "`isl`", row.Settings.Get("isl"), recipe.FieldAt(root, "benchmark", "isl"), sameCount)
		c.checkValue("osl", "`osl`", row.Settings.Get("osl"), recipe.FieldAt(root, "benchmark", "osl"), sameCount)
	}
	return c.found
}

// add records a mismatch. inRow gives its line, and may be nil.
func (c *comparison) add(kind, rowSays string, inRow *yamlx.Node, field recipe.Field, recipeSays string) *mismatch {
	c.found = append(c.found, mismatch{c.ref, kind, field, rowSays, recipeSays, cmp.Or(inRow, c.ref.Row.Settings).Line, ""})
	return &c.found[len(c.found)-1]
}

func (c *comparison) checkValue(kind, name string, inRow *yamlx.Node, field recipe.Field, agree func(inRow, inRecipe *yamlx.Node) bool) {
	if inRow.IsScalar() && field.IsScalar() && !agree(inRow, field.Node) {
		c.add(kind, name+" "+quote(inRow.String()), inRow, field, field.String())
	}
}

func sameCount(inRow, inRecipe *yamlx.Node) bool {
	a, _ := inRow.Int()
	b, isNumber := inRecipe.Int()
	return !isNumber || a == b
}

func sameImage(inRow, inRecipe *yamlx.Node) bool {
	if hardware.InvalidImageReason(inRecipe.Text) != "" || strings.ContainsAny(inRecipe.Text, "${") {
		return true // an alias, which the launcher resolves
	}
	a, b := hardware.ParseImage(inRow.Text), hardware.ParseImage(inRecipe.Text)
	if a.Digest != "" && b.Digest != "" {
		return a.Digest == b.Digest
	}
	return a.Name == b.Name && a.Tag == b.Tag
}

// checkWorkers compares a role with the row's block for it. A row without a `worker` block writes its aggregated workers as `prefill`.
func (c *comparison) checkWorkers(role recipe.Role) {
	name, settings := role.Name, c.ref.Row.Settings
	if name == "agg" && settings.Get("worker").Is(yamlx.Map) {
		name = "worker"
	} else if name == "agg" {
		name = "prefill"
	}
	block := settings.Get(name)
	if !block.Is(yamlx.Map) {
		return
	}
	workers, tp := cmp.Or(block.Get("num-worker"), &yamlx.Node{Kind: yamlx.Int, Text: "1", Line: block.Line}), role.TP().Count(1)
	// A row may count each of vLLM's data-parallel replicas as a worker, which uses the same GPUs.
	countsReplicas := role.Engine == "vllm" && tp > 1 && tp == block.Get("tp").Count(1) && role.Workers.Count(0)*role.DP().Count(1) == workers.Count(1)
	if !countsReplicas {
		c.checkValue(role.Name+" workers", "`"+name+".num-worker`", workers, role.Workers, sameCount)
	}
	if workers.Count(1) > 0 && role.GPUsByFlags() > 0 {
		c.checkParallelism(role, name, block)
	}
}

func (c *comparison) checkParallelism(role recipe.Role, name string, block *yamlx.Node) {
	flag, on := role.DPAttention()
	if inRow := block.Get("dp-attn"); inRow.True() != on {
		says := flag.String()
		if flag.Node == nil {
			flag, says = role.Args, "without DP attention"
		}
		c.add(role.Name+" dp-attn", fmt.Sprintf("`%s.dp-attn` `%t`", name, inRow.True()), cmp.Or(inRow, block), flag, says)
	}
	size := func(field string) int { return block.Get(field).Count(1) }
	tp, gpus := role.TP().Count(1), role.GPUsByFlags()
	// Rows write the same layout in several ways, so any of these readings may agree.
	if block.Get("tp") == nil || tp == size("tp") || gpus == size("tp")*size("pcp-size")*size("pp") || gpus == max(size("tp"), size("ep"))*size("pp") {
		return
	}
	says := fmt.Sprintf("tp %d × pp %d", tp, role.PP().Count(1))
	if role.Engine == "vllm" {
		says += fmt.Sprintf(" × dp %d", role.DP().Count(1))
	}
	field := recipe.Field{Node: cmp.Or(role.TP().Node, role.Args.Node), Path: role.Args.Path}
	c.add(role.Name+" size", fmt.Sprintf("`%s` workers of `tp %d, ep %d, pp %d`", name, size("tp"), size("ep"), size("pp")), block.Get("tp"), field, says)
}

// checkNodes compares the GPUs that a role asks for with the GPUs that its workers use.
func (c *comparison) checkNodes(role recipe.Role) {
	nodes, perNode := role.Nodes.Count(0), c.root.Get("resources", "gpus_per_node").Count(0)
	workers, given := role.Workers.Count(0), role.GPUs.Count(0)
	each := max(given, role.GPUsByFlags())
	if workers == 0 || each == 0 {
		return
	}
	add := func(kind string, field recipe.Field, format string, args ...any) {
		has := plural(workers, role.Name+" worker") + " of " + plural(each, "GPU")
		c.add(role.Name+" "+kind, has, nil, field, field.String()).hint = fmt.Sprintf(format, args...)
	}
	if given > 0 && given < each {
		add("gpus", role.GPUs, "Give each worker the GPUs that its flags ask for.")
		return
	}
	if nodes == 0 || perNode == 0 || c.rolesShareNodes() {
		return
	}
	least, most := (workers*each+perNode-1)/perNode, workers*((each+perNode-1)/perNode)
	if each < perNode && !c.isOn("spread_workers") {
		// A worker that fits on one node is never split over two.
		most = (workers + perNode/each - 1) / (perNode / each)
	}
	if nodes < least {
		add("nodes", role.Nodes, "With %s on a node, that is too few: ask for %d.", plural(perNode, "GPU"), most)
	} else if nodes > most {
		add("nodes", role.Nodes, "With %s on a node, a whole node would stand idle: ask for %d.", plural(perNode, "GPU"), most)
	}
}

func (c *comparison) rolesShareNodes() bool {
	decode := recipe.RoleOf(c.root, "decode")
	decodeHasNoNodes := decode.Nodes.IsScalar() && decode.Nodes.Count(0) == 0 && decode.Workers.Count(0) > 0
	return decodeHasNoNodes || c.isOn("allow_prefill_decode_colocation") || c.isOn("allow_prefill_decode_colocation_across_nodes")
}

// isOn looks for a switch in each section that some version of the format keeps it in.
func (c *comparison) isOn(name string) bool {
	return c.root.Get("resources", name).True() || c.root.Get("backend", name).True() || c.root.Get("engine", name).True()
}

func (c *comparison) checkContextLength(role recipe.Role) {
	needed := c.ref.Row.ISL
	if role.Name != "prefill" {
		needed += c.ref.Row.OSL
	}
	length := role.Flag("context-length", "max-model-len", "max-seq-len")
	// A length below 1 means the model's own.
	if limit, _ := length.Int(); setsLoad(c.ref) && limit > 0 && limit < needed {
		c.add(role.Name+" length", fmt.Sprintf("requests of `%d` tokens", needed), nil, length, length.String()).hint =
			"Raise that length, or the requests will not fit."
	}
}
