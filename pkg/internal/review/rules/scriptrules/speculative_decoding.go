package scriptrules

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// SpeculativeDecoding reports an `mtp` config that does not speculate, and an `_mtp.sh` script that benchmarks with raw prompts.
func SpeculativeDecoding(p *rules.Pass) {
	for _, cfg := range p.EditedConfigs() {
		if onlyKeySaysMTP(cfg) && !onlyKeySaysMTP(p.Base.Matrix.Config(cfg.Key)) {
			p.Report(cfg.Path, cfg.Line, cfg.Key, "%s says `mtp`, but none of its rows sets `spec-decoding`, so it would run and be filed without it. "+
				"Add `spec-decoding: mtp` to the rows, or rename the config.", quote(cfg.Key))
		}
	}
	for _, file := range editedBenchmarks(p, "_mtp.sh") {
		before, now := rawPromptCalls(p.Base.Script(p.BasePath(file))), rawPromptCalls(p.RequiredScript(file))
		for _, call := range now[min(len(before), len(now)):] {
			p.Report(file, call.Line, file,
				"`run_benchmark_serving` gets neither `--use-chat-template` nor `--dsv4`, and raw prompts skew how many drafted tokens are accepted. Add one of them.")
		}
	}
}

func onlyKeySaysMTP(cfg *matrix.Config) bool {
	return cfg != nil && len(cfg.Rows) > 0 && slices.Contains(strings.Split(cfg.Key, "-"), "mtp") &&
		!slices.ContainsFunc(cfg.Rows, func(row *matrix.Row) bool { return row.Settings.Get("spec-decoding") != nil })
}

func rawPromptCalls(script *shell.Script) []shell.Call {
	return group.Filter(script.Calls, func(call shell.Call) bool {
		return call.Name() == "run_benchmark_serving" && !script.MayPass(call, "--use-chat-template") && !script.MayPass(call, "--dsv4")
	})
}

// editedBenchmarks returns the files under benchmarks/ with a suffix whose content is new. A file that is only moved is left out.
func editedBenchmarks(p *rules.Pass, suffix string) []string {
	return group.Filter(p.Changed, func(file string) bool {
		return strings.HasSuffix(file, suffix) && p.Head.Has(file) && p.Head.InBenchmarks(file) &&
			!strings.Contains(file, "/deprecated/") && p.Differs(p.BasePath(file), file)
	})
}
