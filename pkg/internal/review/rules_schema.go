package review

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
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var repositorySchema = Rule{
	ID: "repository-schema", Level: config.Error,
	Doc: "A changed config or a new entry fails the JSON Schema that `schemas.config` or `schemas.entry` names on the default branch. No `$ref` is fetched. " +
		"A schema that cannot be used is a warning, and so is a failure that the change's own edit of the schema cures.",
	run: func(p *ruleRun) {
		var configs, entries []schemaSubject
		var edited []*matrix.Config
		if p.Settings.Schemas.Config != "" {
			edited = p.editedConfigs()
		}
		for _, cfg := range edited {
			old := cmp.Or(p.formerConfig(cfg.Key), &matrix.Config{})
			if old.Source.Canonical() != cfg.Source.Canonical() {
				configs = append(configs, schemaSubject{"The config " + quote(cfg.Key), cfg.Key, cfg.Path, cfg.Line, old.Source, cfg.Source})
			}
		}
		for _, entry := range p.log.New {
			entries = append(entries, schemaSubject{"The new " + entry.Name(), "entry " + entrySubject(entry), p.fileOf(entry), entry.Line, nil, entry.Source})
		}
		p.checkSchema(p.Settings.Schemas.Config, configs)
		p.checkSchema(p.Settings.Schemas.Entry, entries)
	},
}

// schemaSubject is a config or an entry, as at base (if it was there) and at head.
type schemaSubject struct {
	title, key, path string
	line             int
	base, head       *yamlx.Node
}

func (p *ruleRun) checkSchema(file string, subjects []schemaSubject) {
	if file == "" || len(subjects) == 0 {
		return
	}
	trusted := cmp.Or(p.Trusted, p.Tip, p.Base)
	schema, err := compileSchema(p.reader.text(trusted, file))
	if err != nil {
		p.report(subjects[0].path, subjects[0].line, file, "%s is not checked against %s, which cannot be used: %s. Correct that file on the default branch.",
			subjects[0].title, quote(file), quote(err.Error())).Severity = config.Warning
		return
	}
	var edited *jsonschema.Schema
	if p.Head.BlobID(file) != p.Base.BlobID(file) {
		edited, _ = compileSchema(p.reader.text(p.Head, file)) // one that is broken cures nothing
	}
	for _, subject := range subjects {
		var old []schemaFailure
		if subject.base != nil {
			old = schemaFailures(schema, subject.base)
		}
		cured := edited != nil && len(schemaFailures(edited, subject.head)) == 0
		for _, failure := range group.Introduced(old, schemaFailures(schema, subject.head), func(f schemaFailure) string { return f.text }) {
			finding := p.report(subject.path, cmp.Or(failure.line, subject.line), subject.key+failure.text, "%s fails %s: %s. Correct it, or extend the schema.", subject.title, quote(file), quote(failure.text))
			if cured {
				finding.Severity = config.Warning
			}
		}
	}
}

func compileSchema(data []byte) (*jsonschema.Schema, error) {
	if len(data) == 0 {
		return nil, errors.New("it is missing or empty")
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("it is not JSON in UTF-8: %s", cmp.Or(pasted.JSONFault(data), err.Error()))
	}
	const address = "file:///schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default reads files
	if err := compiler.AddResource(address, document); err != nil {
		return nil, err
	}
	return compiler.Compile(address)
}

// schemaFailure is one thing that a schema objects to. Its text has no list index, as rows move.
type schemaFailure struct {
	text string
	// line is 0 for the subject as a whole.
	line int
}

func schemaFailures(schema *jsonschema.Schema, node *yamlx.Node) []schemaFailure {
	text, _ := node.MarshalJSON()                               // it never fails
	value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text)) // nor does this, then
	invalid, is := errors.AsType[*jsonschema.ValidationError](schema.Validate(value))
	if !is {
		return nil
	}
	var failures []schemaFailure
	for _, cause := range rootCauses(invalid) {
		place := cause.InstanceLocation
		if extra, is := cause.ErrorKind.(*kind.AdditionalProperties); is {
			slices.Sort(extra.Properties)
			place = append(slices.Clone(place), extra.Properties[0])
		}
		line, fields := locate(node, place)
		text := cause.ErrorKind.LocalizedString(message.NewPrinter(language.English))
		failures = append(failures, schemaFailure{strings.TrimPrefix(strings.Join(fields, ".")+": "+text, ": "), line})
	}
	slices.SortFunc(failures, func(a, b schemaFailure) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text)) })
	return failures
}

// rootCauses follows, of several alternatives, the one that comes nearest to fitting.
func rootCauses(invalid *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(invalid.Causes) == 0 {
		return []*jsonschema.ValidationError{invalid}
	}
	var branches [][]*jsonschema.ValidationError
	for _, cause := range invalid.Causes {
		branches = append(branches, rootCauses(cause))
	}
	distance := func(causes []*jsonschema.ValidationError) int {
		const anotherType = 1 << 20
		if _, is := causes[0].ErrorKind.(*kind.Type); is && len(causes[0].InstanceLocation) == len(invalid.InstanceLocation) {
			return anotherType
		}
		return len(causes)
	}
	switch invalid.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return slices.MinFunc(branches, func(a, b []*jsonschema.ValidationError) int { return distance(a) - distance(b) })
	}
	return slices.Concat(branches...)
}

// locate returns the line of a place in a value, and the names of the fields on the way.
func locate(node *yamlx.Node, place []string) (line int, fields []string) {
	for _, step := range place {
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(node.Elements()) {
			node = node.Items[index]
			line = node.Line
		} else if field, has := node.Field(step); has {
			node, line, fields = field.Value, field.Line, append(fields, step)
		}
	}
	return line, fields
}
