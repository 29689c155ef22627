package matrixrules

import (
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/hardware"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
)

// ImageOrigin reports the new vLLM and SGLang images that the engine's project did not publish.
func ImageOrigin(p *rules.Pass) {
	for _, row := range p.RowsWithNew("image", "framework") {
		image, owner := row.Setting("image"), map[string]string{"vllm": "vllm/", "sglang": "lmsysorg/"}[row.Setting("framework")]
		if hardware.InvalidImageReason(image) == "" && !strings.HasPrefix(hardware.ParseImage(image).Name, owner) {
			reportImage(p, row, "is not the engine's own. Use one from `"+owner+"`, or give the reason in the sign-off.")
		}
	}
}
