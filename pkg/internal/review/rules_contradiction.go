package review

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// clash is one way in which a row contradicts itself.
type clash struct {
	row *matrix.Row
	// fact is equal for two rows with the same mistake.
	fact string
	// scope tells a config's rows apart, where the mistake is one row's own.
	scope   string
	line    int
	message string
}

var configContradiction = Rule{
	ID: "config-contradiction", Level: config.Warning,
	Doc: "A config contradicts itself: a precision, GPU or engine in its key is not the field's (`nvfp4` and `mxfp4` are `fp4`); the model's name has another precision; " +
		"the image is for other hardware than the runner (CUDA or ROCm, arm64 or x86-64, `mi30x` or `mi35x`); `DECODE_MTP_SIZE` disagrees with `spec-decoding`; " +
		"or `PREFILL_NODES` or `DECODE_NODES` hold too few GPUs for the workers.",
	run: func(p *ruleRun) {
		var renamed map[string]bool
		shadowed := p.baseClashes(p.base.shadowedRows())
		for _, rows := range group.By(slices.Concat(p.newRows, p.head.shadowedRows()), func(row *matrix.Row) string { return row.Config }) {
			found := p.clashesOf(p.head, rows)
			if len(found) == 0 {
				continue
			}
			var old map[string]bool
			if was := p.base.matrix.Config(rows[0].Config); was != nil {
				old = p.baseClashes(was.Rows)
			} else {
				if renamed == nil {
					renamed = p.baseClashes(p.rowsOfGoneConfigs())
				}
				old = renamed
			}
			found = slices.DeleteFunc(found, func(c clash) bool {
				return old[c.fact+c.scope] || shadowed[c.fact+c.scope] && p.base.matrix.Config(c.row.Config) != nil
			})
			for _, same := range group.By(found, func(c clash) string { return c.fact }) {
				c := same[0]
				p.report(c.row.Path, c.line, c.row.Config+" "+c.fact, "%s %s", quote(c.row.Config), c.message)
			}
		}
	},
}

// shadowedRows returns the rows of configs whose key a later master has too.
// A key that was copied along with its config is often just that.
func (s *side) shadowedRows() []*matrix.Row {
	var rows []*matrix.Row
	for _, file := range s.masters {
		if file.master == nil {
			continue
		}
		for _, cfg := range file.master.Configs {
			if s.matrix.Config(cfg.Key) != cfg {
				rows = append(rows, cfg.Rows...)
			}
		}
	}
	return rows
}

// rowsOfGoneConfigs returns the base's rows that a new key may have taken over.
func (c *change) rowsOfGoneConfigs() []*matrix.Row {
	return slices.DeleteFunc(rowsOf(c.diff.Removed), func(row *matrix.Row) bool { return c.head.matrix.Config(row.Config) != nil })
}

func (c *change) baseClashes(rows []*matrix.Row) map[string]bool {
	facts := map[string]bool{}
	for _, old := range c.clashesOf(c.base, rows) {
		facts[old.fact+old.scope] = true
	}
	return facts
}

func (c *change) clashesOf(s *side, rows []*matrix.Row) []clash {
	var found []clash
	for _, row := range rows {
		found = append(found, slices.Concat(nameClashes(row), engineTypos(row), imageClashes(row), mtpClashes(row), c.nodeClashes(s, row))...)
	}
	return found
}

// The words that name a precision or an engine, each with its usual spelling.
var (
	precisionWords = map[string]string{
		"fp4": "fp4", "nvfp4": "fp4", "mxfp4": "fp4", "fp8": "fp8", "mxfp8": "fp8",
		"bf16": "bf16", "fp16": "fp16", "int4": "int4", "int8": "int8",
	}
	engineWords = map[string]string{"vllm": "vllm", "sglang": "sglang", "sgl": "sglang", "trt": "trt", "trtllm": "trt", "atom": "atom", "tilert": "tilert"}
)

// strayWord returns a word of name that is of the same kind as one of value,
// unless the two also agree somewhere. meaning is "" for a word of another kind.
func strayWord(name, value string, meaning func(word string) string) string {
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	meant := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(value), isBreak) {
		if known := meaning(word); known != "" {
			meant[known] = true
		}
	}
	stray := ""
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), isBreak) {
		known := meaning(word)
		if len(meant) == 0 || meant[known] {
			return ""
		}
		if known != "" && stray == "" {
			stray = word
		}
	}
	return stray
}

