package matrixrules

import (
	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/hardware"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
)

// ImageInvalid reports the new images that are not references to a published image.
func ImageInvalid(p *rules.Pass) {
	for _, row := range p.RowsWithNew("image") {
		if reason := hardware.InvalidImageReason(row.Setting("image")); reason != "" {
			reportImage(p, row, reason+". Name a published image, as `REPOSITORY:TAG`.")
		}
	}
}

func reportImage(p *rules.Pass, row *matrix.Row, problem string) {
	value := row.Settings.Get("image")
	p.Report(row.Path, value.Line, row.Config+value.Text, "The image %s %s", quote(value.Text), problem)
}
