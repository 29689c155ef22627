package matrixrules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/hardware"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/format/serving"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// ConfigContradiction reports the configs that newly contradict themselves.
func ConfigContradiction(p *rules.Pass) {
	keysAtBase := func(rows []*matrix.Row) map[string]bool {
		return group.Set(contradictionsIn(p.Base, rows), func(c contradiction) string { return c.key })
	}
	inOverridden := keysAtBase(overriddenRows(p.Base))
	inRemoved := sync.OnceValue(func() map[string]bool { return keysAtBase(p.RemovedRows()) })
	for _, rows := range group.By(slices.Concat(p.NewRows, overriddenRows(p.Head)), (*matrix.Row).ConfigKey) {
		key, found := rows[0].Config, contradictionsIn(p.Head, rows)
		if len(found) == 0 {
			continue
		}
		isNewConfig, inOwn := p.Base.Matrix.Config(key) == nil, keysAtBase(p.Base.Matrix.Rows(key))
		found = slices.DeleteFunc(found, func(c contradiction) bool {
			if isNewConfig {
				return inRemoved()[c.key] // the config may be a renamed one
			}
			return inOwn[c.key] || inOverridden[c.key]
		})
		for _, c := range group.Unique(found, func(c contradiction) string { return c.fact }) {
			p.Report(c.row.Path, c.line, key+" "+c.fact, "%s %s", quote(key), c.message)
		}
	}
}

// contradiction is one way in which a row contradicts itself.
type contradiction struct {
	row  *matrix.Row
	line int
	// fact is equal for two rows with the same mistake. key matches a contradiction at head with one at base.
	fact, key, message string
}

// overriddenRows returns the rows of each config that a later master defines again.
// They are checked too, since a copied config often has the wrong key.
func overriddenRows(s *change.Side) []*matrix.Row {
	overridden := group.Filter(s.Definitions(), func(cfg *matrix.Config) bool { return s.Matrix.Config(cfg.Key) != cfg })
	return group.FlatMap(overridden, func(cfg *matrix.Config) []*matrix.Row { return cfg.Rows })
}

// rowCheck gathers the contradictions of one row.
type rowCheck struct {
	*matrix.Row
	found []contradiction
}

// add takes perRow, which is set if the mistake is in the row, and not in the config that the row inherits from.
func (r *rowCheck) add(perRow bool, line int, fact, format string, args ...any) {
	key := fact
	if perRow {
		key += " " + r.Label() + " " + r.Layout()
	}
	r.found = append(r.found, contradiction{r.Row, line, fact, key, fmt.Sprintf(format, args...)})
}

func contradictionsIn(s *change.Side, rows []*matrix.Row) []contradiction {
	return group.FlatMap(rows, func(row *matrix.Row) []contradiction {
		r := &rowCheck{Row: row}
		r.checkName("its key", row.Config, "precision", precisionOf)
		r.checkName("its key", row.Config, "runner", func(word string) string { return string(hardware.ParseGPU(word)) })
		r.checkName("its key", row.Config, "framework", func(word string) string { return recipe.Engines[word] })
		r.checkName("its model's name", path.Base(row.Setting("model")), "precision", precisionOf)
		r.checkEngineSpelling()
		r.checkImage()
		r.checkMTP()
		servers := serving.OfRow(row)
		r.checkServers(servers[0], servers[1])
		r.checkNodes(s, "prefill", servers[0])
		r.checkNodes(s, "decode", servers[1])
		return r.found
	})
}

// precisionOf returns the precision that a word names, or "".
func precisionOf(word string) string {
	switch word {
	case "nvfp4", "mxfp4", "mxfp8":
		return word[2:]
	case "fp4", "fp8", "bf16", "fp16", "int4", "int8":
		return word
	}
	return ""
}

// checkName finds, for example, `fp8` in a name whose precision is `fp4`. A name with both words passes.
// meaning returns the usual spelling of a word that the field could hold, and "" for any other word.
func (r *rowCheck) checkName(where, name, field string, meaning func(word string) string) {
	knownWords := func(text string) []string {
		words := strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
		return group.Filter(words, func(word string) bool { return meaning(word) != "" })
	}
	value := r.Settings.Get(field)
	inName, inField := knownWords(name), group.Set(knownWords(value.Str()), meaning)
	if len(inName) == 0 || len(inField) == 0 || slices.ContainsFunc(inName, func(word string) bool { return inField[meaning(word)] }) {
		return
	}
	says := value.Text
	if field == "runner" {
		says = r.GPU() // moving to another runner with the same GPU is not a new mistake
	}
	r.add(false, value.Line, strings.Join([]string{where, inName[0], field, says}, " "),
		"has %s in %s, but its `%s` is %s. Correct whichever is wrong.", quote(inName[0]), where, field, quote(value.Text))
}

// checkEngineSpelling finds a `framework` that is a misspelling of the engine in the key.
func (r *rowCheck) checkEngineSpelling() {
	isEngine := func(word string) bool { return recipe.Engines[word] != "" }
	value := r.Settings.Get("framework")
	words := strings.Split(strings.ToLower(value.Str()), "-")
	if slices.ContainsFunc(words, func(word string) bool { return isEngine(word) || strings.Contains(r.Config, word) }) {
		return
	}
	last := words[len(words)-1]
	if meant, _ := spell.Nearest(last, group.Filter(strings.Split(r.Config, "-"), isEngine), len(last)/3); meant != "" {
		r.add(false, value.Line, "framework "+value.Text, "has %s in its key, but its `framework` is %s. Correct the spelling.", quote(meant), quote(value.Text))
	}
}

