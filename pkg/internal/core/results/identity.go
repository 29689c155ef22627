package results

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// identity is all that a row and its point both say, but for the image.
type identity struct {
	Series
	layout string
	conc   int
}

func (r Row) identity() identity { return identity{r.Series, r.Layout, r.Conc} }

// role is the parallel layout of one kind of worker. A size of 0 is one left out.
type role struct {
	workers, tp, ep, pp, dcp, pcp int
	dpAttention                   bool
}

func (r role) String() string {
	text := fmt.Sprintf("tp%d", max(r.tp, 1))
	for _, part := range []struct {
		name string
		size int
	}{{"ep", r.ep}, {"pp", r.pp}, {"dcp", r.dcp}, {"pcp", r.pcp}} {
		if part.size > 1 {
			text += fmt.Sprintf(" %s%d", part.name, part.size)
		}
	}
	if r.dpAttention {
		text += " dp-attn"
	}
	return text
}

// deployment is how a model is served. Rows and points are both brought into
// this form, so that its description is equal for the two.
type deployment struct {
	multiNode bool
	// first is the only role of a single node, and else the prefill role.
	first, decode             role
	spec, offloading, backend string
}

func (d deployment) String() string {
	text := d.first.String()
	if d.multiNode {
		text = fmt.Sprintf("prefill %d×%s", d.first.workers, text)
		// Without decode workers, a row does not repeat what the master says of them.
		if d.decode.workers > 0 {
			text += fmt.Sprintf(", decode %d×%s", d.decode.workers, d.decode)
		}
	}
	if d.spec != "" {
		text += ", " + d.spec
	}
	if d.offloading != "" {
		text += strings.TrimSpace(", offload " + d.offloading + " " + d.backend)
	}
	return text
}

// unlessNone gives "" for the ways to say that a feature is off.
func unlessNone(value string) string {
	if value == "none" || value == "false" {
		return ""
	}
	return value
}

// gpuOf gives the kind of GPU in a runner label, as the dashboard spells it.
func gpuOf(runner string) string {
	kind, _, _ := strings.Cut(runner[strings.LastIndex(runner, ":")+1:], "-")
	return strings.ToLower(kind)
}

// hasRows reports whether the form of the point's results is known.
func hasRows(point matrix.Point) bool {
	return point.Row.Scenario == matrix.FixedSeqLen || point.Row.Scenario == matrix.AgenticCoding
}

func identityOf(point matrix.Point) identity {
	row, settings := point.Row, point.Row.Settings
	served := deploymentOf(row)
	series := Series{
		Runner: row.Runner(), ModelPrefix: settings.Get("model-prefix").Str(),
		Framework: settings.Get("framework").Str(), Precision: settings.Get("precision").Str(), Spec: served.spec,
	}
	if row.Scenario == matrix.FixedSeqLen {
		series.ISL, series.OSL = row.ISL, row.OSL
	} else {
		series.Scenario = row.Scenario
	}
	return identity{series, served.String(), point.Conc}
}

func imageOf(point matrix.Point) string { return point.Row.Settings.Get("image").Str() }

func deploymentOf(row *matrix.Row) deployment {
	settings := row.Settings
	served := deployment{multiNode: row.MultiNode(), first: roleOf(settings), spec: unlessNone(settings.Get("spec-decoding").Str())}
	if served.multiNode {
		served.first = roleOf(cmp.Or(settings.Get("prefill"), settings.Get("worker"), settings))
		if decode := settings.Get("decode"); decode != nil {
			served.decode = roleOf(decode)
		}
	}
	if row.Scenario == matrix.AgenticCoding {
		backend := settings.Get("kv-offload-backend")
		served.offloading, served.backend = unlessNone(settings.Get("kv-offloading").Str()), cmp.Or(backend.Get("name"), backend).Str()
	}
	return served
}

func roleOf(block *yamlx.Node) role {
	size := func(name string) int {
		if value, isSet := block.Get(name).Int(); isSet {
			return value
		}
		return 1
	}
	return role{size("num-worker"), size("tp"), size("ep"), size("pp"), size("dcp-size"), size("pcp-size"), block.Get("dp-attn").True()}
}
