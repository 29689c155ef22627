package matrixrules

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// RepositorySchema checks the edited configs and the new entries against the repository's own JSON Schemas.
func RepositorySchema(p *rules.Pass) {
	var configs []document
	for _, cfg := range p.EditedConfigs() {
		if p.Settings.Schemas.Config == "" {
			break
		}
		if old := cmp.Or(p.BaseConfig(cfg.Key), &matrix.Config{}); old.Source.Canonical() != cfg.Source.Canonical() {
			configs = append(configs, document{"The config " + quote(cfg.Key), cfg.Key, cfg.Path, cfg.Line, old.Source, cfg.Source})
		}
	}
	checkSchema(p, p.Settings.Schemas.Config, configs)
	checkSchema(p, p.Settings.Schemas.Entry, group.Map(p.Log.New, func(entry changelog.Entry) document {
		return document{"The new " + entry.Name(), "entry " + entry.FirstKey(), p.FileOf(entry), entry.Line, nil, entry.Source}
	}))
}

// document is a config or an entry. base is nil for a new one.
type document struct {
	title, key, path string
	line             int
	base, head       *yamlx.Node
}

func checkSchema(p *rules.Pass, file string, documents []document) {
	if file == "" || len(documents) == 0 {
		return
	}
	schema, err := compileSchema(p.Trusted.Text(file))
	if first := documents[0]; err != nil {
		p.Report(first.path, first.line, file, "%s is not checked against %s, which cannot be used: %s. Correct that file on the default branch.",
			first.title, quote(file), quote(err.Error())).Severity = config.Warning
		return
	}
	var edited *jsonschema.Schema
	if p.Edits(file) {
		edited, _ = compileSchema(p.Head.Text(file)) // a broken schema is nil, and accepts nothing
	}
	for _, d := range documents {
		var old []schemaFailure
		if d.base != nil {
			old = schemaFailures(schema, d.base)
		}
		editedAccepts := edited != nil && len(schemaFailures(edited, d.head)) == 0
		for _, failure := range group.Introduced(old, schemaFailures(schema, d.head), func(f schemaFailure) string { return f.text }) {
			f := p.Report(d.path, cmp.Or(failure.line, d.line), d.key+failure.text, "%s fails %s: %s. Correct it, or extend the schema.",
				d.title, quote(file), quote(failure.text))
			if editedAccepts {
				f.Severity = config.Warning
			}
		}
	}
}

func compileSchema(data []byte) (*jsonschema.Schema, error) {
	if len(data) == 0 {
		return nil, errors.New("it is missing or empty")
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("it is not JSON in UTF-8: %s", cmp.Or(pasted.JSONFault(data), err.Error()))
	}
	const address = "file:///schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default loader would read local files
	if err := compiler.AddResource(address, value); err != nil {
		return nil, err
	}
	return compiler.Compile(address)
}

// schemaFailure is one violation of a schema. Its text has no list index, so that it stays the same when rows move.
type schemaFailure struct {
	text string
	line int // 0 for the document as a whole
}

func schemaFailures(schema *jsonschema.Schema, node *yamlx.Node) []schemaFailure {
	// Neither conversion can fail.
	text, _ := node.MarshalJSON()
	value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	invalid, is := errors.AsType[*jsonschema.ValidationError](schema.Validate(value))
	if !is {
		return nil
	}
	failures := group.Map(rootCauses(invalid), func(cause *jsonschema.ValidationError) schemaFailure {
		place := cause.InstanceLocation
		if extra, is := cause.ErrorKind.(*kind.AdditionalProperties); is {
			slices.Sort(extra.Properties)
			place = append(slices.Clone(place), extra.Properties[0])
		}
		line, fields := locate(node, place)
		text := cause.ErrorKind.LocalizedString(message.NewPrinter(language.English))
		return schemaFailure{strings.TrimPrefix(strings.Join(fields, ".")+": "+text, ": "), line}
	})
	slices.SortFunc(failures, func(a, b schemaFailure) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text)) })
	return failures
}

// rootCauses returns the innermost errors. Under anyOf and oneOf, it keeps only the alternative with the fewest errors.
func rootCauses(invalid *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(invalid.Causes) == 0 {
		return []*jsonschema.ValidationError{invalid}
	}
	branches := group.Map(invalid.Causes, rootCauses)
	distance := func(causes []*jsonschema.ValidationError) int {
		const wrongType = 1 << 20
		if _, is := causes[0].ErrorKind.(*kind.Type); is && len(causes[0].InstanceLocation) == len(invalid.InstanceLocation) {
			return wrongType
		}
		return len(causes)
	}
	switch invalid.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return slices.MinFunc(branches, func(a, b []*jsonschema.ValidationError) int { return distance(a) - distance(b) })
	}
	return slices.Concat(branches...)
}

// locate follows a JSON pointer. It returns the line at which the pointer ends, and the field names in the pointer.
func locate(node *yamlx.Node, pointer []string) (line int, fields []string) {
	for _, step := range pointer {
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(node.Elements()) {
			node = node.Items[index]
			line = node.Line
		} else if field, has := node.Field(step); has {
			node, line, fields = field.Value, field.Line, append(fields, step)
		}
	}
	return line, fields
}
