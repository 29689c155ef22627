package official

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	tableFile = "autoregressive/deepseek-r1-advanced-deployment.jsx"
	// If no file is named after a model, at most this many files are searched for it. Each costs a call to GitHub.
	maxCellFiles = 200
)

// page is what the cookbook has for one checkpoint.
type page struct {
	kind Kind // Cell, Table, Code or None
	file string
	// cells are the checkpoint's single-node commands.
	cells       []cell
	hasOverlays bool
	// fault is set if the page does not parse. Its kind is then Code.
	fault *yamlx.Error
}

// find tries the files that are named after the model first, as reading all files is slow.
func (b *cookbook) find(model string) page {
	cellFiles := group.Filter(b.Glob("configs/*/*.jsx"), func(file string) bool { return !strings.HasSuffix(file, "-benchmarks.jsx") })
	named := namedFor(model, cellFiles)
	if p := b.search(model, named); p.kind != None {
		return p
	}
	if b.Has(tableFile) && isR1(model) {
		table, flagNames := b.constant(tableFile, "lookupData"), b.constant(tableFile, "fieldToFlag")
		p := tablePage(table.Root, flagNames.Root)
		p.fault = cmp.Or(table.Fault, flagNames.Fault)
		return p
	}
	if code := namedFor(model, b.Glob("autoregressive/*-deployment.jsx")); len(code) > 0 {
		return page{kind: Code, file: code[0]}
	}
	if len(named) > 0 {
		// The model has a page, but not this checkpoint of it.
		config := b.constant(named[0], "config")
		p := cellPage(named[0], config.Root, model)
		p.fault = config.Fault
		return p
	}
	return b.search(model, cellFiles[:min(len(cellFiles), maxCellFiles)])
}

// search returns the first of the files that has a cell for the checkpoint.
func (b *cookbook) search(model string, files []string) page {
	for i, config := range change.ReadEach(files, func(file string) *yamlx.Node { return b.constant(file, "config").Root }) {
		if p := cellPage(files[i], config, model); len(p.cells) > 0 || namesCheckpoint(config, model) {
			return p
		}
	}
	return page{kind: None}
}

func namesCheckpoint(config *yamlx.Node, model string) bool {
	return slices.ContainsFunc(config.Get("modelNames").Fields(), func(name yamlx.Pair) bool {
		return name.Value.Str() != "" && strings.EqualFold(name.Value.Str(), model)
	})
}

// isR1 is true for DeepSeek-R1, and false for the small models that were distilled from it.
func isR1(model string) bool {
	words := nameWords(path.Base(model))
	return startsWith(words, "deepseekr1") && !slices.Contains(words, "distill") && !slices.Contains(words, "qwen3")
}

// namedFor returns the files whose name is a prefix of the model's name, the longest first.
func namedFor(model string, files []string) []string {
	stem := func(file string) string {
		return strings.Join(nameWords(strings.TrimSuffix(strings.TrimSuffix(path.Base(file), ".jsx"), "-deployment")), "")
	}
	words := nameWords(path.Base(model))
	named := group.Filter(files, func(file string) bool {
		// A maker's name may come first, as in NVIDIA-Nemotron.
		return startsWith(words, stem(file)) || startsWith(words[min(len(words), 1):], stem(file))
	})
	slices.SortStableFunc(named, func(a, b string) int { return len(stem(b)) - len(stem(a)) })
	return named
}

// nameWords makes "Qwen3.5-397B" into qwen35 and 397b, as the files spell them.
func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(strings.ToLower(name), ".", ""), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// startsWith compares whole words, so that Qwen3.5 does not match the page of Qwen3.
func startsWith(words []string, stem string) bool {
	for _, word := range words {
		rest, starts := strings.CutPrefix(stem, word)
		if !starts || rest == "" {
			return starts
		}
		stem = rest
	}
	return false
}
