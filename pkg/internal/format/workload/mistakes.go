package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const gpusPerNode = 8

// uncheckedBlocks are the blocks in which the scripts silently ignore an unknown field. The first is the top level.
var uncheckedBlocks = []struct {
	place        string
	path, fields []string
}{
	{"at the top level", nil, strings.Fields("name gpu num_gpus timeout_in_minutes nightly bench_only vllm lm_eval vllm_bench bfcl")},
	{"under `vllm`", []string{"vllm"}, strings.Fields("model image env serve_args pin_image")},
	{"under `lm_eval`", []string{"lm_eval"}, strings.Fields("model_args tasks")},
	{"under `vllm_bench`", []string{"vllm_bench"}, strings.Fields("configs metadata")},
	{"under `vllm_bench.metadata`", []string{"vllm_bench", "metadata"}, strings.Fields("device tp precision")},
}

// Mistakes returns what the scripts accept, and the author is unlikely to mean.
func (f File) Mistakes() []*Problem {
	if !f.Root.Is(yamlx.Map) {
		return nil
	}
	c := &checker{File: f}
	c.checkSpelling()
	c.checkBasics()
	c.checkPastedTexts()
	c.checkGPUCount()
	c.checkDivisor()
	c.checkServeArgs()
	c.checkImage()
	c.checkPrecision()
	for _, config := range f.benchConfigs() {
		c.checkSpeedBench(config)
	}
	return c.problems
}

func (c *checker) checkSpelling() {
	for _, known := range uncheckedBlocks {
		block := c.Root.Get(known.path...)
		for _, field := range block.Fields() {
			if c.full() || slices.Contains(known.fields, field.Key) {
				continue
			}
			subject, meant := fmt.Sprint("unread ", known.path, field.Key), nearest(field.Key, known.fields)
			if home := c.properPlaceOf(field.Key); home != "" {
				c.report(field.Line, subject, "Nothing reads %s here. It belongs %s; check its indentation.", quote(field.Key), home)
			} else if meant != "" && block.Get(meant) == nil && !c.Scripts.literals[field.Key] {
				problem := c.report(field.Line, subject, "Nothing reads %s. Did you mean %s?", quote(field.Key), quote(meant))
				if spell.IsOnly(field.Key, meant, known.fields) {
					problem.Misspelt, problem.Meant = field.Key, meant
				}
			}
		}
	}
}

// properPlaceOf says in which block a known field belongs. It returns "" if that block has the field too.
func (f File) properPlaceOf(key string) string {
	for _, known := range uncheckedBlocks {
		if slices.Contains(known.fields, key) && f.Root.Get(known.path...).Get(key) == nil {
			return known.place
		}
	}
	return ""
}

// lacks reports whether a field is missing, and not just misspelt.
func (c *checker) lacks(keys ...string) bool {
	return !isSet(c.Root.Get(keys...)) && !slices.ContainsFunc(c.problems, func(p *Problem) bool { return slices.Contains(keys, p.Meant) })
}

var plainName = lazy.Regexp(`^[\w.-]+$`)

func (c *checker) checkBasics() {
	if name := c.Root.Get("name"); c.lacks("name") {
		c.report(c.lineOf("name"), "no name", "The workload has no `name`, so its results get no folder of their own and no name on the dashboard. Give it one.")
	} else if isSet(name) && !plainName().MatchString(name.Str()) {
		c.report(c.lineOf("name"), "name "+quote(name.String()), "The name %s also names a folder and a container. Use only letters, digits, `_`, `.` and `-`.",
			quote(name.String()))
	}
	vllm := c.Root.Get("vllm")
	servesWithVLLM := vllm.Is(yamlx.Map) || !isSet(vllm) && !c.hasNewBlock()
	if servesWithVLLM && c.lacks("vllm", "model") {
		c.report(c.lineOf("vllm", "model"), "no model", "The workload has no `vllm.model`, so the server has nothing to load. Name the model.")
	}
	for _, key := range []string{"num_gpus", "timeout_in_minutes"} {
		if field, there := c.Root.Field(key); there && count(field.Value, 0) == 0 {
			c.reportWrong("", field, positive)
		}
	}
	if nightly, _ := c.Root.Field("nightly"); isSet(nightly.Value) && !nightly.Value.Is(yamlx.Bool) {
		c.report(nightly.Line, "nightly", "`nightly` is %s, which is not a boolean, so it counts as false. Write `true` or `false`, without quotes.",
			quote(nightly.Value.String()))
	}
	if c.benchOnly() && len(c.benchConfigs()) == 0 && !c.hasNewBlock() {
		c.report(c.lineOf("bench_only"), "bench only",
			"Only bench configs are run, and the workload has none, so its job passes without measuring anything. Add one, or let the evals run.")
	}
	hasParser := strings.Contains(c.Root.Get("vllm", "serve_args").String(), "--tool-call-parser")
	if isSet(c.Root.Get("bfcl")) && !hasParser && !c.benchOnly() {
		c.report(c.lineOf("bfcl"), "no tool parser", "BFCL tests tool calls, and `serve_args` has no `--tool-call-parser`. Add the model's, if it needs one.")
	}
}

