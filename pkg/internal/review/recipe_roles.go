package review

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// roleField is a value of a recipe under the name that the recipe gives it.
type roleField struct {
	*yamlx.Node
	name string
}

// workerRole is one kind of worker in a recipe. Older recipes spread it over
// `resources` and `backend`; later ones have it under `roles`.
type workerRole struct {
	name                 string // prefill, decode or agg
	engine               string // as in engineWords, or ""
	nodes, workers, gpus roleField
	args                 roleField
}

func roleFieldAt(recipe *yamlx.Node, keys ...string) roleField {
	return roleField{recipe.Get(keys...), strings.Join(keys, ".")}
}

func workerRoleOf(recipe *yamlx.Node, name string) workerRole {
	if recipe.Get("roles", name) != nil {
		at := func(key string) roleField { return roleFieldAt(recipe, "roles", name, key) }
		engine := cmp.Or(recipe.Get("roles", name, "engine"), recipe.Get("engine"))
		return workerRole{name, engineWords[cmp.Or(engine.Get("type"), engine).Str()], at("nodes"), at("workers"), at("gpus"), at("args")}
	}
	at := func(key string) roleField { return roleFieldAt(recipe, "resources", key) }
	role := workerRole{name: name, nodes: at(name + "_nodes"), workers: at(name + "_workers"), gpus: at("gpus_per_" + name)}
	for _, engine := range []string{"sglang", "vllm", "trtllm"} {
		if args := roleFieldAt(recipe, "backend", engine+"_config", strings.Replace(name, "agg", "aggregated", 1)); args.Node != nil {
			role.engine, role.args = engineWords[engine], args
		}
	}
	return role
}

// flag returns the first of the flags that is set, spelt with - or with _.
func (r workerRole) flag(names ...string) roleField {
	for _, name := range names {
		for _, spelling := range []string{name, strings.ReplaceAll(name, "-", "_")} {
			if value := r.args.Get(spelling); value.IsScalar() {
				return roleField{value, r.args.name + "." + spelling}
			}
		}
	}
	return roleField{}
}

func (r workerRole) tp() roleField { return r.flag("tensor-parallel-size", "tp-size", "tp") }
func (r workerRole) pp() roleField { return r.flag("pipeline-parallel-size", "pp-size", "pp") }
func (r workerRole) dp() roleField { return r.flag("data-parallel-size", "dp-size", "dp") }

// span returns how many GPUs the flags spread one worker over, or 0 if they do not tell.
func (r workerRole) span() int {
	factors := []*yamlx.Node{r.tp().Node, r.pp().Node}
	if r.engine == "vllm" {
		factors = append(factors, r.dp().Node)
	}
	if r.engine == "" || cmp.Or(factors...) == nil {
		return 0
	}
	product := 1
	for _, factor := range factors {
		if factor != nil {
			product *= boundedCount(factor, 0)
		}
	}
	return product
}

// dpAttention returns the flag that decides on DP attention, and whether it is on.
func (r workerRole) dpAttention() (roleField, bool) {
	if r.engine == "vllm" {
		return r.dp(), boundedCount(r.dp().Node, 1) > 1
	}
	flag := r.flag("enable-dp-attention", "enable-attention-dp")
	return flag, flag.True()
}

// rowBlock returns the name of the row's block that the role runs, or "". A row
// without a `worker` block writes its aggregated workers as `prefill`.
func (r workerRole) rowBlock(row *matrix.Row) string {
	names := []string{r.name}
	if r.name == "agg" {
		names = []string{"worker", "prefill"}
	}
	for _, name := range names {
		if row.Settings.Get(name).Is(yamlx.Map) {
			return name
		}
	}
	return ""
}

// countsReplicas reports whether a row's block counts each of vLLM's
// data-parallel replicas as a worker, which comes to the same GPUs.
func (r workerRole) countsReplicas(block *yamlx.Node) bool {
	replicas := boundedCount(r.workers.Node, 0) * boundedCount(r.dp().Node, 1)
	tp := boundedCount(r.tp().Node, 1)
	return r.engine == "vllm" && tp > 1 && tp == boundedCount(block.Get("tp"), 1) && replicas == boundedCount(block.Get("num-worker"), 1)
}

// recipeAudit compares one variant of a recipe with a row.
type recipeAudit struct {
	use    recipeUse
	recipe *yamlx.Node
	found  []contradiction
}

// add notes a contradiction. own is where the row says its side, if it does.
func (a *recipeAudit) add(kind, rowSays string, own *yamlx.Node, theirs roleField, recipeSays string) *contradiction {
	a.found = append(a.found, contradiction{
		use: a.use, kind: kind, field: theirs.name, rowSays: rowSays, recipeSays: recipeSays,
		rowLine: cmp.Or(own, a.use.row.Settings).Line, recipeLine: theirs.Line,
	})
	return &a.found[len(a.found)-1]
}

func (a *recipeAudit) compare(kind, name string, own *yamlx.Node, theirs roleField, agree func(own, theirs *yamlx.Node) bool) {
	if own.IsScalar() && theirs.IsScalar() && !agree(own, theirs.Node) {
		a.add(kind, name+" "+quote(own.String()), own, theirs, theirs.String())
	}
}

