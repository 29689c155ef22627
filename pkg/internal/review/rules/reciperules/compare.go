package reciperules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/hardware"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/format/serving"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// comparison compares a row with one variant of its recipe, for recipe-mismatch.
type comparison struct {
	ref change.RecipeRef
	*recipe.Variant
	found []mismatch
}

func compare(ref change.RecipeRef, variant *recipe.Variant) []mismatch {
	c, row, root := comparison{ref: ref, Variant: variant}, ref.Row, variant.Root
	c.checkValue("image", "the image", row.Settings.Get("image"), recipe.FieldAt(root, "model", "container"), sameImage)
	gpu := recipe.FieldAt(root, "resources", "gpu_type")
	if inRow, inRecipe := hardware.ParseGPU(row.GPU()), hardware.ParseGPU(gpu.Str()); inRow != "" && inRecipe != "" && inRow != inRecipe {
		c.add("gpu", "the GPU "+quote(row.GPU()), row.Settings.Get("runner").Line, gpu.Fact(), "")
	}
	for i, inRow := range serving.OfRow(row) {
		c.checkServer(i, inRow, variant.Servers()[i])
	}
	for _, role := range variant.Roles() {
		c.checkNodes(role)
		c.checkContextLength(role)
	}
	if setsLoad(ref) {
		c.checkValue("isl", "`isl`", row.Settings.Get("isl"), recipe.FieldAt(root, "benchmark", "isl"), sameCount)
		c.checkValue("osl", "`osl`", row.Settings.Get("osl"), recipe.FieldAt(root, "benchmark", "osl"), sameCount)
	}
	return c.found
}

func (c *comparison) add(kind, rowSays string, rowLine int, inRecipe serving.Fact, hint string) {
	c.found = append(c.found, mismatch{c.ref, kind, rowSays, rowLine, inRecipe, hint})
}

func (c *comparison) checkValue(kind, name string, inRow *yamlx.Node, field recipe.Field, agree func(inRow, inRecipe *yamlx.Node) bool) {
	if inRow.IsScalar() && field.IsScalar() && !agree(inRow, field.Node) {
		c.add(kind, name+" "+quote(inRow.String()), inRow.Line, field.Fact(), "")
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

// checkServer compares one kind of worker.
func (c *comparison) checkServer(index int, inRow, inRecipe serving.Server) {
	// A row may count each data-parallel replica as a worker, which uses the same GPUs.
	gpus := func(s serving.Server) int { return s[serving.Workers].Int() * s[serving.GPUsUsed].Int() }
	countsReplicas := gpus(inRow) == gpus(inRecipe) && inRow[serving.TP].Int() > 1 && inRow[serving.TP].Value != inRecipe[serving.TP].Value &&
		slices.Contains(inRecipe[serving.TP].Or, inRow[serving.TP].Value)
	// A row without `pp` may count the pipeline's stages in its `tp`. Its results are still divided by the right number of GPUs.
	countsStages := gpus(inRow) == gpus(inRecipe) && inRow[serving.PP].Int() == 1 && inRecipe[serving.PP].Int() > 1
	for _, d := range serving.Compare(inRow, inRecipe) {
		switch p := d.Property; {
		case c.ref.Local && !c.ref.Row.MultiNode() && slices.Contains(recipe.ChosenBy, p) && (p != serving.EP || inRecipe[serving.ExpertParallel].Value == ""):
			continue // recipe-variant reports it
		case countsReplicas && (p == serving.Workers || p == serving.GPUsUsed || p == serving.GPUsHeld):
			continue
		case countsStages && (p == serving.TP || p == serving.EP):
			continue
		case p == serving.StatedOffloading && inRecipe[serving.Offloading].Value == serving.On:
			continue // the server does as the row says
		}
		d.Run.Written = cmp.Or(d.Run.Written, "without "+strings.Trim(string(d.Property), "`"))
		c.add(fmt.Sprint(index, d.Property), quote(d.Row.Source)+" "+quote(d.Row.Written), d.Row.Line, d.Run, "")
	}
}

// checkNodes compares the GPUs that a role asks for with the GPUs that its workers use.
func (c *comparison) checkNodes(role recipe.Role) {
	nodes, perNode := role.Nodes.Count(0), c.Root.Get("resources", "gpus_per_node").Count(0)
	workers, each := role.Workers.Count(0), max(role.GPUs.Count(0), role.Server[serving.GPUsUsed].Int())
	if workers*each == 0 || nodes*perNode == 0 || c.rolesShareNodes() {
		return
	}
	least, most := (workers*each+perNode-1)/perNode, workers*((each+perNode-1)/perNode)
	if each < perNode && !c.isOn("spread_workers") {
		// A worker that fits on one node is never split over two.
		most = (workers + perNode/each - 1) / (perNode / each)
	}
	problem := "that is too few"
	if nodes > most {
		problem = "a whole node would stand idle"
	}
	if nodes < least || nodes > most {
		c.add(role.Name+" nodes", plural(workers, role.Name+" worker")+" of "+plural(each, "GPU"), c.ref.Row.Settings.Line, role.Nodes.Fact(),
			fmt.Sprintf("With %s on a node, %s: ask for %d.", plural(perNode, "GPU"), problem, most))
	}
}

func (c *comparison) rolesShareNodes() bool {
	decode := c.Roles()[1]
	decodeHasNoNodes := decode.Nodes.IsScalar() && decode.Nodes.Count(0) == 0 && decode.Workers.Count(0) > 0
	return decodeHasNoNodes || c.isOn("allow_prefill_decode_colocation") || c.isOn("allow_prefill_decode_colocation_across_nodes")
}

// isOn looks for a switch in each section that some version of the format keeps it in.
func (c *comparison) isOn(name string) bool {
	return c.Root.Get("resources", name).True() || c.Root.Get("backend", name).True() || c.Root.Get("engine", name).True()
}

func (c *comparison) checkContextLength(role recipe.Role) {
	needed := c.ref.Row.ISL
	if role.Name != "prefill" {
		needed += c.ref.Row.OSL
	}
	length := role.Flag("context-length", "max-model-len", "max-seq-len")
	// A length below 1 means the model's own.
	if limit, _ := length.Int(); setsLoad(c.ref) && limit > 0 && limit < needed {
		c.add(role.Name+" length", fmt.Sprintf("requests of `%d` tokens", needed), c.ref.Row.Settings.Line, length.Fact(),
			"Raise that length, or the requests will not fit.")
	}
}
