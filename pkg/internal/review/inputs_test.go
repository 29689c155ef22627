package review_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// A file's content may start with one of these.
const executable, linkTo = "100755\x00", "120000\x00"

type contents map[string]string

func (c contents) ReadBlob(_ context.Context, id string) ([]byte, error) { return []byte(c[id]), nil }

func commitWithModes(sha string, all files) *repo.Commit {
	entries, blobs := map[string]repo.Entry{}, contents{}
	for path, content := range all {
		mode := "100644"
		if before, after, hasMode := strings.Cut(content, "\x00"); hasMode {
			mode, content = before, after
		}
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		entries[path], blobs[id] = repo.Entry{ID: id, Mode: mode}, content
	}
	return repo.NewCommit(sha, entries, blobs.ReadBlob)
}

// inputsOf returns the inputs of each planned point, by its model and concurrency, and of each workload, by its path.
func inputsOf(t *testing.T, base, head files) map[string]review.Inputs {
	t.Helper()
	report, err := review.Run(t.Context(), review.Input{Base: commitWithModes("base", base), Head: commitWithModes("head", head), Settings: config.Default()})
	if err != nil {
		t.Fatal(err)
	}
	inputs := map[string]review.Inputs{}
	for _, point := range report.Plan.Points {
		inputs[fmt.Sprint(point.Row.Config, point.Conc)] = report.InputsOf(point)
	}
	for _, planned := range report.Plan.Workloads {
		inputs[planned.Path] = report.InputsOfWorkload(planned)
	}
	return inputs
}