func nameClashes(row *matrix.Row) []clash {
	precision := func(word string) string { return precisionWords[word] }
	var found []clash
	for _, check := range []struct {
		where, name, field string
		meaning            func(string) string
	}{
		{"its key", row.Config, "precision", precision},
		{"its key", row.Config, "runner", func(word string) string { return string(gpuKindOf(word)) }},
		{"its key", row.Config, "framework", func(word string) string { return engineWords[word] }},
		{"its model's name", path.Base(row.Settings.Get("model").Str()), "precision", precision},
	} {
		value := row.Settings.Get(check.field)
		if word := strayWord(check.name, value.Str(), check.meaning); word != "" {
			// Another machine of the same kind is no new mistake.
			says := value.Text
			if check.field == "runner" {
				says = row.GPU()
			}
			found = append(found, clash{
				row: row, fact: strings.Join([]string{check.where, word, check.field, says}, " "), line: value.Line,
				message: fmt.Sprintf("has %s in %s, but its `%s` is %s. Correct whichever is wrong.", quote(word), check.where, check.field, quote(value.Text)),
			})
		}
	}
	return found
}

// engineTypos finds a `framework` that is no engine, but nearly the one in the key.
func engineTypos(row *matrix.Row) []clash {
	value := row.Settings.Get("framework")
	inKey := slices.DeleteFunc(strings.Split(row.Config, "-"), func(word string) bool { return engineWords[word] == "" })
	words := strings.Split(strings.ToLower(value.Str()), "-")
	if slices.ContainsFunc(words, func(word string) bool { return engineWords[word] != "" || strings.Contains(row.Config, word) }) {
		return nil
	}
	last := words[len(words)-1]
	meant, _ := spell.Nearest(last, inKey, len(last)/3)
	if meant == "" {
		return nil
	}
	return []clash{{
		row: row, fact: "framework " + value.Text, line: value.Line,
		message: fmt.Sprintf("has %s in its key, but its `framework` is %s. Correct the spelling.", quote(meant), quote(value.Text)),
	}}
}

func imageClashes(row *matrix.Row) []clash {
	value, gpu := row.Settings.Get("image"), gpuKindOf(row.GPU())
	build := gpu.foreignBuild(value.Str())
	if build == "" {
		return nil
	}
	return []clash{{
		row: row, fact: "image " + build + " " + string(gpu), line: value.Line,
		message: fmt.Sprintf("runs on %s, but its image %s is built for %s. Use the build for that hardware, or correct the runner.", quote(row.Runner()), quote(value.Text), build),
	}}
}

// launcherCount finds NAME=NUMBER among the workers' additional-settings. The
// last one wins, and line is 0 without any.
func launcherCount(row *matrix.Row, name string) (count, line int) {
	for _, block := range []string{"prefill", "decode", "worker"} {
		for _, setting := range row.Settings.Get(block, "additional-settings").Elements() {
			if text, isIt := strings.CutPrefix(setting.Str(), name+"="); isIt {
				if value, err := strconv.Atoi(text); err == nil && value >= 0 {
					count, line = min(value, largestCount), setting.Line
				}
			}
		}
	}
	return count, line
}

func clashScope(row *matrix.Row) string { return " " + row.Label() + " " + row.Layout() }

func mtpClashes(row *matrix.Row) []clash {
	size, line := launcherCount(row, "DECODE_MTP_SIZE")
	method := row.Settings.Get("spec-decoding")
	switch {
	case line > 0 && size == 0 && method.Str() == "mtp":
		return []clash{{row, "mtp off", clashScope(row), line, "has `spec-decoding: mtp`, but `DECODE_MTP_SIZE=0` turns it off. Set the size, or drop `spec-decoding`."}}
	case size > 0 && method == nil:
		return []clash{{row, "mtp on", clashScope(row), line, fmt.Sprintf("speculates with `DECODE_MTP_SIZE=%d`, but its results would not say so. Set `spec-decoding: mtp`, or the size to 0.", size)}}
	}
	return nil
}

func (c *change) nodeClashes(s *side, row *matrix.Row) []clash {
	var found []clash
	for _, role := range []string{"prefill", "decode"} {
		name, block := strings.ToUpper(role)+"_NODES", row.Settings.Get(role)
		// A role with no nodes of its own shares the other's.
		nodes, line := launcherCount(row, name)
		if nodes == 0 || !block.Is(yamlx.Map) {
			continue
		}
		size, _ := launcherCount(row, "GPUS_PER_NODE")
		if size == 0 {
			size = c.nodeSize(s, row)
		}
		workers, each := boundedCount(block.Get("num-worker"), 1), gpusOfWorker(block)
		if size > 0 && workers*each > nodes*size {
			found = append(found, clash{
				row, fmt.Sprint(name, " ", nodes, " ", workers, " ", each), clashScope(row), line,
				fmt.Sprintf("has %s of %s, but `%s=%d` holds only %s. Ask for %s, or correct the workers.",
					plural(workers, role+" worker"), plural(each, "GPU"), name, nodes, plural(nodes*size, "GPU"), plural((workers*each+size-1)/size, "node")),
			})
		}
	}
	return found
}