// checkPastedTexts looks at the texts that the job passes on unchecked.
func (c *checker) checkPastedTexts() {
	model, _ := c.Root.Get("vllm").Field("model")
	image, _ := c.Root.Get("vllm").Field("image")
	c.reportPasted(model, image)
	for _, block := range []*yamlx.Node{c.Root.Get("vllm", "env"), c.Root.Get("vllm_bench", "metadata"), c.Root.Get("lm_eval", "model_args")} {
		c.reportPasted(block.Fields()...)
	}
	for _, item := range slices.Concat(c.tasks(), c.benchConfigs()) {
		name, _ := item.Field("name")
		c.reportPasted(name)
		c.reportPasted(item.Get("args").Fields()...)
		c.reportPasted(item.Get("model_args").Fields()...)
	}
}

func (c *checker) checkGPUCount() {
	given := c.Root.Get("num_gpus")
	hasServer := c.Root.Get("vllm", "serve_args").Is(yamlx.String) || c.Model() != ""
	isInvalid := given != nil && count(given, 0) == 0 // checkBasics reports that
	if !hasServer || isInvalid || !c.inPod() && !c.inDocker() {
		return
	}
	held, used, line := count(given, 1), c.gpusUsed(), c.lineOf("num_gpus")
	if given == nil {
		line = c.lineOf("gpu")
	}
	subject, uses := fmt.Sprint("gpus ", held, " ", used), "the parallel sizes in `serve_args` come to "+wording.Plural(used, "GPU")
	switch {
	case c.inPod() && held > gpusPerNode:
		c.report(line, subject, "`num_gpus` is %d, and a pod is on one node, which usually has %d. It may stay pending; ask for fewer.", held, gpusPerNode)
	case c.inPod() && held < used:
		c.report(line, subject, "The pod gets %s, but %s, so the server cannot start. Set `num_gpus: %d`.", wording.Plural(held, "GPU"), uses, used)
	case c.inPod() && held > used:
		c.report(line, subject, "`num_gpus` is %d, but %s, so the pod holds %d idle. Set it to %d, or say in the pull request why not.", held, uses, held-used, used)
	case given != nil && held != used:
		c.report(line, subject, "`num_gpus` is %d, but %s. On %s the server ignores `num_gpus`; make the two agree.", held, uses, quote(c.GPU()))
	}
}

// checkDivisor reports parallel sizes that the dashboard and vLLM read differently.
func (c *checker) checkDivisor() {
	read, served := c.dashboardGPUs(), c.servedSize(tensorFlags)*c.servedSize(dataFlags)
	if read != served && len(c.benchConfigs()) > 0 && c.lacks("vllm_bench", "metadata", "tp") {
		c.report(c.lineOf("vllm", "serve_args"), fmt.Sprint("divisor ", read, " ", served),
			"vLLM serves on %s, but the dashboard would divide throughput by %d. Give each parallel size once, and spell it with `-`.",
			wording.Plural(served, "GPU"), read)
	}
}

