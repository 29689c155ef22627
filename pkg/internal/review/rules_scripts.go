package review

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// script is scriptIfReadable for a file that the review cannot do without.
func (c *change) script(commit *repo.Commit, file string) *launch.Script {
	script := c.scriptIfReadable(commit, file)
	if script.PastLimit && commit == c.Head {
		c.reader.fail(pastLimitAt(file, "The script is past the limit of 256 KiB, or of 100 levels of nesting. Split it."))
	}
	return script
}

func (c *change) scriptIfReadable(commit *repo.Commit, file string) *launch.Script {
	id := commit.BlobID(file)
	if c.scripts[id] == nil {
		source, oversized := c.reader.bytes(commit, file)
		c.scripts[id] = launch.ParseScript(source)
		c.scripts[id].PastLimit = c.scripts[id].PastLimit || oversized
	}
	return c.scripts[id]
}

// editedBenchmarks returns the head's files under benchmarks/ that are more than moved.
func (c *change) editedBenchmarks(suffix string) []string {
	return slices.DeleteFunc(slices.Clone(c.changed), func(file string) bool {
		return !strings.HasSuffix(file, suffix) || !c.Head.Has(file) || !c.head.inBenchmarks(file) ||
			strings.Contains(file, "/deprecated/") || c.Base.BlobID(c.basePath(file)) == c.Head.BlobID(file)
	})
}

var scriptMissing = Rule{
	ID: "script-missing", Level: config.Warning,
	Doc: "A single-node point has neither a recipe nor a launch script, in a repository that uses launch scripts. Or the script of its name is gone, and only one for speculative decoding is left.",
	run: func(p *ruleRun) {
		if !p.head.files.HasScripts() && !p.base.files.HasScripts() {
			return
		}
		wanted := func(row *matrix.Row) string {
			if strings.HasPrefix(row.Scenario, "agentic") {
				return "agentic/" + row.ScriptStem()
			}
			return row.ScriptStem()
		}
		rows := slices.DeleteFunc(slices.Concat(p.newRows, rowsOf(p.diff.Touched)), func(row *matrix.Row) bool { return row.MultiNode() || len(p.head.files.Of(row)) > 0 })
		for _, same := range group.By(rows, func(row *matrix.Row) string { return row.Config + wanted(row) }) {
			row, old := same[0], p.base.matrix.Config(same[0].Config)
			if old != nil && slices.ContainsFunc(old.Rows, func(was *matrix.Row) bool { return wanted(was) == wanted(row) && len(p.base.files.Of(was)) == 0 }) {
				continue
			}
			p.report(row.Path, p.head.matrix.Config(row.Config).Line, row.Config+wanted(row),
				"%s has no recipe, and there is no script %s under `benchmarks/`. Add one, or correct `model-prefix`, `precision` or `runner`.", quote(row.Config), quote(wanted(row)+"[_*].sh"))
		}
		p.reportLostScripts()
	},
}

// reportLostScripts tells of the unchanged rows whose own script is gone, while one for speculation remains.
func (p *ruleRun) reportLostScripts() {
	speculates := func(script string) bool { return strings.HasSuffix(script, "_mtp.sh") }
	var rows []*matrix.Row
	for _, row := range rowsOf(p.diff.Touched) {
		left := p.head.files.Of(row)
		runsScript := !row.MultiNode() && len(row.Recipes()) == 0 && len(left) > 0
		lost := p.base.files.OwnScript(row) != "" && p.head.files.OwnScript(row) == ""
		if runsScript && lost && !slices.ContainsFunc(left, func(script string) bool { return !speculates(script) }) {
			rows = append(rows, row)
		}
	}
	for _, same := range group.By(rows, func(row *matrix.Row) string { return row.Config }) {
		row, script := same[0], path.Base(p.base.files.OwnScript(same[0]))
		p.report(row.Path, p.head.matrix.Config(row.Config).Line, row.Config+script,
			"%s ran %s, which is gone, and only a script for speculative decoding is left. Put it back, or remove the config.", quote(row.Config), quote(script))
	}
}