func (r *rowCheck) checkImage() {
	value, gpu := r.Settings.Get("image"), hardware.ParseGPU(r.GPU())
	if build := gpu.IncompatibleBuild(hardware.ParseImage(value.Str())); build != "" {
		r.add(false, value.Line, "image "+build+" "+string(gpu),
			"runs on %s, but its image %s is built for %s. Use the build for that hardware, or correct the runner.", quote(r.Runner()), quote(value.Text), build)
	}
}

// variable returns the last NAME=NUMBER among the workers' additional-settings. If there is none, line is 0.
func (r *rowCheck) variable(name string) (count, line int) {
	for _, block := range []string{"prefill", "decode", "worker"} {
		for _, setting := range r.Settings.Get(block, "additional-settings").Elements() {
			if text, found := strings.CutPrefix(setting.Str(), name+"="); found {
				if value, err := strconv.Atoi(text); err == nil && value >= 0 {
					count, line = min(value, yamlx.MaxCount), setting.Line
				}
			}
		}
	}
	return count, line
}

func (r *rowCheck) checkMTP() {
	switch size, line := r.variable("DECODE_MTP_SIZE"); {
	case line > 0 && size == 0 && r.Setting("spec-decoding") == "mtp":
		r.add(true, line, "mtp off", "has `spec-decoding: mtp`, but `DECODE_MTP_SIZE=0` turns it off. Set the size, or drop `spec-decoding`.")
	case size > 0 && r.Settings.Get("spec-decoding") == nil:
		r.add(true, line, "mtp on", "speculates with `DECODE_MTP_SIZE=%d`, but its results would not say so. Set `spec-decoding: mtp`, or the size to 0.", size)
	}
}

// checkServers finds the settings that would file a result under the wrong label, or divide it by the wrong number of GPUs.
func (r *rowCheck) checkServers(first, decode serving.Server) {
	switch workers, disagg := decode[serving.Workers], r.Settings.Get("disagg"); {
	case workers.Int() > 0 && !disagg.True():
		r.add(true, workers.Line, "aggregated", "lists %s without `disagg: true`, so its throughput would be divided by their GPUs too. "+
			"Set `disagg: true`, or list only the workers that run.", plural(workers.Int(), "decode worker"))
	case workers.Value == "0" && disagg.True() && r.MultiNode():
		r.add(true, workers.Line, "disaggregated", "has `disagg: true` and no decode worker, so it would be published as disaggregated. Set `disagg: false`.")
	}
	if backend := first[serving.Backend]; backend.Value != "" && first[serving.Offloading].Value == serving.Off {
		r.add(true, backend.Line, "backend", "has the `kv-offload-backend` %s, but no `kv-offloading`. Set both, or neither.", quote(backend.Value))
	}
	for _, server := range []serving.Server{first, decode} {
		gpus, tp := server[serving.GPUsUsed], server[serving.TP]
		if needed := tp.Int() * server[serving.PP].Int() * server[serving.PCP].Int(); gpus.Int() > 0 && gpus.Int() < needed {
			r.add(true, gpus.Line, gpus.Source, "has %s `%d`, but its parallel sizes need %d. Correct whichever is wrong.", quote(gpus.Source), gpus.Int(), needed)
		}
	}
}

func (r *rowCheck) checkNodes(s *change.Side, role string, server serving.Server) {
	name := strings.ToUpper(role) + "_NODES"
	nodes, line := r.variable(name)
	workers, size := server[serving.Workers].Int(), r.gpusPerNode(s)
	each, _ := strconv.Atoi(server[serving.GPUsUsed].Written)
	// A role with 0 nodes shares those of the other role.
	if nodes == 0 || workers*each*size == 0 {
		return
	}
	fact, has := fmt.Sprint(name, " ", nodes, " ", workers, " ", each), plural(workers, role+" worker")+" of "+plural(each, "GPU")
	if workers*each > nodes*size {
		r.add(true, line, fact, "has %s, but `%s=%d` holds only %s. Ask for %s, or correct the workers.",
			has, name, nodes, plural(nodes*size, "GPU"), plural((workers*each+size-1)/size, "node"))
	} else if most := workers * ((each + size - 1) / size); nodes > most {
		r.add(true, line, fact, "has %s, but `%s=%d` is more nodes than they fill. Ask for %s, or correct the workers.", has, name, nodes, plural(most, "node"))
	}
}

// gpusPerNode returns 0 if the size of the row's machines is not known.
func (r *rowCheck) gpusPerNode(s *change.Side) int {
	inRow, _ := r.variable("GPUS_PER_NODE")
	stated := cmp.Or(inRow, s.YAML(s.Runners).Root.Get("hardware", r.Runner(), "gpus-per-node").Count(0))
	switch gpu := hardware.ParseGPU(r.GPU()); {
	case stated > 0 || gpu == "":
		return stated
	case gpu.HasArmHost():
		return 4
	}
	return 8
}
