package recipe

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/sourcegraph/conc/iter"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	tableFile = "autoregressive/deepseek-r1-advanced-deployment.jsx"
	// Each file is a call to GitHub, so a model that no file is named for is looked for in no more.
	maxCellFiles = 200
)

// page is what the cookbook has for one checkpoint.
type page struct {
	kind Kind // Cell, Table, Code or None
	file string
	// cells are the checkpoint's, for one node.
	cells       []cell
	hasOverlays bool
	// fault is why a page of kind Code does not parse, or nil if it does.
	fault *yamlx.Error
}

// find goes by the files' names first, as reading all is slow.
func (b cookbook) find(model string) page {
	var cellFiles, codeFiles []string
	for _, file := range b.Paths {
		if holds, _ := path.Match("configs/*/*.jsx", file); holds && !strings.HasSuffix(file, "-benchmarks.jsx") {
			cellFiles = append(cellFiles, file)
		} else if holds, _ := path.Match("autoregressive/*-deployment.jsx", file); holds {
			codeFiles = append(codeFiles, file)
		}
	}
	named := namedFor(model, cellFiles)
	if p, found := b.search(model, named); found {
		return p
	}
	if slices.Contains(b.Paths, tableFile) && isR1(model) {
		table, tableFault := b.Constant(tableFile, "lookupData")
		flagNames, namesFault := b.Constant(tableFile, "fieldToFlag")
		p := tablePage(table, flagNames)
		p.fault = cmp.Or(tableFault, namesFault)
		return p
	}
	if code := namedFor(model, codeFiles); len(code) > 0 {
		return page{kind: Code, file: code[0]}
	}
	if len(named) > 0 {
		// The model has a page, but not this checkpoint of it.
		config, fault := b.Constant(named[0], "config")
		p := cellPage(named[0], config, model)
		p.fault = fault
		return p
	}
	p, _ := b.search(model, cellFiles[:min(len(cellFiles), maxCellFiles)])
	return p
}

// search returns the first of the files that has a cell for the checkpoint.
func (b cookbook) search(model string, files []string) (page, bool) {
	configs := iter.Mapper[string, *yamlx.Node]{MaxGoroutines: 8}.Map(files, func(file *string) *yamlx.Node {
		config, _ := b.Constant(*file, "config") // find tells of a fault, if the file is the model's
		return config
	})
	for i, config := range configs {
		if p := cellPage(files[i], config, model); len(p.cells) > 0 || namesCheckpoint(config, model) {
			return p, true
		}
	}
	return page{kind: None}, false
}

func namesCheckpoint(config *yamlx.Node, model string) bool {
	return slices.ContainsFunc(config.Get("modelNames").Fields(), func(name yamlx.Pair) bool {
		return name.Value.Str() != "" && strings.EqualFold(name.Value.Str(), model)
	})
}

// isR1 leaves out the small models that were distilled from it.
func isR1(model string) bool {
	words := nameWords(path.Base(model))
	return startsWith(words, "deepseekr1") && !slices.Contains(words, "distill") && !slices.Contains(words, "qwen3")
}

// namedFor returns the files whose name the model's starts with, the longest first.
func namedFor(model string, files []string) []string {
	stem := func(file string) string {
		return strings.Join(nameWords(strings.TrimSuffix(strings.TrimSuffix(path.Base(file), ".jsx"), "-deployment")), "")
	}
	words := nameWords(path.Base(model))
	named := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		// A maker's name may come first, as in NVIDIA-Nemotron.
		return !startsWith(words, stem(file)) && !startsWith(words[min(len(words), 1):], stem(file))
	})
	slices.SortStableFunc(named, func(a, b string) int { return len(stem(b)) - len(stem(a)) })
	return named
}

// nameWords makes "Qwen3.5-397B" into qwen35 and 397b, as the files spell them.
func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(strings.ToLower(name), ".", ""), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// startsWith goes by whole words, so that Qwen3's page is not Qwen3.5's.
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
