package official

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// cell is one command of the cookbook.
type cell struct {
	gpu, variant, strategy string
	// role is "prefill" or "decode" for one half of a disaggregated server.
	role string
	// precision is set only in the DeepSeek-R1 table, which is matched by precision and not by checkpoint.
	precision string
	verified  bool
	// isLiteral is false if part of the command is code.
	isLiteral bool
	flags     shell.Flags
	env       map[string]shell.Word
}

// cellPage reads a file's `config`.
func cellPage(file string, config *yamlx.Node, model string) page {
	names, cells := config.Get("modelNames"), config.Get("cells")
	if !cells.Is(yamlx.List) || !names.Is(yamlx.Map) {
		return page{kind: Code, file: file}
	}
	p := page{kind: Cell, file: file, hasOverlays: config.Get("overlayDims") != nil}
	someAreCode := !isLiteral(names)
	for _, node := range cells.Elements() {
		match := node.Get("match")
		if !match.Is(yamlx.Map) || !isLiteral(match) {
			someAreCode = true
			continue
		}
		servesModel := model != "" && strings.EqualFold(checkpointOf(names, match), model)
		if servesModel && isSingleNode(node) && !node.Get("redirect").True() {
			p.cells = append(p.cells, cellOf(node))
		}
	}
	if someAreCode && len(p.cells) == 0 {
		p.kind = Code
	}
	return p
}

func isSingleNode(cell *yamlx.Node) bool {
	return cmp.Or(cell.Get("match", "nodes").Str(), "single") == "single" && cmp.Or(cell.Get("nnodes").Str(), "1") == "1"
}

func checkpointOf(names, match *yamlx.Node) string {
	gpu, variant, quant := match.Get("hw").Str(), match.Get("variant").Str(), match.Get("quant").Str()
	for _, key := range []string{gpu + "|" + variant + "|" + quant, variant + "|" + quant, gpu + "|" + quant, quant, gpu, "default"} {
		if name := names.Get(key); name != nil {
			return name.Str()
		}
	}
	return ""
}

func cellOf(node *yamlx.Node) cell {
	match, flags, env := node.Get("match"), node.Get("flags"), node.Get("env")
	c := cell{
		gpu: strings.ToLower(match.Get("hw").Str()), strategy: match.Get("strategy").Str(), verified: node.Get("verified").True(),
		isLiteral: flags.Is(yamlx.List) && isLiteral(flags) && isLiteral(env) && !hasSpread(node),
	}
	if status := node.Get("verificationStatus"); status != nil {
		c.verified = status.Str() == "verified"
	}
	var variant []string
	for _, dimension := range match.Fields() {
		switch value := dimension.Value.Str(); {
		case value == "prefill" || value == "decode":
			c.role = value
		case !slices.Contains([]string{"hw", "strategy", "nodes"}, dimension.Key) && value != "default":
			variant = append(variant, value)
		}
	}
	c.variant = cmp.Or(strings.Join(variant, " "), "default")
	c.flags, c.env = shell.SGLang.ParseFlags(wordsOf(flags.Elements()...)), variablesOf(env.Elements()...)
	return c
}

// wordsOf splits texts such as "--tp 8". A {{NAME}} is a placeholder, so it counts as a variable.
func wordsOf(texts ...*yamlx.Node) []shell.Word {
	var words []shell.Word
	for _, text := range texts {
		for _, word := range shell.Split(text.Str()) {
			word.Variable = word.Variable || strings.Contains(word.Text, "{{")
			words = append(words, word)
		}
	}
	return words
}

func variablesOf(texts ...*yamlx.Node) map[string]shell.Word {
	env := map[string]shell.Word{}
	for _, word := range wordsOf(texts...) {
		if name, value, sets := strings.Cut(word.Text, "="); sets {
			env[name] = shell.Word{Text: value, Variable: word.Variable}
		}
	}
	return env
}

// tablePage reads the DeepSeek-R1 table. Its page shows only the parameters that flagNames maps to a flag.
func tablePage(table, flagNames *yamlx.Node) page {
	if !table.Get("configs").Is(yamlx.List) || !flagNames.Is(yamlx.Map) || !isLiteral(flagNames) {
		return page{kind: Code, file: tableFile}
	}
	p := page{kind: Table, file: tableFile}
	for _, entry := range table.Get("configs").Elements() {
		var words []shell.Word
		for _, parameter := range entry.Get("parameters").Fields() {
			if name := flagNames.Get(parameter.Key).Str(); name != "" && parameter.Value.Str() != "false" {
				words = append(words, shell.Word{Text: "--" + name + "=" + parameter.Value.Str()})
			}
		}
		precision := entry.Get("quantization").Str()
		c := cell{
			gpu: entry.Get("hardware").Str(), precision: precision, variant: precision, strategy: entry.Get("scenario").Str(),
			isLiteral: isLiteral(entry), flags: shell.SGLang.ParseFlags(words), env: variablesOf(entry.Get("parameters", "env_vars")),
		}
		if count := entry.Get("gpu_count").Str(); count != "" {
			c.variant += " " + count + "-GPU"
		}
		p.cells = append(p.cells, c)
	}
	return p
}
