package scriptrules

import (
	"path"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// EnginePatch reports the new patch files, and the new commands that change the installed engine.
func EnginePatch(p *rules.Pass) {
	folder := path.Join(p.Head.Root, "docs/waiver")
	waiver := path.Join(folder, "<PR>.md")
	waived := slices.ContainsFunc(p.Changed, func(file string) bool { return path.Dir(file) == folder && p.Head.Has(file) })
	if p.PR > 0 {
		waiver = path.Join(folder, strconv.Itoa(p.PR)+".md")
		waived = p.Head.Has(waiver)
	}
	if waived {
		return
	}
	hint := "The pinned image must run as shipped: use one that has the fix, or explain the patch in " + quote(waiver) + "."
	for _, file := range editedBenchmarks(p, ".patch") {
		if !p.Base.Has(file) && !shell.PatchesLauncher(file, p.Head.Text(file)) {
			p.Report(file, 1, file, "%s is a new patch. %s", quote(path.Base(file)), hint).IsAbout(file, p.Head.BlobID(file))
		}
	}
	report := func(baseFiles []string, patches []patch) {
		old := group.FlatMap(baseFiles, func(file string) []patch { return patchesIn(p.Base.Script(file), file) })
		for _, added := range group.Introduced(old, patches, func(one patch) string { return one.String() + one.Input }) {
			p.Report(added.file, added.Line, added.file+added.String(), "%s changes the installed engine. %s", quote(added.String()), hint)
		}
	}
	var inNewScripts []patch
	for _, file := range slices.Concat(editedBenchmarks(p, ".sh"), editedBenchmarks(p, ".slurm")) {
		if patches, old := patchesIn(p.RequiredScript(file), file), p.BasePath(file); old == "" {
			inNewScripts = append(inNewScripts, patches...)
		} else if len(patches) > 0 {
			report([]string{old}, patches)
		}
	}
	// A new script may be a deleted one that was renamed and edited, so compare it with the deleted scripts.
	if len(inNewScripts) > 0 {
		report(group.Filter(p.Changed, func(file string) bool { return !p.Head.Has(file) && isLaunchScript(p.Base, file) }), inNewScripts)
	}
}

// patch is a command that changes the installed engine.
type patch struct {
	shell.Call
	file string
}

func patchesIn(script *shell.Script, file string) []patch {
	return group.Map(script.Patches(), func(call shell.Call) patch { return patch{call, file} })
}
