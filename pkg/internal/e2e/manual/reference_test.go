package manual

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var update = flag.Bool("update", false, "rewrite the generated pages")

// generate compares a page of the reference with what write makes from the source. yamlx keeps the source's order.
func generate(t *testing.T, file, title, source string, write func(*strings.Builder, *yamlx.Node)) {
	t.Helper()
	doc, err := yamlx.Parse([]byte(read(t, "docs/"+source)))
	must(t, err)
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n\n> Generated from [%s](../%[2]s). [Do not edit it here](../../CONTRIBUTING.md#the-manual).\n", title, source)
	write(&page, doc.Root)
	file = "docs/reference/" + file
	if *update {
		must(t, os.WriteFile(top+file, []byte(page.String()), 0o600))
	}
	if read(t, file) != page.String() {
		t.Errorf("%s has drifted; run go test ./pkg/internal/e2e/manual -run UpToDate -update", file)
	}
}

// asCode lists a value, or the items of a list.
func asCode(value *yamlx.Node) string {
	var items []string
	for _, item := range value.Elements() {
		items = append(items, asCode(item))
	}
	if value == nil || len(items) > 0 {
		return strings.Join(items, ", ")
	}
	return "`" + value.Str() + "`"
}

// typeOf describes the values that a JSON Schema allows.
func typeOf(schema *yamlx.Node) string {
	if ref := schema.Get("$ref").Str(); ref != "" {
		return fmt.Sprintf("[%s](#%s)", path.Base(ref), strings.ToLower(path.Base(ref)))
	}
	if options := schema.Get("enum"); options != nil {
		return asCode(options)
	}
	if forms := schema.Get("anyOf").Elements(); len(forms) > 0 {
		return typeOf(forms[len(forms)-1]) // the fullest form is the last
	}
	kind := schema.Get("type")
	if kinds := kind.Elements(); len(kinds) > 0 {
		kind = kinds[0]
	}
	if items := schema.Get("items"); strings.HasPrefix(items.Get("$ref").Str(), "#/components/") {
		return "array of " + typeOf(items)
	}
	return cmp.Or(schema.Get("format").Str(), kind.Str())
}

func TestTheSettingsPageIsUpToDate(t *testing.T) {
	generate(t, "settings.md", "Settings", "settings.schema.json", func(page *strings.Builder, schema *yamlx.Node) {
		const header = "| Setting | Value | Default | Meaning |\n|---|---|---|---|\n"
		fmt.Fprintf(page, "\n%s [Here is a sample](../../deploy/sweepgate.yaml).\n\n## General\n\n%s", schema.Get("description").Str(), header)
		var sections []yamlx.Pair
		for _, field := range schema.Get("properties").Fields() {
			if field.Value.Get("properties") != nil {
				sections = append(sections, field)
			} else {
				writeSettings(t, page, field.Key, field.Value)
			}
		}
		for _, section := range sections {
			fmt.Fprintf(page, "\n## %s\n\n%s\n\n%s", section.Key, section.Value.Get("description").Str(), header)
			writeSettings(t, page, section.Key, section.Value)
		}
	})
}

func writeSettings(t *testing.T, page *strings.Builder, name string, schema *yamlx.Node) {
	for _, field := range schema.Get("properties").Fields() {
		writeSettings(t, page, name+"."+field.Key, field.Value)
	}
	if schema.Get("properties") != nil {
		return
	}
	if schema.Get("description") == nil {
		t.Errorf("the setting %s has no description", name)
	}
	fmt.Fprintf(page, "| `%s` | %s | %s | %s |\n", name, typeOf(schema), asCode(schema.Get("default")), schema.Get("description").Str())
}

func TestTheAPIPageIsUpToDate(t *testing.T) {
	generate(t, "api.md", "API", "openapi.yaml", func(page *strings.Builder, api *yamlx.Node) {
		fmt.Fprintf(page, "\n%s\n\n| Route | Returns | Meaning |\n|---|---|---|\n", api.Get("info", "description").Str())
		for _, route := range api.Get("paths").Fields() {
			get := route.Value.Get("get")
			meaning := get.Get("summary").Str() + "."
			for _, parameter := range get.Get("parameters").Elements() {
				if parameter.Get("in").Str() == "query" {
					meaning += fmt.Sprintf(" `?%s=`: %s (default %s).",
						parameter.Get("name").Str(), parameter.Get("description").Str(), parameter.Get("schema", "default").Str())
				}
			}
			fmt.Fprintf(page, "| `GET %s` | %s | %s |\n", route.Key, typeOf(get.Get("responses", "200", "content", "application/json", "schema")), meaning)
		}
		fmt.Fprintf(page, "\nAn error has a `message`. %s.\n", api.Get("components", "responses", "Refusal", "description").Str())
		for _, schema := range api.Get("components", "schemas").Fields() {
			fmt.Fprintf(page, "\n## %s\n\n%s\n", schema.Key, strings.TrimSpace("Type: "+typeOf(schema.Value)+". "+schema.Value.Get("description").Str()))
			if rows := fieldRows("", schema.Value); rows != "" {
				fmt.Fprintf(page, "\n| Field | Type | Meaning |\n|---|---|---|\n%s", rows)
			}
		}
	})
}

// fieldRows has a row for each field of an object, or of an array's items, and for the fields inside those.
func fieldRows(prefix string, schema *yamlx.Node) (rows string) {
	object := cmp.Or(schema.Get("items"), schema)
	for _, field := range object.Get("properties").Fields() {
		name, kind := prefix+field.Key, typeOf(field.Value)
		if !slices.ContainsFunc(object.Get("required").Elements(), func(required *yamlx.Node) bool { return required.Str() == field.Key }) {
			kind += " (optional)"
		}
		rows += fmt.Sprintf("| `%s` | %s | %s |\n", name, kind, field.Value.Get("description").Str())
		if field.Value.Get("items") != nil {
			name += "[]"
		}
		rows += fieldRows(name+".", field.Value)
	}
	return rows
}
