package review

import (
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// gpuKind is a GPU's name, such as "b200" or "mi355", or "" where none is known.
type gpuKind string

var gpuKindPattern = lazy.Regexp(`^((?:g?[bh]|a|vr)\d00|mi\d{3}|rtx\d{4})(?:x|pro)?(?:_|$)`)

func gpuKindOf(name string) gpuKind {
	if match := gpuKindPattern().FindStringSubmatch(strings.ToLower(name)); match != nil {
		return gpuKind(match[1])
	}
	return ""
}

func (g gpuKind) isAMD() bool { return strings.HasPrefix(string(g), "mi") }

// hasArmHost is true of the superchips, whose CPU is part of the product.
func (g gpuKind) hasArmHost() bool {
	return strings.HasPrefix(string(g), "g") || strings.HasPrefix(string(g), "vr")
}

// rocmBuild returns what image tags call the GPU's family, or "".
func (g gpuKind) rocmBuild() string {
	return map[gpuKind]string{"mi300": "mi30x", "mi308": "mi30x", "mi325": "mi30x", "mi350": "mi35x", "mi355": "mi35x"}[g]
}

var (
	rocmImage = lazy.Regexp(`rocm|\bmi3\d+x\b`)
	// An engine's main repository holds CUDA builds, unless the tag says otherwise.
	cudaImage  = lazy.Regexp(`\bcu(da)?\d\d|\bcuda\b|\bnvidia/|^(vllm/vllm-openai|lmsysorg/sglang):`)
	armImage   = lazy.Regexp(`\b(arm64|aarch64)\b`)
	x86Image   = lazy.Regexp(`\b(amd64|x86)\b`)
	rocmFamily = lazy.Regexp(`\bmi3[05]x\b`)
)

// foreignBuild names what an image is built for, if the GPU's machines cannot run that.
func (g gpuKind) foreignBuild(text string) string {
	ref := parseImage(text)
	name := strings.ReplaceAll(strings.ToLower(ref.name+":"+ref.tag), "_", "-")
	rocm, arm, x86 := rocmImage().MatchString(name), armImage().MatchString(name), x86Image().MatchString(name)
	// A digest alone does not tell which of a repository's builds it is.
	cuda := !rocm && ref.tag != "" && cudaImage().MatchString(name)
	switch {
	case g == "":
		return ""
	case rocm && !g.isAMD():
		return "ROCm"
	case cuda && g.isAMD():
		return "CUDA"
	case arm && !x86 && !g.hasArmHost():
		return "arm64"
	case x86 && !arm && g.hasArmHost():
		return "x86-64"
	case !strings.Contains(name, g.rocmBuild()):
		return rocmFamily().FindString(name)
	}
	return ""
}

// nodeSize returns how many GPUs a machine of the row's runner has, or 0.
func (c *change) nodeSize(s *side, row *matrix.Row) int {
	if size := boundedCount(c.reader.yaml(s.commit, s.layout.Runners).Root.Get("hardware", row.Runner(), "gpus-per-node"), 0); size > 0 {
		return size
	}
	switch gpu := gpuKindOf(row.GPU()); {
	case gpu == "":
		return 0
	case gpu.hasArmHost():
		return 4
	}
	return 8
}

// largestCount is past any real count of GPUs, nodes or workers, and small
// enough that a product of five does not overflow.
const largestCount = 4096

// boundedCount reads a count, and gives otherwise for anything else.
func boundedCount(node *yamlx.Node, otherwise int) int {
	if count, ok := node.Int(); ok && count >= 0 {
		return min(count, largestCount)
	}
	return otherwise
}

// gpusOfWorker returns what one worker of a row's block holds.
func gpusOfWorker(block *yamlx.Node) int {
	size := func(name string) int { return boundedCount(block.Get(name), 1) }
	derived := max(size("tp"), size("ep")) * size("pp") * size("pcp-size") * size("dwdp-size")
	return boundedCount(block.Get("gpus"), boundedCount(block.Get("gpus-per-worker"), derived))
}
