package workload

import (
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Diff is what a change does to a repository's workloads.
type Diff struct {
	Changes []Change `json:"changes"`
	// SharedFiles are the changed files that every workload uses. They select no workload.
	SharedFiles []string `json:"shared_files"`
}

// Change is one workload that is added, changed or removed.
type Change struct {
	// Workload is the head's, or the base's if it is removed.
	matrix.Workload
	Kind Kind `json:"kind"`
	// Differences are in the workload's own file, and ProfileDifferences are in its GPU's profile.
	Differences        []matrix.Difference `json:"differences,omitempty"`
	ProfileDifferences []matrix.Difference `json:"profile_differences,omitempty"`
}

// Kind is what happens to a workload.
type Kind string

// The kinds of change.
const (
	Added   Kind = "added"
	Changed Kind = "changed"
	Removed Kind = "removed"
)

const serveArgs = "serve_args"

// Canonical returns the same text for two values that differ only in comments and layout.
// Unlike yamlx's canonical form it keeps types, as the scripts treat 3 and "3" differently.
func Canonical(value *yamlx.Node) string {
	var out strings.Builder
	writeCanonical(&out, "", value)
	return out.String()
}

func writeCanonical(out *strings.Builder, key string, value *yamlx.Node) {
	switch {
	case value.Is(yamlx.Null):
		out.WriteString("~")
	case value.Is(yamlx.String) && key == serveArgs:
		fmt.Fprintf(out, "%q", strings.Join(shellFields(value.Text), " "))
	case value.IsScalar():
		fmt.Fprintf(out, "%d%q", value.Kind, value.String())
	default:
		fmt.Fprintf(out, "%d(", value.Kind)
		for _, item := range value.Items {
			writeCanonical(out, "", item)
		}
		for _, field := range value.SortedFields() {
			fmt.Fprintf(out, "%q:", field.Key)
			writeCanonical(out, field.Key, field.Value)
		}
		out.WriteString(")")
	}
}

// Differences lists the fields that differ, by their dotted paths. Configs and tasks are matched
// by name, and `serve_args` flag by flag. A change of order alone gives none.
func Differences(base, head *yamlx.Node) []matrix.Difference { return differences("", base, head) }

func differences(path string, base, head *yamlx.Node) []matrix.Difference {
	before, format := partsOf(path, base)
	after, headFormat := partsOf(path, head)
	// An added or removed block is listed field by field. An added or removed config or task is one difference.
	if base == nil && headFormat != "" && !strings.HasSuffix(path, "]") {
		format = headFormat
	} else if head == nil && !strings.HasSuffix(path, "]") {
		headFormat = format
	}
	if format == "" || format != headFormat {
		if (base == nil) == (head == nil) && Canonical(base) == Canonical(head) {
			return nil
		}
		return []matrix.Difference{{Setting: path, Base: base, Head: head}}
	}
	old := map[string]*yamlx.Node{}
	for _, part := range before {
		old[part.Key] = part.Value
	}
	var all []matrix.Difference
	compare := func(key string, now *yamlx.Node) {
		const longest = 100
		name := fmt.Sprintf(format, path, strings.ToValidUTF8(key[:min(len(key), longest)], ""))
		all = append(all, differences(strings.TrimPrefix(name, "."), old[key], now)...)
		delete(old, key)
	}
	for _, part := range after {
		compare(part.Key, part.Value)
	}
	for _, part := range before {
		if old[part.Key] != nil {
			compare(part.Key, nil)
		}
	}
	return all
}

// partsOf splits a value into named parts. format joins the path and a part's name. It is "" for a value that is compared whole.
func partsOf(path string, value *yamlx.Node) (parts []yamlx.Pair, format string) {
	const deepest = 6
	switch {
	case strings.Count(path, ".") >= deepest:
		return nil, ""
	case value.Is(yamlx.Map):
		return value.Pairs, "%s.%s"
	case value.Is(yamlx.String) && strings.HasSuffix(path, "."+serveArgs):
		return flagsOf(value.Text), "%s %s"
	case !value.Is(yamlx.List) || !isSet(value):
		return nil, ""
	}
	times := map[string]int{}
	for _, item := range value.Items {
		name := item.Get("name").Str()
		if name == "" {
			return nil, ""
		}
		times[name]++
		if times[name] > 1 {
			name += fmt.Sprint(" #", times[name])
		}
		parts = append(parts, yamlx.Pair{Key: name, Value: item})
	}
	return parts, "%s[%s]"
}

var flagStart = lazy.Regexp(`^--?[A-Za-z]`)

// flagsOf splits serve_args into flags. The value of each is the words after it, or true if there are none.
func flagsOf(text string) []yamlx.Pair {
	var order []string
	values, flag := map[string][]string{}, ""
	for _, word := range shellFields(text) {
		words := []string{word}
		if flagStart().MatchString(word) {
			words = strings.SplitN(word, "=", 2)
			flag, words = words[0], words[1:]
		}
		if _, seen := values[flag]; !seen {
			order = append(order, flag)
		}
		values[flag] = append(values[flag], words...)
	}
	return group.Map(order, func(name string) yamlx.Pair {
		if len(values[name]) == 0 {
			return yamlx.Pair{Key: name, Value: &yamlx.Node{Kind: yamlx.Bool, Text: "true"}}
		}
		return yamlx.Pair{Key: name, Value: &yamlx.Node{Kind: yamlx.String, Text: strings.Join(values[name], " ")}}
	})
}
