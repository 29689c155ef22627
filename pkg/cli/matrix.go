package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

func newMatrix() *cobra.Command {
	var f changeFlags
	cmd := f.attach(&cobra.Command{
		Use:   "matrix [KEY...]",
		Short: "List the points of all configs, or of those named",
		Long:  "List the points of all configs, or of those named. In a KEY, `*` is any text.",
	}, f.listPoints, "head")
	addFormat(cmd, &f.format, "text", "json")
	return cmd
}

func (f *changeFlags) listPoints(cmd *cobra.Command, keys []string) error {
	head, settings, err := f.headWithSettings(cmd.Context())
	if err != nil {
		return err
	}
	m, err := review.ReadMatrix(cmd.Context(), head, settings)
	if err != nil {
		return err
	}
	points, err := selectPoints(m, keys, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if f.format == "json" {
		return writeJSON(cmd.OutOrStdout(), points)
	}
	return writeText(cmd.OutOrStdout(), terminal.Points(points))
}

// selectPoints also warns of the faults that may have cost a config some points.
func selectPoints(m *matrix.Matrix, keys []string, warnings io.Writer) ([]matrix.Point, error) {
	if len(keys) == 0 {
		keys = []string{"*"}
	}
	var points []matrix.Point
	for _, key := range keys {
		configs := m.Match(key)
		if len(configs) == 0 && key != "*" {
			if nearest, _ := spell.Nearest(key, m.Keys(), len(key)/2); nearest != "" {
				return nil, fmt.Errorf("%q matches no config; did you mean %q?", key, nearest)
			}
			return nil, fmt.Errorf("%q matches no config; leave it out to list them all", key)
		}
		for _, cfg := range configs {
			points = append(points, cfg.Points()...)
			for _, problem := range cfg.Problems {
				say(warnings, "%s:%d: %s", cfg.Path, problem.Line, problem.Message)
			}
		}
	}
	return matrix.NewPlan(points, nil).Points, nil
}
