// Package changelog reads the entries of perf-changelog.yaml, and proves that a
// change only appended to it.
package changelog

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Entry is one item of the changelog. A field that is missing or mistyped
// reads as empty; Problems reports it.
type Entry struct {
	Line   int
	Source *yamlx.Node
	// File is the path of an entry that has its own file. Such an entry has no link. File is "" for an entry in the list.
	File string
}

// Keys returns the entry's config keys and patterns.
func (e Entry) Keys() []*yamlx.Node { return e.texts("config-keys") }

// Description returns the lines of the description.
func (e Entry) Description() []*yamlx.Node { return e.texts("description") }

// RetiredKeys returns the keys of the configs that the change deletes, in addition to those that it sweeps.
func (e Entry) RetiredKeys() []*yamlx.Node { return e.texts("retired-keys") }

// ScenarioTypes returns the scenarios that the entry is limited to, if any.
func (e Entry) ScenarioTypes() []*yamlx.Node { return e.texts("scenario-type") }

func (e Entry) texts(field string) []*yamlx.Node {
	// A single text in place of a list is a mistake, but its meaning is plain.
	return group.Filter(e.Source.Get(field).AsList(), func(item *yamlx.Node) bool { return item.Str() != "" })
}

// Link returns the value of pr-link.
func (e Entry) Link() string { return e.Source.Get("pr-link").Str() }

// Has reports whether an option, such as "append-only", is on.
func (e Entry) Has(option string) bool {
	value := e.Source.Get(option)
	if option == "eval-min-prefill-ep" {
		return !value.Is(yamlx.Null)
	}
	return value.True()
}

// EvalOptions returns the options about evals that are on.
func (e Entry) EvalOptions() []string {
	return e.on("evals-only", "all-evals", "eval-min-prefill-ep", "no-evals")
}

func (e Entry) on(options ...string) []string { return group.Filter(options, e.Has) }

// Name identifies the entry in a message, by its first key and its pull request.
func (e Entry) Name() string {
	name := "entry"
	if key := e.FirstKey(); key != "" {
		name += " for " + yamlx.Quote(key)
	}
	if number, ok := LinkNumber(e.Link()); ok {
		name += fmt.Sprintf(" (PR %d)", number)
	}
	return name
}

var (
	linkForm        = lazy.Regexp(`^https://[^/\s]+/[^/\s]+/[^/\s]+/pull/([1-9][0-9]*)$`)
	placeholderForm = lazy.Regexp(`(^|/pull/)X{3,}$`)
)

// LinkNumber returns the number in a link of the form https://HOST/OWNER/NAME/pull/N.
func LinkNumber(link string) (int, bool) {
	match := linkForm().FindStringSubmatch(link)
	if match == nil {
		return 0, false
	}
	number, err := strconv.Atoi(match[1])
	return number, err == nil
}

// IsPlaceholder reports whether a link is `XXX`, or ends with `/pull/XXX`.
func IsPlaceholder(link string) bool { return placeholderForm().MatchString(link) }

// Problems returns the fields that are missing, empty or mistyped, and the
// options that exclude each other. It is meant for new entries only.
func (e Entry) Problems() []*yamlx.Error {
	if e.File != "" && !e.Source.Is(yamlx.Map) {
		return []*yamlx.Error{yamlx.Errorf(e.Line, "An entry file holds one entry as a mapping. Start it with `config-keys:` in the first column, with no `-`.")}
	}
	if !e.Source.Is(yamlx.Map) {
		return []*yamlx.Error{yamlx.Errorf(e.Line, "The entry %s is not a mapping. Give it `config-keys`, `description` and `pr-link`.",
			yamlx.Quote(e.Source.String()))}
	}
	var problems []*yamlx.Error
	for _, name := range []string{"config-keys", "description", "pr-link"} {
		field, has := e.Source.Field(name)
		if unwanted := name == "pr-link" && e.File != ""; unwanted && has {
			problems = append(problems, yamlx.Errorf(field.Line, "An entry file has no `pr-link`, as its name tells the pull request. Remove the line."))
		} else if !unwanted && !has {
			problems = append(problems, yamlx.Errorf(e.Line, "The new %s has no `%s`. Add it.", e.Name(), name))
		}
	}
	problems = append(problems, group.FlatMap(e.Source.Pairs, fieldProblems)...)
	for _, exclusion := range [][]string{
		{"no-evals", "evals-only", "all-evals", "eval-min-prefill-ep"},
		{"retired", "evals-only", "all-evals", "append-only"},
	} {
		if others := e.on(exclusion[1:]...); e.Has(exclusion[0]) && len(others) > 0 {
			problems = append(problems, yamlx.Errorf(e.Source.Get(exclusion[0]).Line, "`%s` and `%s` exclude each other. Remove one.", exclusion[0], others[0]))
		}
	}
	return problems
}

