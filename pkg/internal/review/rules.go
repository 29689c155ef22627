package review

import (
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules/changelogrules"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules/filerules"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules/matrixrules"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules/reciperules"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules/scriptrules"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules/workloadrules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const (
	// LimitRule is the id of the only rule that cannot be lowered or waived.
	LimitRule = rules.LimitID
	// LinkRule is the id of the rule that ties an entry to its pull request.
	LinkRule = "changelog-link"
)

// Rules lists every rule, in the order of the manual.
var Rules = []rules.Rule{
	{ID: "yaml-syntax", Level: config.Error, Run: filerules.YAMLSyntax},
	{ID: "conflict-marker", Level: config.Error, Run: filerules.ConflictMarker},
	{ID: "duplicate-key", Level: config.Error, Run: filerules.DuplicateKey},
	{ID: LimitRule, Level: config.Error, Run: filerules.InputLimit},
	{ID: "settings-invalid", Level: config.Error, Run: filerules.SettingsInvalid},
	{ID: "config-schema", Level: config.Error, Run: matrixrules.ConfigSchema},
	{ID: "changelog-rewritten", Level: config.Error, Run: changelogrules.ChangelogRewritten},
	{ID: "changelog-position", Level: config.Error, Run: changelogrules.ChangelogPosition},
	{ID: "changelog-reformatted", Level: config.Error, Run: changelogrules.ChangelogReformatted},
	{ID: "changelog-entry", Level: config.Error, Run: changelogrules.ChangelogEntry},
	{ID: "changelog-key", Level: config.Error, Run: changelogrules.ChangelogKey},
	{ID: LinkRule, Level: config.Warning, Run: changelogrules.ChangelogLink},
	{ID: "changelog-missing", Level: config.Warning, Run: changelogrules.ChangelogMissing},
	{ID: "append-only", Level: config.Error, Run: changelogrules.AppendOnly},
	{ID: "duplicate-point", Level: config.Error, Run: matrixrules.DuplicatePoint},
	{ID: "duplicate-concurrency", Level: config.Warning, Run: matrixrules.DuplicateConcurrency},
	{ID: "unknown-field", Level: config.Warning, Run: matrixrules.UnknownField},
	{ID: "points-removed", Level: config.Notice, Run: matrixrules.PointsRemoved},
	{ID: "curve-shrinks", Level: config.Warning, Run: changelogrules.CurveShrinks},
	{ID: "changelog-image", Level: config.Warning, Run: changelogrules.ChangelogImage},
	{ID: "image-invalid", Level: config.Error, Run: matrixrules.ImageInvalid},
	{ID: "image-unpinned", Level: config.Warning, Run: matrixrules.ImageUnpinned},
	{ID: "image-origin", Level: config.Warning, Run: matrixrules.ImageOrigin},
	{ID: "runner-unknown", Level: config.Warning, Run: matrixrules.RunnerUnknown},
	{ID: "sequence-not-run", Level: config.Warning, Run: matrixrules.SequenceNotRun},
	{ID: "matrix-limit", Level: config.Error, Run: matrixrules.MatrixLimit},
	{ID: "recipe-missing", Level: config.Warning, Run: reciperules.RecipeMissing},
	{ID: "recipe-mismatch", Level: config.Warning, Run: reciperules.RecipeMismatch},
	{ID: "recipe-variant", Level: config.Warning, Run: reciperules.RecipeVariant},
	{ID: "config-contradiction", Level: config.Warning, Run: matrixrules.ConfigContradiction},
	{ID: "config-habit", Level: config.Warning, Run: matrixrules.ConfigHabit},
	{ID: "repository-schema", Level: config.Error, Run: matrixrules.RepositorySchema},
	{ID: "shell-broken", Level: config.Warning, Run: scriptrules.ShellBroken},
	{ID: "row-ignored", Level: config.Warning, Run: scriptrules.RowIgnored},
	{ID: "script-missing", Level: config.Warning, Run: scriptrules.ScriptMissing},
	{ID: "speculative-decoding", Level: config.Warning, Run: scriptrules.SpeculativeDecoding},
	{ID: "engine-patch", Level: config.Warning, Run: scriptrules.EnginePatch},
	{ID: "eval-floor", Level: config.Warning, Run: filerules.EvalFloor},
	{ID: "model-retired", Level: config.Warning, Run: matrixrules.ModelRetired},
	{ID: "recipe-alignment", Level: config.Notice, Run: reciperules.RecipeAlignment},
	{ID: "workload-invalid", Level: config.Error, Run: workloadrules.WorkloadInvalid},
	{ID: "workload-mistake", Level: config.Warning, Run: workloadrules.WorkloadMistake},
}

// RuleIDs returns the ids of Rules.
func RuleIDs() []string { return group.Map(Rules, func(rule rules.Rule) string { return rule.ID }) }
