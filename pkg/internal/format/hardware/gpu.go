// Package hardware reads the names of GPUs and container images, and tells which images a GPU can run.
package hardware

import (
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// GPU is a GPU's model, such as "b200" or "mi355". It is "" if the model is not known.
type GPU string

var gpuName = lazy.Regexp(`^((?:g?[bh]|a|vr)\d00|mi\d{3}|rtx\d{4})(?:x|pro)?(?:_|$)`)

// ParseGPU returns the model that a name starts with.
func ParseGPU(name string) GPU {
	if match := gpuName().FindStringSubmatch(strings.ToLower(name)); match != nil {
		return GPU(match[1])
	}
	return ""
}

// HasArmHost reports whether the GPU comes with its own Arm CPU, as GB200 does.
func (g GPU) HasArmHost() bool {
	return strings.HasPrefix(string(g), "g") || strings.HasPrefix(string(g), "vr")
}

var (
	rocmImage = lazy.Regexp(`rocm|\bmi3\d+x\b`)
	// An engine's main repository holds CUDA builds, unless the tag says otherwise.
	cudaImage  = lazy.Regexp(`\bcu(da)?\d\d|\bcuda\b|\bnvidia/|^(vllm/vllm-openai|lmsysorg/sglang):`)
	armImage   = lazy.Regexp(`\b(arm64|aarch64)\b`)
	x86Image   = lazy.Regexp(`\b(amd64|x86)\b`)
	rocmFamily = lazy.Regexp(`\bmi3[05]x\b`)
	// rocmFamilies gives the name that image tags use for each AMD GPU.
	rocmFamilies = map[GPU]string{"mi300": "mi30x", "mi308": "mi30x", "mi325": "mi30x", "mi350": "mi35x", "mi355": "mi35x"}
)

// IncompatibleBuild returns the platform that an image is built for, if the GPU's machines cannot run it. Otherwise it returns "".
func (g GPU) IncompatibleBuild(image Image) string {
	name := strings.ReplaceAll(strings.ToLower(image.Name+":"+image.Tag), "_", "-")
	rocm, arm, x86 := rocmImage().MatchString(name), armImage().MatchString(name), x86Image().MatchString(name)
	// An image with a digest and no tag could be any of its repository's builds.
	cuda := !rocm && image.Tag != "" && cudaImage().MatchString(name)
	switch amd := strings.HasPrefix(string(g), "mi"); {
	case g == "":
		return ""
	case rocm && !amd:
		return "ROCm"
	case cuda && amd:
		return "CUDA"
	case arm && !x86 && !g.HasArmHost():
		return "arm64"
	case x86 && !arm && g.HasArmHost():
		return "x86-64"
	case !strings.Contains(name, rocmFamilies[g]):
		return rocmFamily().FindString(name)
	}
	return ""
}