var speculativeDecoding = Rule{
	ID: "speculative-decoding", Level: config.Warning,
	Doc: "A config's key has an `mtp` segment and none of its rows sets `spec-decoding`; or a changed `*_mtp.sh` calls `run_benchmark_serving` with neither `--use-chat-template` nor `--dsv4`.",
	run: func(p *ruleRun) {
		for _, cfg := range p.editedConfigs() {
			if claimsSpeculation(cfg) && !claimsSpeculation(p.base.matrix.Config(cfg.Key)) {
				p.report(cfg.Path, cfg.Line, cfg.Key, "%s says `mtp`, but none of its rows sets `spec-decoding`, so it would run and be filed without it. Add `spec-decoding: mtp` to the rows, or rename the config.", quote(cfg.Key))
			}
		}
		for _, file := range p.editedBenchmarks("_mtp.sh") {
			calls := rawPromptCalls(p.script(p.Head, file))
			for _, call := range calls[min(len(rawPromptCalls(p.script(p.Base, p.basePath(file)))), len(calls)):] {
				p.report(file, call.Line, file, "`run_benchmark_serving` gets neither `--use-chat-template` nor `--dsv4`, and raw prompts skew how many drafted tokens are accepted. Add one of them.")
			}
		}
	},
}

// claimsSpeculation reports whether only a config's key speaks of it.
func claimsSpeculation(cfg *matrix.Config) bool {
	return cfg != nil && len(cfg.Rows) > 0 && slices.Contains(strings.Split(cfg.Key, "-"), "mtp") &&
		!slices.ContainsFunc(cfg.Rows, func(row *matrix.Row) bool { return row.Settings.Get("spec-decoding") != nil })
}

func rawPromptCalls(script *launch.Script) []launch.Call {
	return slices.DeleteFunc(slices.Clone(script.Calls), func(call launch.Call) bool {
		return call.Name() != "run_benchmark_serving" || script.MayPass(call, "--use-chat-template") || script.MayPass(call, "--dsv4")
	})
}

var enginePatch = Rule{
	ID: "engine-patch", Level: config.Warning,
	Doc: "Under `benchmarks/`, a `.patch` file is added, or a script gains `git apply`, `patch -p`, an edit of an installed engine's files (inline Python too) or an install of the engine from elsewhere, and there is no `docs/waiver/<PR>.md`. Patches for the job launcher, dry runs and backup copies are none. Without `--pr`, any waiver that the change adds will do.",
	run: func(p *ruleRun) {
		folder, name := path.Join(p.head.layout.Root, "docs/waiver"), "<PR>.md"
		waived := slices.ContainsFunc(p.changed, func(file string) bool { return path.Dir(file) == folder && p.Head.Has(file) })
		if p.PR > 0 {
			name = fmt.Sprintf("%d.md", p.PR)
			waived = p.Head.Has(path.Join(folder, name))
		}
		if waived {
			return
		}
		cure := fmt.Sprintf("The pinned image must run as shipped: use one that has the fix, or explain the patch in %s.", quote(path.Join(folder, name)))
		for _, file := range p.editedBenchmarks(".patch") {
			if !p.Base.Has(file) && !launch.PatchesLauncher(file, p.reader.text(p.Head, file)) {
				p.report(file, 1, file, "%s is a new patch. %s", quote(path.Base(file)), cure).isAbout(file, p.Head.BlobID(file))
			}
		}
		// A script that is renamed and edited at once may bring a deleted one's patches along, once.
		var inNewScripts []scriptPatch
		for _, file := range slices.Concat(p.editedBenchmarks(".sh"), p.editedBenchmarks(".slurm")) {
			switch patches := p.patchesIn(p.Head, file); {
			case p.basePath(file) == "":
				inNewScripts = append(inNewScripts, patches...)
			case len(patches) > 0:
				p.reportPatches(p.patchesIn(p.Base, p.basePath(file)), patches, cure)
			}
		}
		if len(inNewScripts) > 0 {
			p.reportPatches(p.patchesOfDeletedScripts(), inNewScripts, cure)
		}
	},
}

// scriptPatch is a command that changes the installed engine.
type scriptPatch struct {
	launch.Call
	file string
}

func (c *change) patchesIn(commit *repo.Commit, file string) []scriptPatch {
	var patches []scriptPatch
	for _, call := range c.script(commit, file).Patches() {
		patches = append(patches, scriptPatch{call, file})
	}
	return patches
}

func (c *change) patchesOfDeletedScripts() []scriptPatch {
	var patches []scriptPatch
	for _, file := range c.changed {
		if !c.Head.Has(file) && c.base.runsAsShell(file) {
			patches = append(patches, c.patchesIn(c.Base, file)...)
		}
	}
	return patches
}

func (p *ruleRun) reportPatches(old, patches []scriptPatch, cure string) {
	for _, patch := range group.Introduced(old, patches, func(patch scriptPatch) string { return patch.String() + patch.Input }) {
		p.report(patch.file, patch.Line, patch.file+patch.String(), "%s changes the installed engine. %s", quote(patch.String()), cure)
	}
}
