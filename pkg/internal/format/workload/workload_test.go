package workload

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	sample = `name: a
gpu: H200
vllm:
  model: example/Heron
  serve_args: --max-model-len 4096
lm_eval:
  tasks:
    - name: gsm8k
`
	sampleProfiles = "H200:\n  queue: hopper\n"
)

// problemsOf gives each as "PATH:LINE: MESSAGE".
func problemsOf(text, profiles, script string) []string {
	var roots []*yamlx.Node
	for _, file := range []string{text, profiles} {
		doc, err := Parse([]byte(file))
		if err != nil {
			return []string{err.Error()}
		}
		roots = append(roots, doc.Root)
	}
	file := File{Setup: &Setup{Scripts: ReadScripts(script, script, script), Profiles: roots[1]}, Path: "a.yaml", Root: roots[0]}
	var all []string
	for _, problem := range slices.Concat(file.Errors(), file.Mistakes()) {
		all = append(all, fmt.Sprintf("%s:%d: %s", problem.Path, problem.Line, problem.Message))
	}
	return all
}

func TestPastedCharactersAreNamed(t *testing.T) {
	for _, c := range []struct{ old, now, want string }{
		{"example/Heron", "“example/Heron”", "a.yaml:4: `model` is `“example/Heron”`. It has curly quotes"},
		{"gsm8k", "gsm8k\u00a0", "a.yaml:8: `name` is `gsm8k\u00a0`. It has a non-breaking space"},
		{"len 4096", "len\u00a04096", "reaches the server as it stands. It has a non-breaking space"},
		{"--max", "—max", "long dash"},
		{"len 4096", "len=‘4096’", "curly quotes"},
		{"gpu: H200", "gpu: “H200”", "a.yaml:2: There is no GPU profile `“H200”`. It has curly quotes"},
		{"gpu:", "“gpu”:", "line 2: `“gpu”` is not the key that it looks like"},
		{"hopper", "“hopper”", "gpu_profiles.yaml:2: `queue` is `“hopper”`. It has curly quotes"},
		{"  queue", "\u00a0\u00a0queue", "line 2: `\u00a0\u00a0queue` is not the key that it looks like. It has a non-breaking space"},
	} {
		got := problemsOf(strings.Replace(sample, c.old, c.now, 1), strings.Replace(sampleProfiles, c.old, c.now, 1), "")
		if len(got) != 1 || !strings.Contains(got[0], c.want) {
			t.Errorf("%q: got %q, want %q", c.now, got, c.want)
		}
	}
}

func TestMendingANonBreakingSpaceIsAChange(t *testing.T) {
	before, _ := Parse([]byte(strings.Replace(sample, "len 4096", "len\u00a04096", 1)))
	after, _ := Parse([]byte(sample))
	if Canonical(before.Root) == Canonical(after.Root) || len(Differences(before.Root, after.Root)) == 0 {
		t.Error("the mended workload would not be run")
	}
}

func FuzzScripts(f *testing.F) {
	f.Add("TASK_FIELDS = {'name', \"limit\"}  # a\nBENCH_REQUIRED: set = frozenset((\n 'name',\n))\nTASK_FIELDS |= {'b'}\nglob(recursive=True)\n  a|\"b\") x;;\n")
	f.Fuzz(func(t *testing.T, script string) {
		for _, problem := range problemsOf(sample+"      limit: 1\nvllm_bench: {configs: [{dataset: a, args: {port: 1}}]}\n", sampleProfiles, script) {
			if strings.Count(problem, "`")%2 != 0 || strings.ContainsAny(problem, "\n\r") {
				t.Errorf("a message is misshapen: %q", problem)
			}
		}
	})
}
