package review_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestChangedFilesWithoutAnEntry(t *testing.T) {
	const edited = "echo edited\n"
	grown := strings.Replace(zoo()[master], "[4]", "[4, 8]", 1)
	entry := func(keys ...string) string { return zoo()[log] + example.Entry(8, "A change", keys...) }
	for name, c := range map[string]struct {
		head  files
		level config.Level
		// want has each finding's level, whether it is a notice that holds the sweep, and a part of its message.
		want []string
	}{
		"a script":              {files{antScript: edited}, "", []string{"notice true: `ant` runs changed files on 1 point"}},
		"a multi-node script":   {files{dogScript: edited}, "", []string{"notice true: `dog` runs changed files"}},
		"with its entry":        {files{antScript: edited, log: entry("ant")}, "", nil},
		"with another's entry":  {files{antScript: edited, log: entry("bee")}, "", []string{"notice true: `ant`"}},
		"only renamed":          {files{antScript: deleted, scripts + "ant_fp8_h200_vllm.sh": zoo()[antScript]}, "", nil},
		"the rule is lowered":   {files{antScript: edited}, config.Notice, []string{"notice false: `ant`"}},
		"the rule is raised":    {files{antScript: edited}, config.Error, []string{"notice true: `ant`"}},
		"beside a new point":    {files{beeScript: edited, master: grown}, "", []string{"warning false: 1 more config either: `bee`"}},
		"a library beside it":   {files{library: edited, master: grown}, "", []string{"warning false: may reach 6 points"}},
		"a shared block":        {files{sharedFile: "seed: 2\n"}, "", []string{"notice false: `cat` runs changed files on 2 points"}},
		"a library":             {files{library: edited}, "", []string{"notice false: `" + library + "` may reach 5 points"}},
		"some are selected":     {files{library: edited, log: entry("cat", "dog")}, "", []string{"notice false: 2 points that no entry selects, in `ant`, `bee`"}},
		"all are selected":      {files{library: edited, log: entry("'*'")}, "", nil},
		"a launcher":            {files{"runners/launch_b200-north.sh": edited}, "", []string{"notice false: 3 points that no entry selects, in `bee`, `cat`"}},
		"its runner's selected": {files{antLauncher: edited, log: entry("ant")}, "", nil},
		"a new tool and a test": {files{"utils/new.py": edited, "utils/test_a.py": edited}, "", nil},
	} {
		in := review.Input{Base: commitWithModes("base", zoo()), Head: commitWithModes("head", over(zoo(), c.head)), Settings: config.Default()}
		if c.level != "" {
			in.Settings.Rules = map[string]config.Level{"changelog-missing": c.level}
		}
		report, err := review.Run(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		findings := missingEntries(report)
		if !slices.EqualFunc(findings, c.want, func(f review.Finding, want string) bool {
			kind, says, _ := strings.Cut(want, ": ")
			return kind == fmt.Sprint(f.Severity, " ", f.HoldsSweep) && strings.Contains(f.Message, says)
		}) {
			t.Errorf("%s: got %+v", name, findings)
		}
	}
}
