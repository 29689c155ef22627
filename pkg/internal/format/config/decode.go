package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// decoder reads values strictly, and gathers every mistake with its line.
type decoder struct{ mistakes Mistakes }

// fields maps each key that a section may have to the code that reads it.
type fields map[string]func(yamlx.Pair)

func (d *decoder) mistake(line int, format string, args ...any) {
	d.mistakes = append(d.mistakes, Mistake{line, fmt.Sprintf(format, args...)})
}

func (d *decoder) wrong(p yamlx.Pair, wanted string) {
	value := p.Value.String()
	d.mistake(p.Line, "%s is %s. Make it %s.%s", yamlx.Quote(p.Key), yamlx.Quote(value), wanted, cmp.Or(yamlx.FullWidth(value), pasted.Hint(value)))
}

func (d *decoder) unknown(line int, what, name string, known []string) {
	hint := " Use one of " + quoteAll(known) + "."
	if nearest, _ := spell.Nearest(name, known, 3); nearest != "" {
		hint = " Did you mean `" + nearest + "`?"
	}
	d.mistake(line, "There is no %s %s.%s", what, yamlx.Quote(name), cmp.Or(pasted.Hint(name), hint))
}

// checkTyped refuses a text with curly quotes or odd spaces, which would silently match nothing.
func (d *decoder) checkTyped(line int, text string) {
	if hint := pasted.Hint(text); hint != "" {
		d.mistake(line, "%s cannot be meant as it stands.%s", yamlx.Quote(text), hint)
	}
}

func quoteAll[T ~string](names []T) string {
	return strings.Join(group.Map(names, func(name T) string { return yamlx.Quote(string(name)) }), ", ")
}

func (d *decoder) mapping(p yamlx.Pair) []yamlx.Pair {
	if !p.Value.Is(yamlx.Map) && !p.Value.Is(yamlx.Null) {
		d.wrong(p, "a mapping of `name: value` lines")
	}
	return p.Value.Fields()
}

// byName reads a mapping whose keys are names of the repository's own, such as labels.
func (d *decoder) byName(p yamlx.Pair) []yamlx.Pair {
	pairs := d.mapping(p)
	for _, pair := range pairs {
		d.checkTyped(pair.Line, pair.Key)
	}
	return pairs
}

// section reads a mapping whose keys are fixed. A key without a value is left out.
func (d *decoder) section(p yamlx.Pair, known fields) {
	for _, field := range d.mapping(p) {
		if read, ok := known[field.Key]; !ok {
			d.unknown(field.Line, "setting", field.Key, sortedKeys(known))
		} else if !field.Value.Is(yamlx.Null) {
			read(field)
		}
	}
}

// list returns a list's items, each under the list's key. One value is a list of one.
func list(p yamlx.Pair) []yamlx.Pair {
	if !p.Value.Is(yamlx.List) {
		return []yamlx.Pair{p}
	}
	return group.Map(p.Value.Items, func(item *yamlx.Node) yamlx.Pair { return yamlx.Pair{Key: p.Key, Line: item.Line, Value: item} })
}

// prose reads a text that is only shown to people.
func (d *decoder) prose(p yamlx.Pair) string {
	if strings.TrimSpace(p.Value.Str()) == "" {
		d.wrong(p, "a piece of text")
	}
	return p.Value.Str()
}

// text reads a text that sweepgate compares or passes on, so it refuses pasted characters.
func (d *decoder) text(p yamlx.Pair) string {
	d.checkTyped(p.Line, p.Value.Str())
	return d.prose(p)
}

// name is text, but also refuses a full-width comma, which was meant to separate two names.
func (d *decoder) name(p yamlx.Pair) string {
	if yamlx.FullWidth(p.Value.Str()) != "" {
		d.wrong(p, "one name, or a list of them")
	} else if strings.Contains(p.Value.Str(), "，") { // a name is not prose, in any script
		d.wrong(p, "a list with `,` for the full-width comma (，)")
	}
	return d.text(p)
}

func (d *decoder) texts(p yamlx.Pair) []string { return each(p, d.name) }

// each reads every item of a list. The result is never nil.
func each[T any](p yamlx.Pair, read func(yamlx.Pair) T) []T { return group.Map(list(p), read) }

func (d *decoder) flag(p yamlx.Pair) bool {
	if !p.Value.True() && p.Value.String() != "false" {
		d.wrong(p, "`true` or `false`")
	}
	return p.Value.True()
}

func (d *decoder) count(p yamlx.Pair, most int) int {
	value, ok := p.Value.Int()
	if !ok || value < 0 || value > most {
		d.wrong(p, fmt.Sprintf("a whole number from 0 to %d", most))
	}
	return value
}

// require reports the keys that a list's item lacks.
func (d *decoder) require(item yamlx.Pair, keys ...string) {
	for _, key := range keys {
		if item.Value.Is(yamlx.Map) && item.Value.Get(key).Is(yamlx.Null) || item.Value.Is(yamlx.Null) {
			d.mistake(item.Line, "An item of %s has no `%s`. Add it.", yamlx.Quote(item.Key), key)
		}
	}
}

func choice[T ~string](d *decoder, p yamlx.Pair, options ...T) T {
	value := T(p.Value.Str())
	if p.Value.Is(yamlx.Bool) && !p.Value.True() {
		value = "off" // YAML 1.1 reads `off` as false, and formatters rewrite it so
	}
	if !slices.Contains(options, value) {
		d.wrong(p, "one of "+quoteAll(options))
	}
	return value
}

// form is a pattern for a setting's text, and how a message describes it.
type form struct {
	pattern func() *regexp.Regexp
	wanted  string
}

var (
	sequenceForm   = form{lazy.Regexp(`^[1-9]\d*/[1-9]\d*$`), "`ISL/OSL`, such as `8192/1024`"}
	repositoryForm = form{lazy.Regexp(`^[\w-]+/[\w-][\w.-]*$`), "`OWNER/NAME`, such as `vllm-project/recipes`"}
	pipelineForm   = form{lazy.Regexp(`^[\w-]+/[\w-]+$`), "`ORG/PIPELINE`, with the slugs of the pipeline's address, such as `vllm/perf-eval`"}
	workflowForm   = form{lazy.Regexp(`^(\.github/workflows/)?[\w.-]+\.ya?ml$`), "the name of a file in `.github/workflows`, such as `sweep.yml`"}
	commandForm    = form{lazy.Regexp(`^/[\w-]+$`), "a command without its run id, such as `/use`"}
	ownerForm      = form{lazy.Regexp(`^@?[\w-]+(/[\w.-]+)?$`), "a team or a login that CODEOWNERS has, such as `example/core`"}
	pageForm       = form{webAddress, "a web address, such as `https://recipes.vllm.ai/`"}
	linkForm       = form{webAddress, "a web address without spaces, such as `https://results.example.com/?run={run_id}`"}

	webAddress = lazy.Regexp(`^https?://[^\s<>]+$`)
)

// formed reads a text that must have a form.
func (d *decoder) formed(p yamlx.Pair, f form) string {
	if !f.pattern().MatchString(p.Value.Str()) {
		d.wrong(p, f.wanted)
	}
	return p.Value.Str()
}

func (d *decoder) allFormed(p yamlx.Pair, f form) []string {
	return each(p, func(item yamlx.Pair) string { return d.formed(item, f) })
}