func differing(t *testing.T, before, after map[string]review.Inputs) string {
	t.Helper()
	if len(before) == 0 || len(after) == 0 {
		t.Fatalf("the plans have %d and %d points", len(before), len(after))
	}
	var names []string
	for name, inputs := range after {
		if inputs.Digest != before[name].Digest {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

const (
	scripts                  = "benchmarks/single_node/fixed_seq_len/"
	antScript, beeScript     = scripts + "ant_fp8_h200.sh", scripts + "bee_fp8_b200.sh"
	dogScript                = "benchmarks/multi_node/dog_fp8_gb200_vllm.sh"
	library                  = "benchmarks/benchmark_lib.sh"
	antLauncher, beeLauncher = "runners/launch_h200-east.sh", "runners/launch_b200-west.sh"
	sourcesLibrary           = "source \"$(dirname \"$0\")/../../benchmark_lib.sh\"\n"
	launcherText             = "SCRIPT=\"benchmarks/${MODEL}_${PRECISION}_${GPU}.sh\"\nbash \"$SCRIPT\"\nsrtctl apply -f \"${CONFIG}.yaml\"\n"
	everyPoint               = "ant4 bee4 cat4 cat8 dog4"
)

func animal(name, runner, row string) string {
	return fmt.Sprintf("%s:\n  image: vllm/vllm-openai:v1\n  model: a/%[1]s\n  model-prefix: %[1]s\n  runner: %s\n  precision: fp8\n  framework: vllm\n"+
		"  scenarios:\n    fixed-seq-len:\n    - isl: 1024\n      osl: 1024\n      search-space:\n      - { tp: 8, %s }\n", name, runner, row)
}

// zoo has two configs with a script each, one with two variants of a recipe, and a multi-node one with a script.
func zoo() files {
	return files{
		master: animal("ant", "h200", "conc-list: [4]") + animal("bee", "b200", "conc-list: [4]") +
			animal("cat", "cluster:b200-north", "conc-list: [4, 8], srt-recipe: bundle.yaml") + animal("dog", "gb200", "conc-list: [4], multinode: true"),
		log: example.Files()[log],
		"configs/runners.yaml": "labels:\n  h200: [h200-east_0, h200-east_1]\n  b200: [b200-west_0, b200-north_0]\n" +
			"  cluster:b200-north: [b200-north_0]\n  gb200: [gb200-nv_0]\n",
		antScript: sourcesLibrary + "vllm serve ant\n", beeScript: sourcesLibrary + "vllm serve bee\n", dogScript: "sbatch job\n",
		library: "retry() { \"$@\"; }\nPYTHON=$(command -v python3)\n\"$PYTHON\" -V\nsource \"$VENV/bin/activate\"\n" +
			"[[ $0 == */agentic_*.sh ]]\ntimeout \"${LIMIT:-60}\" score \"$TASK.yaml\"\n\"$CLIENT_PYTHON\" -V\n",
		bundleFile: bundleText, sharedFile: "benchmark: {env: {SEED: 1}}\n",
		antLauncher: launcherText, beeLauncher: launcherText, "runners/launch_b200-north.sh": launcherText, "runners/launch_gb200-nv.sh": launcherText,
		"benchmarks/launch.sh": "bash \"runners/launch_${RUNNER_NAME%%_*}.sh\"\n",
	}
}

func sweepingAll(all files) files {
	return over(all, files{log: all[log] + example.Entry(8, "A change", "'*'")})
}

func TestAPushChangesTheInputsOfThePointsThatItMayReach(t *testing.T) {
	const edited, otherRecipe = "echo edited\n", "benchmarks/single_node/srt-slurm-recipes/other/moved.yaml"
	ant := func(text string) files { return files{antScript: text} }
	editBee := files{beeScript: edited}
	masterWith := func(old, with string) string { return strings.Replace(zoo()[master], old, with, 1) }
	for name, c := range map[string]struct {
		given, push files
		want        string
	}{
		"Markdown":                {nil, files{"README.md": edited, scripts + "notes.MD": edited}, ""},
		"a comment in the master": {nil, files{master: "# note\n" + zoo()[master]}, ""},
		"a point is deleted":      {nil, files{master: masterWith("[4, 8]", "[4]")}, ""},
		"a config is deleted":     {nil, files{master: masterWith(animal("bee", "b200", "conc-list: [4]"), ""), beeScript: deleted}, ""},
		"a config is added":       {nil, files{master: zoo()[master] + animal("eel", "h200", "conc-list: [4]"), scripts + "eel_fp8_h200.sh": edited}, "eel4"},

		"a config's script":        {nil, editBee, "bee4"},
		"a multi-node script":      {nil, files{dogScript: edited}, "dog4"},
		"its mode":                 {nil, files{beeScript: executable + zoo()[beeScript]}, "bee4"},
		"it is deleted":            {nil, files{beeScript: deleted}, "bee4"},
		"it is renamed":            {nil, files{beeScript: deleted, scripts + "bee_fp8_b200_vllm.sh": zoo()[beeScript]}, "bee4"},
		"it is moved":              {nil, files{beeScript: deleted, "benchmarks/bee_fp8_b200.sh": zoo()[beeScript]}, "bee4"},
		"another shadows it":       {nil, files{scripts + "bee_fp8_b200_vllm.sh": zoo()[beeScript]}, "bee4"},
		"two scripts are swapped":  {nil, files{antScript: zoo()[beeScript], beeScript: zoo()[antScript]}, "ant4 bee4"},
		"a script that none runs":  {nil, files{scripts + "bee_fp8_b200_trt.sh": edited}, everyPoint},
		"a library":                {nil, files{library: edited}, everyPoint},
		"a library's mode":         {nil, files{library: executable + zoo()[library]}, everyPoint},
		"a library is deleted":     {nil, files{library: deleted}, everyPoint},
		"launch.sh":                {nil, files{"benchmarks/launch.sh": edited}, everyPoint},
		"a workflow":               {nil, files{example.Workflow: edited}, everyPoint},
		"the runners file":         {nil, files{"configs/runners.yaml": zoo()["configs/runners.yaml"] + "  new: [a]\n"}, everyPoint},
		"a submodule":              {nil, files{"utils/client": "160000\x00new"}, everyPoint},
		"a link is pointed afresh": {files{"lib": linkTo + "a"}, files{"lib": linkTo + "b"}, everyPoint},

		"sourced by another config":  {ant(". \"$(dirname \"$0\")/bee_fp8_b200.sh\"\n"), editBee, "ant4 bee4"},
		"sourced, and deleted":       {ant(". ./bee_fp8_b200.sh\n"), files{beeScript: deleted}, "ant4 bee4"},
		"through a library":          {files{antScript: ". lib/a.sh\n", "lib/a.sh": ". lib/b.bash\n", "lib/b.bash": "bash " + beeScript}, editBee, "ant4 bee4"},
		"through Python":             {files{antScript: "python3 a.py\n", "utils/a.py": "run('" + beeScript + "')\n"}, editBee, "ant4 bee4"},
		"through a variable":         {ant("A=bee_fp8_b200.sh\nB=$DIR/$A\nsource \"$B\"\n"), editBee, "ant4 bee4"},
		"as a default":               {ant("cat \"${A:-bee_fp8_b200.sh}\"\n"), editBee, "ant4 bee4"},
		"named in a comment":         {ant("# like bee_fp8_b200.sh.\n"), editBee, "ant4 bee4"},
		"named by a setting":         {files{master: masterWith("tp: 8", "tp: 8, hook: SCRIPT="+beeScript)}, editBee, "ant4 bee4"},
		"named by a recipe":          {files{bundleFile: bundled("name: heron", "setup: bash "+beeScript)}, editBee, "bee4 cat4 cat8"},
		"named by a launcher":        {files{antLauncher: "bash " + beeScript}, editBee, "ant4 bee4"},
		"named by launch.sh":         {files{"benchmarks/launch.sh": "bash " + beeScript}, editBee, everyPoint},
		"a folder in a variable":     {ant("bash -e \"$DIR/other.sh\"\nCMD=(vllm serve)\n\"${CMD[@]}\"\n"), editBee, "bee4"},
		"an unknown variable":        {ant("source \"$HOOK\"\n"), editBee, "ant4 bee4"},
		"a name that is built":       {ant("retry \"$DIR/${OTHER}_fp8_b200.sh\"\n"), editBee, "ant4 bee4"},
		"a name that is appended to": {ant("A=bee_fp8\nA+=_b200.sh\nsource \"$A\"\n"), editBee, "ant4 bee4"},
		"a loop":                     {ant("for f in *.sh; do . \"$f\"; done\n"), editBee, "ant4 bee4"},
		"an unknown program":         {ant("\"$HOOK\" now\n"), editBee, "ant4 bee4"},
		"eval":                       {ant("eval \"$HOOK\"\n"), editBee, "ant4 bee4"},
		"bash in a container":        {ant("docker run image /bin/bash -e \"$HOOK\"\n"), editBee, "ant4 bee4"},
		"bash -c":                    {ant("bash -c 'source \"$HOOK\"'\n"), editBee, "ant4 bee4"},
		"bash in an array":           {ant("CMD=(bash \"$HOOK\")\n\"${CMD[@]}\"\n"), editBee, "ant4 bee4"},
		"unresolved in a library":    {files{antScript: ". a.sh\n", "lib/a.sh": "source \"$1\"\n"}, editBee, "ant4 bee4"},
		"a script that is broken":    {ant("if then (\n"), editBee, "ant4 bee4"},
		"a script is a link to it":   {ant(linkTo + "bee_fp8_b200.sh"), editBee, "ant4 bee4"},
		"a link to it shadows":       {files{scripts + "ant_fp8_h200_vllm.sh": linkTo + "bee_fp8_b200.sh"}, editBee, "ant4 bee4"},
		"a link to it is sourced":    {files{antScript: ". lib/a.sh\n", "lib/a.sh": linkTo + "../" + beeScript}, editBee, "ant4 bee4"},
		"links in a circle":          {files{antScript: linkTo + "a.sh", scripts + "a.sh": linkTo + "ant_fp8_h200.sh"}, editBee, "bee4"},

		"a runner's launcher":          {nil, files{beeLauncher: edited}, "bee4"},
		"a launcher of two labels":     {nil, files{"runners/launch_b200-north.sh": edited}, "bee4 cat4 cat8"},
		"a launcher is deleted":        {nil, files{antLauncher: deleted}, "ant4"},
		"an unlisted launcher":         {nil, files{"runners/launch_h200-new.sh": edited}, "ant4"},
		"a launcher of no known GPU":   {nil, files{"runners/launch_common.sh": edited}, everyPoint},
		"an unlisted label":            {files{master: masterWith("runner: h200", "runner: h200-new")}, files{beeLauncher: edited}, "ant4 bee4"},
		"no runners file":              {files{"configs/runners.yaml": deleted}, files{beeLauncher: edited}, everyPoint},
		"a launcher that another runs": {files{antLauncher: "exec bash " + beeLauncher}, files{beeLauncher: edited}, "ant4 bee4"},
		"or runs by a built name":      {files{antLauncher: "bash runners/launch_$OTHER.sh"}, files{beeLauncher: edited}, "ant4 bee4"},
		"or links to":                  {files{antLauncher: linkTo + "launch_b200-west.sh"}, files{beeLauncher: edited}, "ant4 bee4"},
		"the launchers' library":       {nil, files{"runners/slurm_utils.sh": edited}, everyPoint},

		"a variant":               {nil, files{bundleFile: bundled("[16, 32]", "[16, 64]")}, "cat8"},
		"an unused variant":       {nil, files{bundleFile: bundled("CONC: 99", "CONC: 98")}, ""},
		"a recipe's comment":      {nil, files{bundleFile: "# bundle.yaml\n" + bundleText}, ""},
		"a recipe's default":      {nil, files{bundleFile: bundled("name: heron", "seed: 2")}, "cat4 cat8"},
		"a recipe is deleted":     {nil, files{bundleFile: deleted}, "cat4 cat8"},
		"a shared block":          {nil, files{sharedFile: "benchmark: {env: {SEED: 2}}\n"}, "cat4 cat8"},
		"a shared block is gone":  {nil, files{sharedFile: deleted}, "cat4 cat8"},
		"an unused recipe":        {nil, files{otherRecipe: "model: a\n"}, ""},
		"YAML that is no recipe":  {nil, files{otherRecipe: "mounts: a\n"}, everyPoint},
		"a recipe that is copied": {files{antLauncher: "cp " + otherRecipe + " a.yaml"}, files{otherRecipe: "model: a\n"}, "ant4"},
		"a recipe from another folder": {
			files{master: masterWith("multinode: true", "multinode: true, prefill: {additional-settings: [CONFIG_FILE=a/moved.yaml]}"), otherRecipe: "model: a\n"},
			files{otherRecipe: "model: b\n"}, "dog4",
		},
		"a recipe by a built name":  {ant("cat srt-slurm-recipes/$NAME.yaml\n"), files{otherRecipe: "model: a\n"}, "ant4"},
		"a block under such a link": {files{bundleFile: linkTo + "other/moved.yaml"}, files{sharedFile: "seed: 2\n"}, "cat4 cat8"},
		"a recipe that is a link":   {files{bundleFile: linkTo + "other/moved.yaml", otherRecipe: "model: a\n"}, files{otherRecipe: "model: b\n"}, "cat4 cat8"},
	} {
		t.Run(name, func(t *testing.T) {
			base := over(zoo(), c.given)
			before, after := inputsOf(t, base, sweepingAll(base)), inputsOf(t, base, over(sweepingAll(base), c.push))
			if got := differing(t, before, after); got != c.want {
				t.Errorf("changed %q, want %q", got, c.want)
			}
			for point := range strings.FieldsSeq(c.want) {
				isPushed := func(file string) bool { return c.push[file] != "" }
				if !slices.ContainsFunc(slices.Concat(before[point].Files, after[point].Files), isPushed) {
					t.Errorf("the files of %s are %q", point, after[point].Files)
				}
			}
		})
	}
}

func TestASyncChangesOnlyTheInputsOfPointsWhoseOwnFilesChanged(t *testing.T) {
	const edited = "echo edited\n"
	own := files{antScript: "source ./helper.sh\nbash ../../multi_node/dog_fp8_gb200_vllm.sh\n", "utils/client.py": edited}
	base := over(zoo(), files{scripts + "helper.sh": "echo\n"})
	before := inputsOf(t, base, over(sweepingAll(base), own))
	for name, c := range map[string]struct {
		main files
		want string
	}{
		"a library and a launcher": {files{library: edited, antLauncher: edited, "benchmarks/launch.sh": edited}, ""},
		"another entry":            {files{log: base[log] + example.Entry(7, "Other", "bee")}, ""},
		"a config's script":        {files{beeScript: edited}, "bee4"},
		"a script that shadows":    {files{scripts + "bee_fp8_b200_vllm.sh": edited}, "bee4"},
		"a sibling that it runs":   {files{scripts + "helper.sh": edited}, "ant4"},
		"a script that two run":    {files{dogScript: edited}, "ant4 dog4"},
		"a variant":                {files{bundleFile: bundled("[16, 32]", "[8, 32]")}, "cat4"},
		"a shared block":           {files{sharedFile: "seed: 2\n"}, "cat4 cat8"},
	} {
		moved := over(base, c.main)
		if got := differing(t, before, inputsOf(t, moved, over(sweepingAll(moved), own))); got != c.want {
			t.Errorf("%s: changed %q, want %q", name, got, c.want)
		}
	}

	inFolder := func(all files) files {
		moved := files{}
		for path, content := range all {
			moved["bench/"+path] = content
		}
		return moved
	}
	head := over(sweepingAll(base), own)
	if got := differing(t, before, inputsOf(t, inFolder(base), inFolder(head))); got != "" {
		t.Errorf("a root that main moved changed %q", got)
	}
	if got := differing(t, before, inputsOf(t, base, inFolder(head))); got != everyPoint {
		t.Errorf("a root that the pull request moves changed only %q", got)
	}
	inside, outside := over(inFolder(head), files{"bench/a.sh": edited}), over(inFolder(head), files{"a.sh": edited})
	if got := differing(t, inputsOf(t, inFolder(base), inside), inputsOf(t, inFolder(base), outside)); got != everyPoint {
		t.Errorf("a file that leaves the root changed only %q", got)
	}
}

func TestARevertChangesInputsAsAnEditDoes(t *testing.T) {
	for file, want := range map[string]string{library: everyPoint, beeScript: "bee4", antLauncher: "ant4"} {
		edited, reverted := over(sweepingAll(zoo()), files{file: "echo\n"}), sweepingAll(zoo())
		if got := differing(t, inputsOf(t, zoo(), edited), inputsOf(t, zoo(), reverted)); got != want {
			t.Errorf("%s: changed %q, want %q", file, got, want)
		}
	}
}

func TestTheInputsOfWorkloads(t *testing.T) {
	const first, second, profiles = "workloads/a.yaml", "workloads/b.yaml", "lib/gpu_profiles.yaml"
	base := files{profiles: "H200: {queue: a}\nB200: {queue: b}\n", "lib/run.sh": "one\n"}
	head := over(base, files{first: "name: a\ngpu: H200\n", second: "name: b\ngpu: B200\n"})
	for name, c := range map[string]struct {
		push files
		want string
	}{
		"a workload":   {files{first: head[first] + "num_gpus: 2\n"}, first},
		"its comments": {files{first: "# note\n" + head[first], "README.md": "text"}, ""},
		"one is gone":  {files{first: deleted}, ""},
		"a profile":    {files{profiles: "H200: {queue: a}\nB200: {queue: c}\n"}, second},
		"a library":    {files{"lib/run.sh": "two\n"}, first + " " + second},
	} {
		if got := differing(t, inputsOf(t, base, head), inputsOf(t, base, over(head, c.push))); got != c.want {
			t.Errorf("%s: changed %q, want %q", name, got, c.want)
		}
	}
}

func TestWhichChangesOfTheTargetBranchAreNamed(t *testing.T) {
	base := over(zoo(), files{"lib/gpu_profiles.yaml": "H200: {queue: a}\n"})
	head := over(base, files{log: base[log] + example.Entry(8, "A change", "ant"), "workloads/a.yaml": "name: a\ngpu: H200\n"})
	report, err := review.Run(t.Context(), review.Input{Base: commitWithModes("base", base), Head: commitWithModes("head", head), Settings: config.Default()})
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]bool{
		antLauncher: true, library: true, "benchmarks/multi_node/amd/job.slurm": true, "utils/client/serve.py": true, "lib/run.sh": true, "vendor/harness": true,
		beeLauncher: false, beeScript: false, "benchmarks/multi_node/srt-slurm-recipes/a/setup.sh": false,
		"utils/test_client.py": false, "runners/README.md": false, master: false, log: false,
	} {
		content := "edited\n"
		if file == "vendor/harness" {
			content = "160000\x00edited"
		}
		if got := report.SharedChanges(commitWithModes("base", base), commitWithModes("tip", over(base, files{file: content}))); len(got) > 0 != want {
			t.Errorf("%s: got %q", file, got)
		}
	}
}
