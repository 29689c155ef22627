// Package serving describes what a server runs. A row and the command that it starts are both read into a Server, and then compared.
package serving

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Property is one thing that is known of a server. Its text names it in messages.
type Property string

// The properties. Sizes and GPUs are those of one worker.
const (
	Engine         Property = "engine"
	Workers        Property = "workers"
	Nodes          Property = "nodes"
	TP             Property = "`tp`"
	PP             Property = "`pp`"
	PCP            Property = "`pcp-size`"
	DCP            Property = "`dcp-size`"
	EP             Property = "`ep`"
	ImpliedEP      Property = "an implied `ep` of"
	ExpertParallel Property = "expert parallelism"
	DPAttention    Property = "`dp-attn`"
	GPUsUsed       Property = "GPUs in use"
	GPUsHeld       Property = "GPU count"
	Speculation    Property = "speculation"
	Offloading     Property = "offloading"
	Backend        Property = "offloading backend"
	// A recipe may also state these for its benchmark client.
	StatedOffloading Property = "`KV_OFFLOADING`"
	StatedConc       Property = "`CONC`"
)

// The values of a property that is a switch.
const (
	On  = "on"
	Off = "off"
)

// Fact is a property's value, and where it comes from.
type Fact struct {
	// Value is "" if it is not known. Or lists other values that mean the same.
	Value string
	Or    []string
	// Source is the field or flag, Written its text, and Line its line if that is known.
	Source, Written string
	Line            int
}

// Int returns the value as a number, or 0.
func (f Fact) Int() int {
	value, _ := strconv.Atoi(f.Value)
	return min(max(value, 0), yamlx.MaxCount)
}

// sized returns the fact with a number as its value. 0 means that the value is not known.
func (f Fact) sized(size int, or ...int) Fact {
	f.Value, f.Or = "", nil
	for _, other := range or {
		f.Or = append(f.Or, strconv.Itoa(other))
	}
	if size > 0 {
		f.Value = strconv.Itoa(size)
	}
	return f
}

// switched returns the fact with On or Off as its value, unless its value is not known.
func (f Fact) switched(on bool) Fact {
	if f.Value != "" {
		f.Value = map[bool]string{true: On, false: Off}[on]
	}
	return f
}

// Server describes one kind of worker: those that prefill, those that decode, or those that do both.
type Server map[Property]Fact

// Difference is a property on which a row and the server that it runs disagree.
type Difference struct {
	Property
	Row, Run Fact
}

// topics groups the properties that one mistake changes together.
var topics = [][]Property{
	{Engine}, {Workers}, {TP, PP, PCP, GPUsUsed, GPUsHeld, Nodes}, {DCP}, {ExpertParallel, EP, ImpliedEP}, {DPAttention},
	{Speculation}, {Offloading, Backend, StatedOffloading},
}

// Compare returns the first difference in each topic. It skips the properties that either side does not know.
func Compare(row, run Server) (differences []Difference) {
	differs := func(p Property) bool {
		isRun := func(value string) bool { return value == run[p].Value || slices.Contains(run[p].Or, value) }
		mayRunAny := p == Engine && !shell.EngineOf(row[p].Value).IsKnown() // such a framework may run any engine
		return !mayRunAny && row[p].Value != "" && run[p].Value != "" && !isRun(row[p].Value) && !slices.ContainsFunc(row[p].Or, isRun)
	}
	for _, topic := range topics {
		if at := slices.IndexFunc(topic, differs); at >= 0 {
			differences = append(differences, Difference{topic[at], row[topic[at]], run[topic[at]]})
		}
	}
	return differences
}

// OfRow describes a row's workers. The first prefill or do both, and have the properties of the whole row. The second only decode.
func OfRow(row *matrix.Row) [2]Server {
	first := ofBlock(row.Settings, "")
	for _, name := range []string{"prefill", "worker"} {
		if block := row.Settings.Get(name); block.Is(yamlx.Map) {
			first = ofBlock(block, name+".")
		}
	}
	top := func(field, fallback string) Fact { return setting(row.Settings, "", field, fallback) }
	framework, speculation, offloading := top("framework", ""), top("spec-decoding", "none"), top("kv-offloading", "none")
	framework.Value = shell.EngineOf(framework.Value).Name
	first[Engine], first[Speculation], first[StatedOffloading] = framework, speculation.switched(speculation.Value != "none"), offloading
	if row.Settings.Get("offloading") != nil { // the field's former name
		offloading = top("offloading", "")
	}
	if !row.MultiNode() {
		first[Nodes] = Fact{Value: "1", Source: "multinode", Written: "false", Line: row.Settings.Line}
	}
	backend := top("kv-offload-backend", "")
	// Only agentic rows have to state their offloading. A backend that is new to sweepgate may be turned on in any way.
	if (row.Agentic() || offloading.Value != "none") && (backend.Value == "" || isKnownBackend(backend.Value)) {
		first[Offloading], first[Backend] = offloading.switched(offloading.Value != "none"), backend
	}
	decode := Server{Workers: setting(row.Settings, "", "decode.num-worker", "0")}
	if block := row.Settings.Get("decode"); block.Is(yamlx.Map) {
		decode = ofBlock(block, "decode.")
	}
	return [2]Server{first, decode}
}

// setting reads a field of a row or of its worker block. Of a mapping like {name: lmcache, version: 2}, it reads the name.
func setting(block *yamlx.Node, prefix, field, fallback string) Fact {
	fact := Fact{Value: fallback, Source: prefix + field, Written: fallback, Line: block.Line}
	if value := cmp.Or(block.Get(field, "name"), block.Get(field)); value != nil {
		fact.Value, fact.Written, fact.Line = value.String(), value.String(), value.Line
	}
	return fact
}

func ofBlock(block *yamlx.Node, prefix string) Server {
	get := func(field, fallback string) Fact { return setting(block, prefix, field, fallback) }
	workers, tp, ep, pp, pcp, dpAttention := get("num-worker", "1"), get("tp", ""), get("ep", "1"), get("pp", "1"), get("pcp-size", "1"), get("dp-attn", "false")
	if workers.Value == "0" {
		return Server{Workers: workers}
	}
	// Some rows write `tp: 1, ep: 8` for a worker of eight GPUs.
	width, stages := max(tp.Int(), ep.Int()), pp.Int()*pcp.Int()*get("dwdp-size", "1").Int()
	gpus := tp.sized(tp.Int()*stages, width*stages)
	gpus.Source, gpus.Written = "GPUs per "+strings.Replace(prefix, ".", " ", 1)+"worker", strconv.Itoa(width*stages)
	for _, field := range []string{"gpus-per-worker", "gpus"} {
		if block.Get(field) != nil {
			gpus = get(field, "")
		}
	}
	return Server{
		Workers: workers, TP: tp.sized(tp.Int(), width), PP: pp, PCP: pcp, DCP: get("dcp-size", "1"), GPUsUsed: gpus, GPUsHeld: gpus,
		EP: ep, ImpliedEP: ep, ExpertParallel: ep.switched(ep.Int() > 1), DPAttention: dpAttention.switched(block.Get("dp-attn").True()),
	}
}
