package config_test

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const schemaFile = "../../../../docs/settings.schema.json"

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

type schemaNode struct {
	Properties    map[string]schemaNode
	PropertyNames struct{ Enum []string }
	Default       json.RawMessage
}

// The reader names a section's settings when it meets one that it does not know.
func TestTheSchemaHasEverySettingAndItsDefault(t *testing.T) {
	var root schemaNode
	if err := json.Unmarshal([]byte(readFile(t, schemaFile)), &root); err != nil {
		t.Fatal(err)
	}
	var walk func(node schemaNode, path []string)
	walk = func(node schemaNode, path []string) {
		parse := func(value string) (config.Settings, error) {
			for _, key := range slices.Backward(path) {
				value = "{" + key + ": " + value + "}"
			}
			return config.Parse([]byte(value), nil)
		}
		if node.Default != nil && !slices.Equal(path, []string{"sweep", "dispatch"}) { // that one is refused without a workflow
			got, err := parse(string(node.Default))
			if got.Merge.Role == config.RoleWrite {
				got.Merge.Role = "" // both mean the same
			}
			if err != nil || !reflect.DeepEqual(got, config.Default()) {
				t.Errorf("%s is not the default of %v: %v", node.Default, path, err)
			}
		}
		if node.Properties == nil {
			return
		}
		_, err := parse("{no-such-setting-at-all: 1}")
		names := slices.Sorted(maps.Keys(node.Properties))
		if want := "Use one of " + strings.Join(yamlx.QuoteEach(names), ", ") + "."; !strings.HasSuffix(err.Error(), want) {
			t.Errorf("the schema has %v, but: %v", names, err)
		}
		for name, child := range node.Properties {
			walk(child, append(slices.Clone(path), name))
		}
	}
	walk(root, nil)
	if got := root.Properties["rules"].PropertyNames.Enum; !slices.Equal(got, review.RuleIDs()) {
		t.Errorf("the schema's rules are %v", got)
	}
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	samples := map[string]bool{
		readFile(t, "../../../../deploy/sweepgate.yaml"): true, "": true, "rules: {image-origin: off}\nguidance: false": true,
		"sweep: {follow: a.yml, reusable: [a.yml, {workflow: b.yml, event: push}], labels: {go: {trim: true}}}":                 true,
		"retired: {model-prefix: a, since: 2026-01-01}\nsequences: 1024/1024":                                                   true,
		"pending-checks: false\nsweep: {cancel-redundant: true, follow: [a.yml, {workflow: b.yml, run-name: '{sha} of {pr}'}]}": true,
		"sweep: {follow: {workflow: b.yml, run-name: '* {pr} {sha}'}}":                                                          true,
		"sweep: {follow: {workflow: b.yml, run-name: '{pr}'}}":                                                                  false,
		"sweep: {follow: {workflow: b.yml, run-name: '{pr} {sha} {pr}'}}":                                                       false,
		"sweep: {follow: [{workflow: b.yml}]}":                                                                                  false,

		"pending-checks: never": false, "sweep: {cancel-redundant: 1}": false,
		"merge: {sync: true, method: squash, role: maintain, follow: [a.yml, .github/workflows/b.yaml]}": true,
		"merge: {method: rebase, follow: a.yml}":                                                         true,

		"merge:":                        true,
		"merge: {method: fast-forward}": false, "merge: {role: triage}": false, "merge: {sync: always}": false, "merge: {follow: [a]}": false, "merge: true": false,
		"rules: {nope: error}": false, "sweep: {reruns: 11}": false, "sweep: {workflow: sweep}": false,
		"retired: [{scenario: a}]": false, "sign-off: {recipe-repos: a}": false,
	}
	guides, _ := filepath.Glob("../../../../docs/guides/*.md")
	for _, guide := range guides {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?) *```").FindAllStringSubmatch(readFile(t, guide), -1) {
			samples[block[1]] = !strings.HasPrefix(block[1], "repos:") // that block is pre-commit's
		}
	}
	for text, sound := range samples {
		doc, err := yamlx.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		var value any
		encoded, err := json.Marshal(doc.Root)
		if err := errors.Join(err, json.Unmarshal(encoded, &value)); err != nil {
			t.Fatal(err)
		}
		_, readErr := config.Parse([]byte(text), review.RuleIDs())
		if schemaErr := schema.Validate(value); (readErr == nil) != sound || (schemaErr == nil) != sound {
			t.Errorf("%s\nreader: %v\nschema: %v", text, readErr, schemaErr)
		}
	}
}