// checkServeArgs reports the first word that was written for a shell, or mangled by pasting.
func (c *checker) checkServeArgs() {
	for _, word := range c.serveArgs() {
		value := word
		if strings.HasPrefix(word, "-") {
			_, value, _ = strings.Cut(word, "=")
		}
		hint := cmp.Or(pasted.Hint(word), pasted.Hint(value))
		var effect string
		switch {
		case hint != "":
			effect = "reaches the server as it stands." + hint
		case strings.HasPrefix(value, "'"), strings.HasPrefix(value, `"`):
			effect = "keeps its quotes. Remove the outer quotes, and any space between them."
		case strings.Count(value, "{") > strings.Count(value, "}"), strings.Count(value, "[") > strings.Count(value, "]"):
			effect = "is cut off from the rest of its JSON. Write that without spaces."
		case word == `\`, strings.HasPrefix(word, "#"):
			effect = "is passed to the server as an argument. Remove it."
		default:
			continue
		}
		c.report(c.lineOf("vllm", "serve_args"), "serve_args "+quote(word), "`serve_args` is split at white space and no shell reads it, so %s %s",
			quote(word), effect).Word = word
		return
	}
}

var commitInTag = lazy.Regexp(`(?i):(nightly-[0-9a-f]{7,40}|([^:]*[-_.])?[0-9a-f]{12,40})([-_.@].*)?$`)

// overridingVariable returns the variable that overrides a workload's own image, or "".
func (f File) overridingVariable() string {
	env := func(name string) string { return strings.TrimSpace(f.Env[name]) }
	onAMD, ofPlatform := isSet(f.Profile().Get("image_repo")), "VLLM_IMAGE_CUDA"
	if onAMD {
		ofPlatform = "VLLM_IMAGE_ROCM"
	}
	switch image := env("VLLM_IMAGE"); {
	case f.Root.Get("vllm", "pin_image").True() && f.Scripts.mayKnow("pin_image"):
		return ""
	case env(ofPlatform) != "":
		return ofPlatform
	case image != "" && (!onAMD || strings.Contains(strings.ToLower(image), "rocm")):
		return "VLLM_IMAGE"
	case env("VLLM_COMMIT") != "":
		return "VLLM_COMMIT"
	case commitInTag().MatchString(image):
		return "VLLM_IMAGE"
	}
	return ""
}

func (c *checker) checkImage() {
	image, variable := c.Root.Get("vllm", "image").Str(), c.overridingVariable()
	if image == "" || variable == "" || c.Env[variable] == image {
		return
	}
	hint := "Remove it, or have a maintainer change `sweep.env`."
	if c.Scripts.literals["pin_image"] {
		hint = "Set `pin_image: true` beside it, or remove it."
	}
	c.report(c.lineOf("vllm", "image"), "image "+image, "The sweep does not run %s, as each build's %s overrides it. %s", quote(image), quote(variable), hint)
}

var (
	namedPrecision = lazy.Regexp(`(?i)fp4|fp8|int4|int8|bf16|fp16`)
	// quantizedModel matches the models that are quantized, although their names give no precision.
	quantizedModel = lazy.Regexp(`(?i)gpt-oss|kimi-k[2-9]|deepseek-(v[3-9]|r1(-0528)?$)|minimax-m2|awq|gptq|w[48]a(4|8|16)`)
)

func (c *checker) checkPrecision() {
	quantizes := slices.ContainsFunc(c.serveArgs(), func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return flag == "--quantization" || flag == "-q"
	})
	isGuessed := len(c.benchConfigs()) > 0 && c.lacks("vllm_bench", "metadata", "precision") && !namedPrecision().MatchString(c.Model())
	if isGuessed && (quantizes || quantizedModel().MatchString(c.Model())) {
		c.report(c.lineOf("vllm", "model"), "precision "+c.Model(),
			"%s is served quantized, but its name gives no precision, so the dashboard lists it as `bf16`. Set `vllm_bench.metadata.precision`.", quote(c.Model()))
	}
}

func (c *checker) checkSpeedBench(config *yamlx.Node) {
	at := slices.IndexFunc(config.Fields(), func(field yamlx.Pair) bool { return strings.HasPrefix(field.Key, "speed_bench_") && isSet(field.Value) })
	if at >= 0 && datasetOf(config) == "random" {
		field := config.Pairs[at]
		c.report(field.Line, placeOf(config)+" speed_bench",
			"%s does nothing with the dataset `random`. Remove the `speed_bench_*` fields, or set `dataset: speed_bench`.", quote(field.Key))
	}
}
