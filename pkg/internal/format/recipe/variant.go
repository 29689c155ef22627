// Package recipe reads srt-slurm recipes: the variants in a file, their workers, and which variant serves a point.
package recipe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/serving"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// SharedFolder holds the blocks that every recipe inherits. The path starts at the changelog's folder.
const SharedFolder = "configs/srt-recipes"

// SharedBlocks returns the names of the files in SharedFolder that a row's recipes inherit. Later files override earlier ones.
func SharedBlocks(row *matrix.Row) []string {
	var names []string
	switch {
	case row.Agentic():
		names = []string{"agentic.yaml"}
	case row.Scenario == matrix.FixedSeqLen && row.MultiNode():
		names = []string{"fixed-sequence-multi.yaml"}
	case row.Scenario == matrix.FixedSeqLen:
		names = []string{"fixed-sequence-single.yaml"}
	}
	if row.MultiNode() && row.Settings.Get("power").True() {
		names = append(names, "telemetry-dcgm.yaml")
	}
	return names
}

// Variant is one recipe of a file: the file's `base` with one override applied.
type Variant struct {
	Name string // "" in a file without a base
	Line int
	// Root is the whole recipe, shared blocks included.
	Root *yamlx.Node
	// Digest hashes Root, and OwnDigest hashes the recipe without the shared blocks. Both ignore the field `name`.
	Digest, OwnDigest func() string
	// Roles returns the roles prefill, decode and agg. Servers describes their workers, in the order of serving.OfRow.
	Roles   func() []Role
	Servers func() [2]serving.Server
}

func newVariant(name string, line int, own, shared *yamlx.Node) *Variant {
	root := Overlay(shared, own)
	roles := sync.OnceValue(func() []Role { return []Role{roleOf(root, "prefill"), roleOf(root, "decode"), roleOf(root, "agg")} })
	servers := sync.OnceValue(func() [2]serving.Server { return serversOf(root, roles()[0], roles()[1], roles()[2]) })
	return &Variant{name, line, root, lazyDigest(root), lazyDigest(own), roles, servers}
}

func lazyDigest(root *yamlx.Node) func() string {
	return sync.OnceValue(func() string { return digest.Of(root.Without("name").Canonical()) })
}

var number = lazy.Regexp(`\d+`)

// Concurrencies reads benchmark.concurrencies, which is a list or a text like "4x8x16".
func (v *Variant) Concurrencies() []int {
	var values []int
	for _, text := range number().FindAllString(v.Root.Get("benchmark", "concurrencies").String(), -1) {
		if value, err := strconv.Atoi(text); err == nil {
			values = append(values, value)
		}
	}
	return values
}

func isOverride(key string) bool {
	return strings.HasPrefix(strings.TrimPrefix(key, "zip_"), "override")
}

// IsZip reports whether a top-level key is an override that has one variant for each item of its lists.
func IsZip(key string) bool { return strings.HasPrefix(key, "zip_") }

// Selected returns the top-level fields of a file that a selector names. The selector's index is ignored.
func Selected(file *yamlx.Node, selector string) []yamlx.Pair {
	pattern, _, _ := strings.Cut(selector, "[")
	return group.Filter(file.Fields(), func(field yamlx.Pair) bool {
		return pattern == field.Key || isOverride(field.Key) && (pattern == "" || matrix.Fits(pattern, field.Key))
	})
}

// MaxVariants returns an upper bound on len(Variants(…)), without building them.
func MaxVariants(file *yamlx.Node, selector string) int {
	count := 1
	for _, override := range Selected(file, selector) {
		if IsZip(override.Key) && !strings.Contains(selector, "[") {
			count += ZipLength(override.Value)
		} else {
			count++
		}
	}
	return count
}

var indexedSelector = lazy.Regexp(`^[^[]*\[(\d+)\]$`)

