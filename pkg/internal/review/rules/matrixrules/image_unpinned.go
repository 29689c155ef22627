package matrixrules

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/hardware"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
)

// ImageUnpinned reports the new images whose tag may come to mean another image.
func ImageUnpinned(p *rules.Pass) {
	for _, row := range p.RowsWithNew("image") {
		image := hardware.ParseImage(row.Setting("image"))
		moves := slices.Contains([]string{"", "latest", "nightly", "dev"}, image.Tag) || strings.HasSuffix(image.Tag, "-latest")
		if moves && image.Digest == "" && hardware.InvalidImageReason(row.Setting("image")) == "" {
			reportImage(p, row, "can change under its name, so the results could not be repeated. Pin a version, a dated tag or a digest.")
		}
	}
}