func (a *recipeAudit) checkRole(role workerRole) {
	row := a.use.row
	if name := role.rowBlock(row); name != "" {
		block := row.Settings.Get(name)
		workers := cmp.Or(block.Get("num-worker"), &yamlx.Node{Kind: yamlx.Int, Text: "1", Line: block.Line})
		if !role.countsReplicas(block) {
			a.compare(role.name+" workers", "`"+name+".num-worker`", workers, role.workers, sameCount)
		}
		if boundedCount(workers, 1) > 0 && role.span() > 0 {
			a.checkParallelism(role, name, block)
		}
	}
	a.checkNodes(role)
	if row.Scenario != matrix.FixedSeqLen || a.use.onlyForEvals() {
		return
	}
	needed := row.ISL + row.OSL
	if role.name == "prefill" {
		needed = row.ISL
	}
	length := role.flag("context-length", "max-model-len", "max-seq-len")
	// A length below 1 leaves it to the model.
	if most, _ := length.Int(); most > 0 && most < needed {
		a.add(role.name+" length", "requests of "+quote(fmt.Sprint(needed))+" tokens", nil, length, length.String()).cure = "Raise that length, or the requests will not fit."
	}
}

func (a *recipeAudit) checkParallelism(role workerRole, name string, block *yamlx.Node) {
	flag, on := role.dpAttention()
	if own := block.Get("dp-attn"); own.True() != on {
		says := flag.String()
		if flag.Node == nil {
			flag, says = role.args, "without DP attention"
		}
		a.add(role.name+" dp-attn", fmt.Sprintf("`%s.dp-attn` `%t`", name, own.True()), cmp.Or(own, block), flag, says)
	}
	size := func(field string) int { return boundedCount(block.Get(field), 1) }
	tp, span := boundedCount(role.tp().Node, 1), role.span()
	// Rows have several ways to write one layout.
	if block.Get("tp") == nil || tp == size("tp") || span == size("tp")*size("pcp-size")*size("pp") || span == max(size("tp"), size("ep"))*size("pp") {
		return
	}
	says := fmt.Sprintf("tp %d × pp %d", tp, boundedCount(role.pp().Node, 1))
	if role.engine == "vllm" {
		says += fmt.Sprintf(" × dp %d", boundedCount(role.dp().Node, 1))
	}
	at := roleField{cmp.Or(role.tp().Node, role.args.Node), role.args.name}
	a.add(role.name+" size", fmt.Sprintf("`%s` workers of `tp %d, ep %d, pp %d`", name, size("tp"), size("ep"), size("pp")), block.Get("tp"), at, says)
}

// checkNodes compares the GPUs that a role asks for with those that its workers use.
func (a *recipeAudit) checkNodes(role workerRole) {
	nodes, size := boundedCount(role.nodes.Node, 0), boundedCount(a.recipe.Get("resources", "gpus_per_node"), 0)
	workers, given := boundedCount(role.workers.Node, 0), boundedCount(role.gpus.Node, 0)
	each := max(given, role.span())
	if workers == 0 || each == 0 {
		return
	}
	has := fmt.Sprintf("%s of %s", plural(workers, role.name+" worker"), plural(each, "GPU"))
	if given > 0 && given < each {
		a.add(role.name+" gpus", has, nil, role.gpus, role.gpus.String()).cure = "Give each worker the GPUs that its flags ask for."
		return
	}
	if nodes == 0 || size == 0 || a.colocates() {
		return
	}
	least, most := (workers*each+size-1)/size, workers*((each+size-1)/size)
	if each < size && !a.isSet("spread_workers") {
		// A worker that fits on one node is never split over two.
		most = (workers + size/each - 1) / (size / each)
	}
	switch {
	case nodes < least:
		a.add(role.name+" nodes", has, nil, role.nodes, role.nodes.String()).cure = fmt.Sprintf("With %s on a node, that is too few: ask for %d.", plural(size, "GPU"), most)
	case nodes > most:
		a.add(role.name+" nodes", has, nil, role.nodes, role.nodes.String()).cure = fmt.Sprintf("With %s on a node, a whole node would stand idle: ask for %d.", plural(size, "GPU"), most)
	}
}

// colocates reports whether prefill and decode workers may share nodes.
func (a *recipeAudit) colocates() bool {
	decode := workerRoleOf(a.recipe, "decode")
	hasNoNodes := decode.nodes.IsScalar() && boundedCount(decode.nodes.Node, 0) == 0 && boundedCount(decode.workers.Node, 0) > 0
	return hasNoNodes || a.isSet("allow_prefill_decode_colocation") || a.isSet("allow_prefill_decode_colocation_across_nodes")
}

// isSet finds a switch in any of the sections that recipes have kept it in.
func (a *recipeAudit) isSet(name string) bool {
	return a.recipe.Get("resources", name).True() || a.recipe.Get("backend", name).True() || a.recipe.Get("engine", name).True()
}