// Variants returns the variants of a file that a selector names, each on top of the shared blocks.
func Variants(file *yamlx.Node, selector string, shared *yamlx.Node) []*Variant {
	base, index := file.Get("base"), -1
	switch match := indexedSelector().FindStringSubmatch(selector); {
	case match != nil:
		index, _ = strconv.Atoi(match[1]) // on overflow this is MaxInt, which selects nothing
	case !file.Is(yamlx.Map) || strings.Contains(selector, "["):
		return nil
	case selector == "" && base == nil:
		return []*Variant{newVariant("", 0, file, shared)}
	case selector == "" && !slices.ContainsFunc(file.Pairs, func(field yamlx.Pair) bool { return isOverride(field.Key) }):
		selector = "base"
	}
	var variants []*Variant
	for _, field := range Selected(file, selector) {
		switch {
		case !isOverride(field.Key) && !field.Value.Is(yamlx.Map): // a plain setting
		case IsZip(field.Key):
			for i := range ZipLength(field.Value) {
				if index < 0 || i == index {
					variants = append(variants, newVariant(fmt.Sprintf("%s[%d]", field.Key, i), field.Line, Overlay(base, zipItem(field.Value, i)), shared))
				}
			}
		case index < 0:
			variants = append(variants, newVariant(field.Key, field.Line, Overlay(base, field.Value), shared))
		}
	}
	return variants
}

// Overlay applies over to base. Mappings are merged, and any other value replaces the base's.
func Overlay(base, over *yamlx.Node) *yamlx.Node {
	if over.Is(yamlx.Null) {
		return base
	}
	if !base.Is(yamlx.Map) || !over.Is(yamlx.Map) {
		return over
	}
	merged := &yamlx.Node{Kind: yamlx.Map, Line: over.Line, Pairs: slices.Clone(base.Pairs)}
	places := make(map[string]int, len(base.Pairs))
	for at, pair := range base.Pairs {
		places[pair.Key] = at
	}
	for _, pair := range over.Pairs {
		at, inBase := places[pair.Key]
		if !inBase {
			merged.Pairs = append(merged.Pairs, pair)
			continue
		}
		if !pair.Value.Is(yamlx.Null) {
			pair.Value = Overlay(merged.Pairs[at].Value, pair.Value)
		}
		merged.Pairs[at] = pair
	}
	return merged
}

// ZipLength returns the length of the longest list in an override.
func ZipLength(override *yamlx.Node) int {
	length := max(len(override.Elements()), 1)
	for _, pair := range override.Fields() {
		length = max(length, ZipLength(pair.Value))
	}
	return length
}

// zipItem replaces each list by its item at index. A list of one item serves every index.
func zipItem(node *yamlx.Node, index int) *yamlx.Node {
	if items := node.Elements(); len(items) > 0 {
		return items[min(index, len(items)-1)]
	}
	if !node.Is(yamlx.Map) {
		return node
	}
	item := &yamlx.Node{Kind: yamlx.Map, Line: node.Line, Pairs: slices.Clone(node.Pairs)}
	for i, pair := range item.Pairs {
		item.Pairs[i].Value = zipItem(pair.Value, index)
	}
	return item
}

var commandKey = lazy.Regexp(`(^|[_-])(command|cmd|preamble|script)$`)

// Commands returns the fields of a recipe, at any depth, whose text a shell runs.
func Commands(node *yamlx.Node) []yamlx.Pair {
	commands := group.FlatMap(node.Elements(), Commands)
	for _, field := range node.Fields() {
		if field.Value.Is(yamlx.String) && commandKey().MatchString(field.Key) {
			commands = append(commands, field)
		}
		// In a list such as [bash, -c, TEXT], only the text is for a shell.
		if items := field.Value.Elements(); len(items) > 2 && strings.HasSuffix(items[0].Str(), "sh") && strings.HasSuffix(items[1].Str(), "c") {
			field.Value = items[2]
			commands = append(commands, field)
		}
		commands = append(commands, Commands(field.Value)...)
	}
	return commands
}