func fieldProblems(field yamlx.Pair) []*yamlx.Error {
	value := field.Value
	wrong := func(wanted string) []*yamlx.Error {
		is := "empty"
		if !value.Is(yamlx.Null) && value.String() != "" && value.String() != "[]" {
			is = yamlx.Quote(value.String())
		}
		return []*yamlx.Error{yamlx.Errorf(field.Line, "`%s` is %s. Make it %s.%s", field.Key, is, wanted, yamlx.FullWidth(value.Str()))}
	}
	switch field.Key {
	case "config-keys", "description", "scenario-type", "retired-keys":
		optional := field.Key == "scenario-type" || field.Key == "retired-keys"
		if len(value.Elements()) == 0 && (!optional || !value.Is(yamlx.Null)) {
			return wrong("a list, with each item on its own line after `-`")
		}
		return itemProblems(field)
	case "pr-link":
		if !value.Is(yamlx.String) || strings.TrimSpace(value.Text) == "" {
			return wrong("the pull request's address, or `XXX` until there is one")
		}
	case "evals-only", "all-evals", "no-evals", "append-only", "retired":
		if !value.Is(yamlx.Null) && !value.True() && value.String() != "false" {
			return wrong("`true` or `false`")
		}
	case "eval-min-prefill-ep":
		if count, ok := value.Int(); !value.Is(yamlx.Null) && (!ok || count < 1) {
			return wrong("a positive integer")
		}
	}
	return nil
}

func itemProblems(field yamlx.Pair) (problems []*yamlx.Error) {
	for _, item := range field.Value.Elements() {
		switch text := yamlx.Quote(item.String()); {
		case item.Is(yamlx.Null) || item.Is(yamlx.String) && strings.TrimSpace(item.Text) == "":
			problems = append(problems, yamlx.Errorf(item.Line, "An item of `%s` is empty. Fill it in or remove it.", field.Key))
		case field.Key == "scenario-type" && yamlx.FullWidth(item.Str()) != "":
			problems = append(problems, yamlx.Errorf(item.Line, "%s is read as one scenario.%s", text, yamlx.FullWidth(item.Text)))
		case !item.Is(yamlx.String):
			problems = append(problems, yamlx.Errorf(item.Line, "The item %s of `%s` is not read as text. Put it in double quotes.", text, field.Key))
		}
	}
	return problems
}

// File is a parsed changelog.
type File struct {
	Entries    []Entry
	Duplicates []yamlx.Duplicate
}

// Parse reads a whole changelog. Any error is a *yamlx.Error.
func Parse(data []byte) (*File, error) {
	doc, err := yamlx.Parse(data)
	if err != nil {
		return nil, err
	}
	if !doc.Root.Is(yamlx.List) && !doc.Root.Is(yamlx.Null) {
		return nil, &yamlx.Error{Line: doc.Root.Line, Message: "The changelog must be a list. Start each entry with `- config-keys:` in the first column."}
	}
	return &File{group.Map(doc.Root.Elements(), func(item *yamlx.Node) Entry { return Entry{Line: item.Line, Source: item} }), doc.Duplicates}, nil
}

// entriesIn returns a changelog's entries, or none if it does not parse.
func entriesIn(data []byte) []Entry {
	if file, err := Parse(data); err == nil {
		return file.Entries
	}
	return nil
}
